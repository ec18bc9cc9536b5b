"""Finds the files and the code that an attempt needs on a worker which shares no disk with the engine."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from wfexec.dependencies.dependency_set import DependencySet
from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.targets import CONTENT, EVERYTHING, EXISTENCE, Access, is_inside
from wfexec.dependencies.tracker import add_known_dependencies
from wfexec.kernel.launch import Launch
from wfsl import tagged_json
from wfsl.values import paths_in


def may_need_files(launch: Launch) -> bool:
    """Tells from the launch alone, as a worker must, whether the attempt may need any of the engine's files."""
    return bool(launch.kind != "python" or launch.history or launch.earlier_folders or any(paths_in(launch.inputs)))


def files_for(launch: Launch) -> Iterator[str]:
    """Yields an attempt's input files, and the files in the workflow's folder and the store that it may read."""
    runs_folder = runs_folder_of(launch)
    dependencies = DependencySet(FileHasher(runs_folder), [launch.folder], launch.here)
    add_known_dependencies(replace(launch, is_remote=True), dependencies, os.environ)
    given = set(paths_in([launch.inputs, list(launch.made_earlier)]))
    for target, access in dependencies.targets.items():
        is_ours = target.path in given or target.contains(launch.here) or is_inside(target.path, launch.here)
        if (is_ours or is_inside(target.path, runs_folder)) and access not in (Access.WRITE, Access.APPEND):
            if target.aspect == EVERYTHING and not target.contains(runs_folder):
                yield target.path
            elif target.is_pattern:
                yield from dependencies.hasher.files_of(target)
            elif target.aspect == CONTENT or (target.aspect == EXISTENCE and Path(target.path).is_file()):
                yield target.path
    for folder in launch.earlier_folders:
        yield from _matching(folder, launch.carry)
    if launch.history:
        yield launch.history
        with Path(launch.history).open("rb") as lines:
            for call in map(tagged_json.loads, lines):
                yield from paths_in([call.get("inputs", {}).get(name) for name in launch.file_inputs])


def code_in(here: str, shipped: Sequence[str]) -> Iterator[str]:
    """Yields the modules beside the workflow, its packages with their data, and what the site's `ship` names."""
    yield from _matching(here, ["*.py", *shipped])
    for folder in Path(here).iterdir():
        if folder.name.isidentifier() and folder.is_dir() and any(folder.glob("*.py")):
            found = _matching(str(folder), ["**" if (folder / "__init__.py").exists() else "**/*.py"])
            yield from (path for path in found if Path(path).is_file() and "__pycache__" not in path)


def _matching(folder: str, patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from (str(Path(folder, name)) for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
