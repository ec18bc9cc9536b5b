"""The one owner of what is open, shown and selected. Widgets ask it for changes, and follow its signals."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from wfdesigner.background import Background
from wfdesigner.document.draft import Draft, Place, read_draft, wording_of
from wfdesigner.document.sheet import Sheet, lay_out
from wfsl import InvalidWorkflow, Problem


class Document(QObject):
    opened = Signal()  # another file than before; `changed` follows
    changed = Signal()
    selected = Signal()
    revealed = Signal(str)  # a node that should come into view
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.draft: Draft | None = None
        self.sheet: Sheet | None = None  # None also if the draft has no workflow
        self.selection: str | None = None  # a node's key
        self._background = Background(self)
        self._is_reading = False

    @property
    def path(self) -> Path | None:
        return self.draft.program.path if self.draft else None

    def open(self, path: Path, then: Callable[[], None] = lambda: None) -> None:
        """Opening the same file again keeps the place and the selection."""
        known, place = self.path, self.sheet.place if self.sheet else None

        def read() -> tuple[Draft, Sheet | None]:
            draft = read_draft(path)
            nearest = draft.nearest(place if draft.program.path == known else None)
            return draft, lay_out(draft, nearest) if nearest else None

        def adopt(found: tuple[Draft, Sheet | None]) -> None:
            self._is_reading = False
            self.draft, sheet = found
            if self.path != known:
                self.sheet = None
                self.opened.emit()
            self._show(sheet)
            then()

        self._is_reading = True
        self._background.ask(read, adopt, self._fail)

    def go_to(self, place: Place, reveal: str | None = None) -> None:
        def adopt(sheet: Sheet) -> None:
            self._show(sheet)
            if reveal and reveal in sheet.picture.boxes:
                self.select(reveal)
                self.revealed.emit(reveal)

        if (draft := self.draft) is None or self._is_reading:
            return
        if self.sheet and self.sheet.place == place and not self._background.is_busy:
            adopt(self.sheet)
        else:
            self._background.ask(lambda: lay_out(draft, place), adopt, self._fail)

    def can_enter(self, key: str | None) -> bool:
        return bool(key and self.draft and self.sheet and self.draft.definition_at(self.sheet.place, key))

    def enter(self, key: str | None) -> None:
        if key and self.sheet and self.can_enter(key):
            self.go_to(self.sheet.place.inside(key))

    def leave(self) -> None:
        if self.sheet and (place := self.sheet.place).tasks:
            self.go_to(place.at_depth(-1), reveal=place.tasks[-1])

    def reveal_problem(self, problem: Problem) -> None:
        if self.draft and self.sheet:
            for (workflow, task), problems in self.draft.blame.items():
                if problem in problems:
                    ways = self.draft.ways_from(self.sheet.place.workflow)
                    self.go_to(ways.get(workflow, Place(workflow)), reveal=task)

    def select(self, key: str | None) -> None:
        if key != self.selection:
            self.selection = key
            self.selected.emit()

    def _show(self, sheet: Sheet | None) -> None:
        stays = sheet and self.sheet and sheet.place == self.sheet.place and self.selection in sheet.picture.boxes
        self.sheet, self.selection = sheet, self.selection if stays else None
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._is_reading = False
        if isinstance(error, InvalidWorkflow):
            self.failed.emit(wording_of(error.problems[0]))
        else:
            self.failed.emit(f"The workflow could not be drawn: {error!r}")
