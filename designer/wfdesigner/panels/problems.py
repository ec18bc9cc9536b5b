"""The file's errors and warnings."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.findings import wording_of
from wfdesigner.look import icon
from wfdesigner.proving.prover import Prover
from wfdesigner.widgets import plain_tip, sentence
from wfresources.themes import Theme
from wfsl import Problem

_MOST_ROWS = 300
_SOUND = "It is sound: whichever way its conditions go, it can finish cleanly, and every task can run"


class Problems(QListWidget):
    chosen = Signal(object)  # a problem
    trace_asked = Signal(object)  # a flaw
    counted = Signal(int)

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.prover = Prover(document)
        self._document, self._theme = document, theme
        self._rows: list[tuple[Problem, wfexec.Flaw | None]] = []
        self.setAccessibleName("Problems")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        document.checked.connect(self._fill)
        self.prover.changed.connect(self._fill)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def _fill(self) -> None:
        tones, verdict = self._theme.phases, self.prover.verdict
        self._rows = [(problem, None) for problem in self._document.findings.problems]
        self._rows += [(flaw.problem, flaw) for flaw in self.prover.flaws]
        self.clear()
        for problem, flaw in self._rows[:_MOST_ROWS]:
            at, colour = problem.location, tones["failed" if problem.severity == "error" else "queued"].line
            where = f"Line {at.line}" if at.path == self._document.path else f"In {at.path.name}, line {at.line}"
            words = sentence(f"{where}: {wording_of(problem)}") + ". Click to see how." * bool(flaw and flaw.trace)
            QListWidgetItem(icon(problem.severity, colour), words, self).setToolTip(plain_tip(at.source_line.strip()))
        for words in ["No problems"] * (not self._rows) + [_SOUND] * bool(verdict and verdict.is_sound):
            QListWidgetItem(icon("succeeded", tones["succeeded"].line), words, self)
        self.counted.emit(len(self._rows))

    def _choose(self, item: QListWidgetItem) -> None:
        for problem, flaw in self._rows[:_MOST_ROWS][self.row(item) :][:1]:
            self.chosen.emit(problem)
            if flaw and flaw.trace:
                self.trace_asked.emit(flaw)
