"""Explores the workflow's states whenever the text has no errors and has been left alone for a moment."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

import wfexec
from wfdesigner.background import Background
from wfdesigner.document.document import Document

_AFTER_MS, _SECONDS = 500, 5


class Prover(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.verdict: wfexec.Soundness | None = None  # of today's text
        self._document, self._searching = document, Background(self)
        self._wanted: list[bool] = []  # emptied to stop the search that holds it
        self._timer = QTimer(self, singleShot=True, interval=_AFTER_MS)
        self._timer.timeout.connect(self._search)
        document.revised.connect(self._forget)
        document.checked.connect(self._timer.start)

    @property
    def flaws(self) -> "list[wfexec.Flaw]":
        """Without the dead tasks that the checker has named already."""
        named = {problem.location for problem in self._document.findings.problems if problem.code == "unreachable-task"}
        return [flaw for flaw in self.verdict.flaws if flaw.problem.location not in named] if self.verdict else []

    def _forget(self) -> None:
        self._timer.stop()
        self._wanted.clear()
        self._searching.drop()
        if self.verdict:
            self.verdict = None
            self.changed.emit()

    def _search(self) -> None:
        draft, findings = self._document.draft, self._document.findings
        if draft and findings.program is draft.program and draft.program.main and not findings.has_errors:
            self._wanted.clear()
            self._wanted = wanted = [True]
            work = partial(wfexec.check_soundness, draft.program, seconds=_SECONDS, is_wanted=lambda: bool(wanted))
            self._searching.ask(work, self._take, self._fail)

    def _take(self, verdict: "wfexec.Soundness") -> None:
        self.verdict = verdict
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._document.failed.emit(f"the search for deadlocks went wrong: {error!r}")
