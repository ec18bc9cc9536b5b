"""Finds the columns that say when each case arrives, for a scenario that does not name them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from wfexec.datasets import dates
from wfexec.datasets.numbers import has_unit, is_quantity
from wfexec.datasets.sheets import Sheet
from wfexec.refusal import Refusal
from wfsl.problems import listing
from wfsl.tables import loose

_ARRIVAL = re.compile(r"(arriv(al|als|ed|es))?(time|timestamp|date|offset|at)?(s|sec|seconds|min|minutes|h|hours)?")


def arrival_columns(sheet: Sheet, inputs: Collection[int]) -> Sequence[int]:
    """One position, or that of a date and that of a time of day. `inputs` are the positions that feed inputs."""
    kinds = {at: _kind([cells[at] for cells in sheet.preview]) for at, heading in enumerate(sheet.headings) if heading}

    def holding(*wanted: str) -> list[int]:
        return [at for at, kind in kinds.items() if kind in wanted]

    candidates = [[at] for at in holding("moment")] + [[day, at] for day in holding("date") for at in holding("clock")]
    if not candidates:
        named = [at for at in holding("clock", "duration", "number") if _is_like_arrival(sheet.headings[at])]
        with_units = [at for at in holding("clock", "duration") if at not in inputs]
        candidates = [[at] for at in sorted({*named, *with_units, *holding("date")})]
        doubtful = [at for at in kinds if at not in inputs and all(dates.loose_clock(row[at]) for row in sheet.preview)]
        candidates += [[day, at] for day in holding("date") for at in doubtful]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        ways = ["at " + ", ".join(f'"{sheet.headings[at]}"' for at in candidate) for candidate in candidates]
        raise Refusal(f"several columns could say when cases arrive; add {listing(ways, 'or')} to `arrivals`")
    fix = f'add `at "HEADING"` to `arrivals`, with one of {listing(filter(None, sheet.headings), "or")}'
    raise Refusal(f"no column clearly says when cases arrive; {fix}")


def holds_dates(texts: Sequence[str]) -> bool:
    return _kind(texts) in ("moment", "date")


def _kind(texts: Sequence[str]) -> str:
    """What most cells hold, so that a bad cell is refused by its line and does not hide its column."""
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
    return bool(_ARRIVAL.fullmatch(loose(re.sub(r"[(\[].*", "", heading)) or "?"))
