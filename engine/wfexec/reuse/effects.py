"""A change of a database is not made twice, unless this very run has since undone it."""

import re

from wfexec.dependencies.changes import ANY_TABLE
from wfexec.dependencies.targets import Target
from wfexec.kernel.messages import Finished, Launch

_SQLITE_HEADER = b"SQLite format 3\0"


class UndoneEffects:
    """Hears of the attempts that have really run."""

    def __init__(self) -> None:
        self._tables: dict[str, list[Launch]] = {}  # each with the attempts that have emptied or made it
        self._files: dict[str, str] = {}

    def note(self, launch: Launch, report: Finished) -> None:
        for table in (*report.change.get("emptied", ()), *report.change.get("created", ())):
            self._tables.setdefault(table, []).append(launch)
        if not report.effect:
            self._files |= {key: launch.task for key in report.made if not Target.from_key(key).aspect}

    def undoing_of(self, launch: Launch, earlier: Finished) -> str | None:
        """Tells why a change that was made earlier must be made again."""
        filled = earlier.change.get("filled", [])
        if earlier.change.get("emptied") and not filled:
            return "it empties a table, and what follows may count on that"
        for table in self._tables if ANY_TABLE in filled and "database" in earlier.effect else filled:
            for other in self._tables.get(table, ()):
                is_elsewhere = other.kind == launch.kind == "sql" and other.arguments != launch.arguments
                if not is_elsewhere and other.task != launch.task and _copy_of(launch).startswith(_copy_of(other)):
                    return f"`{other.task}` has emptied or made the table {table}"
        for key in earlier.made:
            if writer := self._files.get(Target.from_key(key).path):
                return f"`{writer}` has replaced its database"
        return None


def is_sqlite_file(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError:
        return False


def _copy_of(launch: Launch) -> str:
    return "".join(re.findall(r"\[\d+\]", launch.task))
