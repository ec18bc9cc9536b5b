"""Moves nodes that were placed by hand out of the way of an open task, and back when it is closed."""

from collections.abc import Mapping
from itertools import product

from wfsl.diagram.geometry import Point, Rect, Size, around
from wfsl.diagram.graph import Diagram

_CLEARANCE = 16


def pushed_apart(diagram: Diagram, sizes: Mapping[str, Size]) -> dict[str, Point]:
    """Returns the saved positions, with all on one side of an open task pushed away if any of it is too near.

    Nothing moves that has room already, so the result can be saved and shown again as it is.
    """
    centres = diagram.saved
    grown = set[str]()
    for key in [key for key in diagram.insides if key in centres]:
        closed = around(centres[key], diagram.nodes[key].size)
        opened = around(centres[key], sizes[key])
        growth = closed.left - opened.left, closed.top - opened.top
        for axis, side in product((0, 1), (-1, 1)):
            boxes = {
                other: around(at, sizes[other] if other in grown else diagram.nodes[other].size)
                for other, at in centres.items()
            }
            beyond = {other for other, box in boxes.items() if _is_beyond(box, closed, axis, side)}
            if any(opened.grown(_CLEARANCE).overlaps(boxes[other]) for other in beyond):
                centres = _shifted(centres, beyond, axis, side * round(growth[axis]))
        grown.add(key)
    return centres


def pulled_together(boxes: Mapping[str, Rect], key: str, size: Size) -> dict[str, Point]:
    """Returns the centres of the nodes once an open task has shrunk to a size, with the room that it left closed up."""
    opened = boxes[key]
    current = {**boxes, key: around(opened.centre, size)}
    for axis, side in product((0, 1), (-1, 1)):
        beyond = {other for other, box in current.items() if _is_beyond(box, opened, axis, side)}
        rest = [box.grown(_CLEARANCE) for other, box in current.items() if other not in beyond]
        for share in (1, 0.75, 0.5, 0.25):
            distance = -side * round(share * (current[key][axis] - opened[axis]))
            step = Point(0, distance) if axis else Point(distance, 0)
            moved = {other: current[other].moved(step) for other in beyond}
            if not any(any(map(box.overlaps, rest)) for box in moved.values()):
                current |= moved
                break
    return {other: box.centre for other, box in current.items()}


def _is_beyond(box: Rect, other: Rect, axis: int, side: int) -> bool:
    return box[axis] >= other[axis + 2] if side > 0 else box[axis + 2] <= other[axis]


def _shifted(centres: Mapping[str, Point], keys: set[str], axis: int, distance: float) -> dict[str, Point]:
    step = Point(0, distance) if axis else Point(distance, 0)
    return {key: at.moved(step) if key in keys else at for key, at in centres.items()}
