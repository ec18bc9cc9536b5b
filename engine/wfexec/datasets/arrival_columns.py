"""Finds the columns that say when each case arrives, for a scenario that does not name them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product

from wfexec.datasets import dates, headings
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.numbers import has_unit, is_quantity
from wfexec.datasets.table_rows import normalised
from wfexec.datasets.time_ranges import is_range
from wfexec.errors import Refusal
from wfsl.problems import listing

_ARRIVAL = re.compile(r"(arriv(al|als|ed|es))?(time|timestamp|date|offset|at)?(s|sec|seconds|min|minutes|h|hours)?")


def arrival_columns(table: DataTable, inputs: Collection[int]) -> Sequence[int]:
    """Returns the position of the column of arrival times, or those of a date and of a time of day.

    `inputs` are the positions of the columns that feed inputs.
    """
    candidates = _candidates(table, inputs)
    gaps = [at for at, heading in enumerate(table.headings) if headings.names_gap(heading)]
    if gaps and not candidates:
        return gaps[:1]  # Its refusal says what to do with gaps.
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        ways = ["at " + ", ".join(f'"{table.headings[at]}"' for at in candidate) for candidate in candidates]
        raise Refusal(f"several columns could say when cases arrive; add {listing(ways, 'or')} to `arrivals`")
    fix = f'add `at "HEADING"` to `arrivals`, with one of {listing(filter(None, table.headings), "or")}'
    raise Refusal(f"no column clearly says when cases arrive; {fix}")


def _candidates(table: DataTable, inputs: Collection[int]) -> list[list[int]]:
    kinds = {at: _kind([cells[at] for cells in table.preview]) for at, heading in enumerate(table.headings) if heading}
    counts = [at for at in kinds if kinds[at] == "number" and headings.names_count(table.headings[at])]
    counts = [at for at in counts if at not in inputs]
    has_periods = any(kinds[at] == "date" or headings.names_period(table.headings[at]) for at in kinds)
    if counts and (has_periods or "clock" in kinds.values()):
        kinds = {at: _kind_beside_counts(table, at, kind) for at, kind in kinds.items() if at not in counts}

    def holding(*wanted: str) -> list[int]:
        return [at for at, kind in kinds.items() if kind in wanted]

    if clear := [[at] for at in holding("moment")] + list(map(list, product(holding("date"), holding("clock")))):
        return clear
    named = [at for at in holding("clock", "duration", "number") if _is_like_arrival(table.headings[at])]
    with_units = [at for at in holding("clock", "duration") if at not in inputs]
    doubtful = [at for at in kinds if at not in inputs and all(dates.loose_clock(row[at]) for row in table.preview)]
    singles = [[at] for at in sorted({*named, *with_units, *holding("date")})]
    return singles + list(map(list, product(holding("date"), doubtful)))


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
