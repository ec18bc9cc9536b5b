"""Finds where the inputs of an earlier attempt, and the files beside them, lie for the launch that may reuse it."""

import os
from collections.abc import Mapping

from wfexec.dependencies.launch_files import files_by_content, runs_folder_of
from wfexec.dependencies.targets import FileTarget, is_inside, parents_of
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished


class MovedInputs:
    def __init__(self, report: Finished | Faulted, launch: Launch) -> None:
        self._launch = launch
        pairs = zip(report.given, files_by_content(launch), strict=False) if report.given else ()
        self.files = {old: new for old, new in pairs if old and new}  # the new path of each input, by its old one
        folders = ((os.path.dirname(old), os.path.dirname(new)) for old, new in self.files.items() if old != new)
        self._folders = {old: new for old, new in folders if old != new}
        self.store_folders = {old: new for old, new in self._folders.items() if is_inside(old, runs_folder_of(launch))}

    def places_of(self, target: FileTarget) -> list[FileTarget]:
        """Returns where to look for a target now. A file beside an input is sought beside the current input."""
        path = moved_along(target.path, self._folders)
        if path == target.path:
            return [target]
        beside_new = FileTarget(path, target.aspect)
        return [beside_new] if is_inside(target.path, runs_folder_of(self._launch)) else [beside_new, target]

    def linked_folders(self) -> dict[str, str]:
        """Returns those of the `store_folders` that are this run's own, and hold links to the very same inputs."""
        own_folder = os.path.dirname(self._launch.folder)
        linked = {old: new for old, new in self.store_folders.items() if is_inside(new, own_folder)}
        remade = {os.path.dirname(old) for old, new in self.files.items() if linked and not _is_as_old(old, new)}
        return {old: new for old, new in linked.items() if old not in remade}


def moved_along(path: str, folders: Mapping[str, str]) -> str:
    """Returns the new place of a path, given the new places of some folders."""
    old = next(filter(folders.__contains__, (path, *parents_of(path))), None) if folders else None
    return folders[old] + path.removeprefix(old) if old else path


def _is_as_old(one: str, other: str) -> bool:
    try:
        return os.stat(one).st_mtime_ns == os.stat(other).st_mtime_ns
    except OSError:
        return False
