"""Tells which runs hold a workflow's only current results, so that cleaning takes none of them unasked."""

from collections import Counter, defaultdict

from sqlalchemy import func, select

from wfexec.history.run import Run
from wfexec.kernel.messages import Phase
from wfexec.store import schema, task_paths
from wfexec.store.stored_run import StoredRun

_EVENTS = schema.events.c


def holders_of_current_results(stored_runs: list[StoredRun]) -> dict[str, str]:
    """Returns the runs whose results no later run has replaced, each with the reason in words, by their ids.

    They are the latest run of each workflow that is done, and any later one that got further with some task than the
    runs after it. A run with stand-ins replaces nothing. The runs must be given oldest first.
    """
    reasons: dict[str, str] = {}
    finished_workflows: set[str] = set()
    later_successes: dict[str, Counter[str]] = defaultdict(Counter)  # by workflow
    for stored_run in reversed(stored_runs):
        if stored_run.workflow in finished_workflows or Run(stored_run).stand_ins:
            continue
        if stored_run.stored_state() == "done":
            finished_workflows.add(stored_run.workflow)
            reasons[stored_run.id] = f"it has the only current results of `{stored_run.workflow}`"
            continue
        successes = _successes_of(stored_run)
        if further := successes - later_successes[stored_run.workflow]:
            reasons[stored_run.id] = f"it has the only current results of the task `{next(iter(further))}`"
        later_successes[stored_run.workflow] |= successes
    return reasons


def _successes_of(stored_run: StoredRun) -> Counter[str]:
    is_success = (_EVENTS.run == stored_run.number) & (_EVENTS.kind == "state") & (_EVENTS.phase == Phase.SUCCEEDED)
    query = select(_EVENTS.task, func.count()).where(is_success).group_by(_EVENTS.task).order_by(func.min(_EVENTS.seq))
    return Counter({task_paths.unpacked(task): count for task, count in stored_run.database.fetch_rows(query)})
