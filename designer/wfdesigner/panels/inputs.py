"""Dialogs that ask for typed values, such as a run's inputs."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

import wfexec
from wfdesigner.panels.fields import Field, field_for
from wfdesigner.widgets import plain_label, sentence
from wfresources.themes import Theme
from wfsl import Program
from wfsl.diagram.lettering import one_line
from wfsl.model.declarations import Parameter, Workflow
from wfsl.model.expressions import Literal
from wfsl.values import Values

WIDTH, _MOST_HEIGHT = 540, 460


class Blank(NamedTuple):
    field: Field
    error: QLabel
    is_required: bool


class Blanks(QScrollArea):
    """It grows with its rows and errors, and scrolls only when it is tall."""

    def __init__(self, most_height: int = _MOST_HEIGHT) -> None:
        super().__init__(widgetResizable=True)
        self.blanks: dict[str, Blank] = {}
        self._most_height, self._page = most_height, QWidget()
        self._column = QVBoxLayout(self._page)
        self._column.setContentsMargins(0, 0, 4, 0)
        self._column.setSpacing(5)
        self._column.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(self._page)
        self._fit_page()

    def add(self, name: str, field: Field, is_required: bool) -> None:
        blank = self.blanks[name] = Blank(field, plain_label(role="error", wraps=True), is_required)
        field.setAccessibleName(name)
        caption = QHBoxLayout()
        caption.addWidget(plain_label(name, "name"))
        caption.addWidget(plain_label(str(field.type) + ", optional" * (not is_required), "small"), stretch=1)
        self._column.addLayout(caption)
        self._column.addWidget(field)
        self._column.addWidget(blank.error)
        self._column.addSpacing(10)
        blank.error.hide()
        field.show()
        self._fit_page()

    def focus_first(self) -> None:
        for blank in list(self.blanks.values())[:1]:
            blank.field.setFocus()

    def read(self) -> Values | None:
        """Those that are filled in. None if any is wrong, and then each of those says why."""
        values: Values = {}
        wrong = [blank.field for name, blank in self.blanks.items() if not _read(name, blank, values)]
        for field in wrong[:1]:
            field.setFocus()
            self.ensureWidgetVisible(field)
        return None if wrong else values

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and watched is self.widget():
            self._fit_page()
        return super().eventFilter(watched, event)

    def _fit_page(self) -> None:
        height = max(self._page.sizeHint().height(), self._page.heightForWidth(WIDTH))
        self.setFixedSize(WIDTH, min(self._most_height, height))


class FormDialog(QDialog):
    def __init__(self, title: str, verb: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.button, cancel = QPushButton(verb), QPushButton("Cancel", autoDefault=False)
        self.button.setProperty("role", "primary")
        self.button.clicked.connect(self.accept)
        cancel.clicked.connect(self.reject)
        self._column, buttons = QVBoxLayout(self), QHBoxLayout()
        self._column.setContentsMargins(24, 22, 20, 20)
        self._column.setSpacing(14)
        self._column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        self._column.addWidget(plain_label(title[:200], "title", wraps=True))
        self._column.addLayout(buttons)
        buttons.setSpacing(8)
        buttons.addStretch()
        buttons.addWidget(cancel)
        buttons.addWidget(self.button)
        self.button.setDefault(True)

    def add(self, widget: QWidget) -> None:
        self._column.insertWidget(self._column.count() - 1, widget)


class InputsForm(FormDialog):
    """Once accepted, `values` holds the inputs that were given. The engine works out the defaults."""

    def __init__(self, program: Program, workflow: Workflow, theme: Theme, parent: QWidget) -> None:
        super().__init__(one_line(workflow.label or workflow.name), "Run", parent)
        self.values: Values = {}
        self.inputs = Blanks()
        self.setWindowTitle(f"Run {workflow.name}")
        for parameter in workflow.inputs:
            field = field_for(program.resolve(parameter.type), _default_of(parameter), program.path.parent, theme)
            self.inputs.add(parameter.name, field, is_required=parameter.value is None)
        self.add(self.inputs)
        self.inputs.focus_first()

    def answers(self) -> dict[str, list[str]]:
        return {name: blank.field.entries() for name, blank in self.inputs.blanks.items()}

    def recall(self, answers: Mapping[str, list[str]]) -> None:
        for name in answers.keys() & self.inputs.blanks.keys():
            self.inputs.blanks[name].field.fill(answers[name])

    def accept(self) -> None:
        if (values := self.inputs.read()) is not None:
            self.values = values
            super().accept()


def _read(name: str, blank: Blank, values: Values) -> bool:
    reason = ""
    if blank.field.entries():
        try:
            values[name] = blank.field.value()
        except wfexec.Refusal as refusal:
            reason = str(refusal)
    elif blank.is_required:
        reason = "this needs a value"
    blank.error.setText(sentence(reason))
    blank.error.setVisible(bool(reason))
    return not reason


def _default_of(parameter: Parameter) -> str | None:
    match parameter.value:
        case None:
            return None
        case Literal(value=str(text)) if text:
            return text
    return one_line(parameter.value.at.text)
