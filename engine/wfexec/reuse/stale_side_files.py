"""Finds and removes what an earlier run has left beside a reused output, and a fresh run would not have there."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.side_files import added_to, folders_of_earlier_outputs
from wfexec.dependencies.targets import APPENDED, FileTarget, is_at_or_inside, is_inside, parents_of
from wfexec.dependencies.variables import is_lookup
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.moved_inputs import MovedInputs, moved_along
from wfexec.reuse.results import RunResults
from wfexec.store.folders import remove_if_possible
from wfsl.model.paths import without_indices
from wfsl.values import Values


class StaleSideFiles:
    """A side file is one that a task puts beside another's output, such as an index or the pieces of a split."""

    def __init__(
        self,
        earlier_runs: EarlierRuns,
        task_exists: Callable[[str], bool],
        leads_to: Callable[[str, str], bool],
        own_folder: str,
        is_first_engine: bool,
    ) -> None:
        self._leads_to = leads_to
        self._runs_folder = os.path.dirname(own_folder)
        self._earlier_runs = earlier_runs
        self._task_exists = task_exists
        self._own_folder = own_folder
        self._is_first_engine = is_first_engine
        self._folders_in_use: set[str] = set()  # those in which an attempt of this run may be writing
        self._current: set[str] = set()  # what this run has made or reused
        self._unfinished = Counter[str]()  # the attempts of each task that this run has come to
        self._unfinished_beside = Counter[tuple[str, str]]()  # the same, by task and by the folder of each input
        self._folders_of_reused: set[str] = set()

    def note_start(self, launch: Launch, reused: object = None) -> None:
        self._count(launch, 1)
        if isinstance(reused, Finished | Faulted):
            self.note_made(reused.made)

    def note_reused_files(self, paths: Iterable[str]) -> None:
        self._folders_of_reused.update(os.path.dirname(path) for path in paths if is_inside(path, self._runs_folder))

    def note_end(self, launch: Launch, report: Finished | Faulted) -> None:
        self._count(launch, -1)
        self.note_made(report.made)

    def _count(self, launch: Launch, step: int) -> None:
        task = without_indices(launch.task)
        self._unfinished[task] += step
        for folder in folders_of_earlier_outputs(launch):
            self._unfinished_beside[task, folder] += step

    def at_end(self) -> Values:
        """Returns the data for the `end` event that keep the stale files from being delivered with the results."""
        added = added_to(self._folders_of_reused - {self._runs_folder}, self._runs_folder)
        unknown = added - self._current  # mostly none, which spares the replay of every earlier run
        stale = [path for path in sorted(unknown) if any(path in run.side_file_makers for run in self._earlier_runs)]
        return {"stale_side_files": stale} if stale else {}

    def passed_over(self, report: Finished | Faulted, launch: Launch) -> str | None:
        """Returns a file that an earlier attempt saw, although this run has gone past its maker without making it."""
        if not (unknown := _added_beside_inputs(launch) - self._current):
            return None
        keys = (*report.used_digests, *filter(is_lookup, report.variables))
        targets = list(map(FileTarget.from_key, keys))
        for path in sorted(unknown):
            if any(_may_find(target, path) for target in targets):
                makers = filter(None, (run.side_file_makers.get(path) for run in self._earlier_runs))
                if (maker := next(makers, None)) and self._is_behind(maker, launch):
                    return path
        return None

    def appended_by(self, report: Finished | Faulted, launch: Launch) -> str | None:
        """Returns a side file to which an attempt has appended. It may hold the lines of attempts that are gone."""
        paths = [FileTarget.from_key(key).path for key in report.made if APPENDED in key]
        added = _added_beside_inputs(launch) if paths else ()
        return next((path for path in paths if is_at_or_inside(path, added)), None)

    def _is_behind(self, task: str, launch: Launch) -> bool:
        """Tells whether a task would have done its work beside the inputs of a launch by now, if it did any."""
        if any(self._unfinished_beside[task, folder] for folder in folders_of_earlier_outputs(launch)):
            return False
        return not self._task_exists(task) or self._leads_to(task, without_indices(launch.task))

    def read_by(self, report: Finished | Faulted, launch: Launch, run: RunResults) -> str | None:
        """Returns a stale file that an earlier attempt may have found by a pattern or a list of its folder."""
        if not run.side_files:
            return None
        searches = [target for target in map(FileTarget.from_key, report.used_digests) if target.aspect]
        stale = self._left_by(run, launch, _added_beside_inputs(launch), is_running_again=False) if searches else ()
        return next((path for path in stale if any(_may_find(search, path) for search in searches)), None)

    def awaited_by(self, report: Finished | Faulted, launch: Launch, run: RunResults) -> set[str]:
        """Returns the side files that an attempt saw, and that this run has yet to put beside its links to the inputs.

        They are of tasks on other branches, so the attempt might see them again.
        """
        folders = MovedInputs(report, launch).linked_folders() if run.side_files else {}
        used = (key for key in report.used_digests if folders and key in run.side_file_makers)
        awaited = (key for key in used if not self._is_over(run.side_file_makers[key]))
        return {moved_along(key, folders) for key in awaited}

    def remove_before(self, launch: Launch) -> None:
        """Removes the stale files beside the inputs of a launch that is about to run."""
        folders = {folder for folder in folders_of_earlier_outputs(launch) if not is_inside(folder, self._own_folder)}
        added = added_to(folders, self._runs_folder)
        untouched = folders - self._folders_in_use
        self._folders_in_use |= folders
        unknown = added - self._current
        if not (unknown or any(map(os.path.isdir, added))):  # which spares the replay of every earlier run
            return
        beside_all = _added_beside_inputs(launch)
        stale = [
            path for run in self._earlier_runs for path in self._left_by(run, launch, beside_all, is_running_again=True)
        ]
        # What no result accounts for is from an attempt that failed or was interrupted, unless one is still at work.
        if untouched and self._is_first_engine and not self._earlier_runs.catch_up():
            keys = (key for run in self._earlier_runs for keys in run.side_files.values() for key in keys)
            paths = {FileTarget.from_key(key).path for key in keys}
            unknown -= paths.union(*map(parents_of, paths))
            stale += (path for path in unknown if os.path.dirname(path) in untouched)
        for path in stale:
            remove_if_possible(Path(path))
        # Whatever lies there from now on is this run's, even while the attempt that writes it has not finished.
        self._current.update(stale)

    def _left_by(self, run: RunResults, launch: Launch, added: set[str], is_running_again: bool) -> Iterator[str]:
        own_task = without_indices(launch.task)
        for address, keys in run.side_files.items() if added else ():
            task = without_indices(address)
            is_over = task != own_task and (self._is_over(task) or self._is_behind(task, launch))
            if is_over or (is_running_again and task == own_task):
                is_whole = is_over or address == launch.task  # otherwise only what the copies append to together
                paths = (FileTarget.from_key(key).path for key in keys if is_whole or APPENDED in key)
                beside = (path for path in paths if is_at_or_inside(path, added))
                yield from (path for path in beside if path not in self._current and os.path.lexists(path))

    def _is_over(self, task: str) -> bool:
        return self._unfinished.get(task) == 0 or not self._task_exists(task)

    def note_made(self, keys: Iterable[str]) -> None:
        for path in (FileTarget.from_key(key).path for key in keys):
            while path not in self._current and path != os.path.dirname(path):
                self._current.add(path)
                path = os.path.dirname(path)


def _added_beside_inputs(launch: Launch) -> set[str]:
    return added_to(folders_of_earlier_outputs(launch), runs_folder_of(launch))


def _may_find(search: FileTarget, path: str) -> bool:
    return search.path == path or (is_inside(path, search.path) and (not search.is_pattern or search.matches(path)))
