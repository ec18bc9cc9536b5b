"""Finds out from the call stack which code has opened a file or read a variable, and which code may cache the data."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from types import CodeType, FrameType
from typing import TYPE_CHECKING

from wfexec.dependencies.child_observer.sitecustomize import PATH_HELPERS, SOURCE_READERS
from wfexec.dependencies.installed_code import is_users_file

if TYPE_CHECKING:
    from wfexec.dependencies.python_code import CodeReader

Part = tuple[str, str]  # a module's file, and a name at its top level
# These modules read files for Python's own purposes: to import, to show a line of source, or to look for plug-ins.
_MACHINERY = ("importlib", "_frozen_importlib", "zipimport", "pkgutil", *SOURCE_READERS, "wfexec.")
_PATH_HELPERS = (*PATH_HELPERS, "collections.abc")
_OBSERVERS = (__name__, "wfexec.dependencies.python_observer", "wfexec.dependencies.child_observer.wfexec_sql_observer")
_NEVER_CACHING = (*_PATH_HELPERS, *_OBSERVERS)
_TASK_RUNNER = "wfexec.operations.python"


@dataclass
class Caller:
    """The code that has asked for a file or a variable."""

    is_users_code: bool = False  # the user's code asked directly, with no library in between
    is_logging: bool = False  # `logging` asked, so later tasks may go on writing to the file
    path_helpers: list[str] = field(default_factory=list)  # the functions of `os.path` and `pathlib` that it called
    importing: list[str] = field(default_factory=list)  # the user's modules that are being imported
    caching_code: list[Part] = field(default_factory=list)  # the code that may cache the data for later tasks
    caching_variables: list[Part] = field(default_factory=list)  # the module variables whose objects may cache it


def find_caller(reader: CodeReader | None, is_import: bool) -> Caller | None:
    """Returns None if the caller is Python's own machinery, or an installed package that is being imported.

    A process that serves only one task needs no `reader`, since nothing in it can cache data for another.
    """
    caller = Caller()
    is_first = True
    for frame in _frames():
        code = frame.f_code
        module = frame.f_globals.get("__name__") or ""
        if module in _OBSERVERS:
            continue
        is_users = is_users_file(code.co_filename)
        if is_first and module in _PATH_HELPERS and not is_users:
            caller.path_helpers.append(code.co_name)
            continue
        if is_import or module == _TASK_RUNNER:
            return None if is_first and not is_import else caller
        if not (is_users or caller.importing or caller.is_users_code) and _is_machinery(code, module, is_first):
            return None
        caller.is_logging |= is_first and module.partition(".")[0] == "logging"
        caller.is_users_code |= is_first and is_users
        is_first = False
        if is_users:
            _note_users_frame(caller, code, reader)
    return caller


def _is_machinery(code: CodeType, module: str, is_first: bool) -> bool:
    """Tells whether a frame is that of Python's own machinery, or of an installed package that is being imported."""
    # Text that `exec` or `runpy` runs has a relative name or none, and is no installed package.
    is_package = code.co_name == "<module>" and os.path.isabs(code.co_filename)
    return is_package or (module.startswith(_MACHINERY) and (is_first or not module.startswith("wfexec.")))


def _note_users_frame(caller: Caller, code: CodeType, reader: CodeReader | None) -> None:
    if code.co_name == "<module>":
        caller.importing.append(code.co_filename)
    if reader is None:
        return
    from wfexec.dependencies.module_parts import ON_IMPORT  # it needs a newer Python than this module does

    name = ON_IMPORT if code.co_name == "<module>" else code.co_qualname.partition(".")[0]
    if name == ON_IMPORT or name in reader.module_at(code.co_filename).caching_names:
        caller.caching_code.append((code.co_filename, name))


def find_caching_variables(reader: CodeReader, modules: set[str]) -> list[Part]:
    """Returns the variables of the user's modules that are being assigned, or whose objects are running a method."""
    variables = list[Part]()
    active_objects = set[int]()
    for frame in takewhile(lambda outer: outer.f_globals.get("__name__") != _TASK_RUNNER, _frames()):
        code = frame.f_code
        is_users = is_users_file(code.co_filename)
        if is_users and code.co_name == "<module>":
            names = reader.module_at(code.co_filename).names_assigned_at(frame.f_lineno)
            variables += ((code.co_filename, name) for name in names)
        elif code.co_varnames[:1] == ("self",) and frame.f_globals.get("__name__") not in _NEVER_CACHING:
            owner = code.co_qualname.partition(".")[0]
            if not is_users or owner in reader.module_at(code.co_filename).changeable_classes:
                active_objects.add(id(frame.f_locals.get("self")))
    if active_objects:
        for module in map(sys.modules.get, list(modules)):
            if path := getattr(module, "__file__", None):
                variables += ((path, name) for name, value in dict(vars(module)).items() if id(value) in active_objects)
    return variables


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back
