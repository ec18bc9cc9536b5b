"""Shows a run's progress in plain lines."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from wfexec.cli.formatting import format_counts
from wfexec.cli.output import print_stderr
from wfexec.history.event_text import format_site_health, format_usage
from wfexec.kernel.messages import Event, Phase
from wfexec.task_paths import with_indexed_paths
from wfsl.model.paths import abridged
from wfsl.problems import counted, shortened
from wfsl.syntax.literals import format_duration

_BURST = 200  # lines that may be printed before the rate is limited
_LINES_A_SECOND = 10
_SUMMARY_EVERY = 2  # seconds
_LONG_WAIT = 5  # seconds
_HIDDEN_KINDS = frozenset(("input", "attempt", "rule", "gate"))  # most events are of these kinds


class ProgressDisplay:
    """The base of the progress displays. By itself it shows only warnings and changes of a site's health."""

    def __init__(self) -> None:
        self._held: list[str] | None = None

    def add(self, events: list[Event]) -> None:
        for event in events:
            # Those at time 0 are about the text, and have been shown already.
            if event.kind == "warning" and event.time:
                self.show(f"warning: {event.data['message']}")
            elif event.kind == "site":
                self.show(format_site_health(event.data))

    def show(self, *lines: str) -> None:
        if (held := self._held) is None:
            print_stderr(*lines)
        else:
            held.extend(lines)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Holds all lines back while a question is being asked at the terminal."""
        held: list[str] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
            self.show(*held)


class ProgressLines(ProgressDisplay):
    """Prints a line for each start, repair and end, or an occasional summary when those come too fast to read."""

    def __init__(self, earlier_events: Iterable[Event]) -> None:
        """The `earlier_events` are those of a run that is resumed, which name the copies that are under way."""
        super().__init__()
        self._final_states: Counter[str] = Counter()
        self._titles = _titles_of_unfinished(earlier_events)
        self._usages: dict[int | None, str] = {}
        self._line_count = 0
        self._began = self._summarised_at = time.monotonic()

    def add(self, events: list[Event]) -> None:
        now = time.monotonic()
        has_skipped = False
        lines: list[str] = []
        allowed = _BURST + (now - self._began) * _LINES_A_SECOND
        for event in events:
            if event.kind in _HIDDEN_KINDS:
                continue
            if event.phase and "path" in event.data:
                self._titles.setdefault(event.activation, event.data.get("title") or event.data["path"])
            if event.kind == "usage":  # it is told with the end of the task
                self._usages[event.activation] = format_usage(event.data["seconds"], event.data["peak_memory"])
            if event.kind != "state" and not (text := _format_event(event)):
                continue
            if event.phase == Phase.QUEUED and event.kind != "interrupted":
                continue
            if self._line_count + len(lines) < allowed:
                subject = abridged(self._titles.get(event.activation, event.task) or "the run")
                usage = self._usages.pop(event.activation, "") if event.phase in Phase.FINAL else ""
                lines.append(f"{event.time:8.2f} s  {subject}: {event.state or text}{usage and f' ({usage})'}")
            else:
                has_skipped = True
            if event.phase in Phase.FINAL:
                self._final_states[event.state or ""] += 1
                self._titles.pop(event.activation, None)
                self._usages.pop(event.activation, None)
        self._line_count += len(lines)
        if has_skipped and now - self._summarised_at >= _SUMMARY_EVERY:
            self._summarised_at = now
            lines.append(
                f"{events[-1].time:8.2f} s  so far {format_counts(self._final_states)} (some lines are left out)"
            )
        if lines:
            self.show(*lines)
        super().add(events)


def _titles_of_unfinished(events: Iterable[Event]) -> dict[int | None, str]:
    titles: dict[int | None, str] = {}
    for event, _, title in with_indexed_paths(events):
        if event.phase == Phase.SUCCEEDED:
            titles.pop(event.activation, None)
        elif event.phase:
            titles[event.activation] = title
    return titles


def _format_event(event: Event) -> str:
    data = event.data
    match event.kind:
        case "fault":
            return f"fault {data['fault']['kind']}: {shortened(' '.join(data['fault']['message'].split()), 200)}"
        case "remedy" if "use" in data:
            return f"repairing with `{data['remedy']}`, {data['use']} of {data['budget']}"
        case "step" if data.get("until", 0) - event.time > _LONG_WAIT:
            return f"waiting for {format_duration(data['until'] - event.time)}"
        case "outcome" if "reason" in data:
            return f"the remedy is given up: {data['reason']}"
        case "lost":
            return f"repeated, as {data['reason']}"
        case "adopt":
            return f"{counted(len(data['keys']), 'job')} still running, and adopted"
        case "waits" if data["run"]:
            return f"waits for run {data['run']}, which is doing the same job"
        case "reuse":
            return "reused" if "run" in data else f"runs, as {data['why']}"
        case "stand-in":
            return f"a stand-in takes its place, for {format_duration(data['until'] - event.time)}"
        case "interrupted":
            return f"interrupted, as {data['cause']}"
        case "question":
            return "waiting for a person"
        case "policy":
            return f"version {data['version']} of the policy holds"
    return ""
