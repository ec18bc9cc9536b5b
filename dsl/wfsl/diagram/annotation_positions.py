"""Places frames, notes and the names of choices around the nodes."""

from collections.abc import Iterator, Mapping
from itertools import chain, count, islice

from wfsl.diagram.geometry import Point, Rect, Size, SpatialIndex, around, between, hull
from wfsl.diagram.graph import ArrowKey, Diagram
from wfsl.diagram.routing import EdgeRoute

_FRAME_PADDING = 12
_TAG_ROOM = 16  # more padding at a frame's top
_NOTE_GAP = 26
_MOST_TRIALS = 80  # places that must be clear of arrows too


def frame_areas(diagram: Diagram, boxes: Mapping[str, Rect]) -> dict[str, Rect]:
    """Returns each frame's area, the outermost first. A frame encloses those whose nodes are all among its own."""
    areas: dict[str, Rect] = {}
    for key, members in sorted(diagram.frames.items(), key=lambda frame: len(frame[1])):
        inner = [area for other, area in areas.items() if set(diagram.frames[other]) <= set(members)]
        left, top, right, bottom = hull([*map(boxes.__getitem__, members), *inner]).grown(_FRAME_PADDING)
        right = max(right, left + diagram.annotations[key].size.width + 8)
        areas[key] = Rect(left, top - _TAG_ROOM, right, bottom)
    return dict(reversed(areas.items()))


def fixed_boxes(diagram: Diagram, boxes: Mapping[str, Rect], frames: Mapping[str, Rect]) -> dict[str, Rect]:
    """Returns the boxes that arrows must avoid: the frames' titles, and the notes that have positions.

    A note that would overlap a node loses its position for as long.
    """
    found = {}
    for key, area in frames.items():
        width, height = diagram.annotations[key].size
        found[key] = Rect(area.left + 4, area.top + 3, area.left + 4 + width, area.top + 3 + height)
    for key, (anchor, at) in diagram.notes.items():
        box = at and around(at.moved(boxes[anchor].centre) if anchor else at, diagram.annotations[key].size)
        if box and not any(map(box.overlaps, boxes.values())):
            found[key] = box
    return found


def fitted_boxes(
    diagram: Diagram, boxes: Mapping[str, Rect], routes: Mapping[ArrowKey, EdgeRoute]
) -> tuple[dict[str, Rect], dict[str, Rect]]:
    """Returns the boxes of the other notes and of the choices' names, which go where the arrows have left room."""
    named = [node for node in diagram.nodes.values() if node.caption]
    unplaced = [key for key in diagram.notes if key not in boxes]
    if not (named or unplaced):
        return {}, {}
    space = _FreeSpace(boxes, routes)
    captions = {node.key: space.take(_beside_gate(boxes[node.key], node.caption_size)) for node in named}
    whole = hull(boxes.values())
    notes = {}
    for key in unplaced:
        anchor, at = diagram.notes[key]
        size = diagram.annotations[key].size
        beside = boxes[anchor] if anchor else at and between(at, at)
        notes[key] = space.take(_beside_node(beside, size) if beside else _under(whole, size), margin=8)
    return notes, captions


class _FreeSpace:
    def __init__(self, boxes: Mapping[str, Rect], routes: Mapping[ArrowKey, EdgeRoute]) -> None:
        self._boxes: SpatialIndex[None] = SpatialIndex()
        self._lines: SpatialIndex[None] = SpatialIndex()
        for box in (*boxes.values(), *filter(None, (edge_route.label_box for edge_route in routes.values()))):
            self._boxes.add(box, None)
        for route, *_ in routes.values():
            for leg in map(between, route, route[1:]):
                self._lines.add(leg, None)

    def take(self, candidates: Iterator[Rect], margin: float = 0) -> Rect:
        """Takes the first of endless candidates that is clear of all. If none is near, arrows do not count."""
        near = list(islice(candidates, _MOST_TRIALS))
        clear = (box for box in near if not self._lines.within(box.grown(margin + 3)))
        taken = next(box for box in chain(clear, near, candidates) if not self._boxes.within(box.grown(margin)))
        self._boxes.add(taken, None)
        return taken


def _beside_gate(gate: Rect, size: Size) -> Iterator[Rect]:
    x, y = gate.centre
    for gap in count(1, 8):
        up = gate.top - gap - size.height / 2
        down = gate.bottom + gap + size.height / 2
        aside = size.width / 2 + 5
        beyond = gate.width / 2 + gap + size.width / 2
        centres = [(x, up), (x, down), (x - aside, up), (x + aside, up), (x - aside, down), (x + aside, down)]
        for centre in (*centres, (x - beyond, y), (x + beyond, y)):
            yield around(Point(*centre), size)


def _beside_node(node: Rect, size: Size) -> Iterator[Rect]:
    x, y = node.centre
    for gap in count(_NOTE_GAP, 16):
        down = (node.height + size.height) / 2 + gap
        across = (node.width + size.width) / 2 + gap
        steps = [(0, -down), (0, down), (across, 0), (-across, 0)]
        steps += [(side * across * share, row * down) for share in (0.6, 1) for row in (-1, 1) for side in (1, -1)]
        for dx, dy in steps:
            yield around(Point(round(x + dx), round(y + dy)), size)


def _under(whole: Rect, size: Size) -> Iterator[Rect]:
    for step in count(0, 40):
        yield around(Point(whole.left + step + size.width / 2, whole.bottom + 2 * _NOTE_GAP + size.height / 2), size)
