"""Checks that a person's earlier answer still holds for the same question in a new run."""

from collections import Counter
from collections.abc import Callable

from wfexec.dependencies.digests import MISSING, FileHasher
from wfexec.dependencies.targets import ANY_TABLE, FileTarget, is_inside
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.results import EarlierResult, RunResults
from wfexec.reuse.validity import ANOTHER_ROW, Objection
from wfsl.model.paths import without_indices


class AnswerChecker:
    def __init__(
        self, earlier_runs: EarlierRuns, own_results: RunResults, hasher: FileHasher, task_exists: Callable[[str], bool]
    ) -> None:
        """The `own_results` are those of the new run so far."""
        self._earlier_runs = earlier_runs
        self._own_results = own_results
        self._hasher = hasher
        self._task_exists = task_exists

    def objection_to(self, answer: EarlierResult, run: RunResults) -> Objection | None:
        if not run.is_tracked:
            return Objection("its answer is from an earlier release, which did not record all the work before it")
        if self._earlier_runs.belongs_to_another_row(answer, run):
            return ANOTHER_ROW
        for later in self._earlier_runs.latest_after(run):
            if (without_indices(answer.address), answer.fingerprint.key) in later.declined:
                return Objection(f"it was declined in run {later.run}")
        for path, digest in run.answer_files.get(answer.order, {}).items():
            if self._hasher.digest_path(path) != digest:
                return Objection(f"{FileTarget(path)}, which was given as the answer, has changed")
        for path, digest in run.watched_files.get(answer.order, {}).items():
            if is_inside(path, self._hasher.runs_folder) and self._hasher.digest_path(path) not in (digest, MISSING):
                return Objection(f"{FileTarget(path)} was edited after it was shown")
        why = _change_before_answer(answer, run, self._own_results, self._task_exists)
        why = why or _change_that_used_up(answer, [run, *self._earlier_runs.latest_after(run)])
        return Objection(why) if why else None


def _change_before_answer(
    answer: EarlierResult, old: RunResults, new: RunResults, exists: Callable[[str], bool]
) -> str | None:
    """Returns why an answer no longer holds. It holds only for the same inputs of the run, and after the same work."""
    if not (old.inputs and new.inputs):
        return "the run's inputs were not recorded"
    if difference := new.inputs.difference_from(old.inputs):
        return difference.replace("its input", "the run's input")
    if old.variables != new.variables:
        return "the workflow's variables have changed"
    done_then: dict[str, list[str]] = {}
    for address, digest in old.succeeded:
        done_then.setdefault(address, []).append(digest)
    counts = Counter[str]()
    for address, digest in new.succeeded:
        if done_then.get(address, [])[counts[address] : counts[address] + 1] != [digest]:
            return f"`{address}`, which comes before it, has changed"
        counts[address] += 1
    # Work on another branch may simply not have ended yet.
    is_alone = all(f"{answer.address}/".startswith(f"{address}/") for address in new.unfinished)
    for address, count in Counter(address for address, _ in old.succeeded[: answer.earlier_work]).items():
        if counts[address] < count and (is_alone or not exists(without_indices(address))):
            return f"`{address}` came before it, and now does not"
    return None


def _change_that_used_up(answer: EarlierResult, runs: list[RunResults]) -> str | None:
    """Returns why an answer is spent, if in one of these runs it led to a change of the very rows that it picks.

    Such a change is made again under `--reuse`, and any rows that it finds then are ones that nobody has approved.
    """
    request = without_indices(answer.address), answer.fingerprint.key
    for run in (run for run in runs if request in run.by_request):
        before = {address for address, _ in run.succeeded[: run.by_request[request][0].earlier_work]}
        attempts = (attempt for attempt in run.side_effect_attempts if attempt[0].task not in before)
        changes = [(launch, report.change) for launch, report in attempts if report.change]
        filled = {table for _, change in changes for table in change.filled}
        for launch, change in changes:
            picked = change.tables.intersection(change.works_on if change.is_derived else ())
            if not launch.inputs:  # a deletion that only makes room for a load does not count
                picked |= set(change.emptied) - filled - {ANY_TABLE}
            if picked := picked.difference(change.cleared):
                done = f"`{launch.task}` changed rows of the table {min(picked)} after that answer"
                return f"{done}, and may find other rows now"
    return None
