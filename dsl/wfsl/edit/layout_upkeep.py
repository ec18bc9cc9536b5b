"""Keeps a layout's annotations in step with an edit that has renamed, moved or removed what they are about."""

from collections.abc import Mapping
from dataclasses import replace

from wfsl.diagram.annotations import lines_by_key
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Diagram
from wfsl.diagram.node_keys import renamed_gates
from wfsl.diagram.structures import structure_diagram
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit.annotations import AnnotationSpec, change_annotations
from wfsl.edit.lanes import set_lanes
from wfsl.edit.layout import place
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Workflow
from wfsl.model.layouts import Annotation, Layout
from wfsl.model.program import Program
from wfsl.model.rules import ENDINGS


def follow_nodes(transaction: EditTransaction, before: Program, shown: Mapping[str, Mapping[str, Point]]) -> None:
    """Updates the annotations after an edit. `shown` has the centres of the nodes and notes on show, by layout."""
    _drop_abandoned_ends(transaction, before)
    program = transaction.apply()
    for name, layout in program.layouts.items():
        if layout.annotations and layout.at.statement.path == program.path:
            old, new = (diagram_of(version, name) for version in (before, program))
            if old and new:
                changes = _NodeChanges(old, new, shown.get(name, old.saved), before.layouts.get(name))
                change_annotations(transaction, name, changes.applied_to)
                _keep_lane_order(transaction, before, old, new)


def _drop_abandoned_ends(transaction: EditTransaction, before: Program) -> None:
    """Removes the position of each named end that has lost its last arrow, since a position alone would draw it."""
    program = transaction.apply()
    for name, layout in program.layouts.items():
        if layout.at.statement.path == program.path and name in program.workflows and name in before.workflows:
            placed = {line.node for line in layout.placements if line.node.startswith(ENDINGS) and " " in line.node}
            unreached = placed and placed - _named_ends(program.workflows[name])
            if abandoned := unreached and unreached & _named_ends(before.workflows[name]):
                transaction.keep_details()
                place(transaction, name, {}, gone=abandoned)


def _named_ends(workflow: Workflow) -> set[str]:
    return {target.key for rule in workflow.rules for target in rule.targets if target.label}


def _keep_lane_order(transaction: EditTransaction, before: Program, old: Diagram, new: Diagram) -> None:
    """Writes out the order of the lanes if it would change unasked, since unlisted lanes follow the order of tasks."""
    was, now = ([header.lane for header in diagram.lanes if header.lane] for diagram in (old, new))
    kept = [lane for lane in was if lane in now]
    if kept != [lane for lane in now if lane in was] and _listed(before, new) == _listed(transaction.program, new):
        set_lanes(transaction, new.name, kept)


def _listed(program: Program, diagram: Diagram) -> list[tuple[str, ...]]:
    return [line.keys for line in program.layouts[diagram.name].lines_of("lanes")]


def diagram_of(program: Program, name: str) -> Diagram | None:
    """Returns the diagram of the workflow or the structure that a layout is named after."""
    if workflow := program.workflows.get(name):
        return workflow_diagram(program, workflow)
    return structure_diagram(program, program.structures[name]) if name in program.structures else None


class _NodeChanges:
    def __init__(self, old: Diagram, new: Diagram, shown: Mapping[str, Point], layout: Layout | None) -> None:
        self._keys = {line.at.statement: key for key, line in lines_by_key(layout).items()}
        self._old = old
        self._new = new
        self._shown = shown
        self._new_keys = renamed_gates(old, new)
        self._gone = old.nodes.keys() - (new.nodes.keys() - set(self._new_keys.values())) - self._new_keys.keys()

    def applied_to(self, line: Annotation) -> AnnotationSpec | None:
        spec = AnnotationSpec.of(line)
        if line.kind == "lanes" or not line.keys:
            return spec
        spec = replace(spec, keys=tuple(self._new_keys.get(key, key) for key in line.keys if key not in self._gone))
        if line.kind == "note" and not spec.keys:  # what the user wrote stays where it was
            own = self._shown.get(self._keys.get(line.at.statement, ""))
            if own and not line.points and line.keys[0] in self._old.saved:  # Automatic cards might come to cover it.
                return replace(spec, points=(own,))
            anchor = self._shown.get(line.keys[0])
            return replace(spec, points=tuple(anchor.moved(Point(*at)) for at in line.points) if anchor else ())
        if line.kind == "bend":
            return self._bend(line, spec)
        return spec if spec.keys else None

    def _bend(self, line: Annotation, spec: AnnotationSpec) -> AnnotationSpec | None:
        """Returns a bend that moves along if both ends of its arrow have moved alike, or None if that arrow is gone."""
        before = [(arrow.stroke, arrow.lines) for arrow in self._old.arrows if arrow[:2] == line.keys]
        after = [(arrow.stroke, arrow.lines) for arrow in self._new.arrows if arrow[:2] == spec.keys]
        # Arrows between the same two nodes are numbered, so one that comes or goes renumbers the others.
        if before and len(before) != len(after) and len(set(before)) == len(before) > line.twin:
            own = before[line.twin]
            spec = replace(spec, twin=after.index(own) if own in after else len(after))
        if spec.twin >= len(after):
            return None
        steps = {self._step(old, new) for old, new in zip(line.keys, spec.keys, strict=True)}
        step = steps.pop() if len(steps) == 1 else Point(0, 0)
        return replace(spec, points=tuple(step.moved(Point(*at)) for at in spec.points))

    def _step(self, old_key: str, new_key: str) -> Point:
        now = self._new.saved.get(new_key)
        if now is None or now == self._old.saved.get(old_key) or old_key not in self._shown:
            return Point(0, 0)
        return self._shown[old_key].offset_to(now)
