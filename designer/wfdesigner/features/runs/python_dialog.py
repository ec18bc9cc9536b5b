"""Asks in which Python environment a file's runs are to take place."""

import os
import sys
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from wfdesigner.widgets.basic import add_to, hbox, plain_label, plain_tip, push_button, sentence, show_or_hide
from wfdesigner.widgets.input_dialogs import WIDTH, FormDialog
from wfdesigner.widgets.path_dialogs import ask_for_paths
from wfexec import internal_api
from wfsl.model.interpreters import interpreter_in

_OWN = "The Python of wfstudio itself"
_WHY = (
    "Python tasks run in this environment, and scripts find its programs first. It needs Python 3.9 or later, and "
    "nothing of wfstudio. A task or a site that names its own Python keeps that."
)


class PythonDialog(FormDialog):
    def __init__(self, written: str, folder: Path, must_be_here: bool, parent: QWidget) -> None:
        """Unless it `must_be_here`, the environment may be one that only another machine has."""
        super().__init__("Python for runs", "Use", parent)
        self._folder = folder
        self._must_be_here = must_be_here
        self._offered = ["", *internal_api.environments_near(folder)]
        self.environments = QListWidget()
        self.path = QLineEdit(written, placeholderText="or type the path of an environment or an interpreter")
        self.error = plain_label(role="error", wraps=True)
        self.setWindowTitle("Python for runs")
        self.environments.setAccessibleName("Environments")
        self.environments.addItems([_OWN, *self._offered[1:]])
        self.environments.item(0).setToolTip(plain_tip(sys.executable))
        self.environments.setFixedSize(WIDTH, min(220, 26 * len(self._offered) + 14))
        self.path.setAccessibleName("Path")
        for widget in (plain_label(_WHY, "quiet", wraps=True), self.environments, self._path_row(), self.error):
            self.add(widget)
        self._follow_path()
        self.environments.currentRowChanged.connect(self._take_row)
        self.environments.itemActivated.connect(self.accept)
        self.path.textChanged.connect(self._follow_path)
        self.path.setFocus()

    @property
    def written(self) -> str:
        """The choice as the workflow's file would name it, or empty text for the engine's own Python."""
        return self.path.text().strip()

    def accept(self) -> None:
        try:
            if self.written and self._must_be_here:
                internal_api.find_interpreter(interpreter_in(str(self._folder), self.written), os.environ)
        except internal_api.FaultError as error:
            # What follows the cause is advice for the command line.
            show_or_hide(self.error, sentence(error.fault.message.partition("; ")[0].partition(": ")[2]))
        else:
            super().accept()

    def _path_row(self) -> QWidget:
        widget = QWidget()
        row = hbox(widget, margins=(0, 0, 0, 0), spacing=6)
        add_to(row, self.path, stretch=self.path)
        for caption, kind in {"Folder…": "environment", "Program…": "interpreter"}.items():
            button = push_button(caption, partial(self._browse, kind))
            button.setAutoDefault(False)
            row.addWidget(button)
        return widget

    def _browse(self, kind: str) -> None:
        if paths := ask_for_paths(self, kind, self._folder):
            self.path.setText(paths[0])

    def _take_row(self, row: int) -> None:
        if row >= 0 and self._offered[row] != self.written:
            self.path.setText(self._offered[row])

    def _follow_path(self) -> None:
        self.error.hide()
        self.environments.setCurrentRow(self._offered.index(self.written) if self.written in self._offered else -1)
