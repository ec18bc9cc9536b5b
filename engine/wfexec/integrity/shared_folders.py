"""Refuses to resume a run if, since it stopped, another run has worked in the folders of its outputs.

A run that reuses stays out of the folders of runs that are going or waiting, but not out of those of a run that has
failed or been interrupted. It may put other files, such as an index, beside the outputs there.
"""

import os
from contextlib import suppress

from wfexec.dependencies.targets import is_inside
from wfexec.errors import MixedVersions, Refusal
from wfexec.integrity.conflicts import resume_command
from wfexec.integrity.ledger import FileLedger
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun


def require_own_folders(stored_run: StoredRun, ledger: FileLedger, accepts_changes: bool) -> None:
    """Raises `Refusal` if another run is using one of the folders, or `MixedVersions` if it has changed one."""
    makers = {os.path.dirname(path): output.task for path, output in ledger.outputs.items()}
    folders = {folder for folder in makers if is_inside(folder, ledger.hasher.runs_folder)}
    if not folders:
        return
    stopped = stored_run.time_of_latest_event()
    changed = {folder for folder in folders if not accepts_changes and _time_of_last_change(folder) > stopped}
    repository = RunRepository(stored_run.file, stored_run.database.location)
    for other in repository.all() if changed else repository.running():
        if other.number == stored_run.number or other.time_of_latest_event() <= stopped:
            continue
        shared = _folders_used_by(other, folders)
        if shared and other.has_engine():
            cause = f"run {other.id} is working with the outputs of `{makers[min(shared)]}`, which this run needs too"
            raise Refusal(f"{cause}; resume run {stored_run.id} when that one has ended")
        if shared := shared & changed:
            raise MixedVersions(
                f"run {other.id} has since changed the files beside the output of `{makers[min(shared)]}`."
                f"\n  To redo the affected work: `{resume_command(stored_run, 'redo')}`"
                f"\n  To go on with those files as they are: `{resume_command(stored_run, 'keep')}`"
            )


def _folders_used_by(run: StoredRun, folders: set[str]) -> set[str]:
    reused = {os.path.dirname(path) for note in run.events(kinds=["reuse"]) for path in note.data.get("files", ())}
    return {folder for folder in folders if folder in reused or is_inside(folder, str(run.folder))}


def _time_of_last_change(folder: str) -> float:
    """Returns when a file in the folder was last added, removed or written."""
    with suppress(OSError), os.scandir(folder) as entries:
        return max(status.st_mtime for status in (os.stat(folder), *(entry.stat() for entry in entries)))
    return 0.0
