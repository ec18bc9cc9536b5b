"""The side panel: the selected task or else the whole workflow, with what the run has made of it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QTextOption
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QTextBrowser, QVBoxLayout

from wfdesigner.background import Background
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Draft
from wfdesigner.document.sheet import Sheet
from wfdesigner.look import icon
from wfdesigner.panels import reports
from wfdesigner.panels.markup import markup_of
from wfdesigner.panels.reports import Report, Section
from wfdesigner.running.monitor import Monitor
from wfdesigner.widgets import Chip, Surface, plain_label, plain_tip, small_button
from wfresources.themes import Theme

_REFRESH_MS = 400


class Inspector(Surface):
    def __init__(self, document: Document, monitor: Monitor, theme: Theme) -> None:
        super().__init__("sidebar")
        self.report = Report("")
        self._document, self._monitor, self._theme = document, monitor, theme
        self._wish: int | None = None  # the activation that the user has stepped to
        self._background = Background(self)
        self._title, self._subtitle = plain_label(role="title", wraps=True), plain_label(role="small", wraps=True)
        self._chip, self._position = Chip(), plain_label(role="small")
        self._previous, self._next = small_button("Previous activation"), small_button("Next activation")
        self.body = QTextBrowser(openLinks=False)
        self._arrange()
        self._previous.clicked.connect(lambda: self._step(-1))
        self._next.clicked.connect(lambda: self._step(1))
        self.body.anchorClicked.connect(QDesktopServices.openUrl)
        self.body.highlighted.connect(self._name_link)
        for signal in (document.changed, document.selected):
            signal.connect(self._change_subject)
        monitor.state_changed.connect(self._refresh)
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._keep_up)
        timer.start()

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._previous.setIcon(icon("previous", theme.text, theme.faint_text))
        self._next.setIcon(icon("next", theme.text, theme.faint_text))
        self._set_body()

    def _arrange(self) -> None:
        self.setMinimumWidth(260)
        self.body.document().setDocumentMargin(0)
        self.body.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        column, states = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(18, 18, 14, 12)
        column.setSpacing(3)
        for label in (self._title, self._subtitle):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            column.addWidget(label)
        states.setContentsMargins(0, 8, 0, 12)
        states.addWidget(self._chip)
        states.addStretch()
        for widget in (self._previous, self._position, self._next):
            states.addWidget(widget)
        column.addLayout(states)
        column.addWidget(self.body, stretch=1)

    def _change_subject(self) -> None:
        self._wish = None
        self.body.verticalScrollBar().setValue(0)
        self._refresh()

    def _step(self, step: int) -> None:
        self._wish = max(0, (self.report.shown if self._wish is None else self._wish) + step)
        self._refresh()

    def _keep_up(self) -> None:
        if self._monitor.is_live and not self._background.is_busy:
            self._refresh()

    def _refresh(self) -> None:
        self._background.drop()
        draft, sheet, key = self._document.draft, self._document.sheet, self._document.selection
        if not (draft and sheet):
            self._show(Report(draft.program.path.name if draft else ""))
        elif key:
            self._inspect(draft, sheet, key)
        elif (run := self._monitor.run) and sheet.place.workflow == self._monitor.workflow:
            root = draft.program.workflows[sheet.place.workflow]
            self._show(reports.about_run(draft.program, root, run, self._monitor.status))
        elif workflow := draft.workflow_at(sheet.place):
            self._show(reports.about_workflow(workflow))
        else:
            self._show(Report(sheet.trail[-1], f"States of the structure {sheet.picture.diagram.name}"))

    def _inspect(self, draft: Draft, sheet: Sheet, key: str) -> None:
        definition, path = draft.definition_at(sheet.place, key), sheet.place.path_of(key)
        if definition is None:
            self._show(reports.about_node(sheet.picture.diagram.nodes[key]))
            return
        at_rest = reports.about_task(definition, path, sheet.problems.get(key, []))
        if (run := self._monitor.run) and sheet.place.workflow == self._monitor.workflow:
            work = partial(reports.about_task_in_run, at_rest, draft.program, definition, run, path, self._wish)
            self._background.ask(work, self._show, partial(self._show_without_run, at_rest))
        else:
            self._show(at_rest)

    def _show_without_run(self, at_rest: Report, error: Exception) -> None:
        self._show(replace(at_rest, sections=(*at_rest.sections, Section("In the run", text=str(error)))))

    def _show(self, report: Report) -> None:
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
        if report.sections != before.sections:
            self._set_body()

    def _set_body(self) -> None:
        bar = self.body.verticalScrollBar()
        position = bar.value()
        self.body.setHtml(markup_of(self.report.sections, self._theme))
        bar.setValue(position)

    def _name_link(self, address: QUrl) -> None:
        self.body.setToolTip(plain_tip(address.toLocalFile()))
