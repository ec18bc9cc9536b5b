"""`wfexec diff`, which lists and draws how two versions of a workflow file differ, or lists how two runs do."""

import re
from dataclasses import asdict
from pathlib import Path

import click

from wfexec.cli.options import json_option, store_option
from wfexec.cli.output import ExitCode, in_columns, indented, print_json, print_stdout
from wfexec.errors import Refusal
from wfexec.git_versions import committed_program
from wfsl.diff.comparison import Comparison, compare
from wfsl.loader.files import read_program
from wfsl.problems import listing

_RUN_ID = re.compile(r"[-0-9a-f]{4,}")
_MOST_LINES = 40  # differences in each part of a comparison of runs


@click.command()
@click.argument("old", metavar="FILE", type=Path)
@click.argument("others", metavar="[NEW | RUN RUN]", nargs=-1)
@click.option("-o", "--out", type=Path, metavar="PICTURE", help="Also draw the changes, as .png, .svg, .pdf or .dot.")
@click.option("--workflow", metavar="NAME", help="Draw this workflow instead of the first.")
@store_option
@json_option
def diff(
    old: Path, others: tuple[str, ...], out: Path | None, workflow: str | None, store: str | None, as_json: bool
) -> int:
    """Compare two files, one file with its last commit, or two of a file's runs.

    Layout, spacing and comments do not count, nor do the times of runs. The exit code is 1 if they differ.
    """
    if len(others) > 2:
        raise Refusal("give two files, as in `wfexec diff OLD NEW`, or two runs, as in `wfexec diff FILE RUN RUN`")
    if len(others) == 2:
        if out or workflow:
            raise Refusal("two runs are compared in a list, and not in a picture; leave out -o and --workflow")
        return _diff_runs(old, others[0], others[1], store, as_json)
    if others and _RUN_ID.fullmatch(others[0]) and not Path(others[0]).exists():
        raise Refusal(f"there is no file `{others[0]}`; to compare runs, name two, as in `wfexec diff FILE RUN RUN`")
    if others:
        comparison = compare(read_program(old), read_program(Path(others[0])))
    else:
        current = read_program(old)
        comparison = compare(committed_program(old), current)
    if out:
        _draw(comparison, workflow, out)
    if as_json:
        print_json({"differences": [asdict(one) | {"details": list(one.details)} for one in comparison.differences]})
    else:
        lines = [line for one in comparison.differences for line in (str(one), *indented(one.details))]
        print_stdout(*lines or ["no differences"])
    return ExitCode.FAILED if comparison.differences else ExitCode.DONE


def _diff_runs(file: Path, old_id: str, new_id: str, store: str | None, as_json: bool) -> int:
    # The store is slow to load, and two files are compared without it.
    from wfexec.run_reports.differences import SECTIONS, compare_runs
    from wfexec.store.run_repository import RunRepository

    repository = RunRepository(file, store)
    comparison = compare_runs(repository.find(old_id), repository.find(new_id))
    if as_json:
        print_json(comparison.to_json())
    else:
        for section in SECTIONS:
            found = comparison.in_section(section)
            lines = [line for one in found[:_MOST_LINES] for line in (str(one), *indented(one.details))]
            if len(found) > _MOST_LINES:
                lines.append(f"and {len(found) - _MOST_LINES:,} more, which --json lists")
            print_stdout(f"{section}:" if found else f"{section}: no differences", *indented(lines))
        print_stdout("times:", *indented(in_columns([("", comparison.old, comparison.new), *comparison.time_rows()])))
    return ExitCode.FAILED if comparison.differences else ExitCode.DONE


def _draw(comparison: Comparison, workflow: str | None, out: Path) -> None:
    # These are slow to load, and a list needs none of them.
    from wfexec.writing.exports import save_export
    from wfsl.diagram.layout import arrange
    from wfsl.diagram.rendering import FORMATS, render
    from wfsl.diff.picture import CAPTION, diagram_of_changes

    if (format := out.suffix.lower().removeprefix(".")) not in FORMATS:
        endings = listing([f".{known}" for known in FORMATS], "or")
        raise Refusal(f"cannot tell what to write from the name `{out.name}`; end it with {endings}")
    names = list(comparison.new.workflows | comparison.old.workflows)
    if not names:
        raise Refusal("neither file has a workflow to draw; leave out -o")
    if workflow and workflow not in names:
        raise Refusal(f"neither file has a workflow named `{workflow}`; there is {listing(names)}")
    layout = arrange(diagram_of_changes(comparison, workflow or names[0]))
    save_export(out, render(layout, format, caption=CAPTION), comparison.new)
