"""Where an arrow may leave and reach a node, and how much each place is to be avoided."""

from typing import NamedTuple

from wfsl.diagram.geometry import Point, Rect
from wfsl.diagram.graph import Node, Stroke

STUB = 26  # how far an arrow would run straight out before it turns

_UP, _DOWN, _LEFT, _RIGHT = Point(0, -1), Point(0, 1), Point(-1, 0), Point(1, 0)


class Port(NamedTuple):
    at: Point
    outward: Point
    reluctance: float

    @property
    def stub(self) -> Point:
        return Point(self.at.x + self.outward.x * STUB, self.at.y + self.outward.y * STUB)


def exits(node: Node, box: Rect, stroke: Stroke, goes_back: bool) -> list[Port]:
    if goes_back:
        return _ports(
            node,
            box,
            {_UP: 8 * (stroke == "failure"), _DOWN: 4, _RIGHT: 60, _LEFT: 60 if node.shape == "gate" else 400},
        )
    if stroke in ("failure", "cancel"):
        return _ports(node, box, {_DOWN: 0, _UP: 10, _RIGHT: 70, _LEFT: 400})
    sideways = 0 if node.shape == "gate" else 130 if stroke == "plain" else 40
    return _ports(node, box, {_RIGHT: 0, _DOWN: sideways, _UP: sideways, _LEFT: 400})


def entries(node: Node, box: Rect, stroke: Stroke, goes_back: bool) -> list[Port]:
    if goes_back or stroke == "cancel":
        return _ports(node, box, {_UP: 0, _DOWN: 0, _LEFT: 60, _RIGHT: 400})
    sideways = 0 if node.shape == "gate" else 130
    return _ports(node, box, {_LEFT: 0, _UP: sideways, _DOWN: sideways, _RIGHT: 400})


def _ports(node: Node, box: Rect, sides: dict[Point, float]) -> list[Port]:
    """The middle of each side, and on a card's straight sides a place either side of it."""
    x, y = box.centre
    ports = []
    for outward, reluctance in sides.items():
        middle = Point(x + outward.x * box.width / 2, y + outward.y * box.height / 2)
        ports.append(Port(middle, outward, reluctance))
        if node.shape == "card" and reluctance < 400:
            across, down, extra = (0, 16, 90) if outward.x else (44, 0, 50)
            beside = (Point(middle.x + side * across, middle.y + side * down) for side in (-1, 1))
            ports += [Port(at, outward, reluctance + extra) for at in beside]
    return ports
