"""Sits between the kernel and the sites, and answers a launch or a question with an earlier run's result.

The kernel treats that result like any other, so the current checks and rules apply to it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from wfexec.dependencies.changes import request_of
from wfexec.dependencies.digests import MISSING, UNKNOWN, FileHasher
from wfexec.dependencies.launch_files import files_by_content
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import FileTarget
from wfexec.errors import Refusal
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Answered, Effect, Event, Faulted, Finished, Input, Proceed, StopAttempt
from wfexec.reuse.answers import AnswerChecker
from wfexec.reuse.attempts import AttemptChecker, removed_temporary_files
from wfexec.reuse.change_rules import ChangeRules
from wfexec.reuse.concurrent_jobs import ConcurrentJobs
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprint, Fingerprinter
from wfexec.reuse.output_links import OutputLinker
from wfexec.reuse.outside_changes import OutsideChanges
from wfexec.reuse.overlapping_copies import OverlappingCopies
from wfexec.reuse.playback import origin_of, play_back
from wfexec.reuse.reshaped_rows import ReshapedRows, with_unbound_inputs_of
from wfexec.reuse.results import EarlierResult, RunResults, asks_people, places_of
from wfexec.reuse.search import ASKED_MORE_OFTEN, ResultSearch, ReuseDecision
from wfexec.reuse.source_tables import SourceTables
from wfexec.reuse.stale_side_files import StaleSideFiles
from wfexec.reuse.validity import (
    Objection,
)
from wfexec.store.folders import remove_if_possible
from wfexec.store.stored_run import StoredRun
from wfexec.task_paths import covers, leads_to, require_task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values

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
        self._record = record
        self._program = program
        self._earlier_runs = earlier_runs
        self._is_dry = is_dry
        self._is_resumed = not is_dry and record.latest_event(["resume"]) is not None
        self._forced = record.options().forced
        self._task_exists = cache(self._has_task)
        self._hasher = FileHasher(str(record.database.runs_folder))
        self._places = places_of(record)
        self._fingerprinter = Fingerprinter(self._places)
        self._own_results = RunResults.replayed(record) if asks_people(program) else None
        notes = list(record.events(kinds=["reuse"]))
        ledgers = {run.id: FileLedger.of(run) for run in redone}
        copies = OverlappingCopies(self._hasher, record.setup())

        self._search = ResultSearch(earlier_runs, self._task_exists, notes)
        self._outside_changes = OutsideChanges(earlier_runs, self._hasher)
        self._change_rules = ChangeRules(
            earlier_runs, copies, SourceTables(earlier_runs, self._places), self._outside_changes
        )
        self._side_files = StaleSideFiles(
            earlier_runs,
            self._task_exists,
            cache(partial(leads_to, program, record.workflow)),
            str(record.folder),
            is_first_engine=not notes,
        )
        self._attempts = AttemptChecker(
            earlier_runs, self._change_rules, self._side_files, self._hasher, self._places, ledgers, can_do_without
        )
        self._reshaped_rows = ReshapedRows(earlier_runs)
        self._linker = OutputLinker(record, self._hasher)
        self._concurrent_jobs = ConcurrentJobs(earlier_runs, record.database.runs_folder, self._fingerprint_of)

        self._lasting_changes = {task: what for one in ledgers.values() for task, what in one.lasting_changes.items()}
        self._warned_tasks: set[str] = set()
        self._commits: dict[str, str] = {}  # by workflow instance, a two-phase task that was reused
        self._running: dict[int, Launch] = {}
        self._playing: dict[int, Iterator[Input]] = {}
        self._waiting: dict[int, _WaitingLaunch] = {}
        self._next_look = 0.0
        if notes:
            self._recall_decisions(notes)

    def _recall_decisions(self, notes: list[Event]) -> None:
        """Takes in what the earlier engines of this run have reused and done."""
        for note in notes:
            self.absent_files.update(note.data.get("absent", {}))
            self._side_files.note_reused_files(note.data.get("files", ()))
        own_results = self._own_results or RunResults.replayed(self._record)
        self._side_files.note_made(key for keys in own_results.side_files.values() for key in keys)
        for launch, report in own_results.side_effect_attempts:
            self._change_rules.note(launch, report)

    @property
    def absent_files(self) -> dict[str, str]:
        """The digests of the removed temporary files of the results that have been reused."""
        return self._attempts.absent_files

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
                self._attempts.forget_lookups()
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
        for event in (event for event in events if event.kind == "end"):
            event.data |= self._outside_changes.at_end() | self._side_files.at_end()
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
        self._side_files.note_reused_files(note.data.get("files", ()))
        return [note, *self._warnings(decision, attempt.time)]

    def _carry_out(self, launch: Launch, decision: ReuseDecision) -> None:
        """Arranges for a launch to be refused, played back or run."""
        if not (decision.refusal or decision.result):
            decision.refusal = self._change_rules.refusal_to_run(launch)
            if killed := self._earlier_runs.killed_run_with(launch):
                decision.refusal = (
                    f"run {killed} was killed, and its cluster may have done this job; resume or cancel it"
                )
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
            self.absent_files.update(decision.absent)
            self._playing[launch.key] = play_back(
                decision.result, decision.source, launch, decision.links, self._hasher
            )
        elif not self._is_dry:
            self._side_files.remove_before(launch)

    def _take_files(self, launch: Launch, decision: ReuseDecision, result: EarlierResult) -> None:
        decision.absent = removed_temporary_files(result.reports[-1], launch)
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
        self._outside_changes.look_before(launch)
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
            self._search.find(decision, partial(self._attempts.objection_to, launch, decision))
            if not decision.result and launch.retries and decision.objection is ASKED_MORE_OFTEN:
                decision.objection = Objection("it is tried again after a fault")
            if not decision.result:
                makers = list(runs_that_made_it)
                self._attempts.note_repetition(launch, decision, makers)
                self._attempts.note_equal_files(launch, decision, fingerprint, makers)
            if not (decision.result or makers or launch.actor):
                decision = self._decide_reshaped_row(launch, decision, digests)
        if self._is_dry and not decision.result and (missing := [one for one in digests if digests[one] == MISSING]):
            decision.objection = Objection(f"{decision.objection.why}; {FileTarget(missing[0])} does not exist")
        # A database that a task has changed is recorded without a digest, since the task's own change alters that.
        databases = {path: "" for path in digests if is_sqlite_file(path)} if not decision.result else {}
        if databases and not launch.actor:
            fingerprint = self._fingerprinter.of_launch(launch, digests | databases)
            as_changed = ReuseDecision(launch.task, fingerprint, title=launch.title, occurrence=occurrence)
            self._search.find(as_changed, partial(self._attempts.objection_to, launch, as_changed))
            if as_changed.result:
                return as_changed
            self._attempts.note_equal_files(launch, decision, fingerprint, makers)
        return decision

    def _decide_reshaped_row(self, launch: Launch, decision: ReuseDecision, digests: dict[str, str]) -> ReuseDecision:
        """Keeps a side effect from being made again only because its sheet has changed around it."""
        reshaped = self._reshaped_rows.earlier_launch_like(launch)
        if not (found := reshaped or self._reshaped_rows.launch_before_an_unbound_edit(launch)):
            return decision
        old, run = found
        as_before = with_unbound_inputs_of(old, launch)
        if reshaped and as_before.inputs == old.inputs:
            fingerprint = self._fingerprinter.of_launch(as_before, digests)
            earlier = ReuseDecision(launch.task, fingerprint, title=launch.title, occurrence=decision.occurrence)
            self._search.find(earlier, partial(self._attempts.objection_to, launch, earlier))
            return replace(earlier, fingerprint=decision.fingerprint)
        result = run.requests.get((without_indices(old.task), request_of(old)))
        if result and not self._change_rules.reason_to_repeat(launch, result, run):
            alike = "the same cells, but other columns or types" if reshaped else "the same name and bound values"
            fix = "if that is this row, remove it from the sheet, and otherwise bind what tells them apart"
            decision.refusal = f"run {run.run} has made its side effect for a row with {alike}; {fix}"
        return decision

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

    def _decide_question(self, data: Values) -> ReuseDecision:
        assert self._own_results
        checker = AnswerChecker(self._earlier_runs, self._own_results, self._hasher, self._task_exists)
        decision = ReuseDecision(data["path"], self._own_results.fingerprint_of_question(data))
        self._search.find(decision, checker.objection_to, follows_renaming=False)
        return decision

    def _has_task(self, path: str) -> bool:
        try:
            require_task(self._program, self._record.workflow, path)
        except Refusal:
            return False
        return True
