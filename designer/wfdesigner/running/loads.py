"""Where a run's work has gone, and what it has learnt of each site, after some of its events."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from wfsl.model.sites import PROCESSES
from wfsl.problems import counted

DEFAULT_SITE = PROCESSES
_OUTCOMES = {"succeeded": "done", "failed": "faults", "cancelled": "cancelled"}


@dataclass(slots=True)
class Load:
    in_hand: int = 0
    ended: Counter[str] = field(default_factory=Counter)  # attempts: `done`, `faults`, `lost` or `cancelled`
    is_up: bool | None = None  # None until it has finished something, or has been missed
    reason: str = ""  # why it is down
    heard: float = 0  # when `is_up` was last borne out


class Whereabouts(NamedTuple):
    """Of a task, with all that is inside it."""

    attempts: tuple[tuple[str, int], ...]  # by site, in the order of first use
    moves: tuple[tuple[str, str, int], ...]  # from, to, and how often

    @property
    def words(self) -> str:
        if len(self.attempts) == 1:
            return self.attempts[0][0]
        if len(self.attempts) == 2 and len(self.moves) == 1:
            return " → ".join(self.moves[0][:2])
        return " · ".join(f"{site} {count:,}" for site, count in self.attempts)

    @property
    def story(self) -> str:
        lines = [f"{counted(count, 'attempt')} on {site}" for site, count in self.attempts]
        return "\n".join([*lines, *(f"{count:,} moved from {old} to {new}" for old, new, count in self.moves)])


class Loads:
    def __init__(self) -> None:
        self.sites: dict[str, Load] = defaultdict(Load)
        self._attempts: dict[str, Counter[str]] = defaultdict(Counter)  # by task path and site
        self._moves: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._in_hand: dict[int, str] = {}  # the site, by activation
        self._interrupted: dict[int, str] = {}  # the site of an attempt that another may follow

    def add(self, time: float, kind: str, task: str, phase: str | None, activation: int, news: tuple[Any, ...]) -> None:
        if kind == "attempt":
            self._end(activation, "done", time)  # that of an earlier state
            self._begin(task, activation, news[0])
        elif kind == "site":
            load = self.sites[news[0]]
            load.is_up, load.reason, load.heard = news[1], news[2], time
        elif kind == "resume":  # a new engine asks the sites afresh
            for load in self.sites.values():
                load.is_up, load.reason = None, ""
        elif activation not in self._in_hand:
            if phase in _OUTCOMES:
                self._interrupted.pop(activation, None)
        elif kind in ("fault", "lost"):
            self._interrupted[activation] = self._in_hand[activation]
            self._end(activation, "faults" if kind == "fault" else "lost", time)
        elif kind == "reuse" and news:  # an earlier run's result, so the site never saw it
            self.sites[site := self._in_hand.pop(activation)].in_hand -= 1
            for path in _outwards(task):
                self._attempts[path][site] -= 1
        elif kind == "question" or (kind == "state" and phase in _OUTCOMES):
            self._end(activation, _OUTCOMES.get(phase or "", "done"), time)

    def whereabouts(self, task: str) -> Whereabouts | None:
        attempts = tuple((+self._attempts.get(task, Counter())).items())
        moves = tuple((*way, count) for way, count in self._moves.get(task, Counter()).items())
        return Whereabouts(attempts, moves) if attempts else None

    def _begin(self, task: str, activation: int, site: str) -> None:
        self._in_hand[activation], before = site, self._interrupted.pop(activation, site)
        self.sites[site].in_hand += 1
        for path in _outwards(task):
            self._attempts[path][site] += 1
            if before != site:
                self._moves[path][before, site] += 1

    def _end(self, activation: int, outcome: str, time: float) -> None:
        if site := self._in_hand.pop(activation, None):
            load = self.sites[site]
            load.in_hand -= 1
            load.ended[outcome] += 1
            if outcome == "done" and load.is_up is not False:
                load.is_up, load.heard = True, time


def _outwards(task: str) -> list[str]:
    """Its path, and those of the tasks around it."""
    return list(accumulate(task.split("/"), "{}/{}".format)) if "/" in task else [task]
