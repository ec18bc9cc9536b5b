"""Starts a run, or a trial of one task, after asking for its inputs. What runs is the text on show, saved or not."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QVBoxLayout, QWidget

from wfdesigner.background import BackgroundRunner
from wfdesigner.document.diagnostics import diagnose, format_problem
from wfdesigner.document.document import Document
from wfdesigner.document.run_choices import RunChoices
from wfdesigner.document.site_list import SiteListModel
from wfdesigner.features.runs.model.earlier_run import earlier_run, inputs_from
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.stand_in_dialog import StandInDialog, StandInOptions
from wfdesigner.features.runs.status import reports
from wfdesigner.features.runs.status.panel import ReportView
from wfdesigner.features.runs.status.reports import StatusReport
from wfdesigner.features.runs.status.sections import Section
from wfdesigner.widgets.basic import push_button
from wfdesigner.widgets.input_dialogs import InputsDialog
from wfdesigner.widgets.style import Appearance
from wfdesigner.widgets.value_fields import entries_of
from wfresources.folders import POLICY_NAME
from wfresources.themes import Theme
from wfsl import Program
from wfsl.edit.single_task import single_task_program
from wfsl.model.declarations import Task, Workflow
from wfsl.model.sites import PROCESSES
from wfsl.values import Values


class RunLauncher(QObject):
    refused = Signal(str)
    policy_changed = Signal()

    def __init__(
        self,
        document: Document,
        follower: RunFollower,
        run_list_watcher: RunListWatcher,
        appearance: Appearance,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self.form: InputsDialog | None = None
        self.trial: TaskTrialDialog | None = None
        self._document = document
        self._follower = follower
        self._run_list_watcher = run_list_watcher
        self._appearance = appearance
        self._window = window
        self._answers: dict[str, dict[str, list[str]]] = {}  # by workflow, from its last run
        self._stand_in_options = StandInOptions()
        self.policy: Path | None = None
        document.opened.connect(self._reset)

    def switch_policy(self) -> None:
        """Asks for a policy file, or does without the one in use."""
        folder = (self._document.path or Path.cwd() / "file").parent
        chosen = (
            ""
            if self.policy
            else QFileDialog.getOpenFileName(self._window, "Choose a policy file", str(folder), "Policies (*.wfsl)")[0]
        )
        self._use_policy(Path(chosen) if chosen else None)

    def launch(
        self,
        reuse: bool = False,
        asks: bool = True,
        debug: bool = False,
        until: Sequence[str] = (),
        force: Sequence[str] = (),
    ) -> None:
        """Starts a run, which with `reuse` has the inputs of an earlier run as proposals.

        Unless `asks` is true, those inputs are used without asking if they still suit the workflow.
        """
        if not (prepared := self._prepare()):
            return
        program, workflow, start = prepared
        start = partial(start, reuse=reuse, debug=debug, until=until, force=force)
        if reuse and (like := earlier_run(self._follower, self._run_list_watcher, workflow.name)):
            given = inputs_from(like, program, workflow)
            if not asks and all(one.value or one.name in given for one in program.run_inputs(workflow)):
                start(given)
                return
            self._answers[workflow.name] = {key: entries_of(value) for key, value in given.items()}
        self._ask_for_inputs(program, workflow, start)

    def launch_with_stand_ins(self, debug: bool = False) -> None:
        if not (prepared := self._prepare()):
            return
        program, workflow, start = prepared
        form = StandInDialog(program, workflow, self._stand_in_options, self._window)

        def go_on() -> None:
            self._stand_in_options = form.options
            self._ask_for_inputs(
                program, workflow, partial(start, stand_ins=form.options.named, speed=form.options.speed, debug=debug)
            )

        form.accepted.connect(go_on)
        form.finished.connect(form.deleteLater)
        form.open()

    def try_task(self, task: Task) -> None:
        if (page := self._document.page) is None or page.workflow is None or page.plan_preview:
            return
        program = single_task_program(
            page.parsed.program, page.workflow, task, SiteListModel.of(self._document).policy_sites
        )
        if errors := [problem for problem in diagnose(program).problems if problem.severity == "error"]:
            self.refused.emit(f"`{task.name}` cannot be tried yet: {format_problem(errors[0])}")
        elif program.main:
            self._ask_for_inputs(program, program.main, partial(self._begin_trial, program, program.main))

    def _prepare(self) -> tuple[Program, Workflow, Callable[..., None]] | None:
        """Returns the program, the workflow and a function that starts it with inputs, or None if it cannot run."""
        parsed = self._document.parsed
        page = self._document.page
        if parsed is None or page is None:
            return None
        if self._document.check_now().has_errors:
            self.refused.emit("this workflow cannot run until the errors under Problems are put right.")
            return None
        program = parsed.program
        name = page.diagram_path.workflow
        site = SiteListModel.of(self._document).destination
        store = self._run_list_watcher.store
        start = partial(
            self._follower.start, program.path, parsed.text, name, store=store, policy=self.policy, site=site
        )
        choices = RunChoices.of(self._document)
        start = partial(start, python=choices.python, keep_going=choices.keeps_going)
        return program, program.workflows[name], start

    def _reset(self) -> None:
        self._answers.clear()
        self._stand_in_options = StandInOptions()
        parsed = self._document.parsed
        beside = self._document.path.with_name(POLICY_NAME) if self._document.path else None
        self._use_policy(
            beside if parsed and beside and beside.is_file() and beside not in parsed.program.trees else None
        )

    def _use_policy(self, path: Path | None) -> None:
        self.policy = path
        SiteListModel.of(self._document).use_policy(path)
        self.policy_changed.emit()

    def _ask_for_inputs(self, program: Program, workflow: Workflow, start: Callable[[Values], None]) -> None:
        def conclude(is_accepted: int) -> None:
            form = self.form
            self.form = None
            if is_accepted and form:
                self._answers[workflow.name] = form.answers()
                start(form.values)

        if not program.run_inputs(workflow):
            start({})
        elif self.form is None:
            self.form = InputsDialog(program, workflow, self._appearance.theme, self._window)
            self.form.fill(self._answers.get(workflow.name, {}))
            self.form.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.form.finished.connect(conclude)
            self.form.open()

    def _begin_trial(self, program: Program, workflow: Workflow, inputs: Values) -> None:
        python = self._python_for_trials()
        self.trial = TaskTrialDialog(program, workflow, inputs, python, self._appearance.theme, self._window)
        self.trial.open()

    def _python_for_trials(self) -> str:
        """Returns the Python that a run would give a task. A trial stays on this computer wherever runs go."""
        site_list = SiteListModel.of(self._document)
        local = (site for site in site_list.program.members_of(site_list.destination) if site.kind == PROCESSES)
        of_site: str | None = next((site.options.get("python") for site in local), None)
        return of_site or RunChoices.of(self._document).python


class TaskTrialDialog(QDialog):
    """Runs one task alone, in a temporary store that is deleted with the dialog."""

    def __init__(
        self, program: Program, workflow: Workflow, inputs: Values, python: str, theme: Theme, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._task = workflow.tasks[0].name
        self._store = TemporaryDirectory(prefix="wfstudio-trial-", ignore_cleanup_errors=True)
        self.follower = RunFollower(self)
        self.view = ReportView(theme)
        self._button = push_button("Stop", self.reject)
        self._report_runner = BackgroundRunner(self)
        self._timer = QTimer(self, interval=400)
        self.setWindowTitle(f"Trying {self._task}")
        self.resize(480, 500)
        column = QVBoxLayout(self)
        column.addWidget(self.view)
        column.addWidget(self._button, alignment=Qt.AlignmentFlag.AlignRight)
        self.view.set_theme(theme)
        self.view.show_report(StatusReport(self._task, phase="queued", state="Starting"))
        self._timer.timeout.connect(lambda: None if self._report_runner.is_busy else self._refresh())
        self.follower.state_changed.connect(self._refresh)
        self.follower.failed.connect(self._fail)
        self.follower.start(
            program.path, program.trees[program.path].text, workflow.name, inputs, Path(self._store.name), python=python
        )

    def reject(self) -> None:
        if self.follower.is_live:
            self.follower.stop()
        else:
            self._report_runner.cancel()
            self._store.cleanup()
            super().reject()

    def _refresh(self) -> None:
        follower = self.follower
        self._button.setText("Stop" if follower.is_live else "Close")
        if follower.is_live:
            self._timer.start()
        else:
            self._timer.stop()
        if follower.run and follower.program:
            work = partial(reports.task_report, follower.program, follower.run, (self._task,), None, None)
            self._report_runner.submit(work, self.view.show_report, self._fail)

    def _fail(self, error: object) -> None:
        self.view.show_report(
            StatusReport(
                self._task, sections=(Section("", text=str(error), is_alarm=True),), phase="failed", state="Refused"
            )
        )
