"""Finds the columns that say when each case arrives, for a scenario that does not name them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, product

from wfexec.datasets import dates, headings, subjects
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.numbers import has_unit, is_quantity
from wfexec.datasets.table_rows import normalised
from wfexec.datasets.time_ranges import is_range
from wfexec.errors import Refusal
from wfsl.problems import listing

_ARRIVAL = re.compile(r"(arriv(al|als|ed|es))?(time|timestamp|date|offset|at)?(s|sec|seconds|min|minutes|h|hours)?")
_ROUND_CLOCK = re.compile(r"[0-9]{1,2}:[03]0(?::00(?:[.,]0+)?)?\s*(?:am)?", re.IGNORECASE)


def arrival_columns(table: DataTable, inputs: Collection[int]) -> Sequence[int]:
    """Returns the position of the column of arrival times, or those of a date and of a time of day.

    `inputs` are the positions of the columns that feed inputs.
    """
    kinds = _kinds(table, inputs)
    readings = _readings(table, kinds, inputs)
    gaps = [at for at, heading in enumerate(table.headings) if headings.names_gap(heading)]
    if gaps and not readings:
        return gaps[:1]  # Its refusal says what to do with gaps.
    ruled_out = {at for at in kinds if subjects.rules_out_arrival(table.headings[at])}
    possible = [reading for reading in readings if not ruled_out.intersection(reading)]
    if all(ruled_out.issuperset(reading) for reading in readings):
        fix = f'add `at "HEADING"` to `arrivals`, with one of {listing(filter(None, table.headings), "or")}'
        raise Refusal(f"no column clearly says when cases arrive; {fix}")
    left_over = {at for reading in readings for at in reading}.difference(ruled_out, *possible)
    is_only_date = len(readings) > 1 and any([kinds[at] for at in reading] == ["date"] for reading in possible)
    if len(possible) == 1 and not (left_over or is_only_date) and _go_together(table, possible[0]):
        if rivals := _rivals(table, kinds, possible[0], inputs):
            raise _doubt(table, [*possible, *rivals])
        _require_no_exits(table, possible[0])
        return possible[0]
    joined = [reading for reading in readings if _go_together(table, reading)]
    alone = sorted({at for reading in readings for at in reading}.difference(*joined))
    doubtful = [reading for reading in readings if set(reading) <= set(alone)]
    raise _doubt(table, [*joined, *([at] for at in alone), *doubtful])


def _require_no_exits(table: DataTable, reading: list[int]) -> None:
    named = [table.headings[at] for at in reading]
    if exits := [one for one in named if subjects.names_exit(one) and not headings.names_arrival_time(one)]:
        way = ", ".join(f'"{heading}"' for heading in named)
        fix = f"add a column `Arrival time`, or add `at {way}` to `arrivals` if cases do arrive then"
        raise Refusal(f"`{exits[0]}` seems to say when cases leave; {fix}")


def _doubt(table: DataTable, readings: list[list[int]]) -> Refusal:
    named = [[table.headings[at] for at in reading] for reading in readings]
    for heading in (heading for reading in named for heading in reading):
        if table.headings.count(heading) > 1:
            fix = "if these are tables side by side, put their rows under one header; otherwise rename one"
            return Refusal(f"it has the column `{heading}` twice; {fix}")
    ways = ["at " + ", ".join(f'"{heading}"' for heading in reading) for reading in named]
    return Refusal(f"several columns could say when cases arrive; add {listing(ways, 'or')} to `arrivals`")


def _kinds(table: DataTable, inputs: Collection[int]) -> dict[int, str]:
    """Returns what each column holds, by its position. Counts are left out."""
    kinds = {at: _kind([cells[at] for cells in table.preview]) for at, heading in enumerate(table.headings) if heading}
    kinds |= _dates_and_clocks_with_dummy_parts(table, kinds, inputs)
    counts = [at for at in kinds if kinds[at] == "number" and headings.names_count(table.headings[at])]
    counts = [at for at in counts if at not in inputs]
    has_periods = any(kinds[at] == "date" or headings.names_period(table.headings[at]) for at in kinds)
    if counts and (has_periods or "clock" in kinds.values()):
        return {at: _kind_beside_counts(table, at, kind) for at, kind in kinds.items() if at not in counts}
    return kinds


def _dates_and_clocks_with_dummy_parts(
    table: DataTable, kinds: dict[int, str], inputs: Collection[int]
) -> dict[int, str]:
    """Returns the true kinds of the columns that together give a time, and of which one only seems to give it all.

    Programs write a date as `2026-03-16 12:00 AM`, and a time of day as `1899-12-30 08:02`.
    """

    def parts(position: int, index: int) -> set[str]:
        return {dates.split(cells[position])[index].strip(" T") for cells in table.preview} - {""}

    def is_clock(position: int) -> bool:
        texts = [cells[position] for cells in table.preview]
        is_hour = headings.names_hour(table.headings[position]) and all(map(dates.is_whole_hour, texts))
        has_dummy_date = kinds[position] == "moment" and len(parts(position, 0)) == 1
        return kinds[position] == "clock" or has_dummy_date or (is_hour and position not in inputs)

    def is_day(position: int) -> bool:
        # A local midnight that is written in UTC has two times, for summer and for winter.
        clocks = parts(position, 1)
        has_dummy_clock = len(clocks) <= 2 and all(_ROUND_CLOCK.fullmatch(clock) for clock in clocks)
        return kinds[position] == "date" or (kinds[position] == "moment" and has_dummy_clock)

    found: dict[int, str] = {}
    for day, clock in product(filter(is_day, kinds), filter(is_clock, kinds)):
        is_of_another_day = kinds[clock] != "moment" or parts(clock, 0) != parts(day, 0)
        is_one_event = subjects.are_about_one_event(table.headings[day], table.headings[clock])
        if day != clock and is_of_another_day and is_one_event:
            found |= {day: "date", clock: "clock"}
    return found


def _readings(table: DataTable, kinds: dict[int, str], inputs: Collection[int]) -> list[list[int]]:
    """Returns the columns, and the pairs of a date and a time of day, whose cells could be the times of arrival."""

    def holding(*wanted: str) -> list[int]:
        return [at for at, kind in kinds.items() if kind in wanted]

    if clear := [[at] for at in holding("moment")] + list(map(list, product(holding("date"), holding("clock")))):
        return clear
    named = [at for at in holding("clock", "duration", "number") if _is_like_arrival(table.headings[at])]
    with_units = [at for at in holding("clock", "duration") if at not in inputs]
    doubtful = [at for at in kinds if at not in inputs and all(dates.loose_clock(row[at]) for row in table.preview)]
    doubtful = [at for at in doubtful if not headings.names_year(table.headings[at])]
    singles = [[at] for at in sorted({*named, *with_units, *holding("date")})]
    return singles + list(map(list, product(holding("date"), doubtful)))


def _go_together(table: DataTable, reading: list[int]) -> bool:
    """Tells whether both the headings and the cells show a date and a time to be those of one event."""
    if len(reading) == 1:
        return True
    day, clock = reading
    if not subjects.are_about_one_event(table.headings[day], table.headings[clock]):
        return False
    clocks = [cells[clock].zfill(8 if cells[clock].count(":") == 2 else 5) for cells in table.preview]
    goes_up_and_down = len({before < after for before, after in pairwise(clocks) if before != after}) > 1
    is_like_durations = goes_up_and_down and 2 * sum(text.startswith("00:") for text in clocks) > len(clocks)
    return subjects.names_entry(table.headings[clock]) or not is_like_durations


def _rivals(table: DataTable, kinds: dict[int, str], reading: list[int], inputs: Collection[int]) -> list[list[int]]:
    """Returns the other columns that are headed as the arrival, beside a reading such as `Discharged` that is not."""
    if any(headings.names_arrival_time(table.headings[at]) for at in reading):
        return []
    is_entry = any(subjects.names_entry(table.headings[at]) for at in reading)
    is_plain = all(subjects.is_plain(table.headings[at]) for at in reading)

    def is_rival(heading: str, kind: str) -> bool:
        if headings.names_arrival_time(heading):
            return kind in ("date", "clock") or (kind != "text" and subjects.names_entry(heading))
        is_likelier = subjects.names_entry(heading) or (subjects.is_plain(heading) and not is_plain)
        return kind in ("date", "clock") and is_likelier and not is_entry

    return [[at] for at in kinds if at not in (*reading, *inputs) and is_rival(table.headings[at], kinds[at])]


def _kind_beside_counts(table: DataTable, position: int, kind: str) -> str:
    """Takes whole numbers under a heading such as `Hour` for times of day, and so also ranges such as 8:00 to 9:00."""
    texts = [cells[position] for cells in table.preview]
    if headings.names_hour(table.headings[position]) and all(map(dates.is_whole_hour, texts)):
        return "clock"
    return "clock" if kind == "text" and all(map(is_range, texts)) else kind


def holds_dates(texts: Sequence[str]) -> bool:
    return _kind(texts) in ("moment", "date")


def _kind(texts: Sequence[str]) -> str:
    """Returns what most cells hold, so that one bad cell is refused by its line, and does not hide its column."""
    kinds = Counter(_kind_of_cell(text) for text in texts if text not in ("", "0"))  # zero needs no unit
    if kinds["moment"]:  # a spreadsheet may leave midnight out
        kinds["moment"] += kinds.pop("date", 0)
    return max(kinds, key=lambda kind: (kinds[kind], kind != "text"), default="number" if "0" in texts else "text")


def _kind_of_cell(text: str) -> str:
    day, clock, _ = dates.split(text)
    if dates.is_date(day):
        return "moment" if clock.strip("0:.") else "date"
    if clock and not day:
        return "clock"
    return "duration" if has_unit(text) else "number" if is_quantity(text) else "text"


def _is_like_arrival(heading: str) -> bool:
    return bool(_ARRIVAL.fullmatch(normalised(re.sub(r"[(\[].*", "", heading)) or "?"))
