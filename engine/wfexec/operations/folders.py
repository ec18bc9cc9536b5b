"""Makes the folders of an attempt."""

from __future__ import annotations

from pathlib import Path


def make_folder(path: str | Path, attempt_folder: str | Path) -> Path:
    """Makes a folder that is the attempt's own or lies in it. Raises `OSError` if the run's folder is gone.

    The project may have been moved under a live run, and its old place must not be made again.
    """
    Path(attempt_folder).mkdir(exist_ok=True)
    if str(path) != str(attempt_folder):
        Path(path).mkdir(parents=True, exist_ok=True)
    return Path(path)
