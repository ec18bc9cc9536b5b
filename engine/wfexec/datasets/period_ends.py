"""Reads the lengths of the periods of a table of counts from a column of their ends, or of the lengths themselves."""

import math
from dataclasses import replace
from itertools import pairwise

from wfexec.datasets import dates, headings
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.dates import DAY
from wfexec.datasets.numbers import is_quantity
from wfexec.datasets.other_columns import OtherColumns
from wfexec.datasets.periods import spacing
from wfexec.datasets.row_times import RowTimes, read_times
from wfexec.errors import Refusal

_MINUTE = 60
_UNITS = (1, _MINUTE, 3600, DAY)
_AS_RANGES = "write each period as a range such as 08:00-10:00 in one column, and remove this one"


def with_period_ends(
    table: DataTable, others: OtherColumns, times: RowTimes, unit: float | None, order: str | None
) -> RowTimes:
    """Returns the times with the lengths that another column gives their periods, if one does."""
    for position, top in others.tops.items():
        if not (headings.names_period_end(top.heading) or _leads_to_next_rows(top, times)):
            continue
        cells = others.whole(position)
        if "" in cells.texts:
            raise cells.refusal(cells.texts.index(""), "the end of the period is missing; fill it in")
        lengths = _lengths_to(table, cells, times, unit, order)
        if lengths and times.lengths and lengths != times.lengths:
            raise Refusal(f"`{cells.heading}` and another column give the periods different ends; remove one of them")
        times = replace(times, lengths=lengths or times.lengths)
    for position, top in others.tops.items():
        if headings.names_length(top.heading) and position not in others.fed and not times.lengths:
            _require_even_lengths(table, others.whole(position), times)
    return times


def _leads_to_next_rows(cells: Cells, times: RowTimes) -> bool:
    """Tells whether most cells repeat the time of the next row, as the ends of periods do under any heading."""
    pairs = list(zip(cells.texts, times.cells.texts[1:], strict=False))
    is_timed = bool(dates.split(cells.texts[0])[1])
    return is_timed and 2 * sum(end == start for end, start in pairs) > len(pairs)


def _lengths_to(
    table: DataTable, cells: Cells, times: RowTimes, unit: float | None, order: str | None
) -> list[float] | None:
    """Returns the time from each row's start to its end, or nothing if the ends only agree with the even spacing."""
    if times.has_clocks and not holds_dates(cells.texts[:1]):
        cells = replace(cells, texts=list(map(_as_clock, cells.texts)))
    ends = read_times(table, [cells], unit, order, [])
    if ends.is_dated and not times.is_dated:
        raise Refusal(f"`{cells.heading}` has dates, and `{times.cells.heading}` has none; give both in the same way")
    shift = (ends.first_day - times.first_day).days * DAY if ends.is_dated else 0
    lengths = [end + shift - start for start, end in zip(times.seconds, ends.seconds, strict=True)]
    if ends.is_dated and not ends.has_clocks:
        _require_agreeing_days(cells, times, lengths)
        return None
    if ends.has_clocks:
        lengths = [length + _rest_of_last_minute(end) for length, end in zip(lengths, ends.seconds, strict=True)]
    if ends.has_clocks and not ends.is_dated:
        lengths = [length % DAY or DAY for length in lengths]
    if min(lengths) <= 0:
        raise cells.refusal(lengths.index(min(lengths)), "the period does not end after its start; correct it")
    _require_no_overlap(cells, times, lengths)
    return lengths


def _as_clock(text: str) -> str:
    return f"{text}:00" if dates.is_whole_hour(text) else dates.loose_clock(text) or text


def _rest_of_last_minute(end: float) -> float:
    """Returns what an end such as 08:59 or 08:59:59 lacks, since its period includes that minute or second."""
    return -end % _MINUTE or _MINUTE if end // _MINUTE % 5 == 4 else 0


def _require_agreeing_days(cells: Cells, times: RowTimes, lengths: list[float]) -> None:
    """Refuses dates as ends unless the spacing shows what they mean, since a period may or may not include its last."""
    period = spacing(times.seconds)
    if period is None or set(lengths) in ({period}, {period - DAY}) or max(lengths) <= 0 < DAY - period:
        return
    fix = "give each end a time of day, as in 2026-01-31 00:00"
    raise Refusal(f"the dates in `{cells.heading}` do not end the periods where the next ones begin; {fix}")


def _require_no_overlap(cells: Cells, times: RowTimes, lengths: list[float]) -> None:
    next_starts = dict(pairwise(sorted(set(times.seconds))))
    for row, (start, length) in enumerate(zip(times.seconds, lengths, strict=True)):
        # A period of over half a day may be one of a 12-hour clock, which has a refusal of its own.
        if length <= DAY / 2 and start + length > next_starts.get(start, math.inf) + 1e-3:
            fix = "correct it, or remove this column if it does not hold the ends of the periods"
            raise cells.refusal(row, f"the period ends at {quoted(cells.texts[row])}, after the next has begun; {fix}")


def _require_even_lengths(table: DataTable, cells: Cells, times: RowTimes) -> None:
    """Refuses lengths that contradict the spacing. A mere `Duration` may be that of the work, unless some fit."""
    period = spacing(times.seconds)
    cells = cells.filled()
    if period is None or not cells.texts or not all(map(is_quantity, cells.texts)):
        return
    values, has_units = table.notation(cells).durations()
    readings = [[math.isclose(value * unit, period) for value in values] for unit in ((1,) if has_units else _UNITS)]
    fits = max(readings, key=sum)
    if not all(fits) and (2 * sum(fits) >= len(fits) or headings.mentions_period(cells.heading)):
        raise cells.refusal(fits.index(False), f"this length differs from the gap between the rows; {_AS_RANGES}")
