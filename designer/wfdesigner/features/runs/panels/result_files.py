"""Shows the results of the run on show as the tree that `--out` would deliver, and opens its files."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from wfdesigner.background import BackgroundRunner, Throttle
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.widgets.basic import add_to, hbox, plain_label, plain_tip, push_button, sentence, show_or_hide, vbox
from wfdesigner.widgets.style import icon
from wfexec import internal_api
from wfresources.themes import Theme
from wfsl.problems import counted

_COLUMNS = {"Name": 330, "Size": 100, "Made by": 0}
_REFRESH_MS = 1_000
_FILES_OPENED = 40  # a tree with no more files than this begins with every folder open


class _Row(QTreeWidgetItem):
    """A file, or a folder whose rows are made only when it is opened, since a run may have very many results."""

    def __init__(self, path: str, files: "list[internal_api.TreeFile]", theme: Theme) -> None:
        self.path = path
        self.file = files[0] if files[0].name == path else None
        self.unshown = [] if self.file else files
        size = internal_api.format_file_size(self.file.size if self.file else sum(file.size or 0 for file in files))
        name = path.rpartition("/")[2]
        super().__init__([name, size, self.file.task if self.file else ""])
        self.setIcon(0, icon("file" if self.file else "open", theme.quiet_text))
        self.setToolTip(0, plain_tip(self.file.source if self.file else counted(len(files), "file")))
        if self.unshown:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class ResultFilesDialog(QDialog):
    """Stays open beside the window, and follows the run on show as its results come."""

    def __init__(self, follower: RunFollower, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Result files")
        self.resize(680, 480)
        self._follower = follower
        self._theme = theme
        self._results: internal_api.ResultTree | None = None
        self._is_open: dict[str, bool] = {}  # by path, the folders that have been opened or shut
        self._reader = BackgroundRunner(self)
        self._checker = BackgroundRunner(self)
        self._throttle = Throttle(self, _REFRESH_MS, self._refresh_if_idle)
        self.summary = plain_label(wraps=True)
        self.problem = plain_label(role="error", wraps=True)
        self.tree = QTreeWidget()
        self._file_buttons = [
            push_button("Open", self._open_current),
            push_button("Show Its Folder", self._show_folder),
            push_button("Copy Path", self._copy_path),
        ]
        self._arrange()
        self.tree.itemExpanded.connect(self._expand)
        self.tree.itemCollapsed.connect(lambda row: self._is_open.update({row.path: False}))
        self.tree.itemActivated.connect(self._open_current)
        self.tree.currentItemChanged.connect(self._enable_buttons)
        follower.state_changed.connect(self._refresh)
        follower.recorded.connect(self._throttle.request)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _arrange(self) -> None:
        self.tree.setAccessibleName("Result files")
        self.tree.setHeaderLabels(list(_COLUMNS))
        self.tree.setUniformRowHeights(True)
        for column, width in enumerate(list(_COLUMNS.values())[:-1]):
            self.tree.setColumnWidth(column, width)
        close = push_button("Close", self.close)
        for button in (*self._file_buttons, close):
            button.setAutoDefault(False)  # Enter opens the file, and must not push a button as well
        foot = hbox()
        add_to(foot, *self._file_buttons)
        foot.addStretch()
        foot.addWidget(close)
        add_to(vbox(self), self.summary, self.tree, self.problem, foot, stretch=self.tree)
        self.problem.hide()
        self._enable_buttons()

    def _refresh_if_idle(self) -> None:
        """Lets a slow reading finish, whose result a newer request would discard."""
        if self._reader.is_busy:
            self._throttle.request()
        else:
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        run = self._follower.run
        if run is None or (self._results and self._results.run != run.id):
            self._reader.cancel()
            self._results = None
            self._is_open.clear()
            self.problem.hide()
            self._fill()
        if run is None:
            self.summary.setText("No run is on show. Start one, or choose one in the Runs tab.")
            return
        if self._results is None:
            self.summary.setText(f"Reading run {run.id}…")
        self._reader.submit(lambda: internal_api.result_tree(internal_api.stored_run_of(run)), self._show, self._fail)

    def _show(self, results: "internal_api.ResultTree") -> None:
        size = internal_api.format_file_size(sum(file.size or 0 for file in results.files))
        contents = f"{counted(len(results.files), 'file')}, {size}" if results.files else "no files"
        if results.is_complete:
            text = f"Run {results.run} has given {contents}."
        else:
            text = f"Incomplete: run {results.run} is not done, and has given {contents} so far."
        stand_ins = self._follower.stand_in_info
        self.summary.setText(f"{text} {stand_ins.description}" if stand_ins else text)
        is_same = self._results is not None and self._results.files == results.files
        self._results = results
        if not is_same:
            self._fill()

    def _fill(self) -> None:
        """Makes the rows anew, and keeps the open folders, the current row and the place on the page."""
        current = self.tree.currentItem()
        current_path = current.path if isinstance(current, _Row) else None
        scrolled = self.tree.verticalScrollBar().value()
        self.tree.clear()
        files = self._results.files if self._results else []
        rows = list(self._rows_for("", files))
        self.tree.addTopLevelItems(list(rows))
        for row in rows:
            if row.unshown and self._is_open.get(row.path, len(files) <= _FILES_OPENED):
                rows += self._expand(row)
                row.setExpanded(True)
            if row.path == current_path:
                self.tree.setCurrentItem(row)
        self.tree.doItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)

    def _expand(self, folder: _Row) -> list[_Row]:
        self._is_open[folder.path] = True
        rows = list(self._rows_for(f"{folder.path}/", folder.unshown))
        folder.unshown = []
        folder.addChildren(list(rows))
        return rows

    def _rows_for(self, prefix: str, files: "list[internal_api.TreeFile]") -> Iterator[_Row]:
        by_name: dict[str, list[internal_api.TreeFile]] = {}
        for file in files:
            by_name.setdefault(file.name.removeprefix(prefix).partition("/")[0], []).append(file)
        return (_Row(prefix + name, inner, self._theme) for name, inner in by_name.items())

    def _current_file(self) -> "internal_api.TreeFile | None":
        row = self.tree.currentItem()
        return row.file if isinstance(row, _Row) else None

    def _enable_buttons(self) -> None:
        for button in self._file_buttons:
            button.setEnabled(self._current_file() is not None)

    def _open_current(self) -> None:
        """Opens a file only if it still is what its task made."""
        if (file := self._current_file()) is None or (results := self._results) is None:
            return

        def open_unless(has_changed: bool) -> None:
            if not Path(file.source).exists():
                show_or_hide(self.problem, f"{file.name} is gone from the store. Run the workflow again to make it.")
            elif has_changed:
                show_or_hide(self.problem, f"{file.name} has been changed since it was made, so it is not the result.")
            else:
                self._open(Path(file.source))

        self._checker.submit(lambda: results.has_changed(file), open_unless, self._fail)

    def _show_folder(self) -> None:
        if file := self._current_file():
            self._open(Path(file.source).parent)

    def _open(self, path: Path) -> None:
        is_opened = QDesktopServices.openUrl(QUrl.fromLocalFile(path))
        show_or_hide(self.problem, "" if is_opened else f"No program on this computer opens {path}.")

    def _copy_path(self) -> None:
        if file := self._current_file():
            QGuiApplication.clipboard().setText(file.source)

    def _fail(self, error: Exception) -> None:
        show_or_hide(self.problem, sentence(str(error)))
