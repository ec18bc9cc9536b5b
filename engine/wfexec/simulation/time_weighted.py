"""Sums a count that goes up and down, such as a queue's length, over time and in constant memory."""

import math
import struct

import numpy as np
from numpy.typing import NDArray

from wfsl.model.weeks import DAY, HOUR, WEEK

Array = NDArray[np.float64]
HOURS = WEEK // HOUR
_PERIODS = 256
_SHORTEST_PERIOD = DAY / 2**24  # so that doubling comes to whole days


class TimeWeightedStatistic:
    """A count with its area, which is the count multiplied by time, by hour of the week and period by period."""

    def __init__(self, warmup: float, first_weekday: int) -> None:
        self._warmup = warmup
        self._offset = first_weekday * DAY
        self.value = self.peak = self._time = 0.0
        self._foregone = np.zeros(HOURS)  # what the changes would have added if they had come at time 0
        self.period = _SHORTEST_PERIOD
        self._changes = np.zeros(_PERIODS)
        self._areas = np.zeros(_PERIODS)

    def change(self, times: Array, changes: Array) -> None:
        """Adds these changes at these times. No time may be earlier than those of the previous call."""
        if not len(times):
            return
        order = np.argsort(times, kind="stable")
        times = times[order]
        changes = changes[order]
        after = self.value + np.cumsum(changes)
        has_lasted = (np.diff(times, prepend=self._time) > 0) & (times > self._warmup)
        self._note_levels(after - changes, times)
        self.peak = float((after - changes).max(initial=self.peak, where=has_lasted))
        self.value = float(after[-1])
        self._time = float(times[-1])
        self._foregone += self._time_in_each_hour(np.maximum(times, self._warmup), changes)
        self._widen_to(self._time)
        period = (times / self.period).astype(np.intp)
        self._changes += np.bincount(period, changes, _PERIODS)
        self._areas += np.bincount(period, changes * ((period + 1) * self.period - times), _PERIODS)

    def _note_levels(self, levels: Array, until: Array) -> None:
        """Is told that the count stood at these levels until these times, from the last change on."""

    def come_and_go(self, came: Array, went: Array) -> None:
        """Adds one at each time in `came`, and subtracts one at each time in `went`."""
        self.change(np.concatenate([came, went]), np.repeat([1.0, -1.0], [len(came), len(went)]))

    def take_values(self, times: Array, values: Array) -> None:
        """Sets the count to these values at these times."""
        self.change(times, np.diff(values, prepend=self.value))

    def by_hour(self, end: float) -> Array:
        """Returns the area in each hour of the week, from the warm-up to the end."""
        total = self._time_in_each_hour(np.array([max(end, self._warmup)]), np.array([self.value]))
        return np.round(total - self._foregone, 6).clip(0)

    def period_for(self, end: float) -> float:
        self._widen_to(end)
        return self.period

    def by_period(self, end: float, period: float) -> Array:
        """Returns the area in each period, from time 0 to the end."""
        self._widen_to(period * (_PERIODS - 1))
        count = math.ceil(end / self.period)
        areas = ((np.cumsum(self._changes) - self._changes) * self.period + self._areas)[:count]
        areas[-1:] -= self._changes[:count].sum() * (count * self.period - end)
        return areas.clip(0)

    def areas_in(self, windows: list[tuple[float, float]], end: float) -> Array:
        """Returns the area in each window of a run that ended then. A period partly in one counts in proportion."""
        areas = self.by_period(end, self.period_for(end))
        edges = np.minimum(np.arange(len(areas) + 1) * self.period, end)
        reached = np.interp(windows, edges, np.concatenate([[0.0], np.cumsum(areas)]))
        return np.asarray(reached[:, 1] - reached[:, 0])

    def _time_in_each_hour(self, times: Array, weights: Array) -> Array:
        """Returns the weighted sum of how much of each hour of the week has passed by these times."""
        times = times + self._offset
        hours = (times / HOUR).astype(np.intp)  # `divmod` would be a third of the work of a whole tally
        weeks = hours // HOURS
        part = times - hours * HOUR
        hour = hours - weeks * HOURS
        later = weights.sum() - np.cumsum(np.bincount(hour, weights, HOURS))
        passed: Array = ((weights * weeks).sum() + later) * HOUR + np.bincount(hour, weights * part, HOURS)
        return passed

    def _widen_to(self, time: float) -> None:
        while time >= self.period * _PERIODS:
            changes = self._changes
            room = np.zeros(_PERIODS // 2)
            self._areas = np.concatenate([self._areas[::2] + changes[::2] * self.period + self._areas[1::2], room])
            self._changes = np.concatenate([changes[::2] + changes[1::2], room])
            self.period *= 2


class OccupancyStatistic(TimeWeightedStatistic):
    """A count that also sums the time which it spends at each level."""

    def __init__(self, warmup: float, first_weekday: int) -> None:
        super().__init__(warmup, first_weekday)
        self._time_at_level: Array = np.zeros(1)

    def time_at_each_level(self, end: float) -> Array:
        """Returns the time at 0, 1, 2 and so on, from the warm-up to the end."""
        return padded_sum([self._time_at_level, self._times_at(np.array([self.value]), np.array([end]))])

    def _note_levels(self, levels: Array, until: Array) -> None:
        self._time_at_level = padded_sum([self._time_at_level, self._times_at(levels, until)])

    def _times_at(self, levels: Array, until: Array) -> Array:
        times = np.diff(np.maximum(until, self._warmup), prepend=max(self._time, self._warmup))
        return np.asarray(np.bincount(levels.clip(0).astype(np.intp), times), np.float64)


def padded_sum(arrays: list[Array]) -> Array:
    """Adds up arrays of different lengths."""
    total = np.zeros(max(map(len, arrays)))
    for array in arrays:
        total[: len(array)] += array
    return total


def emptied(numbers: list[float]) -> Array:
    """Moves the numbers out of a list, into an array."""
    taken = np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # three times as fast as `np.array`
    numbers.clear()
    return taken
