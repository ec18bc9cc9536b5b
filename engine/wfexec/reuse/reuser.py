"""Stands between the kernel and the sites, and answers a launch or a question with an earlier run's result.

The kernel takes that as it would any other, so today's checks and rules apply to it.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from wfexec.dependencies.changes import request_of
from wfexec.dependencies.digests import UNKNOWN, FileHasher
from wfexec.dependencies.launch_files import files_by_content
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import Target
from wfexec.kernel.messages import (
    Answered,
    Effect,
    Event,
    Fault,
    Faulted,
    Finished,
    Halt,
    Input,
    Launch,
    Proceed,
)
from wfexec.refusal import Refusal
from wfexec.reuse.earlier_runs import ChangeIndex
from wfexec.reuse.effects import UndoneEffects, later_undoing_of
from wfexec.reuse.fingerprints import Fingerprint, Fingerprinter
from wfexec.reuse.playback import moved_files, origin_of, played
from wfexec.reuse.results import Result, RunResults, summary_of
from wfexec.reuse.validity import Validator, change_before_answer
from wfexec.store.record import Record
from wfexec.task_paths import require_task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values, paths_in


@dataclass(slots=True)
class Decision:
    """What becomes of one request. With no result it really runs, for the reason `why`."""

    address: str
    fingerprint: Fingerprint
    result: Result | None = None
    source: RunResults | None = None
    why: str = ""
    refusal: str = ""  # it can neither be taken over nor run again

    def note(self) -> Values:
        data: Values = {"path": self.address, "print": self.fingerprint.key}
        if not (self.result and self.source):
            return data | {"why": self.why}
        values = [getattr(one, "outputs", None) or getattr(one, "values", None) for one in self.result.reports]
        data |= {"run": self.source.run, "files": list(paths_in(values))}
        return data | {"setback": True} if self.result.cure else data


class Reuser:
    def __init__(
        self, record: Record, program: Program, likely: list[str], runs: list[Record], asked_at: float
    ) -> None:
        """Each of the `likely` runs is read only if those before it lack something. Changes are sought in all `runs`.

        A run that began after this one was `asked_at` is another row of the same table, and so another request.
        """
        self._record = record
        self._program = program
        known = {one.id: one for one in runs if one.number < record.number}
        self._earlier = [known[run] for run in likely if run in known]
        self._siblings = {one.id for one in known.values() if one.started >= asked_at}
        self._changes = ChangeIndex(list(known.values()))
        self._runs_folder = str(record.database.runs_folder)
        self._hasher = FileHasher(self._runs_folder)
        self._validator = Validator(self._hasher)
        self._fingerprinter = Fingerprinter()
        self._undone = UndoneEffects()
        self._results_of = cache(_results_of)
        self._exists = cache(self._has_task)
        self._renamed = cache(self._results_of_tasks_that_are_gone)
        asks_people = any(operation.kind == "human" for task in program.all_tasks for operation in task.operations)
        self._own = RunResults.replayed(record) if asks_people else None
        # The nth request of a kind takes the nth result of it, since a loop may ask the same and get another.
        notes = list(record.events(kinds=["reuse"]))
        self._asked = Counter((without_indices(one.data["path"]), one.data["print"]) for one in notes)
        self._taken_by_another: Counter[str] = Counter()
        self._told_of: set[str] = set()
        self._commits: dict[str, str] = {}  # by workflow instance, a two-phase task that was taken over
        self._running: dict[int, Launch] = {}
        self._playing: dict[int, Iterator[Input]] = {}
        for launch, report in (self._own or RunResults.replayed(record)).carried_out if notes else ():
            self._undone.note(launch, report)

    def intercept(
        self, message: Input, events: list[Event], effects: list[Effect]
    ) -> tuple[list[Effect], list[Event], list[Input]]:
        """Gives the effects that are left to the sites, a note on each request, and the inputs in place of the rest."""
        if isinstance(message, Finished) and (launch := self._running.pop(message.key, None)):
            self._undone.note(launch, message)
        if self._own:
            self._own.take_notes(events)
            self._own.follow(message, events, effects)
        notes = self._decide_launches(events, effects)
        left, inputs = list[Effect](), list[Input]()
        for effect in effects:
            if not isinstance(effect, Launch | Proceed | Halt) or effect.key not in self._playing:
                left.append(effect)
                continue
            stopped = Faulted(effect.key, Fault("lost", "it was stopped"))
            inputs.append(stopped if isinstance(effect, Halt) else next(self._playing[effect.key]))
            if isinstance(inputs[-1], Finished | Faulted):
                del self._playing[effect.key]
        for event in (event for event in events if event.kind == "question" and "fault" not in event.data):
            decision = self._for_question(event.data)
            notes.append(replace(event, kind="reuse", phase=None, data=decision.note()))
            if decision.result and decision.source and isinstance(answer := decision.result.reports[0], Answered):
                origin = origin_of(decision.result, decision.source.run)
                inputs.append(replace(answer, question=event.data["question"], at=None, origin=origin))
        return left, notes, inputs

    # ---- Launches

    def _decide_launches(self, events: list[Event], effects: list[Effect]) -> list[Event]:
        launches = [one for one in effects if isinstance(one, Launch) and not (one.settles or one.is_stand_in)]
        decisions = {launch.key: self._for_launch(launch) for launch in launches}
        self._keep_commits_together([decisions[launch.key] for launch in launches if launch.prepares])
        attempts = {event.data["key"]: event for event in events if event.kind == "attempt"}
        notes: list[Event] = []
        for launch in launches:
            decision, attempt = decisions[launch.key], attempts.get(launch.key)
            if not decision.result:
                decision.refusal = decision.refusal or self._undone.missing_rows_for(launch)
            self._running[launch.key] = launch
            if decision.refusal:
                advice = "to do it all again, run without --reuse"
                self._playing[launch.key] = iter(
                    [Faulted(launch.key, Fault("rejected", f"{decision.refusal}; {advice}"))]
                )
            elif decision.result and decision.source:
                self._undone.note_taken_over(decision.result, decision.source)
                self._playing[launch.key] = played(decision.result, decision.source, launch, self._hasher)
            else:
                self._remove_stale_side_files(launch)
            if attempt and not decision.refusal:
                notes += replace(attempt, kind="reuse", data=decision.note()), *self._warnings(decision, attempt.time)
        return notes

    def _for_launch(self, launch: Launch) -> Decision:
        digests = {path: self._hasher.of_path(path) for path in files_by_content(launch) if path}
        decision = Decision(launch.task, self._fingerprinter.of_launch(launch, digests))
        if unreadable := [path for path, digest in digests.items() if digest == UNKNOWN]:
            decision.why = f"{Target(unreadable[0])} cannot be read, or is too large to compare"
        elif launch.emitted:
            decision.why = "it has emitted values already"
        else:
            makers = self._changes.runs_by_request.get(request_of(launch), []) if self._changes.runs_by_request else []
            self._earlier += (record for record in dict.fromkeys(makers) if record not in self._earlier)
            self._find(decision, partial(self._objection_to_attempt, launch, decision))
            if makers and not decision.result:
                self._note_repetition(launch, decision, makers)
        # A database that a step has changed is on record with no digest, since its own change would differ.
        databases = {path: "" for path in digests if is_sqlite_file(path)} if not decision.result else {}
        if databases and not launch.actor:
            as_changed = Decision(launch.task, self._fingerprinter.of_launch(launch, digests | databases))
            self._find(as_changed, partial(self._objection_to_attempt, launch, as_changed))
            return as_changed if as_changed.result else decision
        return decision

    def _note_repetition(self, launch: Launch, decision: Decision, makers: list[Record]) -> None:
        """The same was asked before, of other code or for other outputs."""
        for run in (self._results_of(record) for record in makers if record.id not in self._siblings):
            result = run.requests.get((without_indices(launch.task), request_of(launch)))
            if not (result and isinstance(report := result.reports[-1], Finished)) or "overwrites" in report.change:
                continue
            old, new = result.fingerprint, decision.fingerprint
            is_only_declared_otherwise = old.request == new.request and old.operation != new.operation
            if is_only_declared_otherwise and not self._undone.undoing_of(launch, report):
                cause = f"its outputs have changed, and to get them would change {report.effect} a second time"
                decision.refusal = cause if launch.kind in ("sql", "http") else decision.refusal
            elif decision.why.startswith("its code"):
                decision.why += f", so it may change {report.effect} again, as it did in run {run.run}"
            return

    def _objection_to_attempt(self, launch: Launch, decision: Decision, result: Result, run: RunResults) -> str | None:
        report = result.reports[-1]
        assert isinstance(report, Finished | Faulted)
        effect = report.effect if isinstance(report, Finished) else ""
        if not (run.is_tracked or effect):
            return "its result is of an earlier release, which did not record all that it used"
        moved = moved_files(report, launch)
        for used in filter(None, (report, result.cure)):
            if change := self._validator.change_in(used, run.code.get(used.code), launch, moved):
                return change
        if isinstance(report, Finished) and effect:
            if self._belongs_to_another_row(result, run):
                return "it is a request of its own"
            if undoing := (
                self._undone.change_in_data_of(launch, report, run)
                or self._undone.undoing_of(launch, report)
                or later_undoing_of(result, report, run)
                or self._overwriting_of(result, report, run)
                or self._loss_of_database(report, run)
            ):
                return undoing
        elif doubt := report.doubt or (result.cure and result.cure.doubt):
            return doubt
        for used in filter(None, (report, result.cure)):
            if change := self._validator.change_in_variables(used, launch):
                # A script's secret may be a new token for the same request, or the way to another service.
                if effect and launch.kind not in ("sql", "http") and change.startswith("the secret"):
                    decision.refusal = f"{change}, so it cannot be told whether it has changed {effect} in this way"
                return change
        damage = self._validator.damage_in((result.cure or report).made, self._runs_folder)
        if damage and effect and damage.startswith("its output"):
            decision.refusal = f"{damage}, and to make it again would change {effect} a second time"
        return damage

    def _belongs_to_another_row(self, result: Result, run: RunResults) -> bool:
        """Each change and each answer serves only one of several equal rows of a table."""
        if run.run in self._siblings:
            return True
        request = without_indices(result.address), result.fingerprint.key
        rows = (self._results_of(record) for record in self._earlier if record.id in self._siblings)
        taken = (one for row in rows for one in row.by_request.get(request, ()))
        return any(origin_of(one, "") == origin_of(result, run.run) for one in taken)

    def _overwriting_of(self, result: Result, report: Finished, run: RunResults) -> str | None:
        """An update or a PUT counts as done only until the same task sets the same thing to something else."""
        if not (overwritten := report.change.get("overwrites")):
            return None
        number = self._number_of(run)
        for record in sorted(self._earlier, key=lambda record: -record.number):
            if record.number > number:
                rivals = self._results_of(record).overwritten.get((without_indices(result.address), overwritten))
                if rivals:
                    return None if summary_of(result) in rivals else f"run {record.id} has since overwritten its change"
        return None

    def _loss_of_database(self, report: Finished, run: RunResults) -> str | None:
        for target in map(Target.from_key, report.made):
            maker = self._changes.makers_of_databases.get(target.path)
            if maker and maker.number > self._number_of(run):
                return f"its database was gone, and run {maker.id} made a new one"
        return None

    def _number_of(self, run: RunResults) -> int:
        return next(record.number for record in self._earlier if record.id == run.run)

    def _remove_stale_side_files(self, launch: Launch) -> None:
        """What this task once put beside an earlier output, such as an index, must not pass for its work of today."""
        folders = {os.path.dirname(path) for path in launch.made_earlier}
        for run in map(self._results_of, self._earlier) if folders else ():
            for address, paths in run.side_files.items():
                if address == launch.task or not self._exists(without_indices(address)):
                    for path in (path for path in paths if os.path.dirname(path) in folders):
                        with suppress(OSError):
                            os.unlink(path)

    def _keep_commits_together(self, decisions: list[Decision]) -> None:
        """Of the tasks that commit together, all are taken over or none is."""
        for instance in dict.fromkeys(one.address.rpartition("/")[0] for one in decisions):
            together = [one for one in decisions if one.address.rpartition("/")[0] == instance]
            afresh = [one for one in together if one.result is None]
            if not afresh:
                self._commits[instance] = together[0].address
            elif len(together) == 1 and instance in self._commits:
                afresh[0].refusal = f"it commits together with `{self._commits[instance]}`, which was taken over"
            else:
                for one in (one for one in together if one.result):
                    one.result, one.why = None, f"it commits together with `{afresh[0].address}`, which runs again"

    def _warnings(self, decision: Decision, time: float) -> Iterator[Event]:
        effect = getattr(decision.result.reports[-1], "effect", "") if decision.result else ""
        if effect and decision.source and (task := without_indices(decision.address)) not in self._told_of:
            self._told_of.add(task)
            message = f"`{task}` changed {effect} in run {decision.source.run}, and was not done twice for that request"
            yield Event(time, "warning", data={"message": message})

    # ---- Questions

    def _for_question(self, data: Values) -> Decision:
        assert self._own
        decision = Decision(data["path"], self._own.fingerprint_of_question(data))
        self._find(decision, self._objection_to_answer)
        return decision

    def _objection_to_answer(self, answer: Result, run: RunResults) -> str | None:
        assert self._own
        if not run.is_tracked:
            return "its answer is of an earlier release, which did not record all the work before it"
        if self._belongs_to_another_row(answer, run):
            return "it is a request of its own"
        for path, digest in run.answer_files.get(answer.order, {}).items():
            if self._hasher.of_path(path) != digest:
                return f"{Target(path)}, which was given as the answer, has changed"
        return change_before_answer(answer, run, self._own, self._exists)

    # ---- Searching

    def _find(self, decision: Decision, objection_to: Callable[[Result, RunResults], str | None]) -> None:
        """If nothing is found, the reason is how the request differs from the likeliest run that has the task."""
        path, key = without_indices(decision.address), decision.fingerprint.key
        turn = self._asked[path, key]
        self._asked[path, key] += 1
        objection = novelty = None
        for run in map(self._results_of, self._earlier):
            own = run.by_request.get((path, key))
            candidates = own[turn:] if own else self._renamed(run).get(key, [])[self._taken_by_another[key] :]
            for result in candidates[:1]:
                if (why := objection_to(result, run)) is None:
                    self._taken_by_another[key] += not own
                    decision.result, decision.source, decision.refusal = result, run, ""
                    return
                objection = objection or (None if novelty else why)
            novelty = novelty or _novelty(run, decision)
        lacking = "it has no earlier result" if self._earlier else "there is no earlier run"
        decision.why = objection or novelty or lacking

    def _results_of_tasks_that_are_gone(self, run: RunResults) -> dict[str, list[Result]]:
        """They are there for any task, so that renaming one loses nothing."""
        found: dict[str, list[Result]] = {}
        for (path, key), results in run.by_request.items():
            if not self._exists(path):
                found.setdefault(key, []).extend(results)
        return {key: sorted(results, key=lambda result: result.order) for key, results in found.items()}

    def _has_task(self, path: str) -> bool:
        try:
            require_task(self._program, self._record.workflow, path)
        except Refusal:
            return False
        return True


def _results_of(record: Record) -> RunResults:
    results = RunResults.replayed(record)
    results.close()
    return results


def _novelty(run: RunResults, decision: Decision) -> str | None:
    old = run.by_address.get(decision.address)
    if old is None:
        return "it is a new copy" if without_indices(decision.address) in run.by_address else None
    return decision.fingerprint.difference_from(old.fingerprint) or "it is asked for more often than before"
