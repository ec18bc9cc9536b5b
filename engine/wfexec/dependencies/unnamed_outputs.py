"""Finds the files that a program has written although its command does not name them, or only by a prefix."""

import glob
import os
from contextlib import suppress

from wfexec.dependencies.dependency_set import DependencySet
from wfexec.dependencies.targets import FileTarget


def unnamed_outputs(dependencies: DependencySet, began: float) -> list[FileTarget]:
    """Returns those that are not yet among the dependencies. Call it after the attempt, which `began` at that time."""
    paths = set(dependencies.possible_outputs)
    for prefix in dependencies.output_prefixes:
        if not (dependencies.is_own(prefix) or os.path.lexists(prefix)):
            paths.update(path for path in glob.glob(glob.escape(prefix) + "*") if _was_changed_since(path, began))
    files = (FileTarget(path) for path in sorted(paths) if os.path.isfile(path) and not dependencies.is_own(path))
    return [file for file in files if file not in dependencies.targets]


def _was_changed_since(path: str, moment: float) -> bool:
    with suppress(OSError):
        return os.path.getmtime(path) >= moment
    return False
