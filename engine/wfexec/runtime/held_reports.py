"""Keeps a pause from changing which attempt ends first, or whether one ends in time.

Attempts that are under way go on during a pause, while the workflow's clock stands still. So each of their reports is
held until that clock shows the time at which it would have come without the pause. A result that is held is written to
the journal at once, so that a crash does not lose it.
"""

from dataclasses import dataclass
from math import inf

from wfexec.kernel import wire
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    IN_WORKER,
    Effect,
    Event,
    Faulted,
    Finished,
    Input,
    Proceed,
    Reached,
    SkipAhead,
    Started,
    StopAttempt,
)
from wfexec.store.stored_run import StoredRun

_Report = Started | Reached | Finished | Faulted
_NEGLIGIBLE = 0.001  # seconds


@dataclass(eq=False, slots=True)
class _HeldReport:
    due: float  # by the workflow's clock
    report: _Report

    @property
    def is_final(self) -> bool:
        return isinstance(self.report, Finished | Faulted)

    @property
    def outlives_engine(self) -> bool:
        """Tells whether the report stays true when the workers have gone."""
        report = self.report
        return (
            report.transaction_name != IN_WORKER if isinstance(report, Finished | Faulted) else type(report) is Started
        )


class HeldReports:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._held: list[_HeldReport] = []  # in the order of their arrival
        self._released: list[Input] = []  # those that have come due, until they are on their way to the kernel
        # By attempt, the kernel's `paused_time` when its work began or last went on.
        self._lags = {launch.key: kernel.paused_time for launch in kernel.attempts_in_flight}

    @property
    def ended_attempts(self) -> set[int]:
        return {one.report.key for one in self._held if one.is_final}

    @property
    def outlive_engine(self) -> bool:
        return all(one.outlives_engine for one in self._held)

    def restore(self, stored_run: StoredRun) -> None:
        """Takes over the results that earlier engines held, and that the kernel has yet to hear of."""
        events = (event for event in stored_run.events(kinds=["held"]) if event.data["report"]["key"] in self._lags)
        self._held = [_HeldReport(event.data["due"], wire.from_json(event.data["report"])) for event in events]
        ended = self.ended_attempts
        self._held = [one for one in self._held if one.report.key in ended]

    def holds(self, message: Input, came_at: float, now: float, events: list[Event]) -> bool:
        """Holds a report if it has come early, adds its event to `events`, and tells whether it has done so."""
        if not isinstance(message, _Report):
            return False
        if self._released and self._released[0] is message and not self._kernel.is_paused:
            self._pass_on(self._released.pop(0))
            return False
        if self._released and self._released[0] is message:  # the report before it has paused the run again
            self._released.pop(0)
            later = (at for at, one in enumerate(self._held) if one.due > -inf)
            self._held.insert(next(later, len(self._held)), _HeldReport(-inf, message))
            return True
        lag = self._lags.get(message.key, inf)
        if not self._kernel.is_paused and lag >= self._kernel.paused_time and not self._has_report_of(message.key):
            self._pass_on(message)
            return False
        self._held.append(held := _HeldReport(max(0.0, came_at - lag), message))
        if held.outlives_engine:
            events.append(Event(now, "held", data={"due": held.due, "report": wire.to_json(message)}))
        return True

    def note(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Launch | Proceed):
                self._lags[effect.key] = self._kernel.paused_time
            elif type(effect) is StopAttempt:  # its end is wanted as soon as possible
                self._lags.pop(effect.key, None)
                for one in self._held:
                    one.due = -inf if one.report.key == effect.key else one.due

    @property
    def wake_time(self) -> float | None:
        """The run's time at which the next report is due, or None if none is."""
        if self._kernel.is_paused or not self._held:
            return None
        return min(one.due for one in self._held) + self._kernel.paused_time

    def release(self, now: float) -> list[Input]:
        """Returns the reports that are due, or else an input that skips a time in which nothing could happen."""
        kernel = self._kernel
        if (wake_time := self.wake_time) is None:
            return []
        timer = inf if kernel.wake_time is None else kernel.wake_time
        if wake_time <= min(now, timer):  # a timer that was due earlier goes first
            limit = min(now, timer)
            due = sorted((one for one in self._held if one.due + kernel.paused_time <= limit), key=lambda one: one.due)
            self._held = [one for one in self._held if one.due + kernel.paused_time > limit]
            self._released = [one.report for one in due]
            return list(self._released)
        seconds = min(wake_time, timer) - now
        return [SkipAhead(seconds)] if seconds > _NEGLIGIBLE and self._is_all_work_over() else []

    def _is_all_work_over(self) -> bool:
        """Tells whether nothing needs real time any more. A `wait` does, since it may be for the world outside."""
        reported = {one.report.key for one in self._held if type(one.report) is not Started}
        is_working = any(launch.key not in reported for launch in self._kernel.attempts_in_flight)
        return not (is_working or self._kernel.waits_for_time or self._kernel.needs_this_engine)

    def _has_report_of(self, key: int) -> bool:
        return any(one.report.key == key for one in self._held)

    def _pass_on(self, report: Input) -> None:
        if isinstance(report, Finished | Faulted):
            self._lags.pop(report.key, None)
