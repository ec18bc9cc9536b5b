"""`wfexec log`, which prints a run's events, one on each line."""

import time
from collections.abc import Iterator
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import print_stdout
from wfexec.errors import Refusal
from wfexec.history.event_text import EventFormatter
from wfexec.kernel.messages import EVENT_KINDS, Event
from wfexec.store.replay import stored_program
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun
from wfexec.task_paths import covers, require_task, with_indexed_paths
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.model.structures import EMITTED
from wfsl.problems import did_you_mean, listing
from wfsl.values import json_text

_POLL = 0.1
_RUN_STATES = ("waiting", "interrupted", "running", EMITTED)


@click.command()
@file_argument
@run_argument
@click.option("--task", "path", metavar="PATH", help="Only this task, and those inside it.")
@click.option("--state", "states", metavar="STATE", multiple=True, help="Only entries into this state. Repeatable.")
@click.option("--kind", "kinds", type=click.Choice(EVENT_KINDS, False), multiple=True, help="Only this kind of event.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing until the run ends.")
@store_option
@json_option
def log(
    file: Path,
    run_id: str | None,
    path: str | None,
    states: tuple[str, ...],
    kinds: tuple[str, ...],
    follow: bool,
    store: str | None,
    as_json: bool,
) -> None:
    """Print a run's events."""
    stored_run = RunRepository(file, store).find(run_id)
    program = stored_program(stored_run)
    if path is not None and next(stored_run.events(task=without_indices(path)), None) is None:
        require_task(program, stored_run.workflow, path)
    _require_states(program, states)
    # The kernel's inputs repeat what the other events say in words.
    kinds = kinds or tuple(kind for kind in EVENT_KINDS if as_json or kind != "input")
    formatter = EventFormatter(program, stored_run.workflow)
    for event, indexed_path, title in with_indexed_paths(
        _events(stored_run, path and without_indices(path), follow, not as_json)
    ):
        is_in_state = not states or event.state in states
        if event.kind in kinds and is_in_state and (path is None or covers(path, indexed_path, title)):
            print_stdout(
                json_text(event.to_json()) if as_json else _format_event(event, title, formatter.detail(event))
            )


def _events(stored_run: StoredRun, task: str | None, follows: bool, truncate_values: bool) -> Iterator[Event]:
    last = 0
    while True:
        is_going = follows and stored_run.state() == "running"  # asked first, so that no last event slips past
        for event in stored_run.events(after=last, task=task, truncate_values=truncate_values):
            last = event.seq
            yield event
        if not is_going:
            return
        time.sleep(_POLL)


def _require_states(program: Program, states: tuple[str, ...]) -> None:
    known = dict.fromkeys(
        [*(state for structure in program.structures.values() for state in structure.states), *_RUN_STATES]
    )
    for state in states:
        if state not in known:
            raise Refusal(f"there is no state `{state}`; {did_you_mean(state, known) or f'there is {listing(known)}'}")


def _format_event(event: Event, title: str, detail: str) -> str:
    what = event.state if event.kind in ("state", "whole") else " ".join(filter(None, [event.kind, event.state]))
    return f"{event.time:10.3f}  {title or '-':<24}  {what:<10}  {detail}".rstrip()
