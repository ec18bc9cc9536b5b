"""Sits between the kernel and the sites, and answers a launch or a question with an earlier run's result.

The kernel treats that result like any other, so the current checks and rules apply to it.
"""

import os
import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from wfexec.dependencies.changes import request_of
from wfexec.dependencies.digests import MISSING, UNKNOWN, FileHasher
from wfexec.dependencies.launch_files import files_by_content
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import FileTarget, is_at_or_inside, is_inside
from wfexec.errors import Refusal
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Answered, Change, Effect, Event, Faulted, Finished, Input, Proceed, StopAttempt
from wfexec.reuse.change_rules import ChangeRules
from wfexec.reuse.concurrent_jobs import ConcurrentJobs
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprint, Fingerprinter
from wfexec.reuse.output_links import OutputLinker
from wfexec.reuse.overlapping_copies import OverlappingCopies
from wfexec.reuse.playback import origin_of, play_back
from wfexec.reuse.repetitions import file_that_may_have_moved, is_harmless_to_repeat
from wfexec.reuse.results import EarlierResult, RunResults, asks_people, places_of
from wfexec.reuse.search import ASKED_MORE_OFTEN, ResultSearch, ReuseDecision
from wfexec.reuse.source_tables import SourceTables
from wfexec.reuse.stale_side_files import StaleSideFiles
from wfexec.reuse.validity import (
    Objection,
    ObjectionCause,
    ReuseValidator,
    change_before_answer,
    change_that_used_up,
    tie_to_old_place,
)
from wfexec.store.folders import remove_if_possible
from wfexec.store.stored_run import StoredRun
from wfexec.task_paths import covers, require_task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values, paths_in

_ANOTHER_ROW = Objection("the earlier result belongs to another row of the table")
_LOOK_EVERY = 0.15  # seconds between looks at the runs that a launch is waiting for


class _WaitingLaunch(NamedTuple):
    """A launch that is held back while another run does the same job."""

    launch: Launch
    attempt: Event
    decision: ReuseDecision


class Reuser:
    """Decides for each launch and each question of one run whether an earlier result is reused."""

    def __init__(
        self,
        record: StoredRun,
        program: Program,
        earlier_runs: EarlierRuns,
        redone: list[StoredRun],
        can_do_without: Callable[[str], bool],
        is_dry: bool = False,
    ) -> None:
        """`redone` has the earlier journals of this very run, if it is being redone.

        `can_do_without` tells whether the run will have no need of a temporary file that has been removed.
        """
        self._can_do_without = can_do_without
        self._is_dry = is_dry
        self._forced = record.options().forced
        ledgers = {run.id: FileLedger.of(run) for run in redone}
        self._reloaded_tables = {run: ledger.changed_tables(ledger.tables) for run, ledger in ledgers.items()}
        self._lasting_changes = {task: what for one in ledgers.values() for task, what in one.lasting_changes.items()}
        self._record = record
        self._program = program
        self._earlier_runs = earlier_runs
        self._runs_folder = str(record.database.runs_folder)
        self._hasher = FileHasher(self._runs_folder)
        self._validator = ReuseValidator(self._hasher)
        self._places = places_of(record)
        self._fingerprinter = Fingerprinter(self._places)
        copies = OverlappingCopies(self._hasher, record.setup().inputs)
        self._change_rules = ChangeRules(earlier_runs, copies, SourceTables(earlier_runs, self._places))
        self._task_exists = cache(self._has_task)
        self._own_results = RunResults.replayed(record) if asks_people(program) else None
        notes = list(record.events(kinds=["reuse"]))
        self._search = ResultSearch(earlier_runs, self._task_exists, notes)
        self._is_resumed = not is_dry and record.latest_event(["resume"]) is not None
        self._linker = OutputLinker(record, self._hasher)
        self._warned_tasks: set[str] = set()
        self._commits: dict[str, str] = {}  # by workflow instance, a two-phase task that was reused
        self._running: dict[int, Launch] = {}
        self._playing: dict[int, Iterator[Input]] = {}
        # The digests of the removed temporary files of the results that have been reused.
        self.absent_files = {path: digest for note in notes for path, digest in note.data.get("absent", {}).items()}
        self._concurrent_jobs = ConcurrentJobs(earlier_runs, record.database.runs_folder, self._fingerprint_of)
        self._waiting: dict[int, _WaitingLaunch] = {}
        self._next_look = 0.0
        self._side_files = StaleSideFiles(
            earlier_runs, self._task_exists, str(record.folder), is_first_engine=not notes
        )
        if notes:  # the run is being resumed
            own_results = self._own_results or RunResults.replayed(record)
            self._side_files.note_made(key for keys in own_results.side_files.values() for key in keys)
            for launch, report in own_results.side_effect_attempts:
                self._change_rules.note(launch, report)

    def intercept(
        self, message: Input, events: list[Event], effects: list[Effect]
    ) -> tuple[list[Effect], list[Event], list[Input]]:
        """Takes one step's input, events and effects from the kernel.

        Returns the effects that the sites must still carry out, an event that records each decision, and the inputs to
        give the kernel in place of the other effects.
        """
        if isinstance(message, Finished) and (launch := self._running.pop(message.key, None)):
            self._change_rules.note(launch, message)
            self._side_files.note_end(launch, message)
            if not message.is_reused:
                self._validator.forget_lookups()
        if self._own_results:
            self._own_results.take_notes(events)
            self._own_results.follow(message, events, effects)
        notes = self._decide_launches(events, effects) if effects else []
        for_sites, inputs = self._play_back(effects)
        for event in (event for event in events if event.kind == "question" and "fault" not in event.data):
            decision = self._decide_question(event.data)
            notes.append(replace(event, kind="reuse", phase=None, data=decision.note()))
            if decision.result and decision.source and isinstance(decision.result.reports[0], Answered):
                answer = decision.result.reports[0]
                origin = origin_of(decision.result, decision.source.run)
                inputs.append(replace(answer, question=event.data["question"], at=None, origin=origin))
        return for_sites, notes, inputs

    def deciding(self) -> AbstractContextManager[None]:
        """Returns the context in which an engine calls `intercept` and commits what follows from it."""
        return self._concurrent_jobs.until_committed()

    @property
    def has_launches_to_decide_again(self) -> bool:
        return bool(self._waiting) and time.monotonic() >= self._next_look

    def decide_again(self, now: float) -> tuple[list[Effect], list[Event], list[Input]]:
        """Decides on the launches whose job no other run is doing any more. It returns what `intercept` does."""
        self._concurrent_jobs.look()
        self._next_look = time.monotonic() + _LOOK_EVERY
        notes = list[Event]()
        launches = list[Effect]()
        for launch, attempt, earlier in list(self._waiting.values()):
            if not self._concurrent_jobs.run_doing(launch, earlier.fingerprint):
                del self._waiting[launch.key]
                attempt = replace(attempt, time=now)
                notes.append(replace(attempt, kind="waits", data={"key": launch.key, "run": None}))
                notes += self._carry_out_or_wait(launch, self._decide_launch(launch, earlier.occurrence), attempt)
                launches.append(launch)
        for_sites, inputs = self._play_back(launches)
        return for_sites, notes, inputs

    def earlier_report(self, launch: Launch) -> Finished | None:
        """Returns a report of this task from the most similar run that has one, whatever its request was."""
        for run in self._earlier_runs:
            result = run.by_title.get(launch.title or launch.task) or run.by_address.get(without_indices(launch.task))
            if result and isinstance(report := result.reports[-1], Finished):
                return report
        return None

    def _play_back(self, effects: list[Effect]) -> tuple[list[Effect], list[Input]]:
        """Returns the effects that are left for the sites, and the inputs that answer the others."""
        for_sites = list[Effect]()
        inputs = list[Input]()
        for effect in effects:
            if not isinstance(effect, Launch | Proceed | StopAttempt) or not (
                effect.key in self._playing or effect.key in self._waiting
            ):
                for_sites.append(effect)
            elif isinstance(effect, StopAttempt):
                self._playing.pop(effect.key, None)
                self._waiting.pop(effect.key, None)
                inputs.append(Faulted(effect.key, Fault("lost", "it was stopped")))
            elif effect.key in self._playing:
                inputs.append(next(self._playing[effect.key]))
                if isinstance(inputs[-1], Finished | Faulted):
                    del self._playing[effect.key]
        return for_sites, inputs

    # ---- Launches

    def _decide_launches(self, events: list[Event], effects: list[Effect]) -> list[Event]:
        launches = [
            effect for effect in effects if isinstance(effect, Launch) and not (effect.settles or effect.is_stand_in)
        ]
        decisions = {launch.key: self._decide_launch(launch) for launch in launches}
        self._keep_commits_together([decisions[launch.key] for launch in launches if launch.prepares])
        attempts = {event.data["key"]: event for event in events if event.kind == "attempt"}
        notes: list[Event] = []
        for launch in launches:
            notes += self._carry_out_or_wait(launch, decisions[launch.key], attempts.get(launch.key))
        return notes

    def _carry_out_or_wait(self, launch: Launch, decision: ReuseDecision, attempt: Event | None) -> list[Event]:
        """Carries a decision out, unless another run is doing the job. Returns the events that say which."""
        # Work with gates or with an object could wait for this very run, and must stay together with its partners.
        may_wait = not (decision.result or launch.actor or launch.has_states or self._is_forced(launch))
        if attempt and may_wait:
            if self._concurrent_jobs.look():
                decision = self._decide_launch(launch, decision.occurrence)
            if not decision.result and (run := self._concurrent_jobs.run_doing(launch, decision.fingerprint)):
                self._waiting[launch.key] = _WaitingLaunch(launch, attempt, decision)
                return [replace(attempt, kind="waits", data={"key": launch.key, "run": run})]
        self._carry_out(launch, decision)
        if decision.refusal or attempt is None:
            return []
        note = Event(attempt.time, "reuse", attempt.task, None, None, attempt.activation, decision.note())
        return [note, *self._warnings(decision, attempt.time)]

    def _carry_out(self, launch: Launch, decision: ReuseDecision) -> None:
        """Arranges for a launch to be refused, played back or run."""
        if not (decision.refusal or decision.result):
            decision.refusal = self._change_rules.refusal_to_run(launch)
        elif not decision.refusal and decision.result and decision.source:
            decision.refusal = self._change_rules.refusal_to_reuse(launch, decision.result, decision.source)
        if self._is_resumed:  # the last engine may have made links here that it did not live to record
            remove_if_possible(Path(launch.folder))
        if decision.result and not decision.refusal:
            self._take_files(launch, decision, decision.result)
        self._running[launch.key] = launch
        self._side_files.note_start(launch, decision.result and decision.result.reports[-1])
        if decision.refusal:
            fault = Fault("rejected", f"{decision.refusal}; to run every task again, run without --reuse")
            self._playing[launch.key] = iter([Faulted(launch.key, fault)])
        elif decision.result and decision.source:
            self._change_rules.note_reused(decision.result, decision.source)
            self.absent_files |= decision.absent
            self._playing[launch.key] = play_back(
                decision.result, decision.source, launch, decision.links, self._hasher
            )
        elif not self._is_dry:
            self._side_files.remove_before(launch)

    def _take_files(self, launch: Launch, decision: ReuseDecision, result: EarlierResult) -> None:
        decision.absent = _removed_temporary_files(result.reports[-1], launch)
        try:
            decision.links = {} if self._is_dry else self._linker.link(result, launch, decision.absent)
        except OSError as error:
            decision.refusal = f"its earlier files cannot be taken over: {error}"

    def _digests_of_inputs(self, launch: Launch) -> dict[str, str]:
        paths = filter(None, files_by_content(launch))
        return {path: self.absent_files.get(path) or self._hasher.digest_path(path) for path in paths}

    def _fingerprint_of(self, launch: Launch) -> Fingerprint:
        return Fingerprinter(self._places).of_launch(launch, self._digests_of_inputs(launch))

    def _is_forced(self, launch: Launch) -> bool:
        return any(covers(path, launch.task, launch.title) for path in self._forced)

    def _decide_launch(self, launch: Launch, occurrence: int | None = None) -> ReuseDecision:
        digests = self._digests_of_inputs(launch)
        fingerprint = self._fingerprinter.of_launch(launch, digests)
        decision = ReuseDecision(launch.task, fingerprint, title=launch.title, occurrence=occurrence)
        if self._forced and self._is_forced(launch):
            decision.objection = Objection("it is forced to")
            return decision
        makers: list[RunResults] = []
        if unreadable := [path for path, digest in digests.items() if digest == UNKNOWN]:
            decision.objection = Objection(f"{FileTarget(unreadable[0])} cannot be read, or is too large to compare")
        elif launch.emitted:
            decision.objection = Objection("it has emitted values already")
        else:
            runs_that_made_it = self._earlier_runs.include_runs_that_made(launch)
            self._search.find(decision, partial(self._objection_to_attempt, launch, decision))
            if not decision.result and launch.retries and decision.objection is ASKED_MORE_OFTEN:
                decision.objection = Objection("it is tried again after a fault")
            if not decision.result:
                makers = list(runs_that_made_it)
                self._note_repetition(launch, decision, makers)
                self._note_equal_files(launch, decision, fingerprint, makers)
        # A database that a task has changed is recorded without a digest, since the task's own change alters that.
        databases = {path: "" for path in digests if is_sqlite_file(path)} if not decision.result else {}
        if databases and not launch.actor:
            fingerprint = self._fingerprinter.of_launch(launch, digests | databases)
            as_changed = ReuseDecision(launch.task, fingerprint, title=launch.title, occurrence=occurrence)
            self._search.find(as_changed, partial(self._objection_to_attempt, launch, as_changed))
            if as_changed.result:
                return as_changed
            self._note_equal_files(launch, decision, fingerprint, makers)
        return decision

    def _note_repetition(self, launch: Launch, decision: ReuseDecision, makers: list[RunResults]) -> None:
        """Adds a warning or a refusal if the same change was made before, with other code or other declared outputs."""
        for run in makers:
            result = run.requests.get((without_indices(launch.task), request_of(launch)))
            if not (result and result.change) or result.change.overwrites:
                continue
            subject = result.change.subject
            old = result.fingerprint
            new = decision.fingerprint
            only_outputs_differ = old.request == new.request and old.operation != new.operation
            if only_outputs_differ and not self._change_rules.undoing_by_this_run(launch, result, result.change):
                if launch.kind in ("sql", "http"):
                    decision.refusal = (
                        f"it declares other outputs, and getting them would change {subject} a second time"
                    )
            elif decision.objection.cause is ObjectionCause.CODE:
                why = f"{decision.objection.why}, so it may change {subject} again, as it did in run {run.run}"
                decision.objection = Objection(why, ObjectionCause.CODE)
            return

    def _note_equal_files(
        self, launch: Launch, decision: ReuseDecision, fingerprint: Fingerprint, makers: list[RunResults]
    ) -> None:
        """Adds a warning or a refusal if the same change was made before from equal files in other folders."""
        key = fingerprint.key_without_places if makers else ""
        equals = [(result, run) for run in makers for result in run.changes_from_equal_files.get(key, ())]
        if any(result.fingerprint.key == fingerprint.key for result, _ in equals):
            return  # it has been made for these very files too, and the search has found why it must be made again
        for result, run in equals:
            if not result.change or is_harmless_to_repeat(result.change):
                continue
            done = f"it changed {result.change.subject} in run {origin_of(result, run.run)}"
            decision.objection = Objection(f"{done} for an equal file in another folder, and does so for this one too")
            if old := file_that_may_have_moved(result, launch, self._places, self._hasher):
                objection = self._first_objection(launch, result, run)
                if objection is None or objection.cause is not ObjectionCause.OTHER:
                    decision.refusal = (
                        f"{done} for {FileTarget(old)}, and the equal one that it is given now may be that one, moved"
                    )
                    return

    def _objection_to_attempt(
        self, launch: Launch, decision: ReuseDecision, result: EarlierResult, run: RunResults
    ) -> Objection | None:
        """Returns why a result cannot be reused.

        It also sets the decision's refusal if running might repeat a change.
        """
        objection = self._first_objection(launch, result, run)
        if objection and result.change:
            why = objection.why
            subject = result.change.subject
            # A script's secret may be a new token for the same request, or the way to another service.
            if objection.cause is ObjectionCause.SECRET and launch.kind not in ("sql", "http"):
                decision.refusal = (
                    f"{why}, so the engine cannot tell whether it has already made this change to {subject}"
                )
            elif objection.cause is ObjectionCause.OUTPUT:
                decision.refusal = f"{why}, and making it again would change {subject} a second time"
            elif objection.cause is ObjectionCause.SIBLINGS and not is_harmless_to_repeat(result.change):
                decision.refusal = f"{why}, and running it again may make the same change to {subject} a second time"
            elif kept := _database_that_still_has(result.change):
                decision.refusal = f"{why}, and running it again would add the same rows to {kept} a second time"
        return objection

    def _first_objection(self, launch: Launch, result: EarlierResult, run: RunResults) -> Objection | None:
        if not (run.is_tracked or result.change):
            return Objection("its result is from an earlier release, which did not record all that it used")
        reports = [
            report for report in (result.reports[-1], result.repaired_result) if isinstance(report, Finished | Faulted)
        ]
        for report in reports:
            awaited = self._side_files.awaited_by(report, launch, run)
            absent = ChainMap(self.absent_files, dict.fromkeys(awaited, "")) if awaited else self.absent_files
            if objection := self._validator.change_in(report, run, launch, absent):
                return objection
            if stale := self._side_files.read_by(report, launch, run):
                return Objection(f"it may have read {os.path.basename(stale)}, which this run has not made")
        if result.change is None:
            why = next((report.doubt for report in reports if report.doubt), None)
        elif self._belongs_to_another_row(result, run):
            return _ANOTHER_ROW
        else:
            why = self._change_rules.reason_to_repeat(launch, result, run) or self._loss_to_a_reload(result.change, run)
        if why:
            return Objection(why)
        for report in reports:
            if objection := self._validator.change_in_variables(report, launch):
                return objection
        return self._objection_to_outputs(reports[-1], launch)

    def _objection_to_outputs(self, report: Finished | Faulted, launch: Launch) -> Objection | None:
        made = report.made
        if removed := _removed_temporary_files(report, launch):
            made = {key: made[key] for key in made if not is_at_or_inside(FileTarget.from_key(key).path, removed)}
        objection = self._validator.damage_in(made, self._runs_folder)
        objection = objection or tie_to_old_place(report, launch, self.absent_files)
        if not objection and (needed := next(filterfalse(self._can_do_without, removed), None)):
            why = f"its temporary output {os.path.basename(needed)} has been removed, and is needed again"
            return Objection(why, ObjectionCause.OUTPUT)
        return objection

    def _loss_to_a_reload(self, change: Change, run: RunResults) -> str | None:
        """Applies when a run is redone, and a table that its change had filled or cleared has been reloaded since."""
        for table in map(FileTarget.from_key, self._reloaded_tables.get(run.run, ())):
            # Rows that it has moved from there to another table must not be moved twice.
            is_lost = table.table in change.filled or (table.table in change.cleared and change.is_repeatable)
            if is_lost and table.path in (change.databases or [table.path]):
                return f"{table} has been reloaded since it ran"
        return None

    def _belongs_to_another_row(self, result: EarlierResult, run: RunResults) -> bool:
        """Tells whether a change or an answer belongs to another of several equal rows of `--cases`."""
        if self._earlier_runs.is_another_row(run):
            return True
        request = without_indices(result.address), result.fingerprint.key
        taken = (other for row in self._earlier_runs.other_rows() for other in row.by_request.get(request, ()))
        return any(origin_of(other, "") == origin_of(result, run.run) for other in taken)

    def _keep_commits_together(self, decisions: list[ReuseDecision]) -> None:
        """Makes sure that the tasks which commit together are all reused, or all run again."""
        for instance in dict.fromkeys(decision.address.rpartition("/")[0] for decision in decisions):
            together = [decision for decision in decisions if decision.address.rpartition("/")[0] == instance]
            running = [decision for decision in together if decision.result is None]
            if not running:
                self._commits[instance] = together[0].address
            elif len(together) == 1 and instance in self._commits:
                running[0].refusal = f"it commits together with `{self._commits[instance]}`, which was reused"
            else:
                for decision in (decision for decision in together if decision.result):
                    decision.result = None
                    decision.objection = Objection(f"it commits together with `{running[0].address}`, which runs again")

    def _warnings(self, decision: ReuseDecision, time: float) -> Iterator[Event]:
        """Yields a warning the first time that a task's change is not repeated, and whenever a redo adds to one."""
        if not decision.result and (subject := self._lasting_changes.pop(decision.address, None)):
            again = f"`{decision.address}` runs again, and the change that it made to {subject} before the redo stands"
            yield Event(time, "warning", data={"message": f"{again}; undo that by hand if the new one replaces it"})
        if not (decision.result and decision.source and (change := decision.result.change)):
            return
        task = without_indices(decision.address)
        if task not in self._warned_tasks:
            self._warned_tasks.add(task)
            done = f"`{task}` changed {change.subject} in run {origin_of(decision.result, decision.source.run)}"
            yield Event(time, "warning", data={"message": f"{done}, so the same change was not made again"})

    # ---- Questions

    def _decide_question(self, data: Values) -> ReuseDecision:
        assert self._own_results
        decision = ReuseDecision(data["path"], self._own_results.fingerprint_of_question(data))
        self._search.find(decision, self._objection_to_answer, follows_renaming=False)
        return decision

    def _objection_to_answer(self, answer: EarlierResult, run: RunResults) -> Objection | None:
        assert self._own_results
        if not run.is_tracked:
            return Objection("its answer is from an earlier release, which did not record all the work before it")
        if self._belongs_to_another_row(answer, run):
            return _ANOTHER_ROW
        for later in self._earlier_runs.latest_after(run):
            if (without_indices(answer.address), answer.fingerprint.key) in later.declined:
                return Objection(f"it was declined in run {later.run}")
        for path, digest in run.answer_files.get(answer.order, {}).items():
            if self._hasher.digest_path(path) != digest:
                return Objection(f"{FileTarget(path)}, which was given as the answer, has changed")
        for path, digest in run.watched_files.get(answer.order, {}).items():
            if is_inside(path, self._runs_folder) and self._hasher.digest_path(path) not in (digest, MISSING):
                return Objection(f"{FileTarget(path)} was edited after it was shown")
        why = change_before_answer(answer, run, self._own_results, self._task_exists)
        why = why or change_that_used_up(answer, [run, *self._earlier_runs.latest_after(run)])
        return Objection(why) if why else None

    def _has_task(self, path: str) -> bool:
        try:
            require_task(self._program, self._record.workflow, path)
        except Refusal:
            return False
        return True


def _removed_temporary_files(report: Input, launch: Launch) -> dict[str, str]:
    """Returns the digests of an earlier result's files that are gone, and whose outputs are still temporary."""
    if not (launch.temporary and isinstance(report, Finished) and report.temporary):
        return {}
    declared = set(paths_in([report.outputs.get(name) for name in launch.temporary]))
    return {path: report.made[path] for path in report.temporary if path in declared and not os.path.lexists(path)}


def _database_that_still_has(change: Change) -> FileTarget | None:
    """Returns an SQLite file to which a task has added rows, if another file that it added to has been removed."""
    files = [path for path in change.databases if os.path.isabs(path)]
    kept = [path for path in files if os.path.exists(path)]
    return FileTarget(kept[0]) if 0 < len(kept) < len(files) and not change.is_repeatable else None
