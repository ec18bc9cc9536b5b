"""Waits for files that another machine has written to a shared file system, where they may appear late."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from wfexec.dependencies.launch_files import declared_files, output_files, runs_folder_of
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Finished, Reached
from wfsl.syntax.literals import format_duration

Sizes = dict[str, int | None]  # by path; None for a folder
LATENCY = 60  # seconds, unless a site says otherwise
_POLL = 0.2  # seconds
_MOST_FILES = 20_000


def entries_of(top: str) -> Iterator[Path]:
    """Yields the path itself and, if it is a folder, all the files and folders in it at any depth."""
    yield Path(top)
    for folder, inner, names in os.walk(top):
        yield from (Path(folder, name) for name in (*inner, *names))


def sizes_of(tops: Iterable[str]) -> Sizes:
    entries = islice((entry for top in tops for entry in entries_of(top)), _MOST_FILES)
    return {str(entry): entry.stat().st_size if entry.is_file() else None for entry in entries if entry.exists()}


def sizes_in(news: object, launch: Launch) -> Sizes:
    """Returns the sizes of the output files that a piece of news names."""
    return sizes_of(output_files(launch, news.outputs)) if isinstance(news, Finished | Reached) else {}


def still_late(sizes: Sizes) -> Sizes:
    """Returns the files that are missing here, or are still smaller than they should be."""
    late = {path: size for path, size in sizes.items() if not _is_whole(path, size)}
    _refresh(late)
    return late


def await_files(launch: Launch, seconds: float) -> None:
    """Waits for an attempt's input files. If one never comes, the task is left to fail on it."""
    needed = () if launch.settles else filter(None, [launch.history, *declared_files(launch)])
    deadline = time.monotonic() + seconds
    late = [path for path in needed if path.startswith(runs_folder_of(launch))]
    while not all(map(os.path.exists, late)) and time.monotonic() < deadline:
        _refresh(late)
        time.sleep(_POLL)


def fault_of_late_files(late: Sizes, latency: float) -> Fault:
    cause = f"{next(iter(late))} was made, but after {format_duration(latency)} it is not all here"
    return Fault("output", f"{cause}; is that folder shared with the site?")


def _refresh(paths: Iterable[str]) -> None:
    """Reads the paths' folders, since NFS remembers that a file was missing until its folder is read."""
    for folder in {Path(path).parent for path in paths}:
        with suppress(OSError):
            next(folder.iterdir(), None)


def _is_whole(path: str, size: int | None) -> bool:
    try:
        return Path(path).is_dir() if size is None else Path(path).stat().st_size >= size
    except OSError:
        return False
