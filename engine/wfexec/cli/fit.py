"""`fit`: stand-ins that match what real runs have done, offered as an edit."""

import difflib
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option, store_option
from wfexec.cli.output import in_columns, indented, print_json, say
from wfexec.fitting import fits
from wfexec.fitting.fits import Fit, apply_fits
from wfexec.refusal import Refusal
from wfexec.store.catalogue import Catalogue
from wfexec.writing.guard import edit_in_place
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.reading.files import read_text
from wfsl.syntax.literals import spell_duration

_HEADINGS = ("task", "attempts", "runs", "failed", "timed out", "mean", "median", "95%")


@click.command()
@file_argument
@click.option("--task", "tasks", metavar="NAME", multiple=True, help="Only this task, or WORKFLOW.TASK. Repeatable.")
@click.option("--apply", "applies", is_flag=True, help="Write the edit to the file.")
@store_option
@json_option
def fit(file: Path, tasks: tuple[str, ...], applies: bool, store: str | None, as_json: bool) -> None:
    """Fit `takes` and `fails` to the file's real runs, and show them as an edit."""
    name = short_path(file)
    if not (found := fits.fit(file, store=store)):
        raise Refusal(f"there is nothing to fit: {_why_nothing(Catalogue(file, store))}")
    found = _chosen(found, tasks) if tasks else found
    text = read_text(file)  # only now, so that an edit made while the runs were read is kept
    edited = apply_fits(text, file, found)
    diff = list(difflib.unified_diff(text.splitlines(), edited.splitlines(), name, name, lineterm=""))
    if applies and diff:
        edit_in_place(file, text, edited)
    if as_json:
        print_json(
            {"fits": [one.to_json() for one in found], "diff": "\n".join(diff), "applied": applies and bool(diff)}
        )
        return
    say(*in_columns([_HEADINGS, *map(_row, found)]))
    for one in found:
        offer = "; ".join([*[f"takes {one.takes}"] * bool(one.takes), *one.fails])
        say("", f"{one.title}: {offer or 'no offer'}", *indented([one.note] if one.note else []))
    if diff:
        say("", *diff, "", f"`{name}` is changed." if applies else "Nothing is changed; add --apply to write this.")
    else:
        say("", f"There is nothing to change in `{name}`.")


def _why_nothing(catalogue: Catalogue) -> str:
    name = short_path(catalogue.file)
    if not catalogue.all():
        return f"`{name}` has no runs in `{catalogue.database.name}`; run it for real first"
    others = "stand-ins, reused results, injected faults and interrupted attempts do not count"
    return f"no task that `{name}` has now has really run a program or asked a person; {others}"


def _chosen(found: list[Fit], tasks: tuple[str, ...]) -> list[Fit]:
    known = dict.fromkeys(name for one in found for name in _names(one))
    for task in tasks:
        if task not in known:
            hint = did_you_mean(task, known) or f"there are some of {listing(dict.fromkeys(one.task for one in found))}"
            raise Refusal(f"there are no real attempts of a task `{task}`; {hint}")
    return [one for one in found if not set(_names(one)).isdisjoint(tasks)]


def _names(one: Fit) -> tuple[str, str]:
    return one.task, f"{one.workflow}.{one.task}"


def _row(one: Fit) -> list[str]:
    counts = [f"{count:,}" for count in (one.attempts, one.runs, one.failed, one.timed_out)]
    return [
        one.title,
        *counts,
        *("" if time is None else spell_duration(time) for time in (one.mean, one.p50, one.p95)),
    ]
