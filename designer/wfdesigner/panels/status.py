"""What a run has made of the selected task, or of the whole workflow."""

from functools import partial

from PySide6.QtCore import QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QShowEvent, QTextOption
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from wfdesigner.background import Background
from wfdesigner.document.document import Document
from wfdesigner.exact_text import ExactTextBrowser
from wfdesigner.look import icon
from wfdesigner.panels import reports
from wfdesigner.panels.markup import markup_of
from wfdesigner.panels.reports import Report
from wfdesigner.panels.sections import Section
from wfdesigner.panels.strip import StateStrip
from wfdesigner.running.monitor import Monitor
from wfdesigner.widgets import Chip, plain_label, plain_tip, small_button
from wfresources.themes import Theme

_REFRESH_MS = 400


class ReportView(QWidget):
    stepped = Signal(int)  # to the activation before or after
    answer_asked = Signal(str)  # a task's path
    origins_asked = Signal(str)  # a task's path, or none for the run

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.report, self._theme = Report(""), theme
        self.can_answer = self.can_trace = False
        self._title, self._subtitle = plain_label(role="title", wraps=True), plain_label(role="small", wraps=True)
        self._chip, self._position, self.strip = Chip(), plain_label(role="small"), StateStrip(theme)
        self._previous, self._next = small_button("Previous activation"), small_button("Next activation")
        self.body, self.siren = ExactTextBrowser(openLinks=False), plain_label(role="siren", wraps=True)
        self._answer, self._trace = QPushButton("Answer…"), QPushButton("Where did this come from?")
        self._arrange()
        self._answer.clicked.connect(lambda: self.answer_asked.emit(self.report.subtitle))
        self._trace.clicked.connect(lambda: self.origins_asked.emit(self.report.traced))
        self._previous.clicked.connect(lambda: self.stepped.emit(-1))
        self._next.clicked.connect(lambda: self.stepped.emit(1))
        self.body.anchorClicked.connect(QDesktopServices.openUrl)
        self.body.highlighted.connect(self._name_link)

    def wear(self, theme: Theme) -> None:
        self._theme = self.strip.theme = theme
        self._previous.setIcon(icon("previous", theme.text, theme.faint_text))
        self._next.setIcon(icon("next", theme.text, theme.faint_text))
        self._set_body()

    def show_report(self, report: Report) -> None:
        before, self.report = self.report, report
        self._title.setText(report.title[:200])
        self._subtitle.setText(report.subtitle)
        self._subtitle.setVisible(report.subtitle not in ("", report.title))
        self._chip.show_state(report.state, report.phase)
        self._position.setText(f"{report.shown + 1:,} of {report.activations:,}")
        self._previous.setEnabled(report.shown > 0)
        self._next.setEnabled(report.shown + 1 < report.activations)
        for widget in (self._previous, self._position, self._next):
            widget.setVisible(report.activations > 1)
        self._answer.setVisible(report.phase == "asking" and self.can_answer)
        self._trace.setVisible(report.traced is not None and self.can_trace)
        self.strip.show_states(report.structure, report.visited, report.phase)
        if report.sections != before.sections:
            self._set_body()

    def _arrange(self) -> None:
        self.body.document().setDocumentMargin(0)
        self.body.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        column, states = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(16, 12, 12, 10)
        column.setSpacing(3)
        for label in (self._title, self._subtitle):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            column.addWidget(label)
        states.setContentsMargins(0, 6, 0, 6)
        states.addWidget(self._chip)
        states.addStretch()
        for widget in (self._previous, self._position, self._next):
            states.addWidget(widget)
        column.addLayout(states)
        column.addWidget(self.siren)
        self.siren.hide()
        column.addWidget(self.strip)
        column.addWidget(self._answer)
        self._answer.setProperty("role", "primary")
        self._answer.hide()
        column.addWidget(self.body, stretch=1)
        column.addWidget(self._trace)
        self._trace.hide()

    def _set_body(self) -> None:
        """A log that is being read at its end stays there."""
        bar = self.body.verticalScrollBar()
        position, is_at_end = bar.value(), 0 < bar.value() == bar.maximum()
        self.body.setHtml(markup_of(self.report.sections, self._theme))
        bar.setValue(bar.maximum() if is_at_end else position)

    def _name_link(self, address: QUrl) -> None:
        self.body.setToolTip(plain_tip(address.toLocalFile()))


class Status(ReportView):
    def __init__(self, document: Document, monitor: Monitor, theme: Theme) -> None:
        super().__init__(theme)
        self._document, self._monitor = document, monitor
        self._wish: int | None = None  # the activation that the user has stepped to
        self._is_stale = False
        self._background = Background(self)
        self.stepped.connect(self._step)
        for signal in (document.changed, document.selected, monitor.state_changed):
            signal.connect(self._change_subject)
        monitor.playhead.moved.connect(self._mark_stale)
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._keep_up)
        timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _change_subject(self) -> None:
        self._wish = None
        self.body.verticalScrollBar().setValue(0)
        self._refresh()

    def _step(self, step: int) -> None:
        self._wish = max(0, (self.report.shown if self._wish is None else self._wish) + step)
        self._refresh()

    def _mark_stale(self) -> None:
        self._is_stale = True

    def _keep_up(self) -> None:
        if (self._monitor.is_live or self._is_stale) and not self._background.is_busy:
            self._refresh()

    def _refresh(self) -> None:
        self._background.drop()
        self._is_stale = False
        if not self.isVisible():
            return
        monitor, sheet, key = self._monitor, self._document.sheet, self._document.chosen
        self.siren.setText(monitor.pretence.story if monitor.pretence else "")
        self.siren.setVisible(monitor.pretence is not None)
        if not (sheet and (run := monitor.run) and (program := monitor.program)):
            words = "Starting…" if monitor.state else "Press F5 to run the workflow, or pick one of its runs below."
            self.show_report(Report("No run yet" * (not monitor.state), sections=(Section("", text=words),)))
            return
        moment, place = monitor.playhead.moment, sheet.place
        self.can_answer = self.can_trace = moment is None
        tasks = place.tasks if sheet.workflow is None else (*place.tasks, key) if self._document.can_enter(key) else ()
        if tasks and place.workflow == run.workflow:
            work = partial(reports.about_task, program, run, tuple(map(str, tasks)), self._wish, moment, monitor.status)
            self._background.ask(work, self.show_report, self._fail)
        else:
            self.show_report(
                reports.about_run(
                    program, run, monitor.status, moment, program.trees[program.path].text != sheet.draft.text
                )
            )

    def _fail(self, error: Exception) -> None:
        self.show_report(Report("", sections=(Section("In the run", text=str(error)),)))
