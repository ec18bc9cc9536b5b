"""Where each of the bundle's three programs begins.

`wfpython` stands in for Python and is `sys.executable` in all three, so the engine and the user's steps start
processes in a bundle just as they do anywhere else.
"""

import multiprocessing
import os
import runpy
import sys
from itertools import dropwhile
from pathlib import Path
from pkgutil import resolve_name

_COMMANDS = {"wfexec": "wfexec.cli:main", "wfdesigner": "wfdesigner:main"}
_INTERPRETER = "wfpython"
_STANDING_OPTIONS = ("-P", "-u")  # it never seeks modules in the current folder, and never buffers
_BAD_USAGE = 2


def main() -> None:
    program = Path(sys.executable)
    sys.executable = str(program.with_stem(_INTERPRETER))
    multiprocessing.set_executable(sys.executable)
    _restore_environment()
    # Last, so that no package of the user's replaces one that the bundle was built with.
    sys.path += [str(Path(entry).absolute()) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    if program.stem == _INTERPRETER:
        multiprocessing.freeze_support()
        _interpret(sys.argv[1:])
    else:
        resolve_name(_COMMANDS[program.stem])()


def _restore_environment() -> None:
    """A program that a task starts must load the system's libraries, and not the bundle's."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    os.environ.pop("LD_LIBRARY_PATH", None)
    if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
        os.environ["LD_LIBRARY_PATH"] = original
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        if Path(os.environ.get(name, "")).is_relative_to(Path(__file__).parent):
            del os.environ[name]


def _interpret(words: list[str]) -> None:
    match list(dropwhile(_STANDING_OPTIONS.__contains__, words)):
        case ["-m", module, *arguments]:
            sys.argv = [module, *arguments]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-c", code, *arguments]:
            sys.argv = ["-c", *arguments]
            exec(code, {"__name__": "__main__"})
        case [script, *arguments] if Path(script).is_file():
            sys.argv = [script, *arguments]
            sys.path.insert(0, str(Path(script).resolve().parent))
            runpy.run_path(str(Path(script).absolute()), run_name="__main__")
        case _:
            print(f"usage: {_INTERPRETER} (-m MODULE | -c CODE | EXISTING_SCRIPT) [ARGUMENT]...", file=sys.stderr)
            sys.exit(_BAD_USAGE)


if __name__ == "__main__":
    main()
