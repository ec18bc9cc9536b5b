"""Finds the SQLite files and the PostgreSQL tables that are no longer as the last run has left them."""

from wfexec.dependencies.digests import UNKNOWN, FileHasher
from wfexec.dependencies.targets import FileTarget
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.results import RunResults
from wfsl.values import Values


class OutsideChanges:
    """Looks at each database once, before this run has had the chance to change it."""

    def __init__(self, earlier_runs: EarlierRuns, hasher: FileHasher) -> None:
        self._earlier_runs = earlier_runs
        self._endings = earlier_runs.endings()
        self._tables_left: dict[str, dict[str, str]] = {}  # by address, the version of each table
        self._urls_seen: set[tuple[str, ...]] = set()
        self._altered: set[str] = set()  # the paths of files, and the keys of tables
        self._unknown: set[str] = set()
        files_left: dict[str, str] = {}
        for ending in self._endings.values():
            files_left |= ending.get("databases", {})
            for address, versions in ending.get("server_tables", {}).items():
                self._tables_left.setdefault(address, {}).update(versions)
        for path, digest in files_left.items():
            self._compare(path, digest, hasher.digest_path(path))

    def _compare(self, key: str, left: str, now: str) -> None:
        if UNKNOWN in (left, now):
            self._unknown.add(key)
        elif left != now:
            self._altered.add(key)

    def look_before(self, launch: Launch) -> None:
        """Compares the tables of the launch's server, if it is the first `sql` task with that URL."""
        url = tuple(launch.arguments)
        if launch.kind != "sql" or not self._tables_left or url in self._urls_seen:
            return
        from wfexec.operations.postgres_versions import table_versions  # most runs start sooner without it

        self._urls_seen.add(url)
        for address, versions in table_versions(launch, self._tables_left).items():
            for table, left in self._tables_left.pop(address, {}).items():
                self._compare(_key_of(address, table), left, versions[table])

    def alteration_of(self, change: Change, run: RunResults) -> str | None:
        """Says which file or table of the change has been altered since `run`, which made or reused the change.

        A run in between may have found the alteration, but repeated only its own changes.
        """
        parts = {path: str(FileTarget(path)) for path in change.databases}
        parts |= {_key_of(one, table): f"the table {table}" for one in change.databases for table in change.tables}
        altered = set(self._altered)
        for number, ending in self._endings.items():
            if number > run.number and "altered" in ending and not self._earlier_runs.are_of_one_table(number, run):
                altered.update(ending["altered"])
        if found := altered & parts.keys():
            return f"{parts[min(found)]} has been changed since the last run"
        if found := self._unknown & parts.keys():
            return f"{parts[min(found)]} cannot be read, or is too large to compare"
        return None

    def at_end(self) -> Values:
        """Returns the data to add to the `end` event."""
        return {"altered": sorted(self._altered)} if self._altered else {}


def _key_of(address: str, table: str) -> str:
    return f"{table} at {address}"
