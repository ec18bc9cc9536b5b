"""Writes the file that tells whoever opens an `--out` folder that its results are incomplete."""

import os
from pathlib import Path

from wfexec.errors import Refusal
from wfsl.atomic_write import save
from wfsl.problems import short_path

INCOMPLETE = "INCOMPLETE.txt"
# The notice is known by its text and not from the receipt, so that it can be written before anything else changes.
_HEADING = b"THESE RESULTS ARE INCOMPLETE.\n\n"
_FOOTER = b"\n\nwfexec removes this file when the folder is complete.\n"


def mark_incomplete(folder: Path, explanation: str) -> None:
    require_own_notice(folder)
    path = folder / INCOMPLETE
    content = _HEADING + explanation.encode(errors="backslashreplace") + _FOOTER
    if not path.exists() or path.read_bytes() != content:
        save(path, content)


def mark_complete(folder: Path) -> None:
    require_own_notice(folder)
    (folder / INCOMPLETE).unlink(missing_ok=True)


def require_own_notice(folder: Path) -> None:
    """Refuses if a file of the user's has the notice's name."""
    path = folder / INCOMPLETE
    if not os.path.lexists(path):
        return
    content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
    if not (content.startswith(_HEADING) and content.endswith(_FOOTER)):
        fix = "move it away, or name another folder"
        raise Refusal(f"`{short_path(path)}` is not as wfexec wrote it, so it is not replaced; {fix}")
