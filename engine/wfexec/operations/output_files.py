"""Makes sure that an attempt's files are complete and on disk before it is reported, and takes their digests."""

import gc
import os
import threading
import time
from collections.abc import Callable, Collection

from wfexec import system
from wfexec.dependencies.digests import MOST_FILES, FileHasher
from wfexec.dependencies.targets import FileTarget, is_inside, parents_of
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch

_WAIT_LIMIT = 5  # seconds to wait for a process or thread that a task left running, if it has no output open
_POLL = 0.05


def await_writers(
    paths: Collection[str], left_running: Callable[[], list[int]], is_stopped: Callable[[], bool]
) -> None:
    """Waits for as long as a process that was left running is writing to one of the paths.

    A process that is not writing may be a server that is meant to stay, so it gets only a few seconds to begin.
    """
    deadline = time.monotonic() + _WAIT_LIMIT
    while (processes := left_running()) and not is_stopped():
        if any(_open_among(process, paths) for process in processes):
            deadline = max(deadline, time.monotonic() + 1)
        elif time.monotonic() > deadline:
            return
        time.sleep(_POLL)


def await_own_writing(paths: Collection[str], earlier_threads: Collection[threading.Thread]) -> None:
    """Waits for the threads that a function left running. Raises `FaultError` if it has left an output open."""
    deadline = time.monotonic() + _WAIT_LIMIT
    threads = [thread for thread in threading.enumerate() if thread not in earlier_threads]
    for thread in (thread for thread in threads if not thread.daemon):
        thread.join(max(0, deadline - time.monotonic()))
    if _open_among(os.getpid(), paths):
        gc.collect()  # which closes a file that only a cycle refers to
    while _open_among(os.getpid(), paths):
        if not any(thread.is_alive() for thread in threads) or time.monotonic() > deadline:
            require_closed(paths, os.getpid())
        time.sleep(_POLL)


def require_closed(paths: Collection[str], process: int) -> None:
    """Raises `FaultError` if a process still has an output open."""
    if path := _open_among(process, paths):
        raise FaultError(Fault("output", f"it left {os.path.basename(path)} open; close the file before it returns"))


def _open_among(process: int, paths: Collection[str]) -> str | None:
    real_paths = list(map(os.path.realpath, paths))
    written = system.files_open_for_writing(process)
    return next((file for file in written if any(file == path or is_inside(file, path) for path in real_paths)), None)


def seal(paths: Collection[str], launch: Launch, hasher: FileHasher) -> tuple[dict[str, str], dict[str, str]]:
    """Syncs these files and folders to disk. Returns their digests, and those of the files inside the folders."""
    runs_folder = os.path.dirname(os.path.dirname(launch.folder))
    inner_digests = dict[str, str]()
    folders = set[str]()
    for path in paths:
        files = hasher.files_of(FileTarget(path))
        for file in filter(os.path.isfile, files):
            system.sync_to_disk(file)
            parents = parents_of(file)
            tops = (runs_folder, os.path.dirname(path))
            folders.update(parents[: 1 + next(parents.index(top) for top in tops if top in parents)])
        if path not in files and len(files) <= MOST_FILES:
            inner_digests |= {file: hasher.digest_path(file) for file in files}
    for folder in folders:
        system.sync_to_disk(folder)
    return {path: hasher.digest_path(path) for path in paths}, inner_digests
