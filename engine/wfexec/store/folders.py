"""Makes the folders and files of a store so that only their owner can read them, and removes them."""

import shutil
from contextlib import suppress
from pathlib import Path

DEFAULT_FOLDER = ".wfexec"  # beside the workflow file
PRIVATE = 0o700
SHARED = 0o777  # as far as the umask allows
_PRIVATE_FILE = 0o600


def make_folders(folder: Path, inside: Path, mode: int) -> None:
    """Makes `folder` and its missing parents, and leaves the permissions of existing folders as they are.

    It never makes `inside`, so that a project which has been moved does not come back under its old name.
    """
    if folder == inside or folder.is_dir():
        return
    make_folders(folder.parent, inside, mode)
    folder.mkdir(mode, exist_ok=True)


def make_private_file(file: Path) -> None:
    """Makes an empty file, unless there is one. SQLite gives its journals the permissions of their database."""
    with suppress(FileExistsError):
        file.touch(_PRIVATE_FILE, exist_ok=False)


def remove_if_possible(path: Path) -> None:
    """Removes a file, a link or a whole folder. One that is gone already, or cannot be removed, is no error."""
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
