"""Defines the commands that show a run's result files, compare two runs, and export a run's report."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

import wfexec
from wfdesigner.background import BackgroundRunner
from wfdesigner.commands import Commands, command
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.panels.result_files import ResultFilesDialog
from wfdesigner.features.runs.panels.run_list import RunListPanel
from wfdesigner.widgets.notice_bar import NoticeBar
from wfdesigner.widgets.standard_dialogs import ask_where_to_save
from wfexec import internal_api


class ResultActions(QObject):
    def __init__(
        self,
        follower: RunFollower,
        run_list_watcher: RunListWatcher,
        run_list: RunListPanel,
        notice: NoticeBar,
        commands: Commands,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self.files: ResultFilesDialog | None = None
        self._follower = follower
        self._watcher = run_list_watcher
        self._run_list = run_list
        self._notice = notice
        self._window = window
        self._comparison_runner = BackgroundRunner(self)
        commands.register(self, run_list.selected, follower.state_changed)

    def _has_run(self) -> bool:
        return self._follower.run is not None

    def _runs_to_compare(self) -> "tuple[wfexec.Run, wfexec.Run] | None":
        """Returns the two selected runs, or one and the run before it, or else the latest two. The older is first."""
        runs = [listed.run for listed in self._run_list.selected_runs]
        if len(runs) < 2:
            newest_first = [listed.run for listed in self._watcher.runs.values()]
            runs = [run for run in newest_first if not runs or run.started <= runs[0].started][:2]
        if len(runs) != 2:
            return None
        older, newer = sorted(runs, key=lambda run: run.started)
        return older, newer

    @command("Show Result &Files", tip="Show the run's results as a tree, and open them", enabled=_has_run)
    def show_files(self) -> None:
        if self.files is None:
            self.files = ResultFilesDialog(self._follower, self._run_list.theme, self._window)
            self._run_list.theme_changed.connect(self.files.set_theme)
        self.files.show()
        self.files.raise_()
        self.files.activateWindow()

    @command("&Compare Runs", tip="Compare two selected runs, or one with the run before it", enabled=_runs_to_compare)
    def compare_runs(self) -> None:
        from wfdesigner.features.diff.run_dialog import RunDiffDialog  # only now, to keep it out of the start-up

        if runs := self._runs_to_compare():
            self._comparison_runner.submit(
                lambda: internal_api.compare_runs(*map(internal_api.stored_run_of, runs)),
                lambda comparison: RunDiffDialog(comparison, self._run_list.theme, self._window).show(),
                self._fail,
            )

    @command("Export Run Repor&t…", tip="Save the run as one page for a browser", enabled=_has_run)
    def export_report(self) -> None:
        if (run := self._follower.run) is None:
            return
        store = self._watcher.store
        file = self._watcher.file
        name = f"{file.stem if file else run.workflow}-{run.id}.html"
        proposal = file.with_name(name) if file else Path(name)
        path = ask_where_to_save(self._window, "Export the run's report", proposal, "Web page (*.html)", "html")
        if path is None:
            return

        def write() -> None:
            page = internal_api.run_report(internal_api.stored_run_of(run))
            internal_api.save_export(path, page, run.program(), store, run.id)

        def report(_: None) -> None:
            show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
            self._notice.tell(f"The report of run {run.id} is in {path}.", ("Open It", show))

        self._notice.tell(f"Writing {path}…")
        BackgroundRunner(self).submit(write, report, self._fail)  # one each, so that no export displaces another

    def _fail(self, error: Exception) -> None:
        self._notice.warn(str(error) if isinstance(error, wfexec.Refusal) else f"that could not be done: {error!r}")
