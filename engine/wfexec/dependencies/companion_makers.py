"""Remembers which task writes a file beside its input, as `bwa index` does.

What a compiled program does with such a file is not observed. If the file changes during an attempt, the program has
either written it or read it while something else did. It is taken to have written it if the same task has done so
before. The marks only spare work, so they lie in the store's cache.
"""

from contextlib import suppress
from pathlib import Path

from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.kernel.launch import Launch
from wfsl.model.paths import without_indices


def note_as_maker(launch: Launch, companion: str) -> None:
    with suppress(OSError):
        mark = _mark_of(launch, companion)
        mark.parent.mkdir(exist_ok=True)
        mark.touch()


def has_made_before(launch: Launch, companion: str) -> bool:
    return _mark_of(launch, companion).exists()


def _mark_of(launch: Launch, companion: str) -> Path:
    maker = digest_of([without_indices(launch.task), launch.text, companion])
    return Path(runs_folder_of(launch), ".digests", f"made-{maker}")
