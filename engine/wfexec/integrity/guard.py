"""Sits between the kernel and the sites, and checks that the files a run has made, shown and used do not change.

A launch is told the digests of the outputs that it is given, so that its worker notices damage before reading them. A
launch or a report that would mix two versions is held back. If no running attempt explains the change, the engine
stops, and a person decides how to go on.
"""

import os
from collections import deque
from dataclasses import replace
from pathlib import Path

from wfexec.dependencies.digests import MISSING, UNKNOWN
from wfexec.dependencies.launch_files import named_paths
from wfexec.dependencies.python_code import CodeReader, Parts
from wfexec.dependencies.targets import FileTarget, is_inside
from wfexec.dependencies.tracker import damage_fault
from wfexec.integrity.conflict_finder import ConflictFinder
from wfexec.integrity.conflicts import faults_in_results
from wfexec.integrity.copies import keep_copy
from wfexec.integrity.database_versions import DatabaseVersions
from wfexec.integrity.file_versions import new_file_versions, new_premises, paths_created_by, side_files_of
from wfexec.integrity.ledger import TABLE_READER, FileLedger, Used
from wfexec.integrity.shown_files import copy_shown_files, fault_beside_a_copy, path_for_tasks
from wfexec.integrity.table_versions import lasting_change_by, new_table_versions
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    Answered,
    Effect,
    Event,
    Faulted,
    Finished,
    Input,
    Lost,
    Proceed,
    Reached,
    Signalled,
    StopAttempt,
)
from wfexec.store.stored_run import StoredRun
from wfsl.problems import short_path
from wfsl.values import Value, Values, paths_in, with_paths_replaced

_WATCHED_EVENTS = frozenset(("begin", "question", "answer", "signal", "fault", "end"))


class IntegrityGuard:
    """Checks every report, event and effect of one run against its `FileLedger`."""

    def __init__(
        self, record: StoredRun, ledger: FileLedger, attempts_in_flight: list[Launch], is_resumed: bool
    ) -> None:
        self._record = record
        self.ledger = ledger
        self._runs_folder = str(record.database.runs_folder)
        self._launches = {launch.key: launch for launch in attempts_in_flight}
        self._adopted = set(self._launches)  # the attempts that an earlier engine has launched
        self._at_gates: set[int] = set()  # the attempts that are waiting at a gate
        self._attempted_again: set[str] = set()  # the addresses of tasks
        self._held: dict[int, tuple[Launch | Finished, list[Used]]] = {}  # by attempt, with its conflicts
        self._finished_at: dict[str, int] = {}  # by output, the newest attempt that had begun when it was reported
        self._newest_attempt = 0
        self._pending: Values = {}  # the data of the `files` event for the current report
        self._databases = DatabaseVersions()
        self._replaced_by_copies: set[str] = set()
        self._warnings: list[str] = []  # for the journal's next commit
        self._reported_code: dict[str, Parts] = {}  # a worker reports the parts of its code only once
        self.finder = ConflictFinder(record, ledger, is_resumed, self.with_files)

    # ---- Reports, on their way to the kernel

    def admit(self, message: Input) -> Input | None:
        """Returns the input to give the kernel in this one's place, or None if it is held back."""
        if isinstance(message, (Finished, Faulted, Reached)) and (launch := self._launches.get(message.key)):
            return self._admit_report(message, launch)
        if isinstance(message, Lost):
            self._forget(message.key)
        elif isinstance(message, Signalled) or (isinstance(message, Answered) and not message.origin):
            self.finder.note_changes_while_waiting()
        return message

    def _admit_report(self, report: Finished | Faulted | Reached, launch: Launch) -> Input | None:
        pending: Values = {}
        self._pending = pending
        if report.details or (not isinstance(report, Reached) and report.code in self._reported_code):
            self._take_details(report)
        if isinstance(report, Reached):
            self._at_gates.add(report.key)
        elif report.changed:
            self._add(Event(0, "files", data={"changed": report.changed}))
            pending["changed"] = report.changed
            report.changed = []
        if type(report) is Finished and report.made and (created := paths_created_by(report, self.ledger)):
            self._add(Event(0, "files", data={"created": created}))
            pending["created"] = created
        if type(report) is Finished and (report.used_digests or report.made):
            scratch_files = self.ledger.scratch_files
            running = self._launches.values()
            if fault := scratch_files.check(
                report, launch, pending, self._newest_attempt, running, self.finder.leads_to
            ):
                report = Faulted(report.key, fault, report.transaction_name)
        pending.pop("read_back", None)
        if type(report) is Finished and ("read" in pending or self._has_used_something(launch, report)):
            if fault := self._damage_in(report) or fault_beside_a_copy(report, pending.get("changed", []), self.ledger):
                report = Faulted(report.key, fault, report.transaction_name)
            elif conflicts := self.finder.conflicts_in(report, launch, pending, launch.key in self._adopted):
                if self._deserves_another_attempt(launch, conflicts):
                    self._attempted_again.add(launch.task)
                    self._forget(report.key)
                    return Lost(report.key)
                report.changed = pending.get("changed", [])
                report.details = {"outputs": pending.get("outputs"), "tables": pending.get("read")}
                self._held[report.key] = report, conflicts
                self._pending = {}
                return None
        if pending.get("outputs") and not isinstance(report, Faulted):
            report = self._with_own_outputs(report, launch)
        if not isinstance(report, Reached):
            self._forget(report.key)
        if pending or (
            type(report) is Finished and (report.made or report.change or self._has_used_something(launch, report))
        ):
            pending["launch"] = launch
        return report

    def _deserves_another_attempt(self, launch: Launch, conflicts: list[Used]) -> bool:
        """Tells whether a program may be attempted once more, because the files that it read have changed back."""
        if launch.kind not in ("shell", "command") or launch.task in self._attempted_again:
            return False
        if not self.ledger.tables.isdisjoint(conflicts) or any(map(self.ledger.is_gone, conflicts)):
            return False
        if not set(conflicts).isdisjoint(self.ledger.changed_variables()):
            return False
        return set(conflicts).isdisjoint([*self.ledger.changed_files(), *self.ledger.changed_code(CodeReader())])

    def _take_details(self, report: Finished | Faulted | Reached) -> None:
        """Takes the details out of a report, so that they are journalled once in a `files` event."""
        details = report.details
        report.details = {}
        self._reported_code |= details.get("code", {})
        code = "" if isinstance(report, Reached) else report.code
        if code in self.ledger.code:
            self._reported_code.pop(code, None)
        elif code in self._reported_code:
            self._pending["code"] = {code: self._reported_code[code]}
        if details.get("outputs"):
            self._pending["outputs"] = details["outputs"]
        if details.get("tables"):
            self._pending["read"] = details["tables"]
        if details.get("read_back"):
            self._pending["read_back"] = details["read_back"]

    def _has_used_something(self, launch: Launch, report: Finished) -> bool:
        return bool(report.used_digests or report.variables) or self._is_new_code(launch, report)

    def _is_new_code(self, launch: Launch, report: Finished) -> bool:
        return bool(report.code) and self.ledger.functions.get((launch.text, launch.here)) != report.code

    def _damage_in(self, report: Finished) -> Fault | None:
        """Returns a fault if the attempt read a damaged output of an earlier task, by a path that it was not given."""
        for path, digest in report.used_digests.items():
            made = self.ledger.outputs.get(path)
            is_own = path in self._pending.get("outputs", ())
            if made and not is_own and made.digest not in (digest, UNKNOWN):
                return damage_fault(path, made.task, digest)
        return None

    def _with_own_outputs(self, report: Finished | Reached, launch: Launch) -> Finished | Reached | Faulted:
        """Replaces each output that has an earlier output's path with a copy, so that each path has one content."""
        outputs = self._pending["outputs"]
        copies: dict[str, str] = {}
        for path in dict.fromkeys(paths_in(report.outputs)):
            earlier = self.ledger.outputs.get(path)
            if not earlier or path not in outputs or path in launch.paths.values():
                continue
            if earlier.task != launch.task and self._finished_at.get(path, 0) >= launch.key:
                cause = f"it wrote {short_path(Path(path))} at the same time as `{earlier.task}`"
                self._pending.pop("outputs")
                advice = "write to the path that the task is given for its output"
                return Faulted(
                    report.key, Fault("output", f"{cause}; {advice}"), getattr(report, "transaction_name", None)
                )
            if earlier.digest != outputs[path]:
                folder = Path(f"{launch.folder}-copies", str(len(self.ledger.outputs) + len(copies)))
                copies[path] = keep_copy(path, folder, self.ledger.hasher)
                outputs = {key: digest for key, digest in outputs.items() if not FileTarget(path).contains(key)}
                outputs[copies[path]] = self._pending["outputs"][path]
        self._pending["outputs"] = outputs
        self._finished_at |= {path: self._newest_attempt for path in outputs if not is_inside(path, self._runs_folder)}
        if copies:
            report.outputs = with_paths_replaced(report.outputs, lambda path: copies.get(path, path))
            report.made = {copies.get(path, path): digest for path, digest in report.made.items()}
        return report

    def _forget(self, key: int) -> None:
        self._launches.pop(key, None)
        self._at_gates.discard(key)

    # ---- Events, on their way to the journal

    def note(self, now: float, message: Input, events: list[Event]) -> list[Event]:
        """Returns the `files` events that follow from the kernel's events, whose paths it may replace with copies."""
        notes = []
        withheld = []
        while self._warnings:
            notes.append(Event(now, "warning", data={"message": self._warnings.pop(0)}))
        # The outputs must be in the ledger before the questions and the end that follow from them.
        if outputs := self._pending.get("outputs"):
            self._add(Event(now, "files", data={"outputs": outputs, "path": self._pending["launch"].task}))
        for event in events:
            if event.kind not in _WATCHED_EVENTS:
                continue
            if event.kind == "fault":
                withheld.append(event.data.get("path"))
            elif event.kind == "end":
                self._check_end(event)
                event.data |= self._databases.at_end(self.ledger.hasher)
            elif data := self._files_in(event, message):
                notes.append(self._add(Event(now, "files", event.task, activation=event.activation, data=data)))
        if self._pending:
            pending = self._pending
            self._pending = {}
            launch = pending.pop("launch")
            read = pending.pop("read", [])
            if type(message) is Finished and launch.task not in withheld:
                pending |= self._versions_in(message, launch)
                changed_files = pending.get("changed", [])
                pending |= new_table_versions(
                    self.ledger, message, launch, read, changed_files, self.finder.changed_at_resume
                )
                if message.change:
                    self._databases.note(launch, message.change)
                if subject := lasting_change_by(self.ledger, message):
                    pending["lasting"] = {launch.task: subject}
            if pending:
                notes.insert(0, self._add(Event(now, "files", data=pending | {"path": launch.task})))
        return notes

    def note_table(self, now: float, table: str) -> list[Event]:
        """Returns the event that records which version of a file `table(…)` has just read."""
        path = _file_of_table(table)
        digest = self.ledger.hasher.digest_path(path)
        if digest in (MISSING, UNKNOWN) or path in self.ledger.used or path in self.ledger.outputs:
            return []
        return [self._add(Event(now, "files", data={"used": {path: digest}, "path": TABLE_READER}))]

    def has_rewritten_table(self, table: str) -> bool:
        path = _file_of_table(table)
        return path in self.ledger.written or path in self._pending.get("changed", ())

    def _versions_in(self, report: Finished, launch: Launch) -> Values:
        """Returns the data that record which new versions of files and code an attempt has used, and its premises."""
        data: Values = {}
        if used := new_file_versions(self.ledger, report, launch, self._pending.get("outputs", ())):
            data["used"] = used
        if launch.made_earlier and (side_files := side_files_of(report, launch)):
            data["beside"] = side_files
        if premises := new_premises(self.ledger, report, launch, is_adopted=launch.key in self._adopted):
            data["premises"] = premises
        if self._is_new_code(launch, report):
            data["function"] = [launch.text, launch.here, report.code]
        return data

    def _files_in(self, event: Event, message: Input) -> Values | None:
        data = event.data
        if event.kind == "begin":
            return {"inputs": self._digests_in(data["inputs"])}
        if event.kind in ("answer", "signal"):
            is_from_outside = isinstance(message, Answered | Signalled)
            digests = self._digests_in(data.get("values") or data.get("fields")) if is_from_outside else {}
            sent = {path: digest for path, digest in digests.items() if path not in self.ledger.outputs}
            copies = {path: digest for path, digest in sent.items() if is_inside(path, self._runs_folder)}
            used = {path: digest for path, digest in sent.items() if path not in copies}
            files = {
                "answer": data.get("question", 0),
                "outputs": copies,
                "used": used,
                "path": event.task or "a signal",
            }
            return files if sent else None
        return None if "fault" in data else copy_shown_files(event, self._record, self.ledger)

    def _digests_in(self, value: Value) -> dict[str, str]:
        return {path: self.ledger.hasher.digest_path(path) for path in paths_in(value) if os.path.exists(path)}

    def _check_end(self, end: Event) -> None:
        """Turns the end of a run into a failure if one of its results is damaged or gone."""
        if "outputs" not in end.data:
            return
        ledger = self.ledger
        copies = ledger.copies
        if copies:  # a result outlives the run, and the original may be replaced at any time
            end.data["outputs"] = with_paths_replaced(end.data["outputs"], lambda path: copies.get(path, path))
        outputs = end.data["outputs"]
        faults = faults_in_results(ledger, outputs)
        known = (path for path in paths_in(outputs) if path in ledger.used or path in (ledger.inputs or ()))
        gone = (path for path in known if path not in ledger.written and not os.path.exists(path))
        faults += (Fault("output", f"its result {short_path(Path(path))} is gone") for path in gone)
        for path in self.finder.removed_at_resume:
            if path in ledger.used and any(is_inside(path, folder) for folder in paths_in(outputs)):
                faults.append(damage_fault(path, ledger.used[path].task, MISSING))
        if faults:
            end.state = "failed"
            end.data = {name: part for name, part in end.data.items() if name not in ("outputs", "from")}
            end.data["fault"] = faults[0].to_json()

    def _add(self, event: Event) -> Event:
        self.ledger.add(event)
        self.finder.follow(event)
        return event

    # ---- Effects, on their way to the sites

    def prepare(self, effects: list[Effect], answers: deque[Input]) -> list[Effect]:
        """Returns the effects that may go ahead. If a held attempt is stopped, its report is added to `answers`."""
        passed = list[Effect]()
        for effect in effects:
            if type(effect) is Launch and not effect.settles:
                self._newest_attempt = effect.key
                effect = self._launches[effect.key] = self.with_files(effect)
                if self.ledger.versions and (conflicts := self.finder.conflicts_with(effect)):
                    self._held[effect.key] = effect, conflicts
                    continue
            elif type(effect) is Proceed:
                self._at_gates.discard(effect.key)
            elif type(effect) is StopAttempt and effect.key in self._held:
                held, _ = self._held.pop(effect.key)
                answers.append(
                    Faulted(effect.key, Fault("lost", "it was stopped"), getattr(held, "transaction_name", None))
                )
                continue
            passed.append(effect)
        return passed

    def with_files(self, launch: Launch) -> Launch:
        """Returns the launch with its files as people saw them, and with the digests of the outputs it is given."""
        if not self.ledger.outputs or not (launch.inputs or launch.arguments):
            return launch
        if self.ledger.copies:
            arguments = self._as_shown(launch.arguments) if launch.kind == "command" else launch.arguments
            launch = replace(launch, inputs=self._as_shown(launch.inputs), arguments=arguments)
        outputs = self.ledger.outputs
        given = (path for path in named_paths(launch) if path in outputs and path not in launch.paths.values())
        made_earlier = {path: [outputs[path].digest, outputs[path].task] for path in given}
        return replace(launch, made_earlier=made_earlier) if made_earlier else launch

    def _as_shown(self, value: Value) -> Value:
        given = {path: path_for_tasks(path, self.ledger) for path in paths_in(value)}
        for path, copy in given.items():
            if copy != path and path not in self._replaced_by_copies:
                self._replaced_by_copies.add(path)
                use = f"the run goes on with the copy that a person was shown, {short_path(Path(copy))}"
                self._warnings.append(f"{use}, and not with {FileTarget(path)} as it is now")
        return with_paths_replaced(value, given.__getitem__)

    # ---- Launches and reports that are held back

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def release(self) -> tuple[list[Launch], list[Finished]]:
        """Returns the launches and reports that were held for a change which has turned out to be the run's own."""
        launches = list[Launch]()
        reports = list[Finished]()
        for key, (held, conflicts) in list(self._held.items()):
            remaining = filter(self.ledger.versions.__contains__, conflicts)
            if not any(self.finder.is_conflict(used, self._launches[key]) for used in remaining):
                del self._held[key]
                if isinstance(held, Launch):
                    launches.append(held)
                else:
                    reports.append(held)
        return launches, reports

    def changes_of_held_reports(self) -> dict[str, str]:
        """Returns, by task, what has been changed for good by the attempts whose results are held back."""
        reports = (held for held, _ in self._held.values() if type(held) is Finished and held.transaction_name is None)
        subjects = {self._launches[report.key].task: lasting_change_by(self.ledger, report) for report in reports}
        return {task: subject for task, subject in subjects.items() if subject}

    def lasting_conflicts(self) -> list[Used]:
        """Returns the conflicts, once no attempt is running that could explain them."""
        if self._launches.keys() - self._held.keys() - self._at_gates:
            return []
        conflicts = (used for _, changes in self._held.values() for used in changes if used in self.ledger.versions)
        return list(dict.fromkeys(conflicts))


def _file_of_table(table: str) -> str:
    from wfexec.datasets.table_files import split_sheet  # most runs start sooner without it

    return str(split_sheet(Path(table))[0])
