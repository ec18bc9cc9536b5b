"""Finds the files that are named in a launch and in its outputs."""

import os
from collections.abc import Iterator

from wfexec.dependencies.targets import is_inside
from wfexec.kernel.launch import Launch
from wfsl.values import Values, paths_in

_NEVER_PATHS = frozenset((int, float, bool, type(None)))


def runs_folder_of(launch: Launch) -> str:
    return launch.folder.rsplit(os.sep, 2)[0]


def declared_files(launch: Launch) -> Iterator[str]:
    """Yields the inputs that have the type `file` or `folder`."""
    for name in launch.file_inputs:
        yield from paths_in(launch.inputs[name])


def named_paths(launch: Launch) -> list[str]:
    """Returns every path among a launch's inputs, followed by the paths among a command's arguments."""
    paths: list[str] = []
    for name in launch.file_inputs + launch.untyped_inputs:
        value = launch.inputs.get(name)
        if type(value) not in _NEVER_PATHS:
            paths += paths_in(value)
    if launch.kind == "command":
        paths += (path for path in paths_in(launch.arguments) if not is_inside(path, launch.folder))
    return paths


def files_by_content(launch: Launch) -> list[str]:
    """Returns `named_paths`, with empty text in place of each file that is compared by its path.

    The declared files, and the files that a task has made, are compared by place and content, since their whole paths
    may differ in another run.
    """
    declared = set(declared_files(launch))
    runs_folder = runs_folder_of(launch)
    return [path if path in declared or is_inside(path, runs_folder) else "" for path in named_paths(launch)]


def output_files(launch: Launch, outputs: Values) -> Iterator[str]:
    """Yields the files and folders among the outputs, also inside records."""
    for name, declared in launch.outputs.items():
        if declared.holds_paths:
            yield from paths_in(outputs.get(name))
        elif declared.may_hide_paths:
            for path in paths_in(outputs.get(name)):
                if os.path.isfile(path) or (is_inside(path, runs_folder_of(launch)) and os.path.isdir(path)):
                    yield path
