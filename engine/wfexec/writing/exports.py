"""Saves the files that `wfexec export` and the designer export."""

from pathlib import Path

from wfexec.writing.guard import OverwriteGuard, require_own_table
from wfexec.writing.receipt import require_not_delivered
from wfsl.model.program import Program


def save_export(
    path: Path, content: bytes, program: Program, store: str | None = None, run_id: str | None = None
) -> None:
    """Saves an export, but not over a file that the workflow or its runs read, a result, or a user's table."""
    guard = OverwriteGuard(program)
    guard.add_stored_runs(store, run_id)
    guard.require_replaceable(path)
    if path.suffix.lower() == ".csv":
        require_own_table(path, content.splitlines()[0], "a table of provenance")
    require_not_delivered(path)
    guard.write(path, content)
