"""Runs an engine in this process, shows its progress, asks its questions, and says how it ended."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from wfexec import system
from wfexec.cli import formatting
from wfexec.cli.output import ExitCode, print_stderr
from wfexec.cli.progress import ProgressDisplay, ProgressLines
from wfexec.history.pauses import Pause, pause_after
from wfexec.history.reports import Status, warnings_of_idle_forcing
from wfexec.history.run import Run
from wfexec.kernel.messages import Event
from wfexec.runtime.engine import Engine, IdleTimeout, Watcher
from wfexec.runtime.run_context import RunContext
from wfexec.store.stored_run import ENDED, StoredRun
from wfsl.problems import short_path
from wfsl.syntax.literals import format_duration

# Of several runs, the first of these states that any of them is in gives the exit code.
_EXIT_CODES = {
    "interrupted": ExitCode.INTERRUPTED,
    "failed": ExitCode.FAILED,
    "cancelled": ExitCode.FAILED,
    "waiting": ExitCode.WAITING,
}


def exit_code(states: Iterable[str]) -> int:
    found = set(states)
    return next((code for state, code in _EXIT_CODES.items() if state in found), ExitCode.DONE)


def run_in_foreground(
    context_or_run: RunContext | StoredRun,
    is_quiet: bool,
    stays: bool,
    live_delivery: AbstractContextManager[Watcher] | None = None,
) -> Status:
    """Runs the engine until it stops, prints a summary, and returns the status. A `StoredRun` is only summarised.

    `live_delivery` is entered while the engine runs, and gives a watcher that fills the `--out` folder.
    """
    if isinstance(context_or_run, StoredRun):
        return _print_summary(
            Run(context_or_run),
            f"its key belongs to run {context_or_run.id} ({context_or_run.state()})",
            is_quiet,
            context_or_run,
        )
    has_terminal = system.has_terminal()
    engine = Engine(context_or_run, IdleTimeout.ENDLESS if stays or has_terminal else IdleTimeout.BRIEF)
    engine.pause_timeout = IdleTimeout.ENDLESS if stays else 0
    run = Run(engine.stored_run)
    began = system.steady_time()
    with (
        live_delivery or nullcontext() as fill,
        _standard_output_redirected(),
        _showing_progress(engine.stored_run, is_quiet) as progress,
    ):

        def give_up_asking() -> None:
            engine.idle_timeout = IdleTimeout.ENDLESS if stays else IdleTimeout.BRIEF

        def watch(events: list[Event]) -> None:
            progress.add(events)
            if fill:
                fill(events)
            if context_or_run.kernel.is_paused and (pause := pause_after(events)):
                progress.show(*_format_passing_pause(pause, engine.stored_run, stays))
            if prompter:
                prompter.notice(events)

        if has_terminal:
            from wfexec.cli.prompts import Prompter
        with Prompter(run, progress, give_up_asking) if has_terminal else nullcontext() as prompter:
            engine.run(watch)
    ending = "stopped" if run.state() == "cancelled" and engine.stored_run.options().until else run.state()
    return _print_summary(
        run, f"{ending} after {format_duration(system.steady_time() - began)}", is_quiet, engine.stored_run
    )


@contextmanager
def _showing_progress(stored_run: StoredRun, is_quiet: bool) -> Iterator[ProgressDisplay]:
    title = f"run {stored_run.id} of {stored_run.workflow}"
    if is_quiet:
        yield ProgressDisplay()
    elif sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from wfexec.cli.progress_table import LiveTable

        with LiveTable(title) as table:
            yield table
    else:
        print_stderr(title)
        yield ProgressLines(stored_run.events(kinds=["state"]))


def _format_passing_pause(pause: Pause, stored_run: StoredRun, stays: bool) -> list[str]:
    """Formats a pause as it begins. An engine that is about to leave says the rest in its summary."""
    advice = formatting.format_pause_advice(
        short_path(stored_run.file), stored_run.id, stored_run.database.store_arguments
    )
    return [*formatting.format_pause(pause), *advice] if stays else [f"pausing {pause.place}"]


def _print_summary(run: Run, closing_line: str, is_quiet: bool, stored_run: StoredRun) -> Status:
    status = run.status()
    file = short_path(stored_run.file)
    store = stored_run.database.store_arguments
    if (forced := stored_run.options().forced) and status.state in ENDED:
        idle = warnings_of_idle_forcing(forced, stored_run.events(kinds=["reuse"]))
        print_stderr(*(f"warning: {message}" for message in idle))
    print_stderr(*formatting.format_summary(status), *(formatting.format_fault(status.fault) if status.fault else ()))
    if not is_quiet or status.state != "done":
        print_stderr(closing_line)
    resume_command = formatting.format_command("resume", file, status.run, *store)
    if status.pause:
        print_stderr(*formatting.format_pause(status.pause), *formatting.format_pause_advice(file, status.run, store))
    elif status.state == "waiting":
        print_stderr(*formatting.format_waiting_advice(file, status, run.questions(), store))
    elif status.state == "failed" and status.fault and status.fault.task:
        if not list(stored_run.events(kinds=["end"]))[-1].data.get("is_final"):
            print_stderr(f"  once the cause is fixed, `{resume_command}` tries it again")
        print_stderr("  after an edit of the workflow, run it with the same inputs and --reuse")
    elif status.state == "interrupted":
        print_stderr(f"  `{resume_command}` carries it on; `cancel` rolls back what it holds")
    return status


@contextmanager
def _standard_output_redirected() -> Iterator[None]:
    """Sends standard output to standard error meanwhile.

    On the threads site, a task's child process or C library would otherwise print into the result.
    """
    saved_descriptor = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved_descriptor, 1)
        os.close(saved_descriptor)
