"""What a report is made of, as plain values."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    name: str
    text: str
    file: Path | None = None  # which a click opens


class Mark(NamedTuple):
    """A stop on a way. One with no phase is still ahead."""

    phase: str | None
    text: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    rows: tuple[Row, ...] = ()
    text: str = ""
    is_code: bool = False
    is_alarm: bool = False
    marks: tuple[Mark, ...] = ()
    footnote: str = ""
