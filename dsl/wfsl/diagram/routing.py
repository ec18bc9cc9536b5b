"""Leads arrows at right angles around the nodes, wherever those stand, and seats their labels.

Nearly every arrow has a good route with one free leg in the middle, so those are tried first, the cheapest first.
Only an arrow that has none pays for a search of the maze. In a vast diagram most arrows just follow the gutters.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from heapq import heapify, heappop, heappush
from itertools import count, pairwise
from typing import Literal, NamedTuple

from wfsl.diagram.channels import along_the_gutters
from wfsl.diagram.geometry import Point, Rect, Route, between, corners_of, hull
from wfsl.diagram.graph import Arrow, ArrowKey, Diagram
from wfsl.diagram.maze import through_the_maze
from wfsl.diagram.ports import STUB, Port, entries, exits
from wfsl.diagram.traffic import BEND, COLLISION, CONFUSION, LANE, Traffic

_Stage = Literal["ports", "lanes", "middle", "route"]
_NO_SEAT = 320  # the cost of a route that has no room for its label
_UPRIGHT_SEAT = 70  # of one whose label hides an upright leg
_KINK = 150  # and of a leg too short to draw well
_SHORTEST_LEG = 22
_SURROUNDINGS = 450  # further than any route strays from its ends
_THOROUGH, _BEST_PORTS = 30, 3  # with fewer trials, an arrow tries so many ports and takes the first clean route
_SEARCHES_IN_AN_EDIT, _SEARCHES_WHEN_VAST = 40, 60
_FAR = 1_200
_TRIALS = 12_000  # routes to weigh in one diagram, shared among its arrows


class Course(NamedTuple):
    """Where one arrow runs."""

    route: Route
    seat: Rect | None  # of its label
    extent: Rect  # of both

    def touches(self, area: Rect) -> bool:
        return any(map(area.overlaps, _areas(self.route, self.seat)))


def route_arrows(
    diagram: Diagram, boxes: Mapping[str, Rect], kept: Mapping[ArrowKey, Course]
) -> dict[ArrowKey, Course]:
    """The arrows that are not `kept` find their way among those that are."""
    arrows = {arrow[:3]: arrow for arrow in diagram.arrows}
    courses, new = dict(kept), [arrow for key, arrow in arrows.items() if key not in kept]
    if not new:
        return courses
    area = hull(boxes[end] for arrow in new for end in (arrow.source, arrow.target)).grown(_SURROUNDINGS)
    traffic = Traffic({key: box for key, box in boxes.items() if area.overlaps(box)})
    for key, course in kept.items():
        if area.overlaps(course.extent):
            traffic.add(arrows[key], course.route, course.seat)
    trials = min(150, _TRIALS // len(arrows))
    # Searching is rationed, so that neither a vast diagram nor an edit of one takes long.
    if trials >= _THOROUGH:
        searches = _SEARCHES_IN_AN_EDIT if kept else len(new)
    else:
        searches = 1 if kept else _SEARCHES_WHEN_VAST
    router = Router(diagram, boxes, traffic, trials, searches)
    for arrow in sorted(new, key=router.precedence):
        courses[arrow.key] = router.add(arrow)
    return courses


class Router:
    """Each arrow keeps clear of those added before it."""

    def __init__(
        self, diagram: Diagram, boxes: Mapping[str, Rect], traffic: Traffic, trials: int, searches: int
    ) -> None:
        self._nodes, self._boxes, self._traffic, self._trials = diagram.nodes, boxes, traffic, trials
        self._is_thorough = trials >= _THOROUGH
        self._searches, self._rescues = searches, searches // 4 + 1
        self._leaving = Counter([arrow.source for arrow in diagram.arrows])
        self._arriving = Counter([arrow.target for arrow in diagram.arrows])

    def precedence(self, arrow: Arrow) -> tuple[int, bool, bool, float]:
        """The main line goes first and loops last, the short before the long, so that loops end up outside."""
        source, target = self._boxes[arrow.source].centre, self._boxes[arrow.target].centre
        is_below = source.x == target.x and source.y < target.y
        is_aside = (self._goes_back(arrow) and not is_below) or not arrow.leads_on
        climbs_back = is_aside and target.y < source.y
        return is_aside + climbs_back, arrow.stroke != "plain", source.y != target.y, source.distance(target)

    def add(self, arrow: Arrow) -> Course:
        source, target = self._boxes[arrow.source], self._boxes[arrow.target]
        route = self._straight_route(arrow)
        if not route and self._searches and (self._is_thorough or source.centre.distance(target.centre) < _FAR):
            self._searches -= 1
            route = self._best_route(arrow)
        is_minded = bool(route)
        route = route or self._hasty_route(arrow)
        seat = (self._seat(arrow, route) or self._traffic.seat_near(route, arrow.label_size)) if arrow.lines else None
        self._traffic.add(arrow, route if is_minded else (), seat)
        return Course(route, seat, hull(_areas(route, seat)))

    def _goes_back(self, arrow: Arrow) -> bool:
        return self._boxes[arrow.target].centre.x <= self._boxes[arrow.source].right

    def _fans_out(self, arrow: Arrow) -> bool:
        return self._leaving[arrow.source] >= self._arriving[arrow.target] or self._nodes[arrow.source].shape == "gate"

    def _seat(self, arrow: Arrow, route: Route) -> Rect | None:
        return self._traffic.seat_on(route, arrow.label_size, near_target=self._fans_out(arrow))

    def _straight_route(self, arrow: Arrow) -> Route | None:
        """Most arrows have one that nothing could beat."""
        source, target = self._boxes[arrow.source], self._boxes[arrow.target]
        route = Point(source.right, source.centre.y), Point(target.left, target.centre.y)
        if arrow.stroke != "plain" or route[0].y != route[1].y or route[1].x - route[0].x < _SHORTEST_LEG:
            return None
        return None if self._traffic.toll(arrow, route, 1) or (arrow.lines and not self._seat(arrow, route)) else route

    def _hasty_route(self, arrow: Arrow) -> Route:
        route, is_clear = along_the_gutters(self._traffic.nodes, self._boxes[arrow.source], self._boxes[arrow.target])
        if is_clear or not self._rescues:
            return route
        self._rescues -= 1
        return self._best_route(arrow) or route

    def _best_route(self, arrow: Arrow) -> Route:
        source, target, goes_back = self._boxes[arrow.source], self._boxes[arrow.target], self._goes_back(arrow)
        starts = exits(self._nodes[arrow.source], source, arrow.stroke, goes_back)
        ends = entries(self._nodes[arrow.target], target, arrow.stroke, goes_back)
        if not self._is_thorough:
            starts, ends = (sorted(ports, key=lambda port: port.reluctance)[:_BEST_PORTS] for ports in (starts, ends))
        best: Route = ()
        least, its_toll = float("inf"), float("inf")
        routes = self._simple_routes(arrow, starts, ends, lambda: least)
        for trial, (price, route) in enumerate(routes):
            toll = self._traffic.toll(arrow, route, least - price)
            if arrow.lines and price + toll < least:
                toll += _seating_toll(route, self._seat(arrow, route))
            if price + toll < least:
                best, least, its_toll = route, price + toll, toll
            patience = self._trials if self._is_thorough else 0
            if trial >= (patience if its_toll < CONFUSION else max(40, 5 * patience)):
                break
        is_buried = any(len(self._traffic.nodes.within(box)) > 1 for box in (source, target))
        if its_toll >= COLLISION and not is_buried:
            return through_the_maze(self._traffic, arrow, starts, ends) or best
        return best

    def _simple_routes(
        self, arrow: Arrow, starts: list[Port], ends: list[Port], ceiling: Callable[[], float]
    ) -> Iterator[tuple[float, Route]]:
        """Routes with their prices on an empty page, from the cheapest to the ceiling. Each is made only when due."""
        order = count()
        queue: list[tuple[float, int, _Stage, Port, Port, Route]] = [
            (_least_price(start, end), next(order), "ports", start, end, ()) for start in starts for end in ends
        ]
        heapify(queue)
        lanes = cache(partial(self._lanes, arrow))
        in_the_way = cache(partial(self._nodes_between, arrow))
        seen: set[Route] = set()
        while queue and queue[0][0] < ceiling():
            price, _, stage, start, end, points = heappop(queue)
            if stage == "route":
                yield price, points
            elif stage == "middle":
                route = corners_of((start.at, start.stub, *points, end.stub, end.at))
                if route not in seen and _fits(route, start, end):
                    seen.add(route)
                    heappush(queue, (_price(route, start, end), next(order), "route", start, end, route))
            elif stage == "ports":
                # The two routes that turn right at a stub come first: they are the ones that form trunks.
                a, b = start.stub, end.stub
                for turn in [Point(a.x, b.y), Point(b.x, a.y)][:: 1 if self._fans_out(arrow) else -1]:
                    heappush(queue, (price, next(order), "middle", start, end, (turn,)))
                heappush(queue, (price + 1, next(order), "lanes", start, end, ()))
            else:
                a, b = start.stub, end.stub
                for axis, lines in enumerate(lanes()):
                    low, high = sorted((start.at[axis], end.at[axis]))
                    for line in _around(a[axis], b[axis])[: None if self._is_thorough else 3] + lines:
                        if any(_blocks(box, a, b, axis, line) for box in in_the_way()):
                            continue
                        middle = (Point(a.x, line), Point(b.x, line)) if axis else (Point(line, a.y), Point(line, b.y))
                        detour = 2 * max(0, low - line, line - high)
                        heappush(queue, (price + detour, next(order), "middle", start, end, middle))

    def _nodes_between(self, arrow: Arrow) -> list[Rect]:
        """A few of them, to rule out routes before they are made."""
        area = hull([self._boxes[arrow.source], self._boxes[arrow.target]])
        return [box for box, key in self._traffic.nodes.within(area) if key not in arrow[:2]][:4]

    def _lanes(self, arrow: Arrow) -> tuple[list[float], list[float]]:
        """The lines that run just outside the nodes between an arrow's ends."""
        ends = hull([self._boxes[arrow.source], self._boxes[arrow.target]])
        near = [
            box for box, _ in self._traffic.nodes.within(Rect(ends.left, ends.top - 400, ends.right, ends.bottom + 400))
        ]
        headroom = STUB + (arrow.label_size.height // 2 if arrow.lines else 0)
        columns = {x for box in near for x in (box.left - STUB, box.right + STUB)}
        rows = {y for box in near for y in (box.top - headroom, box.bottom + headroom)}
        whole, (x, y) = hull(near), ends.centre
        outside = [
            edge
            for step in range(0, 5 * STUB, STUB)
            for edge in (whole.top - headroom - step, whole.bottom + headroom + step)
        ]
        most = 12 if self._is_thorough else 4
        nearest_rows = sorted(rows, key=lambda row: abs(row - y))[:most]
        return sorted(columns, key=lambda column: abs(column - x))[:most], nearest_rows + outside[:most]


def _areas(route: Route, seat: Rect | None) -> list[Rect]:
    return [*map(between, route, route[1:]), *filter(None, [seat])]


def _blocks(box: Rect, a: Point, b: Point, axis: int, line: float) -> bool:
    """Whether the box is on the way from `a` out to a column (axis 0) or a row (1), along it, and in to `b`."""
    low, high, other_low, other_high = box[axis], box[axis + 2], box[1 - axis], box[3 - axis]
    if low < line < high and min(a[1 - axis], b[1 - axis]) < other_high and other_low < max(a[1 - axis], b[1 - axis]):
        return True
    return any(
        other_low < at[1 - axis] < other_high and min(at[axis], line) < high and low < max(at[axis], line)
        for at in (a, b)
    )


def _seating_toll(route: Route, seat: Rect | None) -> float:
    if seat is None:
        return _NO_SEAT
    return 0 if any(a.y == b.y == seat.centre.y for a, b in pairwise(route)) else _UPRIGHT_SEAT


def _around(a: float, b: float) -> list[float]:
    return [(a + b) // 2, *(stub + LANE * step for step in (1, -1, 2, -2, 3, -3) for stub in (a, b))]


def _fits(route: Route, start: Port, end: Port) -> bool:
    return (
        len(route) > 1 and route[0].heading(route[1]) == start.outward and route[-1].heading(route[-2]) == end.outward
    )


def _price(route: Route, start: Port, end: Port) -> float:
    lengths = [a.distance(b) for a, b in pairwise(route)]
    kinks = sum(length < _SHORTEST_LEG for length in lengths)
    bends = len(route) - 2
    return sum(lengths) + BEND * (bends + max(0, bends - 2)) + _KINK * kinks + start.reluctance + end.reluctance


def _least_price(start: Port, end: Port) -> float:
    is_straight = start.at.heading(end.at) == start.outward
    bends = 1 if bool(start.outward.x) != bool(end.outward.x) else 0 if is_straight else 2
    return start.at.distance(end.at) + BEND * bends + start.reluctance + end.reluctance
