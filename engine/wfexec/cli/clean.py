"""`clean`: frees old runs."""

import time
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import print_json, say
from wfexec.inputs import read_input
from wfexec.refusal import Refusal, about
from wfexec.store import cleaning
from wfexec.store.catalogue import Catalogue
from wfexec.store.record import Record
from wfsl.problems import counted, short_path
from wfsl.syntax.literals import spell_size
from wfsl.types import DURATION


@click.command()
@file_argument
@run_argument
@click.option("--older-than", "age", metavar="AGE", help="Every run that ended longer ago than this, such as 30d.")
@click.option("--dry-run", "is_dry", is_flag=True, help="Say what would go, and remove nothing.")
@store_option
@json_option
def clean(file: Path, run_id: str | None, age: str | None, is_dry: bool, store: str | None, as_json: bool) -> None:
    """Remove runs that have ended, with their files. Files that another run uses are kept."""
    if run_id is None and age is None:
        raise Refusal("say what is to go: name a run, or add --older-than 30d")
    catalogue = Catalogue(file, store)
    wanted = catalogue.all() if run_id is None else [catalogue.find(run_id)]
    limit = None if age is None else time.time() - _seconds(age)

    def choose() -> list[Record]:
        left = catalogue.numbers()
        found = [record for record in wanted if record.number in left]
        return [record for record in found if limit is None or _last_moment(record) <= limit]

    done = cleaning.Cleaning([], {}, [], 0)
    if catalogue.database.is_ready():
        with catalogue.database.explained():
            done = cleaning.clean(catalogue.database, choose, is_dry)
    if run_id and done.spared:
        raise Refusal(f"run {wanted[0].id} is not removed: {done.spared[wanted[0].id]}")
    if as_json:
        fields = {
            "removed": done.removed,
            "spared": done.spared,
            "kept": list(map(str, done.kept)),
            "bytes": done.freed,
        }
        print_json(fields | {"dry_run": is_dry})
        return
    say(*(f"{'would remove' if is_dry else 'removed'} {run}" for run in done.removed))
    say(*(f"spared {run}: {reason}" for run, reason in done.spared.items()))
    say(*(f"kept {short_path(path)}, which another run uses" for path in done.kept))
    freed = f"{counted(len(done.removed), 'run')} and {spell_size(done.freed)} of files"
    say(f"this would free {freed}" if is_dry else f"freed {freed}")


def _seconds(age: str) -> float:
    with about("--older-than"):
        seconds: float = read_input(age, DURATION, Path.cwd())
        if seconds < 0 or (seconds and not age.rstrip()[-1].isalpha()):
            raise Refusal(f"`{age}` could be misread; write an age with its unit, such as 30d or 12h")
    return seconds


def _last_moment(record: Record) -> float:
    return record.started + max((event.time for event in record.page(record.latest_seq() - 1, 1)), default=0)
