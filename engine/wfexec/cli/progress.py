"""Shows a run as it goes, in plain lines."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from wfexec.cli.output import tell
from wfexec.cli.wording import counts_in_words
from wfexec.kernel.messages import Event, Phase
from wfexec.monitoring.narration import site_in_words
from wfsl.model.paths import abridged
from wfsl.problems import counted, shortened
from wfsl.syntax.literals import spell_duration

_BURST, _LINES_A_SECOND = 200, 10
_SUMMARY_EVERY = 2  # seconds
_LONG_WAIT = 5  # seconds
_UNTOLD = frozenset(("input", "attempt", "rule", "gate"))  # most events are of these kinds


class Progress:
    """By itself it shows only warnings, as they come."""

    def __init__(self) -> None:
        self._held: list[str] | None = None

    def add(self, events: list[Event]) -> None:
        for event in events:
            if event.kind == "warning" and event.time:  # those at time 0 are of the text, and were shown with it
                self.show(f"warning: {event.data['message']}")
            elif event.kind == "site":
                self.show(site_in_words(event.data))

    def show(self, *lines: str) -> None:
        tell(*lines) if (held := self._held) is None else held.extend(lines)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leaves the terminal to a question."""
        held: list[str] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
            self.show(*held)


class Lines(Progress):
    """A line for each start, repair and end. When they come too fast to read, a summary now and then stands in."""

    def __init__(self) -> None:
        super().__init__()
        self._endings: Counter[str] = Counter()
        self._addresses: dict[int | None, str] = {}
        self._lines = 0
        self._began = self._summed_up = time.monotonic()

    def add(self, events: list[Event]) -> None:
        now, has_skipped = time.monotonic(), False
        lines: list[str] = []
        allowed = _BURST + (now - self._began) * _LINES_A_SECOND
        for event in events:
            if event.kind in _UNTOLD:
                continue
            if event.phase and "path" in event.data:
                self._addresses[event.activation] = event.data["path"]
            if event.kind != "state" and not (words := _words_for(event)):
                continue
            if event.phase == Phase.QUEUED:
                continue
            if self._lines + len(lines) < allowed:
                subject = abridged(self._addresses.get(event.activation, event.task) or "the run")
                lines.append(f"{event.time:8.2f} s  {subject}: {event.state or words}")
            else:
                has_skipped = True
            if event.phase in Phase.FINAL:
                self._endings[event.state or ""] += 1
                self._addresses.pop(event.activation, None)
        self._lines += len(lines)
        if has_skipped and now - self._summed_up >= _SUMMARY_EVERY:
            self._summed_up = now
            lines.append(f"{events[-1].time:8.2f} s  so far {counts_in_words(self._endings)} (some lines are left out)")
        if lines:
            self.show(*lines)
        super().add(events)


def _words_for(event: Event) -> str:
    data = event.data
    match event.kind:
        case "fault":
            return f"fault {data['fault']['kind']}: {shortened(' '.join(data['fault']['message'].split()), 200)}"
        case "remedy" if "use" in data:
            return f"repairing with `{data['remedy']}`, {data['use']} of {data['budget']}"
        case "step" if data.get("until", 0) - event.time > _LONG_WAIT:
            return f"waiting for {spell_duration(data['until'] - event.time)}"
        case "outcome" if "reason" in data:
            return f"the remedy is given up: {data['reason']}"
        case "lost":
            return f"repeated, as {data['reason']}"
        case "adopt":
            return f"{counted(len(data['keys']), 'job')} still running, and taken over"
        case "reuse":
            return "reused" if "run" in data else f"runs again, as {data['why']}"
        case "stand-in":
            return f"a stand-in takes its place, for {spell_duration(data['until'] - event.time)}"
        case "question":
            return "waiting for a person"
        case "policy":
            return f"version {data['version']} of the policy holds"
    return ""
