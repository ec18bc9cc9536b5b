"""Turns the rows that a statement returned into a task's outputs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import CursorResult
from sqlalchemy.exc import DataError

from wfexec.kernel.messages import Fault, FaultError, Launch
from wfexec.operations.results import storable
from wfsl import limits
from wfsl.problems import listing
from wfsl.spelling import read_json
from wfsl.types import ANY, Type
from wfsl.values import BadValue, Value, Values

_ROW_COUNT = "rowcount"
_NAMES_OF_FUNCTIONS = ("count", "sum", "avg", "min", "max", "coalesce", "exists", "array_agg", "json_agg", "jsonb_agg")


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[Any]
    may_hold_lists: bool  # it is of arrays or JSON, which only PostgreSQL tells


def read_columns(result: CursorResult[Any], launch: Launch) -> list[Column]:
    """Reads only as many rows as it takes to fill the outputs, or to see that there are too many."""
    types = [getattr(column, "type_display", "") for column in result.cursor.description]
    names = result.keys()
    takes_all = any(held.base == "list" for held in launch.outputs.values())
    try:
        rows = result.fetchmany(limits.LIST_ITEMS + 1 if takes_all else 2)
    except DataError as error:  # of the driver, as for the date `infinity`
        raise BadValue(f"{error.orig}; cast it to `text`") from None
    result.close()
    return [
        Column(name, [row[index] for row in rows], types[index].endswith(("[]", "json", "jsonb")))
        for index, name in enumerate(names)
    ]


def outputs_from(columns: list[Column], changed_rows: int, launch: Launch) -> Values:
    """May raise `FaultError`. There are no columns if no statement returns rows."""
    wanted = {name: held for name, held in launch.outputs.items() if name != _ROW_COUNT}
    spellings = {name.lower(): name for name in launch.outputs} | {name: name for name in launch.outputs}
    names = [spellings.get(column.name) or spellings.get(column.name.lower(), column.name) for column in columns]
    found: Values = {_ROW_COUNT: changed_rows} if _ROW_COUNT in launch.outputs else {}
    if len(wanted) == 1 and columns and not launch.is_partial and not wanted.keys() & names:
        [(name, held)] = wanted.items()
        if held.base == "list":
            return storable(found | {name: _whole_result(columns, held)}, launch)
        if len(columns) == 1 and not _is_named(columns[0]):
            names = [name]
    for name, column in zip(names, columns, strict=True):
        is_taken = name in launch.outputs or (name == "next" and launch.is_partial)
        held = launch.outputs.get(name, ANY)
        if is_taken and names.count(name) > 1:
            raise _repeated(name)
        if held.base == "list":
            found[name] = _list_from(column, held)
        elif is_taken and len(column.cells) > 1:
            fix = "narrow it to one row, or declare the output a `list` to take them all"
            raise FaultError(Fault("output", f"the statement gave several rows, and `{name}` is a single value; {fix}"))
        elif column.cells:
            found[name] = _as_held(column.cells[0], held)
    has_rows = bool(columns and columns[0].cells)
    if not has_rows and not launch.is_partial and (missing := [name for name in wanted if name not in found]):
        raise FaultError(Fault("output", f"the statement gave no row to take {listing(missing)} from"))
    return storable(found, launch)


def _whole_result(columns: list[Column], held: Type) -> list[Value]:
    """A task's only output, if no column has its name, takes the one column, or else each row as a record."""
    wants_records = held.item is not None and held.item.base == "record"
    holds_records = all(cell is None or isinstance(cell, dict | list | str) for cell in columns[0].cells)
    if len(columns) == 1 and not (wants_records and (_is_named(columns[0]) or not holds_records)):
        return _list_from(columns[0], held)
    names = [column.name for column in columns]
    for name in names:
        if names.count(name) > 1:
            raise _repeated(name)
    return [dict(zip(names, row, strict=True)) for row in zip(*(column.cells for column in columns), strict=True)]


def _list_from(column: Column, held: Type) -> list[Value]:
    """A lone cell that is itself a list of the declared type, as `array_agg` gives, is the whole output."""
    if len(column.cells) == 1:
        cell = _as_held(column.cells[0], held)
        if cell is None and column.may_hold_lists:  # `array_agg` or `json_agg` of no rows
            return []
        if type(cell) is list and _may_be(cell, held):
            return cell
    return [_as_held(cell, held.item or ANY) for cell in column.cells]


def _may_be(items: list[Value], held: Type) -> bool:
    """Tells the whole list from one item of it. The kernel holds the items to their type."""
    if held.item is not None and held.item.base == "text":
        return not any(isinstance(item, int | float | list | dict) for item in items)
    if held.item is None or held.item.base != "list":
        return True
    return all(type(item) is list and _may_be(item, held.item) for item in items)


def _repeated(name: str) -> FaultError:
    return FaultError(Fault("output", f"the statement gave several columns named `{name}`; rename one with `as`"))


def _is_named(column: Column) -> bool:
    """`count(*)` has no name of its own, or has only the function's."""
    return column.name.isidentifier() and column.name not in _NAMES_OF_FUNCTIONS


def _as_held(value: Value, held: Type) -> Value:
    """Not every database has truth values and JSON."""
    if held.base == "bool" and value in (0, 1):
        return bool(value)
    if held.base in ("list", "record") and type(value) is str:
        with suppress(BadValue):
            return read_json(value)
    return value
