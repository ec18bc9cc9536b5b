"""Works out which task and which column each pasted cell is meant for."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from wfdesigner.features.task_grid.task_table import HEADINGS, Column, RowChange, TaskTable
from wfsl.edit.typed_durations import UNITS, lacks_unit
from wfsl.edit.user_input import BadEdit, parse_decimal

_HEADING_WORDS = {
    Column.TASK: "task, tasks, name, task name, step, activity, process step",
    Column.LABEL: "label, title",
    Column.WHO: (
        "who, resource, resources, role, staff, needs, done by, performer, assigned to, assignee, owner, responsible, "
        "lane, actor"
    ),
    Column.HOW_LONG: "how long, time, duration, takes, processing time, service time, effort",
    Column.HOW_MANY: "how many there are, how many, capacity, available, headcount, head count, number of staff",
}
_COLUMNS = {words: column for column, listed in _HEADING_WORDS.items() for words in listed.split(", ")}
_ALSO_VALUES = ("staff", "step", "owner", "actor", "performer", "assignee")
_PARTS_OF_A_TIME = (
    ("min", "minimum", "shortest"),
    ("mode", "most likely", "typical"),
    ("max", "maximum", "longest"),
    ("mean", "average"),
    ("sd", "std", "std dev", "stdev", "standard deviation"),
    ("unit", "units", "time unit"),
)
_WITH_BRACKETS = re.compile(r"([a-z ]*?) ?(?:[(\[]([a-z]+)[)\]])?")
_WITH_UNIT = re.compile(r"(.*?) ?(?:[(\[/,]| in |^| ) ?([a-z]+)[)\]]?")
_CLOCK_FORMAT = re.compile(r"\b(?:(hh?:mm(?::ss)?)|mm?:ss)\b")
_CLOCK_WITHOUT_UNIT = re.compile(r"(?<![0-9:])[0-9]+:[0-9]{2}(?=$| ?[-–—±]| to )")
_WORKING_TIME = re.compile(r"\b(?:working|work|business) ?(?=(days?|hours?)\b)")
_HOURS_OF_A_WORKING_DAY = 8


class Paste(NamedTuple):
    changes: list[RowChange]
    unit: str  # of times that have none, if a heading gives it
    ignored: list[str]  # the headings of the columns that the grid does not have
    remark: str = ""  # on how the times were read


def plan_paste(table: TaskTable, cells: list[list[str]], top: int, left: Column) -> Paste:
    """Returns the changes that pasted cells make, with the cursor in the row `top` and the column `left`.

    Headings, if there are any, say what the columns are. Rows go to the tasks that they name, or else to those from
    the cursor down. Rows for which there is no task become new tasks.
    """
    first = next((index for index, row in enumerate(cells) if any(row)), 0)
    cells = _with_times_joined(cells, first)
    numbered = list(enumerate(cells, 1))
    headings = [_heading(cell) for cell in cells[first]] if cells else []
    found = [column for column, _ in headings if column is not None]
    has_headings = bool(cells) and _are_headings(cells[first], found, is_last=first == len(cells) - 1)
    ignored = []
    if has_headings:
        columns = [column for column, _ in headings]
        if repeated := [column for column in found if found.count(column) > 1]:
            raise BadEdit(f"two of the pasted columns stand for {HEADINGS[repeated[0]]}; leave one out")
        if Column.TASK not in columns and Column.LABEL not in columns:
            columns = _with_task_column(table, columns, cells[first + 1 :])
        ignored = [cell for cell, column in zip(cells[first], columns, strict=True) if cell and column is None]
        numbered = numbered[first + 1 :]
    else:
        columns = _columns_from(left, cells)
    rows = [
        (number, {column: cell for column, cell in zip(columns, row, strict=True) if column is not None})
        for number, row in numbered
    ]
    unit = next((unit for _, unit in headings if unit and has_headings), "")
    remark = ""
    if unit:
        working = _WORKING_TIME.search(cells[first][columns.index(Column.HOW_LONG)].lower())
        if working and unit == "d":
            unit = "h"
            remark = f"A working day was taken as {_HOURS_OF_A_WORKING_DAY} h."
        for _, row in rows:
            time = row[Column.HOW_LONG]
            row[Column.HOW_LONG] = _working_days_in_hours(time) if remark else _with_clock_unit(time, unit)
    if len(columns) > 1 and (Column.TASK in columns or Column.LABEL in columns):
        rows = [(number, row) for number, row in rows if any(row.values())]  # such a row only sets others apart
    places = _places_of(table, rows, columns, top)
    changes = [
        RowChange(place, row, f"pasted row {number}")
        for place, (number, row) in zip(places, rows, strict=True)
        if place is not None or (any(row.values()) and not _is_total(row))
    ]
    return Paste(changes, unit, ignored, remark)


def _with_clock_unit(time: str, unit: str) -> str:
    """Gives a time such as `1:30` the unit of its heading. The grid's usual unit is too weak a hint for that."""
    return _CLOCK_WITHOUT_UNIT.sub(rf"\g<0> {unit}", time.strip()) if unit in ("h", "min") else time


def _working_days_in_hours(time: str) -> str:
    """Converts the numbers of a time that has no unit. As `1 d`, a working day would be 24 hours of work."""

    def in_hours(number: re.Match[str]) -> str:
        return f"{(Decimal(parse_decimal(number[0])) * _HOURS_OF_A_WORKING_DAY).normalize():f}"

    return re.sub(r"[0-9.,]*[0-9]", in_hours, time) if lacks_unit(time) else time


def _is_total(row: dict[Column, str]) -> bool:
    return (row.get(Column.TASK) or row.get(Column.LABEL, "")).lower().rstrip(": ") in ("total", "totals", "sum")


def _are_headings(row: list[str], columns: list[Column], is_last: bool) -> bool:
    """Tells whether a row, in which the headings of these columns were found, is indeed no task."""
    if any(cell[:1].isdigit() for cell in row):
        return False
    # Some headings also make good values, and one such word alone cannot tell which it is.
    is_telling = any(_heading(cell)[0] is not None and cell.lower() not in _ALSO_VALUES for cell in row)
    return len(columns) >= 2 or (is_telling and not is_last)


def _with_times_joined(cells: list[list[str]], first: int) -> list[list[str]]:
    """Makes one column of a time that is spread over several: a range, or a mean and a spread, and its unit."""
    headings = [_WITH_BRACKETS.fullmatch(cell.lower().strip()) for cell in cells[first]] if cells else []
    words = [found[1] if found else "" for found in headings]
    least, likeliest, most, mean, spread, unit = (
        next((words.index(word) for word in listed if word in words), None) for listed in _PARTS_OF_A_TIME
    )
    is_range = least is not None and most is not None
    if is_range or mean is not None:
        numbers = [index for index in ((least, likeliest, most) if is_range else (mean, spread)) if index is not None]
    elif unit is not None:
        numbers = [index for index, cell in enumerate(cells[first]) if _heading(cell)[0] == Column.HOW_LONG][:1]
    else:
        numbers = []
    if not numbers or any(cell[:1].isdigit() for cell in cells[first]):
        return cells

    def time_in(row: list[str], index: int) -> str:
        heading = headings[index]
        own_unit = row[unit] if unit is not None else (heading and heading[2]) or ""
        with_clock_unit = _with_clock_unit(row[index].strip(), UNITS.get(own_unit.strip().lower(), ""))
        return f"{row[index].strip()} {own_unit}".strip() if lacks_unit(row[index]) else with_clock_unit

    def joined(row: list[str]) -> list[str]:
        time = (" to " if is_range else " ± ").join(filter(None, (time_in(row, index) for index in numbers)))
        others = [cell for index, cell in enumerate(row) if index not in (*numbers, unit)]
        return [*others, "How long" if row is cells[first] else time]

    return list(map(joined, cells))


def _with_task_column(table: TaskTable, columns: list[Column | None], rows: list[list[str]]) -> list[Column | None]:
    """Takes a column with an unknown heading for the Task column if it names any of the tasks."""
    known = _rows_by_words(table)
    for index in (index for index, column in enumerate(columns) if column is None):
        if any(row[index].casefold() in known for row in rows):
            return [*columns[:index], Column.TASK, *columns[index + 1 :]]
    return columns


def _heading(cell: str) -> tuple[Column | None, str]:
    """Returns the column that a heading stands for, and the unit in a heading such as "Time (min)"."""
    words = " ".join(cell.lower().split()).rstrip("?:")
    if words in _COLUMNS or len(words) > 40:
        return _COLUMNS.get(words), ""
    words = _CLOCK_FORMAT.sub(lambda clock: "h" if clock[1] else "min", _WORKING_TIME.sub("", words))
    found = _WITH_UNIT.fullmatch(words)
    if found and found[2] in UNITS and _COLUMNS.get(found[1] or "time") == Column.HOW_LONG:
        return Column.HOW_LONG, UNITS[found[2]]
    return None, ""


def _columns_from(left: Column, cells: list[list[str]]) -> list[Column | None]:
    room = len(Column) - left
    for number, row in enumerate(cells, 1):
        if any(row[room:]):
            raise BadEdit(
                f"pasted row {number} has more cells than there are columns from {HEADINGS[left]} on; "
                "paste further left, or copy the headings too"
            )
    return [Column(left + index) if index < room else None for index in range(len(cells[0]) if cells else 0)]


def _places_of(
    table: TaskTable, rows: list[tuple[int, dict[Column, str]]], columns: list[Column | None], top: int
) -> list[int | None]:
    """Returns the table's row for each pasted one, or None where it makes a new task."""
    by_words = _rows_by_words(table)
    if Column.TASK in columns:
        return _named_rows(by_words, rows)
    if Column.LABEL in columns and len(columns) > 1 and len(rows) > 1:
        matches = [by_words.get(row[Column.LABEL].casefold(), []) for _, row in rows]
        # Rows that were sorted in the spreadsheet must not hand their labels round.
        if all(len(match) == 1 for match in matches) and len({match[0] for match in matches}) == len(rows):
            return [match[0] for match in matches]
    return [index if index < len(table.rows) else None for index in range(top, top + len(rows))]


def _named_rows(by_words: dict[str, list[int]], rows: list[tuple[int, dict[Column, str]]]) -> list[int | None]:
    places: list[int | None] = []
    numbers: dict[int | str, int] = {}
    for number, row in rows:
        words = row[Column.TASK] or row.get(Column.LABEL, "")
        matches = by_words.get(words) or by_words.get(words.casefold(), [])
        if len(matches) > 1:
            raise BadEdit(f"pasted row {number}: several tasks are called `{words}`; write it as the Task column does")
        if words and (earlier := numbers.setdefault(matches[0] if matches else words.casefold(), number)) != number:
            raise BadEdit(f"pasted rows {earlier} and {number} are both about `{words}`")
        places.append(matches[0] if matches else None)
    return places


def _rows_by_words(table: TaskTable) -> dict[str, list[int]]:
    """Returns the rows that each name or label may mean. What the Task column shows means that row alone."""
    found: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(table.rows):
        for words in {row.task.name.casefold(), (row.task.label or "").strip().casefold()} - {""}:
            found[words].append(index)
    return found | {row.key: [index] for index, row in enumerate(table.rows)}
