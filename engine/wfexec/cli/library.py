"""`wfexec library`: the built-in tasks, for those who work without the window."""

from pathlib import Path

import click

from wfexec.cli.options import json_option
from wfexec.cli.output import in_columns, print_json, say
from wfexec.refusal import Refusal
from wfresources.folders import LIBRARY, copy_from_library
from wfsl.model.declarations import Task, Workflow
from wfsl.problems import did_you_mean, file_trouble, listing
from wfsl.reading.files import read_program


@click.command()
@click.argument("name", metavar="[TASK]", required=False)
@json_option
def library(name: str | None, as_json: bool) -> None:
    """List the built-in tasks, or copy the file that holds one into library/ in this folder."""
    programs = map(read_program, sorted(LIBRARY.glob("*.wfsl")))
    homes: dict[str, tuple[Task | Workflow, Path]] = {}
    for one in programs:
        homes |= {name: (task, one.path) for name, task in one.tasks.items()}
        homes |= {name: (flow, one.path) for name, flow in one.workflows.items()}
    if name is None:
        rows = [{"task": task.name, "label": task.label or "", "file": path.name} for task, path in homes.values()]
        print_json({"tasks": rows}) if as_json else say(*in_columns([list(row.values()) for row in rows]))
        return
    if name not in homes:
        raise Refusal(
            f"no built-in task is named `{name}`; {did_you_mean(name, homes) or f'there is {listing(homes)}'}"
        )
    try:
        copy = copy_from_library(homes[name][1], Path()).as_posix()
    except OSError as error:
        raise Refusal(f"cannot write into `library`: {file_trouble(error)}") from None
    print_json({"file": copy}) if as_json else say(f'to use it, write this at the top of your file: import "{copy}"')
