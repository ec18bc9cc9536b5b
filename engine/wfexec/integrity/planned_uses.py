"""Tells from a launch's operation and inputs, before it runs, which files, code and tables it is going to use."""

import os
from contextlib import suppress
from functools import cached_property

from wfexec.dependencies.dependency_set import DependencySet
from wfexec.dependencies.named_in_source import small_text
from wfexec.dependencies.python_code import CodeDependencies, CodeReader
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import Access, FileTarget
from wfexec.dependencies.tracker import add_known_dependencies
from wfexec.dependencies.variables import WORKING_FOLDER
from wfexec.integrity.ledger import FileLedger, Used, overlaps
from wfexec.integrity.premises import variable_in
from wfexec.kernel.faults import FaultError
from wfexec.kernel.launch import Launch


class PlannedUses:
    """What one launch is known to use. Code that changes a database cannot be undone, so it is read in advance."""

    def __init__(self, launch: Launch, ledger: FileLedger, reader: CodeReader) -> None:
        self._launch = launch
        self._ledger = ledger
        self._dependencies = DependencySet(ledger.hasher, [launch.folder], launch.here)
        add_known_dependencies(launch, self._dependencies, os.environ)
        self._code = CodeDependencies()
        if launch.kind == "python":
            with suppress(RecursionError):
                self._code = reader.code_of(launch.text, launch.here)

    def includes(self, used: Used) -> bool:
        """Tells whether the launch would be affected by a change to something that finished work has used."""
        if isinstance(used, str) and used in self._ledger.tables:
            return self._first_access_to(FileTarget.from_key(used)) is Access.READ
        if isinstance(used, str) and (name := variable_in(used)):
            return name in self._dependencies.variables or self._names_variable(name)
        parts = self._code.parts
        if used in parts if isinstance(used, str) else used[1] in parts.get(used[0], ()):
            return True
        if used == self._database and used in self._ledger.written:  # the run has made the whole file
            return True
        if isinstance(used, str) and used not in self._ledger.written and self._only_adds_rows and is_sqlite_file(used):
            return False
        if isinstance(used, str) and self._is_read_by_name(used):
            return True
        targets = self._dependencies.targets
        read = (target for target in targets if targets[target] not in (Access.WRITE, Access.APPEND))
        return any(overlaps(used, self._ledger.versions[used], target) for target in read)

    def _names_variable(self, name: str) -> bool:
        """Tells whether the launch's code names a variable that it inherits."""
        return name != WORKING_FOLDER and name not in self._launch.env and name in self._sources

    def _is_read_by_name(self, key: str) -> bool:
        name = FileTarget.from_key(key).path if key in self._ledger.premises else key
        return name.endswith(tuple(self._endings_of_files_read))

    def replaces(self, used: Used) -> bool:
        """Tells whether the launch makes a file or a table anew, whatever it holds now."""
        if not isinstance(used, str):
            return False
        target = FileTarget.from_key(used)
        return (
            self._first_access_to(target) if target.table else self._dependencies.targets.get(target)
        ) is Access.WRITE

    def _first_access_to(self, table: FileTarget) -> Access | None:
        """Returns `READ` if the table's present rows matter to the launch, and `WRITE` if it first discards them."""
        from wfexec.dependencies.changes import statements_of
        from wfexec.dependencies.sql_schema import indirect_work_in_file
        from wfexec.dependencies.sql_text import SqlText

        file = table.path if os.path.isabs(table.path) else ""
        if self._database is not None and self._database != file:
            return None
        inputs = [value for value in self._launch.inputs.values() if type(value) is str]
        script = statements_of(self._launch, self._sources + inputs)
        if self._launch.kind != "sql":  # that has the loads first, but a program may read a table, then replace it
            in_order = (f"{source};{statements_of(self._launch, [source])}" for source in self._sources)
            script = ";".join([*in_order, script])
        for sql in map(SqlText, script.split(";")):
            behind_views = indirect_work_in_file(sql.text, file).read if file and sql.read else set()
            if table.table in sql.read | sql.updated | behind_views:
                return Access.READ
            if table.table in sql.cleared:
                return Access.WRITE
        # A program may put the name into its SQL, or give it to a library.
        is_named = self._launch.kind != "sql" and table.table in map(str.lower, self._sources + inputs)
        return Access.READ if is_named and table.table not in SqlText(script).filled else None

    @cached_property
    def _only_adds_rows(self) -> bool:
        """Whether all of a program's SQL inserts given rows, so that it does not matter what its database holds."""
        from wfexec.dependencies.sql_text import SqlText

        sql = SqlText(";".join(self._sources))
        return bool(sql.added_to) and not (sql.read or sql.updated or sql.emptied)

    @cached_property
    def _endings_of_files_read(self) -> list[str]:
        """How the paths end of the files that a function is sure to read. The others are seen only when it runs."""
        from wfexec.dependencies.python_literals import texts_read_by

        return [os.sep + os.path.normpath(text.removeprefix("{}").lstrip("/")) for text in texts_read_by(self._code)]

    @cached_property
    def _sources(self) -> list[str]:
        """The texts of the launch's program that may hold SQL or the name of a file."""
        from wfexec.dependencies.python_literals import texts_used_by

        texts = texts_used_by(self._code)
        folders = {self._launch.here, *map(os.path.dirname, self._code.parts)}
        names = [text.removeprefix("{}/") for text in texts if text.lower().endswith(".sql")]
        files = [os.path.join(folder, name) for name in names for folder in sorted(folders)]
        files += (target.path for target in self._dependencies.targets if target.path.lower().endswith(".sql"))
        scripts = filter(None, map(small_text, files))
        return [*self._dependencies.sources, *self._dependencies.python_sources, *texts, *scripts]

    @cached_property
    def _database(self) -> str | None:
        """The file of an `sql` task's database, or empty text for a server, or None if that is not known."""
        if self._launch.kind != "sql" or not self._launch.arguments:
            return None
        from wfexec.operations.sql import database_file_of

        try:
            return database_file_of(self._launch)
        except FaultError:
            return None
