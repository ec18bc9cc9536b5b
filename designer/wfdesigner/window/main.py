"""The main window. It owns the document and the monitor, and joins them to the widgets and the commands."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMessageBox, QSplitter, QVBoxLayout, QWidget

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.printing import ExportError, export_sheet
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.look import Appearance, icon
from wfdesigner.panels.inspector import Inspector
from wfdesigner.panels.problems import Problems
from wfdesigner.running.monitor import Monitor
from wfdesigner.window.bar import Bar
from wfdesigner.window.commands import Commands
from wfdesigner.window.launcher import Launcher
from wfdesigner.window.notices import Notice, Welcome
from wfresources.themes import Theme
from wfsl.diagram.progress import Progress

_ZOOM_STEP = 1.25
_PICTURES = {"PNG image (*.png)": ".png", "SVG drawing (*.svg)": ".svg", "PDF document (*.pdf)": ".pdf"}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.appearance, self.document, self.monitor = Appearance(self), Document(self), Monitor(self)
        self.commands = Commands(self)
        self.launcher = Launcher(self.document, self.monitor, self.appearance, self)
        theme = self.appearance.theme
        self.bar, self.notice = Bar(self.document, self.monitor, self.commands), Notice()
        self.canvas, self.problems = Canvas(self.document, theme), Problems(self.document, theme)
        self.inspector = Inspector(self.document, self.monitor, theme)
        self._welcome = Welcome(self.commands.open)
        upper = _split(Qt.Orientation.Horizontal, self.canvas, self.inspector, 310)
        self._workspace = _split(Qt.Orientation.Vertical, upper, self.problems, 130)
        self._closes_after_run = False
        self._arrange()
        self._bind_commands()
        self._bind_news()
        self.appearance.apply()
        self._follow_document()

    def open(self, path: Path) -> None:
        self.notice.hide()
        self.document.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.monitor.is_live:
            return
        box = QMessageBox(
            QMessageBox.Icon.NoIcon, "A run is going", "Stop the run, or let it go on without the window?"
        )
        box.setParent(self, Qt.WindowType.Dialog)
        stop = box.addButton("Stop It", QMessageBox.ButtonRole.DestructiveRole)
        leave = box.addButton("Leave It Running", QMessageBox.ButtonRole.AcceptRole)
        box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
        box.exec()
        if box.clickedButton() is stop and self.monitor.is_live:
            self._closes_after_run = True
            self.monitor.stop()
            event.ignore()
        else:
            event.setAccepted(box.clickedButton() in (stop, leave))

    def _arrange(self) -> None:
        self.setCentralWidget(page := QWidget())
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.bar)
        column.addWidget(self.notice)
        column.addWidget(self._welcome, stretch=1)
        column.addWidget(self._workspace, stretch=1)
        self.canvas.offer(self.commands.zoom_out, self.commands.zoom_in, self.commands.fit, self.commands.legend)
        room = self.screen().availableSize() * 0.92
        self.resize(min(1480, room.width()), min(860, room.height()))

    def _bind_commands(self) -> None:
        commands, document, view = self.commands, self.document, self.canvas.view
        deeds = {
            commands.open: self._choose_file,
            commands.reload: self._reload,
            commands.export: self._export,
            commands.quit: self.close,
            commands.find: self.canvas.finder.begin,
            commands.enter: lambda: document.enter(document.selection),
            commands.leave: document.leave,
            commands.zoom_in: lambda: view.zoom_by(_ZOOM_STEP),
            commands.zoom_out: lambda: view.zoom_by(1 / _ZOOM_STEP),
            commands.fit: view.fit,
            commands.run: self.launcher.launch,
            commands.stop: self.monitor.stop,
        }
        for action, deed in deeds.items():
            action.triggered.connect(deed)
        commands.run.triggered.connect(self.notice.hide)
        commands.legend.toggled.connect(self.canvas.legend.setVisible)
        commands.workflows.aboutToShow.connect(self._list_workflows)
        commands.themes.triggered.connect(lambda action: self.appearance.choose(action.data()))

    def _bind_news(self) -> None:
        self.appearance.changed.connect(self._wear)
        self.document.opened.connect(self.monitor.forget)
        self.document.opened.connect(self.canvas.view.setFocus)
        self.document.changed.connect(self._follow_document)
        self.document.selected.connect(self._enable_commands)
        self.monitor.progressed.connect(self._colour_canvas)
        self.monitor.state_changed.connect(self._follow_run)
        for signal in (self.document.failed, self.monitor.failed, self.launcher.refused):
            signal.connect(self.notice.say)

    def _wear(self, theme: Theme) -> None:
        self.setStyleSheet(theme.style_sheet)
        self.setWindowIcon(icon("workflow", theme.accent))
        for part in (self.commands, self.canvas, self.inspector, self.problems):
            part.wear(theme)
        for action in self.commands.themes.actions():
            action.setChecked(action.data() == self.appearance.choice)

    def _follow_document(self) -> None:
        path = self.document.path
        self.setWindowTitle(f"{path.name} – wfdesigner" if path else "wfdesigner")
        self._welcome.setVisible(path is None)
        self._workspace.setVisible(path is not None)
        self._colour_canvas()
        self._enable_commands()

    def _follow_run(self) -> None:
        self._enable_commands()
        if self._closes_after_run and not self.monitor.is_live:
            self.close()
        elif self.monitor.status:
            self.document.select(None)  # which puts the run's outputs or fault in the side panel

    def _progress(self) -> dict[str, Progress]:
        sheet = self.document.sheet
        return self.monitor.progress if sheet and sheet.place.workflow == self.monitor.workflow else {}

    def _colour_canvas(self) -> None:
        self.canvas.show_progress(self._progress())

    def _enable_commands(self) -> None:
        commands, document, sheet = self.commands, self.document, self.document.sheet
        for action in commands.need_a_picture:
            action.setEnabled(sheet is not None)
        commands.reload.setEnabled(document.path is not None)
        commands.workflows.setEnabled(bool(document.draft and document.draft.program.workflows))
        commands.enter.setEnabled(document.can_enter(document.selection))
        commands.leave.setEnabled(bool(sheet and sheet.place.tasks))
        commands.run.setEnabled(sheet is not None and not self.monitor.is_live)
        commands.stop.setEnabled(self.monitor.state in ("starting", "running"))

    def _list_workflows(self) -> None:
        menu, draft, sheet = self.commands.workflows, self.document.draft, self.document.sheet
        menu.clear()
        for name in draft.program.workflows if draft else ():
            action = menu.addAction(name, partial(self.document.go_to, Place(name)))
            action.setCheckable(True)
            action.setChecked(bool(sheet and sheet.place.workflow == name))

    def _reload(self) -> None:
        if self.document.path:
            self.open(self.document.path)

    def _choose_file(self) -> None:
        folder = self.document.path.parent if self.document.path else Path.cwd()
        chosen, _ = QFileDialog.getOpenFileName(
            self, "Open a workflow", str(folder), "Workflows (*.wfsl);;All files (*)"
        )
        if chosen:
            self.open(Path(chosen))

    def _export(self) -> None:
        if (path := self.document.path) is None or (sheet := self.document.sheet) is None:
            return
        dialog = QFileDialog(self, "Export the picture", str(path.with_suffix(".png")), ";;".join(_PICTURES))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(_PICTURES[kind]))
        if dialog.exec():
            try:
                export_sheet(sheet, self._progress(), Path(dialog.selectedFiles()[0]))
            except ExportError as error:
                self.notice.say(str(error))


def _split(orientation: Qt.Orientation, main: QWidget, side: QWidget, side_size: int) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    splitter.addWidget(main)
    splitter.addWidget(side)
    splitter.setStretchFactor(0, 1)
    splitter.setSizes([side_size, side_size])
    return splitter
