"""Looks through the earlier runs for the result of a request."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from wfexec.kernel.messages import Event
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprint
from wfexec.reuse.moved_inputs import moved_along
from wfexec.reuse.playback import origin_of
from wfexec.reuse.results import EarlierResult, RunResults
from wfexec.reuse.validity import Objection
from wfsl.model.paths import without_indices
from wfsl.values import Values, paths_in

ASKED_MORE_OFTEN = Objection("it runs with these inputs more often than in the earlier run")
NO_EARLIER_RUN = Objection("there is no earlier run")
_NO_EARLIER_RESULT = Objection("it has no earlier result")


@dataclass(slots=True)
class ReuseDecision:
    """The decision on one request. If there is no `result`, the task runs, and the `objection` says why."""

    address: str
    fingerprint: Fingerprint
    result: EarlierResult | None = None
    source: RunResults | None = None
    objection: Objection = _NO_EARLIER_RESULT
    refusal: str = ""  # why it can be neither reused nor run again
    title: str = ""  # as in `Launch`
    occurrence: int | None = None  # how many equal requests have come before it in this run
    absent: dict[str, str] = field(default_factory=dict)  # the digests of the result's removed temporary files
    links: dict[str, str] = field(default_factory=dict)  # the new places of the result's files, if they have any

    def note(self) -> Values:
        """Returns the data of the `reuse` event that records this decision."""
        data: Values = {"path": self.address, "print": self.fingerprint.key}
        data |= {"title": self.title} if self.title else {}
        if not (self.result and self.source):
            return data | {"why": self.objection.why}
        values = [getattr(report, "outputs", None) or getattr(report, "values", None) for report in self.result.reports]
        data |= {"run": self.source.run, "files": [moved_along(path, self.links) for path in paths_in(values)]}
        if (origin := origin_of(self.result, self.source.run)) != self.source.run:
            data["origin"] = origin
        data |= {"absent": self.absent} if self.absent else {}
        return data | {"setback": True} if self.result.repaired_result else data


class ResultSearch:
    """Matches the nth of several equal requests to their nth result, since a loop may get another answer each time."""

    def __init__(self, earlier_runs: EarlierRuns, task_exists: Callable[[str], bool], notes: list[Event]) -> None:
        """The `notes` are the events for the decisions that this run has already made."""
        self._earlier_runs = earlier_runs
        self._task_exists = task_exists
        self._request_counts = Counter((without_indices(note.data["path"]), note.data["print"]) for note in notes)
        self._reused_after_renaming: Counter[str] = Counter()
        self._renamed = cache(self._results_of_removed_tasks)

    def find(
        self,
        decision: ReuseDecision,
        objection_to: Callable[[EarlierResult, RunResults], Objection | None],
        follows_renaming: bool = True,
    ) -> None:
        """Sets the decision's result if there is one that `objection_to` accepts.

        Otherwise it sets the first objection, or how the request differs from the most similar run that has the task.
        A question never `follows_renaming`, since a task of another name may be put to another person.
        """
        path = without_indices(decision.address)
        key = decision.fingerprint.key
        if decision.occurrence is None:  # a decision is made again after a wait for another run
            decision.occurrence = self._request_counts[path, key]
            self._request_counts[path, key] += 1
        occurrence = decision.occurrence
        reason: Objection | None = None

        def has_reason() -> bool:
            return reason is not None

        for run in self._earlier_runs.that_may_hold(key, has_reason):
            own = run.by_request.get((path, key))
            renamed = self._renamed(run).get(key, []) if follows_renaming and not own else []
            candidates = own[occurrence:] if own else renamed[self._reused_after_renaming[key] :]
            objection = objection_to(candidates[0], run) if candidates else None
            if candidates and objection is None:
                if not own:
                    self._reused_after_renaming[key] += 1
                decision.result = candidates[0]
                decision.source = run
                decision.refusal = ""
                return
            reason = reason or objection or _difference_from(run, decision)
        decision.objection = reason or (_NO_EARLIER_RESULT if self._earlier_runs else NO_EARLIER_RUN)

    def _results_of_removed_tasks(self, run: RunResults) -> dict[str, list[EarlierResult]]:
        """Returns the results of tasks that no longer exist.

        Any task may reuse them, so that renaming loses nothing.
        """
        found: dict[str, list[EarlierResult]] = {}
        for (path, key), results in run.by_request.items():
            if not self._task_exists(path):
                found.setdefault(key, []).extend(results)
        return {key: sorted(results, key=lambda result: result.order) for key, results in found.items()}


def _difference_from(run: RunResults, decision: ReuseDecision) -> Objection | None:
    old = run.by_title.get(decision.title) if decision.title else run.by_address.get(decision.address)
    # The name of a copy may depend on which other items there are.
    old = old or run.by_inputs.get((without_indices(decision.address), *decision.fingerprint.inputs.items()))
    request = without_indices(decision.address), decision.fingerprint.key
    if request in run.failed and request not in run.by_request:
        return Objection(f"it failed in run {run.run}")
    if request in run.declined:
        return Objection(f"it was declined in run {run.run}")
    if old is None and {decision.address, without_indices(decision.address)}.intersection(run.unfinished):
        return Objection(f"run {run.run} has not finished it")
    if old is None:
        is_a_copy = without_indices(decision.address) in run.by_address
        return Objection(f"run {run.run} has no result for this item of its `for each`") if is_a_copy else None
    difference = decision.fingerprint.difference_from(old.fingerprint)
    return Objection(difference) if difference else ASKED_MORE_OFTEN
