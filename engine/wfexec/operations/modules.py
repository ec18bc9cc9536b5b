"""Imports the module of a `python` operation. A module beside the workflow file wins over any other of its name."""

import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from zlib import crc32

from wfexec.kernel.faults import Fault, FaultError
from wfsl.problems import did_you_mean

CHOOSING_AN_INTERPRETER = (
    'choose another interpreter with --python PATH, with `interpreter "PATH"` in the task, or `python "PATH"` in a site'
)
_path_lock = threading.Lock()


def missing_module_advice(interpreter: str) -> str:
    return f"the interpreter was {interpreter}, so install it there, or {CHOOSING_AN_INTERPRETER}"


def find_function(reference: str, here: str) -> Callable[..., object]:
    module, _, name = reference.partition(":")
    found: object = import_module(_importable_name(module, here))
    for part in name.split("."):
        if not hasattr(found, part):
            fix = did_you_mean(part, dir(found))
            raise FaultError(Fault("exception", f"`{module}` has no `{name}`" + (f"; {fix}" if fix else "")))
        found = getattr(found, part)
    if not callable(found):
        raise FaultError(Fault("exception", f"`{reference}` is not a function"))
    return found


def _importable_name(module: str, here: str) -> str:
    with _path_lock:
        if here not in sys.path:
            sys.path.insert(0, here)
    top = module.partition(".")[0]
    beside = PathFinder.find_spec(top, [here])
    loaded = sys.modules.get(top)
    taken_by = getattr(loaded, "__file__", None) if loaded else top in sys.builtin_module_names
    if beside and beside.origin and (loaded or taken_by) and taken_by != beside.origin:
        return f"{_package_of(here)}.{module}"
    return module


@cache
def _package_of(folder: str) -> str:
    """Makes a package of the folder and returns its name, so that modules whose names are taken can be imported."""
    name = f"_beside_{crc32(folder.encode(errors='surrogateescape')):08x}"
    package = sys.modules[name] = ModuleType(name)
    package.__path__ = [folder]
    package.__spec__ = ModuleSpec(name, None, is_package=True)
    return name
