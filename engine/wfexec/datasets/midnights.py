"""Refuses times of day that seem to be of several days, which sorting would put into one."""

from itertools import pairwise

from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import quoted
from wfexec.datasets.dates import DAY
from wfexec.datasets.other_columns import OtherColumns
from wfexec.datasets.row_times import RowTimes


def require_no_dates_beside(times: RowTimes, others: OtherColumns) -> None:
    """Refuses times of day that begin again only where a column of dates changes, which are then of those days."""
    if times.is_dated or not times.has_clocks:
        return
    for top in others.tops.values():
        if not holds_dates(top.texts[:1]):
            continue
        rows = range(1, len(top.texts))
        falls = [row for row in rows if times.seconds[row] < times.seconds[row - 1]]
        changes = {row for row in rows if top.texts[row] != top.texts[row - 1]}
        if falls and changes.issuperset(falls) and len(changes) < len(rows):
            fix = f'write `at "{top.heading}", "{times.cells.heading}"`, or sort the rows if they are of one day'
            raise times.cells.refusal(falls[0], f"the times seem to begin again with each `{top.heading}`; {fix}")


def require_one_day(times: RowTimes, is_log: bool) -> None:
    """Refuses a long step back in time. The rows of an event log often step back, to the start of the next case."""
    if not times.has_clocks:
        return
    steps = [after - before for before, after in pairwise(times.seconds)]
    if times.is_dated:
        if not is_log:
            _require_next_dates(times, steps)
        return
    long_step = DAY / 2 if is_log else DAY / 4
    is_newest_first = sum(step < 0 for step in steps) > sum(step > 0 for step in steps)
    for row, step in enumerate(steps, 1):
        if step <= -long_step or (is_newest_first and step >= long_step):
            texts = times.cells.texts
            doubt = f"the times seem to run past midnight between {quoted(texts[row - 1])} and {quoted(texts[row])}"
            raise times.cells.refusal(row, f"{doubt}; add a column `Date`, or sort the rows if they are of one day")


def _require_next_dates(times: RowTimes, steps: list[float]) -> None:
    """Refuses a list that is in order but for steps from the evening to the morning of the same date."""
    seconds = times.seconds
    falls = [row for row, step in enumerate(steps, 1) if step < 0]
    if falls and all(steps[row - 1] <= -DAY / 2 and seconds[row] // DAY == seconds[row - 1] // DAY for row in falls):
        doubt = "the times seem to run past midnight under the date on which a shift began"
        raise times.cells.refusal(falls[0], f"{doubt}; give each row its own date, or sort the rows if it has that")
