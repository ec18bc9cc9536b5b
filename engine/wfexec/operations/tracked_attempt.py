"""Surrounds one attempt with what makes its result trustworthy: digests before and after it, and sealed outputs."""

import os
import threading
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING

from wfexec import system
from wfexec.dependencies.child_notes import log_of_program, take_notes
from wfexec.dependencies.digests import FileHasher, digest_of
from wfexec.dependencies.launch_files import output_files as files_among_outputs
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.python_code import WHOLE_MODULE, Code
from wfexec.dependencies.python_observer import observer
from wfexec.dependencies.python_step import PythonStepListener
from wfexec.dependencies.reach import ATTACHES_A_DATABASE
from wfexec.dependencies.sqlite_files import digests_of_tables, is_sqlite_file
from wfexec.dependencies.targets import EXISTENCE, Access, Target, is_inside
from wfexec.dependencies.tracker import AttemptTracker
from wfexec.kernel.messages import Change, Fault, Faulted, FaultError, Finished, Launch, Reached
from wfexec.operations.attempt import Report
from wfexec.operations.output_files import await_own_writing, await_writers, seal
from wfexec.operations.process_state import ProcessState
from wfexec.operations.surroundings import environment
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.dependencies.sql_schema import IndirectWork
    from wfexec.operations.databases import Transaction

_hasher_of = cache(FileHasher)
_ONLY_ASK = ("GET", "HEAD", "OPTIONS", "TRACE")


class TrackedAttempt:
    def __init__(self, launch: Launch, is_alone: bool, known_code: set[str]) -> None:
        """It `is_alone` in its process. The engine has been told the parts of the `known_code` already."""
        self._launch = launch
        self._is_alone = is_alone
        self._known_code = known_code
        self._hasher = _hasher_of(runs_folder_of(launch))
        self._tracker = AttemptTracker(launch, self._hasher)
        self._process = ProcessState(is_shared=not is_alone)
        self._listener: PythonStepListener | None = None
        self._threads: list[threading.Thread] = []
        self._made: dict[str, str] = {}
        self._has_begun = False
        self._inherited: Mapping[str, str] = {}
        self._database: str | None = None
        self._indirect_work: IndirectWork | None = None

    def begin(self, inherited: Mapping[str, str]) -> None:
        """Raises `FaultError` if an input is damaged."""
        self._inherited = inherited
        self._tracker.begin(inherited)
        self._has_begun = True
        launch, reach = self._launch, self._tracker.reach
        if launch.kind == "sql" and launch.text.lstrip().lower().startswith(("delete", "update", "insert")):
            reach.add_doubt("it changed no rows before, and may find some now")
        if launch.kind in ("sql", "http"):
            reach.asks_a_service()
        if launch.kind == "http" and launch.text.upper() not in _ONLY_ASK:
            reach.effect = "a service"
            reach.requests.append((launch.text.upper(), "".join(launch.arguments)))

    def note_change(self, transaction: "Transaction") -> None:
        """For an `sql` task that has changed a database."""
        self._tracker.reach.effect = "a database"
        self._tracker.reach.changed_servers.update(filter(None, [transaction.address]))
        file = transaction.file
        self._database = file if file and os.path.isabs(file) else None
        self._tracker.new_databases += [self._database] if self._database and transaction.is_new_file else []
        self._indirect_work = transaction.indirect_work

    def observe(self, call: Callable[[], Values]) -> Values:
        """Runs users' Python code in the task's environment, and leaves the process as it was."""
        launch = self._launch
        self._listener = PythonStepListener(launch, self._tracker.reach, self._process.note_change, self._is_alone)
        self._threads = threading.enumerate() if launch.paths else []
        code = self._code()
        try:
            self._process.begin(environment(launch) if launch.env else {}, code.parts if code else ())
            if code:
                self._listener.prepare_for(code, self._process.changed_variables)
            observer().listen(self._listener, self._is_alone)
            return call()
        finally:
            observer().listen(None, self._is_alone)
            self._process.suspend()

    def at_gate(self, wait: Callable[[], object]) -> None:
        """While a step waits, others may use the process."""
        observer().listen(None, self._is_alone)
        self._process.suspend()
        try:
            wait()
        finally:
            self._process.resume()
            observer().listen(self._listener, self._is_alone)

    def abandon(self) -> None:
        self._process.abandon()

    def seal_early(self, reached: Reached) -> None:
        """The files that a step gives on its way must be as sound as those that it gives at its end."""
        if paths := self._own_outputs(reached.outputs):
            reached.made, inner = seal(paths, self._launch, self._hasher)
            reached.details = {"outputs": inner | reached.made}
            self._made |= reached.made

    def finish(self, report: Report, has_commit_hooks: bool) -> Report:
        if not self._has_begun:
            return report
        log = self._listener.log if self._listener else log_of_program(self._launch)
        if log or self._tracker.reach.unless_observed:
            self._tracker.add_what_children_did(list(take_notes(log)), self._inherited)
        try:
            if type(report) is Finished and report.outputs and not report.is_stream:
                self._seal(report)
        except FaultError as error:
            report = Faulted(report.key, error.fault)
        except OSError as error:
            report = Faulted(report.key, Fault("output", f"its files could not be written to disk: {error}"))
        if self._launch.made_earlier and (fault := self._tracker.alteration()):
            report = Faulted(report.key, fault)
        reach = self._tracker.reach
        if self._listener:
            self._add_code(report, self._listener)
        if has_commit_hooks:
            reach.effect = reach.effect or "what it commits"
        if reach.targets or reach.variables or reach.doubt or reach.effect:
            self._tracker.databases += self._listener.databases if self._listener else []
            self._tracker.finish(report)
        if self._made and type(report) is Finished:
            report.made |= self._made
        if reach.effect and type(report) is Finished:
            report.change = self._change(report)
        if self._database:
            report.changed.append(self._database)
            report.stamps.pop(self._database, None)
            report.made[Target(self._database, EXISTENCE).key] = "file"
        return report

    def _change(self, report: Finished) -> Change:
        from wfexec.dependencies.changes import change_made_by, change_of_a_service, statements_of
        from wfexec.dependencies.sql_schema import IndirectWork, indirect_work_in_file

        tracker, sources = self._tracker, self._tracker.reach.sources
        if tracker.reach.effect == "a service":
            return change_of_a_service(self._launch, tracker.reach.effect, tracker.reach.requests)
        indirect_work = self._indirect_work or IndirectWork()
        if tracker.changed_databases and not self._indirect_work:
            indirect_work = indirect_work_in_file(statements_of(self._launch, sources), tracker.changed_databases[0])
        change = change_made_by(self._launch, tracker.reach.effect, sources, indirect_work)
        change.new_databases = tracker.new_databases
        change.databases = self._changed_databases(report)
        if self._launch.outputs and len(change.databases) == 1:
            change.source_digests = digests_of_tables(change.databases[0], set(change.works_on) - change.tables)
        return change

    def _changed_databases(self, report: Finished) -> list[str]:
        """Gives none unless all are known. A file that is gone has been given another name."""
        launch, reach = self._launch, self._tracker.reach
        files = [self._database] if self._database else self._tracker.changed_databases
        may_attach = any(map(ATTACHES_A_DATABASE.search, [launch.text, *reach.sources]))
        if reach.may_change_any_server or may_attach or not all(map(os.path.exists, files)):
            return []
        copies = filter(is_sqlite_file, report.changed if files else ())
        return sorted(reach.changed_servers.union(map(os.path.realpath, [*files, *copies])))

    def _own_outputs(self, outputs: Values) -> list[str]:
        """Gives those that it has made. A file that it merely passes on is one that it depends on."""
        launch, reach, own = self._launch, self._tracker.reach, []
        for path in dict.fromkeys(files_among_outputs(launch, outputs)):
            is_given = Target(path).contains(launch.folder) or path in launch.made_earlier
            if (
                path == launch.folder
                or is_inside(path, launch.folder)
                or path in launch.paths.values()
                or (not is_given and self._tracker.may_have_written(path))
            ):
                own.append(path)
            elif not Target(path).contains(launch.folder):
                reach.add(Target(path), Access.READ)
        return own

    def _seal(self, report: Finished) -> None:
        if not (paths := self._own_outputs(report.outputs)):
            return
        if self._listener:
            await_own_writing(paths, self._threads or threading.enumerate())
            if self._listener.has_started_processes and self._is_alone:
                left = partial(system.processes_started_since, self._tracker.began, os.environ.get(system.MARK, ""))
                await_writers(paths, left, lambda: False)
        made, inner = seal(paths, self._launch, self._hasher)
        self._made |= made
        report.details["outputs"] = inner | made

    def _code(self) -> Code | None:
        try:
            return observer().code.code_of(self._launch.text, self._launch.here)
        except RecursionError:
            return None

    def _add_code(self, report: Report, listener: PythonStepListener) -> None:
        if (code := self._code()) is None:  # asked again, since the call may have imported a newer version
            return
        if earlier := listener.finish(code):
            self._tracker.add_earlier_reads(earlier)
        report.code, parts = code.digest, code.parts
        if beyond := listener.modules_beyond(code):
            report.code = digest_of([code.digest, list(beyond.values())])[:16]
            parts = parts | {path: {WHOLE_MODULE: digest} for path, digest in beyond.items()}
        if report.code not in self._known_code:
            self._known_code.add(report.code)
            report.details["code"] = {report.code: parts}
