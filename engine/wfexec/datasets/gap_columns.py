"""Refuses a column of the times between arrivals, which would otherwise be read as the times of arrival."""

from itertools import pairwise

from wfexec.datasets import headings
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells
from wfexec.datasets.row_times import RowTimes
from wfexec.datasets.time_ranges import is_range
from wfexec.errors import Refusal

_HOUR = 3600
_FEWEST_TURNS = 2
_SHARE_OF_TURNS = 0.25  # of random gaps, half are shorter than the one before


def require_no_gap_heading(cells: Cells) -> None:
    """Refuses a column that is headed as gaps, unless it has dates or ranges, which cannot be gaps."""
    heading = cells.heading
    if headings.names_gap(heading) and not holds_dates(cells.texts[:1]) and not is_range(cells.texts[0]):
        raise Refusal(f"`{heading}` seems to give the times between arrivals, and not when they come; {_fix(heading)}")


def require_no_gaps(times: RowTimes) -> None:
    """Refuses a list whose offsets go up and down as gaps do, whatever its heading is."""
    seconds = times.seconds
    heading = times.cells.heading
    if times.is_dated or headings.names_arrival_time(heading):
        return
    if times.has_clocks and 2 * sum(time < _HOUR for time in seconds) <= len(seconds):
        return
    falls = sum(after < before for before, after in pairwise(seconds))
    rises = sum(after > before for before, after in pairwise(seconds))
    if min(falls, rises) >= max(_FEWEST_TURNS, _SHARE_OF_TURNS * (falls + rises)):
        doubt = f"`{heading}` goes up and down, so it could give the times between arrivals"
        raise Refusal(f"{doubt}; if it says when they come, sort the rows by it; otherwise {_fix(heading)}")


def _fix(heading: str) -> str:
    drawn = (
        f'`arrivals every sample("FILE", "{heading}")`, with a unit such as `1 min` after the heading if it has none'
    )
    return f"add a column `Arrival time` with their running total, or draw from them with {drawn}"
