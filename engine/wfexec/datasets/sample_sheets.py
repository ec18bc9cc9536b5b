"""Reads a table as the list of records that `table(…)` gives."""

import math
import re
from collections.abc import Collection
from decimal import Decimal
from itertools import islice
from pathlib import Path

from wfexec.datasets.cells import Cells, NumberCell
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.numbers import is_number
from wfexec.datasets.table_files import open_table
from wfexec.datasets.table_rows import ROWS_SEARCHED, Rows, count_known, normalised
from wfexec.errors import Refusal, refusals_about
from wfsl import limits
from wfsl.parse_value import exact_number
from wfsl.problems import short_path, shortened
from wfsl.values import BadValue, Value, Values, size_of

_ADD_A_HEADER = "add a first line that names the columns"
_TRUTHS = {"true": True, "false": False}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null")  # in a column of numbers or truth values, in any letter case
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!)")
_NO_NAME = re.compile(r"-*|\[.*\]|\(.*\)")
_PAIR = re.compile(r"[0-9]+,[0-9]+")
_LAST_ZERO = re.compile(r"\.[0-9]*[1-9]0+$")  # which a name such as 1.10 would lose
_ZERO_FRACTION = re.compile(r"[.,]0+$")
# These could be read as numbers, and are more likely codes: 007, 2E4 (a well of a plate), 1_2, +49, or a long id.
_CODE = re.compile(r"0[0-9].*|[0-9]+E[0-9]+|.*_.*|\+.*|[0-9]{16,}")


def read_records(path: Path, field_names: Collection[str]) -> list[Values]:
    """Returns a record for each row. A heading that is one of the `field_names` but for its spelling becomes that."""
    with refusals_about(f"`{short_path(path)}`"):
        rows = open_table(path, (), limits.VALUE_SIZE)
        table = DataTable(rows, (), has_other_columns=False, likely_names=list(field_names))
        columns = table.all_columns()
        _refuse_spreadsheet_errors(columns)
        _refuse_remarks(columns[0])
        _refuse_units(columns)
        headings = [column.heading for column in columns]
        if not count_known(headings, list(field_names)):
            _refuse_data_as_header(columns)
            _refuse_one_column_with_commas(rows, table)
        names = [_field_name(heading, headings, field_names) for heading in headings]
        values = [_values_of(column, table) for column in columns]
        records = [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
        try:
            size_of(records)
        except BadValue as error:
            raise Refusal(str(error)) from None
        return records


def _refuse_data_as_header(columns: list[Cells]) -> None:
    """Refuses a heading that recurs in its own column, or that names a file as all the cells below it do."""
    for cells in columns:
        endings = {Path(text).suffix for text in (cells.heading, *cells.texts) if text}
        if cells.heading in cells.texts or (len(endings) == 1 and "" not in endings):
            raise Refusal(f"it has no header, since `{cells.heading}` is like the cells below it; {_ADD_A_HEADER}")


def _refuse_one_column_with_commas(rows: Rows, table: DataTable) -> None:
    """Refuses a single cell above lines such as `Smith, John`, since it may be their heading as well as a title."""
    if table.separator != ",":
        return
    title, *lines = (" ".join(cells) for _, cells in islice(rows.rows("\t"), ROWS_SEARCHED))
    if "," not in title and lines and all(", " in line for line in lines):
        fix = "quote the cells that hold a comma, or remove the title"
        raise Refusal(f"`{shortened(title, 40)}` could be a title or the heading of a single column; {fix}")


def _refuse_remarks(cells: Cells) -> None:
    is_remark = [text.startswith("#") for text in cells.texts]
    if any(is_remark) and not all(is_remark):
        raise cells.refusal(is_remark.index(True), "the row begins with `#`; remove the row, or that sign")


def _refuse_spreadsheet_errors(columns: list[Cells]) -> None:
    for cells in columns:
        for row, text in enumerate(cells.texts):
            if _SPREADSHEET_ERROR.fullmatch(text):
                raise cells.refusal(row, "that is a spreadsheet's error; mend the formula, or empty the cell")


def _refuse_units(columns: list[Cells]) -> None:
    """Refuses a first row that names nothing and has words above numbers, as a row of units does."""
    if not _NO_NAME.fullmatch(columns[0].texts[0]):
        return
    for cells in columns:
        first, *others = cells.texts
        numbers = [text for text in others if text.lower() not in _MISSING]
        if first.lower() not in _MISSING and not is_number(first) and numbers and all(map(is_number, numbers)):
            raise cells.refusal(0, "this looks like a row of units; remove the row")


def _field_name(heading: str, headings: list[str], field_names: Collection[str]) -> str:
    alike = [name for name in field_names if normalised(name) == normalised(heading.removeprefix("#"))]
    is_alone = sum(normalised(other) == normalised(heading) for other in headings) == 1
    return alike[0] if len(alike) == 1 and is_alone else str(heading)


def _values_of(cells: Cells, table: DataTable) -> list[Value]:
    """Returns truth values or numbers if all the cells are such, and otherwise texts. An empty cell gives None."""
    filled = {text for text in cells.texts if text.lower() not in _MISSING}
    if filled and all(text.lower() in _TRUTHS for text in filled):
        return [_TRUTHS.get(text.lower()) for text in cells.texts]
    if filled and all(_is_plain_number(text) for text in filled):
        if table.separator != ";":
            _refuse_pairs(cells)
        notation = table.notation(cells)
        numbers = cells.read(lambda text: _number(notation.plain(text)) if text in filled else None)
        # Cells such as 1.1 and 1.10 are two names, while 2 and 2.0 are one number.
        are_distinct = len(set(numbers) - {None}) >= len({_ZERO_FRACTION.sub("", text) for text in filled})
        are_names = cells.heading.lower() in ("name", "sample", "id") and any(map(_LAST_ZERO.search, filled))
        if are_distinct and not are_names:
            return numbers
    return [str(text) or None for text in cells.texts]


def _refuse_pairs(cells: Cells) -> None:
    """Refuses a cell such as `1,2`, which is as likely to list two lanes as to be a number."""
    for row, text in enumerate(cells.texts):
        if _PAIR.fullmatch(text):
            as_list = text.replace(",", ", ")
            fix = f"write `{as_list}` for a list, and a number with a decimal point and no comma"
            raise cells.refusal(row, f"`{text}` could be a number or a list; {fix}")


def _is_plain_number(text: str) -> bool:
    if isinstance(text, NumberCell):
        return is_number(text)
    has_several_marks = max(text.count("."), text.count(",")) > 1  # a version, a date or a list
    return is_number(text) and not (_CODE.fullmatch(text) or has_several_marks or " " in text)


def _number(text: str) -> int | float | Decimal:
    if text.lstrip("-").isdigit():
        return int(text)
    if not math.isfinite(float(text)):
        raise BadValue(f"`{text}` is too large")
    return exact_number(text)
