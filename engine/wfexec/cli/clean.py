"""`wfexec clean`, which removes old runs."""

import time
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import print_json, print_stdout
from wfexec.errors import Refusal, refusals_about
from wfexec.history.current_results import holders_of_current_results
from wfexec.inputs import parse_input
from wfexec.reuse.change_records import holders_of_side_effects
from wfexec.store import cleaning
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import ENDED, StoredRun
from wfsl.problems import counted, short_path
from wfsl.syntax.literals import format_size
from wfsl.types import DURATION


@click.command()
@file_argument
@run_argument
@click.option("--older-than", "age", metavar="AGE", help="Remove the runs that ended this long ago, such as 30d.")
@click.option(
    "--keep-latest",
    "latest_count",
    type=click.IntRange(0),
    metavar="N",
    help="Remove all but the latest N runs, and those that have the only current results.",
)
@click.option(
    "--forget-side-effects",
    "forgets_side_effects",
    is_flag=True,
    help="Also remove the runs that have the only record of an insert or a POST.",
)
@click.option("--dry-run", "is_dry", is_flag=True, help="Show what would be removed, and remove nothing.")
@store_option
@json_option
def clean(
    file: Path,
    run_id: str | None,
    age: str | None,
    latest_count: int | None,
    forgets_side_effects: bool,
    is_dry: bool,
    store: str | None,
    as_json: bool,
) -> None:
    """Remove runs that have ended, with their files. Files that another run uses are kept."""
    if run_id is None and age is None and latest_count is None:
        raise Refusal("say which runs to remove: name a run, or add --keep-latest 3 or --older-than 30d")
    if run_id is not None and latest_count is not None:
        raise Refusal(
            "--keep-latest chooses among all the runs, so it cannot go with a run's id; leave one of them out"
        )
    repository = RunRepository(file, store)
    wanted = repository.all() if run_id is None else [repository.find(run_id)]
    limit = None if age is None else time.time() - _parse_age(age)
    current: dict[str, str] = {}  # the runs that are spared for their results, each with the reason

    def choose() -> list[StoredRun]:
        left = repository.numbers()
        found = [stored for stored in wanted if stored.number in left]
        early = found[: max(0, len(found) - (latest_count or 0))]
        chosen = [stored for stored in early if limit is None or stored.time_of_latest_event() <= limit]
        if latest_count is not None:
            reasons = holders_of_current_results(found)
            ended = (stored.id for stored in chosen if stored.id in reasons and stored.stored_state() in ENDED)
            current.update({run: f"{reasons[run]}; name the run to remove it" for run in ended})
        chosen = [stored for stored in chosen if stored.id not in current]
        if run_id is None and not forgets_side_effects:
            leaving = [stored for stored in chosen if stored.stored_state() in ENDED]
            reasons = holders_of_side_effects([stored for stored in found if stored not in leaving], leaving)
            current.update({run: f"{why}; --forget-side-effects removes it" for run, why in reasons.items()})
        return [stored for stored in chosen if stored.id not in current]

    result = cleaning.CleaningResult([], {}, [], 0)
    if repository.database.is_ready():
        with repository.database.translating_errors():
            result = cleaning.clean(repository.database, choose, is_dry)
    if run_id and result.spared:
        raise Refusal(f"run {wanted[0].id} is not removed: {result.spared[wanted[0].id]}")
    spared = current | result.spared
    if as_json:
        kept = list(map(str, result.kept))
        print_json(
            {"removed": result.removed, "spared": spared, "kept": kept, "bytes": result.freed, "dry_run": is_dry}
        )
        return
    print_stdout(*(f"{'would remove' if is_dry else 'removed'} {run}" for run in result.removed))
    print_stdout(*(f"spared {run}: {reason}" for run, reason in spared.items()))
    print_stdout(*(f"kept {short_path(path)}, which another run uses" for path in result.kept))
    freed = f"{counted(len(result.removed), 'run')} and {format_size(result.freed)} of files"
    print_stdout(f"this would free {freed}" if is_dry else f"freed {freed}")


def _parse_age(age: str) -> float:
    with refusals_about("--older-than"):
        seconds: float = parse_input(age, DURATION, Path.cwd())
        if seconds < 0 or (seconds and not age.rstrip()[-1].isalpha()):
            raise Refusal(f"`{age}` could be misread; write an age with its unit, such as 30d or 12h")
    return seconds
