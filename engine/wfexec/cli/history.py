"""`runs`, `status` and `cancel`: commands on runs that are in the store."""

from pathlib import Path

import click

import wfexec
from wfexec import backstage
from wfexec.cli import wording
from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import in_columns, print_json, say, tell
from wfexec.kernel.messages import Phase
from wfexec.store.catalogue import Catalogue
from wfsl.problems import counted
from wfsl.values import show


@click.command()
@file_argument
@run_argument
@click.option("--moved-from", "old_file", type=Path, metavar="OLD", help="First take over the runs of its old path.")
@store_option
@json_option
def runs(file: Path, run_id: str | None, old_file: Path | None, store: str | None, as_json: bool) -> None:
    """List a file's runs, oldest first."""
    catalogue = Catalogue(file, store)
    if old_file:
        tell(f"took over {counted(catalogue.take_runs_of(old_file), 'run')} from `{old_file}`")
    found = [wfexec.open_run(file, run_id, store=store)] if run_id else wfexec.runs(file, store=store)
    rows = [
        {"run": run.id, "state": run.state(), "workflow": run.workflow, "started": run.started, "inputs": run.inputs}
        | {"stand_ins": run.stand_ins}
        for run in found
    ]
    tell(*(f"note: {note}" for note in catalogue.runs_elsewhere()))
    if as_json:
        print_json({"runs": rows})
    elif not found:
        say(f"{file} has no runs")
    else:
        table = [("RUN", "STARTED", "STATE", "WORKFLOW", "INPUTS")]
        for run, row in zip(found, rows, strict=True):
            inputs = " ".join(f"{name}={show(value, 40)}" for name, value in run.inputs.items())
            state = f"{row['state']}{' (stand-ins)' * bool(run.stand_ins)}"
            table.append((run.id, wording.clock(run.started), state, run.workflow, inputs))
        say(*in_columns(table))


@click.command()
@file_argument
@run_argument
@click.option("--task", "path", metavar="PATH", help="Tell of one task, such as diagnose/xray or review[2].")
@store_option
@json_option
def status(file: Path, run_id: str | None, path: str | None, store: str | None, as_json: bool) -> None:
    """Tell how a run or one of its tasks stands."""
    run = wfexec.open_run(file, run_id, store=store)
    if path is None:
        _report(file, run, as_json)
    elif as_json:
        print_json(run.status().to_json() | {"task": run.task(path).to_json()})
    else:
        found = run.status()
        say(f"run {run.id}: {found.state}", *wording.task_in_words(run.task(path)), *wording.pretence_in_words(found))


@click.command()
@file_argument
@run_argument
@store_option
@json_option
def cancel(file: Path, run_id: str | None, store: str | None, as_json: bool) -> None:
    """Stop a run, with every process that it started."""
    run = wfexec.open_run(file, run_id, store=store)
    run.cancel()
    if (state := run.state()) != "cancelled":
        raise wfexec.Refusal(f"run {run.id} had already ended: it is {state}")
    if as_json:
        print_json(run.status().to_json())
    else:
        say(f"run {run.id} is cancelled")


def _report(file: Path, run: "wfexec.Run", as_json: bool) -> None:
    found, tally = run.status(), backstage.Tally()
    if found.state not in ("done", "cancelled"):
        tally.follow(run)
    live = {
        task: unfinished
        for task, counts in tally.phases.items()
        if (unfinished := {phase: count for phase, count in counts.items() if count and phase not in Phase.FINAL})
    }
    if as_json:
        print_json(found.to_json() | {"live": live})
    else:
        say(*wording.status_in_words(run, found, live))
        again = wording.command("resume", str(file), run.id)
        if found.state == "interrupted":
            say(f"`{again}` carries it on")
        elif found.state == "waiting" and run.has_news():
            say(f"an answer or a signal is stored, and `{again}` takes it up")
