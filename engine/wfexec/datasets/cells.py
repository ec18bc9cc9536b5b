"""The cells of one column, and how a refusal points at one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from wfexec.refusal import Refusal
from wfsl.problems import shortened
from wfsl.values import BadValue

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Cells:
    heading: str
    lines: list[int]
    texts: list[str]

    def read(self, reader: Callable[[str], T]) -> list[T]:
        """Each spelling is read once, as most columns repeat themselves. The reader may raise `BadValue`."""
        values: dict[str, T] = {}
        for text in dict.fromkeys(self.texts):
            try:
                values[text] = reader(text)
            except BadValue as error:
                raise self.refusal(self.texts.index(text), str(error)) from None
        return [values[text] for text in self.texts]

    def refusal(self, row: int, reason: str) -> Refusal:
        return Refusal(f"line {self.lines[row]}, column `{self.heading}`: {reason}")

    def filled(self) -> "Cells":
        lines = [line for line, text in zip(self.lines, self.texts, strict=True) if text]
        return Cells(self.heading, lines, list(filter(None, self.texts)))

    def without_empty_end(self) -> "Cells":
        end = next((row + 1 for row in reversed(range(len(self.texts))) if self.texts[row]), 0)
        return Cells(self.heading, self.lines[:end], self.texts[:end])


def quoted(text: str) -> str:
    return f"`{shortened(' '.join(text.split()), 60)}`" if text else "an empty cell"
