"""Finds the files that an attempt puts beside the outputs of earlier tasks, however it writes them."""

import os
from contextlib import suppress

from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.targets import is_inside
from wfexec.kernel.launch import Launch


def folders_of_earlier_outputs(launch: Launch) -> set[str]:
    """Returns the folders in the store that hold the outputs which the launch is given."""
    runs_folder = runs_folder_of(launch)
    return {os.path.dirname(path) for path in launch.made_earlier if is_inside(path, runs_folder)}


def paths_beside_inputs(launch: Launch) -> set[str]:
    paths: set[str] = set()
    for folder in folders_of_earlier_outputs(launch):
        with suppress(OSError):
            paths.update(os.path.join(folder, name) for name in os.listdir(folder) if not name.startswith("."))
    return paths
