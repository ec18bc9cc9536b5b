"""Shows a run as it goes: a live table on a terminal, and plain lines elsewhere."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from wfexec.cli.output import tell
from wfexec.cli.wording import counts_in_words
from wfexec.kernel.messages import Event, Phase
from wfexec.monitoring.tally import Tally
from wfexec.runtime.engine import Watcher

_BURST, _LINES_A_SECOND = 200, 10
_SUMMARY_EVERY = 2  # seconds


@contextmanager
def showing_progress(title: str) -> Iterator[Watcher]:
    if sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from wfexec.cli.table import live_table

        with live_table(title, tally := Tally()):
            yield tally.add
    else:
        tell(title)
        yield _Lines().add


class _Lines:
    """A line for each start and each end. When they come too fast to read, a summary now and then stands in."""

    def __init__(self) -> None:
        self._endings: Counter[str] = Counter()
        self._addresses: dict[int | None, str] = {}
        self._lines = 0
        self._began = self._summed_up = time.monotonic()

    def add(self, events: list[Event]) -> None:
        now, has_skipped = time.monotonic(), False
        lines: list[str] = []
        allowed = _BURST + (now - self._began) * _LINES_A_SECOND
        for event in events:
            if event.kind != "state":
                continue
            if event.phase == Phase.QUEUED:
                if "path" in event.data:
                    self._addresses[event.activation] = event.data["path"]
                continue
            if self._lines + len(lines) < allowed:
                lines.append(f"{event.time:8.2f} s  {self._addresses.get(event.activation, event.task)}: {event.state}")
            else:
                has_skipped = True
            if event.phase in Phase.FINAL:
                self._endings[event.state or ""] += 1
                self._addresses.pop(event.activation, None)
        self._lines += len(lines)
        if has_skipped and now - self._summed_up >= _SUMMARY_EVERY:
            self._summed_up = now
            lines.append(f"{events[-1].time:8.2f} s  so far {counts_in_words(self._endings)} (some lines are left out)")
        tell(*lines)
