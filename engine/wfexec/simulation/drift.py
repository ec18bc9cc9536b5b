"""Measures how the cases inside, their waits, and each resource's use and queue differ between stretches of time."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from wfexec.simulation.figures import t_quantile, welch_degrees
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.time_weighted import Array, TimeWeightedStatistic
from wfexec.simulation.timeline import Row, Window

NOTABLE_DRIFT = 0.15  # as a share of the larger of the two levels
_FEWEST_CASES = 0.5  # a change in the number inside, or in the queues, by less than this is never notable…
_LEAST_SHARE_OF_CYCLE_TIME = 0.05  # …except a change in the wait by this much
_FEWEST_BATCHES = 4
_CONFIDENCE = 0.998  # high, because every trial of a sweep is tested, and queues are far from normal


@dataclass(frozen=True, slots=True)
class Level:
    """A ratio of two sums over independent batches, such as all waiting over all cases."""

    mean: float
    variance: float  # of the mean
    batches: int

    @classmethod
    def of(cls, parts: Array, wholes: Array) -> Self:
        count = len(parts)
        if not wholes.sum():
            return cls(0.0, math.inf, count)
        mean = float(parts.sum() / wholes.sum())
        if count < 2:
            return cls(mean, math.inf, count)
        return cls(mean, float(np.var(parts - mean * wholes, ddof=1) / count / wholes.mean() ** 2), count)


@dataclass(frozen=True, slots=True)
class Stretch:
    """The levels in some windows of time, over several replications."""

    population: Level
    wait: Level
    cycle_time: Level
    in_use: dict[str, Level]  # by resource
    queues: dict[str, Level]

    @classmethod
    def of(cls, tallies: Sequence[ReplicationTally], windows: list[Window], cycle: int | None) -> Self:
        """Each replication is a batch. If there are too few for a variance, each is cut into several."""
        pieces = math.ceil(_FEWEST_BATCHES / len(tallies))
        if len(windows) == 1:
            windows = cut(windows[0], pieces, cycle)
        groups = np.arange(len(windows)) * min(pieces, len(windows)) // len(windows)

        def by_batch(amounts: list[Array]) -> Array:
            return np.concatenate([np.bincount(groups, own) for own in amounts])

        def totals(row: Row) -> Array:
            return by_batch([tally.timeline.totals(row, windows) for tally in tallies])

        areas = by_batch([tally.timeline.population_areas(windows) for tally in tallies])
        times = by_batch([np.array([end - begin for begin, end in windows])] * len(tallies))
        cases = totals(Row.FINISHED)

        def level_of(statistics: list[TimeWeightedStatistic]) -> Level:
            own = [one.areas_in(windows, tally.end) for one, tally in zip(statistics, tallies, strict=True)]
            return Level.of(by_batch(own), times)

        names = tallies[0].resources
        return cls(
            Level.of(areas, times),
            Level.of(totals(Row.WAIT), cases),
            Level.of(totals(Row.CYCLE_TIME), cases),
            {name: level_of([tally.resources[name].in_use for tally in tallies]) for name in names},
            {name: level_of([tally.resources[name].queue for tally in tallies]) for name in names},
        )


def cut(window: Window, pieces: int, cycle: float | None) -> list[Window]:
    """Cuts a window into at most this many pieces, each a whole number of cycles long but for the last."""
    begin, end = window
    if cycle:
        cycles = max(1, int((end - begin) / cycle + 1e-9))
        pieces = min(pieces, cycles)
        edges = [begin + cycles * piece // pieces * cycle for piece in range(pieces)]
    else:
        edges = [begin + (end - begin) * piece / pieces for piece in range(pieces)]
    return list(pairwise([*edges, end]))


@dataclass(frozen=True, slots=True)
class Drift:
    """The change in one level from an earlier stretch to a later one."""

    quantity: str  # `population` or `wait` of all cases, or `in use` or `queue` of a resource
    before: Level
    after: Level
    least_notable: float
    resource: str = ""
    confidence: float = _CONFIDENCE

    @property
    def change(self) -> float:
        return self.after.mean - self.before.mean

    @property
    def _error(self) -> float:
        return math.sqrt(self.before.variance + self.after.variance)

    @property
    def _tolerance(self) -> float:
        return max(self.least_notable, NOTABLE_DRIFT * max(self.before.mean, self.after.mean))

    @property
    def is_notable(self) -> bool:
        return abs(self.change) > self._tolerance

    @property
    def is_flat(self) -> bool:
        """Whether the change is small, even allowing for chance."""
        return abs(self.change) + self._error <= self._tolerance

    @property
    def may_be_a_rise(self) -> bool:
        """Whether a notable rise is within what chance allows."""
        return self.change + self._error > self._tolerance

    @property
    def is_beyond_chance(self) -> bool:
        if math.isinf(self._error):
            return False
        degrees = welch_degrees(*((level.variance, level.batches) for level in (self.before, self.after)))
        return abs(self.change) > t_quantile(degrees, self.confidence) * self._error + 1e-6 * self.after.mean

    @property
    def is_clear(self) -> bool:
        return self.is_notable and self.is_beyond_chance


def drifts_between(before: Stretch, after: Stretch) -> list[Drift]:
    # By Little's law, this wait is that of `_FEWEST_CASES` more in the queues.
    share_of_cycle_time = _FEWEST_CASES / max(after.population.mean, _FEWEST_CASES / _LEAST_SHARE_OF_CYCLE_TIME)
    return [
        Drift("population", before.population, after.population, _FEWEST_CASES),
        Drift("wait", before.wait, after.wait, share_of_cycle_time * after.cycle_time.mean),
    ]


def resource_drifts_between(before: Stretch, after: Stretch, slow: Collection[str]) -> Iterator[Drift]:
    """Yields each resource's own drifts, which a larger part of the system would hide in those of all cases."""
    used = [name for name in after.in_use if after.in_use[name].mean or after.queues[name].mean]
    for name in used:
        # All the resources together get the chance of a false alarm that one level has.
        confidence = 1 - (1 - _CONFIDENCE) / (2 * len(used))
        least_notable = least_notable_when_slow(after.in_use[name].mean) if name in slow else _FEWEST_CASES
        yield Drift("in use", before.in_use[name], after.in_use[name], least_notable, name, confidence)
        yield Drift("queue", before.queues[name], after.queues[name], least_notable, name, confidence)


def least_notable_when_slow(load: float) -> float:
    """Returns the least notable change at a resource with long stays, where a part of a case is a long wait."""
    return min(_FEWEST_CASES, _LEAST_SHARE_OF_CYCLE_TIME * max(1.0, load))
