"""Sums up how one resource is staffed, used and waited for during a replication."""

from functools import partial
from typing import NamedTuple

import numpy as np

from wfexec.kernel.recording.statistics import PoolLog
from wfexec.simulation.time_weighted import Array, OccupancyStatistic, TimeWeightedStatistic, emptied


class _Changes(NamedTuple):
    """A count's level so far, and the changes that follow."""

    level: float
    times: Array
    amounts: Array

    @classmethod
    def of_moves(cls, level: float, came: Array, went: Array) -> "_Changes":
        return cls(level, np.concatenate([came, went]), np.repeat([1.0, -1.0], [len(came), len(went)]))

    @classmethod
    def of_pairs(cls, level: float, pairs: list[float]) -> "_Changes":
        return cls(level, *emptied(pairs).reshape(-1, 2).T)


class ResourceTally:
    """The sums for one resource in one replication."""

    def __init__(self, warmup: float, first_weekday: int) -> None:
        new_statistic = partial(TimeWeightedStatistic, warmup, first_weekday)
        self.on_duty = new_statistic()
        self.in_use = OccupancyStatistic(warmup, first_weekday)
        self.overtime = new_statistic()
        self.queue = new_statistic()
        self.blocked = new_statistic()  # the part of `in_use` that is occupied by cases whose work there is over
        self.down = new_statistic()  # the broken units that are on duty or on overtime, which are not in use
        self.uses = 0
        self.all_uses = 0  # with those of the warm-up
        self.waiting_off_duty = 0.0  # the area of its queue while nobody is on duty or at work
        self._time_away = 0.0  # while nobody is on duty or at work
        self._taken_until = warmup
        self._warmup = warmup
        self._broken = 0.0
        self._broken_at_work = 0.0  # the broken units for which paused work waits
        self._finishing = 0.0  # the units that work on after their shift, even if others have come on duty

    def take(self, log: PoolLog, came: Array, went: Array, span: tuple[float, float]) -> None:
        """Empties the log of a span of time into the sums. `came` and `went` are when the queue grew and shrank."""
        resized, capacities = emptied(log.capacities).reshape(-1, 2).T
        taken = emptied(log.taken)
        taken_again = emptied(log.taken_again)
        self.uses += int((taken >= self._warmup).sum() - (taken_again >= self._warmup).sum())
        self.all_uses += len(taken) - len(taken_again)
        on_duty = _Changes(self.on_duty.value, resized, np.diff(capacities, prepend=self.on_duty.value))
        in_use = _Changes.of_moves(self.in_use.value, taken, emptied(log.given_back))
        queue = _Changes.of_moves(self.queue.value, came, went)
        # Most of the time the staffing stands still, and nothing needs to be set against it.
        is_plain = not (len(resized) or log.down or log.has_stayed_on or self._broken or self.overtime.value)
        if log.finishing or not (is_plain and self.on_duty.value):
            self._set_against_duty(log, on_duty, in_use, queue, span)
        self._taken_until = span[1]
        is_changed = on_duty.amounts != 0
        self.on_duty.change(resized[is_changed], on_duty.amounts[is_changed])
        self.in_use.change(in_use.times, in_use.amounts)
        self.queue.change(queue.times, queue.amounts)
        self.blocked.change(*emptied(log.blocked).reshape(-1, 2).T)

    def end_at(self, end: float) -> None:
        """Adds the time from the last span to the end, in which nothing changed."""
        if not (self.on_duty.value or self.overtime.value):
            rest = max(0.0, end - self._taken_until)
            self.waiting_off_duty += self.queue.value * rest
            self._time_away += rest

    def time_at_each_level(self, end: float) -> Array:
        """Returns the time with 0, 1, 2 and so on in use. Hours in which nobody is there are left out."""
        times = self.in_use.time_at_each_level(end)
        times[0] = max(0.0, round(times[0] - self._time_away, 3))
        return times

    def _set_against_duty(
        self, log: PoolLog, duty: _Changes, use: _Changes, queued: _Changes, span: tuple[float, float]
    ) -> None:
        """Adds the overtime, the time down and the waiting off duty, which all depend on how many are on duty."""
        broken_changes = _Changes.of_pairs(self._broken, log.down)
        paused_changes = _Changes.of_pairs(self._broken_at_work, log.down_at_work)
        finishing_changes = _Changes.of_pairs(self._finishing, log.finishing)
        counts = [duty, use, queued, broken_changes, paused_changes, finishing_changes]
        times, (on_duty, in_use, queue, broken, paused, finishing) = _levels(counts)
        self._finishing = float(finishing[-1])
        self._broken = float(broken[-1])
        self._broken_at_work = float(paused[-1])
        overtime = np.maximum(in_use + paused - on_duty, finishing)
        down = np.minimum(broken, on_duty + overtime - in_use)
        for statistic, levels in (self.overtime, overtime), (self.down, down):
            if levels.any():
                statistic.take_values(times, levels[1:])
        durations = np.diff(np.concatenate([[span[0]], times.clip(*span), [span[1]]]))
        is_away = on_duty + overtime == 0
        self.waiting_off_duty += float((queue * durations)[is_away].sum())
        self._time_away += float(durations[is_away].sum())


def _levels(counts: list[_Changes]) -> tuple[Array, list[Array]]:
    """Returns the times of all these changes in order, and each count's level before the first and after each."""
    times = np.concatenate([count.times for count in counts])
    order = np.argsort(times, kind="stable")
    levels = []
    begin = 0
    for count in counts:
        amounts = np.zeros(len(times))
        amounts[begin : begin + len(count.times)] = count.amounts
        levels.append(np.cumsum(np.concatenate([[count.level], amounts[order]])))
        begin += len(count.times)
    return times[order], levels
