"""Stays with an engine in this process: shows its progress, asks its questions, and says how it ended."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

from wfexec import system
from wfexec.cli import wording
from wfexec.cli.output import Exit, tell
from wfexec.cli.progress import Lines, Progress
from wfexec.kernel.messages import Event
from wfexec.monitoring.handle import Run
from wfexec.monitoring.reports import Status
from wfexec.runtime.engine import Engine, Patience
from wfexec.runtime.opening import Opening
from wfexec.store.record import Record
from wfsl.problems import short_path
from wfsl.syntax.literals import spell_duration

# Of several runs, the first of these states that any of them is in gives the exit code.
_EXIT_CODES = {
    "interrupted": Exit.INTERRUPTED,
    "failed": Exit.FAILED,
    "cancelled": Exit.FAILED,
    "waiting": Exit.WAITING,
}


def exit_code(states: Iterable[str]) -> int:
    found = set(states)
    return next((code for state, code in _EXIT_CODES.items() if state in found), Exit.DONE)


def attend(opening: Opening | Record, is_quiet: bool, stays: bool) -> Status:
    if isinstance(opening, Record):
        return _sum_up(Run(opening), f"its key belongs to run {opening.id} ({opening.state()})", is_quiet, opening)
    has_terminal = system.has_terminal()
    engine = Engine(opening, Patience.ENDLESS if stays or has_terminal else Patience.BRIEF)
    run, began = Run(engine.record), system.steady_time()
    with _standard_output_guarded(), _showing_progress(f"run {run.id} of {run.workflow}", is_quiet) as progress:

        def give_up_asking() -> None:
            engine.patience = Patience.ENDLESS if stays else Patience.BRIEF

        def watch(events: list[Event]) -> None:
            progress.add(events)
            if prompter:
                prompter.notice(events)

        if has_terminal:
            from wfexec.cli.prompts import Prompter
        with Prompter(run, progress, give_up_asking) if has_terminal else nullcontext() as prompter:
            engine.run(watch)
    return _sum_up(run, f"{run.state()} after {spell_duration(system.steady_time() - began)}", is_quiet, engine.record)


@contextmanager
def _showing_progress(title: str, is_quiet: bool) -> Iterator[Progress]:
    if is_quiet:
        yield Progress()
    elif sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from wfexec.cli.table import LiveTable

        with LiveTable(title) as table:
            yield table
    else:
        tell(title)
        yield Lines()


def _sum_up(run: Run, last_words: str, is_quiet: bool, record: Record) -> Status:
    status = run.status()
    file, store = short_path(record.file), record.database.option
    tell(*wording.summary_in_words(status), *(wording.fault_in_words(status.fault) if status.fault else ()))
    if not is_quiet or status.state != "done":
        tell(last_words)
    again = wording.command("resume", file, status.run, *store)
    if status.state == "waiting":
        tell(*wording.waiting_in_words(file, status, run.questions(), store))
    elif status.state == "failed" and status.fault and status.fault.task:
        tell(f"  once the cause is mended, `{again}` tries it again")
        tell("  after an edit of the workflow, run it with the same inputs and --reuse")
    elif status.state == "interrupted":
        tell(f"  `{again}` carries it on; `cancel` rolls back what it holds")
    return status


@contextmanager
def _standard_output_guarded() -> Iterator[None]:
    """On the threads site, a step's own child process or C library would print into the result."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
