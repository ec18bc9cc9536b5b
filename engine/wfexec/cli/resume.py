"""`wfexec resume`, which continues a stored run."""

from dataclasses import replace
from pathlib import Path

import click

from wfexec.cli import formatting
from wfexec.cli.copy_outputs import OutputDelivery
from wfexec.cli.foreground import exit_code, run_in_foreground
from wfexec.cli.options import (
    detach_option,
    file_argument,
    json_option,
    out_option,
    policy_option,
    quiet_option,
    refuse_with_detach,
    run_argument,
    stay_option,
    store_option,
)
from wfexec.cli.output import print_json, print_stderr, print_stdout
from wfexec.history.run import Run
from wfexec.integrity.conflicts import require_undamaged
from wfexec.runtime import starting
from wfexec.runtime.run_context import RECOVERIES, NothingToResume
from wfexec.store.run_repository import RunRepository

_RECENT_RUNS = 100


@click.command()
@file_argument
@run_argument
@click.option(
    "--recovery",
    type=click.Choice(RECOVERIES, case_sensitive=False),
    default="checkpoint",
    help="Go on from the last saved states (the default), replay the whole journal, or do everything again."
    " After files or code have changed, redo what that affects, or keep the results so far.",
)
@policy_option
@stay_option
@detach_option
@out_option
@quiet_option
@store_option
@json_option
def resume(
    file: Path,
    run_id: str | None,
    recovery: str,
    policy: str | None,
    stays: bool,
    detaches: bool,
    out: Path | None,
    quiet: bool,
    store: str | None,
    as_json: bool,
) -> int:
    """Carry on after a crash, Ctrl-C, a failure or a wait, with the run's stored text and today's code and policy."""
    refuse_with_detach(detaches, out=out)
    repository = RunRepository(file, store)
    stored_run = repository.find(run_id)
    delivery = OutputDelivery.for_stored_run(out, stored_run, policy) if out else None
    run = Run(stored_run)
    if run.state() != "done" and starting.has_been_edited(stored_run):
        print_stderr(
            "note: the workflow has been edited, and this run keeps its old text; for the new, run it with --reuse"
        )
    try:
        if detaches and (run.state() != "done" or recovery in ("restart", "redo")):
            run.resume(policy, recovery)
            status = replace(run.status(), state="running")
        else:
            context = starting.resume(stored_run, policy, recovery)
            status = run_in_foreground(context, quiet, stays, delivery.live(context) if delivery else None)
    except NothingToResume as refusal:
        status = run.status()
        if not delivery:  # a delivery checks for itself; an edit of a big delivered file alters the stored one too
            require_undamaged(stored_run, status.outputs)
        print_stderr(*(formatting.format_fault(status.fault) if status.fault else ()), str(refusal))
    delivered = delivery.deliver(repository.find(status.run), status) if delivery else None
    others = () if run_id else repository.all()[-_RECENT_RUNS:-1]
    if other := next((earlier for earlier in others if earlier.stored_state() == "waiting"), None):
        print_stderr(f"run {other.id} is unfinished too; name it to resume it")
    if as_json:
        print_json(formatting.result_as_json(status, delivered))
    else:
        print_stdout(*([run.id] if status.state == "running" else formatting.format_result(status, delivered)))
    return exit_code(["done" if status.until else status.state])
