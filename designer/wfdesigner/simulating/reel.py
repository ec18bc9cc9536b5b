"""A film, indexed so that any moment of it can be shown at once."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from wfdesigner.simulating.names import enclosing
from wfexec import backstage
from wfsl.model.paths import without_indices

_SKYLINE = 600  # moments at which the queues are sampled, for an overview


class Crowd(NamedTuple):
    """Who is at a card."""

    waiting: int = 0
    in_hand: int = 0
    followed: str = ""  # the name of the case that is followed, if it is here
    followed_waits: bool = False
    is_stale: bool = False


class Move(NamedTuple):
    """A case goes from one node to another."""

    time: float
    source: str
    target: str


@dataclass(slots=True)
class _Count:
    ups: list[float] = field(default_factory=list)
    downs: list[float] = field(default_factory=list)

    def add(self, since: float, until: float | None) -> None:
        self.ups.append(since)
        if until is not None:
            self.downs.append(until)

    def at(self, moment: float) -> int:
        return bisect_right(self.ups, moment) - bisect_right(self.downs, moment)


_NOBODY = _Count()


class Reel:
    """Making one takes a while, so it is for a background job. A compound task counts what is inside it."""

    def __init__(self, film: "backstage.Film") -> None:
        self.film = film
        self.stints: dict[int, list[backstage.Stint]] = defaultdict(list)  # by case
        self.compounds = {outer for path in {stint.task for stint in film.stints} for outer in enclosing(card_of(path))}
        self._waiting: dict[str, _Count] = defaultdict(_Count)
        self._in_hand: dict[str, _Count] = defaultdict(_Count)
        self._inside = _Count()
        self._moves: dict[str, list[Move]] = defaultdict(list)  # by the path of the compound task around them
        for stint in film.stints:
            self._count(stint)
        for number, journey in enumerate(film.cases):
            self._inside.add(journey.arrived, journey.ended)
            self._trace(self.stints[number], journey)
        for count in (self._inside, *self._waiting.values(), *self._in_hand.values()):
            count.ups.sort()
            count.downs.sort()
        for moves in self._moves.values():
            moves.sort()
        self.skyline = [self.waiting(film.length * step / _SKYLINE) for step in range(_SKYLINE + 1)]

    def arrived(self, moment: float) -> int:
        return bisect_right(self._inside.ups, moment)

    def inside(self, moment: float) -> int:
        return self._inside.at(moment)

    def waiting(self, moment: float) -> int:
        """At all cards together."""
        return sum(count.at(moment) for path, count in self._waiting.items() if "/" not in path)

    def crowd(self, path: str, moment: float) -> tuple[int, int]:
        """How many wait, and how many are in hand."""
        return self._waiting.get(path, _NOBODY).at(moment), self._in_hand.get(path, _NOBODY).at(moment)

    def staffing(self, resource: str, moment: float) -> tuple[int, int]:
        """How many are in use, and how many on duty."""
        return _level(self.film.in_use.get(resource, []), moment), _level(self.film.on_duty[resource], moment)

    def moves(self, around: str, since: float, until: float) -> list[Move]:
        moves = self._moves[around]
        first, last = (bisect_right(moves, moment, key=itemgetter(0)) for moment in (since, until))
        return moves[first:last]

    def places_of(self, case: int, moment: float) -> dict[str, bool]:
        """The cards at which it is, at every depth, each with whether it only waits there."""
        places: dict[str, bool] = {}
        for stint in self.stints[case]:
            if stint.enabled <= moment and (stint.ended is None or moment < stint.ended):
                path, waits = card_of(stint.task), stint.started is None or moment < stint.started
                if waits or path not in self.compounds:
                    places |= {card: waits and places.get(card, True) for card in (*enclosing(path), path)}
                else:
                    places.setdefault(path, True)
        return places

    def _count(self, stint: "backstage.Stint") -> None:
        self.stints[stint.case].append(stint)
        path = card_of(stint.task)
        for card in (*enclosing(path), path):
            if stint.started != stint.enabled:
                self._waiting[card].add(stint.enabled, stint.ended if stint.started is None else stint.started)
            if stint.started is not None and path not in self.compounds:
                self._in_hand[card].add(stint.started, stint.ended)

    def _trace(self, stints: "list[backstage.Stint]", journey: "backstage.Journey") -> None:
        levels: dict[str, list[backstage.Stint]] = defaultdict(list)
        for stint in stints:
            levels[card_of(stint.task).rpartition("/")[0]].append(stint)
        for around, own in levels.items():
            visits = [(one.started, one.ended) for one in stints if card_of(one.task) == around]
            self._moves[around] += _moves_among(own, visits if around else [(journey.arrived, journey.ended)])


def card_of(task: str) -> str:
    return without_indices(task) if "[" in task else task


def _moves_among(stints: "list[backstage.Stint]", visits: list[tuple[float | None, float | None]]) -> Iterator[Move]:
    """A film does not say what enabled a task, so it is taken to be whatever had ended last."""
    endings = sorted((one.ended, number) for number, one in enumerate(stints) if one.ended is not None)
    beginnings = {began for began, _ in visits}

    def last_before(time: float, number: int) -> str:
        found = bisect_right(endings, (time, number - 1))
        return _name_of(stints[endings[found - 1][1]]) if found else "start"

    for number, stint in enumerate(stints):
        yield Move(stint.enabled, last_before(stint.enabled, number), _name_of(stint))
        if stint.enabled in beginnings:
            yield Move(stint.enabled, "start", _name_of(stint))
    yield from (Move(ended, last_before(ended, len(stints)), "end") for _, ended in visits if ended is not None)


def _name_of(stint: "backstage.Stint") -> str:
    return card_of(stint.task).rpartition("/")[2]


def _level(steps: list[tuple[float, int]], moment: float) -> int:
    found = bisect_right(steps, moment, key=itemgetter(0))
    return steps[found - 1][1] if found else 0
