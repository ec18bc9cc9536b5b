"""Reads and writes an `--out` folder's receipt, which lists a run's results so they can be told from other files."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from wfexec.errors import Refusal
from wfsl.atomic_write import save
from wfsl.problems import short_path

RECEIPT = "wfexec-run.json"
FOLDER = "folder"  # stands in place of a digest
_FORMAT = "wfexec delivery 2"
_READABLE_FORMATS = ("wfexec delivery 1", _FORMAT)

Contents = dict[str, str]  # the digest of each file, or `FOLDER`, by the path from the `--out` folder


@dataclass
class Receipt:
    """The content of `wfexec-run.json`. Its field names are a stored format, and its paths have forward slashes."""

    run: str | None = None  # a folder of cases has none; each of its numbered folders has a receipt of its own
    workflow: str = ""
    state: str | None = None
    cases: int = 0
    file: str = ""  # the workflow's file, from this folder
    store: str = ""  # the store, from this folder, if it is not the default one
    journal: str = ""  # the name of the run's folder, which tells the journals of a restarted run apart
    delivered: dict[str, Contents] = field(default_factory=dict)  # by the path of each result
    kept: dict[str, Contents] = field(default_factory=dict)  # earlier results that this run has read
    parents: list[str] = field(default_factory=list)  # the folders that were made only to hold results
    sources: dict[str, str] = field(default_factory=dict)  # where each result lies, from the store's folder of runs
    companions: dict[str, str] = field(default_factory=dict)  # the result that each index file belongs to
    # These tell that a file is unchanged without reading it. Only a source that has no recorded digest needs one.
    signatures: dict[str, str] = field(default_factory=dict)
    source_signatures: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Returns the folder's receipt, or an empty one if nothing has been delivered there."""
        path = folder / RECEIPT
        if not os.path.lexists(path):
            return cls()
        try:
            parts = json.loads(path.read_bytes())
            receipt = cls(**parts) if parts.pop("format") in _READABLE_FORMATS else None
            if receipt and not path.is_symlink() and receipt._is_well_formed():
                return receipt
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            pass
        fix = "empty that folder, or name another"
        raise Refusal(f"`{short_path(path)}` is not as wfexec wrote it, so the files beside it may be yours; {fix}")

    def write(self, folder: Path) -> None:
        save(folder / RECEIPT, (json.dumps({"format": _FORMAT} | vars(self), indent=2) + "\n").encode())

    @property
    def entries(self) -> dict[str, Contents]:
        return self.delivered | self.kept

    def _is_well_formed(self) -> bool:
        """Tells whether the receipt is sound. Above all, no path in it may lead out of the folder."""
        paths = [*self.entries, *self.parents]
        for name, contents in self.entries.items():
            inner_paths = contents.keys() - {name}
            if inner_paths and not all(path.startswith(f"{name}/") for path in inner_paths):
                return False
            paths += inner_paths
        tables = (self.sources, self.companions, self.signatures, self.source_signatures)
        texts = [self.file, self.store, self.journal, *(text for table in tables for text in table.values())]
        has_right_types = isinstance(self.cases, int) and all(isinstance(text, str) for text in texts)
        return has_right_types and _all_stay_inside(paths)


def receipts_above(path: Path) -> Iterator[tuple[Path, Receipt, str, str]]:
    """Yields each folder that has delivered a path, with its receipt, the path's name there, and its result's name."""
    real = Path(os.path.realpath(path))
    for folder in (folder for folder in real.parents if os.path.lexists(folder / RECEIPT)):
        receipt = Receipt.read(folder)
        name = real.relative_to(folder).as_posix()
        entries = receipt.entries
        yield from (
            (folder, receipt, name, one) for one in (*folders_above(name), name) if name in entries.get(one, ())
        )


def require_not_delivered(path: Path) -> None:
    """Refuses to write over a run's result, as a report might that has the same name."""
    for _, receipt, _, _ in receipts_above(path) if path.exists() else ():
        cause = f"`{short_path(path)}` is a result of run {receipt.run}, so it is not replaced"
        raise Refusal(f"{cause}; choose another name or folder")


def folders_above(name: str) -> list[str]:
    """Returns the folders that lead to a path in the `--out` folder, the outermost first."""
    parts = name.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


def _all_stay_inside(paths: list[str]) -> bool:
    parts = "/".join(paths).replace(os.sep, "/").split("/") if paths else []
    return {"", ".", ".."}.isdisjoint(parts) and not any(os.path.splitdrive(path)[0] for path in paths)
