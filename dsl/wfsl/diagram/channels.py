"""Routes that need no search: along the gutters beside an arrow's two ends. They mind nodes, and not other arrows."""

from collections.abc import Iterator
from itertools import pairwise

from wfsl.diagram.geometry import Atlas, Point, Rect, Route, between, corners_of

_GUTTER = 20


def along_the_gutters(nodes: Atlas[str], source: Rect, target: Rect) -> tuple[Route, bool]:
    """Also tells whether it is clear of every node. If none is, it is the last one tried."""
    route: Route = ()
    for route in map(corners_of, _ways(source, target)):
        if not any(nodes.within(between(a, b)) for a, b in pairwise(route)):
            return route, True
    return route, False


def _ways(source: Rect, target: Rect) -> Iterator[tuple[Point, ...]]:
    start, end = Point(source.right, source.centre.y), Point(target.left, target.centre.y)
    out, back = start.x + _GUTTER, end.x - _GUTTER
    if out <= back and abs(start.y - end.y) >= _GUTTER:
        for x in (out, back):
            yield start, Point(x, start.y), Point(x, end.y), end
    rows = [target.top - _GUTTER, target.bottom + _GUTTER][:: 1 if start.y <= end.y else -1]
    for y in (*rows, source.bottom + _GUTTER, min(source.top, target.top) - _GUTTER):
        yield start, Point(out, start.y), Point(out, y), Point(back, y), Point(back, end.y), end
