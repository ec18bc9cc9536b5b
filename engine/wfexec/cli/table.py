"""The live table of a run's tasks."""

import sys
import time
from collections import Counter
from datetime import timedelta

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from wfexec.cli.wording import counts_in_words
from wfexec.kernel.messages import Phase
from wfexec.monitoring.tally import Tally

# When the terminal is too short for every task, those of the first phases here are shown.
_LOOKS = {
    Phase.FAILED: ("✗", "red"),
    Phase.EXECUTING: ("▶", "blue"),
    Phase.QUEUED: ("·", "yellow"),
    Phase.CANCELLED: ("-", "bright_black"),
    Phase.SUCCEEDED: ("✓", "green"),
}


def live_table(title: str, tally: Tally) -> Live:
    console, began = Console(file=sys.stderr), time.monotonic()

    def draw() -> RenderableType:
        heading = Text.assemble((title, "bold"), f"  {timedelta(seconds=round(time.monotonic() - began))}")
        return Group(heading, *_rows(tally, room=max(1, console.height - 4)))

    return Live(console=console, get_renderable=draw, redirect_stdout=False, redirect_stderr=False)


def _rows(tally: Tally, room: int) -> list[RenderableType]:
    """Drawn in a thread of Rich's, so it works on copies."""
    phases = {task: tally.phase(task) or Phase.QUEUED for task in list(tally.phases)}
    urgency = list(reversed(_LOOKS))
    shown = set(sorted(phases, key=lambda task: urgency.index(phases[task]))[-room:])
    table = Table.grid(*(Column(no_wrap=True) for _ in range(4)), padding=(0, 2, 0, 0))
    for task in filter(shown.__contains__, phases):
        (glyph, colour), counts = _LOOKS[phases[task]], tally.phases[task].copy()
        ended, total = sum(counts[phase] for phase in Phase.FINAL), counts.total()
        bar = ProgressBar(total, ended, width=20, complete_style=colour, finished_style=colour) if total > 1 else ""
        words = counts_in_words(counts) if total > 1 else phases[task]
        table.add_row(Text(glyph, colour), Text(task), Text(words, colour), bar)
    others = Counter(phase for task, phase in phases.items() if task not in shown)
    return [table, Text(f"   and other tasks: {counts_in_words(others)}", "bright_black")] if others else [table]
