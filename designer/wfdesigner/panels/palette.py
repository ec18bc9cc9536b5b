"""The parts of a workflow or of a state diagram, and the kind of arrow that is drawn next."""

from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QVBoxLayout, QWidget

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.legend import STROKES
from wfdesigner.document.document import Document
from wfdesigner.editing import parts
from wfdesigner.look import icon
from wfdesigner.panels.shelf import Shelf
from wfdesigner.widgets import plain_label, small_button
from wfresources.themes import Theme


class Palette(QWidget):
    def __init__(self, document: Document, canvas: Canvas) -> None:
        super().__init__()
        self._document, self._canvas = document, canvas
        self._shows_states: bool | None = None
        self.shelf, self.pens, self._caption = Shelf(canvas), QButtonGroup(self), plain_label(role="small")
        self._arrows = QWidget()
        column, arrows, row = QVBoxLayout(self), QVBoxLayout(self._arrows), QHBoxLayout()
        column.setContentsMargins(6, 4, 4, 6)
        column.addWidget(self.shelf)
        column.addWidget(self._arrows)
        arrows.setContentsMargins(8, 0, 4, 0)
        arrows.setSpacing(3)
        arrows.addWidget(self._caption)
        arrows.addLayout(row)
        for number, meaning in enumerate(STROKES.values()):
            row.addWidget(button := small_button(f"{meaning}: drag from the edge of a card"))
            button.setCheckable(True)
            self.pens.addButton(button, number)
        row.addStretch()
        self.pens.idToggled.connect(self._take_pen)
        self.pens.button(0).setChecked(True)
        document.changed.connect(self._follow)
        document.revised.connect(self.pens.button(0).click)

    def wear(self, theme: Theme) -> None:
        for number, stroke in enumerate(STROKES):
            self.pens.button(number).setIcon(
                icon("failure arc" if stroke == "failure" else stroke, theme.strokes[stroke])
            )
        self._shows_states = None
        self._follow()

    def _take_pen(self) -> None:
        stroke = self._canvas.pointer.stroke = list(STROKES)[self.pens.checkedId()]
        self._caption.setText(f"Next arrow: {STROKES[stroke].lower()}")

    def _follow(self) -> None:
        shows_states = bool(self._document.sheet and self._document.sheet.workflow is None)
        if shows_states != self._shows_states:
            self._shows_states = shows_states
            self.shelf.stock({"States": parts.STATES} if shows_states else {"Tasks": parts.TASKS, "Flow": parts.FLOW})
            self._arrows.setVisible(not shows_states)
