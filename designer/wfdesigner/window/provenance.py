"""Writes a run's provenance to a file, for other tools."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

import wfexec
from wfdesigner.background import Background
from wfdesigner.window.notices import Notice
from wfexec import backstage
from wfsl.problems import file_trouble

FORMATS = {".prov.json": "W3C PROV-JSON", ".xes": "XES Event Log", ".csv": "CSV Table"}


class ProvenanceExport(QObject):
    def __init__(self, notice: Notice, window: QWidget) -> None:
        super().__init__(window)
        self._notice, self._window = notice, window

    def choose(self, run: "wfexec.Run", ending: str, beside: Path) -> None:
        proposal, kind = beside.with_name(f"{beside.stem}-{run.id}{ending}"), f"{FORMATS[ending]} (*{ending})"
        dialog = QFileDialog(
            self._window,
            "Export the run's provenance",
            str(proposal),
            kind,
            acceptMode=QFileDialog.AcceptMode.AcceptSave,
        )
        dialog.setDefaultSuffix(ending.removeprefix("."))
        if dialog.exec():
            self._write(run, ending, Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()

    def _write(self, run: "wfexec.Run", ending: str, path: Path) -> None:
        def fail(error: Exception) -> None:
            self._notice.warn(
                f"cannot write `{path}`: {file_trouble(error)}" if isinstance(error, OSError) else str(error)
            )

        self._notice.tell(f"Writing {path}…")
        Background(self).ask(  # one each, so that a second export does not displace the first
            lambda: backstage.save_export(path, run.export(ending), run.program(), run_id=run.id),
            lambda _: self._notice.tell(f"The provenance of run {run.id} is in {path}."),
            fail,
        )
