"""The way from F5 to a run: read the file again, ask for the inputs, start."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from wfdesigner.document.document import Document
from wfdesigner.look import Appearance
from wfdesigner.panels.inputs import InputsForm
from wfdesigner.running.monitor import Monitor


class Launcher(QObject):
    refused = Signal(str)

    def __init__(self, document: Document, monitor: Monitor, appearance: Appearance, window: QWidget) -> None:
        super().__init__(window)
        self.form: InputsForm | None = None
        self._document, self._monitor, self._appearance, self._window = document, monitor, appearance, window
        self._answers: dict[str, dict[str, list[str]]] = {}  # by workflow, from its last run
        document.opened.connect(self._forget_answers)

    def launch(self) -> None:
        """The engine runs what is on disk, so the canvas has to show that."""
        if self._document.path:
            self._document.open(self._document.path, then=self._ask)

    def _forget_answers(self) -> None:
        self._answers.clear()

    def _ask(self) -> None:
        draft, sheet = self._document.draft, self._document.sheet
        if draft is None or sheet is None or self.form or self._monitor.is_live:
            return
        program, name = draft.program, sheet.place.workflow
        if draft.has_errors:
            self.refused.emit("This workflow cannot run until the errors below are put right.")
        elif program.workflows[name].inputs:
            self.form = InputsForm(program, program.workflows[name], self._appearance.theme, self._window)
            self.form.recall(self._answers.get(name, {}))
            self.form.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.form.finished.connect(self._conclude)
            self.form.open()
        else:
            self._monitor.start(program.path, name, {})

    def _conclude(self, is_accepted: int) -> None:
        form, self.form = self.form, None
        if is_accepted and form and (path := self._document.path) and (sheet := self._document.sheet):
            self._answers[sheet.place.workflow] = form.answers()
            self._monitor.start(path, sheet.place.workflow, form.values)
