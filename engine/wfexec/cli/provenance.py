"""`why`: where a result came from."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

import wfexec
from wfexec.cli.options import file_argument, json_option, store_option
from wfexec.cli.output import print_json, say
from wfexec.cli.wording import pretence_in_words
from wfexec.monitoring.provenance import Origin
from wfsl.values import show

_MOST_BRANCHES, _VALUE_WIDTH = 8, 70


@click.command()
@file_argument
@click.argument("result", metavar="[OUTPUT | TASK | TASK.OUTPUT | PATH]", required=False)
@click.option("--run", "run_id", metavar="RUN", help="Instead of the latest.")
@click.option("--depth", type=click.IntRange(1), default=24, help="How far back to show (default: 24).")
@store_option
@json_option
def why(file: Path, result: str | None, run_id: str | None, depth: int, store: str | None, as_json: bool) -> None:
    """Show where the run's outputs came from, or one result."""
    run = wfexec.open_run(file, run_id, store=store)
    if as_json:
        lineage = run.lineage(result)
        print_json({"run": run.id, "asked": lineage.asked, "origins": list(map(asdict, lineage.origins))})
    else:
        lineage = run.nearest_lineage(result, depth, _MOST_BRANCHES)
        say(*_tree(lineage.origins, lineage.asked, depth), *pretence_in_words(run.status()))


def _tree(origins: list[Origin], roots: int, depth: int) -> Iterator[str]:
    shown: set[int] = set()
    stack: list[tuple[int | str, str, str]] = [(place, "", "") for place in reversed(range(roots))]
    while stack:
        place, lead, margin = stack.pop()
        if isinstance(place, str):
            yield lead + place
            continue
        origin = origins[place]
        line = lead + origin.name + f" = {show(origin.value, _VALUE_WIDTH)}" * origin.has_value
        if place in shown and origin.sources:
            yield f"{line}  (as above)"
            continue
        yield line + f"  ({origin.story})" * bool(origin.story)
        branches: list[int | str] = [*origin.sources[:_MOST_BRANCHES]]
        branches += [f"and {len(origin.sources) - _MOST_BRANCHES:,} more"] * (len(origin.sources) > _MOST_BRANCHES)
        if len(margin) >= 2 * depth and branches:
            branches = ["… (--depth goes further back)"]
        else:
            shown.add(place)
        stack += [
            (branch, margin + ("├ " if later else "└ "), margin + ("│ " if later else "  "))
            for later, branch in enumerate(reversed(branches))
        ]
