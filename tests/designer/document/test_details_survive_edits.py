"""Whatever a structural edit meets either survives, belongs to what was removed on purpose, or is named in a notice.

A notice agrees with the picture, and no edit puts a node on a note or on another node.

Each edit is applied to a seeded sample of the places of each model. `TEST_EDIT_PLACES=1000` applies it to all.
"""

import os
import random
import re
from collections import Counter
from itertools import combinations, product
from typing import NamedTuple

import pytest

from support import ROOT, program_of
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import DiagramPath
from wfdesigner.editing import palette_items
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.editor_choice import require_editor
from wfdesigner.inspector.form_choice import form_for
from wfsl.diagram.geometry import Point
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.loader.files import read_program

PLACES = int(os.environ.get("TEST_EDIT_PLACES", "0"))
ANNOTATED = ["tests/data/annotated_claims.wfsl", "tests/data/annotated_twins.wfsl"]
SAMPLES = [
    str(path.relative_to(ROOT)) for path in sorted(ROOT.glob("samples/*/*.wfsl")) if "\nlayout " in path.read_text()
]


class Detail(NamedTuple):
    kind: str
    value: str
    owner: str = ""  # what it is attached to, in words that an edit does not change


class Found(NamedTuple):
    detail: Detail
    workflow: str
    keys: tuple  # of the nodes or the arrow that it belongs to
    words: tuple[str, ...]  # by all of which a notice names it


def identity(diagram, key):
    node = diagram.nodes[key]
    if node.shape == "gate":
        return " ".join(node.caption) or ("choice" if "choose" in node.kind else "join")
    return re.sub(r"(_\d+|_renamed| renamed| #\d+)+$", "", key)


def details_of(program):
    for workflow in program.workflows.values():
        if workflow.at.statement.path == program.path:
            diagram = workflow_diagram(program, workflow)
            for parts in (*in_flow(program, workflow, diagram), *in_layout(program, diagram)):
                yield Found(parts[0], workflow.name, *parts[1:])


def in_flow(program, workflow, diagram):
    for task in workflow.tasks:
        for line in EditTransaction(program).description_of(task.at.statement):
            yield Detail("description", line, identity(diagram, task.name)), (task.name,), (line,)
    seen = set()
    for key, origin in diagram.origins.items():
        rule = workflow.rules[origin.rule]
        if isinstance(key, str) and origin.path is None and rule.label:
            yield Detail("choice", rule.label), (key,), (f"`{rule.label}`",)
        if origin.branch is None:
            continue
        branch = rule.branches[origin.branch]
        target = branch.targets[origin.target]
        if branch.label and (origin.rule, origin.branch) not in seen:
            yield Detail("name", branch.label), (key,), (f"`{branch.label}`",)
        seen.add((origin.rule, origin.branch))
        if not target.label:
            continue
        end = identity(diagram, target.key)
        if end not in seen:
            yield Detail("end", end), (target.key,), (f"`{target.label}`",)
        for given in target.arguments:
            if (end, given.name) not in seen:
                yield Detail("value", given.name, end), (key,), (given.name,)
        seen |= {end, *((end, given.name) for given in target.arguments)}
    for output in workflow.outputs:
        if output.value:
            yield Detail("default", output.name), (), (output.name, "default")


def in_layout(program, diagram):
    layout = program.layouts.get(diagram.name)
    for line in layout.annotations if layout else ():
        if line.kind == "lanes":
            yield Detail("lanes", ""), (), ("lanes",)
            continue
        assert diagram.nodes.keys() >= set(line.keys), f"`{line.at.text}` is about nothing"
        owner = " to ".join(identity(diagram, key) for key in line.keys)
        titles = [" ".join(diagram.nodes[key].caption) or key for key in line.keys]
        if line.kind in ("note", "frame"):
            yield Detail(line.kind, line.text), line.keys, (f"`{line.text}`",)
            for key in line.keys:
                yield Detail(f"tie of a {line.kind}", line.text, identity(diagram, key)), (key,), (f"`{line.text}`",)
        elif line.kind == "bend":
            yield Detail("bend", "", owner), ((*line.keys, line.twin),), ("bend", *titles)
        else:
            word = {"pause": "breakpoint"}.get(line.kind, line.kind)
            yield Detail(line.kind, line.colour or line.text, owner), line.keys, (word, titles[0])


class Trial:
    """One edit of a workflow in a document of its own."""

    def __init__(self, program, workflow):
        self.document = Document()
        self.notices = []
        self.earlier_notices = 0
        self.document.failed.connect(self.notices.append)
        self.document.load(program)
        self.original = program
        self.workflow = workflow
        self.document.go_to(DiagramPath(workflow))
        self.document.draw_now()
        self.diagram = self.document.page.diagram
        self.before = list(details_of(program))
        self.old_overlaps = self.overlaps()

    def overlaps(self):
        self.document.draw_now()
        layout = self.document.page.layout
        pairs = product(layout.diagram.nodes, (*layout.diagram.nodes, *layout.diagram.notes))
        return {
            (one, other) for one, other in pairs if one != other and layout.boxes[one].overlaps(layout.boxes[other])
        }

    def faults_of_the_picture(self):
        faults = [("overlap", *pair) for pair in self.overlaps() - self.old_overlaps]
        nodes = self.document.page.diagram.nodes
        drawn = {("end", key.partition(" ")[2]) for key, node in nodes.items() if node.shape == "pill"}
        drawn |= {("choice", " ".join(node.caption)) for node in nodes.values()}
        # A paste may bring back what the cut before it took.
        losses = [part for notice in self.notices[self.earlier_notices :] for part in notice.split("; ")]
        gone = re.findall(r"the (end|choice) `([^`]+)`", " ".join(part for part in losses if "gone too" in part))
        return faults + [("still drawn", *one) for one in gone if one in drawn]

    @property
    def program(self):
        return self.document.parsed.program

    def on(self, *keys):
        self.document.draw_now()
        self.document.select(keys)
        self.earlier_notices = len(self.notices)
        return require_editor(self.document)

    def with_arrows(self, keys):
        return {*keys, *(arrow.key for arrow in self.diagram.arrows if {arrow.source, arrow.target} & set(keys))}

    def silent_losses(self, removed=(), expected=None, also=()):
        """Returns the `expected` details, by default all that there were, that are neither here nor accounted for."""
        after = list(details_of(self.program))
        left = Counter(found.detail for found in (*after, *also))
        notice = " ".join(self.notices)
        lost = []
        for found in self.before if expected is None else expected:
            is_meant = found.workflow == self.workflow and found.keys and set(found.keys) <= set(removed)
            if is_meant and found.detail.kind not in ("note", "frame"):
                continue
            if all(word in notice for word in found.words):
                continue
            if left[found.detail] > 0:
                left[found.detail] -= 1
            elif not self.is_excused(found, after, notice):
                lost.append(found.detail)
        return lost

    def is_excused(self, found, after, notice):
        kind, value, owner = found.detail
        if kind == "value":  # It goes with its end.
            return f"`{owner.partition(' ')[2]}`" in notice
        if kind.startswith("tie"):  # A note or a frame can hold on only to what is still in its workflow.
            homes = [one.workflow for one in after if one.detail == Detail(kind.split()[-1], value)]
            diagrams = [workflow_diagram(self.program, self.program.workflows[home]) for home in homes]
            is_there = any(identity(diagram, key) == owner for diagram in diagrams for key in diagram.nodes)
            return not is_there or owner in ("join", "start", "end")
        return bool(re.search(r"\d+ more are", notice))


def nodes(diagram):
    return [(key,) for key in diagram.nodes if key != "start"]


def arrows(diagram):
    return [(arrow.key,) for arrow in diagram.arrows]


def nodes_and_arrows(diagram):
    return nodes(diagram) + arrows(diagram)


def compound_tasks(diagram):
    return [(key,) for key, node in diagram.nodes.items() if node.inner]


def selections(diagram):
    """Returns everything, each card, each frame's contents, and each stretch of two to four cards."""
    cards = [key for key, node in diagram.nodes.items() if node.shape == "card"]
    stretches = [tuple(cards[at : at + size]) for size in (1, 2, 3, 4) for at in range(len(cards) - size + 1)]
    framed = [members for members in diagram.frames.values() if set(members) & set(cards)]
    return [tuple(diagram.nodes), *framed, *stretches]


def arrows_and_targets(diagram):
    targets = [key for key, node in diagram.nodes.items() if node.shape == "card" or node.kind in ("end", "fail")]
    leading = [arrow.key for arrow in diagram.arrows if diagram.origins[arrow.key].branch is not None]
    return [(arrow, target) for arrow in leading for target in targets if target != arrow[1]]


def pairs(diagram):
    return list(combinations(diagram.nodes, 2))


def nodes_and_places(diagram):
    return [(key, other) for key in diagram.nodes for other in (*diagram.notes, *diagram.nodes) if key != other]


def delete(trial, keys):
    trial.on(*keys).delete()
    return trial.silent_losses(trial.with_arrows(keys))


def delete_and_mend(trial, keys):
    trial.on(*keys).delete(reconnects=True)
    is_mended = trial.diagram.nodes[keys[0]].shape != "pill"
    return trial.silent_losses(keys if is_mended else trial.with_arrows(keys))


def insert_task(trial, keys):
    trial.on().add(palette_items.TASKS[0], DropTarget(onto=keys[0]))
    return trial.silent_losses()


def insert_choice(trial, keys):
    choice = next(item for item in palette_items.FLOW if item.kind == "choose one")
    trial.on().add(choice, DropTarget(onto=keys[0]))
    return trial.silent_losses()


def drop_on(trial, keys):
    moved, other = keys
    boxes = trial.document.page.layout.boxes
    trial.on(moved).drop({moved: boxes[other].centre}, boxes[moved].centre)
    return trial.silent_losses()


def add_on(trial, keys):
    trial.on().add(palette_items.TASKS[0], DropTarget(at=trial.document.page.layout.boxes[keys[0]].centre))
    return trial.silent_losses()


def join(trial, keys):
    trial.on().connect(*keys, ArrowStyle(join="all"))
    return trial.silent_losses()


def reconnect(trial, keys):
    arrow, target = keys
    trial.on(arrow)
    rows = [row for group in form_for(trial.document, None, str, str).groups for row in group.rows]
    fields = [field for row in rows for field in row.fields if field.name == "Target" and field.value == arrow[1]]
    if len(fields) != 1:
        return []
    fields[0].commit(target)
    workflow = trial.program.workflows[trial.workflow]
    ends = [one for rule in workflow.rules for one in rule.targets if one.key == target and one.label]
    names = [{given.name for given in end.arguments} for end in ends]
    old = [found for found in trial.before if found.detail.kind == "value" and found.detail.owner == target]
    missing = [found.detail for found in old if not all(found.detail.value in given for given in names)]
    return trial.silent_losses() + [one for one in missing if one.value not in " ".join(trial.notices)]


def rename(trial, keys):
    (key,) = keys
    editor = trial.on(key)
    if key not in trial.diagram.origins and editor.caption(key):
        editor.rename(key, f"{key.partition(' ')[2]} renamed" if " " in key else f"{key}_renamed")
    return trial.silent_losses()


def extract(trial, keys):
    trial.on(*keys).extract()
    return trial.silent_losses()


def inline(trial, keys):
    trial.on(*keys).inline()
    inner = trial.diagram.nodes[keys[0]].inner
    # The lanes and the outputs are those of the workflow that is dissolved.
    own = [one for one in trial.before if one.workflow == inner and one.detail.kind in ("lanes", "default")]
    return trial.silent_losses(keys, [found for found in trial.before if found not in own])


def extract_and_inline(trial, keys):
    trial.on(*keys).extract()
    trial.on(*trial.document.selection).inline()
    return trial.silent_losses()


def within(trial, keys):
    """Returns the details of the selected tasks, and of the gates, the selected ends and the arrows between them."""
    inside = {key for key in keys if trial.diagram.nodes[key].shape == "card"}
    flow = trial.original.workflows[trial.workflow]
    for index, rule in enumerate(flow.rules):
        own = [key for key, origin in trial.diagram.origins.items() if origin.rule == index]
        sources = {key[0] for key in own if not isinstance(key, str)} - set(own)
        reached = {target.key for target in rule.targets} & set(keys)
        if sources <= inside and reached and not rule.only_while:
            inside |= {key for key in own if isinstance(key, str) or key[1] in reached or key[1] in own} | reached
    found = [one for one in trial.before if one.workflow == trial.workflow]
    found = [one for one in found if one.keys and set(one.keys) <= inside]
    frames = {one.detail.value for one in found if one.detail.kind == "frame"}
    found = [one for one in found if one.detail.kind != "tie of a frame" or one.detail.value in frames]
    given = {one.detail.value for one in found if one.detail.kind == "value"}
    defaults = [one for one in trial.before if one.detail.kind == "default" and one.workflow == trial.workflow]
    return found + [one for one in defaults if one.detail.value in given]


def paste_elsewhere(clipping):
    other = Trial(program_of("workflow Other { start enables end }"), "Other")
    other.on().paste(clipping, Point(0, 300))
    return other


def copy_to_another_file(trial, keys):
    return paste_elsewhere(trial.on(*keys).copy()).silent_losses(expected=within(trial, keys))


def duplicate(trial, keys):
    # The copies lead to the same ends, which are not doubled.
    ends = {key for key, node in trial.diagram.nodes.items() if node.kind in ("end", "stop", "fail")}
    doubled = [one for one in within(trial, keys) if one.detail.kind not in ("value", "default")]
    doubled = [one for one in doubled if not set(one.keys) <= ends]
    trial.on(*keys).duplicate()
    return trial.silent_losses(expected=trial.before + doubled)


def cut(trial, keys):
    """Cuts, and returns the clipping and the nodes and arrows that were meant to go without being copied."""
    copied = {key for found in within(trial, keys) for key in found.keys}
    clipping = trial.on(*keys).copy()
    trial.on(*keys).cut()
    named = {found.keys[0] for found in trial.before if found.detail.kind == "name"}
    return clipping, trial.with_arrows(keys) - copied - {arrow for arrow in named if set(arrow[:2]) <= set(keys)}


def cut_to_another_file(trial, keys):
    clipping, removed = cut(trial, keys)
    other = paste_elsewhere(clipping)
    trial.notices += other.notices
    return trial.silent_losses(removed, also=list(details_of(other.program)))


def cut_and_paste_later(trial, keys):
    clipping, removed = cut(trial, keys)
    trial.on().annotations.add_note("Meanwhile", None, Point(0, 900))
    trial.on().paste(clipping, Point(0, 1200))
    # A frame stays behind if some of its tasks do.
    whole = within(trial, keys)
    expected = [found for found in trial.before if found.detail.kind != "tie of a frame" or found in whole]
    return trial.silent_losses(removed, expected)


EDITS = {
    delete: nodes_and_arrows,
    delete_and_mend: nodes,
    insert_task: arrows,
    insert_choice: arrows,
    drop_on: nodes_and_places,
    add_on: nodes,
    join: pairs,
    reconnect: arrows_and_targets,
    rename: nodes,
    extract: selections,
    inline: compound_tasks,
    extract_and_inline: selections,
    copy_to_another_file: selections,
    duplicate: selections,
    cut_to_another_file: selections,
    cut_and_paste_later: selections,
}


def losses_in(path, edit, most):
    program = read_program(ROOT / path)
    flows = [flow for flow in program.workflows.values() if flow.at.statement.path == program.path]
    places = [(flow.name, keys) for flow in flows for keys in EDITS[edit](workflow_diagram(program, flow))]
    others = random.Random(path).sample(places[1:], min(len(places[1:]), (PLACES or most) - 1))
    for workflow, keys in (*places[:1], *others):
        trial = Trial(program, workflow)
        try:
            if lost := edit(trial, keys) + trial.faults_of_the_picture():
                yield f"{path}, {workflow}, {keys}: {[tuple(detail) for detail in lost]}, with {trial.notices}"
        except BadEdit:
            continue
        finally:
            trial.document.load(None)


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
def test_an_edit_of_an_annotated_model_drops_nothing_in_silence(qapp, edit):
    losses = [loss for path in ANNOTATED for loss in losses_in(path, edit, most=4)]
    assert not losses, "\n".join(losses)


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.__name__)
def test_an_edit_of_a_sample_drops_nothing_in_silence(qapp, edit):
    losses = [loss for path in SAMPLES for loss in losses_in(path, edit, most=1)]
    assert not losses, "\n".join(losses)
