"""Tells which runs hold a workflow's only current results, so that cleaning takes none of them unasked."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy import func, select

from wfexec.history.run import Run
from wfexec.kernel.messages import Phase
from wfexec.store import schema, task_paths
from wfexec.store.stored_run import StoredRun

_EVENTS = schema.events.c


class _Subject(NamedTuple):
    """What a run's results are about."""

    workflow: str
    row: str  # the inputs as text, if the run is a row of a table of cases


def holders_of_current_results(stored_runs: list[StoredRun]) -> dict[str, str]:
    """Returns the runs whose results no later run has replaced, each with the reason in words, by their ids.

    They are the latest run of each workflow that is done, and any later one that got further with some task than the
    runs after it. A row of a table of cases is replaced only by a row with the same inputs. A run with stand-ins
    replaces nothing. The runs must be given oldest first.
    """
    reasons: dict[str, str] = {}
    finished: set[_Subject] = set()
    later_successes: dict[_Subject, Counter[str]] = defaultdict(Counter)
    for stored_run in reversed(stored_runs):
        subject = _subject_of(stored_run)
        if subject in finished or Run(stored_run).stand_ins:
            continue
        if stored_run.stored_state() == "done":
            finished.add(subject)
            what = "its row of `--cases`" if subject.row else f"`{subject.workflow}`"
            reasons[stored_run.id] = f"it has the only current results of {what}"
            continue
        successes = _successes_of(stored_run)
        if further := successes - later_successes[subject]:
            reasons[stored_run.id] = f"it has the only current results of the task `{next(iter(further))}`"
        later_successes[subject] |= successes
    return reasons


def _subject_of(stored_run: StoredRun) -> _Subject:
    row = repr(sorted(stored_run.setup().inputs.items())) if stored_run.options().table_id else ""
    return _Subject(stored_run.workflow, row)


def _successes_of(stored_run: StoredRun) -> Counter[str]:
    is_success = (_EVENTS.run == stored_run.number) & (_EVENTS.kind == "state") & (_EVENTS.phase == Phase.SUCCEEDED)
    query = select(_EVENTS.task, func.count()).where(is_success).group_by(_EVENTS.task).order_by(func.min(_EVENTS.seq))
    return Counter({task_paths.unpacked(task): count for task, count in stored_run.database.fetch_rows(query)})
