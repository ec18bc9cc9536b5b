"""The main window. It owns the document, the monitor and the simulator, and joins them to widgets and commands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QFontInfo
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QStackedWidget, QVBoxLayout, QWidget

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.editing.parts import Part
from wfdesigner.look import Appearance, code_font, font, icon
from wfdesigner.running.lookout import Lookout
from wfdesigner.running.monitor import Monitor
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.widgets import plain_caption, plain_tip
from wfdesigner.window.bar import Bar
from wfdesigner.window.commands import Commands
from wfdesigner.window.editing import Editing
from wfdesigner.window.exporting import ExportDialog, copy_picture
from wfdesigner.window.filing import Filing, ask
from wfdesigner.window.fitting import Fitting
from wfdesigner.window.help import show_gestures
from wfdesigner.window.launcher import Launcher
from wfdesigner.window.notices import Notice
from wfdesigner.window.provenance import ProvenanceExport
from wfdesigner.window.saving_results import ResultSaving
from wfdesigner.window.simulating import Simulating
from wfdesigner.window.welcome import Welcome
from wfdesigner.window.workspace import Workspace
from wfresources.themes import Theme
from wfsl import Problem
from wfsl.formats.endings import IMPORTED_ENDINGS
from wfsl.model.declarations import Task
from wfsl.model.paths import abridged

_ZOOM_STEP = 1.25
_Role = QMessageBox.ButtonRole


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.appearance, self.document = Appearance(self), Document(self)
        self.setFont(QApplication.font())  # the window is older than that font
        self.monitor, self.lookout, self.commands = Monitor(self), Lookout(self), Commands(self)
        self.commands.precede_with(self.document.pending.flush)
        self.simulator = Simulator(self.document, self)
        self.bar, self.notice = Bar(self.document, self.monitor, self.simulator, self.commands), Notice()
        self.filing = Filing(self.document, self.notice, self)
        self.launcher = Launcher(self.document, self.monitor, self.appearance, self)
        self.workspace = Workspace(
            self.document, self.monitor, self.lookout, self.simulator, self.commands, self.appearance.theme
        )
        self.welcome, self.canvas = Welcome(self.filing, self.appearance.theme), self.workspace.canvas
        self.editing = Editing(self.document, self.canvas, self.commands)
        self._provenance = ProvenanceExport(self.notice, self)
        self.simulating = Simulating(
            self.document, self.monitor, self.simulator, self.commands, self.workspace, self.notice
        )
        self.fitting, self._saving = (
            Fitting(self.document, self.notice, self),
            ResultSaving(self.simulator, self.notice, self),
        )
        self._pages, self._closes_after_run = QStackedWidget(), False
        self._arrange()
        self._bind_commands()
        self._bind_news()
        self.appearance.apply()
        self.commands.views.actions()[0].trigger()
        self._follow_file()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        may_leave = self.filing.may_still_leave if self._closes_after_run else self.filing.may_leave
        self._closes_after_run = False
        if not may_leave():
            return
        if self.monitor.is_live:
            answers = {
                "Leave It Running": _Role.AcceptRole,
                "Stop It": _Role.DestructiveRole,
                "Cancel": _Role.RejectRole,
            }
            answer = ask(self, "A run is going", "Stop the run, or let it go on without the window?", answers)
            if answer == "Stop It" and self.monitor.is_live:
                self._closes_after_run = True
                self.monitor.stop()
            if answer in ("", "Cancel") or self._closes_after_run:
                return
        self.simulator.forget()
        self.filing.keeper.close()
        event.accept()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        names = (url.toLocalFile().lower() for url in event.mimeData().urls()[:1])
        event.setAccepted(any(name.endswith((".wfsl", *IMPORTED_ENDINGS)) for name in names))

    def dropEvent(self, event: QDropEvent) -> None:
        self.filing.open(Path(event.mimeData().urls()[0].toLocalFile()))

    def _arrange(self) -> None:
        self.setCentralWidget(page := QWidget())
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.bar)
        column.addWidget(self.notice)
        column.addWidget(self._pages, stretch=1)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        self.canvas.offer(self.commands.zoom_out, self.commands.zoom_in, self.commands.fit, self.commands.legend)
        self.canvas.view.setAcceptDrops(False)
        self.canvas.prompts.may_use = self._may_use
        room = self.screen().availableSize()
        self.resize(min(1560, room.width()), min(920, room.height() - 30))

    def _bind_commands(self) -> None:
        commands, document, filing, view = self.commands, self.document, self.filing, self.canvas.view
        deeds: dict[QAction, Callable[[], object]] = {
            commands.new: filing.new,
            commands.open: filing.choose,
            commands.close: filing.close,
            commands.save: filing.save,
            commands.save_as: filing.save_as,
            commands.export: self._export,
            commands.copy_picture: self._copy_picture,
            commands.quit: self.close,
            commands.find: self._find,
            commands.enter: lambda: document.enter(document.chosen),
            commands.leave: document.leave,
            commands.zoom_in: lambda: view.zoom_by(_ZOOM_STEP),
            commands.zoom_out: lambda: view.zoom_by(1 / _ZOOM_STEP),
            commands.fit: view.fit,
            commands.run: self._run,
            commands.reuse: lambda: self._run(reuse=True, asks=False),
            commands.reuse_asking: lambda: self._run(reuse=True),
            commands.rehearse: self._rehearse,
            commands.stop: self.monitor.stop,
            commands.simulate: self._simulate,
            commands.save_report: self._saving.choose_report,
            commands.save_tables: self._saving.choose_tables,
            commands.fit_times: self._fit_times,
            commands.resume: self._resume,
            commands.policy: self.launcher.switch_policy,
            commands.sites: lambda: self.workspace.drawer.open("Sites"),
            commands.try_task: self._try_chosen,
            commands.keys: lambda: show_gestures(self),
        }
        deeds |= {action: partial(self._export_provenance, ending) for ending, action in commands.provenance.items()}
        for action, deed in deeds.items():
            action.triggered.connect(lambda *_, deed=deed: deed())
        commands.legend.toggled.connect(self.canvas.legend.setVisible)
        commands.gates.toggled.connect(self._show_gates)
        commands.views.triggered.connect(lambda action: self.workspace.show_view(action.text()))
        commands.themes.triggered.connect(lambda action: self.appearance.choose(action.data()))

    def _bind_news(self) -> None:
        document, workspace = self.document, self.workspace
        self.appearance.changed.connect(self._wear)
        for deed in (self.monitor.forget, self.notice.hide, self._follow_file, self.canvas.view.setFocus):
            document.opened.connect(deed)
        document.revised.connect(self.notice.hide)
        document.changed.connect(self._follow_file)
        self.filing.keeper.changed.connect(self._follow_file)
        self.filing.source_asked.connect(self._show_top_of_source)
        self.monitor.state_changed.connect(self._follow_run)
        self.launcher.policy_changed.connect(self._show_policy)
        self.lookout.sighted.connect(self._attach)
        workspace.inspector.trial_asked.connect(self._try_task)
        workspace.drawer.problems.chosen.connect(self._go_to_problem)
        self.monitor.versions_differ.connect(self._offer_ways_on)
        for signal in (document.failed, self.monitor.failed, self.launcher.refused):
            signal.connect(self.notice.warn)

    def _wear(self, theme: Theme) -> None:
        self.setStyleSheet(theme.style_sheet(font(13).families()[-1], QFontInfo(code_font()).family()))
        self.setWindowIcon(icon("workflow", theme.accent))
        for part in (self.commands, self.workspace, self.welcome, self.bar.destinations):
            part.wear(theme)
        for action in self.commands.themes.actions():
            action.setChecked(action.data() == self.appearance.choice)

    def _follow_file(self) -> None:
        commands, keeper = self.commands, self.filing.keeper
        is_open, is_drawn = self.document.draft is not None, self.document.sheet is not None
        name = keeper.file.name if keeper.file else "Untitled"
        self.setWindowTitle(f"{name}{'*' * keeper.is_modified} – wfdesigner" if is_open else "wfdesigner")
        self._pages.setCurrentWidget(self.workspace if is_open else self.welcome)
        self.bar.setVisible(is_open)
        if is_open and self.focusWidget() in (None, self.welcome.new, self.welcome.recent, self.welcome.samples):
            self.canvas.view.setFocus()
        self.lookout.watch(keeper.file if is_drawn else None)  # the picture comes first
        for action in (commands.close, commands.save, commands.save_as, *commands.views.actions()):
            action.setEnabled(is_open)
        for action in (
            commands.export,
            commands.copy_picture,
            commands.find,
            commands.legend,
            commands.fit,
            commands.zoom_in,
            commands.zoom_out,
            commands.simulate,
            commands.fit_times,
        ):
            action.setEnabled(is_drawn)
        for action in (commands.run, commands.reuse, commands.reuse_asking, commands.rehearse):
            action.setEnabled(is_drawn and not self.monitor.is_live)
        for action in commands.provenance.values():
            action.setEnabled(self.monitor.run is not None)
        commands.stop.setEnabled(self.monitor.state in ("starting", "running", "waiting", "interrupted"))
        commands.resume.setEnabled(self.monitor.state in ("waiting", "interrupted", "failed"))
        for action in (commands.policy, commands.sites, commands.destinations.menuAction()):
            action.setEnabled(is_open)

    def _show_policy(self) -> None:
        action, path = self.commands.policy, self.launcher.policy
        action.setIconText(plain_caption(path.name) if path else "")
        action.setToolTip(plain_tip(f"Runs take their repairs from {path} too. Click to do without it."))
        action.setChecked(path is not None)

    def _follow_run(self) -> None:
        self._follow_file()
        if self._closes_after_run and not self.monitor.is_live:
            self.close()
        elif self.monitor.status:
            self.lookout.look()
            self._tell_of_failure()
        elif (run := self.monitor.run) and (sheet := self.document.sheet) and sheet.place.workflow != run.workflow:
            self.document.go_to(Place(run.workflow))

    def _tell_of_failure(self) -> None:
        """The side panel speaks of what is selected, which is seldom what failed."""
        run, status = self.monitor.run, self.monitor.status
        if not (self.monitor.is_own and run and status and status.state == "failed" and status.fault):
            return
        if path := status.fault.task:
            *around, task = path.split("/")
            words = f"`{abridged(path)}` failed. Mend the cause and Resume, or edit the workflow and Run with Reuse."
            self.notice.warn(words, ("Show Why", partial(self._show_in_run, Place(run.workflow, tuple(around)), task)))
        else:
            self.notice.warn(f"the run failed: {status.fault.message}. Edit the workflow, and Run with Reuse.")

    def _show_in_run(self, place: Place, task: str) -> None:
        self.document.go_to(place, reveal=task)
        self.workspace.inspector.setCurrentWidget(self.workspace.inspector.status)

    def _has_taken_fields(self, doing: str) -> bool:
        self.notice.hide()
        self.document.pending.flush()
        if refusal := self.document.pending.refusal:
            self.notice.warn(f"{refusal}. Correct that field, or press Escape in it, before {doing}.")
        return not refusal

    def _may_launch(self) -> bool:
        """With errors it may, since the launcher then says why it does not."""
        if not self._has_taken_fields("running"):
            return False
        if self.document.check_now().has_errors:
            self.workspace.drawer.open("Problems")
            return True
        return self.filing.has_home("run it")

    def _rehearse(self) -> None:
        if self._may_launch():
            self.launcher.launch_with_stand_ins()

    def _simulate(self) -> None:
        if self._has_taken_fields("simulating"):
            self.simulating.start()

    def _fit_times(self) -> None:
        if self._has_taken_fields("fitting"):
            self.fitting.start()

    def _run(self, reuse: bool = False, asks: bool = True) -> None:
        if not self._may_launch():
            return
        earlier = self.monitor.run or next((listed.run for listed in self.lookout.runs.values()), None)
        self.launcher.launch(reuse, earlier if reuse else None, asks)

    def _resume(self) -> None:
        self.notice.hide()
        program, draft = self.monitor.program, self.document.draft
        if program and draft and program.trees[program.path].text != draft.text:
            self.notice.tell("A resumed run keeps the text that it began with. For your edits, use Run with Reuse.")
        self.monitor.resume(self.launcher.policy)

    def _offer_ways_on(self, cause: str) -> None:
        redo = "Redo What It Affects", lambda: self.monitor.resume(self.launcher.policy, "redo")
        keep = "Keep the Results", lambda: self.monitor.resume(self.launcher.policy, "keep")
        self.notice.warn(cause, redo, keep)

    def _try_chosen(self) -> None:
        sheet, key = self.document.sheet, self.document.chosen
        if sheet and isinstance(key, str) and (definition := sheet.draft.definition_at(sheet.place, key)):
            self._try_task(definition.layers[0])

    def _try_task(self, task: Task) -> None:
        if self._has_taken_fields("trying the task"):
            self.launcher.try_task(task)

    def _attach(self, run: "wfexec.Run") -> None:
        monitor = self.monitor
        if monitor.is_live or monitor.playhead.moment is not None:
            return
        if not (monitor.run and monitor.run.id == run.id and monitor.state == run.state()):
            monitor.watch(run)

    def _may_use(self, part: Part) -> bool:
        return part.path in (None, self.document.path) or self.filing.has_home("use the library")

    def _find(self) -> None:
        self.workspace.results.shrink()
        if not self.canvas.isVisible():
            self.commands.views.actions()[1].trigger()
        self.canvas.prompts.find()

    def _show_top_of_source(self) -> None:
        self.commands.views.actions()[1].trigger()
        self.workspace.source.go_to(0)

    def _show_gates(self, are_shown: bool) -> None:
        self.canvas.fit_next_picture()
        self.document.show_gates(are_shown)

    def _go_to_problem(self, problem: Problem) -> None:
        at = problem.location
        if not self.document.is_drawn and not self.workspace.source.isVisible():
            self.commands.views.actions()[1].trigger()
        self.document.go_to_text(at.path, at.start)
        if at.path == self.document.path and self.workspace.source.isVisible():
            self.workspace.source.go_to(at.start)

    def _copy_picture(self) -> None:
        if sheet := self.document.sheet:
            copy_picture(sheet.picture, self.workspace.markings)

    def _export_provenance(self, ending: str) -> None:
        if (run := self.monitor.run) and (path := self.document.path):
            self._provenance.choose(run, ending, path)

    def _export(self) -> None:
        if sheet := self.document.sheet:
            dialog = ExportDialog(sheet.picture, self.workspace.markings, sheet.draft.program, self)
            dialog.exported.connect(self.notice.tell)
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()
