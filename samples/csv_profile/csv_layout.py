"""Finds how a CSV file or a workbook is laid out, and reads its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

from bs4 import UnicodeDammit
from python_calamine import CalamineWorkbook

SEPARATORS = ";\t|,"  # a comma comes last, since it may also be a decimal mark
WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ROWS_SURVEYED = 200
Row = tuple[int, list[str]]  # with its line


class Layout(TypedDict):
    separator: str
    first_line: int  # of the data
    names: list[str]


def survey(path: str) -> Layout:
    """The separator is the one that cuts the most rows to the same width. What stands above the header is a title."""
    text = _text_of(path)
    samples = {separator: list(islice(_all_rows(text, separator), ROWS_SURVEYED)) for separator in SEPARATORS}
    if not samples[","]:
        raise ValueError(f"{Path(path).name} is empty")
    separator = max(samples, key=lambda separator: _evenness(samples[separator]))
    rows = samples[separator]
    width = _usual_width(rows)
    used = sum(any(cells[column] for _, cells in rows if len(cells) == width) for column in range(width))
    line, header = next(((line, cells) for line, cells in rows if sum(map(bool, cells)) > used / 2), rows[0])
    if all(re.fullmatch(r"[-+\d.,]*", cell) for cell in header):
        return Layout(separator=separator, first_line=line, names=[f"column {n + 1}" for n in range(width)])
    while not header[-1] and len(header) > used:
        header.pop()
    names = [name or f"column {number}" for number, name in enumerate(header, start=1)]
    return Layout(separator=separator, first_line=line + 1, names=names)


def data_rows(path: str, layout: Layout) -> Iterator[list[str]]:
    """Without blank rows, and without empty cells past the last column."""
    width = len(layout["names"])
    for line, cells in _all_rows(_text_of(path), layout["separator"]):
        if line >= layout["first_line"]:
            yield cells if any(cells[width:]) else cells[:width]


def _text_of(path: str) -> str:
    if Path(path).suffix.lower() in WORKBOOK_ENDINGS:
        return _workbook_as_csv(path)
    found = UnicodeDammit(Path(path).read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = found.unicode_markup or ""
    if "\0" in text or (text and found.contains_replacement_characters):
        raise ValueError(f"{Path(path).name} is not CSV text; save it as CSV in UTF-8")
    return text


def _workbook_as_csv(path: str) -> str:
    with CalamineWorkbook.from_path(path) as book:
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1:
        raise ValueError(f"{Path(path).name} has several sheets; save the one to profile as a file of its own")
    text = io.StringIO()
    for sheet in filled:
        for row in sheet.to_python(skip_empty_area=False):
            csv.writer(text).writerow(int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row)
    return text.getvalue()


def _all_rows(text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(100_000_000)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _evenness(rows: list[Row]) -> int:
    width = _usual_width(rows)
    has_names = any(len(cells) == width and re.search(r"[^-+\d.,]", "".join(cells)) for _, cells in rows)
    is_one_column = len(rows[0][1]) == 1 and not has_names if rows else True  # of numbers with decimal commas
    return 0 if width == 1 or is_one_column else sum(len(cells) == width for _, cells in rows)
