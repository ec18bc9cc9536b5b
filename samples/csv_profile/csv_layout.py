"""Finds how a CSV file is laid out, and reads its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

SEPARATORS = ";\t|,"  # a comma comes last, since it may also be a decimal mark
ROWS_SURVEYED = 200
Row = tuple[int, list[str]]  # with its line


class Layout(TypedDict):
    separator: str
    first_line: int  # of the data
    names: list[str]


def survey(path: str) -> Layout:
    """The separator is the one that cuts the most rows to the same width. What stands above the header is a title."""
    samples = {separator: list(islice(_all_rows(path, separator), ROWS_SURVEYED)) for separator in SEPARATORS}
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
    for line, cells in _all_rows(path, layout["separator"]):
        if line >= layout["first_line"]:
            yield cells if any(cells[width:]) else cells[:width]


def _all_rows(path: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(100_000_000)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    if "\0" in row[0]:
                        raise ValueError(f"{Path(path).name} is not CSV text; save it as CSV in UTF-8")
                    yield reader.line_num, cells
        except UnicodeDecodeError:
            raise ValueError(f"{Path(path).name} is not UTF-8 text; save it as CSV in UTF-8") from None


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _evenness(rows: list[Row]) -> int:
    width = _usual_width(rows)
    has_names = any(len(cells) == width and re.search(r"[^-+\d.,]", "".join(cells)) for _, cells in rows)
    is_one_column = len(rows[0][1]) == 1 and not has_names if rows else True  # of numbers with decimal commas
    return 0 if width == 1 or is_one_column else sum(len(cells) == width for _, cells in rows)
