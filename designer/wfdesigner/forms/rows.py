"""Describes forms as plain values. Each `commit` or callback in them changes the document, or raises `BadEdit`."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from wfdesigner.forms.previews import Preview
from wfsl.syntax.tree import Syntax

Commit = Callable[[str], object]
DURATIONS = ("ms", "s", "min", "h", "d")
SIZES = ("kB", "MB", "GB", "TB")
SHARES = ("%",)


@dataclass(frozen=True, slots=True)
class FieldSpec:
    kind: Literal["line", "script", "choice", "button", "note", "caption", "word", "days", "preview"]
    name: str  # for screen readers; a button's text, unless it has a value
    value: str = ""
    commit: Commit = lambda _: None
    hint: str = ""
    completions: Callable[[], Sequence[str]] | None = None  # words that complete what is typed
    suggestions: Callable[[], Sequence[str]] | None = None  # whole values, in a menu
    options: Mapping[str, str] = dataclasses.field(default_factory=dict)  # of a choice, with their captions
    units: tuple[str, ...] = ()
    # It browses for a `file`, `files` or a `folder`, or for a `table` or an `environment`, whose path is not quoted.
    browses: str = ""
    stretch: int = 3
    make_preview: Callable[[], Preview] | None = None  # may be slow; it is made again when `value` changes
    leads_to: str = ""  # of a button: the name of the field that has the cursor afterwards


@dataclass(frozen=True, slots=True)
class FormRow:
    """Describes one row. With `is_detail` it is indented, and belongs to the row above."""

    label: str
    fields: tuple[FieldSpec, ...]
    remove: Callable[[], object] | None = None
    at: Syntax | None = None  # problems in this stretch of text are shown under it
    is_detail: bool = False


@dataclass(frozen=True, slots=True)
class FormGroup:
    title: str
    rows: Sequence[FormRow]
    is_open: bool = True  # until the user says otherwise


@dataclass(frozen=True, slots=True)
class Form:
    title: str
    groups: Sequence[FormGroup] = ()
    spans: Sequence[Syntax] = ()  # the statements that it edits, whose problems it shows
    edits_document: bool = True  # or else its fields only ask a question


def row(
    label: str, *fields: FieldSpec, remove: Callable[[], object] | None = None, at: Syntax | None = None
) -> FormRow:
    return FormRow(label, fields, remove, at)


def detail(label: str, *fields: FieldSpec, at: Syntax | None = None) -> FormRow:
    return FormRow(label, fields, None, at, is_detail=True)


def choice(
    name: str, value: str, options: Mapping[str, str] | Iterable[str], commit: Commit, stretch: int = 3
) -> FieldSpec:
    """Returns a drop-down field. A value that is not among the options is shown all the same."""
    captions = dict(options) if isinstance(options, Mapping) else {option: option for option in options}
    return FieldSpec(
        "choice",
        name,
        value,
        commit,
        options={value: value} | captions if value not in captions else captions,
        stretch=stretch,
    )


def buttons(callbacks: Mapping[str, Callable[[], object]]) -> FormRow:
    return FormRow("", tuple(link(text, callback) for text, callback in callbacks.items()))


def note(text: str) -> FormRow:
    return FormRow("", (FieldSpec("note", "note", text),))


def word(text: str) -> FieldSpec:
    """Returns a fixed word to stand between two fields."""
    return FieldSpec("word", "word", text, stretch=0)


def link(text: str, callback: Callable[[], object], leads_to: str = "") -> FieldSpec:
    return FieldSpec("button", text, commit=lambda _: callback(), stretch=0, leads_to=leads_to)


def preview_row(name: str, about: str, make_preview: Callable[[], Preview]) -> FormRow:
    """Returns a row with a small chart. `about` is all the text on which the chart depends."""
    return FormRow("", (FieldSpec("preview", name, about, make_preview=make_preview),))


def caption(text: str) -> FieldSpec:
    return FieldSpec("caption", "caption", text)
