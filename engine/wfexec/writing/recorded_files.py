"""Tells what a run knows of its files: which it has made, their digests, and the paths that they were given."""

# A run may have many thousands of results, and a `Path` for each would cost more than the work.
# ruff: noqa: PTH110, PTH112, PTH113, PTH116, PTH117, PTH119, PTH120

import math
import os
import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from wfexec.dependencies.digests import UNKNOWN
from wfexec.dependencies.targets import FileTarget
from wfexec.dependencies.tracker import damage_fault
from wfexec.errors import Refusal
from wfexec.integrity.conflicts import faults_in_results
from wfexec.integrity.ledger import FileLedger
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun
from wfexec.writing.index_files import indexes_beside
from wfsl.model.paths import without_indices
from wfsl.values import last_part

_ATTEMPT_FOLDER = re.compile(r"\d+-[^-]+")
_SENT_FILES = "0-sent"
_SHOWN_FILES = "shown"


class RecordedFiles:
    """Answers questions about a run's files from its ledger, mostly without opening them."""

    def __init__(self, ledger: FileLedger, next_run_began: float = math.inf, stale: Iterable[str] = ()) -> None:
        """The `stale` files are those that only earlier runs have put beside the outputs which this one reused."""
        self._stale = set(stale)
        self._next_run_began = next_run_began
        self.runs_folder = ledger.hasher.runs_folder
        # In a run that is not done, when each result passed its checks. A newer index may be a task's unfinished work.
        self.checked_at: dict[str, float] = {}
        self._ledger = ledger
        # The store may be reached through a link, which a task may have resolved.
        self._store_prefixes = (self.runs_folder + os.sep, os.path.realpath(self.runs_folder) + os.sep)
        self._originals = {copy: original for original, copy in ledger.copies.items()}

    @classmethod
    def of_done_run(cls, stored_run: StoredRun) -> Self:
        repository = RunRepository(stored_run.file, stored_run.database.location)
        next_run_began = repository.first_start_after(stored_run.time_of_latest_event())
        end = stored_run.latest_event(["end"])
        return cls(FileLedger.of(stored_run), next_run_began, end.data.get("stale_side_files", ()) if end else ())

    def has_made(self, text: str) -> bool:
        """Tells whether a text is the path of something that the run has made, in the store or elsewhere."""
        if not os.path.isabs(text) or not os.path.exists(text):
            return False
        is_written = text in self._ledger.written and os.path.isfile(text)
        if is_written or text in self._ledger.outputs or self.path_in_store(text):
            return True
        return bool(self.path_in_store(os.path.realpath(os.path.dirname(text)) + os.sep + os.path.basename(text)))

    def path_in_store(self, path: str) -> str:
        """Returns a path from the store's folder of runs, or empty text if it lies elsewhere."""
        prefix = next(filter(path.startswith, self._store_prefixes), None)
        return os.path.normpath(path.removeprefix(prefix)).replace(os.sep, "/") if prefix else ""

    def given_name(self, path: str) -> str:
        """Returns the path that a result was given in its attempt's folder, or else only its own name."""
        path = self._originals.get(path, path)
        parts = self.path_in_store(path).split("/")
        return "/".join(parts[2:]) if len(parts) > 2 and self.is_made_by_an_attempt(path) else last_part(path)

    def is_made_by_an_attempt(self, path: str) -> bool:
        """Tells whether a file lies in an attempt's folder, so that running the task again would replace it."""
        parts = self.path_in_store(path).split("/")
        if len(parts) < 2 or parts[0] == os.pardir or parts[1] == _SENT_FILES:
            return False
        if parts[1].endswith(f"-{_SHOWN_FILES}"):  # it holds what a person was shown, unless a task has that name
            return path not in self._originals and without_indices(self.maker_of(path)).endswith(_SHOWN_FILES)
        return bool(_ATTEMPT_FOLDER.fullmatch(parts[1]))

    def digest_of(self, path: str) -> str | None:
        """Returns the digest that was taken when a task had made the file, if there is one."""
        version = self._ledger.outputs.get(path)
        return version.digest if version and version.digest != UNKNOWN else None

    def maker_of(self, path: str) -> str:
        """Returns the path of the task that has made a file, or empty text if that is not recorded."""
        version = self._ledger.outputs.get(path)
        return version.task if version else ""

    def companions_of(self, path: str) -> list[str]:
        """Returns the index files that lie beside a file in the store, such as `a.bam.bai` beside `a.bam`."""
        if not self.path_in_store(path):
            return []
        indexes = indexes_beside(path, self._ledger.hasher)
        # A newer index is a later run's, unless its data file is new too because the whole store has been copied.
        began = self._next_run_began
        latest = self.checked_at.get(path) or (began if indexes and _is_older(path, began) else math.inf)
        return [index for index in indexes if index not in self._stale and self._is_own(index, latest)]

    def _is_own(self, index: str, latest: float) -> bool:
        digest = self._ledger.side_files.get(index)
        return self._ledger.hasher.digest_path(index) == digest if digest else _is_older(index, latest)

    def damage_refusal(self, path: str, digest_now: str) -> Refusal:
        return Refusal(damage_fault(path, self.maker_of(path) or "a task", digest_now).message)

    def require_undamaged(self, results: list[str]) -> None:
        """Refuses if one of these results has changed, unless comparing each file as it is copied would notice that."""
        unchecked = [path for path in results if not self._has_digest_for_each_file(path)]
        if unchecked and (faults := faults_in_results(self._ledger, {"results": unchecked})):
            raise Refusal(faults[0].message)

    def _has_digest_for_each_file(self, path: str) -> bool:
        if self.digest_of(path) is None:
            return False
        if not os.path.isdir(path):
            return True
        first = bisect_left(self._sorted_outputs, path + os.sep)
        end = bisect_left(self._sorted_outputs, path + chr(ord(os.sep) + 1))
        recorded = self._sorted_outputs[first:end]
        return bool(recorded) and sorted(self._ledger.hasher.files_of(FileTarget(path))) == recorded

    @cached_property
    def _sorted_outputs(self) -> list[str]:
        return sorted(self._ledger.outputs)


def _is_older(path: str, moment: float) -> bool:
    try:
        return os.stat(path).st_mtime <= moment
    except FileNotFoundError:
        return False
