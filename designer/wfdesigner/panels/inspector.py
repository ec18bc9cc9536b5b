"""The side panel: the form of what is selected, and what the run has made of it."""

from collections import defaultdict
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from wfdesigner.document.document import Document
from wfdesigner.document.findings import wording_of
from wfdesigner.forms.cells import Line
from wfdesigner.forms.choosing import form_for
from wfdesigner.forms.opened import OpenScenario
from wfdesigner.forms.rows import Form
from wfdesigner.forms.view import FormView
from wfdesigner.panels.status import Status
from wfdesigner.planning.suggester import Suggester
from wfdesigner.running.monitor import Monitor
from wfdesigner.sites.roster import Roster
from wfdesigner.sites.tester import Tester
from wfdesigner.widgets import plain_label, sentence
from wfresources.themes import Theme
from wfsl import Program
from wfsl.syntax.tree import Syntax

_AFTER_THE_CANVAS_MS = 15


class Inspector(QTabWidget):
    trial_asked = Signal(object)  # a task

    def __init__(self, document: Document, monitor: Monitor, theme: Theme) -> None:
        super().__init__(documentMode=True)
        self._document, self._monitor = document, monitor
        self._shared: str | None = None
        self._starts_at_top = False
        self._level: tuple[str, ...] = ()
        self._scenario, self._roster = OpenScenario.of(document), Roster.of(document)
        self.form = FormView(lambda: (document.path or Path.cwd() / "file").parent)
        self.status = Status(document, monitor, theme)
        self.title, self.complaints = plain_label(role="title"), plain_label(role="alarm", wraps=True)
        self._arrange()
        self._timer = QTimer(self, singleShot=True, interval=_AFTER_THE_CANVAS_MS)
        self._timer.timeout.connect(self.refresh)
        for signal in (document.changed, document.checked, document.revised, self._roster.changed):
            signal.connect(self._timer.start)
        document.selected.connect(self._follow_selection)
        document.changed.connect(self._follow_level)
        document.opened.connect(self._start_afresh)
        document.pending.holders.append(self.form)
        self.form.typed.connect(document.pending.changed)
        self.form.dropped.connect(document.pending.dropped)
        self.form.about_to_act.connect(self._refresh_if_due)
        self._scenario.changed.connect(self._change_scenario)
        self._roster.turned.connect(self._change_site)
        Suggester.of(document).changed.connect(self._change_suggestion)
        Tester.of(document).changed.connect(self._timer.start)
        document.revised.connect(lambda: None if monitor.is_live else self.setCurrentIndex(0))
        monitor.state_changed.connect(self._follow_run)

    def wear(self, theme: Theme) -> None:
        self.status.wear(theme)
        self.form.restyle()
        self._timer.start()

    def refresh(self) -> None:
        self._timer.stop()
        document = self._document
        if document.is_being_laid_out and self.form.pending_texts():  # the new picture brings another refresh
            return
        form = form_for(document, self._shared, self._open_shared, self.trial_asked.emit)
        placed, rest = self._problems_of(form, document.draft.program) if document.draft else ({}, [])
        self.title.setText(form.title)
        self.complaints.setText("\n".join(map(sentence, rest[:4])))
        self.complaints.setVisible(bool(rest))
        self.form.show_form(form, placed)
        if self._starts_at_top:  # only now, since the focus drags the form along as it leaves a row that has gone
            self._starts_at_top = False
            self.form.verticalScrollBar().setValue(0)

    def show_scenario(self, name: str) -> None:
        """Its form stays until something is selected."""
        self._scenario.open(name)
        self.setCurrentIndex(0)
        self.refresh()

    def ask_for(self, name: str) -> None:
        """Puts the cursor in the field of that name."""
        self.setCurrentIndex(0)
        self.refresh()
        for field in (one for one in self.form.findChildren(Line) if one.isVisible() and one.accessibleName() == name):
            self.form.put_cursor_in(field)

    def _problems_of(self, form: Form, program: Program) -> tuple[dict[int, str], list[str]]:
        """Each goes under the narrowest row that it lies in, or else to the top."""
        if self._document.findings.program is not program:
            return {}, []
        placed: dict[int, list[str]] = defaultdict(list)
        rows = [(one.at, id(one)) for group in form.groups for one in group.rows if one.at]
        places: list[tuple[Syntax, int]] = [*rows, *((span, 0) for span in form.spans)]
        spans = [(program.locate(at), owner) for at, owner in places] if self._document.findings.problems else []
        spans.sort(key=lambda span: span[0].end - span[0].start)
        for problem in self._document.findings.problems[:2000]:
            at = problem.location
            owners = [owner for span, owner in spans if span.start <= at.start < span.end and span.path == at.path]
            for owner in owners[:1]:
                placed[owner].append(wording_of(problem))
        sheet, rest = self._document.sheet, placed.pop(0, [])
        blamed = self._document.findings.blame.get(sheet.diagram.name, {}) if sheet else {}
        rest += [wording_of(one) for one in blamed.get(str(self._document.chosen), ()) if one.code == "missing-input"]
        return {owner: "\n".join(words) for owner, words in placed.items()}, rest

    def _arrange(self) -> None:
        self.setObjectName("sidebar")
        self.setMinimumWidth(290)
        column, head = QVBoxLayout(page := QWidget()), QVBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        head.setContentsMargins(14, 12, 12, 6)
        head.setSpacing(8)
        head.addWidget(self.title)
        head.addWidget(self.complaints)
        column.addLayout(head)
        column.addWidget(self.form, stretch=1)
        self.addTab(page, "Properties")
        self.addTab(self.status, "In the run")

    def _refresh_if_due(self) -> None:
        self._document.draw_now()
        if self._timer.isActive():
            self.refresh()

    def _start_afresh(self) -> None:
        """The user has been asked about what stood in the fields."""
        with QSignalBlocker(self.form):
            self._change_subject()
        self._document.pending.changed.emit()

    def _follow_selection(self) -> None:
        if not Suggester.of(self._document).workflow:  # whose form stays while its previews select their steps
            self._change_subject()

    def _follow_level(self) -> None:
        """The selection may be the same on another level, as an empty one is."""
        if (sheet := self._document.sheet) and sheet.place.tasks != self._level:
            self._level = sheet.place.tasks
            self._change_subject()

    def _change_subject(self) -> None:
        self._shared = None
        self.form.forget_subject()
        self._starts_at_top |= not self.isAncestorOf(self.window().focusWidget() or self.window())
        self._timer.start()

    def _change_scenario(self) -> None:
        self._change_subject()
        self._starts_at_top = True
        if self._scenario.name:
            self._roster.open(None)
            self.setCurrentIndex(0)

    def _change_site(self) -> None:
        self._change_subject()
        self._starts_at_top = True
        if self._roster.opened:
            self._scenario.close()
            self.setCurrentIndex(0)

    def _change_suggestion(self) -> None:
        if Suggester.of(self._document).workflow:
            self._roster.open(None)
            self.setCurrentIndex(0)
        self._timer.start()

    def _open_shared(self, name: str | None) -> None:
        self.form.forget_subject()
        self._shared, self._starts_at_top = name, True
        self._timer.start()

    def _follow_run(self) -> None:
        is_typing = self.form.isAncestorOf(self.window().focusWidget() or self)
        if self._monitor.state in (None, "starting") or (self._monitor.state == "loading" and not is_typing):
            self.setCurrentIndex(int(self._monitor.state is not None))
