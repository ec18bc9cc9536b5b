"""The way from real runs to an edit of `takes` and `fails`."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

import wfexec
from wfdesigner.background import Background
from wfdesigner.document.document import Document
from wfdesigner.panels.fits import FitsForm
from wfdesigner.window.notices import Notice
from wfsl import InvalidWorkflow
from wfsl.problems import counted
from wfsl.syntax.splice import difference

_NOTHING = "There is nothing to fit yet. Run the workflow for real first: stand-ins and reused results do not count."


class Fitting(QObject):
    def __init__(self, document: Document, notice: Notice, window: QWidget) -> None:
        super().__init__(window)
        self.form: FitsForm | None = None
        self._document, self._notice, self._window = document, notice, window
        self._reading = Background(self)
        document.opened.connect(self._reading.drop)

    def start(self) -> None:
        if (path := self._document.path) and self.form is None:
            self._notice.tell("Reading the runs…")
            self._reading.ask(partial(wfexec.fit, path, text=self._document.text), self._offer, self._fail)

    def _offer(self, fits: "list[wfexec.Fit]") -> None:
        self._notice.hide()
        if not fits:
            self._notice.tell(_NOTHING)
        elif draft := self._document.draft:
            self.form = FitsForm(draft.program, fits, self._window)
            self.form.finished.connect(self._conclude)
            self.form.open()

    def _conclude(self, is_accepted: int) -> None:
        form, self.form, document = self.form, None, self._document
        if form is None:
            return
        form.deleteLater()
        if not (is_accepted and document.path):
            return
        try:
            fitted = wfexec.apply_fits(document.text, document.path, form.ticked)
        except wfexec.Refusal as refusal:
            self._fail(refusal)
            return
        if fitted == document.text:
            self._notice.tell("The workflow matches its runs already.")
        else:
            document.retype(difference(document.text, fitted), is_by_key=False)
            self._notice.tell(f"Fitted {counted(len(form.ticked), 'task')} to the real runs.", ("Undo", document.undo))

    def _fail(self, error: Exception) -> None:
        is_explained = isinstance(error, wfexec.Refusal | InvalidWorkflow)
        self._notice.warn(str(error) if is_explained else f"the runs could not be read: {error!r}")
