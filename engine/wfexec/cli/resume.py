"""`resume`: carries a stored run on."""

from dataclasses import replace
from pathlib import Path

import click

from wfexec.cli import wording
from wfexec.cli.attending import attend, exit_code
from wfexec.cli.options import (
    detach_option,
    file_argument,
    json_option,
    policy_option,
    quiet_option,
    run_argument,
    stay_option,
    store_option,
)
from wfexec.cli.output import print_json, say, tell
from wfexec.monitoring.handle import Run
from wfexec.runtime.opening import stored_run
from wfexec.store.catalogue import Catalogue


@click.command()
@file_argument
@run_argument
@policy_option
@stay_option
@detach_option
@quiet_option
@store_option
@json_option
def resume(
    file: Path,
    run_id: str | None,
    policy: str | None,
    stays: bool,
    detaches: bool,
    quiet: bool,
    store: str | None,
    as_json: bool,
) -> int:
    """Carry on a run that waits. It keeps its stored text, and takes its policy file as that is today."""
    record = Catalogue(file, store).find(run_id)
    run = Run(record)
    if run.state() == "done":
        tell(f"run {run.id} is done already")
        status = run.status()
    elif detaches:
        run.resume(policy)
        status = replace(run.status(), state="running")
    else:
        status = attend(stored_run(record, policy), quiet, stays)
    if as_json:
        print_json(status.to_json())
    else:
        say(*[run.id] if status.state == "running" else wording.outputs_in_words(status.outputs))
    return exit_code([status.state])
