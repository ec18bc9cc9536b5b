"""Removes the files of `temporary` outputs, once the kernel has found that nothing will read them."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from wfexec.dependencies.file_lists import paths_listed_in
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.messages import Event
from wfexec.store import schema
from wfexec.store.folders import remove_if_possible
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import ENDED, StoredRun

_RUNS = schema.runs.c


class TemporaryFileRemover:
    def __init__(self, stored_run: StoredRun, ledger: FileLedger) -> None:
        self._stored_run = stored_run
        self._ledger = ledger
        self._links: dict[Path, list[Path]] = {}  # the outputs that are links, under each path that they lead into
        self._listed: set[Path] = set()  # the paths that other outputs list, and the folders around them
        self._outputs_seen = 0
        self._kept_until_end: list[Path] = []  # those that are released, but listed
        self._released: list[Path] = []  # those that have yet to be removed
        self._taken: set[Path] = set()
        self._notes_seen: dict[str, int] = {}  # by run, the `seq` up to which its reused files are among the taken

    def remove(self, events: Iterable[Event]) -> None:
        """Removes the files that these events release. The events must have been committed."""
        occasions = [event for event in events if event.kind in ("temporary", "end")]
        self._released += (Path(path) for event in occasions for path in event.data.get("files", ()))
        has_succeeded = any(event.kind == "end" and event.state == "done" for event in occasions)
        if has_succeeded:
            self._released += self._kept_until_end
            self._kept_until_end = []
        if not (occasions and self._released):
            return
        spared_folders = self._folders_of_other_unfinished_runs()
        taken = self._files_taken_by_other_runs() if spared_folders else set()
        if taken is None:
            return
        self._look_at_new_outputs()
        runs_folder = self._stored_run.database.runs_folder
        paths = [path for path in self._released if path not in taken]
        self._released = []
        for path in paths:
            if path in self._listed and not has_succeeded:  # Any later task may be given the list.
                self._kept_until_end.append(path)
                continue
            is_in_store = path.is_relative_to(runs_folder) and path.relative_to(runs_folder).parts[2:]
            if is_in_store and spared_folders.isdisjoint(path.parents) and not self._is_linked_to(path):
                remove_if_possible(path)

    def _files_taken_by_other_runs(self) -> set[Path] | None:
        """Returns the files that unfinished runs have reused, or None while one of them may take any at any moment."""
        own = self._stored_run
        query = select(_RUNS.id).join(schema.setups, schema.setups.c.run == _RUNS.number)
        is_reusing = schema.setups.c.reuses.is_not(None) & _RUNS.state.not_in(ENDED) & (_RUNS.number != own.number)
        if not (ids := {run_id for (run_id,) in own.database.fetch_rows(query.where(is_reusing))}):
            return set()
        others = [run for run in RunRepository(own.file, own.database.location).all() if run.id in ids]
        if any(run.has_engine() for run in others):
            return None
        for run in others:
            for note in run.events(self._notes_seen.get(run.id, 0), kinds=["reuse"]):
                self._taken.update(map(Path, note.data.get("files", ())))
                self._notes_seen[run.id] = note.seq
        return self._taken

    def _is_linked_to(self, path: Path) -> bool:
        """Tells whether another output is a symbolic link to the path, and so has no content without it."""
        links = self._links.get(path.parent.resolve() / path.name, ())
        return any(link.is_symlink() and not link.is_relative_to(path) for link in links)

    def _look_at_new_outputs(self) -> None:
        """Notes which paths the outputs link to, and which they list."""
        outputs = self._ledger.outputs
        runs_folder = str(self._stored_run.database.runs_folder)
        for output in map(Path, islice(reversed(outputs), len(outputs) - self._outputs_seen)):
            if output.is_symlink():
                target = output.resolve()
                for path in (target, *target.parents):
                    self._links.setdefault(path, []).append(output)
            for listed in map(Path, paths_listed_in(str(output), runs_folder)):
                self._listed.update((listed, *listed.parents))
        self._outputs_seen = len(outputs)

    def _folders_of_other_unfinished_runs(self) -> set[Path]:
        database = self._stored_run.database
        query = select(_RUNS.folder).where(_RUNS.state.not_in(ENDED), _RUNS.number != self._stored_run.number)
        return {database.runs_folder / folder for (folder,) in database.fetch_rows(query)}
