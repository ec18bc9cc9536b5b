"""Tells from the stack who has opened a file or read a variable, and who may keep the answer for later steps."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from types import FrameType
from typing import Any

from wfexec.dependencies.python_code import ON_IMPORT, CodeReader, is_users_file

Part = tuple[str, str]  # a module's file, and a name at its top level
# These read files for Python's own ends: to import, to show a line of source, or to look for plug-ins.
_MACHINERY = ("importlib", "_frozen_importlib", "zipimport", "linecache", "tokenize", "inspect", "pkgutil", "wfexec.")
_PATH_HELPERS = ("os", "genericpath", "posixpath", "ntpath", "pathlib", "pathlib._local", "collections.abc")
_OBSERVING = (__name__, "wfexec.dependencies.python_observer", "wfexec.dependencies.psycopg_observer")
_KEEP_NOTHING = (*_PATH_HELPERS, *_OBSERVING)
_CALLS_STEPS = "wfexec.operations.functions"


@dataclass(slots=True)
class Caller:
    """Who has asked for something, as the stack tells it."""

    is_users_code: bool = False  # and no library in between
    is_logging: bool = False  # later steps may write on to the file that it opens
    helpers: list[str] = field(default_factory=list)  # the functions of `os.path` and `pathlib` that it called
    importing: list[str] = field(default_factory=list)  # the users' modules that are being imported
    keepers: list[Part] = field(default_factory=list)  # the code that may keep the answer for later steps
    holders: list[Part] = field(default_factory=list)  # likewise, the variables of modules whose objects may keep it


def find_caller(reader: CodeReader, is_import: bool) -> Caller | None:
    """Gives nothing for Python's own machinery, and for what an installed package does on being imported."""
    caller, is_first = Caller(), True
    for frame in _frames():
        code, module = frame.f_code, frame.f_globals.get("__name__") or ""
        if module in _OBSERVING:
            continue
        is_users = is_users_file(code.co_filename)
        if is_first and module in _PATH_HELPERS and not is_users:
            caller.helpers.append(code.co_name)
            continue
        if is_import or module == _CALLS_STEPS:
            return None if is_first and not is_import else caller
        if not is_users and not caller.importing and not caller.is_users_code:
            is_ours = module.startswith("wfexec.")
            # Text that `exec` or `runpy` runs has a relative name or none, and is no installed package.
            is_package = code.co_name == "<module>" and os.path.isabs(code.co_filename)
            if is_package or (module.startswith(_MACHINERY) and (is_first or not is_ours)):
                return None
        caller.is_logging |= is_first and module.partition(".")[0] == "logging"
        caller.is_users_code |= is_first and is_users
        is_first = False
        if is_users and code.co_name == "<module>":
            caller.importing.append(code.co_filename)
            caller.keepers.append((code.co_filename, ON_IMPORT))
        elif is_users:
            name = code.co_qualname.partition(".")[0]
            if name in reader.module_at(code.co_filename).names_with_memory:
                caller.keepers.append((code.co_filename, name))
    return caller


def find_holders(reader: CodeReader, modules: set[str]) -> list[Part]:
    """Gives the variables of users' modules that are being assigned, or whose objects' methods are at work."""
    holders, at_work = list[Part](), set[int]()
    for frame in takewhile(lambda one: one.f_globals.get("__name__") != _CALLS_STEPS, _frames()):
        code, is_users = frame.f_code, is_users_file(frame.f_code.co_filename)
        if is_users and code.co_name == "<module>":
            names = reader.module_at(code.co_filename).names_assigned_at(frame.f_lineno)
            holders += ((code.co_filename, name) for name in names)
        elif code.co_varnames[:1] == ("self",) and frame.f_globals.get("__name__") not in _KEEP_NOTHING:
            owner = code.co_qualname.partition(".")[0]
            if not is_users or owner in reader.module_at(code.co_filename).changeable_classes:
                at_work.add(id(frame.f_locals.get("self")))
    for variables in _variables_of(modules) if at_work else ():
        holders += ((variables["__file__"], name) for name, value in variables.items() if id(value) in at_work)
    return holders


def _variables_of(modules: set[str]) -> Iterator[dict[str, Any]]:
    for name in list(modules):
        if getattr(module := sys.modules.get(name), "__file__", None):
            yield dict(vars(module))


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back
