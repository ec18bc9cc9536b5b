"""Computes digests of environment variables. Any of them may be a secret, so the hash is salted and slow."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import pbkdf2_hmac

from wfexec.dependencies.targets import PROGRAM, SIBLINGS

WORKING_FOLDER = "."  # stands for the working folder among the variables that a task has read
LOCALE = "TZ, LANG or LC_ALL"  # stands for all the variables that set the time zone and the language
ANY_ENDING = "*"  # after a name, it stands for all the variables that begin with that name
_PASSWORD_IN_URL = re.compile(r"(://[^/:@]*):[^/]*@")
_UNSET = "unset"
_ROUNDS = 50_000
# These differ between terminals, jobs and attempts, and say nothing about the work.
_UNTRACKED = ("_", "PWD", "OLDPWD", "SHLVL", "TERM", "COLUMNS", "LINES", "DISPLAY", "WINDOWID", "TMPDIR", "TMUX_PANE")
_UNTRACKED_PREFIXES = ("WFEXEC_", "SLURM_", "SSH_", "XDG_SESSION_", "PYTEST_")


def is_tracked(name: str) -> bool:
    return name not in _UNTRACKED and not name.startswith(_UNTRACKED_PREFIXES)


def is_lookup(name: str) -> bool:
    """Tells whether a name among an attempt's variables is the key of a lookup, which only `lookups.py` compares."""
    return name.endswith((PROGRAM, SIBLINGS))


def locale_of(environment: Mapping[str, str]) -> str:
    return " ".join(
        environment.get(name, "") for name in ("TZ", "LANG", "LC_ALL", "LC_COLLATE", "LC_NUMERIC", "LC_TIME")
    )


def value_of(name: str) -> str | None:
    if not name.endswith(ANY_ENDING):
        return os.environ.get(name)
    return repr(sorted(item for item in os.environ.items() if item[0].startswith(name.removesuffix(ANY_ENDING))))


def stored_form(name: str, value: str | None, salt: str) -> str:
    return (value or "") if name in (WORKING_FOLDER, LOCALE) else variable_digest(value, salt)


@lru_cache(maxsize=1_000)
def variable_digest(value: str | None, salt: str) -> str:
    if value is None:
        return _UNSET
    value = _PASSWORD_IN_URL.sub(r"\1@", value)  # with a new password it is still the same database
    return f"{salt}:{pbkdf2_hmac('sha256', os.fsencode(value), salt.encode(), _ROUNDS).hex()[:16]}"


def is_unchanged(name: str, digest: str) -> bool:
    if is_lookup(name):
        return True
    if name == LOCALE:
        return locale_of(os.environ) == digest
    return variable_digest(value_of(name), digest.rpartition(":")[0]) == digest
