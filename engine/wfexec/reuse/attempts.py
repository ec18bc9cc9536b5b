"""Checks that an earlier attempt's result may be reused, and whether running it again would repeat a side effect."""

import os
from collections import ChainMap
from collections.abc import Callable
from itertools import filterfalse

from wfexec.dependencies.changes import request_of
from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.places import FilePlaces
from wfexec.dependencies.targets import APPENDED, FileTarget, is_at_or_inside
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change, Faulted, Finished, Input
from wfexec.reuse.change_rules import ChangeRules
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprint
from wfexec.reuse.playback import origin_of
from wfexec.reuse.repetitions import file_that_may_have_moved, is_harmless_to_repeat
from wfexec.reuse.results import EarlierResult, RunResults
from wfexec.reuse.search import ReuseDecision
from wfexec.reuse.stale_side_files import StaleSideFiles
from wfexec.reuse.validity import (
    ANOTHER_ROW,
    Objection,
    ObjectionCause,
    ReuseValidator,
    adds_something,
    tie_to_old_place,
)
from wfsl.model.paths import without_indices
from wfsl.values import paths_in


class AttemptChecker:
    def __init__(
        self,
        earlier_runs: EarlierRuns,
        change_rules: ChangeRules,
        side_files: StaleSideFiles,
        hasher: FileHasher,
        places: FilePlaces,
        redone_ledgers: dict[str, FileLedger],
        can_do_without: Callable[[str], bool],
    ) -> None:
        self._earlier_runs = earlier_runs
        self._change_rules = change_rules
        self._side_files = side_files
        self._hasher = hasher
        self._places = places
        self._reloaded_tables = {run: ledger.changed_tables(ledger.tables) for run, ledger in redone_ledgers.items()}
        self._can_do_without = can_do_without
        self._validator = ReuseValidator(hasher)
        self.absent_files: dict[str, str] = {}  # the digests of the reused results' removed temporary files

    def forget_lookups(self) -> None:
        """Is called when a task has really run, since that may have written files or installed a program."""
        self._validator.forget_lookups()

    def objection_to(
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
            elif objection.cause is ObjectionCause.WRITTEN_FILE and _still_stands(result.change):
                decision.refusal = f"{why}, and writing it again would change {subject} a second time"
            elif kept := _database_that_still_has(result.change):
                decision.refusal = f"{why}, and running it again would add the same rows to {kept} a second time"
        return objection

    def note_repetition(self, launch: Launch, decision: ReuseDecision, makers: list[RunResults]) -> None:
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
            elif decision.objection.cause in (ObjectionCause.CODE, ObjectionCause.VARIABLE, ObjectionCause.USED_FILE):
                why = f"{decision.objection.why}, so it may change {subject} again, as it did in run {run.run}"
                decision.objection = Objection(why, decision.objection.cause)
            return

    def note_equal_files(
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
                if objection is None or objection.cause not in (ObjectionCause.OTHER, ObjectionCause.USED_FILE):
                    decision.refusal = (
                        f"{done} for {FileTarget(old)}, and the equal one that it is given now may be that one, moved"
                    )
                    return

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
            if stale := self._side_files.read_by(report, launch, run) or self._side_files.passed_over(report, launch):
                return Objection(f"it may have read {os.path.basename(stale)}, which this run has not made")
        if result.change is None:
            if appended := self._side_files.appended_by(reports[0], launch):
                return Objection(f"it appends to {os.path.basename(appended)}, which each run makes afresh")
            if forced := self._earlier_runs.run_forced_to_replace(result, run):
                return Objection(f"run {forced} was forced to replace its result")
            why = next((report.doubt for report in reports if report.doubt), None)
        elif self._earlier_runs.belongs_to_another_row(result, run):
            return ANOTHER_ROW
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
        if removed := removed_temporary_files(report, launch):
            made = {key: made[key] for key in made if not is_at_or_inside(FileTarget.from_key(key).path, removed)}
        if adds_something(report):  # A log that has been rotated is no reason to do that again.
            made = {key: made[key] for key in made if APPENDED not in key}
        objection = self._validator.damage_in(made, self._hasher.runs_folder)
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


def removed_temporary_files(report: Input, launch: Launch) -> dict[str, str]:
    """Returns the digests of an earlier result's files that are gone, and whose outputs are still temporary."""
    if not (launch.temporary and isinstance(report, Finished) and report.temporary):
        return {}
    declared = set(paths_in([report.outputs.get(name) for name in launch.temporary]))
    return {path: report.made[path] for path in report.temporary if path in declared and not os.path.lexists(path)}


def _still_stands(change: Change) -> bool:
    """Tells whether a change would be doubled if it were made again, since none of its SQLite files is gone."""
    files = filter(os.path.isabs, change.databases)
    is_known = bool(change.databases) or not change.new_databases
    return is_known and all(map(os.path.exists, files)) and not is_harmless_to_repeat(change)


def _database_that_still_has(change: Change) -> FileTarget | None:
    """Returns an SQLite file to which a task has added rows, if another file that it added to has been removed."""
    files = [path for path in change.databases if os.path.isabs(path)]
    kept = [path for path in files if os.path.exists(path)]
    return FileTarget(kept[0]) if 0 < len(kept) < len(files) and not change.is_repeatable else None
