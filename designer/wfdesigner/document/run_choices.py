"""Holds what the user has chosen for a file's runs: their Python interpreter, and whether they keep going."""

import os
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from wfdesigner.document.document import Document
from wfsl.model.interpreters import interpreter_in, is_program_name

_LEVELS_UP = 2  # an environment further above the file is shown by its whole path


class RunChoices(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.keeps_going = False
        self._document = document
        self._chosen_python: str | None = None
        self._python_of_latest_run = ""
        document.opened.connect(self._reset)

    @staticmethod
    def of(document: Document) -> "RunChoices":
        """Returns the document's one set of choices, which all panels share."""
        return document.findChild(RunChoices) or RunChoices(document)

    @property
    def folder(self) -> Path:
        return (self._document.path or Path.cwd() / "file").parent

    @property
    def python(self) -> str:
        """The interpreter of the tasks and sites that name none, or empty text for the engine's own.

        Until the user chooses, it is that of the latest run, since another one would make that run's results stale.
        """
        return self._python_of_latest_run if self._chosen_python is None else self._chosen_python

    @property
    def python_as_written(self) -> str:
        """The interpreter as the workflow's file would name it."""
        path = Path(self.python)
        if not (path.is_absolute() and any(map(path.is_relative_to, [self.folder, *self.folder.parents[:_LEVELS_UP]]))):
            return self.python
        relative = Path(os.path.relpath(path, self.folder)).as_posix()
        return f"./{relative}" if is_program_name(relative) else relative

    def choose_python(self, written: str) -> None:
        """Chooses an environment or an interpreter. A relative path starts from the workflow's folder."""
        self._chosen_python = interpreter_in(str(self.folder), written)
        self.changed.emit()

    def note_python_of_latest_run(self, python: str) -> None:
        if python != self._python_of_latest_run:
            self._python_of_latest_run = python
            self.changed.emit()

    def keep_going(self, keeps_going: bool) -> None:
        self.keeps_going = keeps_going
        self.changed.emit()

    def _reset(self) -> None:
        self.keeps_going = False
        self._chosen_python = None
        self.changed.emit()
