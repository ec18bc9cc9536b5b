"""The runs of a file that someone who watches it needs to see."""

from dataclasses import dataclass
from pathlib import Path

from wfexec.monitoring.handle import Run
from wfexec.store.catalogue import Catalogue


@dataclass(frozen=True, slots=True)
class Overview:
    runs: list[Run]  # the newest first
    progress: dict[str, object]  # by id, for each unfinished run: a value that changes when the run does
    notes: list[str]  # on runs that may be the file's, and are kept under another name


def overview_of(file: Path, latest: int) -> Overview:
    """It has so many of the latest runs, and every unfinished one, however old."""
    catalogue = Catalogue(file, None)
    progress: dict[str, object] = {record.id: mark for record, mark in catalogue.unfinished().items()}
    records = reversed(catalogue.all())
    runs = [Run(record) for age, record in enumerate(records) if age < latest or record.id in progress]
    return Overview(runs, progress, catalogue.runs_elsewhere())
