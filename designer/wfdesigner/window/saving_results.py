"""Writes a simulation's report and its CSV files."""

from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from wfdesigner.background import Background
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.window.filing import ask
from wfdesigner.window.notices import Notice
from wfexec import backstage

_TABLES = ("cases.csv", "events.csv")
_Role = QMessageBox.ButtonRole


class ResultSaving(QObject):
    def __init__(self, simulator: Simulator, notice: Notice, window: QWidget) -> None:
        super().__init__(window)
        self._simulator, self._notice, self._window = simulator, notice, window
        simulator.saved.connect(self._announce_tables)

    def choose_report(self) -> None:
        if (simulation := self._simulator.simulation) is None:
            return
        proposal = simulation.program.path.with_name(f"{simulation.program.path.stem}-report.html")
        dialog = QFileDialog(self._window, "Save the report", str(proposal), "Web page (*.html)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("html")
        if (path := _chosen_in(dialog)) is None:
            return

        def fail(error: Exception) -> None:
            self._notice.warn(str(error))

        Background(self).ask(  # one each, so that a second report does not displace the first
            lambda: backstage.save_export(path, simulation.report().encode(), simulation.program),
            lambda _: self._announce(f"The report is in {path}.", path),
            fail,
        )

    def choose_tables(self) -> None:
        if (simulation := self._simulator.simulation) is None:
            return
        dialog = QFileDialog(
            self._window, "Choose a folder for cases.csv and events.csv", str(simulation.program.path.parent)
        )
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        if (folder := _chosen_in(dialog)) and self._may_replace(folder):
            self._simulator.save_tables(folder)

    def _may_replace(self, folder: Path) -> bool:
        there = " and ".join(name for name in _TABLES if (folder / name).exists())
        answers = {"Replace": _Role.DestructiveRole, "Cancel": _Role.RejectRole}
        return (
            not there or ask(self._window, "Replace files", f"This folder has {there} already.", answers) == "Replace"
        )

    def _announce_tables(self, folder: Path, agree: bool) -> None:
        words = f"The cases and events are in {folder}."
        if agree:
            self._announce(words, folder)
        else:
            self._notice.warn(f"{words} They differ from the results on show, since a file that is read has changed.")

    def _announce(self, words: str, path: Path) -> None:
        stale = " This is of the workflow as it was simulated, before your edits." * self._simulator.is_stale
        self._notice.tell(words + stale, ("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path))))


def _chosen_in(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path
