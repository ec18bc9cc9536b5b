"""Names the names and annotations that a structural edit has dropped although it was not asked to.

Each edit keeps what it can. This counts what is left afterwards, so that a case which no edit foresaw is not silent.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wfsl.diagram.annotations import lines_by_key
from wfsl.diagram.graph import RulePart
from wfsl.diagram.node_keys import gate_keys
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Workflow
from wfsl.model.layouts import Annotation, Layout
from wfsl.model.program import Program
from wfsl.model.rules import InState

_MOST_NAMED = 6


class _Detail(NamedTuple):
    kind: str
    value: str  # what stays the same when the detail moves to another node or workflow
    owners: tuple[str | tuple[str, ...], ...]  # its nodes, or the two ends of each of its arrows
    title: str

    @property
    def nodes(self) -> set[str]:
        return {key for owner in self.owners for key in ([owner] if isinstance(owner, str) else owner)}


def warn_of_lost_details(transaction: EditTransaction, before: Program) -> None:
    """Adds a notice of what the file has lost since `before`, if the edit has said what it means to remove."""
    if transaction.meant_removals is None:
        return
    meant = {key if isinstance(key, str) else key[:2] for key in transaction.meant_removals}
    old = Counter(_details_in(before))
    new = Counter(_details_in(transaction.apply()))
    gone = list((old - new).elements())
    for moved in (new - old).elements():
        if alike := [detail for detail in gone if (detail.kind, detail.value) == (moved.kind, moved.value)]:
            gone.remove(max(alike, key=lambda one: (len(one.nodes & moved.nodes), not meant.issuperset(one.owners))))
    said = " ".join(transaction.warnings)
    lost = [
        detail.title
        for detail in gone
        if not meant.issuperset(detail.owners)
        and not (detail.kind in ("name", "choice", "end") and f"`{detail.value}`" in said)
    ]
    warn_of(transaction, lost, "gone too")


def warn_of(transaction: EditTransaction, titles: list[str], fate: str) -> None:
    """Adds one notice which says what has become of the details with these titles."""
    titles = list(dict.fromkeys(titles))
    if len(titles) > _MOST_NAMED + 1:
        titles[_MOST_NAMED:] = [f"{len(titles) - _MOST_NAMED} more"]
    if len(titles) > 1:
        transaction.warnings.append(f"{', '.join(titles[:-1])} and {titles[-1]} are {fate}")
    elif titles:
        transaction.warnings.append(f"{titles[0]} is {fate}")


def call_choices_by_name(transaction: EditTransaction, before: Program) -> None:
    """Makes the notices call a named choice what the picture calls it, and not by its key in the layout."""
    labels = defaultdict[str, set[str | None]](set)
    for workflow in before.workflows.values() if transaction.warnings else ():
        for part, key in gate_keys(workflow).items():
            if part.path is None:
                labels[key].add(workflow.rules[part.rule].label)
    for key, (label, *others) in labels.items():
        if label and not others:  # Two workflows may have choices with the same key.
            transaction.warnings = [notice.replace(f"`{key}`", f"`{label}`") for notice in transaction.warnings]


def title_of(line: Annotation) -> str:
    """Returns what a notice calls an annotation."""
    match line.kind:
        case "note" | "frame":
            return f"the {line.kind} `{line.text}`"
        case "bend":
            return f"the bend between `{line.keys[0]}` and `{line.keys[1]}`"
        case "pause":
            return f"the breakpoint at `{line.keys[0]}`"
        case "open":
            return f"the open view of `{line.keys[0]}`"
    return f"the colour of `{line.keys[0]}`"


def _details_in(program: Program) -> Iterator[_Detail]:
    for workflow in program.workflows.values():
        if workflow.at.statement.path == program.path:
            yield from _names_in(workflow)
            if layout := program.layouts.get(workflow.name):
                yield from _annotations_in(layout)


def _names_in(workflow: Workflow) -> Iterator[_Detail]:
    gates = gate_keys(workflow)
    endings: dict[str, str] = {}
    for index, rule in enumerate(workflow.rules):
        if rule.label:
            yield _Detail("choice", rule.label, (gates[RulePart(index, None)],), f"the choice `{rule.label}`")
        for branch in rule.branches:
            endings |= {target.key: target.label for target in branch.targets if target.label}
            if branch.label:
                task = rule.trigger.task.name if isinstance(rule.trigger, InState) else "start"
                source = gates.get(RulePart(index, None if rule.choice else ()), task)
                arrows = tuple((source, target.key) for target in branch.targets)
                yield _Detail("name", branch.label, arrows, f"the arrow's name `{branch.label}`")
    for key, label in endings.items():
        yield _Detail("end", label, (key,), f"the end `{label}`")


def _annotations_in(layout: Layout) -> Iterator[_Detail]:
    for key, line in lines_by_key(layout).items():
        # The number in such a key changes when an earlier line goes, and the detail then counts as moved.
        yield _Detail(line.kind, line.text, (key,), title_of(line))
    for line in layout.annotations:
        if line.kind not in ("lanes", "note", "frame"):
            owner = line.keys if line.kind == "bend" else line.keys[0]
            yield _Detail(line.kind, line.colour or line.text, (owner,), title_of(line))
