"""The form that asks for a run's inputs."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

import wfexec
from wfdesigner.panels.fields import Field, field_for
from wfdesigner.widgets import plain_label
from wfresources.themes import Theme
from wfsl import Program
from wfsl.diagram.lettering import one_line
from wfsl.model.declarations import Parameter, Workflow
from wfsl.model.expressions import Literal
from wfsl.values import Values

_WIDTH, _MOST_HEIGHT = 540, 460


class Question(NamedTuple):
    field: Field
    error: QLabel
    is_required: bool


class InputsForm(QDialog):
    """Once accepted, `values` holds the inputs that were given. The engine works out the defaults."""

    def __init__(self, program: Program, workflow: Workflow, theme: Theme, parent: QWidget) -> None:
        """The workflow must have inputs."""
        super().__init__(parent)
        self.values: Values = {}
        self.questions: dict[str, Question] = {}
        self.setWindowTitle(f"Run {workflow.name}")
        self._page = QWidget()
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        questions = QVBoxLayout(self._page)
        questions.setContentsMargins(0, 0, 4, 0)
        questions.setSpacing(5)
        for parameter in workflow.inputs:
            field = field_for(program.resolve(parameter.type), _default_of(parameter), program.path.parent, theme)
            self._ask(questions, parameter, field)
        questions.addStretch()
        self._arrange(one_line(workflow.label or workflow.name))
        next(iter(self.questions.values())).field.setFocus()

    def answers(self) -> dict[str, list[str]]:
        return {name: question.field.entries() for name, question in self.questions.items()}

    def recall(self, answers: Mapping[str, list[str]]) -> None:
        for name in answers.keys() & self.questions.keys():
            self.questions[name].field.fill(answers[name])

    def accept(self) -> None:
        self.values = {}
        wrong = [question.field for name, question in self.questions.items() if not self._read(name, question)]
        if wrong:
            wrong[0].setFocus()
            self._scroller.ensureWidgetVisible(wrong[0])
        else:
            super().accept()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The form grows with its rows and errors, and scrolls only when it is tall."""
        if watched is self._page and event.type() == QEvent.Type.LayoutRequest:
            self._fit_page()
        return False

    def _fit_page(self) -> None:
        height = max(self._page.sizeHint().height(), self._page.heightForWidth(_WIDTH))
        self._scroller.setFixedSize(_WIDTH, min(_MOST_HEIGHT, height))

    def _ask(self, questions: QVBoxLayout, parameter: Parameter, field: Field) -> None:
        question = Question(field, plain_label(role="error", wraps=True), is_required=parameter.value is None)
        self.questions[parameter.name] = question
        field.setAccessibleName(parameter.name)
        caption = QHBoxLayout()
        caption.addWidget(plain_label(parameter.name, "name"))
        caption.addWidget(plain_label(str(field.type) + ", optional" * (not question.is_required), "small"), stretch=1)
        questions.addLayout(caption)
        questions.addWidget(field)
        questions.addWidget(question.error)
        questions.addSpacing(10)
        question.error.hide()

    def _arrange(self, title: str) -> None:
        cancel, run = QPushButton("Cancel", autoDefault=False), QPushButton("Run")
        run.setProperty("role", "primary")
        cancel.clicked.connect(self.reject)
        run.clicked.connect(self.accept)
        column, buttons = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(24, 22, 20, 20)
        column.setSpacing(14)
        column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        column.addWidget(plain_label(title[:200], "title", wraps=True))
        column.addWidget(self._scroller)
        column.addLayout(buttons)
        buttons.setSpacing(8)
        buttons.addStretch()
        buttons.addWidget(cancel)
        buttons.addWidget(run)
        run.setDefault(True)
        self._scroller.setWidget(self._page)
        self._page.installEventFilter(self)
        self._fit_page()

    def _read(self, name: str, question: Question) -> bool:
        reason = ""
        if question.field.entries():
            try:
                self.values[name] = question.field.value()
            except wfexec.Refusal as refusal:
                reason = str(refusal)
        elif question.is_required:
            reason = "this needs a value"
        question.error.setText(reason[:1].upper() + reason[1:])
        question.error.setVisible(bool(reason))
        return not reason


def _default_of(parameter: Parameter) -> str | None:
    match parameter.value:
        case None:
            return None
        case Literal(value=str(text)) if text:
            return text
    return one_line(parameter.value.at.text)
