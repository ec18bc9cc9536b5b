"""The way from F5 to a run, and from a task to its trial. What runs is the text on show, saved or not."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QPushButton, QVBoxLayout, QWidget

import wfexec
from wfdesigner.background import Background
from wfdesigner.document.document import Document
from wfdesigner.document.findings import findings_of, wording_of
from wfdesigner.look import Appearance
from wfdesigner.panels import reports
from wfdesigner.panels.fields import entries_of
from wfdesigner.panels.inputs import InputsForm
from wfdesigner.panels.reports import Report
from wfdesigner.panels.sections import Section
from wfdesigner.panels.stand_ins import Casting, StandInsForm
from wfdesigner.panels.status import ReportView
from wfdesigner.running.monitor import Monitor
from wfdesigner.sites.roster import Roster
from wfresources.folders import POLICY_NAME
from wfresources.themes import Theme
from wfsl import Program
from wfsl.edit.trials import trial_of
from wfsl.model.declarations import Task, Workflow
from wfsl.values import Values


class Launcher(QObject):
    refused = Signal(str)
    policy_changed = Signal()

    def __init__(self, document: Document, monitor: Monitor, appearance: Appearance, window: QWidget) -> None:
        super().__init__(window)
        self.form: InputsForm | None = None
        self.trial: Trial | None = None
        self._document, self._monitor, self._appearance, self._window = document, monitor, appearance, window
        self._answers: dict[str, dict[str, list[str]]] = {}  # by workflow, from its last run
        self._casting = Casting()
        self.policy: Path | None = None
        document.opened.connect(self._start_afresh)

    def switch_policy(self) -> None:
        """Asks for a policy file, or does without the one in use."""
        folder = (self._document.path or Path.cwd() / "file").parent
        chosen = (
            ""
            if self.policy
            else QFileDialog.getOpenFileName(self._window, "Choose a policy file", str(folder), "Policies (*.wfsl)")[0]
        )
        self._use_policy(Path(chosen) if chosen else None)

    def launch(self, reuse: bool = False, like: "wfexec.Run | None" = None, asks: bool = True) -> None:
        """`like` is an earlier run whose inputs are proposed. Unless it `asks`, they are taken if they still suit."""
        if not (ready := self._ready()):
            return
        program, workflow, start = ready
        name, start = workflow.name, partial(start, reuse=reuse)
        if like and like.workflow == name:
            given = {one.name: like.inputs[one.name] for one in workflow.inputs if one.name in like.inputs}
            if not asks and all(one.value or one.name in given for one in workflow.inputs):
                start(given)
                return
            self._answers[name] = {key: entries_of(value) for key, value in given.items()}
        self._ask(program, workflow, start)

    def launch_with_stand_ins(self) -> None:
        if not (ready := self._ready()):
            return
        program, workflow, start = ready
        form = StandInsForm(program, workflow, self._casting, self._window)

        def go_on() -> None:
            self._casting = chosen = form.casting
            self._ask(program, workflow, partial(start, stand_ins=chosen.named, speed=chosen.speed))

        form.accepted.connect(go_on)
        form.finished.connect(form.deleteLater)
        form.open()

    def try_task(self, task: Task) -> None:
        if (sheet := self._document.sheet) is None or sheet.workflow is None or sheet.outlook:
            return
        program = trial_of(sheet.draft.program, sheet.workflow, task, Roster.of(self._document).policy_sites)
        if errors := [problem for problem in findings_of(program).problems if problem.severity == "error"]:
            self.refused.emit(f"`{task.name}` cannot be tried yet: {wording_of(errors[0])}")
        elif program.main:
            self._ask(program, program.main, partial(self._begin_trial, program, program.main))

    def _ready(self) -> tuple[Program, Workflow, Callable[..., None]] | None:
        """What would run, and the means of starting it with its inputs."""
        draft, sheet = self._document.draft, self._document.sheet
        if draft is None or sheet is None or self._monitor.is_live:
            return None
        if self._document.check_now().has_errors:
            self.refused.emit("this workflow cannot run until the errors under Problems are put right.")
            return None
        program, name = draft.program, sheet.place.workflow
        site = Roster.of(self._document).destination
        start = partial(self._monitor.start, program.path, draft.text, name, policy=self.policy, site=site)
        return program, program.workflows[name], start

    def _start_afresh(self) -> None:
        self._answers.clear()
        self._casting = Casting()
        draft, path = self._document.draft, self._document.path
        beside = path.with_name(POLICY_NAME) if path else None
        self._use_policy(
            beside if draft and beside and beside.is_file() and beside not in draft.program.trees else None
        )

    def _use_policy(self, path: Path | None) -> None:
        self.policy = path
        Roster.of(self._document).use_policy(path)
        self.policy_changed.emit()

    def _ask(self, program: Program, workflow: Workflow, start: Callable[[Values], None]) -> None:
        def conclude(is_accepted: int) -> None:
            form, self.form = self.form, None
            if is_accepted and form:
                self._answers[workflow.name] = form.answers()
                start(form.values)

        if not workflow.inputs:
            start({})
        elif self.form is None:
            self.form = InputsForm(program, workflow, self._appearance.theme, self._window)
            self.form.recall(self._answers.get(workflow.name, {}))
            self.form.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.form.finished.connect(conclude)
            self.form.open()

    def _begin_trial(self, program: Program, workflow: Workflow, inputs: Values) -> None:
        self.trial = Trial(program, workflow, inputs, self._appearance.theme, self._window)
        self.trial.open()


class Trial(QDialog):
    """One task's run, in a store of its own that goes with the dialog."""

    def __init__(self, program: Program, workflow: Workflow, inputs: Values, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._task, self._store = (
            workflow.tasks[0].name,
            TemporaryDirectory(prefix="wfstudio-trial-", ignore_cleanup_errors=True),
        )
        self.monitor, self.view, self._button = Monitor(self), ReportView(theme), QPushButton("Stop")
        self._reading, self._timer = Background(self), QTimer(self, interval=400)
        self.setWindowTitle(f"Trying {self._task}")
        self.resize(480, 500)
        column = QVBoxLayout(self)
        column.addWidget(self.view)
        column.addWidget(self._button, alignment=Qt.AlignmentFlag.AlignRight)
        self.view.wear(theme)
        self.view.show_report(Report(self._task, phase="queued", state="Starting"))
        self._button.clicked.connect(self.reject)
        self._timer.timeout.connect(lambda: None if self._reading.is_busy else self._follow())
        self.monitor.state_changed.connect(self._follow)
        self.monitor.failed.connect(self._fail)
        self.monitor.start(
            program.path, program.trees[program.path].text, workflow.name, inputs, Path(self._store.name)
        )

    def reject(self) -> None:
        if self.monitor.is_live:
            self.monitor.stop()
        else:
            self._reading.drop()
            self._store.cleanup()
            super().reject()

    def _follow(self) -> None:
        monitor = self.monitor
        self._button.setText("Stop" if monitor.is_live else "Close")
        self._timer.start() if monitor.is_live else self._timer.stop()
        if monitor.run and monitor.program:
            work = partial(reports.about_task, monitor.program, monitor.run, (self._task,), None, None)
            self._reading.ask(work, self.view.show_report, self._fail)

    def _fail(self, error: object) -> None:
        self.view.show_report(
            Report(self._task, sections=(Section("", text=str(error), is_alarm=True),), phase="failed", state="Refused")
        )
