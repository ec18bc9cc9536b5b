"""Removes the files of `temporary` outputs, once the kernel has found that nothing will read them."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.messages import Event
from wfexec.store import schema
from wfexec.store.stored_run import ENDED, StoredRun


class TemporaryFileRemover:
    def __init__(self, stored_run: StoredRun, ledger: FileLedger) -> None:
        self._stored_run = stored_run
        self._ledger = ledger
        self._links: dict[Path, list[Path]] = {}  # the outputs that are links, under each path that they lead into
        self._outputs_seen = 0

    def remove(self, events: Iterable[Event]) -> None:
        """Removes the files that these events release. The events must have been committed."""
        paths = [Path(path) for event in events if event.kind == "temporary" for path in event.data["files"]]
        if not paths:
            return
        self._find_links()
        spared_folders = self._folders_of_other_unfinished_runs()
        runs_folder = self._stored_run.database.runs_folder
        for path in paths:
            is_in_store = path.is_relative_to(runs_folder) and path.relative_to(runs_folder).parts[2:]
            if is_in_store and spared_folders.isdisjoint(path.parents) and not self._is_linked_to(path):
                with suppress(OSError):  # it may be gone already, and one that stays does no harm
                    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def _is_linked_to(self, path: Path) -> bool:
        """Tells whether another output is a symbolic link to the path, and so has no content without it."""
        links = self._links.get(path.parent.resolve() / path.name, ())
        return any(link.is_symlink() and not link.is_relative_to(path) for link in links)

    def _find_links(self) -> None:
        outputs = self._ledger.outputs
        for output in filter(os.path.islink, islice(reversed(outputs), len(outputs) - self._outputs_seen)):
            target = Path(output).resolve()
            for path in (target, *target.parents):
                self._links.setdefault(path, []).append(Path(output))
        self._outputs_seen = len(outputs)

    def _folders_of_other_unfinished_runs(self) -> set[Path]:
        database = self._stored_run.database
        runs = schema.runs.c
        query = select(runs.folder).where(runs.state.not_in(ENDED), runs.number != self._stored_run.number)
        return {database.runs_folder / folder for (folder,) in database.fetch_rows(query)}
