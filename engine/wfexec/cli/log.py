"""`log`: a run's events, a line each."""

import json
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import say
from wfexec.kernel.messages import EVENT_KINDS, Event
from wfexec.monitoring.paths import covers, plain, require_task, with_addresses, workflow_at
from wfexec.refusal import Refusal
from wfexec.runtime.replay import stored_program
from wfexec.store.catalogue import Catalogue
from wfexec.store.record import Record
from wfsl.model.program import Program
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.syntax.literals import spell_duration
from wfsl.values import show

_POLL = 0.1
_RUN_STATES = ("waiting", "interrupted")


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
    record = Catalogue(file, store).find(run_id)
    program = stored_program(record)
    if path is not None:
        require_task(program, record.workflow, path)
    _require_states(program, states)
    # The kernel's inputs repeat what the other events say in words.
    kinds = kinds or tuple(kind for kind in EVENT_KINDS if as_json or kind != "input")
    narrator = _Narrator(program, record.workflow)
    for event, address in with_addresses(_events(record, path and plain(path), follow)):
        is_in_state = not states or event.state in states
        if event.kind in kinds and is_in_state and (path is None or covers(path, address)):
            say(json.dumps(event.to_json()) if as_json else narrator.line(event, address))


def _events(record: Record, task: str | None, follows: bool) -> Iterator[Event]:
    last = 0
    while True:
        is_going = follows and record.state() == "running"  # asked first, so that no last event slips past
        for event in record.events(after=last, task=task):
            last = event.seq
            yield event
        if not is_going:
            return
        time.sleep(_POLL)


def _require_states(program: Program, states: tuple[str, ...]) -> None:
    known = dict.fromkeys([*(s for structure in program.structures.values() for s in structure.states), *_RUN_STATES])
    for state in states:
        if state not in known:
            raise Refusal(f"there is no state `{state}`; {did_you_mean(state, known) or f'there is {listing(known)}'}")


class _Narrator:
    def __init__(self, program: Program, workflow: str) -> None:
        self._program, self._workflow_at = program, cache(partial(workflow_at, program, workflow))

    def line(self, event: Event, address: str) -> str:
        what = event.state if event.kind in ("state", "whole") else " ".join(filter(None, [event.kind, event.state]))
        return f"{event.time:10.3f}  {address or '-':<24}  {what:<10}  {self._detail(event)}".rstrip()

    def _detail(self, event: Event) -> str:
        data = event.data
        if "fault" in data:
            return f"{data['fault']['kind']}: {' '.join(data['fault']['message'].split())}"
        if "rule" in data and (workflow := self._workflow_at(event.task or "")):
            rule = workflow.rules[data["rule"]]
            line = f"line {self._program.locate(rule.at).line}"
            if event.kind == "delay":
                return f"{line} waits until {spell_duration(data['until'])}"
            taken = [target.name for index in data["branches"] for target in rule.branches[index].targets]
            return f"{line} {rule.verb} {', '.join(taken)}"
        if event.kind == "attempt":
            return short_path(Path(data["folder"]))
        if event.kind == "warning":
            return str(data["message"])
        values = data if event.kind in ("signal", "input") else data.get("inputs") or data.get("outputs") or {}
        return ", ".join(f"{name} = {show(value, 60)}" for name, value in values.items())
