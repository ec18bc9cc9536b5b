"""Says what the text means by which a site, a task or a run names a Python interpreter."""

import os
import re

from wfsl.values import path_in

_PROGRAM_NAME = re.compile(r"(python|pypy)[\d.]*(\.exe)?")


def is_program_name(text: str) -> bool:
    """Tells whether the text is a name such as `python3.12`, which is sought on the PATH where the task runs."""
    return bool(_PROGRAM_NAME.fullmatch(text))


def interpreter_in(folder: str, text: str) -> str:
    """Returns the text with a relative path made absolute. A path that begins with `~` is left to the worker."""
    if not text or is_program_name(text) or text.startswith(("~/", f"~{os.sep}")):
        return text
    return path_in(folder, text)
