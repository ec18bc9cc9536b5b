"""Errors and warnings about a workflow file, and helpers for wording messages."""

from __future__ import annotations

import errno
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning"]

_EXCERPT_WIDTH = 160
_NEXT_STEPS = {
    **dict.fromkeys((errno.ENOENT, errno.ENOTDIR), "check the path"),
    **dict.fromkeys((errno.EACCES, errno.EPERM), "check its permissions, and that no other program has it open"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "free some space there"),
    errno.EISDIR: "name a file",
    errno.ENAMETOOLONG: "choose a shorter name",
}


@dataclass(frozen=True)
class Location:
    """A stretch of a file. Lines and columns count from 1, offsets from 0, all in code points."""

    path: Path
    line: int = 1
    column: int = 1
    start: int = 0
    end: int = 0
    source_line: str = ""


@dataclass(frozen=True)
class Problem:
    severity: Severity
    code: str
    message: str
    location: Location
    fix: str | None = None

    def __str__(self) -> str:
        at = self.location
        lines = [f"{short_path(at.path)}:{at.line}:{at.column}: {self.severity}: {self.message}", *_excerpt(at)]
        return "\n    ".join([*lines, self.fix] if self.fix else lines)

    def in_one_line(self) -> str:
        return f"{self.location.path.name}:{self.location.line}: {self.message}" + (f"; {self.fix}" if self.fix else "")

    def to_json(self) -> dict[str, object]:
        return {
            "severity": self.severity,
            "code": self.code,
            "file": short_path(self.location.path),
            "line": self.location.line,
            "column": self.location.column,
            "message": f"{self.message}; {self.fix}" if self.fix else self.message,
            "fix": self.fix,
        }


class InvalidWorkflow(Exception):
    """A file has errors. `problems` lists them, with its warnings."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = tuple(problems)


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # imported late, since a correct file never needs it

    names = {name.casefold(): name for name in known if name != word}
    closest = get_close_matches(word.casefold(), names, n=1)
    return f"did you mean `{names[closest[0]]}`?" if closest else None


def listing(words: Iterable[str], conjunction: str = "and", most: int = 12) -> str:
    """Quotes words and joins them as a sentence would."""
    quoted = [f"`{word}`" for word in words]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' if number != 1 else ''}"


def describe_file_error(error: OSError) -> str:
    """Says why a file cannot be read or written, and what to do about it."""
    return f"{error.strerror or error}; {_NEXT_STEPS.get(error.errno or 0, 'try another place')}"


def short_path(path: Path) -> str:
    folder = Path.cwd()
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _excerpt(at: Location) -> list[str]:
    if not at.source_line.strip():
        return []
    skipped = max(0, at.column - _EXCERPT_WIDTH // 2) if len(at.source_line) > _EXCERPT_WIDTH else 0
    shown = "".join(c if c.isprintable() else " " for c in at.source_line[skipped : skipped + _EXCERPT_WIDTH])
    column = at.column - 1 - skipped
    return [shown, " " * column + "^" * max(1, min(at.end - at.start, len(shown) - column))]
