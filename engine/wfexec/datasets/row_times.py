"""Reads the time of each row of a table of arrivals, from dates, times of day or offsets from time 0."""

from dataclasses import dataclass
from datetime import date

from wfexec.datasets import dates, headings
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.dates import DAY
from wfexec.datasets.heading_units import agreed_unit
from wfexec.datasets.numbers import NumberNotation, has_unit, is_quantity
from wfexec.datasets.time_ranges import split_ranges
from wfexec.datasets.zones import on_one_clock
from wfexec.errors import Refusal
from wfsl.problems import counted
from wfsl.values import BadValue

MONDAY = date(2024, 1, 1)
_CELLS_JUDGED = 200
_SERIAL_DATES = "if they are a spreadsheet's serial dates, such as 45321.35, format them as dates and save again"


@dataclass(frozen=True)
class RowTimes:
    cells: Cells  # the column that gives the time of day, or else the only one
    first_day: date  # of time 0
    seconds: list[float]  # from time 0, in the order of the rows
    lengths: list[float] | None  # of each row's period, if the cells are ranges such as 08:00-09:00
    is_dated: bool
    has_clocks: bool  # the cells give times of day, and not only dates or offsets from time 0
    untimed_note: str = ""  # about dates with no time of day, which are as they should be in a table of daily counts


def read_times(
    table: DataTable, columns: list[Cells], unit: float | None, order: str | None, notes: list[str]
) -> RowTimes:
    """Reads the times from one column, or from a column of dates and a column of times of day."""
    for cells in columns:
        if "" in cells.texts:
            raise cells.refusal(cells.texts.index(""), "the time of arrival is missing; fill it in, or remove the row")
    dated = [cells for cells in columns if holds_dates(cells.texts[:_CELLS_JUDGED])]
    if len(columns) == 1 and (not dated or (unit and all(map(str.isdigit, columns[0].texts)))):
        cells = columns[0] if unit else _compact_clocks_spelled_out(_whole_hours_as_clocks(columns[0]), notes)
        cells, lengths = split_ranges(cells)
        seconds = _offsets(cells, table.notation(cells), unit, notes)
        has_clocks = bool(dates.split(cells.texts[0])[1]) and max(seconds) <= DAY
        return RowTimes(cells, MONDAY, seconds, lengths, is_dated=False, has_clocks=has_clocks)
    of_days = (dated or columns)[0]
    of_clocks = next((cells for cells in columns if cells is not of_days), None)
    return _dated_times(of_days, of_clocks, order, notes)


def _dated_times(of_days: Cells, of_clocks: Cells | None, order: str | None, notes: list[str]) -> RowTimes:
    """Reads times from a column of dates, which also holds the times of day unless they have a column of their own."""
    cells, lengths = split_ranges(_whole_hours_as_clocks(of_clocks) if of_clocks else of_days)
    parts = [dates.split(text) for text in (of_days if of_clocks else cells).texts]
    days = dates.read_days(Cells(of_days.heading, of_days.lines, [day for day, _, _ in parts]), order)
    if of_clocks:
        if headings.names_year(of_clocks.heading):
            raise Refusal(f"`{of_clocks.heading}` holds no times of day; name only `{of_days.heading}` with `at`")
        _require_local_dates(of_days, parts)
        parts = cells.read(lambda text: _time_of_day(dates.loose_clock(text) or text))
        if dotted := next((text for text in cells.texts if "." in text and dates.loose_clock(text)), None):
            notes.append(f"{quoted(dotted)} and its like are read as hours and minutes, not as decimal hours")
    clocks = Cells(cells.heading, cells.lines, [clock for _, clock, _ in parts])
    seconds = clocks.read(lambda clock: dates.read_clock(clock) if clock else 0.0)
    first = min(days)
    as_written = [(day - first) * DAY + time for day, time in zip(days, seconds, strict=True)]
    times = on_one_clock(as_written, _zones(cells, parts), notes)
    if days_later := days[times.index(min(times))] - first:  # another zone was still a day behind
        times = [time - days_later * DAY for time in times]
    first_day = date.fromordinal(first + days_later)
    note = _untimed_note(of_days, clocks, seconds)
    return RowTimes(cells, first_day, times, lengths, is_dated=True, has_clocks=any(clocks.texts), untimed_note=note)


def _require_local_dates(of_days: Cells, parts: list[tuple[str, str, str]]) -> None:
    """Refuses dates such as `2026-03-15T23:00Z`, which is how the midnight of the 16th in Berlin is written in UTC."""
    _, clock, zone = parts[0]
    is_evening_in_utc = zone.strip().upper() in ("Z", "UTC", "+00:00") and clock[:2] >= "12" and clock[:2].isdecimal()
    if zone and len({clock for _, clock, _ in parts}) > 2:
        doubt = f"{quoted(of_days.texts[0])} has a time and a zone of its own, so its date may not be the local one"
        raise of_days.refusal(0, f"{doubt}; name only this column with `at`, or add a column of local dates")
    if is_evening_in_utc:
        doubt = f"{quoted(of_days.texts[0])} could be the local midnight of the next day"
        raise of_days.refusal(0, f"{doubt}; write the local dates with no time of day")


def _untimed_note(of_days: Cells, clocks: Cells, seconds: list[float]) -> str:
    if not (untimed := clocks.texts.count("") if any(seconds) else len(seconds)):
        return ""
    fix = f'; if another column has it, add `at "{of_days.heading}", "HEADING"`' if not any(seconds) else ""
    return f"midnight is taken for {counted(untimed, 'row')} with no time of day in `{of_days.heading}`{fix}"


def _zones(cells: Cells, parts: list[tuple[str, str, str]]) -> Cells:
    return Cells(cells.heading, cells.lines, [zone.strip().upper() for _, _, zone in parts])


def _whole_hours_as_clocks(cells: Cells) -> Cells:
    """Turns 8 into 8:00 under a heading such as `Hour`. Any other column stays as it is."""
    if not headings.names_hour(cells.heading) or not all(map(dates.is_whole_hour, cells.texts)):
        return cells
    if "24" in cells.texts:
        reason = "`24` suggests that each hour is named by its end; number the hours by their starts, from 0 to 23"
        raise cells.refusal(cells.texts.index("24"), reason)
    return Cells(cells.heading, cells.lines, [f"{text}:00" for text in cells.texts])


def _compact_clocks_spelled_out(cells: Cells, notes: list[str]) -> Cells:
    """Turns 0830 and 8h30 into 8:30, in a column where some such cell could hardly be a number."""
    clocks = [clock for clock in map(dates.loose_clock, cells.texts) if clock]
    sure = next((text for text in cells.texts if "h" in text.lower() or (text[0] == "0" and text.isdigit())), None)
    if sure is None or len(clocks) < len(cells.texts) or agreed_unit(cells.heading, None):
        return cells
    notes.append(f"{quoted(sure)} and its like are read as times of day")
    return Cells(cells.heading, cells.lines, clocks)


def _time_of_day(text: str) -> tuple[str, str, str]:
    day, clock, _ = parts = dates.split(text)
    if not clock or (day and not dates.is_date(day)):  # a spreadsheet may give a time of day a date of its own
        raise BadValue(f"expected a time of day such as 08:05, but got {quoted(text)}")
    return parts


def _offsets(cells: Cells, notation: NumberNotation, unit: float | None, notes: list[str]) -> list[float]:
    day, clock, _ = dates.split(cells.texts[0])
    if clock and not day and not has_unit(cells.texts[0]):
        times = cells.read(lambda text: dates.read_clock(_time_of_day(text)[1]))
        return on_one_clock(times, _zones(cells, cells.read(_time_of_day)), notes)
    if not is_quantity(cells.texts[0]):
        examples = "a date and time such as 2026-01-31 08:05, or an offset such as 12 min"
        raise cells.refusal(0, f"expected {examples}, but got {quoted(cells.texts[0])}")
    values, has_units = notation.durations()
    if has_units:
        return values
    if (unit := agreed_unit(cells.heading, unit)) is None:
        fix = f"add a unit to `arrivals`, such as `in min`; {_SERIAL_DATES}"
        if all(map(dates.loose_clock, cells.texts)):
            fix = "if they are times of day, write them as in 08:30; if not, add a unit to `arrivals`, such as `in min`"
        raise cells.refusal(0, f"the times are bare numbers, such as {quoted(cells.texts[0])}; {fix}")
    return [value * unit for value in values]
