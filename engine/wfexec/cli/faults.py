"""`faults`: what has gone wrong in past runs, and what put it right."""

from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import in_columns, indented, print_json, say
from wfexec.monitoring.knowledge import Experience, experiences_in, proposal
from wfexec.store.catalogue import Catalogue
from wfsl.model.faults import level_of
from wfsl.problems import counted


@click.command()
@file_argument
@run_argument
@store_option
@json_option
def faults(file: Path, run_id: str | None, store: str | None, as_json: bool) -> None:
    """Show which remedies cured which faults, over all runs or in one, and propose planners for repairs by hand."""
    catalogue = Catalogue(file, store)
    records = catalogue.all() if run_id is None else [catalogue.find(run_id)]
    experiences = experiences_in(records)
    planners = proposal(experiences)
    if as_json:
        print_json(
            {"runs": len(records), "faults": [one.to_json() for one in experiences], "proposal": planners or None}
        )
        return
    say(f"{counted(sum(one.count for one in experiences), 'fault')} in {counted(len(records), 'run')}")
    for experience in experiences:
        say("", *_in_words(experience))
    if planners:
        say("", "# This would do what people have done by hand. Put it before any remedy that asks.", planners.rstrip())


def _in_words(one: Experience) -> list[str]:
    traits = ", ".join([f"{level_of(one.kind)} level", *["injected"] * one.injected])
    heading = f"{one.task}: {one.kind} ({traits}), {counted(one.count, 'time')} in {counted(len(one.runs), 'run')}"
    rows = [(f"cured {one.cured[remedy]:,} of {tried:,}", remedy) for remedy, tried in one.tried.items()]
    return [heading, *indented(in_columns(rows) or ["no remedy was taken"])]
