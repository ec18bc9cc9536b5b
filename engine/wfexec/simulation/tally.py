"""Empties a replication's log into sums and samples while it runs, so that the log stays small."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import partial

import numpy as np

from wfexec.kernel.compiled import CompiledTask
from wfexec.kernel.faults import Fault
from wfexec.kernel.recording.statistics import PoolLog, SimulationLog, TaskLog
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.simulation.measures import MeasureValues
from wfexec.simulation.resource_tally import ResourceTally
from wfexec.simulation.samples import Sample
from wfexec.simulation.time_weighted import Array, TimeWeightedStatistic, emptied
from wfexec.simulation.timeline import Row, Timeline
from wfsl.model.paths import abridged

_MOST_WARNINGS = 20


@dataclass(slots=True)
class TaskTally:
    """The sums for the task at one path in one replication."""

    queue: TimeWeightedStatistic
    resources: tuple[str, ...]
    waits: list[Array] = field(default_factory=list)
    outdated_waits: list[Array] = field(default_factory=list)  # those of `waits` that an interruption made longer
    wait: Sample | None = None  # the same, once the replication is over
    # The keys are `worked`, `unstarted`, `failed`, `abandoned`, `turned_away`, `interrupted` and `late`.
    counts: Counter[str] = field(default_factory=Counter)
    time_at_work: float = 0.0


class ReplicationTally:
    """The sums of one replication. It holds nothing of the kernel, so it can be sent to another process."""

    def __init__(self, warmup: float, first_weekday: int, resources: list[str]) -> None:
        self.warmup = warmup
        self._new_statistic = partial(TimeWeightedStatistic, warmup, first_weekday)
        self.end = self.last_arrival = 0.0
        # The keys `arrived`, `finished`, `failed` and `inside` count up to the end, and `left` from the warm-up to the
        # end. Of the measured cases, `measured failed` counts those that ever failed, and `unfinished` those that could
        # not be followed to their end. `unserved` counts those that gave up or were sent away, and `cut short` those of
        # them that a rule led to an end. `left unserved` is the part of `left` that was cut short.
        self.cases = Counter[str]()
        self.activations = 0  # of all cases up to the end, as a measure of the work that the replication took
        self.has_chance = True  # False if it drew no random number, so that every replication is the same
        self.timeline = Timeline()
        self._taken_until = 0.0
        self.inside = self._new_statistic()
        self.clock = self._new_statistic()  # its value is always 1, so its area is the time
        self.clock.change(np.zeros(1), np.ones(1))
        self.tasks: dict[str, TaskTally] = {}
        self.resources = {name: ResourceTally(warmup, first_weekday) for name in resources}
        self.managers: dict[str, float] = {}  # the time for which each was busy
        self.faults: dict[str, tuple[int, str]] = {}  # by kind: how many cases, and the first message
        self.later_faults: dict[str, str] = {}  # by kind, the first message of those that failed after the end
        self.warnings: dict[str, None] = {}
        self.measures: dict[str, MeasureValues] = {}
        self._cycle_times: list[Array] = []
        self._waits: list[Array] = []
        self.cycle_time = self.wait = Sample.of([])

    def take(self, kernel: KernelState, log: SimulationLog, arrived: list[float]) -> None:
        """Adds what the log holds to the sums, and empties the log."""
        self._take_cases(log, emptied(arrived))
        queued: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
        for task_log in _with_entries(log.tasks):
            came, went = self._take_task(task_log)
            self.tasks[task_log.path].queue.come_and_go(came, went)
            self.activations += len(came)
            for name in task_log.shared:
                queued[name].append((came, went))
        span = max(self.warmup, self._taken_until), max(self.warmup, kernel.now)
        self._taken_until = kernel.now
        for name, tally in self.resources.items():
            came, went = map(np.concatenate, zip(*queued.get(name, [(np.zeros(0), np.zeros(0))]), strict=True))
            pool_log = kernel.pools[name].log
            assert pool_log
            tally.take(pool_log, came, went, span)
        self._take_warnings(kernel)

    def end_measured_time(self, kernel: KernelState, end: float) -> None:
        """Finishes the counts and the sums over time. From now on, only `take_followed` adds anything."""
        self.end = end
        self.cases["inside"] = len(kernel.cases)
        for tally in self.resources.values():
            tally.end_at(end)
        if kernel.managers:
            for name, services in kernel.managers.services.items():
                begins, ends = np.asarray(services).clip(self.warmup, max(end, self.warmup)).reshape(-1, 2).T
                self.managers[name] = (ends - begins).sum()

    def take_followed(self, kernel: KernelState, log: SimulationLog, arrived: list[float]) -> None:
        """Adds the times of the cases that were inside at the end, and drops all else that the log holds."""
        self._take_case_times(log, last_arrival=self.end)
        for ending in (ending for ending in log.failed if self.warmup <= ending.case.began <= self.end):
            assert ending.fault
            self.cases["measured failed"] += 1
            self.later_faults.setdefault(ending.fault.kind, _description(ending.fault))
        for task_log in _with_entries(log.followed_tasks):
            if task_log.path.partition("/")[0] not in kernel.policy.monitors:  # A monitor's tasks are no case's.
                # With a warm-up, the counts begin with the work of earlier cases, so they must stop at the end too.
                self._take_task(task_log, counted_until=self.end if self.warmup else math.inf)
        dropped: list[TaskLog | PoolLog] = [pool.log for pool in kernel.pools.values() if pool.log]
        dropped += (*_with_entries(log.tasks), *_with_entries(log.followed_tasks))
        for entries in (getattr(one, part.name) for one in dropped for part in fields(one)):
            if isinstance(entries, list):
                entries.clear()
        log.failed.clear()
        arrived.clear()
        self._take_warnings(kernel)

    def close(self) -> None:
        """Finishes the samples, once no more cases are followed."""
        self.cycle_time = Sample.of(self._cycle_times)
        self.wait = Sample.of(self._waits)
        self._cycle_times = []
        self._waits = []
        for task in self.tasks.values():
            task.wait = Sample.of(_without(task.waits, task.outdated_waits))
            task.waits = []
            task.outdated_waits = []

    def _take_warnings(self, kernel: KernelState) -> None:
        for event in kernel.events:
            if event.kind == "warning" and len(self.warnings) < _MOST_WARNINGS:
                self.warnings[event.data["message"]] = None
        kernel.events.clear()

    def _take_case_times(self, log: SimulationLog, last_arrival: float = math.inf) -> Array:
        """Adds the cycle times and the waits of the measured cases that have finished. Returns when all finished."""
        ended: Array
        ended, began, waited = emptied(log.finished).reshape(-1, 3).T
        cycle_times = ended - began
        is_followed = began <= last_arrival
        sums = {Row.FINISHED: None, Row.CYCLE_TIME: cycle_times[is_followed], Row.WAIT: waited[is_followed]}
        self.timeline.add(began[is_followed], sums)
        is_measured = (began >= self.warmup) & is_followed
        left, arrived, has_finished = emptied(log.unserved).reshape(-1, 3).T
        is_counted = (arrived >= self.warmup) & (arrived <= last_arrival)
        self.timeline.add(arrived[arrived <= last_arrival], {Row.UNSERVED: None})
        self.cases["unserved"] += int(is_counted.sum())
        self.cases["cut short"] += int(has_finished[is_counted].sum())
        self.cases["left unserved"] += int(has_finished[(left >= self.warmup) & (left <= last_arrival)].sum())
        self._cycle_times.append(cycle_times[is_measured])
        self._waits.append(waited[is_measured])
        return ended

    def _take_cases(self, log: SimulationLog, arrived: Array) -> None:
        ended = self._take_case_times(log)
        left = np.concatenate([ended, [ending.time for ending in log.failed]])
        self.inside.come_and_go(arrived, left)
        self.timeline.come_and_go(arrived, left)
        self.last_arrival = float(arrived.max(initial=self.last_arrival))
        self.cases.update(arrived=len(arrived), finished=len(ended), failed=len(log.failed))
        self.cases.update(left=int((ended >= self.warmup).sum()))
        for ending in log.failed:
            assert ending.fault
            fault = ending.fault
            count, first = self.faults.get(fault.kind, (0, _description(fault)))
            self.faults[fault.kind] = count + 1, first
            if ending.case.began >= self.warmup:
                self.cases["measured failed"] += 1
        log.failed.clear()

    def _take_task(self, task_log: TaskLog, counted_until: float = math.inf) -> tuple[Array, Array]:
        """Adds a task's waits, durations and counts. Returns the times at which its queue grew, and shrank."""
        if task_log.path not in self.tasks:
            self.tasks[task_log.path] = TaskTally(self._new_statistic(), task_log.shared)
        tally = self.tasks[task_log.path]
        warmup = self.warmup
        started, enabled = emptied(task_log.started).reshape(-1, 2).T
        came = emptied(task_log.joined)
        went = np.concatenate([started, emptied(task_log.withdrawn)])
        tally.waits.append((started - enabled)[enabled >= warmup])
        if task_log.waited_again:
            enabled, before, after = emptied(task_log.waited_again).reshape(-1, 3).T
            tally.outdated_waits.append(before[enabled >= warmup])
            tally.waits.append(after[enabled >= warmup])
        ended, began = emptied(task_log.ended).reshape(-1, 2).T
        durations = (ended - began)[(began >= warmup) & (began <= counted_until)]
        tally.time_at_work += float(durations.sum())
        tally.counts.update(kind for time, kind in task_log.incidents if warmup <= time <= counted_until)
        tally.counts["worked"] += len(durations)
        task_log.incidents.clear()
        return came, went


def _with_entries(logs: dict[str, dict[CompiledTask, TaskLog]]) -> Iterator[TaskLog]:
    for log in (log for of_one_path in logs.values() for log in of_one_path.values()):
        if log.joined or log.started or log.ended or log.withdrawn or log.incidents:
            yield log


def _without(parts: list[Array], removed: list[Array]) -> list[Array]:
    """Returns the values in these parts, less one occurrence for each that is `removed`."""
    if not removed:
        return parts
    values = np.sort(np.concatenate(parts))
    unwanted = np.sort(np.concatenate(removed))
    equals_before = np.arange(len(unwanted)) - np.searchsorted(unwanted, unwanted)
    return [np.delete(values, np.searchsorted(values, unwanted) + equals_before)]


def _description(fault: Fault) -> str:
    return f"`{abridged(fault.task)}`: {fault.message}" if fault.task else fault.message
