"""Fields for a CSV file and its columns."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from wfdesigner.forms.rows import Cell, Commit
from wfsl.edit.specs import unquoted
from wfsl.edit.words import quoted
from wfsl.tables import SEPARATORS, BadTable, rows_in

_TOP_LINES, _TOP_LETTERS = 20, 50_000


def file_cell(path: str, folder: Path, commit: Commit) -> Cell:
    """`path` has its quotes, and so has what is committed."""

    def nearby() -> list[str]:
        found = (one for pattern in ("*.csv", "*/*.csv") for one in sorted(islice(folder.glob(pattern), 100)))
        return [one.relative_to(folder).as_posix() for one in found]

    def put(typed: str) -> None:
        commit(quoted(typed.strip()))

    return Cell("line", "CSV file", unquoted(path), put, "choose one", offers=nearby, browses="table")


def column_cell(name: str, column: str, file: Path, commit: Commit, hint: str) -> Cell:
    def put(typed: str) -> None:
        commit(typed.strip() and quoted(typed.strip()))

    return Cell("line", name, unquoted(column), put, hint, offers=lambda: headings_in(file))


def headings_in(file: Path) -> list[str]:
    """A guess, for offers only: the first of the widest rows at the top that have no bare number."""
    rows: list[list[str]] = []
    with suppress(OSError, BadTable):
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                top = opened.read(_TOP_LETTERS).splitlines()[:_TOP_LINES]
            rows = [list(filter(None, cells)) for mark in SEPARATORS for _, cells in rows_in(top, mark, strict=False)]
    return max((cells for cells in rows if not any(map(str.isdigit, cells))), key=len, default=[])
