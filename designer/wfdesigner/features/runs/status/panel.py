"""Shows the status of the selected task, or of the whole workflow, in the run on show."""

from functools import partial

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices, QShowEvent, QTextOption
from PySide6.QtWidgets import QSizePolicy, QWidget

from wfdesigner.background import BackgroundRunner, make_timer
from wfdesigner.commands import key_of
from wfdesigner.document.document import Document
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.status import reports
from wfdesigner.features.runs.status.markup import markup_of
from wfdesigner.features.runs.status.reports import StatusReport
from wfdesigner.features.runs.status.sections import Section
from wfdesigner.features.runs.status.state_strip import StateStrip
from wfdesigner.widgets.basic import (
    Chip,
    add_to,
    hbox,
    plain_label,
    plain_tip,
    push_button,
    show_or_hide,
    small_button,
    vbox,
)
from wfdesigner.widgets.exact_text import ExactTextBrowser
from wfdesigner.widgets.style import icon
from wfresources.themes import Theme

_REFRESH_MS = 400


class ReportView(QWidget):
    stepped = Signal(int)  # to the activation before or after
    answer_asked = Signal(str)  # a task's path
    provenance_asked = Signal(str)  # a task's path, or none for the run

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.report = StatusReport("")
        self._theme = theme
        self.can_answer = self.can_trace = False
        self._title = plain_label(role="title", wraps=True)
        self._subtitle = plain_label(role="small", wraps=True)
        self._chip = Chip()
        self._position = plain_label(role="small")
        self.strip = StateStrip(theme)
        self._previous = small_button("Previous activation")
        self._next = small_button("Next activation")
        self.body = ExactTextBrowser(openLinks=False)
        self.stand_in_warning = plain_label(role="stand-in warning", wraps=True)
        self._answer = push_button("Answer…", lambda: self.answer_asked.emit(self.report.path), "primary")
        self._trace = push_button("Where did this come from?", lambda: self.provenance_asked.emit(self.report.traced))
        self._arrange()
        self._previous.clicked.connect(lambda: self.stepped.emit(-1))
        self._next.clicked.connect(lambda: self.stepped.emit(1))
        self.body.anchorClicked.connect(QDesktopServices.openUrl)
        self.body.highlighted.connect(self._name_link)

    def set_theme(self, theme: Theme) -> None:
        self._theme = self.strip.theme = theme
        self._previous.setIcon(icon("previous", theme.text, theme.faint_text))
        self._next.setIcon(icon("next", theme.text, theme.faint_text))
        self._set_body()

    def show_report(self, report: StatusReport) -> None:
        before = self.report
        self.report = report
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
        column = vbox(self, margins=(16, 12, 12, 10), spacing=3)
        states = hbox(margins=(0, 6, 0, 6))
        for label in (self._title, self._subtitle):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            column.addWidget(label)
        states.addWidget(self._chip)
        states.addStretch()
        add_to(states, self._previous, self._position, self._next)
        add_to(column, states, self.stand_in_warning)
        self.stand_in_warning.hide()
        add_to(column, self.strip, self._answer)
        self._answer.hide()
        add_to(column, self.body, self._trace, stretch=self.body)
        self._trace.hide()

    def _set_body(self) -> None:
        """Shows the report's sections. A log that is being read at its end stays scrolled there."""
        bar = self.body.verticalScrollBar()
        position = bar.value()
        is_at_end = 0 < bar.value() == bar.maximum()
        self.body.setHtml(markup_of(self.report.sections, self._theme))
        bar.setValue(bar.maximum() if is_at_end else position)

    def _name_link(self, address: QUrl) -> None:
        self.body.setToolTip(plain_tip(address.toLocalFile()))


class StatusPanel(ReportView):
    def __init__(self, document: Document, follower: RunFollower, theme: Theme) -> None:
        super().__init__(theme)
        self._document = document
        self._follower = follower
        self._chosen_activation: int | None = None  # the activation that the user has stepped to
        self._is_stale = False
        self._background = BackgroundRunner(self)
        self.stepped.connect(self._step)
        for signal in (document.changed, document.selected, follower.state_changed):
            signal.connect(self._change_subject)
        follower.playhead.moved.connect(self._mark_stale)
        make_timer(self, _REFRESH_MS, self._refresh_if_due, repeats=True).start()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _change_subject(self) -> None:
        self._chosen_activation = None
        self.body.verticalScrollBar().setValue(0)
        self._refresh()

    def _step(self, step: int) -> None:
        self._chosen_activation = max(
            0, (self.report.shown if self._chosen_activation is None else self._chosen_activation) + step
        )
        self._refresh()

    def _mark_stale(self) -> None:
        self._is_stale = True

    def _refresh_if_due(self) -> None:
        if (self._follower.is_live or self._is_stale) and not self._background.is_busy:
            self._refresh()

    def _refresh(self) -> None:
        self._background.cancel()
        self._is_stale = False
        if not self.isVisible():
            return
        follower = self._follower
        page = self._document.page
        key = self._document.selected_key
        show_or_hide(self.stand_in_warning, follower.stand_in_info.description if follower.stand_in_info else "")
        if not (page and (run := follower.run) and (program := follower.program)):
            text = f"Press {key_of('RunActions.run')} to run the workflow, or pick one of its runs below."
            text = "Starting…" if follower.state else text
            self.show_report(
                StatusReport("No run yet" if not follower.state else "", sections=(Section("", text=text),))
            )
            return
        moment = follower.playhead.moment
        diagram_path = page.diagram_path
        self.can_answer = self.can_trace = moment is None
        tasks = (
            diagram_path.tasks
            if page.workflow is None
            else (*diagram_path.tasks, key)
            if self._document.can_enter(key)
            else ()
        )
        if tasks and diagram_path.workflow == run.workflow:
            work = partial(
                reports.task_report,
                program,
                run,
                tuple(map(str, tasks)),
                self._chosen_activation,
                moment,
                follower.status,
                [stop.task for stop in follower.pause.stops] if follower.pause and moment is None else [],
            )
            self._background.submit(work, self.show_report, self._fail)
        else:
            is_outdated = program.trees[program.path].text != page.parsed.text
            recording = follower.playhead.recording
            self.show_report(reports.run_report(program, run, follower.status, moment, is_outdated, recording))

    def _fail(self, error: Exception) -> None:
        self.show_report(StatusReport("", sections=(Section("In the run", text=str(error)),)))
