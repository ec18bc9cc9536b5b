"""Defines the Run menu's commands that choose the store, delete runs from it, and save their outputs."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

import wfexec
from wfdesigner.background import BackgroundRunner
from wfdesigner.commands import Commands, command
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import ListedRun, RunListWatcher
from wfdesigner.features.runs.panels.run_list import RunListPanel
from wfdesigner.features.runs.result_actions import ResultActions
from wfdesigner.features.runs.store_dialog import StoreDialog
from wfdesigner.widgets.basic import one_off_menu
from wfdesigner.widgets.notice_bar import NoticeBar
from wfdesigner.widgets.standard_dialogs import ask
from wfexec import internal_api
from wfsl.problems import counted, listing
from wfsl.syntax.literals import format_size

_Role = QMessageBox.ButtonRole


class StoreActions(QObject):
    """Acts on the runs that are selected in the Runs tab, where the run on show is selected too."""

    tab_asked = Signal(str)  # the title of the drawer's tab that should open
    files_asked = Signal(object, str)  # the files that should be opened, and the store that has their runs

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
        self.form: StoreDialog | None = None
        self._follower = follower
        self._watcher = run_list_watcher
        self._run_list = run_list
        self._notice = notice
        self._commands = commands
        self._window = window
        self.result_actions = ResultActions(follower, run_list_watcher, run_list, notice, commands, window)
        run_list.customContextMenuRequested.connect(self._show_context_menu)
        run_list.delete_asked.connect(commands[StoreActions.delete_runs].trigger)
        commands.register(self, run_list.selected)

    def _finished_runs(self) -> list[ListedRun]:
        return [listed for listed in self._run_list.selected_runs if listed.state == "done"]

    @command("Save &Outputs…", tip="Copy the results of the selected runs to a folder", enabled=_finished_runs)
    def save_outputs(self) -> None:
        runs = [listed.run for listed in self._finished_runs()]
        if not (file := self._watcher.file):
            return
        if chosen := QFileDialog.getExistingDirectory(self._window, "Choose where the outputs go", str(file.parent)):
            folders = {run.id: Path(chosen, f"{file.stem}-{run.id}") for run in runs}
            work = partial(internal_api.save_outputs, file, self._watcher.store, folders)
            self._notice.tell("Copying the outputs…")
            BackgroundRunner(self).submit(work, lambda _: self._report_saved(list(folders.values())), self._fail)

    @command("De&lete Runs…", enabled=lambda self: self._run_list.selected_runs)
    def delete_runs(self) -> None:
        chosen = self._run_list.selected_runs
        file = self._watcher.file
        answers = {"Cancel": _Role.RejectRole, "Delete": _Role.DestructiveRole}
        if not file or ask(self._window, "Delete runs", _question_about(chosen), answers) != "Delete":
            return
        ids = [listed.run.id for listed in chosen]
        if self._follower.run and self._follower.run.id in ids:
            self._follower.forget()
        self._notice.tell("Deleting…")
        work = partial(internal_api.delete_runs, file, self._watcher.store, ids)
        BackgroundRunner(self).submit(work, self._report_deleted, self._fail)

    @command("Open a Sto&re…", tip="Keep and find this file's runs in another folder or database")
    def choose_store(self) -> None:
        self.form = StoreDialog(self._watcher.store, self._window)
        self.form.accepted.connect(partial(self._open_store, self.form))
        self.form.finished.connect(self.form.deleteLater)
        self.form.open()

    def use_store(self, store: str | None) -> None:
        if store != self._watcher.store:
            self._follower.forget()
            self._watcher.use_store(store)

    def _open_store(self, form: StoreDialog) -> None:
        self.use_store(form.store)
        file = self._watcher.file
        if file:
            self.tab_asked.emit("Runs")
        if not form.store or file in form.files:
            return
        open_files = partial(self.files_asked.emit, form.files, form.store)
        if not form.files:
            self._notice.tell("That store has no runs of any file on this computer. New runs from this tab go there.")
        elif file:
            names = listing((path.name for path in form.files), most=4)
            self._notice.tell(f"That store has no runs of this file yet, but of {names}.", ("Open Those", open_files))
        else:
            open_files()

    def _show_context_menu(self, pixel: QPoint) -> None:
        menu = one_off_menu(self._run_list)
        showing = (ResultActions.show_files, ResultActions.compare_runs, ResultActions.export_report)
        menu.addActions([self._commands[method] for method in showing])
        menu.addSeparator()
        methods = (StoreActions.save_outputs, StoreActions.delete_runs, StoreActions.choose_store)
        menu.addActions([self._commands[method] for method in methods])
        menu.popup(self._run_list.viewport().mapToGlobal(pixel))

    def _report_saved(self, folders: list[Path]) -> None:
        place = folders[0] if len(folders) == 1 else folders[0].parent
        show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(place))
        self._notice.tell(f"The outputs of {counted(len(folders), 'run')} are in {place}.", ("Show the Folder", show))

    def _report_deleted(self, result: "internal_api.CleaningResult") -> None:
        self._watcher.poll()
        text = f"Deleted {counted(len(result.removed), 'run')} and {format_size(result.freed)} of files."
        if result.kept:
            text += " Files that other runs use were kept."
        if result.spared:
            self._notice.warn("\n".join([text, *(f"Run {run} stays: {why}." for run, why in result.spared.items())]))
        else:
            self._notice.tell(text)

    def _fail(self, error: Exception) -> None:
        self._notice.warn(str(error) if isinstance(error, wfexec.Refusal) else f"that could not be done: {error!r}")


def _question_about(runs: list[ListedRun]) -> str:
    subject = f"run {runs[0].run.id}, with its journal and its files" if len(runs) == 1 else ""
    subject = subject or f"{len(runs):,} runs, with their journals and their files"
    unfinished = sum(listed.state in ("running", "waiting", "interrupted") for listed in runs)
    warning = f" {counted(unfinished, 'unfinished run')} will be stopped first." if unfinished else ""
    return f"Delete {subject}? This cannot be undone.{warning}"
