"""Puts what has happened while a run had no engine into its true order, among the timers that came due meanwhile."""

from collections import deque
from math import inf
from typing import TypeGuard

from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Answered, Effect, Elapsed, Faulted, Finished, Input, Signalled, StopAttempt, Tick

_MOST_TIMERS = 2_000  # that are retraced one by one, so that a loop of short waits cannot hold a resume up


class Absence:
    """The inputs with which a new engine catches up. Each is chosen after the kernel has taken the one before it."""

    def __init__(self, kernel: Kernel, news: list[tuple[float, Input]], requests: list[Input], end: float) -> None:
        """Takes the sites' news with the run's time of each, and the requests in the order in which they were made."""
        self.time = -inf  # how far the catching up has come
        self._kernel = kernel
        self._end = end
        self._coming = deque(sorted([*news, *_with_times(requests)], key=lambda entry: entry[0]))
        self._reports = {message.key: message for _, message in news if _is_outcome(message)}
        self._cut_short: deque[Input] = deque()
        self._timers_left = _MOST_TIMERS

    def note(self, effects: list[Effect]) -> None:
        """Brings forward the reports of the jobs that the kernel stops, since an engine would have ended them then."""
        for effect in effects:
            if type(effect) is StopAttempt and (report := self._reports.pop(effect.key, None)):
                self._cut_short.append(report)

    def next_input(self) -> Input:
        """Returns the next input. The last one is a `Tick`."""
        if self._cut_short:
            return self._cut_short.popleft()
        while self._coming and self._was_brought_forward(self._coming[0][1]):
            self._coming.popleft()
        time = self._coming[0][0] if self._coming else self._end
        if time != inf and (until := min(time, self._end)) > self.time:
            timer = self._kernel.next_timer_time
            if timer is not None and self.time < timer < until and self._timers_left:
                self._timers_left -= 1
                self.time = timer
                return Elapsed(timer)
            if self._coming:
                self.time = until
                return Elapsed(until)
        if not self._coming:
            return Tick()
        message = self._coming.popleft()[1]
        if _is_outcome(message):
            del self._reports[message.key]
        return message

    def _was_brought_forward(self, message: Input) -> bool:
        return _is_outcome(message) and message.key not in self._reports


def _is_outcome(message: Input) -> TypeGuard[Finished | Faulted]:
    return isinstance(message, Finished | Faulted)


def _with_times(requests: list[Input]) -> list[tuple[float, Input]]:
    """Gives each request a time that keeps their order. One that names none comes as late as that order allows."""
    timed: list[tuple[float, Input]] = []
    time = inf
    for request in reversed(requests):
        if isinstance(request, Answered | Signalled) and request.at is not None:
            time = min(time, request.at)
        timed.append((time, request))
    return timed[::-1]
