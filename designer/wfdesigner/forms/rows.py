"""What a form is made of. A `commit` or a `deed` changes the document, or raises `BadEdit`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from wfdesigner.forms.sketches import Sketch
from wfsl.syntax.tree import Syntax

Commit = Callable[[str], object]
DURATIONS, SIZES, SHARES = ("ms", "s", "min", "h", "d"), ("kB", "MB", "GB", "TB"), ("%",)


@dataclass(frozen=True, slots=True)
class Cell:
    kind: Literal["line", "script", "choice", "button", "note", "caption", "word", "days", "sketch"]
    name: str  # for screen readers; a button's words, unless it has a value
    value: str = ""
    commit: Commit = lambda _: None
    hint: str = ""
    words: Callable[[], Sequence[str]] | None = None  # to complete with
    offers: Callable[[], Sequence[str]] | None = None  # whole values, in a menu
    options: Mapping[str, str] = field(default_factory=dict)  # of a choice, with their captions
    units: tuple[str, ...] = ()
    browses: str = ""  # for a `file`, `files`, a `folder`, or a `table` whose path is not quoted
    stretch: int = 3
    sketch: Callable[[], Sketch] | None = None  # may be slow; it is made again when `value` changes


@dataclass(frozen=True, slots=True)
class Row:
    """A row with no label and `is_detail` belongs to the one above."""

    label: str
    cells: tuple[Cell, ...]
    remove: Callable[[], object] | None = None
    at: Syntax | None = None  # problems in this stretch of text are shown under it
    is_detail: bool = False


@dataclass(frozen=True, slots=True)
class Group:
    title: str
    rows: Sequence[Row]
    is_open: bool = True  # until the user says otherwise


@dataclass(frozen=True, slots=True)
class Form:
    title: str
    groups: Sequence[Group] = ()
    spans: Sequence[Syntax] = ()  # the statements that it speaks for
    edits_document: bool = True  # or else its fields only ask a question


def row(label: str, *cells: Cell, remove: Callable[[], object] | None = None, at: Syntax | None = None) -> Row:
    return Row(label, cells, remove, at)


def detail(label: str, *cells: Cell, at: Syntax | None = None) -> Row:
    return Row(label, cells, None, at, is_detail=True)


def choice(name: str, value: str, options: Mapping[str, str] | Iterable[str], commit: Commit, stretch: int = 3) -> Cell:
    """A value that is not among the options is shown all the same."""
    captions = dict(options) if isinstance(options, Mapping) else {option: option for option in options}
    return Cell(
        "choice",
        name,
        value,
        commit,
        options={value: value} | captions if value not in captions else captions,
        stretch=stretch,
    )


def buttons(deeds: Mapping[str, Callable[[], object]]) -> Row:
    return Row("", tuple(link(words, deed) for words, deed in deeds.items()))


def note(words: str) -> Row:
    return Row("", (Cell("note", "note", words),))


def word(words: str) -> Cell:
    """It stands between two fields."""
    return Cell("word", "word", words, stretch=0)


def link(words: str, deed: Callable[[], object]) -> Cell:
    return Cell("button", words, commit=lambda _: deed(), stretch=0)


def sketched(name: str, about: str, sketch: Callable[[], Sketch]) -> Row:
    """`about` is all the text on which the picture depends."""
    return Row("", (Cell("sketch", name, about, sketch=sketch),))


def caption(words: str) -> Cell:
    return Cell("caption", "caption", words)
