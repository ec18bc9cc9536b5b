"""Which scenario's form is open. A scenario is not drawn, so it cannot be part of the document's selection."""

from PySide6.QtCore import QObject, Signal

from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place


class OpenScenario(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.name: str | None = None
        self._document = document
        self._names: list[str] = []
        self._place: Place | None = None
        document.opened.connect(self.close)
        document.selected.connect(self.close)
        document.changed.connect(self._follow)

    @staticmethod
    def of(document: Document) -> "OpenScenario":
        """All panels share one."""
        return document.findChild(OpenScenario) or OpenScenario(document)

    def open(self, name: str | None) -> None:
        if name:
            self._document.pending.flush()
            self._document.select(())
        if name != self.name:
            self.name = name
            self.changed.emit()

    def close(self) -> None:
        self.open(None)

    def _follow(self) -> None:
        """Through a renaming, and the undoing of one. Going to another level closes it."""
        sheet, before, place = self._document.sheet, self._names, self._place
        self._names, self._place = (list(sheet.draft.program.scenarios), sheet.place) if sheet else ([], None)
        if self.name in before and self.name not in self._names and len(before) == len(self._names):
            self.name = self._names[before.index(self.name)]
        if self.name not in self._names or (place and self._place and place.tasks != self._place.tasks):
            self.close()
