"""`wfexec why`, which shows where a result came from."""

import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import click

import wfexec
from wfexec.cli.formatting import format_stand_in_notice
from wfexec.cli.options import file_argument, json_option, store_option
from wfexec.cli.output import print_json, print_stderr, print_stdout
from wfexec.errors import Refusal
from wfexec.history.housekeeping import stored_run_of
from wfexec.history.provenance import Origin
from wfexec.history.run import Run
from wfexec.store.run_repository import RunRepository
from wfexec.writing.delivered_files import DeliveredFile
from wfsl.problems import short_path
from wfsl.values import Value, show, with_paths_replaced

_MOST_BRANCHES = 8
_VALUE_WIDTH = 70


@click.command()
@file_argument
@click.argument("result", metavar="[OUTPUT | TASK | TASK.OUTPUT | PATH]", required=False)
@click.option("--run", "run_id", metavar="RUN", help="Use this run instead of the latest.")
@click.option("--depth", type=click.IntRange(1), default=24, help="How far back to show (default: 24).")
@store_option
@json_option
def why(file: Path, result: str | None, run_id: str | None, depth: int, store: str | None, as_json: bool) -> None:
    """Show where the run's outputs came from, or one result. A file in an --out folder needs no FILE before it."""
    run, result = _run_and_result(file, result, run_id, store)
    if as_json:
        lineage = run.lineage(result)
        print_json({"run": run.id, "asked": lineage.asked, "origins": list(map(asdict, lineage.origins))})
    else:
        lineage = run.nearest_lineage(result, depth, _MOST_BRANCHES)
        origins = [replace(origin, value=_with_short_paths(origin.value, run)) for origin in lineage.origins]
        print_stdout(*_format_tree(origins, lineage.asked, depth), *format_stand_in_notice(run.status()))


def _run_and_result(file: Path, result: str | None, run_id: str | None, store: str | None) -> tuple[Run, str | None]:
    """Returns the run that is meant, and the name or the stored path by which it knows the result."""
    if result is None and file.suffix != ".wfsl":
        if delivered := DeliveredFile.at(file):
            return _behind(delivered, None, run_id, store)
        if not (file.is_file() and RunRepository(file, store).all()):
            cause = "no --out folder lists it as a result" if file.exists() else "there is no such file"
            raise Refusal(
                f"cannot tell where `{file}` came from: {cause}; name a workflow, as in `wfexec why FILE PATH`"
            )
    if result is not None and (delivered := DeliveredFile.at(Path(result))) and not _is_a_name(result, file, store):
        return _behind(delivered, file, run_id, store)
    return wfexec.open_run(file, run_id, store=store), result


def _is_a_name(result: str, file: Path, store: str | None) -> bool:
    """Tells whether a word names an output or a task, which wins over a file of that name in the current folder."""
    if Path(result).name != result or not (stored_runs := RunRepository(file, store).all()):
        return False
    latest = Run(stored_runs[-1])
    program = latest.program()
    workflow = program.workflows[latest.workflow]
    task_name, _, field = result.partition(".")
    task = workflow.task(task_name)
    is_of_task = task is not None and field in ("", *program.define(task).fields)
    return is_of_task or result in (output.name for output in workflow.outputs)


def _behind(delivered: DeliveredFile, file: Path | None, run_id: str | None, store: str | None) -> tuple[Run, str]:
    stored_run = delivered.stored_run(file, store)
    place = short_path(delivered.path)
    if run_id and RunRepository(stored_run.file, stored_run.database.location).find(run_id).id != stored_run.id:
        raise Refusal(f"`{place}` is from run {stored_run.id}, and not from `{run_id}`; leave out --run")
    source = delivered.source(stored_run)
    print_stderr(f"`{place}` is from run {stored_run.id} of `{short_path(stored_run.file)}`")
    if data_file := delivered.data_file:
        print_stderr(f"it is no result itself, but was found beside `{short_path(data_file)}`, which came about so:")
    return Run(stored_run), source


def _with_short_paths(value: Value, run: Run) -> Value:
    """Begins each path in the store at its attempt's folder, since a line has no room for the file's name otherwise."""
    prefix = f"{stored_run_of(run).database.runs_folder}{os.sep}"

    def shortened(path: str) -> str:
        return f"…{os.sep}{path.removeprefix(prefix).partition(os.sep)[2]}" if path.startswith(prefix) else path

    return with_paths_replaced(value, shortened)


def _format_tree(origins: list[Origin], roots: int, depth: int) -> Iterator[str]:
    shown: set[int] = set()
    stack: list[tuple[int | str, str, str]] = [(item, "", "") for item in reversed(range(roots))]
    while stack:
        item, lead, margin = stack.pop()
        if isinstance(item, str):
            yield lead + item
            continue
        origin = origins[item]
        line = lead + origin.title + (f" = {show(origin.value, _VALUE_WIDTH)}" if origin.has_value else "")
        if item in shown and origin.sources:
            yield f"{line}  (as above)"
            continue
        yield line + (f"  ({origin.story})" if origin.story else "")
        branches: list[int | str] = [*origin.sources[:_MOST_BRANCHES]]
        branches += (
            [f"and {len(origin.sources) - _MOST_BRANCHES:,} more"] if len(origin.sources) > _MOST_BRANCHES else []
        )
        if len(margin) >= 2 * depth and branches:
            branches = ["… (--depth goes further back)"]
        else:
            shown.add(item)
        stack += [
            (branch, margin + ("├ " if siblings_below else "└ "), margin + ("│ " if siblings_below else "  "))
            for siblings_below, branch in enumerate(reversed(branches))
        ]
