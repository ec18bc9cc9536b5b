"""Notes what finished work has relied on besides contents: which files exist, and the environment variables.

These *premises* have keys like those of files. They are kept apart from the files that a run has used, since reports
list those.
"""

import os
import re
from collections.abc import Container, Iterator

from wfexec.dependencies import variables
from wfexec.dependencies.targets import EXISTENCE, FileTarget, parents_of
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Finished

PRESENT = "file"  # the digest of a file's existence
_VARIABLE = ":variable"
# Code often reads a credential straight from the environment, without the workflow declaring it as a secret.
_NAME_OF_A_CREDENTIAL = re.compile(
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|_PASS|_PWD|CREDENTIALS?|(?:API|ACCESS|SECRET|PRIVATE)_?KEY(?:_ID)?)$",
    re.IGNORECASE,
)


def existence_key(path: str) -> str:
    return FileTarget(path, EXISTENCE).key


def variable_key(name: str) -> str:
    return FileTarget(name, _VARIABLE).key


def variable_in(key: str) -> str:
    """Returns the name of the variable that a key stands for, or empty text if it stands for none."""
    target = FileTarget.from_key(key)
    return target.path if target.aspect == _VARIABLE else ""


def format_variable(name: str) -> str:
    return "the current folder" if name == variables.WORKING_FOLDER else f"the environment variable {name}"


def variables_read_by(report: Finished, launch: Launch) -> dict[str, str]:
    """Returns the digests of the variables that an attempt has read, by their keys.

    Credentials are left out, since they say who does the work, and must often be renewed while a run waits.
    """
    names = (name for name in report.variables if name not in launch.secrets and not _NAME_OF_A_CREDENTIAL.search(name))
    return {variable_key(name): report.variables[name] for name in names}


def has_variable_changed(key: str, digest: str) -> bool:
    name = variable_in(key)
    return digest != os.getcwd() if name == variables.WORKING_FOLDER else not variables.is_unchanged(name, digest)


def has_appeared(path: str) -> bool:
    """Tells whether there is now something to read at a path. Tasks make empty folders without reporting a change."""
    try:
        return bool(os.listdir(path))
    except OSError:
        return os.path.exists(path)


def existence_keys_over(path: str, known: Container[object]) -> Iterator[str]:
    """Yields the known keys for the existence of a path and of the folders above it."""
    return filter(known.__contains__, map(existence_key, (path, *parents_of(path))))
