"""Joins the parts of a time that stand in columns of their own, such as AM or PM, a weekday, or a day's number."""

import re
from collections.abc import Collection
from datetime import timedelta
from itertools import pairwise

from wfexec.datasets import dates, headings, subjects
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.other_columns import OtherColumns
from wfexec.datasets.row_times import MONDAY
from wfexec.datasets.table_rows import normalised
from wfexec.datasets.time_ranges import is_range
from wfexec.errors import Refusal
from wfsl.problems import listing

_HALF_DAY = re.compile(r"[ap]\.?m\.?", re.IGNORECASE)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PARTS = {
    "year": "year",
    "month": "month",
    "week": "week",
    "weekno": "week",
    "weeknumber": "week",
    "day": "day",
    "dayno": "day",
    "daynumber": "day",
    "dayofmonth": "day",
    "date": "day",
    "weekday": "weekday",
    "dayofweek": "weekday",
    "dow": "weekday",
    "minute": "minute",
    "min": "minute",
    "minuteofhour": "minute",
    "zone": "zone",
    "timezone": "zone",
    "tz": "zone",
    "offset": "zone",
    "utcoffset": "zone",
}
_PARTS_OF_A_DATE = ("year", "month", "week", "day", "weekday")
_ZONE = re.compile(r"Z|UTC|(?:UTC|GMT)?[-+][0-9]{1,2}(?::?[0-9]{2})?|[A-Z]{1,4}T|[A-Z][a-z]+/[A-Z]\w+")
_BARE_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_MINUTE = re.compile(r"[0-5]?[0-9]")
_ON_THE_HOUR = re.compile(r"[0-9]{1,2}:00(?!:[0-9]?[1-9])")
_MOST_DAYS = 36_500
_WRITE_DATES = "put the dates in one column `Date`, as in 2026-01-31"


def with_other_parts(timed: list[Cells], others: OtherColumns) -> tuple[list[Cells], list[int]]:
    """Returns the columns of times with all that other columns add to them, and the positions of those others.

    A column that seems to be a part of the time, and cannot be joined to it, is refused.
    """
    if len(timed) == 2 and headings.names_hour(timed[0].heading) and _part_in(timed[1], timed) == "minute":
        timed = [_with_minutes(*timed)]
    _require_no_stray_minutes(timed[-1], others)
    is_dated = any(holds_dates(cells.texts[:1]) for cells in timed)
    wanted = {"zone"}
    if headings.names_hour(timed[-1].heading):
        wanted.add("minute")
    if any(_lacks_half_day(text) for cells in timed for text in cells.texts):
        wanted.add("half day")
    if not is_dated:
        wanted.update(_PARTS_OF_A_DATE)
    parts = _positions_of_parts(timed, others, wanted)
    columns = {part: others.whole(at) for part, at in parts.items()}
    used = []
    of_date = []  # parts of the date, whether or not it has needed them
    if "zone" in columns and _varies(columns["zone"]):
        fix = "write each offset after its time, as in 08:05+01:00, and remove that column"
        raise Refusal(f"the times are in several zones, as `{columns['zone'].heading}` shows; {fix}")
    if "minute" in columns:
        timed = [*timed[:-1], _with_minutes(timed[-1], columns["minute"])]
        used.append("minute")
    if "half day" in columns:
        timed = [_with_half_days(cells, columns["half day"]) for cells in timed]
        used.append("half day")
    calendar = {part: cells for part, cells in columns.items() if part in _PARTS_OF_A_DATE}
    if any(map(_varies, calendar.values())):
        if _holds_times_of_day(timed[0]):
            timed = [_dates_from(calendar), *timed]
            of_date = [at for at, top in others.tops.items() if _part_in(top, timed) in _PARTS_OF_A_DATE]
        else:
            _require_running_on(timed[0], calendar.values())
    return timed, [*(parts[part] for part in used), *of_date]


def _require_no_stray_minutes(times: Cells, others: OtherColumns) -> None:
    """Refuses times that are all on the hour, beside what may be their minutes and will not be joined to them."""
    is_hour = headings.names_hour(times.heading) and dates.is_whole_hour(times.texts[0])
    for position, top in others.tops.items():
        is_plural = normalised(top.heading).removeprefix("arrival") in ("minutes", "mins")
        is_stray = (is_plural and position not in others.fed) or (not is_hour and _part_in(top, [times]) == "minute")
        are_minutes = is_stray and _varies(top) and all(_MINUTE.fullmatch(text) for text in top.texts)
        if are_minutes and (is_hour or all(_ON_THE_HOUR.match(dates.split(text)[1]) for text in times.texts)):
            doubt = f"`{top.heading}` may hold the minutes of the times in `{times.heading}`, which are all on the hour"
            fix = 'if so, write `at "Hour", "Minute"` with columns of those headings; otherwise remove it'
            raise Refusal(f"{doubt}; {fix}")


def _positions_of_parts(timed: list[Cells], others: OtherColumns, wanted: Collection[str]) -> dict[str, int]:
    """Returns the one column for each part, and refuses a part that could as well belong to another time."""
    found: dict[str, list[int]] = {}
    for at, top in others.tops.items():
        if (part := _part_in(top, timed)) and part in wanted:
            found.setdefault(part, []).append(at)
    has_dates = any(holds_dates(others.tops[at].texts[:1]) for at in found.get("day", ()))
    positions = {}
    for part, candidates in found.items():
        tops = {at: others.tops[at] for at in candidates}
        if has_dates and part in _PARTS_OF_A_DATE:  # A whole date settles its other parts.
            tops = {at: top for at, top in tops.items() if holds_dates(top.texts[:1])}
        if part == "weekday" and "day" not in found and not any(map(_varies, tops.values())):
            continue
        is_known_by_cells = part in ("half day", "weekday")
        own = [at for at, top in tops.items() if not is_known_by_cells or _is_about(top, timed)]
        if len({tuple(tops[at].texts) for at in own}) == 1:
            positions[part] = own[0]
        elif tops:
            names = listing((tops[at].heading for at in own or tops), "or")
            heading = "AM/PM" if part == "half day" else part.capitalize()
            fix = f"keep only a column that does, under the heading `{heading}`"
            raise Refusal(f"{names} may or may not belong to the times in `{timed[-1].heading}`; {fix}")
    return positions


def _is_about(part: Cells, timed: list[Cells]) -> bool:
    headed_alike = (subjects.are_about_one_event(part.heading, cells.heading) for cells in timed)
    return subjects.is_plain(part.heading) or any(headed_alike)


def _part_in(top: Cells, timed: list[Cells]) -> str | None:
    texts = top.filled().texts
    if not texts:
        return None
    if all(map(_HALF_DAY.fullmatch, texts)):
        return "half day"
    if all(_weekday_of(text) is not None for text in texts):
        return "weekday"
    if holds_dates(texts[:1]) and _is_about(top, timed):
        # The date of a moment in another zone, such as UTC, is not always that of the local time.
        has_own_zone = dates.split(texts[0])[2] and len({dates.split(text)[1] for text in texts}) > 2
        return None if has_own_zone else "day"
    part = _PARTS.get(normalised(top.heading).removeprefix("arrival").rstrip(".#"))
    return None if part == "zone" and not all(map(_ZONE.fullmatch, texts)) else part


def _weekday_of(text: str) -> int | None:
    word = text.lower().rstrip(".")
    return next((day for day, name in enumerate(_WEEKDAYS) if len(word) >= 3 and name.startswith(word)), None)


def _varies(cells: Cells) -> bool:
    return len(set(cells.texts) - {""}) > 1


def _holds_times_of_day(cells: Cells) -> bool:
    text = cells.texts[0]
    is_hour = headings.names_hour(cells.heading) and dates.is_whole_hour(text)
    return is_hour or is_range(text) or bool(dates.split(text)[1])


def _with_minutes(hours: Cells, minutes: Cells) -> Cells:
    if not all(map(dates.is_whole_hour, hours.texts)):
        return hours
    texts = [f"{hour}:{minute:02}" for hour, minute in zip(hours.texts, _whole_numbers(minutes), strict=True)]
    return Cells(hours.heading, hours.lines, texts)


def _clock_in(text: str) -> str:
    return text if dates.is_whole_hour(text) else dates.split(text)[1]


def _lacks_half_day(text: str) -> bool:
    clock = _clock_in(text)
    return bool(clock) and "m" not in clock.lower() and 1 <= int(clock.partition(":")[0]) <= 12


def _with_half_days(cells: Cells, marks: Cells) -> Cells:
    texts = []
    for row, (text, mark) in enumerate(zip(cells.texts, marks.texts, strict=True)):
        clock = _clock_in(text)
        if not _lacks_half_day(text):
            texts.append(text)
        elif _HALF_DAY.fullmatch(mark):
            texts.append(text.replace(clock, f"{clock} {mark}"))
        else:
            raise marks.refusal(row, f"expected AM or PM, but got {quoted(mark)}; fill it in")
    return Cells(cells.heading, cells.lines, texts)


def _dates_from(calendar: dict[str, Cells]) -> Cells:
    """Returns a date for each row. Days that have none are counted from a Monday."""
    days = calendar.get("day")
    if days and holds_dates(days.texts[:1]):
        return days
    if days and "year" in calendar and "month" in calendar:
        rows = zip(calendar["year"].texts, calendar["month"].texts, days.texts, strict=True)
        return Cells(days.heading, days.lines, ["-".join(row) for row in rows])
    for part in ("year", "month", "week"):
        if part in calendar and _varies(calendar[part]):
            raise Refusal(f"`{calendar[part].heading}` is a part of the date, but does not settle it; {_WRITE_DATES}")
    weekdays = calendar.get("weekday")
    cells = days or calendar["weekday"]
    if days:
        numbers = _whole_numbers(days)
        first = _weekday_of(weekdays.texts[0]) if weekdays else None
        shift = -min(1, numbers[0]) if first is None else first - numbers[0]
        offsets = [number + shift for number in numbers]
    else:
        numbers = _weekday_numbers(cells)
        offsets = [numbers[0] + (number - numbers[0]) % 7 for number in numbers]
    for row, (before, after) in enumerate(pairwise(offsets), 1):
        if after < before:
            doubt = f"{quoted(cells.texts[row])} could be an earlier day, or one of the next week or month"
            raise cells.refusal(row, f"{doubt}; sort the rows by day, or {_WRITE_DATES}")
    return Cells(cells.heading, cells.lines, [(MONDAY + timedelta(offset)).isoformat() for offset in offsets])


def _weekday_numbers(cells: Cells) -> list[int]:
    numbers = list(map(_weekday_of, cells.texts))
    if None in numbers:
        row = numbers.index(None)
        raise cells.refusal(row, f"expected a weekday such as Mon, but got {quoted(cells.texts[row])}; write its name")
    return [number for number in numbers if number is not None]


def _whole_numbers(cells: Cells) -> list[int]:
    for row, text in enumerate(cells.texts):
        if not (text.isdecimal() and len(text) <= len(str(_MOST_DAYS)) and int(text) <= _MOST_DAYS):
            fix = "correct it, or put the date and the time in one column"
            raise cells.refusal(row, f"expected a whole number as a part of the time, but got {quoted(text)}; {fix}")
    return list(map(int, cells.texts))


def _require_running_on(offsets: Cells, calendar: Collection[Cells]) -> None:
    """Refuses offsets that fall where a new day begins, since they then count from that day and not from time 0."""
    if not all(map(_BARE_NUMBER.fullmatch, offsets.texts)):
        return
    amounts = [float(text.replace(",", ".")) for text in offsets.texts]
    for cells in calendar:
        for row in range(1, len(amounts)):
            if cells.texts[row] != cells.texts[row - 1] and amounts[row] < amounts[row - 1]:
                fix = "write times of day such as 08:05, or count them all from one start and sort the rows"
                raise offsets.refusal(row, f"the times seem to begin again with each `{cells.heading}`; {fix}")
