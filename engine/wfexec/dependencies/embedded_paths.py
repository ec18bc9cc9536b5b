"""Finds the files that an argument names in a program's own syntax, as in `file:a.db?mode=ro` or a quoted `*.zip`.

No program's syntax is known here. Any stretch of the argument between punctuation marks may be a path or a pattern.
"""

import os
import re
from itertools import product
from urllib.parse import unquote

from wfexec.dependencies.dependency_set import LISTED_PATH, SOME_TEXT, WILDCARD
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.shell_text import distinct, with_wildcards
from wfexec.dependencies.targets import Access, absolute, is_inside

_PUNCTUATION = re.compile(r"""[:?#=,;|@&!^<>(){}\[\]"'\n]+""")
_SPECIAL = re.compile(rf"{_PUNCTUATION.pattern}|\*")
_MOST_JOINED_PIECES = 6  # a path may have some of those marks in it


def use_embedded_paths(state: ShellState, argument: str, plain_reading: str, access: Access) -> list[str]:
    """Adds what parts of an argument name, other than its `plain_reading`, and returns the paths that are known."""
    if not _SPECIAL.search(argument) or state.exists(argument):
        return []
    stretches = _stretches_of(argument)
    readings = distinct([*stretches, *map(unquote, stretches)])
    words = [word for word in readings if word != plain_reading] + [
        pattern for word in readings if (pattern := with_wildcards(word)) != word
    ]
    paths = (
        state.dependencies.add_word(word, folder, Access.READ if WILDCARD.search(word) else access)
        for word, folder in product(distinct(words), state.known_folders)
        if _is_likely(state, word, folder)
    )
    return list(filter(None, paths))


def _stretches_of(argument: str) -> list[str]:
    marks = [position for found in _PUNCTUATION.finditer(argument) for position in range(*found.span())]
    starts = [0, *(position + 1 for position in marks)]
    ends = [*marks, len(argument)]
    return [
        argument[start:end].strip()
        for number, start in enumerate(starts)
        for end in (*ends[number : number + _MOST_JOINED_PIECES], len(argument))
    ]


def _is_likely(state: ShellState, word: str, folder: str) -> bool:
    """Tells a path from the many stretches that are something else."""
    if "\0" in word or word.startswith((SOME_TEXT, LISTED_PATH)) or not re.search(r"\w", word):
        return False
    path = absolute(word, folder)
    if WILDCARD.search(word):
        looks_like_a_path = os.path.isabs(word) or not (re.search(r"\s", word) or _PUNCTUATION.search(word))
        top = os.path.dirname(WILDCARD.split(path)[0])
        return looks_like_a_path and ("/" in word or "." in word) and os.path.isdir(top)
    # A file of the project counts even while it is absent, since the program may create it or do without it.
    is_of_project = os.path.isabs(word) and is_inside(path, state.dependencies.workflow_folder)
    return os.path.isfile(path) or (is_of_project and not _SPECIAL.search(word))
