"""Tracks one attempt: takes digests before and after it, observes its code, and syncs its output files to disk."""

import ast
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from wfexec import system
from wfexec.dependencies.cached_reads import altered_earlier
from wfexec.dependencies.child_notes import log_of_program, take_notes
from wfexec.dependencies.dependency_set import ATTACHES_A_DATABASE
from wfexec.dependencies.digests import FileHasher, digest_of
from wfexec.dependencies.launch_files import output_files as files_among_outputs
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.python_code import WHOLE_MODULE, CodeDependencies, CodeReader
from wfexec.dependencies.python_step import PythonStepListener, forget_cached_reads, observer
from wfexec.dependencies.software import INTERPRETER, OWN_VERSION, PYTHON
from wfexec.dependencies.sqlite_files import digests_of_tables, is_sqlite_file, last_row_numbers
from wfexec.dependencies.targets import (
    EXISTENCE,
    SOME_SERVER,
    STATUS,
    Access,
    FileTarget,
    is_at_or_inside,
    is_inside,
    table_key,
)
from wfexec.dependencies.tracker import AttemptTracker
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change, Faulted, Finished, Reached
from wfexec.operations.attempt_report import Report
from wfexec.operations.environment import environment
from wfexec.operations.logs import LOG_NAME
from wfexec.operations.named_inputs import inputs_named_in, project_named_in
from wfexec.operations.output_files import await_own_writing, await_writers, seal
from wfexec.operations.process_state import ProcessState, forget_changes_made_on_import
from wfexec.operations.python import forget_functions
from wfsl.values import Values, paths_in

if TYPE_CHECKING:
    from sqlite3 import Connection

    from wfexec.dependencies.sql_schema import IndirectWork
    from wfexec.operations.interpreter_process import InterpreterProcess
    from wfexec.operations.sql import SqlTransaction

_hasher_of = cache(FileHasher)
_READING_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE")


def forget_modules() -> None:
    """Forgets the user's code and cached data, which a process that outlives a run would carry into the next."""
    observer().forget_modules(CodeReader())
    forget_functions()
    forget_cached_reads()
    forget_changes_made_on_import()


def _unreadable_module(code: CodeDependencies) -> str | None:
    """Returns a module that could not be parsed. Such a one stands as a single literal, which holds its source."""
    literals = ((path, one.value) for path, one in code.statements if isinstance(one, ast.Expr))
    return next((path for path, value in literals if type(getattr(value, "value", None)) is bytes), None)


class TrackedAttempt:
    """Connects an attempt to the `dependencies` package, and completes its report with what it used and changed."""

    def __init__(self, launch: Launch, is_alone: bool, known_code: set[str]) -> None:
        """`is_alone` says that no other attempt runs in this process.

        `known_code` has the digests of the code whose parts the engine has already been sent.
        """
        self._launch = launch
        self._is_alone = is_alone
        self._known_code = known_code
        self._hasher = _hasher_of(runs_folder_of(launch))
        self._tracker = AttemptTracker(launch, self._hasher)
        self._dependencies = self._tracker.dependencies
        self._process = ProcessState(is_shared=not is_alone)
        self._listener: PythonStepListener | None = None
        self._interpreter: InterpreterProcess | None = None
        self._threads: list[threading.Thread] = []
        self._made: dict[str, str] = {}
        self._has_begun = False
        self._inherited: Mapping[str, str] = {}
        self._database: str | None = None
        self._sqlite_connection: Connection | None = None  # only it sees what an `sql` task has yet to commit
        self._indirect_work: IndirectWork | None = None
        self._tables_read: list[str] = []

    def begin(self, inherited: Mapping[str, str]) -> None:
        """Takes the first digests. Raises `FaultError` if an input is damaged."""
        self._inherited = inherited
        self._tracker.begin(inherited)
        self._has_begun = True
        launch = self._launch
        if launch.kind == "sql" and launch.text.lstrip().lower().startswith(("delete", "update", "insert")):
            self._dependencies.add_rerun_reason("it changed no rows before, but may find some now")
        if launch.kind in ("sql", "http"):
            self._dependencies.note_service_query()
        if launch.kind == "http" and launch.text.upper() not in _READING_METHODS:
            self._dependencies.side_effect = "a service"
            self._dependencies.requests.append((launch.text.upper(), "".join(launch.arguments)))

    def note_query(self, transaction: "SqlTransaction") -> None:
        """Notes the tables that an `sql` task has read."""
        from wfexec.dependencies.changes import statements_of

        database = os.path.realpath(transaction.file) if transaction.file else transaction.address or SOME_SERVER
        self._note_tables_read(statements_of(self._launch, []), [database])
        self._tables_read += (table_key(database, table) for table in sorted(transaction.indirect_work.read))

    def _note_tables_read(self, statements: str, databases: list[str]) -> None:
        from wfexec.dependencies.sql_text import SqlText

        tables = sorted(SqlText(statements).read)
        self._tables_read += (table_key(database, table) for database in databases for table in tables)

    def note_change(self, transaction: "SqlTransaction") -> None:
        """Notes that an `sql` task has changed its database."""
        self._dependencies.side_effect = "a database"
        self._dependencies.changed_servers.update(filter(None, [transaction.address]))
        file = transaction.file
        self._database = file if file and os.path.isabs(file) else None
        if self._database and transaction.is_new_file:
            self._tracker.new_databases.append(self._database)
        self._indirect_work = transaction.indirect_work
        self._sqlite_connection = transaction.sqlite_connection

    def observe(self, call: Callable[[], Values]) -> Values:
        """Runs the user's Python code in the task's environment, and leaves the process as it was."""
        launch = self._launch
        own = observer()
        if self._is_alone and not launch.actor and self._would_get_altered_data():
            forget_modules()
        assert own.code
        self._listener = PythonStepListener(
            launch, self._dependencies, self._process.note_change, self._is_alone, own, own.code
        )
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

    def _would_get_altered_data(self) -> bool:
        """Tells whether an earlier task in this process has changed loaded data that this one changes in place too."""
        reader = observer().code
        assert reader
        with suppress(RecursionError):
            code = reader.code_of(self._launch.text, self._launch.here)
            return any(code.altered_variables[variable] for variable in altered_earlier(code))
        return False

    def observe_in(self, interpreter: "InterpreterProcess") -> None:
        """Makes a process of the user's own interpreter report to this attempt what its function does."""
        launch = self._launch
        self._interpreter = interpreter
        self._listener = interpreter.listener = PythonStepListener(
            launch, self._dependencies, lambda *change: None, True, interpreter, interpreter.code
        )
        self._listener.log = interpreter.log
        if code := self._code():
            self._listener.prepare_for(code, launch.env)
        for path in interpreter.own_files:
            self._dependencies.add(FileTarget(path, STATUS), Access.READ)

    def at_gate(self, wait: Callable[[], object]) -> None:
        """Waits at a gate, and lets other tasks use the process meanwhile."""
        if self._interpreter:
            wait()
            return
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
        """Seals the output files that come with a reported state, as those of the final report will be."""
        if paths := self._own_outputs(reached.outputs):
            reached.made, inner = seal(paths, self._launch, self._hasher)
            reached.details = {"outputs": inner | reached.made}
            self._made |= reached.made

    def finish(self, report: Report, has_commit_hooks: bool, before_activation: Mapping[str, str]) -> Report:
        """Completes the report. `before_activation` has the variables that the task would see with no interpreter."""
        if not self._has_begun:
            return report
        log = self._listener.log if self._listener else log_of_program(self._launch)
        if log or self._dependencies.deferred_scans:
            self._tracker.add_child_notes(list(take_notes(log)), self._inherited)
        report = self._with_files_checked(report)
        if self._listener:
            self._add_code(report, self._listener)
            self._tracker.databases += self._listener.databases
        if self._launch.interpreter:
            self._add_interpreter(report, before_activation)
        if has_commit_hooks:
            self._dependencies.side_effect = self._dependencies.side_effect or "what it commits"
        if (
            self._dependencies.targets
            or self._dependencies.variables
            or self._dependencies.rerun_reason
            or self._dependencies.side_effect
        ):
            self._tracker.finish(report)
        if self._made and type(report) is Finished:
            report.made |= self._made
            temporary = paths_in([report.outputs.get(name) for name in self._launch.temporary])
            report.temporary = [path for path in temporary if path in self._made]
        if (clash := self._tracker.clash_with_another_run(report, self._made)) and type(report) is Finished:
            return Faulted(report.key, clash, report.transaction_name)
        if report.given and type(report) is Finished:
            report.named_inputs = inputs_named_in(self._launch, report.made, report.outputs)
        if type(report) is Finished and (project := project_named_in(self._launch, self._made, report.outputs)):
            report.named_inputs = report.named_inputs | project
        if self._dependencies.side_effect and type(report) is Finished:
            report.change = self._describe_change(report)
        if statements := self._dependencies.statements:
            paths = (target.path for target in self._dependencies.targets if not target.aspect)
            files = [os.path.realpath(path) for path in paths if is_sqlite_file(path)]
            self._note_tables_read(";".join(statements), files or [SOME_SERVER])
        if self._tables_read:
            report.details["tables"] = self._tables_read
        if self._database:
            report.changed.append(self._database)
            report.used_digests.pop(self._database, None)
            report.made[FileTarget(self._database, EXISTENCE).key] = "file"
        return report

    def _add_interpreter(self, report: Report, before_activation: Mapping[str, str]) -> None:
        report.software[INTERPRETER] = self._launch.interpreter
        variables = self._dependencies.variables
        # A later run compares these with the engine's own variables, from which they follow.
        for name in [name for name in variables if self._inherited.get(name) != before_activation.get(name)]:
            variables[name] = before_activation.get(name)

    def _with_files_checked(self, report: Report) -> Report:
        """Seals the outputs. Returns a fault instead if that fails, or if the attempt has changed an earlier output."""
        try:
            if type(report) is Finished and report.outputs and not report.is_stream:
                self._seal(report)
        except FaultError as error:
            report = Faulted(report.key, error.fault)
        except OSError as error:
            report = Faulted(report.key, Fault("output", f"its files could not be written to disk: {error}"))
        if self._launch.made_earlier and (fault := self._tracker.check_earlier_outputs()):
            return Faulted(report.key, fault)
        is_program = self._launch.kind in ("shell", "command")
        if is_program and type(report) is Finished and (fault := self._tracker.complaint_of_missing_input(LOG_NAME)):
            return Faulted(report.key, fault)
        return report

    def _describe_change(self, report: Finished) -> Change:
        from wfexec.dependencies.changes import (
            change_made_by,
            change_of_a_service,
            only_sets_up_tables,
            sql_sources,
            statements_of,
        )
        from wfexec.dependencies.sql_schema import IndirectWork, indirect_work_in_file

        tracker = self._tracker
        sources = sql_sources(self._launch, self._dependencies)
        if self._dependencies.side_effect == "a service":
            return change_of_a_service(self._launch, self._dependencies.side_effect, self._dependencies.requests)
        indirect_work = self._indirect_work or IndirectWork()
        if tracker.changed_databases and not self._indirect_work:
            indirect_work = indirect_work_in_file(statements_of(self._launch, sources), tracker.changed_databases[0])
        change = change_made_by(self._launch, self._dependencies.side_effect, sources, indirect_work)
        # If a task has changed only database files, any connection that it opened was for reading.
        reads_a_service = self._dependencies.has_downloaded or (
            self._dependencies.rerun_reason and tracker.changed_databases
        )
        if only_sets_up_tables(change, self._dependencies):
            change.is_repeatable = change.is_derived = True
        change.is_derived |= change.is_repeatable and bool(reads_a_service)
        change.new_databases = tracker.new_databases
        change.databases = self._changed_databases(report)
        if len(change.databases) == 1:
            self._describe_tables(change, self._sqlite_connection or change.databases[0])
        return change

    def _describe_tables(self, change: Change, database: "str | Connection") -> None:
        """Notes how the attempt has left an SQLite file. Only a table that it has rebuilt is read for that."""
        rebuilt = set(change.filled) & set(change.cleared) if change.is_repeatable else set()
        change.rebuilt_digests = digests_of_tables(database, rebuilt)
        change.last_rows = last_row_numbers(database, set(change.filled) - rebuilt)
        if self._launch.outputs:
            change.source_digests = digests_of_tables(database, set(change.works_on) - change.tables)

    def _changed_databases(self, report: Finished) -> list[str]:
        """Returns the changed databases, or none unless all are known. A file that is gone has been renamed."""
        launch = self._launch
        files = [self._database] if self._database else self._tracker.changed_databases
        may_attach = any(
            map(
                ATTACHES_A_DATABASE.search,
                [launch.text, *self._dependencies.sources, *self._dependencies.python_sources],
            )
        )
        if self._dependencies.may_change_any_server or may_attach or not all(map(os.path.exists, files)):
            return []
        copies = filter(is_sqlite_file, report.changed if files else ())
        return sorted(self._dependencies.changed_servers.union(map(os.path.realpath, [*files, *copies])))

    def _own_outputs(self, outputs: Values) -> list[str]:
        """Returns the output files that the attempt has made. A file that it only passes on becomes a dependency."""
        launch = self._launch
        own = []
        sealed = {path for path in launch.made_earlier if is_inside(path, self._hasher.runs_folder)}
        for path in dict.fromkeys(files_among_outputs(launch, outputs)):
            is_earlier_output = path in launch.made_earlier or is_at_or_inside(path, sealed)
            is_given = is_earlier_output or FileTarget(path).contains(launch.folder)
            if (
                path == launch.folder
                or is_inside(path, launch.folder)
                or path in launch.paths.values()
                or (not is_given and self._tracker.may_have_written(path))
            ):
                own.append(path)
            elif not FileTarget(path).contains(launch.folder):
                self._dependencies.add(FileTarget(path), Access.READ)
        return own

    def _seal(self, report: Finished) -> None:
        if not (paths := self._own_outputs(report.outputs)):
            return
        if self._interpreter:
            self._interpreter.await_writing(paths)
        elif self._listener:
            await_own_writing(paths, self._threads or threading.enumerate())
            if self._listener.has_started_processes and self._is_alone:
                left_running = partial(
                    system.processes_started_since,
                    self._tracker.began,
                    os.environ.get(system.ATTEMPT_MARK_VARIABLE, ""),
                )
                await_writers(paths, left_running, lambda: False)
        made, inner = seal(paths, self._launch, self._hasher)
        self._made |= made
        report.details["outputs"] = inner | made

    def _code(self) -> CodeDependencies | None:
        assert self._listener
        try:
            return self._listener.reader.code_of(self._launch.text, self._launch.here)
        except RecursionError:
            return None

    def _add_code(self, report: Report, listener: PythonStepListener) -> None:
        if (code := self._code()) is None:  # asked again, since the call may have imported a newer version
            return
        if cached_reads := listener.finish(code):
            self._tracker.add_earlier_reads(cached_reads)
        version = self._interpreter.version if self._interpreter else "" if self._launch.is_remote else OWN_VERSION
        report.software = ({PYTHON: version} if version else {}) | listener.versions_of_packages(code)
        if self._interpreter and (newer := _unreadable_module(code)):
            self._dependencies.add_rerun_reason(f"{FileTarget(newer)} has syntax that the engine's Python cannot read")
        report.code = code.digest
        parts = code.parts
        if unnamed := listener.unnamed_modules(code):
            report.code = digest_of([code.digest, list(unnamed.values())])[:16]
            parts = parts | {path: {WHOLE_MODULE: digest} for path, digest in unnamed.items()}
        if report.code not in self._known_code:
            self._known_code.add(report.code)
            report.details["code"] = {report.code: parts}
