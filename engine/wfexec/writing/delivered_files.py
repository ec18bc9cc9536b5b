"""Finds the run, and the stored file, from which a file in an `--out` folder has come."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wfexec.errors import Refusal
from wfexec.integrity.ledger import FileLedger
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun
from wfexec.writing.earlier_results import SHORT_DIGEST, is_as_delivered
from wfexec.writing.receipt import FOLDER, Receipt, receipts_above
from wfexec.writing.result_names import RESERVED
from wfsl.problems import short_path


@dataclass(frozen=True, slots=True)
class DeliveredFile:
    """A path that the receipt of an `--out` folder lists."""

    folder: Path
    receipt: Receipt
    name: str  # its path in that folder
    result: str  # the result that it is, or that it lies in

    @classmethod
    def at(cls, path: Path) -> Self | None:
        """Returns what has been delivered to this path, if anything."""
        found = (cls(*parts) for parts in receipts_above(path))
        return next((delivered for delivered in found if delivered.name not in RESERVED), None)

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def data_file(self) -> Path | None:
        """The result beside which it was found, if it is an index that is no output itself."""
        name = self.receipt.companions.get(self.result)
        return self.folder / name if name else None

    def stored_run(self, file: Path | None, store: str | None) -> StoredRun:
        """Returns the run that delivered it. The receipt gives the workflow's file and its store, if they are None."""
        receipt = self.receipt
        place = short_path(self.path)
        if self.result in receipt.kept:
            cause = f"`{place}` is left from an earlier run, because run {receipt.run} read it"
            raise Refusal(f"{cause}; name that earlier run with --run, and one of its outputs")
        if file is None:
            file = Path(os.path.normpath(self.folder / receipt.file))
            if not receipt.file or not file.is_file():
                cause = (
                    f"`{short_path(file)}` is not there" if receipt.file else "its folder does not name the workflow"
                )
                raise Refusal(f"`{place}` is from run {receipt.run}, but {cause}; use `wfexec why FILE {place}`")
        if store is None and receipt.store:
            store = receipt.store if "://" in receipt.store else os.path.normpath(self.folder / receipt.store)
        repository = RunRepository(file, store)
        for stored_run in repository.all():
            if (stored_run.folder.name == receipt.journal) if receipt.journal else (stored_run.id == receipt.run):
                return stored_run
        cause = f"`{short_path(file)}` has no such run in `{repository.database.name}`"
        advice = "it has been cleaned away, or it is of another file or store"
        raise Refusal(f"`{place}` is from run {receipt.run}, but {cause}; {advice}")

    def source(self, stored_run: StoredRun) -> str:
        """Returns the path that the run knows it by. It refuses a file that is no longer what the run delivered."""
        contents = self.receipt.entries[self.result]
        for name in (name for name in contents if f"{name}/".startswith(f"{self.name}/")):
            path = self.folder / name
            status = path.lstat() if os.path.lexists(path) else None
            if status and not is_as_delivered(self.folder, self.receipt, name, contents[name], status):
                cause = f"`{short_path(path)}` has been changed since run {stored_run.id} delivered it"
                raise Refusal(f"{cause}, so that run does not explain what it holds now")
        result = self.receipt.companions.get(self.result, self.result)
        if source := self.receipt.sources.get(result):
            return os.path.normpath(stored_run.database.runs_folder / source)
        return self._source_by_content(stored_run, contents[self.name])

    def _source_by_content(self, stored_run: StoredRun, digest: str) -> str:
        """Serves the receipts of earlier releases, which do not say where their files came from."""
        outputs = FileLedger.of(stored_run).outputs
        found = [path for path, version in outputs.items() if version.digest == digest[:SHORT_DIGEST]]
        if digest == FOLDER or len(found) != 1:
            cause = f"an earlier release delivered `{short_path(self.path)}`, and did not record its source"
            raise Refusal(f"{cause}; name an output of run {stored_run.id} instead, with --run")
        return found[0]
