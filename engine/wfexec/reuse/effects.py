"""A change of a database is not made twice, unless this very run has since undone it."""

import re

from wfexec.dependencies.targets import Target
from wfexec.kernel.messages import Finished, Launch

_SQLITE_HEADER = b"SQLite format 3\0"
_EMPTIED_TABLE = re.compile(
    r"\b(?:(?:drop|create)\s+table(?:\s+if(?:\s+not)?\s+exists)?|truncate(?:\s+table)?|delete\s+from)\s+([\w.\"`]+)",
    re.IGNORECASE,
)


class UndoneEffects:
    """Hears of the attempts that have really run."""

    def __init__(self) -> None:
        self._tables: dict[tuple[tuple[str, ...], str, str], str] = {}  # by URL, table and copy: the task
        self._files: dict[str, str] = {}

    def note(self, launch: Launch, report: Finished) -> None:
        if launch.kind == "sql" and report.effect:
            for name in _EMPTIED_TABLE.findall(launch.text):
                table = re.findall(r"\w+", name)[-1].lower()
                self._tables[tuple(launch.arguments), table, _copy_of(launch)] = launch.task
        elif not report.effect:
            self._files |= {key: launch.task for key in report.made if not Target.from_key(key).aspect}

    def undoing_of(self, launch: Launch, earlier: Finished) -> str | None:
        words = set(re.findall(r"\w+", launch.text.lower()))
        for (url, table, copy), task in self._tables.items():
            is_same_table = url == tuple(launch.arguments) and table in words
            if is_same_table and task != launch.task and _copy_of(launch).startswith(copy):
                return f"`{task}` has emptied or made the table {table}"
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
