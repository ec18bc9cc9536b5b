"""Watches what a run's finished work has used, and finds the launches and reports that would mix two versions of it."""

import time
from collections.abc import Callable
from functools import cached_property

from wfexec.dependencies.digests import MISSING, MIXED
from wfexec.dependencies.file_writers import last_writer_of
from wfexec.dependencies.named_in_source import is_script
from wfexec.dependencies.python_code import CodeReader
from wfexec.dependencies.targets import NAMES, FileTarget
from wfexec.integrity.file_versions import existences_contradicted_by
from wfexec.integrity.later_work import LaterWork
from wfexec.integrity.ledger import FileLedger, Used, overlaps
from wfexec.integrity.planned_uses import PlannedUses
from wfexec.integrity.premises import variable_in, variables_read_by
from wfexec.integrity.tables import may_be_same_table, reloads_by
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    Event,
    Finished,
)
from wfexec.store.stored_run import StoredRun
from wfsl.model.paths import without_indices
from wfsl.values import Values

_CHECK_INTERVAL = 0.5  # seconds between checks of the files that finished work has used
_SHARE_OF_CHECKS = 0.02  # the most of the engine's time that those checks take, however many files there are


class ConflictFinder:
    def __init__(
        self, record: StoredRun, ledger: FileLedger, is_resumed: bool, with_files: Callable[[Launch], Launch]
    ) -> None:
        """`with_files` gives a launch the files that it would really get."""
        self._record = record
        self._ledger = ledger
        self._with_files = with_files
        self._code = CodeReader()
        self.removed_at_resume = ledger.removed_files() if is_resumed else []
        self.changed_at_resume = [*ledger.changed_files(), *ledger.changed_code(self._code)] if is_resumed else []
        self.changed_at_resume += [*self.removed_at_resume, *ledger.changed_tables(ledger.tables)]
        self.changed_at_resume += [*ledger.changed_variables(), *filter(ledger.is_gone, ledger.conflicts)]
        self._changed_while_waiting = list(self.changed_at_resume)
        self._later_uses: dict[str, list[tuple[Used, Launch]]] = {}  # by task path, the uses of those that may follow
        self._changed: list[Used] = []
        self._next_check = 0.0
        self._changed_tables: list[str] = []  # checked apart from the files, since a short run need never ask
        self._next_table_check = time.monotonic() + _CHECK_INTERVAL

    def follow(self, event: Event) -> None:
        """Takes in a `files` event that has just been added to the ledger."""
        # An adopted job may turn out to have read a variable that this engine has with another value.
        variables = filter(variable_in, event.data.get("premises", ()))
        if changed := list(filter(self._ledger.has_premise_changed, variables)):
            self.changed_at_resume += changed
            self._changed_while_waiting += changed
            self._later_uses.clear()
        if self.changed_at_resume:  # what the run has made anew is its own again
            renewed = {*event.data.get("changed", ()), *event.data.get("reloaded", ())}
            self.changed_at_resume = [used for used in self.changed_at_resume if used not in renewed]

    def note_changes_while_waiting(self) -> None:
        """Treats the end of a wait like a resume, since another run may have replaced what this one has written."""
        ledger = self._ledger
        self._changed = ledger.changed_files()
        self._changed_tables = ledger.changed_tables(ledger.tables)
        self.changed_at_resume = list(
            dict.fromkeys([*self.changed_at_resume, *ledger.written.intersection(self._changed)])
        )
        self._changed_while_waiting = [*self.changed_at_resume, *self._changed, *self._changed_tables]
        self._later_uses.clear()

    def conflicts_in(self, report: Finished, launch: Launch, details: Values, is_adopted: bool) -> list[Used]:
        """Returns what an attempt has used in another version than earlier work. The `details` are of its report."""
        ledger = self._ledger
        parts = details.get("code", {}).get(report.code) or ledger.code.get(report.code, {})
        versions: dict[Used, str] = {
            (path, name): part_digest for path in parts for name, part_digest in parts[path].items()
        }
        versions |= {key: digest for key, digest in report.used_digests.items() if digest != MISSING}
        differing = [
            used for used, digest in versions.items() if used in ledger.used and ledger.used[used].digest != digest
        ]
        # A file, a pattern, a folder and a listing can cover the same files, and have digests that cannot be compared.
        new_keys = (key for key in report.used_digests if key not in ledger.used)
        differing += (other for key in new_keys for other in ledger.changed_around(key) if other not in report.made)
        if self.removed_at_resume:
            folders = [
                one for one in map(FileTarget.from_key, report.used_digests) if one.is_pattern or one.aspect == NAMES
            ]
            files = (used for used in self.removed_at_resume if used in ledger.used)
            unwritten = (used for used in files if used not in report.made and used not in report.changed)
            differing += (used for used in unwritten if any(overlaps(used, ledger.used[used], one) for one in folders))
        differing += existences_contradicted_by(report, ledger)
        if not is_adopted:
            differing += (key for key in variables_read_by(report, launch) if key in self.changed_at_resume)
        differing += ledger.changed_modules(of_functions=parts, of_programs=report.used_digests)
        read = set(details.get("read", ())) - reloads_by(report, launch).keys()
        changed_tables = ledger.tables.intersection([*self.changed_at_resume, *self._changed_tables]) if read else ()
        tables = (table for table in changed_tables if any(may_be_same_table(table, key) for key in read))
        differing += (table for table in tables if not PlannedUses(launch, ledger, self._code).replaces(table))
        return [used for used in dict.fromkeys(differing) if self.is_conflict(used, launch)]

    def conflicts_with(self, launch: Launch) -> list[Used]:
        """Returns what a launch, or the work after it, would use in another version than earlier work."""
        began = time.monotonic()
        if began >= self._next_check:
            self._changed = self._ledger.changed_files()
            self._next_check = began + max(_CHECK_INTERVAL, (time.monotonic() - began) / _SHARE_OF_CHECKS)
        if self._ledger.tables and began >= self._next_table_check:
            self._changed_tables = self._ledger.changed_tables(self._ledger.tables)
            self._next_table_check = began + max(_CHECK_INTERVAL, (time.monotonic() - began) / _SHARE_OF_CHECKS)
        changed = dict.fromkeys([*self.changed_at_resume, *self._changed, *self._changed_tables])
        if not changed or launch.is_stand_in:
            return []
        uses = PlannedUses(launch, self._ledger, self._code)
        found = [(used, launch) for used in changed if used in self._ledger.versions and uses.includes(used)]
        if self._changed_while_waiting:
            path = without_indices(launch.task)
            if path not in self._later_uses:
                self._later_uses[path] = self._uses_after(launch, uses)
            found += (use for use in self._later_uses[path] if use[0] in changed and use[0] in self._ledger.versions)
        return list(dict.fromkeys(used for used, user in found if self.is_conflict(used, user)))

    def _uses_after(self, launch: Launch, own_uses: PlannedUses) -> list[tuple[Used, Launch]]:
        """Returns each thing that changed while the run waited, with each task after this one that would use it.

        The launch must not begin then, since what it does to a database or a service could not be taken back.
        """
        ledger = self._ledger
        later = [self._with_files(sketch) for sketch in self._later_work.after(launch.task)]
        uses = [PlannedUses(sketch, ledger, self._code) for sketch in later]
        tasks = {without_indices(one.task) for one in (launch, *later)}
        found: list[tuple[Used, Launch]] = []
        for used in filter(ledger.versions.__contains__, dict.fromkeys(self._changed_while_waiting)):
            is_made_again = used in ledger.written and without_indices(ledger.used[used].task) in tasks
            if not (is_made_again or any(one.replaces(used) for one in (own_uses, *uses))):
                found += ((used, sketch) for sketch, one in zip(later, uses, strict=True) if one.includes(used))
        return found

    def is_conflict(self, used: Used, launch: Launch) -> bool:
        """Tells whether a change is a conflict.

        It is not if the run wrote the file itself, or if only one task reads it as data, since a task in a loop may
        watch a file change.
        """
        if used in self.changed_at_resume or not isinstance(used, str):
            return True
        version = self._ledger.versions[used]
        path = FileTarget.from_key(used).path
        is_watching = version.task == launch.task and not version.is_shared and not is_script(path)
        if used in self._ledger.tables:
            return not is_watching and bool(self._ledger.changed_tables([used]))
        if path not in self._ledger.written:
            return not is_watching
        writer = last_writer_of(path, self._ledger.hasher.runs_folder)
        return version.digest == MIXED or (writer is not None and writer.run != self._record.folder.name)

    def leads_to(self, task: str, later: str) -> bool:
        return any(sketch.task == without_indices(later) for sketch in self._later_work.after(task))

    @cached_property
    def _later_work(self) -> LaterWork:
        return LaterWork(self._record)
