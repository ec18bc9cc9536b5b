"""Draws the live table of a run's tasks in a terminal."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from wfexec.cli.formatting import format_counts
from wfexec.cli.progress import ProgressDisplay
from wfexec.history.task_counts import TaskCounts
from wfexec.kernel.messages import Event, Phase
from wfexec.operations.logs import printable

# When the terminal is too short for every task, those of the first phases here are shown.
_STYLES = {
    Phase.FAILED: ("✗", "red"),
    Phase.ASKING: ("?", "magenta"),
    Phase.REPAIRING: ("↻", "dark_orange"),
    Phase.EXECUTING: ("▶", "blue"),
    Phase.QUEUED: ("·", "yellow"),
    Phase.CANCELLED: ("-", "bright_black"),
    Phase.SUCCEEDED: ("✓", "green"),
}


class LiveTable(ProgressDisplay):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._task_counts = TaskCounts()
        self._began = time.monotonic()
        self._console = Console(file=sys.stderr)
        self._live: Live | None = None
        self._is_over = False

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        self._stop(keeps_on_screen=True)

    def add(self, events: list[Event]) -> None:
        self._task_counts.add(events)
        super().add(events)

    def show(self, *lines: str) -> None:
        if self._live and lines:
            self._console.print(Text(printable("\n".join(lines))))
        else:
            super().show(*lines)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop(keeps_on_screen=False)
        with super().paused():
            yield
        self._start()

    def _start(self) -> None:
        if not self._is_over:
            self._live = Live(
                console=self._console, get_renderable=self._draw, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start(refresh=True)

    def _stop(self, keeps_on_screen: bool) -> None:
        live = self._live
        self._live = None
        if live:
            live.transient = not keeps_on_screen
            live.stop()

    def _draw(self) -> RenderableType:
        heading = Text.assemble((self._title, "bold"), f"  {timedelta(seconds=round(time.monotonic() - self._began))}")
        return Group(heading, *_rows(self._task_counts, room=max(1, self._console.height - 4)))


def _rows(task_counts: TaskCounts, room: int) -> list[RenderableType]:
    """Builds the table. It runs in a thread of Rich's, so it works on copies of the counts."""
    phases = {task: task_counts.phase(task) or Phase.QUEUED for task in list(task_counts.phases)}
    urgency = list(reversed(_STYLES))
    shown = set(sorted(phases, key=lambda task: urgency.index(phases[task]))[-room:])
    table = Table.grid(*(Column(no_wrap=True) for _ in range(4)), padding=(0, 2, 0, 0))
    for task in filter(shown.__contains__, phases):
        glyph, colour = _STYLES[phases[task]]
        counts = task_counts.phases[task].copy()
        ended = sum(counts[phase] for phase in Phase.FINAL)
        total = counts.total()
        bar = ProgressBar(total, ended, width=20, complete_style=colour, finished_style=colour) if total > 1 else ""
        text = format_counts(counts) if total > 1 else phases[task]
        table.add_row(Text(glyph, colour), Text(task), Text(text, colour), bar)
    others = Counter(phase for task, phase in phases.items() if task not in shown)
    return [table, Text(f"   and other tasks: {format_counts(others)}", "bright_black")] if others else [table]
