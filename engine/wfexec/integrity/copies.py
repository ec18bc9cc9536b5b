"""Copies of files that the store keeps, so that a later change of the original does not reach the run."""

import os
import shutil
from pathlib import Path

from wfexec import system
from wfexec.dependencies.digests import FileHasher


def keep_copy(path: str, folder: Path, hasher: FileHasher) -> str:
    """Copies a file or a folder under its own name, with the files that go with it. Raises `OSError`."""
    for level in (folder.parent, folder):
        level.mkdir(exist_ok=True)
    copy = folder / os.path.basename(path)
    if os.path.isdir(path):
        shutil.copytree(path, copy, dirs_exist_ok=True)
    else:
        for original in (path, *hasher.companions_of(path)):
            (target := folder / os.path.basename(original)).unlink(missing_ok=True)
            shutil.copy2(original, target)
    for written in (*folder.rglob("*"), folder, folder.parent, folder.parent.parent):
        system.sync_to_disk(written)
    return str(copy)
