"""Reads the unit that a heading gives its cells, as `Service (min)` and `Cycle time (mm:ss)` do."""

import re

from wfexec.datasets.cells import Cells, quoted
from wfexec.datasets.numbers import SECONDS_IN
from wfexec.errors import Refusal
from wfsl.syntax.literals import format_duration

_MINUTES_AND_SECONDS = re.compile(
    r"(?<![a-z:])(?:mm?|mins?|minutes)\s?:\s?(?:ss?|secs?|seconds)\b|(?<![a-z])mm_?ss\b", re.IGNORECASE
)
_OTHER_CLOCK = re.compile(r"(?<![a-z/.-])(?:(?:d+|days?)\s?:\s?h[a-z:]*|(?<!:)mm?:ss?:[a-z]+)", re.IGNORECASE)
_MINUTES_TAKEN_FOR_HOURS = re.compile(r"(?:2[4-9]|[3-9][0-9]|[0-9]{3}):[0-9]{2}:00")
_LAST_WORD = re.compile(r"(?:(.*?)\s*([(\[]|[\s_,])\s*(?:in\s+)?)?([a-z]+)\.?\s*[)\]]?", re.IGNORECASE)
_PER = re.compile(
    r"(?:\bper\b|/)\s*(?:([0-9]+)[\s-]*|(half|quarter)[\s-]*(?:an\s)?)?([a-z]+)|\b(hourly|daily|weekly)\b"
)
_PERIODS = SECONDS_IN | {"hourly": 3600, "daily": 86_400, "week": 604_800, "weekly": 604_800}
_SHORT_CLOCK = re.compile(r"([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)")
_CLOCK_OF_WHOLE_MINUTES = re.compile(r"[0-9]+:[0-9]{2}:00")
_UNITS_ONLY_IN_BRACKETS = ("m", "d", "second", "minute", "hour", "hr", "day")  # `Arrival hour` is a time of day
_HOUR = 3600


def unit_of(heading: str) -> float | None:
    """Returns the seconds that a bare 1 means under a heading, if that says so."""
    found = _LAST_WORD.fullmatch(heading.strip())
    if not found or period_of_rate(heading):
        return None
    word = found[3].lower()
    is_in_brackets = found[2] in ("(", "[")
    if (word in _UNITS_ONLY_IN_BRACKETS and not is_in_brackets) or (len(word) == 1 and not found[1]):
        return None
    return SECONDS_IN.get(word)


def without_unit(heading: str) -> str:
    """Returns `Service` for `Service (min)`. A heading that gives no unit stays as it is."""
    if _MINUTES_AND_SECONDS.search(heading):
        return _MINUTES_AND_SECONDS.sub("", heading).strip(" ()[],_")
    found = _LAST_WORD.fullmatch(heading.strip())
    return found[1] if found and found[1] and unit_of(heading) else heading


def agreed_unit(heading: str, given: float | None) -> float | None:
    """Returns the unit of a column's bare numbers. One that is given must not be another unit than the heading's."""
    own = unit_of(heading)
    if own and given and given != own and given in SECONDS_IN.values():
        units = f"the heading `{heading}` says that 1 means {format_duration(own)}, and not {format_duration(given)}"
        raise Refusal(f"{units}; correct the unit that is given, or the heading")
    return own if given is None else given


def period_of_rate(heading: str) -> float | None:
    """Returns the seconds to which a heading such as `Calls per hour` refers its numbers."""
    found = _PER.search(heading.lower().replace("_", " "))
    if not found or (seconds := _PERIODS.get(found[3] or found[4])) is None:
        return None
    return seconds * (int(found[1]) if found[1] else {"half": 0.5, "quarter": 0.25}.get(found[2], 1))


def with_clocks_as_headed(cells: Cells) -> Cells:
    """Turns `02:30` into a duration if the heading says `mm:ss`, and refuses it under a heading such as `Minutes`."""
    if (other := _OTHER_CLOCK.search(cells.heading)) and any(":" in text for text in cells.texts):
        fix = "give the times in one unit, or as hh:mm:ss"
        raise Refusal(f"the heading `{cells.heading}` says that its cells are `{other[0]}`, which is not read; {fix}")
    short = next(filter(_SHORT_CLOCK.fullmatch, cells.texts), None)
    if not _MINUTES_AND_SECONDS.search(cells.heading):
        if short and (unit_of(cells.heading) or _HOUR) < _HOUR:
            doubt = f"{quoted(short)} could be hours and minutes, or minutes and seconds"
            raise cells.refusal(cells.texts.index(short), f"{doubt}; put `(hh:mm)` or `(mm:ss)` in the heading")
        return cells
    filled = cells.filled()
    if all(map(_CLOCK_OF_WHOLE_MINUTES.fullmatch, filled.texts)) and any(map(_has_hours, filled.texts)):
        doubt = f"a spreadsheet may have taken the minutes of {quoted(filled.texts[0])} for hours"
        raise filled.refusal(0, f"{doubt}; write the cells as 0:02:30, or put `(hh:mm:ss)` in the heading")
    if long := next(filter(_MINUTES_TAKEN_FOR_HOURS.fullmatch, cells.texts), None):
        doubt = f"a spreadsheet may have taken the minutes of {quoted(long)} for hours"
        raise cells.refusal(cells.texts.index(long), f"{doubt}; write it as {long.removesuffix(':00')}")
    texts = [
        f"{found[1]} min {found[2]} s" if (found := _SHORT_CLOCK.fullmatch(text)) else text for text in cells.texts
    ]
    return Cells(cells.heading, cells.lines, texts)


def _has_hours(clock: str) -> bool:
    return bool(clock.partition(":")[0].strip("0"))
