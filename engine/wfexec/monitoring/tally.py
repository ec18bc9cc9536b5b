"""A running summary of a stream of events, for displays."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from wfexec.kernel.messages import Event, Phase
from wfsl.model.structures import CANCELLED

if TYPE_CHECKING:  # the store is slow to load
    from wfexec.monitoring.handle import Run

_PAGE = 5_000  # events


class Tally:
    def __init__(self) -> None:
        self.phases: dict[str, Counter[str]] = {}  # by task path, how many activations are in each phase now
        self._live: dict[int | None, str] = {}  # the phase of each activation that has not ended
        self._last: dict[str, str] = {}
        self._followed = 0
        self._repeated: set[str] = set()  # `for each` tasks, whose copies do not speak for the whole

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            task, phase = event.task, event.phase
            if task is None or phase is None:
                continue
            counts = self.phases.get(task) or self.phases.setdefault(task, Counter())
            if event.kind == "whole":
                self._repeated.add(task)
                self._last[task] = phase
                continue
            if event.kind == "again":
                counts[Phase.CANCELLED if event.state == CANCELLED else Phase.FAILED] -= 1
            if before := self._live.pop(event.activation, None):
                counts[before] -= 1
            counts[phase] += 1
            if phase not in Phase.FINAL:
                self._live[event.activation] = phase
            elif task not in self._repeated:
                self._last[task] = phase

    def follow(self, run: "Run") -> None:
        """Adds all of the run's events that it has not been shown by this method."""
        while events := run.events(after=self._followed, limit=_PAGE):
            self.add(events)
            self._followed = events[-1].seq

    def phase(self, task: str) -> str | None:
        """The one phase that best stands for the task. None if it has not been enabled."""
        counts, last = self.phases.get(task, Counter()), self._last.get(task)
        for phase in (Phase.ASKING, Phase.REPAIRING, Phase.EXECUTING):
            if counts[phase]:
                return phase
        is_held = last == Phase.FAILED and task in self._repeated
        return Phase.QUEUED if counts[Phase.QUEUED] and not is_held else last
