"""Leads an arrow through the points that the user has given it, at right angles."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from wfsl.diagram.geometry import Point, Rect, Route, between, corners_of
from wfsl.diagram.graph import CARD_WIDTH

_BEND = 40  # costs, in units of length
_MISSED_POINT = 2_000
_THROUGH_AN_END = 100_000
_CLEARANCE = 12  # a point that is nearer to one of the arrow's ends does not count


def bent_route(source: Rect, target: Rect, bends: Sequence[Point]) -> Route | None:
    """Returns the route through an arrow's points, or None if they all lie under its ends.

    Where an end has moved, the nearest corner slides along its leg, so the legs that the user placed stay.
    """
    ends = source.grown(_CLEARANCE), target.grown(_CLEARANCE)
    points = [point for point in bends if not any(box.overlaps(between(point, point)) for box in ends)]
    if not points:
        return None
    middle = [points[0]]
    for a, b in pairwise(points):
        middle += Point(b.x, a.y), b
    routes = (
        corners_of([*first, *middle, *reversed(last)])
        for first, last in product(_ways_out(source, points[0]), _ways_out(target, points[-1]))
    )

    def cost(route: Route) -> float:
        legs = [between(a, b) for a, b in pairwise(route)]
        is_through_an_end = any(leg.overlaps(source) or leg.overlaps(target) for leg in legs)
        is_missed = not any(leg.nearest(point) == point for leg in legs for point in points)
        length = sum(leg.width + leg.height + _BEND for leg in legs)
        return length + (_THROUGH_AN_END if is_through_an_end else 0) + (_MISSED_POINT if is_missed else 0)

    return min((route for route in routes if len(route) > 1), key=cost, default=None)


def with_leg_moved(route: Route, source: Rect, target: Rect, leg: int, to: Point) -> tuple[Point, ...]:
    """Returns the points of an arrow once one of its legs has been dragged across to a point."""
    is_level = route[leg].y == route[leg + 1].y
    points = [source.centre, *route[1:-1], target.centre]
    for index in (leg, leg + 1):
        points[index] = Point(points[index].x, to.y) if is_level else Point(to.x, points[index].y)
    kept = points[0 if leg == 0 else 1 : None if leg == len(route) - 2 else -1]
    moved = bent_route(source, target, kept)
    corners = moved[1:-1] if moved else ()
    return corners if bent_route(source, target, corners) else ()


def _ways_out(box: Rect, point: Point) -> Iterator[tuple[Point, ...]]:
    """Yields the ways from a side of a box towards a point, without that point.

    They begin at the middle of the side, or anywhere along that of a card which faces the point.
    """
    x, y = box.centre
    side = Point(box.right if point.x > x else box.left, y)
    edge = Point(x, box.bottom if point.y > y else box.top)
    if box.width >= CARD_WIDTH and abs(point.x - x) <= box.width / 2 - _CLEARANCE:
        yield (Point(point.x, edge.y),)
    elif box.width >= CARD_WIDTH and abs(point.y - y) <= box.height / 2 - _CLEARANCE:
        yield (Point(side.x, point.y),)
    if abs(point.x - x) >= box.width / 2 + _CLEARANCE:
        yield side, Point(point.x, y)
    if abs(point.y - y) >= box.height / 2 + _CLEARANCE:
        yield edge, Point(x, point.y)
