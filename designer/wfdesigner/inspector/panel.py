"""The inspector is the side panel, with the form of what is selected and its status in the run."""

from collections import defaultdict
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QAbstractButton, QTabWidget, QWidget

from wfdesigner.background import make_timer
from wfdesigner.document.diagnostics import format_problem
from wfdesigner.document.document import Document
from wfdesigner.document.run_choices import RunChoices
from wfdesigner.document.site_list import SiteListModel
from wfdesigner.features.composition.step_suggester import StepSuggester
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.status.panel import StatusPanel
from wfdesigner.features.simulation.forms.open_scenario import OpenScenario
from wfdesigner.features.sites.connection_tester import ConnectionTester
from wfdesigner.forms.rows import Form
from wfdesigner.forms.view import FormView
from wfdesigner.inspector.form_choice import form_for
from wfdesigner.widgets.basic import add_to, plain_label, sentence, show_or_hide, vbox
from wfresources.themes import Theme
from wfsl import Program
from wfsl.syntax.tree import Syntax

_AFTER_THE_CANVAS_MS = 15


class Inspector(QTabWidget):
    trial_asked = Signal(object)  # a task

    def __init__(self, document: Document, follower: RunFollower, theme: Theme) -> None:
        super().__init__(documentMode=True)
        self._document = document
        self._follower = follower
        self._shared: str | None = None
        self._starts_at_top = False
        self._level: tuple[str, ...] = ()
        self._scenario = OpenScenario.of(document)
        self._site_list = SiteListModel.of(document)
        self.form = FormView(lambda: (document.path or Path.cwd() / "file").parent)
        self.status = StatusPanel(document, follower, theme)
        self.title = plain_label(role="title")
        self.problems_label = plain_label(role="alarm", wraps=True)
        self._arrange()
        self._timer = make_timer(self, _AFTER_THE_CANVAS_MS, self._refresh_unless_clicking)
        for signal in (document.changed, document.checked, document.revised, self._site_list.changed):
            signal.connect(self._timer.start)
        document.selected.connect(self._on_selected)
        document.changed.connect(self._on_page_changed)
        document.opened.connect(self._reset)
        document.pending.holders.append(self.form)
        self.form.typed.connect(document.pending.changed)
        self.form.dropped.connect(document.pending.dropped)
        self.form.about_to_act.connect(self._refresh_if_due)
        self._scenario.changed.connect(self._change_scenario)
        self._site_list.opened_changed.connect(self._change_site)
        RunChoices.of(document).changed.connect(self._timer.start)
        StepSuggester.of(document).changed.connect(self._change_suggestion)
        ConnectionTester.of(document).changed.connect(self._timer.start)
        document.revised.connect(lambda: None if follower.is_live else self.setCurrentIndex(0))
        follower.state_changed.connect(self._on_run_state_changed)

    def set_theme(self, theme: Theme) -> None:
        self.status.set_theme(theme)
        self.form.restyle()
        self._timer.start()

    def refresh(self) -> None:
        self._timer.stop()
        document = self._document
        if document.is_being_laid_out and self.form.pending_texts():  # the new picture brings another refresh
            return
        form = form_for(document, self._shared, self._open_shared, self.trial_asked.emit)
        placed, rest = self._problems_of(form, document.parsed.program) if document.parsed else ({}, [])
        self.title.setText(form.title)
        show_or_hide(self.problems_label, "\n".join(map(sentence, rest[:4])))
        self.form.show_form(form, placed)
        if self._starts_at_top:  # only now, since the focus drags the form along as it leaves a row that has gone
            self._starts_at_top = False
            self.form.verticalScrollBar().setValue(0)

    def show_scenario(self, name: str) -> None:
        """Shows a scenario's form, which stays until something is selected."""
        self._scenario.open(name)
        self.setCurrentIndex(0)
        self.refresh()

    def ask_for(self, name: str) -> None:
        """Puts the cursor in the field of that name."""
        self.setCurrentIndex(0)
        self.refresh()
        self.form.ask_for(name)

    def _problems_of(self, form: Form, program: Program) -> tuple[dict[int, str], list[str]]:
        """Returns the messages for each row by its `id`, and those for the top. Each goes to the narrowest row."""
        if self._document.diagnostics.program is not program:
            return {}, []
        placed: dict[int, list[str]] = defaultdict(list)
        rows = [(one.at, id(one)) for group in form.groups for one in group.rows if one.at]
        stretches: list[tuple[Syntax, int]] = [*rows, *((span, 0) for span in form.spans)]
        spans = [(program.locate(at), owner) for at, owner in stretches] if self._document.diagnostics.problems else []
        spans.sort(key=lambda span: span[0].end - span[0].start)
        for problem in self._document.diagnostics.problems[:2000]:
            at = problem.location
            owners = [owner for span, owner in spans if span.start <= at.start < span.end and span.path == at.path]
            for owner in owners[:1]:
                placed[owner].append(format_problem(problem))
        page = self._document.page
        rest = placed.pop(0, [])
        by_task = self._document.diagnostics.by_task.get(page.diagram.name, {}) if page else {}
        rest += [
            format_problem(one)
            for one in by_task.get(str(self._document.selected_key), ())
            if one.code == "missing-input"
        ]
        return {owner: "\n".join(messages) for owner, messages in placed.items()}, rest

    def _arrange(self) -> None:
        self.setObjectName("sidebar")
        self.setMinimumWidth(290)
        properties = QWidget()
        column = vbox(properties, margins=(0, 0, 0, 0), spacing=0)
        head = vbox(margins=(14, 12, 12, 6), spacing=8)
        add_to(head, self.title, self.problems_label)
        add_to(column, head, self.form, stretch=self.form)
        self.addTab(properties, "Properties")
        self.addTab(self.status, "In the run")

    def _refresh_unless_clicking(self) -> None:
        """Waits while a button of the form is held down, since the click would be lost if the button moved."""
        focused = self.form.focusWidget()
        if isinstance(focused, QAbstractButton) and focused.isDown():
            self._timer.start()
        else:
            self.refresh()

    def _refresh_if_due(self) -> None:
        self._document.draw_now()
        if self._timer.isActive():
            self.refresh()

    def _reset(self) -> None:
        """Clears the fields without reporting their texts, since the user has been asked about those."""
        with QSignalBlocker(self.form):
            self._change_subject()
        self._document.pending.changed.emit()

    def _on_selected(self) -> None:
        if not StepSuggester.of(self._document).workflow:  # whose form stays while its previews select their steps
            self._change_subject()

    def _on_page_changed(self) -> None:
        """Starts a new form on another level, where the selection may be the same, as an empty one is."""
        if (page := self._document.page) and page.diagram_path.tasks != self._level:
            self._level = page.diagram_path.tasks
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
            self._site_list.open(None)
            self.setCurrentIndex(0)

    def _change_site(self) -> None:
        self._change_subject()
        self._starts_at_top = True
        if self._site_list.opened:
            self._scenario.close()
            self.setCurrentIndex(0)

    def _change_suggestion(self) -> None:
        if StepSuggester.of(self._document).workflow:
            self._site_list.open(None)
            self.setCurrentIndex(0)
        self._timer.start()

    def _open_shared(self, name: str | None) -> None:
        self.form.forget_subject()
        self._shared = name
        self._starts_at_top = True
        self._timer.start()

    def _on_run_state_changed(self) -> None:
        is_typing = self.form.isAncestorOf(self.window().focusWidget() or self)
        if self._follower.state in (None, "starting") or (self._follower.state == "loading" and not is_typing):
            self.setCurrentIndex(int(self._follower.state is not None))
