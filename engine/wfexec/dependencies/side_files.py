"""Finds the files that an attempt puts beside the outputs of earlier tasks, however it writes them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.targets import is_inside
from wfexec.kernel.launch import Launch


def folders_of_earlier_outputs(launch: Launch) -> set[str]:
    """Returns the folders in the store that hold the outputs which the launch is given."""
    runs_folder = runs_folder_of(launch)
    return {os.path.dirname(path) for path in launch.made_earlier if is_inside(path, runs_folder)}


def paths_beside_inputs(launch: Launch) -> set[str]:
    return {os.path.join(folder, name) for folder in folders_of_earlier_outputs(launch) for name in _names_in(folder)}


def list_original_contents(launch: Launch) -> None:
    """Lists what each input's folder holds, unless an earlier reader has. That is what its own attempt has left."""
    list_original_contents_of(folders_of_earlier_outputs(launch), launch)


def list_original_contents_of(folders: Iterable[str], launch: Launch) -> None:
    for folder in folders:
        if not (contents := _contents_file_of(folder, runs_folder_of(launch))).exists():
            names = _names_in(folder)
            with suppress(OSError):  # a reader beside this one may have been quicker
                contents.parent.mkdir(exist_ok=True)
                with contents.open("xb") as file:
                    file.write(os.fsencode("".join(f"{name}/" for name in names) + "/"))


def added_to(folders: Iterable[str], runs_folder: str) -> set[str]:
    """Returns what later tasks are known to have put into these folders of outputs."""
    return {path for folder in folders for path in _added_since(folder, runs_folder)}


def _added_since(folder: str, runs_folder: str) -> list[str]:
    """Returns what has been put into an output's folder since its own attempt, or nothing if that is not known."""
    try:
        listed = os.fsdecode(_contents_file_of(folder, runs_folder).read_bytes())
    except OSError:
        return []
    original = set(listed.split("/"))
    is_whole = listed.endswith("//")
    return [os.path.join(folder, name) for name in _names_in(folder) if is_whole and name not in original]


def _contents_file_of(folder: str, runs_folder: str) -> Path:
    """Returns the list's place, which is in the folder of the run that made the output, and so is cleaned with it."""
    run, *names = Path(folder).relative_to(runs_folder).parts
    return Path(runs_folder, run, ".contents", "+".join(names) or "+")


def _names_in(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []
