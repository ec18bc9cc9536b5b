"""Reads the inputs that the rows of a table of arrivals give their cases."""

from collections.abc import Mapping
from pathlib import Path

from wfexec.datasets import dates
from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.heading_units import unit_of, with_clocks_as_headed, without_unit
from wfexec.datasets.numbers import NumberNotation, has_unit, is_number
from wfexec.datasets.table_rows import normalised
from wfexec.errors import Refusal
from wfexec.inputs import parse_input
from wfsl.parse_value import parse_value
from wfsl.problems import listing
from wfsl.types import NUMBERS, Type
from wfsl.values import BadValue, Value, Values, conform


def input_column(table: DataTable, name: str, type: Type) -> int | None:
    """Returns the position of the column that feeds an input. That of a duration may have a unit in its heading."""
    if (position := table.find(name)) is not None or type.base != "duration":
        return position
    alike = [heading for heading in table.headings if normalised(without_unit(heading)) == normalised(name)]
    if len(alike) > 1:
        raise Refusal(f"{listing(alike)} could each give the input `{name}`; rename all but one")
    return table.find(alike[0]) if alike else None


def read_inputs(
    table: DataTable, columns: dict[str, Cells], types: Mapping[str, Type], rows: int, folder: Path
) -> list[Values]:
    """Returns the inputs of each row's case. An empty cell leaves its input out."""
    cases: list[Values] = [{} for _ in range(rows)]
    for name, written in columns.items():
        cells = with_clocks_as_headed(written) if types[name].base == "duration" else written
        values = _values(cells, types[name], table.notation(cells), folder)
        for case, text, value in zip(cases, cells.texts, values, strict=True):
            if text:
                case[name] = value
    return cases


def _values(cells: Cells, type: Type, notation: NumberNotation, folder: Path) -> list[Value]:
    def read(text: str) -> Value:
        if not text:
            return None
        if type.holds_paths:
            try:
                return parse_input(text, type, folder)
            except Refusal as refusal:
                raise BadValue(str(refusal)) from None
        if type.base == "duration" and has_unit(text):
            return conform(notation.quantity(text)[0], type, "")
        if type.base == "duration" and is_number(text) and (amount := notation.quantity(text)[0]):
            if (unit := unit_of(cells.heading)) is None:
                fix = f"put it in the heading, as in `{cells.heading} (min)`, or in each cell"
                raise BadValue(f"{quoted(text)} is a duration with no unit; {fix}")
            return conform(amount * unit, type, "")
        if type.base in NUMBERS or (type.base == "any" and not dates.is_date(text)):
            text = notation.plain(text)
        return conform(parse_value(str(text), type), type, "")  # A workbook's number is a subclass of `str`.

    return cells.read(read)
