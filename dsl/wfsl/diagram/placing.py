"""Decides where each node stands. One with a saved position stands there, and the rest keep out of its way."""

from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Container, Mapping
from functools import lru_cache
from itertools import count
from operator import itemgetter
from statistics import median_low

from wfsl.diagram.geometry import Point, Rect, Size, around, hull
from wfsl.diagram.graph import Arrow, Diagram
from wfsl.diagram.ranking import forward_arrows, ranked_centres

_GAP = 56  # between a node and the neighbour that it is put beside
_ELBOW_ROOM = 20
_SLIGHT = 30  # an arrow that climbs less than this looks crooked
_box = lru_cache(maxsize=20_000)(around)  # an edit leaves nearly every box as it was


def is_by_hand(diagram: Diagram, saved: Container[str]) -> bool:
    """Whether most cards have positions, so that the rest go beside them and nothing is ranked."""
    own = [node for node in diagram.nodes.values() if not node.is_fixed]
    cards = [node for node in own if node.shape == "card"] or own
    return 2 * sum([node.key in saved for node in cards]) > len(cards)


def place(diagram: Diagram, sizes: Mapping[str, Size]) -> dict[str, Rect]:
    """`sizes` may exceed the nodes' own, to make room for what is drawn inside them."""
    saved = _spread(diagram, sizes)
    boxes = {key: _box(centre, sizes[key]) for key, centre in saved.items()}
    if len(boxes) == len(diagram.nodes):
        return boxes
    floor = _Floor(sizes, boxes)
    if is_by_hand(diagram, saved):
        _place_by_neighbours(diagram, floor)
    else:
        for key, centre in _straightened(diagram, ranked_centres(diagram, sizes)).items():
            if key not in floor.boxes:
                floor.put_near(key, centre)
    return {key: floor.boxes[key] for key in diagram.nodes}


class _Floor:
    def __init__(self, sizes: Mapping[str, Size], boxes: dict[str, Rect]) -> None:
        self.sizes = sizes
        self.boxes = boxes
        self._by_left = sorted(boxes.values())
        self._widest = max(size.width for size in sizes.values())

    def put_near(self, key: str, wish: Point) -> None:
        """Takes the nearest free place below or above."""
        size, x = self.sizes[key], round(wish.x)
        left, right = x - size.width / 2 - _ELBOW_ROOM, x + size.width / 2 + _ELBOW_ROOM
        first, last = (bisect_left(self._by_left, edge, key=itemgetter(0)) for edge in (left - self._widest, right))
        column = self._by_left[first:last]
        spots = (around(Point(x, round(wish.y) + side * step), size) for step in count(0, 54) for side in (1, -1))
        self.boxes[key] = next(box for box in spots if not any(map(box.grown(_ELBOW_ROOM).overlaps, column)))
        insort(self._by_left, self.boxes[key])


def _spread(diagram: Diagram, sizes: Mapping[str, Size]) -> dict[str, Point]:
    """The saved positions, pushed apart by as much as any node has grown."""
    saved = diagram.saved
    columns: dict[float, float] = defaultdict(float)
    rows: dict[float, float] = defaultdict(float)
    for key, centre in saved.items():
        if sizes[key] != (own := diagram.nodes[key].size):
            columns[centre.x] = max(columns[centre.x], (sizes[key].width - own.width) / 2)
            rows[centre.y] = max(rows[centre.y], (sizes[key].height - own.height) / 2)

    def pushed(at: float, growths: dict[float, float]) -> float:
        return at + sum(growth * ((at > line) - (at < line)) for line, growth in growths.items())

    return {key: Point(pushed(x, columns), pushed(y, rows)) for key, (x, y) in saved.items()} if columns else saved


def _straightened(diagram: Diagram, centres: dict[str, Point]) -> dict[str, Point]:
    """Brings each node level with one before it that is nearly so."""
    before: dict[str, list[str]] = defaultdict(list)
    for arrow in forward_arrows(diagram):
        before[arrow.target].append(arrow.source)
    level: dict[str, Point] = {}
    for key, (x, y) in sorted(centres.items(), key=lambda entry: entry[1]):
        nearest = min((level[source].y for source in before[key]), key=lambda row: abs(row - y), default=y)
        level[key] = Point(x, nearest if abs(nearest - y) < _SLIGHT else y)
    return level


def _place_by_neighbours(diagram: Diagram, floor: _Floor) -> None:
    """Grows a drawing that was arranged by hand outwards from the nodes that it has."""
    touching: dict[str, list[Arrow]] = {key: [] for key in diagram.nodes if key not in floor.boxes}
    for arrow in [a for a in diagram.arrows if a.leads_on and (a.source in touching or a.target in touching)]:
        for end in {arrow.source, arrow.target} & touching.keys():
            touching[end].append(arrow)
    frontier = deque(
        key for key, arrows in touching.items() if any(end in floor.boxes for a in arrows for end in a[:2])
    )
    strays = iter(touching)
    while key := frontier.popleft() if frontier else next(strays, None):
        if key in floor.boxes:
            continue
        neighbours = [end for arrow in touching[key] for end in arrow[:2] if end != key]
        if any(end in floor.boxes for end in neighbours):
            floor.put_near(key, _beside_neighbours(key, touching[key], floor))
        else:
            drawn, (width, height) = hull(floor.boxes.values()), floor.sizes[key]
            floor.put_near(key, Point(drawn.left + width / 2, drawn.bottom + _GAP + height / 2))
        frontier += [end for end in neighbours if end not in floor.boxes]


def _beside_neighbours(key: str, arrows: list[Arrow], floor: _Floor) -> Point:
    def reach(arrow: Arrow) -> float:
        return _GAP + floor.sizes[key].width / 2 + (arrow.label_size.width if arrow.lines else 0)

    before = [(floor.boxes[a.source], reach(a)) for a in arrows if a.source in floor.boxes]
    after = [(floor.boxes[a.target], reach(a)) for a in arrows if a.target in floor.boxes]
    earliest = max((box.right + gap for box, gap in before), default=None)
    after = [(box, gap) for box, gap in after if not before or box.left > min(b.left for b, _ in before)]  # no loops
    latest = min((box.left - gap for box, gap in after), default=None)
    limits = [x for x in (earliest, latest) if x is not None]
    # A split lines up with what it follows, and a join with what follows it.
    fewer = min(filter(None, (before, after)), key=len)
    return Point(sum(limits) / len(limits), median_low(box.centre.y for box, _ in fewer))
