"""Manages an `--out` folder, which holds the results of exactly one run beside whatever its user keeps there."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from wfexec import system
from wfexec.errors import Refusal
from wfexec.history.reports import Status
from wfexec.operations.outgoing_values import with_big_values_read
from wfexec.store.stored_run import StoredRun
from wfexec.writing.earlier_results import EarlierResults
from wfexec.writing.early_results import EarlyResults
from wfexec.writing.guard import OverwriteGuard
from wfexec.writing.notices import INCOMPLETE, mark_complete, mark_incomplete, require_own_notice
from wfexec.writing.receipt import RECEIPT, Receipt
from wfexec.writing.recorded_files import RecordedFiles
from wfexec.writing.result_files import OutputTypes, files_in, with_files_replaced
from wfexec.writing.result_names import INDEX, LOCK, NOTICE, STAGING, ResultNames
from wfexec.writing.staging import Staging
from wfexec.writing.tree_update import TreeUpdate
from wfsl.problems import describe_file_error, short_path
from wfsl.values import Values, json_text

_POLL = 0.05  # seconds
_HOW_IT_STANDS = {
    "failed": "has failed",
    "cancelled": "was cancelled",
    "waiting": "is waiting",
    "interrupted": "was interrupted",
    "running": "has not finished: it is still going, or it was killed",
    "done": "is done, but its delivery is still going or was cut short",
}


class OutFolder:
    """An `--out` folder, or with `table` the numbered folder of one case in it."""

    def __init__(self, path: Path, guard: OverwriteGuard, table: "OutFolder | None" = None) -> None:
        self.path = Path(os.path.realpath(path))
        self._guard = guard
        self._table = table
        # The cases share it, so that each can take back what the same case delivered the last time.
        self._staging: Staging = table._staging if table else Staging(self.path / STAGING)
        self._has_filled = False
        self.results_before = 0  # how many files it held when the run was announced

    def case(self, number: int) -> "OutFolder":
        return OutFolder(self.path / str(number), self._guard, self)

    def folder_of_run(self, run: str) -> "OutFolder":
        """Returns the numbered folder of a run that is one of the cases here, or else this folder.

        Finishing one run never clears cases away, so this refuses a run that is not among those that are here.
        """
        cases = (self.case(number) for number in range(1, Receipt.read(self.path).cases + 1))
        folders = {Receipt.read(case.path).run: case for case in cases}
        if run not in folders and any(folders):
            cause = f"`{short_path(self.path)}` holds the results of a table of cases, and run {run} is not among them"
            example = short_path(self.path / run)
            raise Refusal(f"{cause}; so that they are not removed, name another folder, such as `{example}`")
        return folders.get(run, self)

    def require_room(self, names: Collection[str], cases: int = 0) -> bool:
        """Refuses if results with these names, or so many cases of them, would overwrite the user's files.

        Returns whether the workflow may read the earlier results, which must then stay until it has ended.
        """
        with self._translating_errors(), self._locked() if (self.path / RECEIPT).exists() else nullcontext():
            return self._require_room(self._earlier_results(), names, cases)

    def announce(self, stored_run: StoredRun) -> None:
        """Says in the folder that a run has begun. It leaves the earlier results, which that run may give again."""
        run = stored_run.id
        with self._changing(stored_run):
            receipt = Receipt.read(self.path)
            self.results_before = sum(map(len, receipt.delivered.values()))
            if not (self.path / RECEIPT).exists():  # by this file, the engine knows a folder of results from data
                receipt.write(self.path)
            earlier = f"run {receipt.run}" if receipt.run else "earlier runs"
            has_other_results = receipt.run != run and (receipt.entries or receipt.cases)
            contents = f"\nNone of its results is here yet. Those that are here are from {earlier}."
            mark_incomplete(self.path, f"Run {run} {_HOW_IT_STANDS['running']}.{contents if has_other_results else ''}")

    def begin_cases(self, stored_run: StoredRun, cases: int) -> None:
        """Clears the earlier results away, and leaves a receipt that points to the numbered folders."""
        with self._changing(stored_run):
            earlier = self._earlier_results()
            self._require_room(earlier, (), 0)  # so that nothing is removed unless everything can be
            mark_incomplete(self.path, f"Not all of the {cases:,} cases are done. Each numbered folder holds one run.")
            self._remove_cases(earlier.receipt)
            TreeUpdate(self.path, earlier, self._staging).apply(Receipt(workflow=stored_run.workflow, cases=cases))

    def deliver(self, stored_run: StoredRun, status: Status, types: OutputTypes, files: RecordedFiles) -> Values:
        """Delivers the results of a run that is done, and returns its outputs with their paths in this folder."""
        outputs = with_big_values_read(status.outputs)
        sources = files_in(outputs, types, files)
        files.require_undamaged(sources)
        outside_store = [source for source in sources if not files.path_in_store(source)]
        self._guard.add_inputs(outside_store)  # a result may be a file that lies here already
        staying = {source: real for source in outside_store if self._holds_already(real := os.path.realpath(source))}
        wanted = {source: files.given_name(source) for source in sources if source not in staying}
        with self._changing(stored_run):
            earlier = self._earlier_results()
            update = TreeUpdate(self.path, earlier, self._staging)
            names = ResultNames(wanted, files, earlier.has_room)
            for name, source in names.sources.items():
                update.add_result(name, source, files)

            def new_path(source: str) -> str:
                return staying.get(source) or f"{self.path}{os.sep}{names.name_of(source).replace('/', os.sep)}"

            delivered = with_files_replaced(outputs, types, files, new_path)
            update.add_text(INDEX, json_text(delivered, indent=2) + "\n")
            self._apply(update, earlier, self._receipt(stored_run, "done", names, files), status.pretence)
            mark_complete(self.path)
        return delivered

    def deliver_so_far(self, stored_run: StoredRun, state: str, pretence: str, results: EarlyResults) -> int:
        """Delivers the results of a run that is not done, marks them as incomplete, and returns how many they are.

        While the run is going, a complete earlier tree stays for as long as the run only gives the same files again.
        """
        is_going = state == "running"
        with self._changing(stored_run):
            earlier = self._earlier_results()
            if is_going and self._has_filled and earlier.receipt.journal != stored_run.folder.name:
                raise Refusal(f"another run has taken `{short_path(self.path)}` over")
            update = TreeUpdate(self.path, earlier, self._staging)
            names = ResultNames(results.wanted_names(), results.files, earlier.has_room)
            for name, source in list(names.sources.items()):
                try:
                    update.add_result(name, source, results.files)
                except Refusal:  # a damaged result is withheld, and the run reports it when it is needed
                    del names.sources[name]
            if update.brings_news or not is_going or not (earlier.receipt.state == "done" or earlier.receipt.cases):
                self._apply(update, earlier, self._receipt(stored_run, state, names, results.files), pretence)
                self._has_filled = True
        return len(names.sources.keys() - names.companions.keys())

    def finish(self) -> None:
        """Deletes the earlier results that no run has given again, and notes if a table of cases is now complete."""
        with self._translating_errors(), self._locked():
            self._staging.remove()
            cases = [self.case(number).path for number in range(1, Receipt.read(self.path).cases + 1)]
            if cases and all((case / INDEX).exists() and not (case / INCOMPLETE).exists() for case in cases):
                mark_complete(self.path)

    def _apply(self, update: TreeUpdate, earlier: EarlierResults, receipt: Receipt, pretence: str) -> None:
        if pretence:
            update.add_text(NOTICE, f"Run {receipt.run} is {pretence}.\n")
        self._require_room(earlier, (), 0)  # so that nothing is removed unless everything can be
        if receipt.state != "done" or update.changes_files or earlier.receipt.cases:
            how = _HOW_IT_STANDS[receipt.state or "running"]
            mark_incomplete(self.path, f"Run {receipt.run} {how}.\nOnly some of its results are here.")
        self._remove_cases(earlier.receipt)
        update.apply(receipt)

    def _receipt(self, stored_run: StoredRun, state: str, names: ResultNames, files: RecordedFiles) -> Receipt:
        database = stored_run.database
        store = database.store_arguments[-1] if database.store_arguments else ""  # it has no password
        return Receipt(
            run=stored_run.id,
            workflow=stored_run.workflow,
            state=state,
            file=self._path_from_here(stored_run.file),
            store=self._path_from_here(database.path) if store and database.path else store,
            journal=stored_run.folder.name,
            sources={name: files.path_in_store(source) or source for name, source in names.sources.items()},
            companions=names.companions,
        )

    def _path_from_here(self, path: Path) -> str:
        """Returns a relative path where there is one, so that the project can be moved with its results."""
        try:
            return Path(os.path.relpath(path, self.path)).as_posix()
        except ValueError:  # it is on another drive
            return path.as_posix()

    def _holds_already(self, real_source: str) -> bool:
        return Path(real_source).parent == self.path or self.path.is_relative_to(real_source)

    def _earlier_results(self) -> EarlierResults:
        require_own_notice(self.path)
        return EarlierResults(self.path, self._guard)

    def _require_room(self, earlier: EarlierResults, names: Collection[str], cases: int) -> bool:
        may_be_read = earlier.may_be_read()
        for number in range(1, max(cases, earlier.receipt.cases) + 1):
            case = self.case(number)
            path = self.path / str(number)
            if str(number) in earlier.receipt.delivered and str(number) not in earlier.kept:
                continue  # an earlier result of that name goes first
            if path.is_dir():
                may_be_read |= case._require_room(case._earlier_results(), names if number <= cases else (), 0)
            elif number <= cases and os.path.lexists(path):
                fix = "move it away, or name another folder"
                raise Refusal(f"`{short_path(path)}` is where the folder of case {number} belongs; {fix}")
        for name in () if cases else names:
            earlier.require_room(name)
        return may_be_read

    def _remove_cases(self, receipt: Receipt) -> None:
        for number in range(1, receipt.cases + 1):
            self.case(number)._remove_case()

    def _remove_case(self) -> None:
        if not (self.path / RECEIPT).exists():
            return
        with self._locked():
            earlier = self._earlier_results()
            self._remove_cases(earlier.receipt)
            emptied = Receipt(earlier.receipt.run, earlier.receipt.workflow, earlier.receipt.state)
            TreeUpdate(self.path, earlier, self._staging).apply(emptied)
            mark_complete(self.path)
            if not earlier.kept:
                (self.path / RECEIPT).unlink()
        with suppress(OSError):  # it stays if it holds anything else
            self.path.rmdir()

    @contextmanager
    def _changing(self, stored_run: StoredRun) -> Iterator[None]:
        with self._translating_errors(), self._table._locked() if self._table else nullcontext(), self._locked():
            self._staging.prepare(stored_run.database.runs_folder)
            yield

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Holds the folder's lock. Its file is removed afterwards, so a lock on a file that has gone is tried again."""
        path = self.path / LOCK
        while True:
            self.path.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                if system.try_to_lock(file) and _is_still_at(path, file.fileno()):
                    try:
                        yield
                    finally:
                        with suppress(OSError):  # Windows cannot remove an open file
                            path.unlink()
                    return
            time.sleep(_POLL)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = short_path(Path(error.filename)) if error.filename else short_path(self.path)
            raise Refusal(f"`{place}`: {describe_file_error(error)}") from None


def _is_still_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
