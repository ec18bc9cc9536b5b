"""Gives a run folders of its own for the reused outputs that another run may still be working with.

A task may put a file, such as an index, beside its input. Two runs in one folder would read each other's.
"""

import os
import shutil
import time
from collections.abc import Container
from pathlib import Path

from sqlalchemy import select

from wfexec import system
from wfexec.dependencies.digests import MISSING, FileHasher
from wfexec.dependencies.side_files import added_to, list_original_contents, list_original_contents_of
from wfexec.dependencies.targets import CONTENT, FileTarget, is_at_or_inside, is_inside
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfexec.reuse.moved_inputs import MovedInputs, moved_along
from wfexec.reuse.results import EarlierResult
from wfexec.store import schema
from wfexec.store.file_names import stored_name
from wfexec.store.folders import remove_if_possible
from wfexec.store.stored_run import ENDED, StoredRun
from wfsl.values import paths_in

_LOOK_EVERY = 0.2  # seconds between looks at the other runs
_LARGEST_COPY = 32_000_000  # bytes; a smaller file that is no output is copied, since a later task may overwrite it
_RUNS = schema.runs.c


class OutputLinker:
    def __init__(self, stored_run: StoredRun, hasher: FileHasher) -> None:
        self._stored_run = stored_run
        self._hasher = hasher
        self._next_look = 0.0
        self._has_active_runs = False
        self._later_folders: set[str] = set()  # those of the runs that began after all the other active ones

    def link(self, result: EarlierResult, launch: Launch, absent: Container[str]) -> dict[str, str]:
        """Links those of a result's files that this run needs to itself, and returns their new places.

        The `absent` files are its removed temporary outputs. Raises `OSError`.
        """
        report = result.reports[-1]
        assert isinstance(report, Finished | Faulted)
        if not report.made:
            return {}
        moved = MovedInputs(report, launch)
        links = self._link_side_files(report, launch, moved.linked_folders()) if moved.store_folders else {}
        values = [getattr(one, "outputs", None) for one in result.reports]
        outputs = [path for path in paths_in(values) if path in report.made and path not in absent]
        shared = {self._attempt_folder_of(path) for path in outputs if self._is_in_use(path)}
        for number, folder in enumerate(sorted(shared - set(map(self._attempt_folder_of, moved.files)))):
            new_folder = f"{launch.folder}_{number}" if number else launch.folder
            self._link_attempt(folder, new_folder, [path for path in outputs if is_inside(path, folder)], launch)
            links[folder] = new_folder
        return links | {path: path for path in report.made if path in absent} if links else {}

    def _is_in_use(self, path: str) -> bool:
        """Tells whether another run of the file may yet work in the folder of this output."""
        if time.monotonic() >= self._next_look:
            self._look_at_other_runs()
        if not (self._has_active_runs and self._attempt_folder_of(path)):
            return False
        return Path(path).relative_to(self._hasher.runs_folder).parts[0] not in self._later_folders

    def _look_at_other_runs(self) -> None:
        """Finds the newest run that is going or waiting. It may use the folders of every run up to itself."""
        own = self._stored_run
        database = own.database
        is_of_file = _RUNS.file == stored_name(own.file, database)
        query = select(_RUNS.number, _RUNS.state, _RUNS.folder).where(is_of_file, _RUNS.number != own.number)
        unfinished = database.fetch_rows(query.where(_RUNS.state.not_in(ENDED)).order_by(_RUNS.number.desc()))
        active = (
            run
            for run in unfinished
            if run.state == "waiting" or database.has_engine(database.runs_folder / run.folder)
        )
        newest = next(active, None)
        self._has_active_runs = newest is not None
        later = database.fetch_rows(query.where(_RUNS.number > newest.number)) if newest else []
        self._later_folders = {run.folder for run in later}
        self._next_look = time.monotonic() + _LOOK_EVERY

    def _attempt_folder_of(self, path: str) -> str:
        """Returns the folder of the attempt that a path lies in, or empty text if it lies in none."""
        runs_folder = self._hasher.runs_folder
        parts = path.removeprefix(runs_folder + os.sep).split(os.sep) if is_inside(path, runs_folder) else []
        return os.path.join(runs_folder, *parts[:2]) if len(parts) > 1 and parts[1][:1].isdigit() else ""

    def _link_attempt(self, folder: str, new_folder: str, outputs: list[str], launch: Launch) -> None:
        """Links what an attempt has left in its folder, without what later tasks have put beside its outputs."""
        output_folders = {os.path.dirname(path) for path in outputs if path != folder}
        list_original_contents_of(output_folders, launch)
        added = added_to(output_folders, self._hasher.runs_folder)
        self._link_tree(folder, new_folder, set(outputs), added)
        system.sync_to_disk(os.path.dirname(new_folder))

    def _link_side_files(self, report: Finished | Faulted, launch: Launch, folders: dict[str, str]) -> dict[str, str]:
        """Repeats beside the links to an attempt's inputs what it did beside the inputs themselves."""
        links = {}
        for key, digest in report.made.items():
            old = FileTarget.from_key(key)
            new_path = moved_along(old.path, folders)
            if new_path == old.path or old.path in folders:
                continue
            list_original_contents(launch)
            links[old.path] = new_path
            remove_if_possible(Path(new_path))
            if digest != MISSING:
                Path(new_path).parent.mkdir(parents=True, exist_ok=True)
                self._link_tree(old.path, new_path, [], ())
                system.sync_to_disk(os.path.dirname(new_path))
            if old.aspect == CONTENT and self._hasher.digest_path(new_path) != digest:
                raise OSError(f"another run has just changed {os.path.basename(new_path)}")
        return links

    def _link_tree(self, path: str, new_path: str, outputs: Container[str], left_out: Container[str]) -> None:
        if os.path.islink(path) and not is_inside(os.path.realpath(path), os.path.realpath(self._hasher.runs_folder)):
            os.symlink(os.path.realpath(path), new_path)
        elif os.path.isdir(path):
            os.mkdir(new_path)
            for name in self._hasher.names_in(path):
                if (inner := os.path.join(path, name)) not in left_out:
                    self._link_tree(inner, os.path.join(new_path, name), outputs, left_out)
            shutil.copystat(path, new_path)
            system.sync_to_disk(new_path)
        elif os.path.isfile(path):
            may_link = is_at_or_inside(path, outputs) or os.path.getsize(path) > _LARGEST_COPY
            if not (may_link and self._hasher.link(os.path.realpath(path), new_path)):
                shutil.copy2(path, new_path)
                system.sync_to_disk(new_path)
