"""Text that has been typed into a field, and is not in the document yet."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from PySide6.QtCore import QObject, Signal

from wfsl.problems import shortened

_MOST_QUOTED = 200  # characters


class PendingText(NamedTuple):
    text: str
    commit: Callable[[], object]  # it revises the document, or raises `BadEdit`
    refusal: str = ""  # why the document would not take this very text, if it has been asked


class FieldHolder(Protocol):
    def pending_texts(self) -> list[PendingText]: ...

    def flush(self) -> None:
        """Commits its pending texts. One that is refused stays in its field."""


class PendingTexts(QObject):
    """Knows every field that edits the document, so that whatever would take a field away can ask for its text."""

    changed = Signal()
    dropped = Signal(str, str)  # a text whose field has gone, and why the document did not take it

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.holders: list[FieldHolder] = []

    def all(self) -> list[PendingText]:
        return [pending for holder in self.holders for pending in holder.pending_texts()]

    def flush(self) -> None:
        for holder in self.holders:
            holder.flush()

    @property
    def refusal(self) -> str:
        """The words for the first text that was refused and still stands in its field."""
        return next((not_taken(one.text, one.refusal) for one in self.all() if one.refusal), "")


def not_taken(text: str, reason: str) -> str:
    return f"“{shortened(' '.join(text.splitlines()), _MOST_QUOTED)}” was not taken: {reason}"
