"""Finds free places, lines nodes up, and snaps them to each other."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, pairwise

from wfsl.diagram.geometry import Point, Rect, Size, around, between, hull
from wfsl.diagram.graph import ArrowKey
from wfsl.diagram.picture import Picture

GRID = 10
GAP = 60
CARD, GATE, PILL = Size(200, 64), Size(44, 44), Size(90, 36)
_ROW = 110


def on_grid(at: Point) -> Point:
    return Point(round(at.x / GRID) * GRID, round(at.y / GRID) * GRID)


def free_spot(boxes: Iterable[Rect], wish: Point, size: Size) -> Point:
    """The nearest below or above."""
    reach = size.width / 2 + 2 * GRID
    column = [box for box in boxes if box.left - reach < wish.x < box.right + reach]
    spots = (Point(wish.x, wish.y + side * step) for step in count(0, _ROW) for side in (1, -1))
    return next(spot for spot in spots if not any(map(around(spot, size).grown(2 * GRID).overlaps, column)))


def aligned(boxes: Mapping[str, Rect], edge: str) -> dict[str, Point]:
    """`edge` is `left`, `centre`, `right`, `top`, `middle` or `bottom`."""
    whole = hull(boxes.values())

    def centre(box: Rect) -> Point:
        x = {"left": whole.left + box.width / 2, "centre": whole.centre.x, "right": whole.right - box.width / 2}
        y = {"top": whole.top + box.height / 2, "middle": whole.centre.y, "bottom": whole.bottom - box.height / 2}
        return Point(x.get(edge, box.centre.x), y.get(edge, box.centre.y))

    return {key: centre(box) for key, box in boxes.items()}


def distributed(boxes: Mapping[str, Rect], axis: int) -> dict[str, Point]:
    """With equal gaps across (0) or down (1). The outer two stay."""
    order, whole = sorted(boxes, key=lambda key: boxes[key].centre[axis]), hull(boxes.values())
    lengths = {key: box[axis + 2] - box[axis] for key, box in boxes.items()}
    gap = (whole[axis + 2] - whole[axis] - sum(lengths.values())) / max(1, len(boxes) - 1)
    centres, edge = {}, whole[axis]
    for key in order:
        at = edge + lengths[key] / 2
        centres[key] = Point(boxes[key].centre.x, at) if axis else Point(at, boxes[key].centre.y)
        edge += lengths[key] + gap
    return centres


def nearest_line(lines: Sequence[float], at: float, reach: float) -> float | None:
    """Of sorted lines."""
    index = bisect_left(lines, at)
    best = min(lines[max(0, index - 1) : index + 1], key=lambda line: abs(line - at), default=None)
    return best if best is not None and abs(best - at) <= reach else None


def arrow_near(picture: Picture, at: Point, reach: float) -> ArrowKey | None:
    """The one whose label or line is nearest."""
    area, best = around(at, Size(2 * reach, 2 * reach)), []
    for key, course in picture.courses.items():
        if area.overlaps(course.extent):
            legs = [between(a, b) for a, b in pairwise(course.route)]
            distance = min(max(leg.left - at.x, at.x - leg.right, leg.top - at.y, at.y - leg.bottom) for leg in legs)
            is_on_label = course.seat and course.seat.overlaps(between(at, at))
            best += [(-1 if is_on_label else distance, key)] if is_on_label or distance <= reach else []
    return min(best)[1] if best else None


def node_near(picture: Picture, at: Point, reach: float = 0) -> str | None:
    """The uppermost."""
    area = around(at, Size(2 * reach, 2 * reach))
    return next((key for key, box in reversed(picture.boxes.items()) if area.overlaps(box)), None)
