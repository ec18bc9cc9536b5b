"""Turns a table of counts into arrivals, which are spread evenly over each period."""

import re

from wfexec.datasets import headings
from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.dates import DAY
from wfexec.datasets.half_days import require_clear_periods
from wfexec.datasets.heading_units import period_of_rate
from wfexec.datasets.numbers import NumberNotation, is_number
from wfexec.datasets.periods import period_lengths
from wfexec.datasets.row_times import RowTimes
from wfexec.errors import Refusal
from wfsl import limits
from wfsl.problems import counted
from wfsl.syntax.literals import format_duration
from wfsl.values import BadValue, Values

_TOTALS = ("total", "all", "sum")
_SCALED = re.compile(r"%|percent|thousand|hundred|000|\(k\)", re.IGNORECASE)


def spread_counts(
    cells: Cells, notation: NumberNotation, times: RowTimes, inputs: list[Values], notes: list[str]
) -> list[tuple[float, int]]:
    """Returns the time of each arrival, with the row that counts it. `inputs` are those that each row gives."""
    cells.require_no_errors()
    lengths = period_lengths(times, cells.heading)
    require_clear_periods(times, lengths)
    counts = _counts(cells, notation, lengths)
    _require_one_row_each(cells, times, inputs)
    total = sum(counts)
    if not total:
        raise Refusal(f"the counts in `{cells.heading}` are all 0, so nothing arrives; fill some in")
    if total > limits.DATASET_ROWS:
        limit = f"the limit of {limits.DATASET_ROWS:,} arrivals"
        raise Refusal(f"the counts in `{cells.heading}` add up to more than {limit}; keep a shorter period")
    period = f"the {format_duration(lengths[0])} from its row's time" if len(set(lengths)) == 1 else "its row's period"
    kind = "rates" if (per := period_of_rate(cells.heading)) and set(lengths) != {per} else "counts"
    found = f"`{cells.heading}` is read as {kind}, which give {counted(total, 'arrival')}"
    notes.append(f"{found}; each count is spread evenly over {period}")
    return [
        (start + (number + 0.5) * length / count, row)
        for row, (start, length, count) in enumerate(zip(times.seconds, lengths, counts, strict=True))
        for number in range(count)
    ]


def _counts(cells: Cells, notation: NumberNotation, lengths: list[float]) -> list[int]:
    """Returns the arrivals of each row's period, which need not be the period that the heading refers to."""
    if headings.names_running_total(cells.heading) or _SCALED.search(cells.heading):
        fix = "give the number that arrive in each period, under `Arrivals`"
        raise Refusal(f"`{cells.heading}` does not seem to hold plain counts; {fix}")
    per = period_of_rate(cells.heading)
    if not per or set(lengths) == {per}:
        return cells.read(lambda text: _count(text, notation))
    counts = []
    for row, (rate, length) in enumerate(zip(cells.read(notation.quantity), lengths, strict=True)):
        count = round(rate[0] * length / per, 6)
        # A number per day beside an hour could as well be what that hour brings on each day.
        if count < 0 or not count.is_integer() or length < DAY <= per:
            doubt = (
                f"{quoted(cells.texts[row])} gives no sure number of arrivals for a period of {format_duration(length)}"
            )
            fix = "give each period's count under `Arrivals`, or write rates, as in `arrivals [2.5, 6] per h`"
            raise cells.refusal(row, f"{doubt}; {fix}")
        counts.append(int(count))
    return counts


def _count(text: str, notation: NumberNotation) -> int:
    if not is_number(text):
        raise BadValue(f"expected a count of arrivals, but got {quoted(text)}; write 0 for a period with none")
    count, _ = notation.quantity(text)
    if count < 0 or not count.is_integer():
        fix = "correct it, or give averages as rates, as in `arrivals [2.5, 6] per h`"
        raise BadValue(f"{quoted(text)} is not a whole number of arrivals; {fix}")
    return int(count)


def _require_one_row_each(cells: Cells, times: RowTimes, inputs: list[Values]) -> None:
    """Refuses rows that share a period, unless they give different inputs. They could be other days, or totals."""
    first_rows: dict[tuple[float, str], int] = {}
    is_shared = len(set(times.seconds)) < len(times.seconds)
    for row, (start, given) in enumerate(zip(times.seconds, inputs, strict=True)):
        if is_shared and any(str(value).lower() in _TOTALS for value in given.values()):
            raise cells.refusal(row, "the row seems to add up other rows of its period; remove it")
        first = first_rows.setdefault((start, repr(given)), row)
        if first != row:
            by_time = 'if a date and a time of day tell them apart, add `at "DATE", "TIME"` with their headings'
            by_kind = "if a category does, give the workflow an input of that column's name, or add the rows up"
            as_list = "if each row is one arrival, remove this column"
            raise cells.refusal(
                row, f"line {cells.lines[first]} counts the same period; {by_time}; {by_kind}; {as_list}"
            )
