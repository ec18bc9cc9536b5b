"""Undo and redo. Text is the only document, so a step is a splice and its inverse."""

from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from wfdesigner.document.draft import Place
from wfsl.diagram.graph import Key
from wfsl.syntax.splice import Splice, difference

_PAUSE = 1.5  # seconds without a key that end a step of typing


class Spot(NamedTuple):
    place: Place | None
    selection: tuple[Key, ...]


@dataclass(frozen=True, slots=True)
class _Step:
    forward: Splice
    backward: Splice
    before: Spot
    after: Spot


class History:
    def __init__(self) -> None:
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._typed: tuple[float, int] | None = None  # when and where the last step was typed

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def record(self, old: str, new: str, before: Spot, after: Spot, typed: Splice | None = None) -> None:
        """Keys that follow each other in one place make one step."""
        if typed and self._typed and monotonic() - self._typed[0] < _PAUSE and self._typed[1] in typed[:2]:
            earlier = self._done.pop()
            old, before = earlier.backward.applied_to(old), earlier.before
        forward = difference(old, new)
        backward = Splice(forward.start, forward.start + len(forward.text), old[forward.start : forward.end])
        self._done.append(_Step(forward, backward, before, after))
        self._undone.clear()
        goes_on = typed and len(typed.text) <= 1 and typed.text not in ("\n", "\r")
        self._typed = (monotonic(), typed.start + len(typed.text)) if typed and goes_on else None

    def undo(self, text: str) -> tuple[str, Spot]:
        self._undone.append(step := self._done.pop())
        self._typed = None
        return step.backward.applied_to(text), step.before

    def redo(self, text: str) -> tuple[str, Spot]:
        self._done.append(step := self._undone.pop())
        return step.forward.applied_to(text), step.after
