"""Describes a table of results, and turns it into text for a reader or into numbers for a spreadsheet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import floor, log10
from statistics import median_high
from typing import NamedTuple, Self

from wfexec.simulation.figures import Difference, Figure, Unit, scale_for

Cell = str | int | Figure | None
SheetCell = str | int | float | None
_WIDEST_NUMBER = 1_000
_TOO_SMALL = 0.005  # to matter beside the other times or percentages of a column


class Sheet(NamedTuple):
    """A table for a spreadsheet. A figure and its margin are bare numbers, each in a cell of its own."""

    title: str
    headings: list[str]
    rows: list[list[SheetCell]]


@dataclass(frozen=True, slots=True)
class ResultTable:
    """A table in which all the figures of one column are of one kind, and are shown in one unit."""

    title: str
    headings: list[str]
    rows: list[list[Cell]]
    note: str = ""

    @classmethod
    def of(cls, title: str, records: Sequence[dict[str, Cell]], note: str = "") -> Self:
        """Makes a table from rows of cells by heading. A column with no cell at all is left out."""
        all_headings = dict.fromkeys(heading for record in records for heading in record)
        headings = [one for one in all_headings if any(record.get(one) not in (None, "") for record in records)]
        return cls(title, headings, [[record.get(heading) for heading in headings] for record in records], note)

    def column(self, index: int) -> list[Cell]:
        return [row[index] for row in self.rows]

    @property
    def number_columns(self) -> set[int]:
        return {index for row in self.rows for index, cell in enumerate(row) if isinstance(cell, int | Figure)}

    def texts(self) -> list[list[str]]:
        sizes = [typical_size(_figures_among(self.column(index))) for index in range(len(self.headings))]
        return [[format_cell(cell, size) for cell, size in zip(row, sizes, strict=True)] for row in self.rows]

    def sheet(self) -> Sheet:
        columns = [one for index, head in enumerate(self.headings) for one in _sheet_columns(head, self.column(index))]
        rows = zip(*(cells for _, cells in columns), strict=True)
        return Sheet(self.title, [heading for heading, _ in columns], list(map(list, rows)))


def exact(value: float | None, unit: Unit) -> Figure:
    """Returns a figure for a value that has no interval."""
    return Figure(unit, value, None, ())


def typical_size(figures: Iterable[Figure]) -> float:
    """Returns the length of time whose unit suits all the durations among these figures.

    The median decides, so that one overloaded row does not turn all the minutes into fractions of a day. The next unit
    is taken if that keeps the largest figure under four digits.
    """
    sizes = [abs(figure.mean) for figure in figures if figure.mean and figure.unit == "duration"]
    if not sizes:
        return 120  # nothing but zeros, which read best as minutes
    typical = median_high(sizes)
    scale, _ = scale_for("duration", typical)
    if max(sizes) < _WIDEST_NUMBER * scale:
        return typical
    return min(size for size in sizes if scale_for("duration", size)[0] > scale or size == max(sizes))


def format_cell(cell: Cell, size: float) -> str:
    """Formats a cell. A duration gets the unit that suits `size`, and a difference gets a sign."""
    if not isinstance(cell, Figure):
        return f"{cell:,}" if isinstance(cell, int) else cell or ""
    if cell.mean is None:
        return "–"
    scale, suffix = scale_for(cell.unit, size)
    mean = cell.mean / scale
    margin = cell.margin / scale
    margin = margin if margin > 1e-9 * abs(mean) else 0
    if isinstance(cell, Difference):
        suffix = suffix.replace("%", " points")
    if 0 < max(abs(mean), margin) < _TOO_SMALL and cell.unit in ("duration", "share"):
        return f"≈ 0{suffix}"
    decimals = _decimals(mean, margin, cell.unit)
    text = f"{mean:{'+' if isinstance(cell, Difference) and mean else ''}z,.{decimals}f}{suffix}"
    return f"{text} ± {max(margin, 10**-decimals):,.{decimals}f}" if margin else text


def format_times(times: Sequence[float]) -> list[str]:
    """Formats lengths of time, all in one unit."""
    figures = [exact(seconds, "duration") for seconds in times]
    size = typical_size(figures)
    return [format_cell(figure, size) for figure in figures]


def unit_name(figure: Figure, size: float) -> str:
    if figure.unit == "share" and isinstance(figure, Difference):
        return "points"
    return scale_for(figure.unit, size)[1].strip()


def mean_and_margin(figure: Figure | None, size: float) -> list[SheetCell]:
    """Returns a figure's mean and half of its interval, as numbers in the unit that `unit_name` gives."""
    if figure is None or figure.mean is None:
        return [None, None]
    scale, _ = scale_for(figure.unit, size)
    margin = figure.margin if figure.ci95 else None
    # Rounding takes away the noise of binary fractions, which a spreadsheet would show.
    return [None if number is None else round(number / scale, 6) + 0.0 for number in (figure.mean, margin)]


def _decimals(mean: float, margin: float, unit: Unit) -> int:
    """Returns the decimals for three digits of the mean, or for two of the margin if those are fewer."""
    size = max(abs(mean), margin)
    if size < 1e-9 or (unit == "number" and not margin and abs(mean - round(mean)) < 1e-9):
        return 0
    decimals = 2 - floor(log10(size))
    if margin:
        decimals = min(decimals, 1 - floor(log10(margin)))
    return max(0, min(decimals, 2 if unit in ("duration", "share") else 4))


def _figures_among(cells: Iterable[Cell]) -> list[Figure]:
    return [cell for cell in cells if isinstance(cell, Figure)]


def _sheet_columns(heading: str, cells: list[Cell]) -> Iterator[tuple[str, list[SheetCell]]]:
    if not (figures := _figures_among(cells)):
        yield heading, [cell for cell in cells if not isinstance(cell, Figure)]
        return
    size = typical_size(figures)
    unit = f" ({name})" if (name := unit_name(figures[0], size)) else ""
    pairs = [mean_and_margin(cell if isinstance(cell, Figure) else None, size) for cell in cells]
    yield f"{heading}{unit}", [mean for mean, _ in pairs]
    if any(figure.ci95 for figure in figures):
        yield f"{heading}, ±{unit}", [margin for _, margin in pairs]
