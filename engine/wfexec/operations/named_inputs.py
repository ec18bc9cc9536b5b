"""Finds the paths of an attempt's inputs in what it has made, such as a list of files or a manifest."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from wfexec.dependencies.launch_files import named_paths, runs_folder_of
from wfexec.dependencies.targets import is_inside
from wfexec.kernel.launch import Launch
from wfsl.values import Values, paths_in, plain, texts_in

_LARGEST_FILE = 4 * 10**6  # bytes, which is room for a list of some 40,000 paths


def inputs_named_in(launch: Launch, made: Iterable[str], outputs: Values) -> dict[str, str]:
    """Returns the inputs from the store whose attempts' folders the files or texts name, each with its `spelling`."""
    runs_folder = runs_folder_of(launch)
    given = [path for path in named_paths(launch) if is_inside(path, runs_folder)]
    if not given:
        return {}
    whole_paths = set(paths_in(outputs))  # these are replaced when the result is reused
    texts = [text for text in texts_in(plain(outputs)) if text not in whole_paths]
    attempt_folder = re.compile(re.escape(runs_folder) + r"(?:[/\\][\w.-]+){2}")
    named = {folder for text in (*texts, *map(_small_content, made)) for folder in attempt_folder.findall(text)}
    return {path: spelling(path) for path in given if (found := attempt_folder.match(path)) and found[0] in named}


def spelling(path: str) -> str:
    """Returns a digest of a path. The store adjusts its paths when the project moves, and leaves this as it is."""
    return sha256(os.fsencode(path)).hexdigest()[:8]


def _small_content(path: str) -> str:
    with suppress(OSError):
        if (file := Path(path)).is_file() and file.stat().st_size <= _LARGEST_FILE:
            return os.fsdecode(file.read_bytes())
    return ""
