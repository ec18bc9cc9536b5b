"""Digests of environment variables. Any of them may be a secret, so each is salted and slow to guess from."""

import os
from functools import lru_cache
from hashlib import pbkdf2_hmac

WORKING_FOLDER = "."  # among the variables that a step has read
_UNSET = "unset"
_ROUNDS = 50_000
# These differ between terminals, jobs and attempts, and say nothing about the work.
_PASSING = ("_", "PWD", "OLDPWD", "SHLVL", "TERM", "COLUMNS", "LINES", "DISPLAY", "WINDOWID", "TMPDIR", "TMUX_PANE")
_PASSING_PREFIXES = ("WFEXEC_", "SLURM_", "SSH_", "XDG_SESSION_", "PYTEST_")


def is_tracked(name: str) -> bool:
    return name not in _PASSING and not name.startswith(_PASSING_PREFIXES)


@lru_cache(maxsize=1_000)
def variable_digest(value: str | None, salt: str) -> str:
    if value is None:
        return _UNSET
    return f"{salt}:{pbkdf2_hmac('sha256', os.fsencode(value), salt.encode(), _ROUNDS).hex()[:16]}"


def is_unchanged(name: str, digest: str) -> bool:
    return variable_digest(os.environ.get(name), digest.rpartition(":")[0]) == digest
