"""Makes the programs that this process starts inherit the variables that have them observed.

This module must run on Python 3.9 with nothing installed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

_PLACE_OF_ENVIRONMENT = 5  # among the arguments of `fork_exec`, in every Python from 3.9 on
_variables: dict[bytes, bytes] = {}


def pass_to_children(variables: Mapping[str, str]) -> None:
    """Sets variables for child processes. It bypasses `os.environ`, so that the task sees no new ones."""
    if not _variables and find_spec("_posixsubprocess"):
        _wrap_fork_exec()
    for name, value in variables.items():
        os.putenv(name, value)
        _variables[os.fsencode(name)] = os.fsencode(value)


def _wrap_fork_exec() -> None:
    """Covers the pools of joblib and scikit-learn, which give their workers a copy of `os.environ`."""
    module: Any = __import__("_posixsubprocess")
    real_fork_exec = module.fork_exec

    def fork_exec(*arguments: Any) -> Any:
        changed = list(arguments)
        if arguments[_PLACE_OF_ENVIRONMENT] is not None and os.fsdecode(arguments[0][0]) == sys.executable:
            changed[_PLACE_OF_ENVIRONMENT] = _with_variables(arguments[_PLACE_OF_ENVIRONMENT])
        return real_fork_exec(*changed)

    module.fork_exec = fork_exec


def _with_variables(environment: list[bytes]) -> list[bytes]:
    given = dict(entry.partition(b"=")[::2] for entry in environment)
    merged = given | _variables
    if own_path := given.get(b"PYTHONPATH"):
        separator = os.pathsep.encode()
        merged[b"PYTHONPATH"] = _variables[b"PYTHONPATH"].partition(separator)[0] + separator + own_path
    return [name + b"=" + value for name, value in merged.items()]
