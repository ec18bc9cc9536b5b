"""Decides where each node stands. One with a saved position stands there, and the rest keep out of its way."""

from collections import defaultdict, deque
from collections.abc import Container, Mapping
from itertools import count
from statistics import median_low

from wfsl.diagram.geometry import Atlas, Point, Rect, Size, around, hull
from wfsl.diagram.graph import Arrow, Diagram
from wfsl.diagram.ranking import forward_arrows, ranked_centres

_GAP = 56  # between a node and the neighbour that it is put beside
_ELBOW_ROOM = 20
_SLIGHT = 30  # an arrow that climbs less than this looks crooked


def is_by_hand(diagram: Diagram, saved: Container[str]) -> bool:
    """Whether most cards have positions, so that the rest go beside them and nothing is ranked."""
    own = [node for node in diagram.nodes.values() if not node.is_fixed]
    cards = [node for node in own if node.shape == "card"] or own
    return 2 * sum([node.key in saved for node in cards]) > len(cards)


def place(diagram: Diagram, sizes: Mapping[str, Size]) -> dict[str, Rect]:
    """`sizes` may exceed the nodes' own, to make room for what is drawn inside them."""
    saved = _spread(diagram, sizes)
    if len(saved) == len(diagram.nodes):
        return {key: around(centre, sizes[key]) for key, centre in saved.items()}
    floor = _Floor(sizes)
    for key, centre in saved.items():
        floor.put(key, centre)
    if is_by_hand(diagram, saved):
        _place_by_neighbours(diagram, floor)
    else:
        for key, centre in _straightened(diagram, ranked_centres(diagram, sizes)).items():
            if key not in floor.boxes:
                floor.put_near(key, centre)
    return {key: floor.boxes[key] for key in diagram.nodes}


class _Floor:
    def __init__(self, sizes: Mapping[str, Size]) -> None:
        self.sizes = sizes
        self.boxes: dict[str, Rect] = {}
        self.taken: Atlas[str] = Atlas()

    def put(self, key: str, centre: Point) -> None:
        self.boxes[key] = around(centre, self.sizes[key])
        self.taken.add(self.boxes[key], key)

    def put_near(self, key: str, wish: Point) -> None:
        """Takes the nearest free place below or above."""
        spots = (Point(round(wish.x), round(wish.y) + side * step) for step in count(0, 54) for side in (1, -1))
        size = self.sizes[key]
        self.put(key, next(spot for spot in spots if not self.taken.within(around(spot, size).grown(_ELBOW_ROOM))))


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
    touching: dict[str, list[Arrow]] = defaultdict(list)
    for arrow in forward_arrows(diagram):
        touching[arrow.source].append(arrow)
        touching[arrow.target].append(arrow)
    frontier, strays = deque(floor.boxes), iter(diagram.nodes)
    while len(floor.boxes) < len(diagram.nodes):
        if not frontier:
            stray, drawn = next(key for key in strays if key not in floor.boxes), hull(floor.boxes.values())
            width, height = floor.sizes[stray]
            floor.put_near(stray, Point(drawn.left + width / 2, drawn.bottom + _GAP + height / 2))
            frontier.append(stray)
        for arrow in touching[frontier.popleft()]:
            for key in [end for end in (arrow.source, arrow.target) if end not in floor.boxes]:
                floor.put_near(key, _beside_neighbours(key, touching[key], floor))
                frontier.append(key)


def _beside_neighbours(key: str, arrows: list[Arrow], floor: _Floor) -> Point:
    def reach(arrow: Arrow) -> float:
        return _GAP + floor.sizes[key].width / 2 + (arrow.label_size.width if arrow.lines else 0)

    before = [(floor.boxes[a.source], reach(a)) for a in arrows if a.source in floor.boxes]
    after = [(floor.boxes[a.target], reach(a)) for a in arrows if a.target in floor.boxes]
    earliest = max((box.right + gap for box, gap in before), default=None)
    latest = min((box.left - gap for box, gap in after), default=None)
    limits = [x for x in (earliest, latest) if x is not None]
    # A split lines up with what it follows, and a join with what follows it.
    fewer = min(filter(None, (before, after)), key=len)
    return Point(sum(limits) / len(limits), median_low(box.centre.y for box, _ in fewer))
