"""Defines the Run menu's commands, and what the window does when a run appears, fails or cannot be resumed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

import wfexec
from wfdesigner.commands import Commands, command
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import DiagramPath
from wfdesigner.editing.editor_choice import current_editor
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfdesigner.features.runs.launcher import RunLauncher
from wfdesigner.features.runs.model.real_work import has_only_stand_ins
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.provenance_export import FORMATS, ProvenanceExport
from wfdesigner.features.runs.resume_choice import RESUMABLE, ResumeChoice
from wfdesigner.widgets.basic import plain_caption, plain_tip
from wfdesigner.widgets.notice_bar import NoticeBar
from wfdesigner.widgets.standard_dialogs import ask
from wfsl.model.declarations import Task
from wfsl.model.paths import abridged
from wfsl.problems import listing

_Role = QMessageBox.ButtonRole
_MOST_NAMED_FAILURES = 3
_ONLY_STAND_INS = (
    "These tasks say how long they take, but none calls a program, a service or a person, so a real run would pass "
    "straight through them. Simulate the workflow instead, to see its waits and queues?"
)


class RunActions(QObject):
    tab_asked = Signal(str)  # the title of the drawer's tab that should open
    status_asked = Signal()  # the side panel should show the selected task's part in the run
    simulation_asked = Signal()

    def __init__(
        self,
        document: Document,
        follower: RunFollower,
        run_list_watcher: RunListWatcher,
        launcher: RunLauncher,
        ensure_saved: Callable[[str], bool],
        notice: NoticeBar,
        commands: Commands,
        window: QWidget,
    ) -> None:
        """`ensure_saved` is called with a purpose, and returns whether the workflow now has a file."""
        super().__init__(window)
        self._document = document
        self._follower = follower
        self._run_list_watcher = run_list_watcher
        self._launcher = launcher
        self._ensure_saved = ensure_saved
        self._notice = notice
        self._commands = commands
        self._provenance = ProvenanceExport(notice, window)
        self._window = window
        self._resume_choice = ResumeChoice(follower, run_list_watcher, self._resume, self.run_with_reuse, window)
        document.opened.connect(follower.forget)
        follower.state_changed.connect(self._on_run_state_changed)
        follower.versions_differ.connect(self._offer_recovery)
        follower.failed.connect(notice.warn)
        launcher.refused.connect(notice.warn)
        launcher.policy_changed.connect(self._show_policy)
        run_list_watcher.run_appeared.connect(self._attach)
        commands.register(
            self,
            document.revised,
            document.changed,
            document.selected,
            follower.state_changed,
            follower.pause_changed,
            launcher.policy_changed,
        )

    def can_start(self) -> bool:
        return self._document.page is not None and self._follower.state not in ("starting", "stopping")

    def _has_run(self) -> bool:
        return self._follower.run is not None

    def _is_one_task_selected(self) -> bool:
        editor = current_editor(self._document)
        return bool(self._document.selected_key and isinstance(editor, WorkflowEditor) and editor.tasks)

    def _selected_path(self) -> str | None:
        """Returns the path in a run of the selected task. The steps of a plan's preview have none."""
        page = self._document.page
        key = self._document.selected_key
        if not (page and page.workflow and not page.plan_preview and self._document.can_enter(key)):
            return None
        return "/".join([*page.diagram_path.tasks, str(key)])

    def _can_start_at_selection(self) -> bool:
        return self.can_start() and self._selected_path() is not None

    @command("&Run", "F5", enabled=can_start)
    def run(self) -> None:
        self.start(debug=False)

    @command(
        "Run with R&euse",
        "F7",
        icon="reuse",
        tip="Run with the same inputs, and reuse every result that your edits do not affect",
        enabled=can_start,
    )
    def run_with_reuse(self) -> None:
        if self._may_launch():
            self._launcher.launch(reuse=True, asks=False)

    @command("Run with Reuse and Other &Inputs…", "Shift+F7", enabled=can_start)
    def run_with_reuse_and_other_inputs(self) -> None:
        if self._may_launch():
            self._launcher.launch(reuse=True)

    @command("Run with Sta&nd-ins…", "Ctrl+F6", enabled=can_start)
    def run_with_stand_ins(self) -> None:
        if self._may_launch():
            self._launcher.launch_with_stand_ins()

    @command(
        "&Stop",
        "Shift+F5",
        icon="stop",
        enabled=lambda self: self._follower.state in ("starting", "running", "waiting", "interrupted"),
    )
    def stop(self) -> None:
        self._follower.stop()

    @command("&Try This Task", "Ctrl+F5", enabled=_is_one_task_selected)
    def try_selected_task(self) -> None:
        page = self._document.page
        key = self._document.selected_key
        if page and isinstance(key, str) and (definition := page.parsed.definition_at(page.diagram_path, key)):
            self.try_task(definition.layers[0])

    @command(
        "Run Up to Here",
        "Ctrl+F7",
        tip="Run only this task and those that lead to it, and reuse every result that still holds",
        enabled=_can_start_at_selection,
    )
    def run_up_to_here(self) -> None:
        if self._may_launch() and (path := self._selected_path()):
            self._launcher.launch(reuse=True, asks=False, until=[path])

    @command(
        "Run A&gain",
        "Ctrl+Shift+F7",
        tip="Run this task even if its result still holds, and reuse the others as far as they do",
        enabled=_can_start_at_selection,
    )
    def run_again(self) -> None:
        if self._may_launch() and (path := self._selected_path()):
            self._launcher.launch(reuse=True, asks=False, force=[path])

    @command(
        "Res&ume",
        "Ctrl+Shift+F5",
        icon="resume",
        tip="Carry this run on with the text that it began with, and retry what failed",
        enabled=lambda self: self._follower.state in RESUMABLE and not self._follower.pause,
    )
    def resume(self) -> None:
        self._notice.hide()
        if parsed := self._document.parsed:
            self._resume_choice.begin(parsed.program)

    @command(
        "Use a &Policy File…",
        icon="planner",
        enabled=lambda self: self._document.parsed,
        checked=lambda self: self._launcher.policy is not None,
    )
    def toggle_policy(self) -> None:
        self._launcher.switch_policy()

    @command(f"{FORMATS['.prov.json']}…", args=(".prov.json",), enabled=_has_run)
    @command(f"{FORMATS['.xes']}…", args=(".xes",), enabled=_has_run)
    @command(f"{FORMATS['.csv']}…", args=(".csv",), enabled=_has_run)
    def export_provenance(self, ending: str) -> None:
        if (run := self._follower.run) and (path := self._document.path):
            self._provenance.choose(run, ending, path, self._run_list_watcher.store)

    def start(self, debug: bool) -> None:
        if self._wants_real_run(debug) and self._may_launch():
            self._launcher.launch(debug=debug)

    def try_task(self, task: Task) -> None:
        self._notice.hide()
        if self._document.commit_typing("trying the task"):
            self._launcher.try_task(task)

    def _resume(self, run: "wfexec.Run") -> None:
        self._follower.resume(self._launcher.policy, run=run)

    def _wants_real_run(self, debug: bool) -> bool:
        """Offers to simulate a model that has only stand-ins, and tells whether to go on to a real run."""
        page = self._document.page
        if not page or self._document.pending.refusal or self._document.check_now().has_errors:
            return True  # the user is told what is wrong on the way to the run
        if not has_only_stand_ins(page.parsed.program, page.diagram_path.workflow):
            return True
        answers = {
            "Simulate": _Role.AcceptRole,
            "Run with Stand-ins…": _Role.ActionRole,
            "Run Anyway": _Role.ActionRole,
            "Cancel": _Role.RejectRole,
        }
        answer = ask(self._window, "Nothing to run", _ONLY_STAND_INS, answers)
        if answer == "Simulate":
            self.simulation_asked.emit()
        elif answer == "Run with Stand-ins…" and self._may_launch():
            self._launcher.launch_with_stand_ins(debug)
        return answer == "Run Anyway"

    def _may_launch(self) -> bool:
        """Tells whether to launch. A workflow with errors is let through, since the launcher says why it cannot run."""
        self._notice.hide()
        if not self._document.commit_typing("running"):
            return False
        if self._document.check_now().has_errors:
            self.tab_asked.emit("Problems")
            return True
        return self._ensure_saved("run it")

    def _show_policy(self) -> None:
        action = self._commands[RunActions.toggle_policy]
        path = self._launcher.policy
        action.setIconText(plain_caption(path.name) if path else "")
        action.setToolTip(plain_tip(f"Runs take their repairs from {path} too. Click to do without it."))

    def _attach(self, run: "wfexec.Run") -> None:
        """Shows a run that was started elsewhere, unless the user is watching a live run or a replay."""
        follower = self._follower
        if follower.is_live or follower.playhead.moment is not None:
            return
        if not (follower.run and follower.run.id == run.id and follower.state == run.state()):
            follower.watch(run)

    def _on_run_state_changed(self) -> None:
        run = self._follower.run
        if self._follower.status:
            self._run_list_watcher.poll()
            self._report_failure()
        elif run and self._document.page and self._document.page.diagram_path.workflow != run.workflow:
            self._document.go_to(DiagramPath(run.workflow))

    def _report_failure(self) -> None:
        """Shows a notice of a failure, since the side panel shows the selection, which is seldom what failed."""
        run = self._follower.run
        status = self._follower.status
        if not (self._follower.is_own and run and status and status.state == "failed" and status.fault):
            return
        if path := status.fault.task:
            *outer, task = path.split("/")
            titles = status.failures or [self._follower.playhead.recording.failed_copies.get(path, path)]
            failed = listing(map(abridged, titles), most=_MOST_NAMED_FAILURES)
            message = f"{failed} failed. Mend the cause and Resume, or edit the workflow and Run with Reuse."
            show = partial(self._show_in_run, DiagramPath(run.workflow, tuple(outer)), task)
            self._notice.warn(message, ("Show Why", show))
        else:
            self._notice.warn(f"the run failed: {status.fault.message}. Edit the workflow, and Run with Reuse.")

    def _show_in_run(self, diagram_path: DiagramPath, task: str) -> None:
        self._document.go_to(diagram_path, reveal=task)
        self.status_asked.emit()

    def _offer_recovery(self, cause: str) -> None:
        redo = "Redo What It Affects", lambda: self._follower.resume(self._launcher.policy, "redo")
        keep = "Keep the Results", lambda: self._follower.resume(self._launcher.policy, "keep")
        self._notice.warn(cause, redo, keep)
