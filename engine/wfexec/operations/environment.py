"""Prepares the environment variables and the paths that every kind of operation needs."""

from __future__ import annotations

import glob
import os
import shutil
from pathlib import Path

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.folders import make_folder
from wfexec.operations.logs import LOG_NAME
from wfexec.operations.secrets import fill_secrets
from wfsl.types import PATHS, Type
from wfsl.values import Value, Values


def environment(launch: Launch) -> dict[str, str]:
    return {name: fill_secrets(parts) for name, parts in launch.env.items()}


def carry_files(launch: Launch) -> None:
    """Copies the files that `carry` names from the latest attempt that left any.

    An attempt that faulted at once leaves none.
    """
    for earlier in map(Path, launch.earlier_folders):
        patterns = (os.path.join(glob.escape(str(earlier)), pattern) for pattern in launch.carry)  # noqa: PTH118
        paths = (path for pattern in patterns for path in glob.glob(pattern, recursive=True))  # noqa: PTH207
        found = sorted({os.path.relpath(path, earlier) for path in paths} - {LOG_NAME, os.curdir})
        for name in found:
            path = earlier / name
            copy = Path(launch.folder, name)
            make_folder(copy.parent, launch.folder)
            if path.is_dir():
                shutil.copytree(path, copy, dirs_exist_ok=True)
            else:
                shutil.copy2(path, copy)
        if found:
            return


def prepare_output_path(path: str, launch: Launch) -> None:
    """Makes the folder for an output's path. Raises `FaultError` if the output would replace the log."""
    folder, name = os.path.split(path)
    if (folder, name) == (launch.folder, LOG_NAME):
        raise FaultError(Fault("output", f"an output cannot be named {LOG_NAME}, which is the attempt's own log"))
    if not os.path.isdir(folder):  # noqa: PTH112
        make_folder(folder, launch.folder)


def with_real_paths(outputs: Values, launch: Launch, start: str) -> Values:
    """Returns the outputs with absolute paths, and raises `FaultError` if a `file` or `folder` does not exist.

    A relative path is sought in `start`, and then beside the workflow.
    """

    def resolved(name: str, value: Value, declared: Type) -> Value:
        if declared.item and type(value) is list:
            return [resolved(name, item, declared.item) for item in value]
        if declared.base not in PATHS or type(value) is not str or not value:
            return value
        places = [Path(start, value), Path(launch.here, value)]
        path = next(filter(os.path.exists, places), None)
        if path is None:
            raise FaultError(
                Fault("output", f"it did not create the {declared.base} `{name}`: there is no {places[0]}")
            )
        if path.is_dir() != (declared.base == "folder"):
            raise FaultError(Fault("output", f"the output `{name}` must be a {declared.base}, and {path} is not"))
        return str(path.absolute())

    paths = {name: declared for name, declared in launch.outputs.items() if declared.holds_paths and name in outputs}
    return outputs | {name: resolved(name, outputs[name], declared) for name, declared in paths.items()}
