"""What the file's runs ask of people. Answering carries on a run that has no engine."""

from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QDialog, QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.look import icon
from wfdesigner.panels.answering import AnswerForm, SignalForm
from wfdesigner.panels.reports import clock
from wfdesigner.running.lookout import Lookout
from wfdesigner.running.monitor import Monitor
from wfdesigner.widgets import Table, plain_caption, plain_label, sentence
from wfresources.themes import Theme
from wfsl.diagram.lettering import one_line
from wfsl.syntax.literals import spell_setting

_ROWS_AT_ONCE = 1_000  # more are added as the list is scrolled


class Inbox(QWidget):
    counted = Signal(int)
    asked = Signal()  # the run on show has a question, and had none

    def __init__(self, document: Document, monitor: Monitor, lookout: Lookout, theme: Theme) -> None:
        super().__init__()
        self.questions: list[wfexec.Question] = []
        self.form: QDialog | None = None
        self.rows = QStandardItemModel(0, 4)
        self.table = Table(self.rows, [230, 150, 230, 0])
        self._document, self._monitor, self._lookout, self._theme = document, monitor, lookout, theme
        self._answer, self._signal = QPushButton("Answer…"), QPushButton("Send a signal")
        self._signals = QMenu(self)
        self._note = plain_label(wraps=True)
        self._arrange()
        self.table.activated.connect(self._open_row)
        self.table.verticalScrollBar().valueChanged.connect(self._add_rows_at_end)
        self._answer.clicked.connect(lambda: self._open_row(self.table.currentIndex()))
        self._signals.aboutToShow.connect(self._list_signals)
        lookout.changed.connect(self._fill)
        monitor.state_changed.connect(self._offer_signals)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def open_for(self, path: str) -> None:
        """The question of that task in the run on show."""
        run = self._monitor.run
        if question := next((one for one in self.questions if run and (one.run, one.task) == (run.id, path)), None):
            self._open(question)

    def _arrange(self) -> None:
        self.table.setAccessibleName("Inbox")
        self.table.placeholder = "Nobody is being asked anything."
        self.rows.setHorizontalHeaderLabels(["Task", "Asked", "About", "Question"])
        self._answer.setProperty("role", "primary")
        self._signal.setMenu(self._signals)
        row, buttons = QHBoxLayout(self), QVBoxLayout()
        row.setContentsMargins(0, 0, 10, 0)
        buttons.setContentsMargins(0, 8, 0, 0)
        self._note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._note.setMargin(8)
        self._note.hide()
        column = QVBoxLayout()
        column.addWidget(self._note)
        column.addWidget(self.table, stretch=1)
        row.addLayout(column, stretch=1)
        row.addLayout(buttons)
        buttons.addWidget(self._answer)
        buttons.addWidget(self._signal)
        buttons.addStretch()
        self._offer_signals()

    def _fill(self) -> None:
        before = self.questions
        row = self.table.currentIndex().row()
        chosen = before[row] if 0 <= row < len(before) else None
        waiting = [question for listed in self._lookout.runs.values() for question in listed.questions]
        self.questions = sorted(waiting, key=lambda question: question.asked)
        if chosen in self.questions:  # the selection stays with its question when those above it go
            row = self.questions.index(chosen)
        row = min(max(0, row), len(self.questions) - 1)
        count = max(self.rows.rowCount(), _ROWS_AT_ONCE, row + 1)
        with QSignalBlocker(self.table.verticalScrollBar()):
            self.rows.setRowCount(0)
        self._add_rows(count)
        self.table.selectRow(row)
        self._answer.setEnabled(bool(self.questions))
        self._note.setText(sentence(self._lookout.trouble))
        self._note.setVisible(bool(self._lookout.trouble))
        self.counted.emit(len(waiting))
        shown = self._monitor.run.id if self._monitor.run else None
        if any(one.run == shown for one in self.questions) and not any(one.run == shown for one in before):
            self.asked.emit()

    def _add_rows(self, count: int) -> None:
        first = self.rows.rowCount()
        for question in self.questions[first : first + count]:
            phase = "repairing" if question.fault else "asking"
            task = QStandardItem(icon(phase, self._theme.phases[phase].line), self._title(question))
            about = ", ".join(f"{name} = {spell_setting(name, value, 40)}" for name, value in question.inputs.items())
            cells = clock(question.asked), about, sentence(one_line(question.text))
            self.rows.appendRow([task, *map(QStandardItem, cells)])

    def _add_rows_at_end(self, position: int) -> None:
        if position == self.table.verticalScrollBar().maximum():
            self._add_rows(_ROWS_AT_ONCE)

    def _title(self, question: "wfexec.Question") -> str:
        """The task's label, if the text on show has one for it."""
        draft, workflow = self._document.draft, self._lookout.runs[question.run].run.workflow
        names = tuple(name.partition("[")[0] for name in question.task.split("/"))
        along = draft.definitions_along(Place(workflow, names)) if draft and workflow in draft.program.workflows else []
        label = along[-1].layers[0].label if len(along) == len(names) else None
        _, bracket, index = question.task.rpartition("/")[2].partition("[")
        title = f"{one_line(label)} {bracket}{index}".strip() if label else question.task
        return f"{title} (not a real run)" if self._lookout.runs[question.run].pretence else title

    def _open_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self._open(self.questions[index.row()])

    def _open(self, question: "wfexec.Question") -> None:
        run = self._lookout.runs[question.run].run
        if path := self._document.path:
            self._show(AnswerForm(run, question, self._title(question), path.parent, self._theme, self.window()), run)

    def _offer_signals(self) -> None:
        run = self._monitor.run
        self._signal.setVisible(bool(run and self._monitor.state in ("running", "waiting") and run.signals()))

    def _list_signals(self) -> None:
        self._signals.clear()
        if run := self._monitor.run:
            for name in run.signals():
                self._signals.addAction(plain_caption(name), partial(self._open_signal, run, name))

    def _open_signal(self, run: "wfexec.Run", name: str) -> None:
        if path := self._document.path:
            self._show(SignalForm(run, name, run.signals()[name], path.parent, self._theme, self.window()), run)

    def _show(self, form: QDialog, run: "wfexec.Run") -> None:
        def conclude(is_accepted: int) -> None:
            self.form = None
            if is_accepted:
                self._monitor.carry_on(run)
                self._lookout.look()

        self.form = form
        form.finished.connect(conclude)
        form.open()
