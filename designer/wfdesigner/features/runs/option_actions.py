"""Defines the Run menu's options, which hold for every run that the tab starts."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from wfdesigner.commands import Commands, command
from wfdesigner.document.document import Document
from wfdesigner.document.run_choices import RunChoices
from wfdesigner.document.site_list import DEFAULT_SITE, SiteListModel
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.python_dialog import PythonDialog
from wfdesigner.widgets.basic import plain_caption, plain_tip

_LONGEST_CAPTION = 14


class RunOptionActions(QObject):
    def __init__(
        self, document: Document, run_list_watcher: RunListWatcher, commands: Commands, window: QWidget
    ) -> None:
        super().__init__(window)
        self._document = document
        self._choices = RunChoices.of(document)
        self._run_list_watcher = run_list_watcher
        self._commands = commands
        self._window = window
        run_list_watcher.changed.connect(self._follow_latest_run)
        self._choices.changed.connect(self._show_python)
        commands.register(self, document.opened, self._choices.changed)

    def _has_file(self) -> bool:
        return self._document.parsed is not None

    @command("Choose the Pyt&hon…", icon="python", enabled=_has_file, checked=lambda self: bool(self._choices.python))
    def choose_python(self) -> None:
        choices = self._choices
        is_local = SiteListModel.of(self._document).destination == DEFAULT_SITE
        dialog = PythonDialog(choices.python_as_written, choices.folder, is_local, self._window)
        dialog.accepted.connect(lambda: choices.choose_python(dialog.written))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    @command(
        "&Keep Going After a Failure",
        tip="After a failure, still run all that does not depend on it",
        enabled=_has_file,
        checked=lambda self: self._choices.keeps_going,
    )
    def toggle_keep_going(self) -> None:
        self._choices.keep_going(not self._choices.keeps_going)

    def _follow_latest_run(self) -> None:
        self._choices.note_python_of_latest_run(self._run_list_watcher.python_of_latest_run)

    def _show_python(self) -> None:
        action = self._commands[RunOptionActions.choose_python]
        name = self._choices.python_as_written.removesuffix("/bin/python")
        action.setIconText(plain_caption(name if len(name) <= _LONGEST_CAPTION else f"…{name[1 - _LONGEST_CAPTION :]}"))
        action.setToolTip(plain_tip(f"Runs use the Python of {self._choices.python}. Click to choose another."))
