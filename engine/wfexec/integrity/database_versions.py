"""Records at a run's end how it has left the databases to which it has made idempotent changes.

A later run skips such a change only while the database is still like that. See reuse/outside_changes.py.
"""

import os

from wfexec.dependencies.digests import UNKNOWN, FileHasher
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change
from wfsl.values import Values


class DatabaseVersions:
    def __init__(self) -> None:
        self._files: set[str] = set()
        self._tables: dict[str, set[str]] = {}  # by the address of their server's database
        self._launches: dict[str, Launch] = {}  # by address, one whose URL leads there

    def note(self, launch: Launch, change: Change) -> None:
        if not change.is_repeatable:
            return
        for database in change.databases:
            if os.path.isabs(database):
                self._files.add(database)
            elif launch.kind == "sql":  # The engine cannot sign in to the server of a program.
                self._tables.setdefault(database, set()).update(change.tables)
                self._launches[database] = launch

    def at_end(self, hasher: FileHasher) -> Values:
        """Returns the data to add to the `end` event."""
        files = {path: hasher.digest_path(path) for path in self._files}
        tables = {address: self._versions_at(address) for address in self._tables}
        return {name: part for name, part in (("databases", files), ("server_tables", tables)) if part}

    def _versions_at(self, address: str) -> dict[str, str]:
        from wfexec.operations.postgres_versions import table_versions  # most runs start sooner without it

        unknown = dict.fromkeys(self._tables[address], UNKNOWN)
        return table_versions(self._launches[address], self._tables).get(address, unknown)
