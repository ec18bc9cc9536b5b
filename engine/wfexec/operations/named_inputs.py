"""Finds the paths of an attempt's inputs in what it has made, such as a list of files or a manifest."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path

from wfexec.dependencies.file_lists import paths_listed_in
from wfexec.dependencies.launch_files import named_paths, runs_folder_of
from wfexec.dependencies.targets import is_inside
from wfexec.kernel.launch import Launch
from wfsl.values import TaggedValue, Value, Values, paths_in, plain, texts_in

_WITHOUT_TEXT = (int, float, bool, type(None))
_LARGEST_FILE = 4 * 10**6  # bytes, which is room for a list of some 40,000 paths


def inputs_named_in(launch: Launch, made: Iterable[str], outputs: Values) -> dict[str, str]:
    """Returns the inputs from the store whose attempts' folders the files or texts name, each with its `spelling`."""
    runs_folder = runs_folder_of(launch)
    given = [path for path in named_paths(launch) if is_inside(path, runs_folder)]
    if not given:
        return {}
    texts = list(_fixed_texts_in(outputs))
    attempt_folder = re.compile(re.escape(runs_folder) + r"(?:[/\\][\w.-]+){2}")
    named = {folder for text in (*texts, *map(_small_content, made)) for folder in attempt_folder.findall(text)}
    return {path: spelling(path) for path in given if (found := attempt_folder.match(path)) and found[0] in named}


def project_named_in(launch: Launch, made: Collection[str], outputs: Values) -> dict[str, str]:
    """Returns the workflow's folder with its `spelling`, if the files or texts list paths in it.

    In a copy of the project, such a result would lead to the files of the original.
    """
    if not made and all(type(value) in _WITHOUT_TEXT for value in outputs.values()):
        return {}
    start = launch.here + os.sep
    listed = (entry for path in made for entry in paths_listed_in(path, start))
    texts = (text for text in chain(_fixed_texts_in(outputs), listed) if text.startswith(start))
    is_named = any(not is_inside(text, runs_folder_of(launch)) for text in texts)
    return {launch.here: spelling(launch.here)} if is_named else {}


def _fixed_texts_in(value: Value) -> Iterator[str]:
    """Yields the texts of a value that stay as they are when it is reused, as a whole path outside a frame does not."""
    if type(value) is TaggedValue:
        yield from texts_in(plain(value)) if not value.file else ()
    elif type(value) is str and not any(paths_in(value)):
        yield value
    elif type(value) is list or type(value) is dict:
        for item in value.values() if type(value) is dict else value:
            if type(item) in (str, list, dict, TaggedValue):
                yield from _fixed_texts_in(item)


def spelling(path: str) -> str:
    """Returns a digest of a path. The store adjusts its paths when the project moves, and leaves this as it is."""
    return sha256(os.fsencode(path)).hexdigest()[:8]


def _small_content(path: str) -> str:
    with suppress(OSError):
        if (file := Path(path)).is_file() and file.stat().st_size <= _LARGEST_FILE:
            return os.fsdecode(file.read_bytes())
    return ""
