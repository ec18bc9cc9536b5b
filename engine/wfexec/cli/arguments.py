"""A run's inputs, from NAME=VALUE words, a JSON file, or the rows of a table."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from wfexec.inputs import checked_inputs, input_types, read_input, require_known
from wfexec.refusal import Refusal, about
from wfsl.decoding import NotText, decode
from wfsl.problems import file_trouble
from wfsl.spelling import read_json
from wfsl.tables import BadTable, Table, read_table
from wfsl.types import ANY, NUMBERS, PATHS, TEXTS, Type
from wfsl.values import BadValue, Value, Values

if TYPE_CHECKING:  # it loads the store, which `plan` does without
    from wfexec.runtime.request import Request

_LARGEST_FILE = 100_000_000  # bytes


def inputs_in_words(request: Request, words: Sequence[str]) -> Values:
    return values_in_words(words, input_types(request.program, request.workflow), f"`{request.workflow.name}`", "input")


def values_in_words(words: Sequence[str], types: Mapping[str, Type], owner: str, kind: str) -> Values:
    """A word without `=` goes on a list of paths, as it does when a shell expands `files= *.csv`."""
    texts: dict[str, list[str]] = {}
    name = None
    for word in words:
        head, equals, text = word.partition("=")
        if equals and (head in types or not os.path.lexists(word)):
            require_known(name := head, types, owner, kind)
            texts.setdefault(name, []).append(text)
        elif name and types[name].item and types[name].holds_paths:
            texts[name].append(word)
        else:
            example = f", such as {next(iter(types))}={word}" if types else f"; {owner} takes none"
            raise Refusal(f"`{word}` is not {'an' if kind[0] in 'io' else 'a'} {kind}; write NAME=VALUE{example}")
    return {name: _value(name, given, types[name], Path.cwd(), kind=kind) for name, given in texts.items()}


def inputs_in_json(request: Request, path: Path) -> Values:
    """Relative paths start from the file's folder."""
    with about(f"`{path}`"):
        try:
            given = read_json(_text_of(path))
        except BadValue as error:
            raise Refusal(str(error)) from None
        if not isinstance(given, dict):
            raise Refusal('it must hold one JSON object, such as {"name": "Ada"}')
        types = input_types(request.program, request.workflow)
        for name, value in given.items():
            if isinstance(value, str) and types.get(name, ANY).base == "duration":  # JSON has no way to write units
                given[name] = _value(name, [value], types[name], path.parent)
        return checked_inputs(request.program, request.workflow, given, path.parent)


def inputs_in_table(request: Request, path: Path) -> dict[int, Values]:
    """By line. An empty cell leaves its input to the default."""
    from wfexec.datasets.table_files import open_table

    types = input_types(request.program, request.workflow)
    required_texts = {p.name for p in request.workflow.inputs if not p.value and types[p.name].base == "text"}
    with about(f"`{path}`"):
        try:
            table = read_table(open_table(path, list(types), _LARGEST_FILE), list(types))
        except BadTable as error:
            raise Refusal(str(error)) from None
        _spell_numbers_plainly(table, types)
    cases: dict[int, Values] = {}
    for line, cells in table.rows.items():
        with about(f"`{path}`, line {line}"):
            cases[line] = {
                name: _value(name, [cell], types[name], path.parent)
                for name, cell in cells.items()
                if cell or name in required_texts
            }
    return cases


def _spell_numbers_plainly(table: Table, types: Mapping[str, Type]) -> None:
    """Whether 1.250 is more than a thousand can only be told from the rest of the file."""
    from wfexec.datasets.cells import Cells
    from wfexec.datasets.numbers import Notation, decimal_marks

    rows = list(table.rows.values())
    marks = decimal_marks(row[name] for row in rows for name in row if types[name].base in NUMBERS)
    for name in rows[0]:
        cells = Cells(name, list(table.rows), [row[name] for row in rows])
        cells.require_no_errors()
        if types[name].base in NUMBERS:
            notation = Notation(cells, marks, table.separator)
            spell = notation.plain_duration if types[name].base == "duration" else notation.plain_with_unit
            for row, text in zip(rows, cells.read(spell), strict=True):
                row[name] = text


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise Refusal(
                f"it is larger than the limit of {_LARGEST_FILE // 10**6} MB; pass large data as a `file` input"
            )
        return decode(content).text
    except OSError as error:
        raise Refusal(f"cannot read it: {file_trouble(error)}") from None
    except NotText as error:
        raise Refusal(f"it is {error}; save it as JSON in UTF-8") from None


def _value(name: str, texts: list[str], type: Type, folder: Path, kind: str = "input") -> Value:
    with about(f"the {kind} `{name}`"):
        if type.base == "list":
            return [item for text in texts for item in _items(text, type, folder)]
        if len(texts) > 1:
            raise Refusal(f"it is given {len(texts)} times, but it is one `{type}`, not a list; give it once")
        return read_input(texts[0], type, folder)


def _items(text: str, type: Type, folder: Path) -> Iterator[Value]:
    """A JSON list, the paths that match a pattern, or one item."""
    item = type.item or ANY
    if not text:
        return
    if text.lstrip().startswith("[") and not (item.base in PATHS and os.path.lexists(folder / text)):
        if item.base == "list":  # then it may be one item or the whole
            with suppress(Refusal):
                yield from read_input(text, type, folder)
                return
        elif item.base not in TEXTS or text.rstrip().endswith("]"):
            yield from read_input(text, type, folder)
            return
    if item.base in PATHS and glob.escape(text) != text and not os.path.lexists(folder / text):
        matches = sorted(glob.glob(os.path.expanduser(text), root_dir=folder, recursive=True))  # noqa: PTH111, PTH207
        if not matches:
            raise Refusal(f"no {item.base} matches `{text}`; check the pattern, and the folder that it starts from")
        yield from (read_input(match, item, folder) for match in matches)
    elif item.base in NUMBERS and "," in text:
        raise Refusal(f"`{text}` could be one number or several; write [{text}] for several, and a point in one")
    else:
        yield read_input(text, item, folder)
