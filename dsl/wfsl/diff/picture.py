"""Draws two versions of a workflow as one diagram, with what has been added, removed and changed marked."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from wfresources.themes import CHANGE_COLOURS
from wfsl.diagram import text_metrics
from wfsl.diagram.annotations import lane_key
from wfsl.diagram.graph import Arrow, Diagram, DiagramNode, NotePlace
from wfsl.diagram.nesting import MOST_LEVELS
from wfsl.diagram.node_keys import renamed_gates
from wfsl.diagram.workflows import workflow_diagram
from wfsl.diff.comparison import Comparison, Difference, in_fixed_order
from wfsl.edit.references import ReferenceFinder
from wfsl.model.declarations import Workflow
from wfsl.model.program import Definition, Program
from wfsl.model.rules import Branch, Gate, ending_of

CAPTION = "Green is added, red is removed, orange is changed, and grey is as it was."
NOTE_KEY = "(other changes)"
_NOTHING = Diagram("", "", {}, ())
_NOTE_WIDTH = 440
_MOST_IN_NOTE = 12


def diagram_of_changes(comparison: Comparison, workflow: str) -> Diagram:
    """Returns a workflow with its changes marked, and with a note of those that no card or arrow stands for."""
    diagram = _marked_diagram(comparison, workflow, ())
    drawn = set(_workflows_in(diagram))
    others = [one for one in comparison.differences if not _is_drawn(one, drawn)]
    if not others:
        return diagram
    annotations = diagram.annotations | {NOTE_KEY: _note_of(others)}
    return replace(diagram, annotations=annotations, notes={NOTE_KEY: NotePlace(None, None)})


def _workflows_in(diagram: Diagram) -> Iterator[str]:
    yield diagram.name
    for inside in diagram.insides.values():
        yield from _workflows_in(inside)


def _is_drawn(difference: Difference, workflows: set[str]) -> bool:
    if difference.kind == "workflow":
        return difference.change != "changed" and difference.name in workflows
    return difference.kind in ("task", "rule") and difference.workflow in workflows


def _note_of(differences: list[Difference]) -> DiagramNode:
    texts = [_format_difference(one) for one in differences[:_MOST_IN_NOTE]]
    if len(differences) > _MOST_IN_NOTE:
        texts.append(f"And {len(differences) - _MOST_IN_NOTE:,} more, which the list of changes has")
    size = text_metrics.CAPTION_SIZE
    lines = tuple(line for text in texts for line in text_metrics.wrap(text, size, _NOTE_WIDTH, most_lines=3))
    return DiagramNode(NOTE_KEY, "note", "note", lines, "\n".join(texts), colour=CHANGE_COLOURS["changed"])


def _format_difference(difference: Difference) -> str:
    heading = str(difference).replace("`", "")
    details = f": {'; '.join(difference.details)}" if difference.details else ""
    return heading[:1].upper() + heading[1:] + details


def _marked_diagram(comparison: Comparison, workflow: str, ancestry: tuple[str, ...]) -> Diagram:
    """Returns a workflow of either version. A compound task is drawn open if something inside it differs."""
    old, new = (_diagram(program, workflow) for program in (comparison.old, comparison.new))
    gates = renamed_gates(old, new)
    nodes = {
        key: _marked(node, _change_of(comparison, workflow, node, old, new, gates)) for key, node in new.nodes.items()
    }
    nodes |= {key: _marked(node, "removed") for key, node in old.nodes.items() if gates.get(key, key) not in nodes}
    arrows = _marked_arrows(comparison, old, new, gates)
    headers = _marked_lanes(comparison, old, new)
    if any(node.shape == "card" and lane_key(node.lane) not in headers for node in nodes.values()):
        headers = {}
    ancestry = (*ancestry, workflow)
    insides = {
        key: _marked_diagram(comparison, node.inner, ancestry)
        for key, node in nodes.items()
        if node.inner and node.inner not in ancestry and len(ancestry) < MOST_LEVELS and node.change == "changed"
        if _differs_inside(comparison, node.inner)
    }
    shown = new if new.nodes else old
    return replace(shown, nodes=nodes, arrows=tuple(arrows), annotations=headers, notes={}, frames={}, insides=insides)


def _marked_lanes(comparison: Comparison, old: Diagram, new: Diagram) -> dict[str, DiagramNode]:
    """Returns the headers of both versions' lanes, each marked as its resource has changed."""
    if not new.lanes:
        return {}
    resources = (one for one in comparison.differences if one.kind == "resource")
    changes = {one.name: one.change for one in resources if one.workflow in (None, new.name)}
    headers = [*new.lanes, *(header for header in old.lanes if header.key not in new.annotations)]
    return {one.key: _marked(one, changes[one.lane]) if one.lane in changes else one for one in headers}


def _marked_arrows(comparison: Comparison, old: Diagram, new: Diagram, gates: dict[str, str]) -> list[Arrow]:
    """Returns the arrows of both versions. Of several between two nodes, those that are alike pair up first."""
    earlier = defaultdict(list)
    for arrow in old.arrows:
        source, target = (gates.get(key, key) for key in arrow[:2])
        earlier[source, target].append(
            (arrow._replace(source=source, target=target), _meaning(comparison.old, old, arrow))
        )
    unchanged = set()
    for arrow in new.arrows:
        meaning = _meaning(comparison.new, new, arrow)
        if same := next((pair for pair in earlier[arrow[:2]] if pair[1] == meaning), None):
            earlier[arrow[:2]].remove(same)
            unchanged.add(arrow.key)
    arrows = []
    for arrow in new.arrows:
        change = "" if arrow.key in unchanged else "changed" if earlier[arrow[:2]] else "added"
        if change == "changed":
            earlier[arrow[:2]].pop(0)
        elif not change and _arrow_reads_a_change(comparison, new, arrow):
            change = "changed"
        arrows.append(arrow._replace(change=change, bends=(), is_muted=not change))
    twins = Counter(arrow[:2] for arrow in new.arrows)
    for ends, removed in earlier.items():
        for twin, (arrow, _) in enumerate(removed, twins[ends]):
            # Failure arrows are dashed too, so a removed arrow also says that it is.
            arrows.append(arrow._replace(change="removed", twin=twin, bends=(), lines=("removed", *arrow.lines)))
    return arrows


def _diagram(program: Program, workflow: str) -> Diagram:
    """Returns a workflow's diagram without the endings that only its layout has."""
    if workflow not in program.workflows:
        return _NOTHING
    diagram = workflow_diagram(program, program.workflows[workflow])
    reached = {arrow.target for arrow in diagram.arrows}
    nodes = {key: node for key, node in diagram.nodes.items() if key in reached or not ending_of(key)}
    return replace(diagram, nodes=nodes, saved={key: at for key, at in diagram.saved.items() if key in nodes})


def _marked(node: DiagramNode, change: str) -> DiagramNode:
    return node._replace(change=change, colour=CHANGE_COLOURS.get(change, "grey"))


def _change_of(
    comparison: Comparison, workflow: str, node: DiagramNode, old: Diagram, new: Diagram, gates: dict[str, str]
) -> str:
    if node.key not in old.nodes:
        if (was := next((key for key in gates if gates[key] == node.key), None)) is None:
            return "added"
        return "" if _gate_at(comparison.old, old, was) == _gate_at(comparison.new, new, node.key) else "changed"
    flow = comparison.new.workflows[workflow]
    definition = comparison.new.definitions_in(flow).get(node.key)
    if definition is None:
        return "changed" if _is_changed_choice(comparison, old, new, node.key) else ""
    own = [one for one in comparison.differences if (one.kind, one.name, one.workflow) == ("task", node.key, workflow)]
    is_inner_changed = node.inner and _differs_inside(comparison, node.inner)
    return "changed" if own or is_inner_changed or _uses_a_change(comparison, flow, definition) else ""


def _gate_at(program: Program, diagram: Diagram, key: str) -> object:
    """Returns what a gate or a choice stands for, whatever the order of its operands."""
    origin = diagram.origins[key]
    rule = program.workflows[diagram.name].rules[origin.rule]
    trigger = rule.trigger
    for slot in origin.path or ():
        assert isinstance(trigger, Gate)
        trigger = trigger.operands[slot]
    return in_fixed_order(trigger), origin.path is None and (rule.choice, rule.label, rule.branches)


def _arrow_reads_a_change(comparison: Comparison, diagram: Diagram, arrow: Arrow) -> bool:
    origin = diagram.origins[arrow.key]
    if origin.branch is None or not comparison.changed_params:
        return False
    flow = comparison.new.workflows[diagram.name]
    branch = flow.rules[origin.rule].branches[origin.branch].at
    reads = ReferenceFinder(comparison.new, flow).params_read(branch.statement)
    own = {read.subject for read in reads if branch.start <= read.at.start < branch.end}
    return bool(own & comparison.changed_params)


def _uses_a_change(comparison: Comparison, workflow: Workflow, definition: Definition) -> bool:
    """Tells whether a task reads a param that has changed, or is made from a task or a structure that has."""
    for depth, layer in enumerate(definition.layers):
        if any(name in layer.at.statement.text for name in comparison.changed_params):
            reads = ReferenceFinder(comparison.new, None if depth else workflow).params_read(layer.at.statement)
            if any(read.subject in comparison.changed_params for read in reads):
                return True
    used = {("task", layer.name) for layer in definition.layers[1:]} | {("structure", definition.structure.name)}
    return any((one.kind, one.name) in used and one.workflow is None for one in comparison.differences)


def _differs_inside(comparison: Comparison, workflow: str) -> bool:
    program = comparison.new
    inner = program.workflows_used_by(program.workflows[workflow])
    names = {one.name for one in inner}
    if any((one.name if one.kind == "workflow" else one.workflow) in names for one in comparison.differences):
        return True
    return any(_uses_a_change(comparison, one, program.define(task)) for one in inner for task in one.tasks)


def _meaning(program: Program, diagram: Diagram, arrow: Arrow) -> object:
    """Returns all that an arrow stands for, of which its label shows only a part."""
    origin = diagram.origins[arrow.key]
    rule = program.workflows[diagram.name].rules[origin.rule]
    if origin.branch is None:
        return arrow.stroke, arrow.lines
    branch = rule.branches[origin.branch]
    state = rule.trigger if arrow.source.isidentifier() else None
    return state, rule.verb, rule.only_while, replace(branch, targets=(branch.targets[origin.target or 0],))


def _is_changed_choice(comparison: Comparison, old: Diagram, new: Diagram, gate: str) -> bool:
    """Tells whether a choice differs where no arrow does: in its name, or in the order or grouping of its targets."""
    rules = []
    for program, diagram in (comparison.old, old), (comparison.new, new):
        origin = diagram.origins.get(gate)
        if origin is None or origin.path is not None:
            return False
        rules.append(program.workflows[diagram.name].rules[origin.rule])
    if rules[0].label != rules[1].label:
        return True
    before, after = (rule.branches for rule in rules)
    if before != after and _arrows_of(before) == _arrows_of(after):
        return True
    return [one for one in before if one in after] != [one for one in after if one in before]


def _arrows_of(branches: tuple[Branch, ...]) -> Counter[Branch]:
    return Counter(replace(branch, targets=(target,)) for branch in branches for target in branch.targets)
