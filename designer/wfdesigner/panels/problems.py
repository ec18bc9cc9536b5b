"""The file's errors and warnings."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from wfdesigner.document.document import Document
from wfdesigner.document.findings import wording_of
from wfdesigner.look import icon
from wfdesigner.widgets import plain_tip, sentence
from wfresources.themes import Theme

_MOST_ROWS = 300


class Problems(QListWidget):
    chosen = Signal(object)  # a problem

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self.setWordWrap(True)
        self._document, self._theme = document, theme
        self.setAccessibleName("Problems")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        document.checked.connect(self._fill)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def _fill(self) -> None:
        tones, problems = self._theme.phases, self._document.findings.problems
        self.clear()
        for problem in problems[:_MOST_ROWS]:
            at, colour = problem.location, tones["failed" if problem.severity == "error" else "queued"].line
            where = f"Line {at.line}" if at.path == self._document.path else f"In {at.path.name}, line {at.line}"
            item = QListWidgetItem(icon(problem.severity, colour), sentence(f"{where}: {wording_of(problem)}"), self)
            item.setToolTip(plain_tip(at.source_line.strip()))
        if not problems:
            QListWidgetItem(icon("succeeded", tones["succeeded"].line), "No problems", self)

    def _choose(self, item: QListWidgetItem) -> None:
        for problem in self._document.findings.problems[self.row(item) :][:1]:
            self.chosen.emit(problem)
