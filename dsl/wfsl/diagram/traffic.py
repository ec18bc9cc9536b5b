"""What is already on the page, and what it costs to draw one more arrow across it. Costs are in units of length."""

from collections.abc import Iterator, Mapping
from itertools import count, pairwise

from wfsl.diagram.geometry import Atlas, Point, Rect, Route, Size, around, between
from wfsl.diagram.graph import Arrow

BEND = 40
CROSSING = 140
MIXED_STROKES = 110  # running together with an arrow that is drawn in another style
GRAZE = 600
CONFUSION = 1_500  # running along an unrelated arrow, or through a label
COLLISION = 100_000

CLEARANCE = 12  # around a node
LANE = 14  # between arrows side by side
_LABEL_INSET = 16  # keeps a label off corners and arrowheads


class Traffic:
    def __init__(self, boxes: Mapping[str, Rect]) -> None:
        self.nodes: Atlas[str] = Atlas()
        self.labels: Atlas[Arrow] = Atlas()
        self.tracks: Atlas[tuple[Point, Arrow]] = Atlas()
        for key, box in boxes.items():
            self.nodes.add(box, key)

    def add(self, arrow: Arrow, route: Route, label: Rect | None) -> None:
        for a, b in pairwise(route):
            self.tracks.add(between(a, b), (a.heading(b), arrow))
        if label:
            self.labels.add(label, arrow)

    def toll(self, arrow: Arrow, route: Route, budget: float) -> float:
        """What the route costs beyond its length and bends. It stops counting once past the budget."""
        legs, total = list(pairwise(route)), 0.0
        for number, (a, b) in enumerate(legs):
            own = (arrow.source if number == 0 else None, arrow.target if number == len(legs) - 1 else None)
            total += self.obstruction(a, b, own)
            if total >= budget:
                return total
        for a, b in legs:
            total += self.interference(arrow, a, b)
            if total >= budget:
                break
        return total

    def obstruction(self, a: Point, b: Point, own: tuple[str | None, ...] = ()) -> float:
        """The cost of the nodes in the way of one leg. It may touch its `own`."""
        leg = between(a, b)
        return sum(
            COLLISION if box.overlaps(leg) else 0 if key in own else GRAZE
            for box, key in self.nodes.within(leg.grown(CLEARANCE))
        )

    def interference(self, arrow: Arrow, a: Point, b: Point) -> float:
        """The cost of the arrows and labels in the way of one leg."""
        leg, heading = between(a, b), a.heading(b)
        along = 0 if heading.x else 1
        crossings, alongside = set(), 0
        for track, (direction, other) in self.tracks.within(leg.grown(LANE - 4)):
            # Arrows that fan out from one node, or in to one, may share a trunk.
            is_kin = (other.source == arrow.source) != (other.target == arrow.target)
            if bool(direction.x) != bool(heading.x):
                if track.overlaps(leg) or (not is_kin and track.grown(1).overlaps(leg)):
                    crossings.add(track[along])
            elif track[along] < leg[along + 2] and leg[along] < track[along + 2]:
                is_shared = is_kin and direction == heading and track[1 - along] == leg[1 - along]
                alongside = max(alongside, MIXED_STROKES * (other.stroke != arrow.stroke) if is_shared else CONFUSION)
        return CROSSING * len(crossings) + alongside + CONFUSION * len(self.labels.within(leg.grown(4)))

    def seat_on(self, route: Route, size: Size, near_target: bool) -> Rect | None:
        """A place on the route itself where a label touches nothing else."""
        seats = (around(spot, size) for spot in _spots(route, size, near_target))
        return next((seat for seat in seats if self._is_vacant(seat) and not self.tracks.within(seat.grown(3))), None)

    def seat_near(self, route: Route, size: Size) -> Rect:
        """The nearest place beside the route that is clear of nodes and labels, and if possible of arrows."""
        legs = sorted(pairwise(route), key=lambda leg: -leg[0].distance(leg[1]))

        def seats(gap: float) -> Iterator[Rect]:
            for a, b in legs:
                x, y = between(a, b).centre
                across, down = (0, size.height / 2 + gap) if a.y == b.y else (size.width / 2 + gap, 0)
                yield from (around(Point(x + side * across, y + side * down), size) for side in (-1, 1))

        close = (seat for gap in range(4, 44, 8) for seat in seats(gap) if not self.tracks.within(seat.grown(2)))
        anywhere = (seat for gap in count(4, 8) for seat in seats(gap))
        return next(filter(self._is_vacant, close), None) or next(filter(self._is_vacant, anywhere))

    def _is_vacant(self, seat: Rect) -> bool:
        return not self.nodes.within(seat.grown(4)) and not self.labels.within(seat.grown(3))


def _spots(route: Route, size: Size, near_target: bool) -> Iterator[Point]:
    """Centres for a label, the best first: on level legs, starting from the end that fewer arrows share."""
    legs = list(pairwise(route[::-1] if near_target else route))
    for a, b in sorted(legs, key=lambda leg: leg[0].x == leg[1].x):
        inset = (size.width if a.y == b.y else size.height) / 2 + _LABEL_INSET
        room = a.distance(b) - 2 * inset
        if room >= 0:
            first = inset + min(room / 2, 12 if len(route) < 4 or a in (route[0], route[-1]) else room)
            offsets = [first, *(inset + room * eighths / 8 for eighths in (4, 0, 2, 6, 1, 3, 5, 7, 8))]
            yield from (a.towards(b, offset) for offset in dict.fromkeys(offsets))
