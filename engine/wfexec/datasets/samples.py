"""Reads one column of a table, for a simulation to draw from."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.data_table import DataTable, names_statistic, open_data_set
from wfexec.datasets.heading_units import unit_of, with_clocks_as_headed
from wfexec.datasets.headings import id_kind, words_of
from wfexec.datasets.numbers import SECONDS_IN, is_number, is_quantity, is_value
from wfexec.datasets.sample_weights import may_name_weights, repeats_of
from wfexec.errors import Refusal

T = TypeVar("T")
_MOST_SUMMARIES = 10
_LONGEST_FREQUENCY_TABLE = 5_000  # of those that are known by their cells alone
_SHORT_CLOCK = re.compile("[0-9]+:[0-9]{2}")
_FEWEST_SUMMED = 5  # among fewer, a value may well be the sum of the others by chance


@dataclass(frozen=True)
class SampleColumn:
    values: list[float] | list[str]
    has_units: bool  # the cells carried their own units of time, so the values are seconds
    short_clock: str | None = field(default=None, compare=False)  # a cell such as 5:30, read as hours and minutes
    heading: str = field(default="", compare=False)


def read_column(path: Path, column: str, as_duration: bool) -> SampleColumn:
    """Reads a column of plain numbers, durations such as `12 min`, or h:mm:ss. h:mm is hours and minutes.

    A column of durations may be shorter than its neighbours, but has no gaps. Any other column may have gaps, which
    are left out, and is text if most of its cells are words. A value comes as often as a column of weights says.
    """
    with open_data_set(path, [column]) as table:
        position = table.position(column)
        (cells,) = table.columns([position])
        cells = cells.without_empty_end() if as_duration else cells.filled()
        if not cells.texts:
            raise Refusal(f"the column `{cells.heading}` is empty; fill it, or name another")
        if "" in cells.texts:
            raise cells.refusal(cells.texts.index(""), "the duration is missing; fill it in, or remove the row")
        by_position = _other_columns(table, position, cells)
        others = list(by_position.values())
        if not as_duration and sum(cells.read(is_quantity)) * 2 <= len(cells.texts):
            repeats = repeats_of(table, position, cells.texts, by_position)
            return SampleColumn(_repeated(cells.texts, repeats), has_units=False)
        cells = _with_units_beside(with_clocks_as_headed(cells), others)
        notation = table.notation(cells)
        values, has_units = notation.durations() if as_duration else notation.quantities()
        repeats = repeats_of(table, position, values, by_position)
        _refuse_summary(cells, values, others, may_be_unmarked=as_duration and not repeats)
        short_clock = next(filter(_SHORT_CLOCK.fullmatch, cells.texts), None)
        return SampleColumn(_repeated(values, repeats), has_units, short_clock, cells.heading)


def _other_columns(table: DataTable, position: int, cells: Cells) -> dict[int, Cells]:
    """Returns the columns that could change what these cells mean, in the same rows and by their positions.

    In a long export, those are only the first, which labels the rows, and those headed as ids, units or weights.
    """
    is_short = len(cells.texts) <= _LONGEST_FREQUENCY_TABLE
    positions = [
        at
        for at, heading in enumerate(table.headings)
        if at != position and (at == 0 or (heading and is_short) or _may_matter(heading, cells.heading))
    ]
    lines = set(cells.lines)
    return {
        at: Cells(
            one.heading, cells.lines, [text for line, text in zip(one.lines, one.texts, strict=True) if line in lines]
        )
        for at, one in zip(positions, table.unchecked_columns(positions) if positions else (), strict=True)
    }


def _may_matter(heading: str, sampled: str) -> bool:
    return _names_units(heading, sampled) or may_name_weights(heading) or id_kind(heading) is not None


def _names_units(heading: str, sampled: str) -> bool:
    """Tells whether a heading is one such as `Unit`, or such as `Wait unit` for the column `Wait`."""
    words = set(words_of(heading)) - {"time", "of", "measure", *words_of(sampled)}
    return len(words) == 1 and words <= {"unit", "units", "uom", "timeunit"}


def _with_units_beside(cells: Cells, others: list[Cells]) -> Cells:
    """Gives bare numbers the units of time that a column `Unit` holds."""
    found = [
        units
        for units in others
        if _names_units(units.heading, cells.heading)
        and any(text.lower() in SECONDS_IN.keys() - {"m"} for text in units.texts)
    ]
    if not found or not all(map(is_number, cells.texts)):
        return cells
    units = found[0]
    if any(other.texts != units.texts for other in found):
        fix = f"head each with the name of its column, as in `{cells.heading} unit`"
        raise Refusal(f"several columns could give the unit of `{cells.heading}`; {fix}")
    if (own := unit_of(cells.heading)) and any(SECONDS_IN.get(text.lower()) != own for text in units.texts):
        fix = f"take the unit out of that heading, or rename `{units.heading}` if it is about something else"
        raise Refusal(f"`{units.heading}` contradicts the unit in the heading `{cells.heading}`; {fix}")
    texts = [f"{text} {unit}".strip() for text, unit in zip(cells.texts, units.texts, strict=True)]
    return Cells(cells.heading, cells.lines, texts)


def _repeated(values: list[T], repeats: list[int] | None) -> list[T]:
    return [value for value, count in zip(values, repeats, strict=True) for _ in range(count)] if repeats else values


def _refuse_summary(cells: Cells, values: list[float], others: list[Cells], may_be_unmarked: bool) -> None:
    """Refuses a row that sums up those above it, which would be drawn as if it had been observed."""
    rows = {len(values) - 1: False} if may_be_unmarked else {}
    rows |= dict.fromkeys(_rows_set_apart(cells, others), True)
    for row, is_set_apart in rows.items():
        above = values[:row]
        if sum(map(bool, above)) < (2 if is_set_apart else _FEWEST_SUMMED):
            continue
        is_sum = math.isclose(sum(above), values[row], rel_tol=1e-6)
        is_mean = is_set_apart and values[row] not in above and math.isclose(fmean(above), values[row], rel_tol=1e-3)
        if is_sum or is_mean:
            found = f"{quoted(cells.texts[row])} is the {'sum' if is_sum else 'mean'} of the cells above it"
            raise cells.refusal(row, f"{found}; remove it if it is a {'total' if is_sum else 'summary'}, or move it up")


def _rows_set_apart(cells: Cells, others: list[Cells]) -> Iterator[int]:
    """Yields those of the last rows that follow a gap, or that are the first to lack a label or to have a summary's."""
    for row in range(max(2, len(cells.lines) - _MOST_SUMMARIES), len(cells.lines)):
        labels = others[0].texts[row - 1 : row + 1] if others else ["", ""]
        follows_gap = cells.lines[row] - cells.lines[row - 1] > cells.lines[1] - cells.lines[0]
        is_relabelled = labels[0] and (not labels[1] or is_value(labels[0]) != is_value(labels[1]))
        if follows_gap or is_relabelled or names_statistic(labels[1]):
            yield row
