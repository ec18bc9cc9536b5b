"""Turns the rows that a statement returned into a task's outputs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import CursorResult
from sqlalchemy.exc import DataError

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.results import storable
from wfsl import limits
from wfsl.parse_value import parse_json
from wfsl.problems import listing
from wfsl.types import ANY, Type
from wfsl.values import BadValue, Value, Values

_ROW_COUNT = "rowcount"
_NAMES_OF_FUNCTIONS = ("count", "sum", "avg", "min", "max", "coalesce", "exists", "array_agg", "json_agg", "jsonb_agg")


@dataclass(frozen=True)
class ResultColumn:
    name: str
    cells: Sequence[Any]
    may_hold_lists: bool  # the column is of arrays or JSON, which only PostgreSQL reports


def read_columns(result: CursorResult[Any], launch: Launch) -> list[ResultColumn]:
    """Reads only as many rows as it takes to fill the outputs, or to see that there are too many."""
    types = [getattr(column, "type_display", "") for column in result.cursor.description]
    names = result.keys()
    takes_all = any(declared.base == "list" for declared in launch.outputs.values())
    try:
        rows = result.fetchmany(limits.LIST_ITEMS + 1 if takes_all else 2)
    except DataError as error:  # the driver cannot convert a value, such as the date `infinity`
        raise BadValue(f"{error.orig}; cast it to `text`") from None
    result.close()
    return [
        ResultColumn(name, [row[index] for row in rows], types[index].endswith(("[]", "json", "jsonb")))
        for index, name in enumerate(names)
    ]


def outputs_from(columns: list[ResultColumn], changed_rows: int, launch: Launch) -> Values:
    """Returns the outputs, or raises `FaultError`. There are no `columns` if no statement returns rows."""
    wanted = {name: declared for name, declared in launch.outputs.items() if name != _ROW_COUNT}
    names = _output_names_of(columns, launch)
    found: Values = {_ROW_COUNT: changed_rows} if _ROW_COUNT in launch.outputs else {}
    if len(wanted) == 1 and columns and not launch.is_partial and not wanted.keys() & names:
        [(name, declared)] = wanted.items()
        if declared.base == "list":
            return storable(found | {name: _whole_result(columns, declared)}, launch)
        if len(columns) == 1 and not _is_named(columns[0]):
            names = [name]
    found |= _values_by_name(columns, names, launch)
    has_rows = bool(columns and columns[0].cells)
    if not has_rows and not launch.is_partial and (missing := [name for name in wanted if name not in found]):
        raise FaultError(Fault("output", f"the statement gave no row to take {listing(missing)} from"))
    return storable(found, launch)


def _output_names_of(columns: list[ResultColumn], launch: Launch) -> list[str]:
    """Returns each column's name, written as the output that it matches in any case."""
    outputs = {name.lower(): name for name in launch.outputs} | {name: name for name in launch.outputs}
    return [outputs.get(column.name) or outputs.get(column.name.lower(), column.name) for column in columns]


def _values_by_name(columns: list[ResultColumn], names: list[str], launch: Launch) -> Values:
    found: Values = {}
    for name, column in zip(names, columns, strict=True):
        is_output = name in launch.outputs or (name == "next" and launch.is_partial)
        declared = launch.outputs.get(name, ANY)
        if is_output and names.count(name) > 1:
            raise _repeated_column(name)
        if declared.base == "list":
            found[name] = _list_from(column, declared)
        elif is_output and len(column.cells) > 1:
            fix = "narrow it to one row, or declare the output a `list` to take them all"
            raise FaultError(Fault("output", f"the statement gave several rows, and `{name}` is a single value; {fix}"))
        elif column.cells:
            found[name] = _as_declared(column.cells[0], declared)
    return found


def _whole_result(columns: list[ResultColumn], declared: Type) -> list[Value]:
    """Returns the list for a task's only output, when no column has its name.

    That is the one column, or else each row as a record.
    """
    wants_records = declared.item is not None and declared.item.base == "record"
    holds_records = all(cell is None or isinstance(cell, dict | list | str) for cell in columns[0].cells)
    if len(columns) == 1 and not (wants_records and (_is_named(columns[0]) or not holds_records)):
        return _list_from(columns[0], declared)
    names = [column.name for column in columns]
    for name in names:
        if names.count(name) > 1:
            raise _repeated_column(name)
    return [dict(zip(names, row, strict=True)) for row in zip(*(column.cells for column in columns), strict=True)]


def _list_from(column: ResultColumn, declared: Type) -> list[Value]:
    """Returns a column as a list.

    A lone cell that is itself a list of the declared type, as `array_agg` gives, is the whole list.
    """
    if len(column.cells) == 1:
        cell = _as_declared(column.cells[0], declared)
        if cell is None and column.may_hold_lists:  # `array_agg` or `json_agg` of no rows
            return []
        if type(cell) is list and _may_be_whole_list(cell, declared):
            return cell
    return [_as_declared(cell, declared.item or ANY) for cell in column.cells]


def _may_be_whole_list(items: list[Value], declared: Type) -> bool:
    """Tells whether a cell may be the whole list, and not one item of it. The kernel checks the types of the items."""
    if declared.item is not None and declared.item.base == "text":
        return not any(isinstance(item, int | float | list | dict) for item in items)
    if declared.item is None or declared.item.base != "list":
        return True
    return all(type(item) is list and _may_be_whole_list(item, declared.item) for item in items)


def _repeated_column(name: str) -> FaultError:
    return FaultError(Fault("output", f"the statement gave several columns named `{name}`; rename one with `as`"))


def _is_named(column: ResultColumn) -> bool:
    """Tells whether a column has a name of its own. `count(*)` has none, or has only the function's."""
    return column.name.isidentifier() and column.name not in _NAMES_OF_FUNCTIONS


def _as_declared(value: Value, declared: Type) -> Value:
    """Converts a cell to the declared type, since not every database has truth values and JSON."""
    if declared.base == "bool" and value in (0, 1):
        return bool(value)
    if declared.base in ("list", "record") and type(value) is str:
        with suppress(BadValue):
            return parse_json(value)
    return value
