"""Moves a node aside if an edit has put it on another. Notes make way by themselves, when they are laid out."""

from collections.abc import Iterator, Mapping
from itertools import count

from wfsl.diagram.geometry import Point, Rect, SpatialIndex, around
from wfsl.diagram.graph import Diagram
from wfsl.diagram.lanes import in_lanes
from wfsl.diagram.node_positions import is_arranged_manually, place
from wfsl.diagram.workflows import saved_positions
from wfsl.edit import layout
from wfsl.edit.layout_upkeep import diagram_of
from wfsl.edit.transaction import EditTransaction
from wfsl.model.program import Program

_STEP = 10
_CLEARANCE = 16


def keep_nodes_apart(transaction: EditTransaction, before: Program, shown: Mapping[str, Mapping[str, Point]]) -> None:
    """Gives each node that the edit has placed on another the nearest free place. `shown` has the centres on show."""
    program = transaction.apply()
    for name, own in program.layouts.items():
        if own.at.statement.path != program.path:
            continue
        old = saved_positions(before, name)
        seen = shown.get(name, {})
        placed = [key for key, at in saved_positions(program, name).items() if at not in (old.get(key), seen.get(key))]
        if placed and (diagram := diagram_of(program, name)):
            # A new node makes way for one that was only pushed along.
            placed.sort(key=lambda key: key not in old and key not in seen)
            layout.place(transaction, name, _free_positions(diagram, placed))
    transaction.apply()


def _free_positions(diagram: Diagram, placed: list[str]) -> dict[str, Point]:
    """Returns new positions for those of the placed nodes that overlap another."""
    boxes = _boxes_of(diagram)
    taken: SpatialIndex[None] = SpatialIndex()
    for key in boxes.keys() - set(placed):
        taken.add(boxes[key], None)
    covering = []
    for key in filter(boxes.__contains__, placed):
        if taken.within(boxes[key]):
            covering.append(key)
        else:
            taken.add(boxes[key], None)
    positions = {}
    for key in covering:
        steps = _steps(is_in_lanes=bool(diagram.lanes))
        step = next(step for step in steps if not taken.within(boxes[key].moved(step).grown(_CLEARANCE)))
        taken.add(boxes[key].moved(step), None)
        positions[key] = diagram.saved[key].moved(step)
    return positions


def _boxes_of(diagram: Diagram) -> dict[str, Rect]:
    """Returns the boxes of the nodes that have positions, as they will be drawn. The others keep out of their way."""
    sizes = {key: node.size for key, node in diagram.nodes.items()}
    if diagram.lanes and is_arranged_manually(diagram, diagram.saved):
        stacked, _ = in_lanes(diagram, place(diagram, sizes))
        return {key: stacked[key] for key in diagram.saved}
    return {key: around(at, sizes[key]) for key, at in diagram.saved.items()}


def _steps(is_in_lanes: bool) -> Iterator[Point]:
    """Yields ever longer steps. Among lanes they are level, since a step up or down could change a node's lane."""
    for distance in count(_STEP, _STEP):
        yield Point(distance, 0)
        yield Point(-distance, 0)
        if not is_in_lanes:
            yield Point(0, distance)
            yield Point(0, -distance)
