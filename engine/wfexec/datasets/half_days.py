"""Refuses times of day that may be on a 12-hour clock with no AM or PM, which would put the afternoon in the night."""

from collections.abc import Sequence
from itertools import pairwise

from wfexec.datasets import dates
from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.dates import DAY
from wfexec.datasets.row_times import RowTimes
from wfexec.errors import Refusal

_HOUR = 3600
_NOON = DAY / 2
_LONG_STEP = 6 * _HOUR  # from here on, a step back is longer than the step forward to the same time after noon
_LONG_HOLE = 4 * _HOUR


def require_clear_order(times: RowTimes) -> None:
    """Refuses rows that jump between the morning and the small hours, as from 12:00 to 1:00."""
    if not _may_be_on_half_days(times):
        return
    seconds = times.seconds
    steps = {row: after - before for row, (before, after) in enumerate(pairwise(seconds)) if _share_day(before, after)}
    is_newest_first = sum(step < 0 for step in steps.values()) > sum(step > 0 for step in steps.values())
    for row, step in steps.items():
        early = row + 1 if step < 0 else row
        is_jump = step <= -_LONG_STEP or (is_newest_first and step >= _LONG_STEP)
        if is_jump and not _is_marked(times.cells.texts[early]):
            raise _doubt(times.cells, early, "sort the rows by time")


def require_clear_periods(times: RowTimes, lengths: Sequence[float]) -> None:
    """Refuses a period such as 12:00 to 1:00, and periods that were sorted so that 1:00 comes long before 9:00."""
    texts = times.cells.texts
    if not times.has_clocks:
        return
    for row, (start, length) in enumerate(zip(times.seconds, lengths, strict=True)):
        if _NOON < length < DAY and _is_on_half_day(start) and _is_on_half_day(start + length):
            fix = "write its end on a 24-hour clock, such as 13:00; if it does last so long, split it at midnight"
            raise times.cells.refusal(row, f"the period from {quoted(texts[row])} would end on the next day; {fix}")
    if not _may_be_on_half_days(times):
        return
    for row, following in pairwise(sorted(range(len(texts)), key=times.seconds.__getitem__)):
        start = times.seconds[row]
        next_start = times.seconds[following]
        is_hole = _share_day(start, next_start) and next_start - start - lengths[row] >= _LONG_HOLE
        if is_hole and start % DAY < _LONG_STEP and not _is_marked(texts[row]):
            raise _doubt(times.cells, row, "add rows with 0 for the periods after it")


def _doubt(cells: Cells, row: int, if_early: str) -> Refusal:
    doubt = f"{quoted(cells.texts[row])} could be before or after noon"
    fix = "write the times on a 24-hour clock, such as 13:00, or with AM and PM"
    return cells.refusal(row, f"{doubt}; {fix}; if it is before noon, {if_early}")


def _may_be_on_half_days(times: RowTimes) -> bool:
    """Tells whether no time shows a 24-hour clock, as 0:30 and 13:00 do."""
    rows = zip(times.seconds, times.cells.texts, strict=True)
    return times.has_clocks and all(_is_on_half_day(time) or _is_marked(text) for time, text in rows)


def _is_on_half_day(time: float) -> bool:
    return _HOUR <= time % DAY < _NOON + _HOUR


def _is_marked(text: str) -> bool:
    """Tells whether a time has AM or PM, or an offset from UTC, which goes with a 24-hour clock."""
    _, clock, zone = dates.split(text)
    return "m" in clock.lower() or bool(zone)


def _share_day(one: float, other: float) -> bool:
    return one // DAY == other // DAY
