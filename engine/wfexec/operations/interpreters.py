"""Finds the Python interpreter that a launch names, and the environments that lie near a workflow."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from wfexec.kernel.faults import Fault, FaultError
from wfexec.operations.modules import CHOOSING_AN_INTERPRETER
from wfsl.model.interpreters import is_program_name
from wfsl.problems import short_path

_IN_AN_ENVIRONMENT = ("bin/python", "Scripts/python.exe", "python.exe", "bin/python3")
_PATTERNS_NEARBY = ("*", "envs/*", ".envs/*", ".pixi/envs/*", ".conda/*", ".venvs/*")
_LEVELS_UP = 2


def find_interpreter(named: str, inherited: Mapping[str, str]) -> str:
    """Returns the program for an environment's folder, a path or a name on the PATH. May raise `FaultError`.

    Links are not resolved, since it is the link that makes an interpreter that of a virtual environment.
    """
    path = Path(named).expanduser()
    if is_program_name(named):
        found = shutil.which(named, path=inherited.get("PATH"))
        cause = f"there is no `{named}` on the PATH"
    elif path.is_dir():
        found = _interpreter_of(path)
        cause = f"{short_path(path)} is no Python environment, since it has no bin/python"
    else:
        found = shutil.which(path)
        cause = f"{short_path(path)} cannot be executed" if path.exists() else f"there is no {short_path(path)}"
    if found is None:
        raise FaultError(Fault("rejected", f"its interpreter cannot be used: {cause}; {CHOOSING_AN_INTERPRETER}"))
    return str(Path(found).absolute())


def activated(interpreter: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment variables with the interpreter's environment activated, so that it is found first."""
    folder = Path(interpreter).parent
    prefix = folder.parent if folder.name in ("bin", "Scripts") else folder
    variables = {name: value for name, value in inherited.items() if name not in ("PYTHONHOME", "VIRTUAL_ENV")}
    folders = [folder]
    if (prefix / "conda-meta").is_dir():
        variables["CONDA_PREFIX"] = str(prefix)
        folders += filter(Path.is_dir, (prefix / "Library" / "bin", prefix / "Scripts"))  # these are on Windows
    elif (prefix / "pyvenv.cfg").is_file():
        variables["VIRTUAL_ENV"] = str(prefix)
    return variables | {"PATH": os.pathsep.join([*map(str, folders), inherited.get("PATH", os.defpath)])}


def environments_near(folder: Path) -> list[str]:
    """Returns the virtual and conda environments in and above a folder, and then the user's other conda environments.

    Each is given as a workflow file in that folder would name it.
    """
    nearby = []
    for place in (folder, *folder.parents[:_LEVELS_UP]):
        with suppress(OSError):
            candidates = sorted(chain.from_iterable(map(place.glob, _PATTERNS_NEARBY)))
            nearby += [path for path in candidates if _is_environment(path)]
    registered = []
    with suppress(OSError):
        lines = os.fsdecode(Path("~/.conda/environments.txt").expanduser().read_bytes()).splitlines()
        registered = [path for path in map(Path, lines) if path not in nearby and _is_environment(path)]
    relative = (Path(os.path.relpath(path, folder)).as_posix() for path in nearby)
    return list(
        dict.fromkeys([*(f"./{one}" if is_program_name(one) else one for one in relative), *map(str, registered)])
    )


def _is_environment(path: Path) -> bool:
    has_mark = os.path.isfile(path / "pyvenv.cfg") or os.path.isdir(path / "conda-meta")  # noqa: PTH112, PTH113
    return has_mark and _interpreter_of(path) is not None


def _interpreter_of(environment: Path) -> str | None:
    return next(filter(None, (shutil.which(environment / name) for name in _IN_AN_ENVIRONMENT)), None)
