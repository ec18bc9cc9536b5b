"""Reads when each case arrives, and with what inputs, from a list of arrivals, an event log or a table of counts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from wfexec.datasets.arrival_columns import arrival_columns
from wfexec.datasets.case_inputs import input_column, read_inputs
from wfexec.datasets.count_columns import count_column
from wfexec.datasets.counts import spread_counts
from wfexec.datasets.data_table import DataTable, open_data_set
from wfexec.datasets.dates import DAY
from wfexec.datasets.event_logs import cases_of_log
from wfexec.datasets.gap_columns import require_no_gap_heading, require_no_gaps
from wfexec.datasets.half_days import require_clear_order
from wfexec.datasets.heading_units import with_clocks_as_headed
from wfexec.datasets.midnights import require_no_dates_beside, require_one_day
from wfexec.datasets.other_columns import OtherColumns
from wfexec.datasets.period_ends import with_period_ends
from wfexec.datasets.row_times import RowTimes, read_times
from wfexec.datasets.step_columns import require_no_steps
from wfexec.datasets.time_parts import with_other_parts
from wfexec.datasets.unfed_inputs import note_of_unfed, notes_of_empty_cells, require_no_near_headings
from wfexec.errors import Refusal
from wfsl.types import Type
from wfsl.values import Values

_EPOCH = date(1970, 1, 1)
_LONG_GAP = 366 * DAY


@dataclass(frozen=True)
class Arrivals:
    times: list[float]  # sorted seconds from time 0
    inputs: list[Values]  # one for each time
    epoch: float  # time 0 in seconds since 1970, taken as UTC
    weekday: int  # of time 0; Monday is 0
    notes: list[str]


class _Arrival(NamedTuple):
    time: float
    line: int
    inputs: Values


def read_arrivals(
    path: Path,
    columns: Sequence[str],
    inputs: Mapping[str, Type],
    unit: float | None,
    order: str | None,
    defaulted: Collection[str] = (),
) -> Arrivals:
    """Reads a table of arrivals. `columns` name the time, or the date and the time of day, or are empty.

    `unit` is the seconds in a bare number, and `order` says whether the `day` or the `month` comes first. With dates,
    time 0 is the midnight before the earliest, on that arrival's clock. Without dates it is a Monday's.
    `defaulted` are the inputs that take their defaults unless the table gives them.
    """
    if len(columns) > 2:
        raise Refusal("`at` takes one column, or a column of dates and a column of times")
    notes: list[str] = []
    with open_data_set(path, columns) as table:
        if not table.preview:
            raise Refusal("it has a header and no rows; add some")
        fed = {name: position for name in inputs if (position := input_column(table, name, inputs[name])) is not None}
        timed = [table.position(name) for name in columns] or arrival_columns(table, fed.values())
        kept = table.columns([*timed, *fed.values()])
        for cells in kept[: len(timed)]:
            require_no_gap_heading(cells)
        others = OtherColumns(table, timed, fed.values())
        of_times, parts = with_other_parts(list(map(with_clocks_as_headed, kept[: len(timed)])), others)
        others.leave_out(parts)
        unfed = {name: inputs[name] for name in defaulted if name not in fed}
        unused = [top.heading for at, top in others.tops.items() if at not in others.fed]
        require_no_near_headings(unfed, unused)
        times = read_times(table, of_times, unit, order, notes)
        require_clear_order(times)
        given = dict(zip(fed, kept[len(timed) :], strict=True))
        values = read_inputs(table, given, inputs, len(times.seconds), path.parent)
        found = _arrivals(table, others, times, values, unit, order, notes)
    if unfed and unused:
        notes.append(note_of_unfed(unfed))
    with_defaults = [name for name in defaulted if name in fed]
    notes += notes_of_empty_cells(with_defaults, [one.line for one in found], [one.inputs for one in found])
    found.sort(key=attrgetter("time"))
    seconds = [arrival.time for arrival in found]
    if late := [one.line for one, (a, b) in zip(found, pairwise([0.0, *seconds]), strict=True) if b - a > _LONG_GAP]:
        notes.append(f"nothing arrives for over a year before line {late[0]}; check for a mistyped or a serial date")
    return Arrivals(
        times=seconds,
        inputs=[arrival.inputs for arrival in found],
        epoch=float((times.first_day - _EPOCH).days * DAY),
        weekday=times.first_day.weekday(),
        notes=[f"`{path.name}`: {note}" for note in notes],
    )


def _arrivals(
    table: DataTable,
    others: OtherColumns,
    times: RowTimes,
    values: list[Values],
    unit: float | None,
    order: str | None,
    notes: list[str],
) -> list[_Arrival]:
    """Returns the arrivals that the rows stand for, which depends on the kind of table."""
    lines = times.cells.lines
    seconds = times.seconds
    cases = cases_of_log(others, seconds, notes)
    if not cases and (counts := count_column(others, times)):
        times = with_period_ends(table, others, times, unit, order)
        spread = spread_counts(counts, table.notation(counts), times, values, notes)
        return [_Arrival(time, lines[row], values[row]) for time, row in spread]
    if times.untimed_note:
        notes.append(times.untimed_note)
    if cases:
        require_one_day(times, is_log=True)
        return [_Arrival(seconds[rows[0]], lines[rows[0]], _earliest_values(rows, values)) for rows in cases]
    require_no_steps(others, seconds)
    require_no_gaps(times)
    require_no_dates_beside(times, others)
    require_one_day(times, is_log=False)
    if early := [line for line, (before, time) in zip(lines[1:], pairwise(seconds), strict=True) if time < before]:
        notes.append(f"the rows are out of order, first at line {early[0]}, and were sorted by time")
    return list(map(_Arrival, seconds, lines, values))


def _earliest_values(rows: list[int], values: list[Values]) -> Values:
    """Takes each input from the earliest of a case's rows that gives it."""
    return {name: value for row in reversed(rows) for name, value in values[row].items()}
