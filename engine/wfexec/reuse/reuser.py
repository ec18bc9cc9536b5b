"""Stands between the kernel and the sites, and answers a launch or a question with an earlier run's result.

The kernel takes that as it would any other, so today's checks and rules apply to it.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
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
    Input,
    Launch,
    Proceed,
    StopAttempt,
)
from wfexec.refusal import Refusal
from wfexec.reuse.change_rules import ChangeRules
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprinter
from wfexec.reuse.playback import origin_of, played
from wfexec.reuse.results import Result, RunResults
from wfexec.reuse.search import ASKED_MORE_OFTEN, Decision, ResultSearch
from wfexec.reuse.validity import Cause, Objection, Validator, change_before_answer
from wfexec.store.record import Record
from wfexec.task_paths import require_task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values

_ANOTHER_ROW = Objection("it is a request of its own")


class Reuser:
    def __init__(self, record: Record, program: Program, earlier_runs: EarlierRuns) -> None:
        self._record = record
        self._program = program
        self._earlier_runs = earlier_runs
        self._runs_folder = str(record.database.runs_folder)
        self._hasher = FileHasher(self._runs_folder)
        self._validator = Validator(self._hasher)
        self._fingerprinter = Fingerprinter()
        self._change_rules = ChangeRules(earlier_runs)
        self._exists = cache(self._has_task)
        asks_people = any(operation.kind == "human" for task in program.all_tasks for operation in task.operations)
        self._own = RunResults.replayed(record) if asks_people else None
        notes = list(record.events(kinds=["reuse"]))
        self._search = ResultSearch(earlier_runs, self._exists, notes)
        self._told_of: set[str] = set()
        self._commits: dict[str, str] = {}  # by workflow instance, a two-phase task that was taken over
        self._running: dict[int, Launch] = {}
        self._playing: dict[int, Iterator[Input]] = {}
        for launch, report in (self._own or RunResults.replayed(record)).carried_out if notes else ():
            self._change_rules.note(launch, report)

    def intercept(
        self, message: Input, events: list[Event], effects: list[Effect]
    ) -> tuple[list[Effect], list[Event], list[Input]]:
        """Gives the effects that are left to the sites, a note on each request, and the inputs in place of the rest."""
        if isinstance(message, Finished) and (launch := self._running.pop(message.key, None)):
            self._change_rules.note(launch, message)
        if self._own:
            self._own.take_notes(events)
            self._own.follow(message, events, effects)
        notes = self._decide_launches(events, effects)
        left, inputs = list[Effect](), list[Input]()
        for effect in effects:
            if not isinstance(effect, Launch | Proceed | StopAttempt) or effect.key not in self._playing:
                left.append(effect)
                continue
            stopped = Faulted(effect.key, Fault("lost", "it was stopped"))
            inputs.append(stopped if isinstance(effect, StopAttempt) else next(self._playing[effect.key]))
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
            if not (decision.refusal or decision.result):
                decision.refusal = self._change_rules.refusal_to_run(launch)
            elif not decision.refusal and decision.result and decision.source:
                decision.refusal = self._change_rules.refusal_to_take_over(launch, decision.result, decision.source)
            self._running[launch.key] = launch
            if decision.refusal:
                advice = "to do it all again, run without --reuse"
                self._playing[launch.key] = iter(
                    [Faulted(launch.key, Fault("rejected", f"{decision.refusal}; {advice}"))]
                )
            elif decision.result and decision.source:
                self._change_rules.note_taken_over(decision.result, decision.source)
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
            decision.objection = Objection(f"{Target(unreadable[0])} cannot be read, or is too large to compare")
        elif launch.emitted:
            decision.objection = Objection("it has emitted values already")
        else:
            makers = self._earlier_runs.include_makers_of(launch)
            self._search.find(decision, partial(self._objection_to_attempt, launch, decision))
            if not decision.result and launch.retries and decision.objection is ASKED_MORE_OFTEN:
                decision.objection = Objection("it is tried again after a fault")
            if not decision.result:
                self._note_repetition(launch, decision, makers)
        # A database that a step has changed is on record with no digest, since its own change would differ.
        databases = {path: "" for path in digests if is_sqlite_file(path)} if not decision.result else {}
        if databases and not launch.actor:
            as_changed = Decision(launch.task, self._fingerprinter.of_launch(launch, digests | databases))
            self._search.find(as_changed, partial(self._objection_to_attempt, launch, as_changed))
            return as_changed if as_changed.result else decision
        return decision

    def _note_repetition(self, launch: Launch, decision: Decision, makers: Iterator[RunResults]) -> None:
        """The same may have been asked before, of other code or for other outputs."""
        for run in makers:
            result = run.requests.get((without_indices(launch.task), request_of(launch)))
            if not (result and result.change) or result.change.overwrites:
                continue
            subject = result.change.subject
            old, new = result.fingerprint, decision.fingerprint
            is_only_declared_otherwise = old.request == new.request and old.operation != new.operation
            if is_only_declared_otherwise and not self._change_rules.undoing_by_this_run(launch, result):
                if launch.kind in ("sql", "http"):
                    decision.refusal = f"its outputs have changed, and to get them would change {subject} a second time"
            elif decision.objection.cause is Cause.CODE:
                why = f"{decision.objection.why}, so it may change {subject} again, as it did in run {run.run}"
                decision.objection = Objection(why, Cause.CODE)
            return

    def _objection_to_attempt(
        self, launch: Launch, decision: Decision, result: Result, run: RunResults
    ) -> Objection | None:
        """Also gives the decision its refusal, if running again might repeat the earlier change."""
        objection = self._first_objection(launch, result, run)
        if objection and result.change:
            why, subject = objection.why, result.change.subject
            # A script's secret may be a new token for the same request, or the way to another service.
            if objection.cause is Cause.SECRET and launch.kind not in ("sql", "http"):
                decision.refusal = f"{why}, so it cannot be told whether it has changed {subject} in this way"
            elif objection.cause is Cause.OUTPUT:
                decision.refusal = f"{why}, and to make it again would change {subject} a second time"
        return objection

    def _first_objection(self, launch: Launch, result: Result, run: RunResults) -> Objection | None:
        if not (run.is_tracked or result.change):
            return Objection("its result is of an earlier release, which did not record all that it used")
        reports = [one for one in (result.reports[-1], result.cure) if isinstance(one, Finished | Faulted)]
        for report in reports:
            if objection := self._validator.change_in(report, run, launch):
                return objection
        if result.change is None:
            why = next((report.doubt for report in reports if report.doubt), None)
        elif self._belongs_to_another_row(result, run):
            return _ANOTHER_ROW
        else:
            why = self._change_rules.reason_to_repeat(launch, result, run)
        if why:
            return Objection(why)
        for report in reports:
            if objection := self._validator.change_in_variables(report, launch):
                return objection
        return self._validator.damage_in(reports[-1].made, self._runs_folder)

    def _belongs_to_another_row(self, result: Result, run: RunResults) -> bool:
        """Each change and each answer serves only one of several equal rows of a table."""
        if self._earlier_runs.is_another_row(run):
            return True
        request = without_indices(result.address), result.fingerprint.key
        taken = (one for row in self._earlier_runs.other_rows() for one in row.by_request.get(request, ()))
        return any(origin_of(one, "") == origin_of(result, run.run) for one in taken)

    def _remove_stale_side_files(self, launch: Launch) -> None:
        """What this task once put beside an earlier output, such as an index, must not pass for its work of today."""
        folders = {os.path.dirname(path) for path in launch.made_earlier}
        for run in self._earlier_runs if folders else ():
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
                    one.result = None
                    one.objection = Objection(f"it commits together with `{afresh[0].address}`, which runs again")

    def _warnings(self, decision: Decision, time: float) -> Iterator[Event]:
        change = decision.result.change if decision.result else None
        if (
            change
            and decision.result
            and decision.source
            and (task := without_indices(decision.address)) not in self._told_of
        ):
            self._told_of.add(task)
            done = f"`{task}` changed {change.subject} in run {origin_of(decision.result, decision.source.run)}"
            message = f"{done}, and was not done twice for that request"
            yield Event(time, "warning", data={"message": message})

    # ---- Questions

    def _for_question(self, data: Values) -> Decision:
        assert self._own
        decision = Decision(data["path"], self._own.fingerprint_of_question(data))
        self._search.find(decision, self._objection_to_answer)
        return decision

    def _objection_to_answer(self, answer: Result, run: RunResults) -> Objection | None:
        assert self._own
        if not run.is_tracked:
            return Objection("its answer is of an earlier release, which did not record all the work before it")
        if self._belongs_to_another_row(answer, run):
            return _ANOTHER_ROW
        for later in self._earlier_runs.latest_after(run):
            if (without_indices(answer.address), answer.fingerprint.key) in later.declined:
                return Objection(f"it was declined in run {later.run}")
        for path, digest in run.answer_files.get(answer.order, {}).items():
            if self._hasher.of_path(path) != digest:
                return Objection(f"{Target(path)}, which was given as the answer, has changed")
        why = change_before_answer(answer, run, self._own, self._exists)
        return Objection(why) if why else None

    def _has_task(self, path: str) -> bool:
        try:
            require_task(self._program, self._record.workflow, path)
        except Refusal:
            return False
        return True
