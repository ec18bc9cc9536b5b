"""The Inbox tab lists the open questions of the file's runs. An answer resumes a run that has no engine."""

from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QDialog, QMenu, QPushButton, QVBoxLayout, QWidget

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import DiagramPath
from wfdesigner.features.runs.inbox.answer_forms import AnswerForm, SignalForm
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.status.reports import format_clock
from wfdesigner.widgets.basic import (
    ReadOnlyTable,
    add_to,
    hbox,
    plain_caption,
    plain_label,
    push_button,
    sentence,
    show_or_hide,
    vbox,
)
from wfdesigner.widgets.style import icon
from wfresources.themes import Theme
from wfsl.diagram.text_metrics import one_line
from wfsl.syntax.literals import format_setting

_ROWS_AT_ONCE = 1_000  # more are added as the list is scrolled


class InboxPanel(QWidget):
    counted = Signal(int)
    asked = Signal()  # the run on show has a question, and had none

    def __init__(
        self, document: Document, follower: RunFollower, run_list_watcher: RunListWatcher, theme: Theme
    ) -> None:
        super().__init__()
        self.questions: list[wfexec.Question] = []
        self.form: QDialog | None = None
        self.rows = QStandardItemModel(0, 4)
        self.table = ReadOnlyTable(self.rows, [230, 150, 230, 0], "Inbox")
        self._document = document
        self._follower = follower
        self._run_list_watcher = run_list_watcher
        self._theme = theme
        self._answer = push_button("Answer…", lambda: self._open_row(self.table.currentIndex()), "primary")
        self._signal = QPushButton("Send a signal")
        self._signals = QMenu(self)
        self._note = plain_label(wraps=True)
        self._arrange()
        self.table.activated.connect(self._open_row)
        self.table.verticalScrollBar().valueChanged.connect(self._add_rows_at_end)
        self._signals.aboutToShow.connect(self._list_signals)
        run_list_watcher.changed.connect(self._fill)
        follower.state_changed.connect(self._update_signal_button)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def open_for(self, path: str) -> None:
        """Opens the question of that task in the run on show."""
        run = self._follower.run
        if question := next((one for one in self.questions if run and (one.run, one.task) == (run.id, path)), None):
            self._open(question)

    def _arrange(self) -> None:
        self.table.placeholder = "Nobody is being asked anything."
        self.rows.setHorizontalHeaderLabels(["Task", "Asked", "About", "Question"])
        self._signal.setMenu(self._signals)
        row = hbox(self, margins=(0, 0, 10, 0))
        buttons = vbox(margins=(0, 8, 0, 0))
        self._note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._note.setMargin(8)
        self._note.hide()
        column = QVBoxLayout()
        add_to(column, self._note, self.table, stretch=self.table)
        add_to(row, column, buttons, stretch=column)
        add_to(buttons, self._answer, self._signal)
        buttons.addStretch()
        self._update_signal_button()

    def _fill(self) -> None:
        before = self.questions
        row = self.table.currentIndex().row()
        selected = before[row] if 0 <= row < len(before) else None
        waiting = [question for listed in self._run_list_watcher.runs.values() for question in listed.questions]
        self.questions = sorted(waiting, key=lambda question: question.asked)
        if selected in self.questions:  # the selection stays with its question when those above it go
            row = self.questions.index(selected)
        row = min(max(0, row), len(self.questions) - 1)
        count = max(self.rows.rowCount(), _ROWS_AT_ONCE, row + 1)
        with QSignalBlocker(self.table.verticalScrollBar()):
            self.rows.setRowCount(0)
        self._add_rows(count)
        self.table.selectRow(row)
        self._answer.setEnabled(bool(self.questions))
        show_or_hide(self._note, sentence(self._run_list_watcher.message))
        self.counted.emit(len(waiting))
        shown = self._follower.run.id if self._follower.run else None
        if any(one.run == shown for one in self.questions) and not any(one.run == shown for one in before):
            self.asked.emit()

    def _add_rows(self, count: int) -> None:
        first = self.rows.rowCount()
        for question in self.questions[first : first + count]:
            phase = "repairing" if question.fault else "asking"
            task = QStandardItem(icon(phase, self._theme.phases[phase].line), self._title(question))
            about = ", ".join(f"{name} = {format_setting(name, value, 40)}" for name, value in question.inputs.items())
            cells = format_clock(question.asked), about, sentence(one_line(question.text))
            self.rows.appendRow([task, *map(QStandardItem, cells)])

    def _add_rows_at_end(self, position: int) -> None:
        if position == self.table.verticalScrollBar().maximum():
            self._add_rows(_ROWS_AT_ONCE)

    def _title(self, question: "wfexec.Question") -> str:
        """Returns the label of the task that asks, if the open text has one, and otherwise its path."""
        parsed = self._document.parsed
        workflow = self._run_list_watcher.runs[question.run].run.workflow
        names = tuple(name.partition("[")[0] for name in question.task.split("/"))
        along = (
            parsed.definitions_along(DiagramPath(workflow, names))
            if parsed and workflow in parsed.program.workflows
            else []
        )
        label = along[-1].layers[0].label if len(along) == len(names) else None
        _, bracket, index = (question.title or question.task).rpartition("/")[2].partition("[")
        title = f"{one_line(label)} {bracket}{index}".strip() if label else question.task
        return f"{title} (not a real run)" if self._run_list_watcher.runs[question.run].stand_in_info else title

    def _open_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self._open(self.questions[index.row()])

    def _open(self, question: "wfexec.Question") -> None:
        run = self._run_list_watcher.runs[question.run].run
        if path := self._document.path:
            self._show(AnswerForm(run, question, self._title(question), path.parent, self._theme, self.window()), run)

    def _update_signal_button(self) -> None:
        run = self._follower.run
        self._signal.setVisible(bool(run and self._follower.state in ("running", "waiting") and run.signals()))

    def _list_signals(self) -> None:
        self._signals.clear()
        if run := self._follower.run:
            for name in run.signals():
                self._signals.addAction(plain_caption(name), partial(self._open_signal, run, name))

    def _open_signal(self, run: "wfexec.Run", name: str) -> None:
        if path := self._document.path:
            self._show(SignalForm(run, name, run.signals()[name], path.parent, self._theme, self.window()), run)

    def _show(self, form: QDialog, run: "wfexec.Run") -> None:
        def conclude(is_accepted: int) -> None:
            self.form = None
            if is_accepted:
                self._follower.carry_on(run)
                self._run_list_watcher.poll()

        self.form = form
        form.finished.connect(conclude)
        form.open()
