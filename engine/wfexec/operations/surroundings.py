"""What every kind of operation needs from the machine that it runs on: variables, and paths for its files."""

import glob
import os
import shutil
from pathlib import Path

from wfexec.kernel.messages import Fault, FaultError, Launch
from wfexec.operations.folders import make_folder
from wfexec.operations.logs import LOG_NAME
from wfexec.operations.secrets import unveil
from wfsl.types import PATHS, Type
from wfsl.values import Value, Values


def environment(launch: Launch) -> dict[str, str]:
    return {name: unveil(parts) for name, parts in launch.env.items()}


def carry_files(launch: Launch) -> None:
    """From the latest attempt that left any, since one that faulted at once leaves nothing."""
    for earlier in map(Path, launch.earlier_folders):
        names = {name for pattern in launch.carry for name in glob.glob(pattern, root_dir=earlier, recursive=True)}  # noqa: PTH207
        found = sorted(names - {LOG_NAME})
        for name in found:
            path, copy = earlier / name, Path(launch.folder, name)
            make_folder(copy.parent, launch.folder)
            shutil.copytree(path, copy, dirs_exist_ok=True) if path.is_dir() else shutil.copy2(path, copy)
        if found:
            return


def make_room_for(path: str, launch: Launch) -> None:
    folder, name = os.path.split(path)
    if (folder, name) == (launch.folder, LOG_NAME):
        raise FaultError(Fault("output", f"an output cannot be named {LOG_NAME}, which is the attempt's own log"))
    if not os.path.isdir(folder):  # noqa: PTH112
        make_folder(folder, launch.folder)


def with_real_paths(outputs: Values, launch: Launch, start: str) -> Values:
    """Every `file` and `folder` among the outputs must exist. A relative one is sought in `start`, then `here`."""

    def real(name: str, value: Value, held: Type) -> Value:
        if held.item and type(value) is list:
            return [real(name, item, held.item) for item in value]
        if held.base not in PATHS or type(value) is not str or not value:
            return value
        places = [Path(start, value), Path(launch.here, value)]
        path = next(filter(os.path.exists, places), None)
        if path is None:
            raise FaultError(Fault("output", f"it did not create the {held.base} `{name}`: there is no {places[0]}"))
        if path.is_dir() != (held.base == "folder"):
            raise FaultError(Fault("output", f"the output `{name}` must be a {held.base}, and {path} is not"))
        return str(path.absolute())

    paths = {name: held for name, held in launch.outputs.items() if held.holds_paths and name in outputs}
    return outputs | {name: real(name, outputs[name], held) for name, held in paths.items()}
