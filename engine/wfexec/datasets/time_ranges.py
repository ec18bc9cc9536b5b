"""Reads a column of ranges such as 08:00-09:00, and tells them from times with a negative offset from UTC."""

import re

from wfexec.datasets.cells import Cells
from wfexec.datasets.dates import DAY

_RANGE = re.compile(r"((.*\s)?([0-9]{1,2}):([0-5][0-9]))\s*(?:[-–—]|to)\s*([0-9]{1,2}):([0-5][0-9])")
_MOST_OFFSETS = 2  # of one place, in summer and in winter


def is_range(text: str) -> bool:
    """Tells whether a text could be a range of times of day, with no date."""
    found = _RANGE.fullmatch(text)
    return bool(found and not found[2])


def split_ranges(cells: Cells) -> tuple[Cells, list[float] | None]:
    """Returns the starts of the ranges and their lengths in seconds, or else the column as it is and no lengths."""
    if not all(map(_RANGE.fullmatch, cells.texts)):
        return cells, None
    ranges = [found for text in cells.texts if (found := _RANGE.fullmatch(text))]
    starts = [int(found[3]) * 3600 + int(found[4]) * 60 for found in ranges]
    ends = [_end(int(found[5]), int(found[6])) for found in ranges]
    lengths = [float((end - start) % DAY or DAY) for start, end in zip(starts, ends, strict=True)]
    signs = [
        not any(found[2] for found in ranges),  # a time with an offset usually has a date
        any(len(found[5]) == 1 for found in ranges),  # an offset has two digits for its hours
        len(set(ends)) > _MOST_OFFSETS,
        all(start < (end or DAY) for start, end in zip(starts, ends, strict=True)),
    ]
    if len(set(lengths)) > 1 and sum(signs) < 2:
        return cells, None
    return Cells(cells.heading, cells.lines, [found[1] for found in ranges]), lengths


def _end(hour: int, minute: int) -> int:
    """Returns the end in seconds since midnight. A range such as 08:00-08:59 includes its last minute."""
    return hour * 3600 + (minute + (minute % 5 == 4)) * 60
