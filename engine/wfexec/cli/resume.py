"""`resume`: carries a stored run on."""

from dataclasses import replace
from pathlib import Path

import click

from wfexec.cli import wording
from wfexec.cli.attending import attend, exit_code
from wfexec.cli.delivery import Delivery
from wfexec.cli.options import (
    detach_option,
    file_argument,
    json_option,
    out_option,
    policy_option,
    quiet_option,
    run_argument,
    stay_option,
    store_option,
)
from wfexec.cli.output import print_json, say, tell
from wfexec.monitoring.handle import Run
from wfexec.refusal import Refusal
from wfexec.runtime import starting
from wfexec.runtime.opening import RECOVERIES, NothingToResume
from wfexec.store.catalogue import Catalogue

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
    if detaches and out:
        raise Refusal("--detach leaves at once, so it cannot go with --out; leave one of them out")
    record = (catalogue := Catalogue(file, store)).find(run_id)
    delivery = Delivery.for_stored_run(out, record, policy) if out else None
    run = Run(record)
    if run.state() != "done" and starting.has_been_edited(record):
        tell("note: the workflow has been edited, and this run keeps its old text; for the new, run it with --reuse")
    try:
        if detaches and (run.state() != "done" or recovery in ("restart", "redo")):
            run.resume(policy, recovery)
            status = replace(run.status(), state="running")
        else:
            status = attend(starting.resume(record, policy, recovery), quiet, stays)
    except NothingToResume as refusal:
        status = run.status()
        tell(*(wording.fault_in_words(status.fault) if status.fault else ()), str(refusal))
    shown = delivery.deliver(catalogue.find(status.run), status) if delivery else None
    others = () if run_id else catalogue.all()[-_RECENT_RUNS:-1]
    if other := next((one for one in others if one.stored_state() == "waiting"), None):
        tell(f"run {other.id} is unfinished too; name it to resume it")
    if as_json:
        print_json(status.to_json() | ({} if shown is None else {"delivered": shown}))
    else:
        outputs = wording.outputs_in_words(shown or status.outputs) + wording.pretence_in_words(status)
        say(*[run.id] if status.state == "running" else outputs)
    return exit_code([status.state])
