"""Fields for a CSV file or a workbook, and for its columns."""

from itertools import islice
from pathlib import Path

from wfdesigner.forms.rows import Cell, Commit
from wfexec import backstage
from wfsl.edit.specs import unquoted
from wfsl.edit.words import quoted


def file_cell(path: str, folder: Path, commit: Commit) -> Cell:
    """`path` has its quotes, and so has what is committed."""

    def nearby() -> list[str]:
        endings = ("csv", "tsv", *backstage.WORKBOOK_ENDINGS)
        patterns = [f"{depth}.{ending}" for depth in ("*", "*/*") for ending in endings]
        found = (one for pattern in patterns for one in sorted(islice(folder.glob(pattern), 100)))
        # Excel keeps a lock file, whose name begins with `~$`, beside each open workbook.
        files = [one.relative_to(folder).as_posix() for one in found if not one.name.startswith("~$")]
        return [*backstage.sheets_of(unquoted(path), folder), *files]

    def put(typed: str) -> None:
        commit(quoted(typed.strip()))

    return Cell("line", "CSV file", unquoted(path), put, "choose one", offers=nearby, browses="table")


def column_cell(name: str, column: str, file: Path, commit: Commit, hint: str) -> Cell:
    def put(typed: str) -> None:
        commit(typed.strip() and quoted(typed.strip()))

    return Cell("line", name, unquoted(column), put, hint, offers=lambda: backstage.headings_in(file))
