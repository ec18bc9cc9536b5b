"""Decides where each node stands. One with a saved position stands there, and the rest keep out of its way."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Container, Mapping
from functools import lru_cache
from itertools import count
from operator import itemgetter
from statistics import median_low

from wfsl.diagram.auto_layout import automatic_centres
from wfsl.diagram.geometry import Point, Rect, Size, around, hull
from wfsl.diagram.graph import Arrow, Diagram
from wfsl.diagram.room_for_open_tasks import pushed_apart

_GAP = 44  # between a node and the neighbour that it is put beside
_CLEARANCE = 20
_box = lru_cache(maxsize=20_000)(around)  # an edit leaves nearly every box as it was


def is_arranged_manually(diagram: Diagram, saved: Container[str]) -> bool:
    """Tells whether most cards have saved positions. If so, the rest go beside them, with no automatic layout."""
    own = [node for node in diagram.nodes.values() if not node.is_fixed]
    cards = [node for node in own if node.shape == "card"] or own
    return 2 * sum([node.key in saved for node in cards]) > len(cards)


def place(diagram: Diagram, sizes: Mapping[str, Size]) -> dict[str, Rect]:
    """Returns each node's box. `sizes` may exceed the nodes' own, to make room for what is drawn inside them."""
    saved = pushed_apart(diagram, sizes)
    boxes = {key: _box(centre, sizes[key]) for key, centre in saved.items()}
    if len(boxes) == len(diagram.nodes):
        return boxes
    if not saved:
        centres = automatic_centres(diagram, sizes)
        return {key: around(centres[key], sizes[key]) for key in diagram.nodes}
    space = _FreeSpace(sizes, boxes)
    if is_arranged_manually(diagram, saved):
        _place_by_neighbours(diagram, space)
    else:
        for key, centre in automatic_centres(diagram, sizes).items():
            if key not in space.boxes:
                space.put_near(key, centre)
    return {key: space.boxes[key] for key in diagram.nodes}


class _FreeSpace:
    def __init__(self, sizes: Mapping[str, Size], boxes: dict[str, Rect]) -> None:
        self.sizes = sizes
        self.boxes = boxes
        self._by_left = sorted(boxes.values())
        self._widest = max(size.width for size in sizes.values())

    def put_near(self, key: str, preferred: Point) -> None:
        """Takes the nearest free place below or above."""
        size = self.sizes[key]
        x = round(preferred.x)
        left = x - size.width / 2 - _CLEARANCE
        right = x + size.width / 2 + _CLEARANCE
        first, last = (bisect_left(self._by_left, edge, key=itemgetter(0)) for edge in (left - self._widest, right))
        column = self._by_left[first:last]
        candidates = (
            around(Point(x, round(preferred.y) + side * step), size) for step in count(0, 54) for side in (1, -1)
        )
        self.boxes[key] = next(box for box in candidates if not any(map(box.grown(_CLEARANCE).overlaps, column)))
        insort(self._by_left, self.boxes[key])


def _place_by_neighbours(diagram: Diagram, space: _FreeSpace) -> None:
    """Grows a drawing that was arranged by hand outwards from the nodes that it has."""
    touching = _arrows_at(diagram, [key for key in diagram.nodes if key not in space.boxes])
    frontier = deque(
        key for key, arrows in touching.items() if any(end in space.boxes for a in arrows for end in a[:2])
    )
    unplaced = iter(touching)
    while key := frontier.popleft() if frontier else next(unplaced, None):
        if key in space.boxes:
            continue
        neighbours = [end for arrow in touching[key] for end in arrow[:2] if end != key]
        if any(end in space.boxes for end in neighbours):
            space.put_near(key, _beside_neighbours(key, touching[key], space))
        else:
            drawn = hull(space.boxes.values())
            width, height = space.sizes[key]
            space.put_near(key, Point(drawn.left + width / 2, drawn.bottom + _GAP + height / 2))
        frontier += [end for end in neighbours if end not in space.boxes]


def _arrows_at(diagram: Diagram, keys: list[str]) -> dict[str, list[Arrow]]:
    """Returns the arrows that lead on and that begin or end at each of these nodes."""
    touching: dict[str, list[Arrow]] = {key: [] for key in keys}
    for arrow in [a for a in diagram.arrows if a.leads_on and (a.source in touching or a.target in touching)]:
        for end in {arrow.source, arrow.target} & touching.keys():
            touching[end].append(arrow)
    return touching


def _beside_neighbours(key: str, arrows: list[Arrow], space: _FreeSpace) -> Point:
    def reach(arrow: Arrow) -> float:
        return _GAP + space.sizes[key].width / 2 + (arrow.label_size.width if arrow.lines else 0)

    before = [(space.boxes[a.source], reach(a)) for a in arrows if a.source in space.boxes]
    after = [(space.boxes[a.target], reach(a)) for a in arrows if a.target in space.boxes]
    earliest = max((box.right + gap for box, gap in before), default=None)
    after = [(box, gap) for box, gap in after if not before or box.left > min(b.left for b, _ in before)]  # no loops
    latest = min((box.left - gap for box, gap in after), default=None)
    limits = [x for x in (earliest, latest) if x is not None]
    # A split lines up with what it follows, and a join with what follows it.
    fewer = min(filter(None, (before, after)), key=len)
    return Point(sum(limits) / len(limits), median_low(box.centre.y for box, _ in fewer))
