"""A tab holds one file. It creates the document, the panels and the commands for that file, and connects them."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenuBar, QStackedWidget, QWidget

from wfdesigner.app.diagram_actions import DiagramActions
from wfdesigner.app.edit_actions import EditActions
from wfdesigner.app.export_actions import ExportActions
from wfdesigner.app.file_actions import FileActions
from wfdesigner.app.help_actions import HelpActions
from wfdesigner.app.log import Log
from wfdesigner.app.menus import create_menus
from wfdesigner.app.tab_actions import TabActions
from wfdesigner.app.toolbar import Toolbar
from wfdesigner.app.view_actions import ViewActions
from wfdesigner.app.welcome_page import WelcomePage
from wfdesigner.app.workspace import Workspace
from wfdesigner.commands import Commands
from wfdesigner.document.document import Document
from wfdesigner.editing.palette_items import PaletteItem
from wfdesigner.features.composition.actions import CompositionActions
from wfdesigner.features.debugger.actions import DebuggerActions
from wfdesigner.features.debugger.debugger import DebuggerController
from wfdesigner.features.debugger.marks import DebuggerMarks
from wfdesigner.features.debugger.panel import DebuggerPanel
from wfdesigner.features.diff.actions import DiffActions
from wfdesigner.features.runs.actions import RunActions
from wfdesigner.features.runs.launcher import RunLauncher
from wfdesigner.features.runs.model.own_runs import OwnRuns
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.option_actions import RunOptionActions
from wfdesigner.features.runs.store_actions import StoreActions
from wfdesigner.features.simulation.actions import SimulationActions
from wfdesigner.features.simulation.model.simulator import Simulator
from wfdesigner.features.sites.actions import SiteActions
from wfdesigner.features.task_grid.actions import TaskGridActions
from wfdesigner.widgets.basic import add_to, vbox
from wfdesigner.widgets.notice_bar import NoticeBar
from wfdesigner.widgets.style import Appearance
from wfresources.themes import Theme

_ROOM_FOR_BOTH = 760  # in a lower tab, the results would leave the animation too small to read


class FileTab(QWidget):
    """Shows the welcome page until a file is opened in it. Tabs share nothing but the theme and the log."""

    changed = Signal()  # the file, its store, or whether it has unsaved edits

    def __init__(self, appearance: Appearance, log: Log, menu_bar: QMenuBar, parent: QWidget) -> None:
        super().__init__(parent)
        self.document = Document(self)
        self.follower = RunFollower(self)
        self.own_runs = OwnRuns(self.follower)
        self.run_list_watcher = RunListWatcher(self)
        self.commands = Commands(self.document.pending.flush, self)
        self.simulator = Simulator(self.document, self)
        self.notice = NoticeBar()
        self.file_actions = FileActions(self.document, self.notice, self.commands, self)
        self.file_manager = self.file_actions.file_manager
        self.tab_actions = TabActions(self.commands, self)
        self.site_actions = SiteActions(self.document, self.commands, menu_bar)
        self.menus = create_menus(menu_bar, self.commands, self.site_actions.run_on_menu)
        self.toolbar = Toolbar(
            self.document, self.follower, self.simulator, self.commands, self.site_actions.run_on_menu
        )
        self.launcher = RunLauncher(self.document, self.follower, self.run_list_watcher, appearance, self)
        self.workspace = Workspace(
            self.document, self.follower, self.run_list_watcher, self.simulator, self.commands, appearance.theme
        )
        self.welcome = WelcomePage(self.file_actions, appearance.theme)
        self.canvas = self.workspace.canvas
        self.edit_actions = EditActions(self.document, self.canvas, self.commands)
        self.diagram_actions = DiagramActions(self.document, self.canvas, self.commands)
        self.task_grid_actions = TaskGridActions(self.document, self.commands)
        self.diff_actions = DiffActions(self.document, appearance, self.commands, self)
        self.view_actions = ViewActions(self.document, self.workspace, appearance, self.commands)
        self.export_actions = ExportActions(self.document, self.workspace, self.notice, self.commands, self)
        self.help_actions = HelpActions(
            self.document, self.canvas.legend, log, self.notice, self.commands, self.menus, self
        )
        self.composition_actions = CompositionActions(self.document, self.commands)
        self.simulation_actions = SimulationActions(
            self.document, self.follower, self.run_list_watcher, self.simulator, self.notice, self.commands, self
        )
        self.run_actions = RunActions(
            self.document,
            self.follower,
            self.run_list_watcher,
            self.launcher,
            self.file_actions.ensure_saved,
            self.notice,
            self.commands,
            self,
        )
        self.run_option_actions = RunOptionActions(self.document, self.run_list_watcher, self.commands, self)
        self.store_actions = StoreActions(
            self.follower, self.run_list_watcher, self.workspace.drawer.runs, self.notice, self.commands, self
        )
        self.debugger = DebuggerController(self.document, self.follower, self.simulator, self)
        self.debugger_actions = DebuggerActions(self.document, self.debugger, self.run_actions, self.commands)
        self.debugger_panel = DebuggerPanel(self.document, self.debugger, self.commands)
        self.debugger_marks = DebuggerMarks(self.document, self.debugger, self.canvas)
        self._pages = QStackedWidget()
        self._blank_page = QWidget()
        self._arrange()
        self._connect_parts()
        for part in (self.site_actions, self.site_actions.run_on_menu, *self.menus):  # the menu bar owns them
            self.destroyed.connect(part.deleteLater)
        appearance.changed.connect(self._set_theme)
        self._set_theme(appearance.theme)
        self.workspace.show_view("Canvas")
        self._show_file_state()

    @property
    def is_empty(self) -> bool:
        return self.document.parsed is None and not self.file_manager.is_opening

    def close_file(self) -> None:
        """Closes the file without asking, and discards any unsaved edits. Its runs go on."""
        self.simulator.forget()
        self.own_runs.forget()
        self.file_manager.close()

    def showEvent(self, event: QShowEvent) -> None:
        self.run_list_watcher.set_active(True)
        self.file_manager.check_disk_soon()  # a change on disk is asked about only while the tab is in front

    def hideEvent(self, event: QHideEvent) -> None:
        self.run_list_watcher.set_active(False)

    def _arrange(self) -> None:
        column = vbox(self, margins=(0, 0, 0, 0), spacing=0)
        add_to(column, self.toolbar, self.notice, self._pages, stretch=self._pages)
        for page in (self.welcome, self._blank_page, self.workspace):
            self._pages.addWidget(page)
        self.workspace.drawer.add_page("Debugger", self.debugger_panel)
        floating = (ViewActions.zoom_out, ViewActions.zoom_in, ViewActions.fit, HelpActions.toggle_legend)
        self.canvas.add_buttons(*(self.commands[method] for method in floating))
        self.canvas.view.setAcceptDrops(False)
        self.canvas.prompts.may_use = self._may_use

    def _connect_parts(self) -> None:
        document = self.document
        workspace = self.workspace
        inspector = workspace.inspector
        for callback in (self.notice.hide, self._show_file_state, self.canvas.view.setFocus):
            document.opened.connect(callback)
        document.revised.connect(self.notice.hide)
        document.changed.connect(self._show_file_state)
        document.failed.connect(self.notice.warn)
        self.file_manager.changed.connect(self._show_file_state)
        self.file_manager.changed.connect(lambda: self.simulator.history.use_file(self.file_manager.file))
        self.file_actions.source_asked.connect(self.view_actions.show_top_of_source)
        self.own_runs.failed.connect(self.notice.warn)
        self.run_list_watcher.store_changed.connect(self.changed)
        for actions in (self.run_actions, self.store_actions, self.simulation_actions, self.site_actions):
            actions.tab_asked.connect(workspace.drawer.open)
        self.debugger_actions.tab_asked.connect(workspace.drawer.open)
        self.run_actions.status_asked.connect(lambda: inspector.setCurrentWidget(inspector.status))
        self.run_actions.simulation_asked.connect(self.simulation_actions.simulate)
        self.simulation_actions.room_changing.connect(self.canvas.keep_whole_in_view)
        self.simulation_actions.layer_shown.connect(workspace.results.shrink)
        self.simulation_actions.layer_shown.connect(self._make_room_for_animation)
        inspector.trial_asked.connect(self.run_actions.try_task)
        self.canvas.view.escaped.connect(self.composition_actions.suggester.close)

    def _make_room_for_animation(self) -> None:
        if self.simulator.layer == "animation" and self.height() < _ROOM_FOR_BOTH:
            self.workspace.drawer.shut()

    def _set_theme(self, theme: Theme) -> None:
        for widget in (self.commands, self.workspace, self.welcome, self.toolbar, self.debugger_panel):
            widget.set_theme(theme)

    def _show_file_state(self) -> None:
        is_open = self.document.parsed is not None
        is_drawn = self.document.page is not None
        self._pages.setCurrentWidget(self.workspace if is_open else self.welcome if self.is_empty else self._blank_page)
        self.toolbar.setVisible(is_open)
        if is_open and self.focusWidget() in (None, self.welcome.new, self.welcome.recent, self.welcome.samples):
            self.canvas.view.setFocus()
        self.run_list_watcher.watch(self.file_manager.file if is_drawn else None)  # the picture comes first
        self.changed.emit()

    def _may_use(self, item: PaletteItem) -> bool:
        return item.path in (None, self.document.path) or self.file_actions.ensure_saved("use the library")
