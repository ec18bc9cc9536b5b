"""Looks through the earlier runs for the result of a request."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from wfexec.kernel.messages import Event
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprint
from wfexec.reuse.results import Result, RunResults
from wfexec.reuse.validity import Objection
from wfsl.model.paths import without_indices
from wfsl.values import Values, paths_in

ASKED_MORE_OFTEN = Objection("it is asked for more often than before")
_NO_EARLIER_RUN = Objection("there is no earlier run")
_NO_EARLIER_RESULT = Objection("it has no earlier result")


@dataclass(slots=True)
class Decision:
    """What becomes of one request. With no result it really runs, and the objection says why."""

    address: str
    fingerprint: Fingerprint
    result: Result | None = None
    source: RunResults | None = None
    objection: Objection = _NO_EARLIER_RESULT
    refusal: str = ""  # it can neither be taken over nor run again

    def note(self) -> Values:
        data: Values = {"path": self.address, "print": self.fingerprint.key}
        if not (self.result and self.source):
            return data | {"why": self.objection.why}
        values = [getattr(one, "outputs", None) or getattr(one, "values", None) for one in self.result.reports]
        data |= {"run": self.source.run, "files": list(paths_in(values))}
        return data | {"setback": True} if self.result.cure else data


class ResultSearch:
    """The nth request of a kind takes the nth result of it, since a loop may ask the same and get another."""

    def __init__(self, earlier_runs: EarlierRuns, task_exists: Callable[[str], bool], notes: list[Event]) -> None:
        """The `notes` are those of the decisions that this run has taken already."""
        self._earlier_runs = earlier_runs
        self._task_exists = task_exists
        self._asked = Counter((without_indices(one.data["path"]), one.data["print"]) for one in notes)
        self._taken_by_another: Counter[str] = Counter()
        self._renamed = cache(self._results_of_tasks_that_are_gone)

    def find(self, decision: Decision, objection_to: Callable[[Result, RunResults], Objection | None]) -> None:
        """If nothing is found, the reason is how the request differs from the likeliest run that has the task."""
        path, key = without_indices(decision.address), decision.fingerprint.key
        turn = self._asked[path, key]
        self._asked[path, key] += 1
        reason = None
        for run in self._earlier_runs:
            own = run.by_request.get((path, key))
            candidates = own[turn:] if own else self._renamed(run).get(key, [])[self._taken_by_another[key] :]
            objection = objection_to(candidates[0], run) if candidates else None
            if candidates and objection is None:
                if not own:
                    self._taken_by_another[key] += 1
                decision.result = candidates[0]
                decision.source = run
                decision.refusal = ""
                return
            reason = reason or objection or _difference_from(run, decision)
        decision.objection = reason or (_NO_EARLIER_RESULT if self._earlier_runs else _NO_EARLIER_RUN)

    def _results_of_tasks_that_are_gone(self, run: RunResults) -> dict[str, list[Result]]:
        """They are there for any task, so that renaming one loses nothing."""
        found: dict[str, list[Result]] = {}
        for (path, key), results in run.by_request.items():
            if not self._task_exists(path):
                found.setdefault(key, []).extend(results)
        return {key: sorted(results, key=lambda result: result.order) for key, results in found.items()}


def _difference_from(run: RunResults, decision: Decision) -> Objection | None:
    old = run.by_address.get(decision.address)
    request = without_indices(decision.address), decision.fingerprint.key
    if request in run.failed and request not in run.by_request:
        return Objection(f"it failed in run {run.run}")
    if request in run.declined:
        return Objection(f"it was declined in run {run.run}")
    if old is None and decision.address in run.unfinished:
        return Objection(f"run {run.run} has not finished it")
    if old is None:
        return Objection("it is a new copy") if without_indices(decision.address) in run.by_address else None
    difference = decision.fingerprint.difference_from(old.fingerprint)
    return Objection(difference) if difference else ASKED_MORE_OFTEN
