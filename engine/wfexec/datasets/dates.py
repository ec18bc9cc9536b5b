"""Parses dates and times of day. Whether the day or the month comes first is decided for a whole column."""

import re
from collections.abc import Sequence
from datetime import date

from wfexec.datasets.cells import Cells, quoted
from wfsl.values import BadValue

DAY = 86_400
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_CLOCK = re.compile(
    r"""(?:^|(?<=[\sT_,@]))
    (?P<clock>
        (?:[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?|[0-9]{1,2}(?=\s*[ap]\.?m\b)|(?<=[0-9]T)[0-9]{6})
        (?:\s*[ap]\.?m\b\.?)?
    )
    (?P<zone>\s*(?:Z\b|(?:UTC|GMT)?[-+][0-9]{1,2}(?::?[0-9]{2})?|UTC\b|(?-i:[A-Z]{1,4}T\b)))?""",
    re.VERBOSE | re.IGNORECASE,
)
_LOOSE_CLOCK = re.compile(r"([01]?[0-9]|2[0-3])(?:\.| ?h ?)?([0-5][0-9])(?: ?(?:h|hrs|uhr))?", re.IGNORECASE)
_CLOCK_PARTS = re.compile(r"([0-9]{1,2}):?([0-9]{2})?:?([0-9.,]+)?\s*(?:([ap]).*)?")
_FILLER = re.compile(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of)\b|(?<=[0-9])(?:st|nd|rd|th|t)\b")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/. ]+([0-9]{1,2})[-/. ]+([0-9]{1,2})|((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
_LONGEST = 80  # characters


def split(text: str) -> tuple[str, str, str]:
    """Splits a text into its date, its time of day and its zone. Each is as written, or empty."""
    if not (found := _CLOCK.search(text)):
        return text, "", ""
    return text[: found.start()] + text[found.end() :], found["clock"], found["zone"] or ""


def loose_clock(text: str) -> str | None:
    """Returns 8:30 for a text such as 8.30, 8h30 or 0830, each of which could also be something else."""
    return ":".join(found.groups()) if (found := _LOOSE_CLOCK.fullmatch(text)) else None


def is_whole_hour(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 2 and int(text) <= 24


def is_date(text: str) -> bool:
    return _year_month_day(text, "day") is not None


def read_clock(text: str) -> float:
    """Returns the seconds since midnight for a time of day that `split` found."""
    parts = _CLOCK_PARTS.fullmatch(text.lower())
    assert parts
    hour, minute, second = (float(part.replace(",", ".")) for part in parts.groups("0")[:3])
    afternoon = 12 if parts[4] == "p" else 0
    seconds = (hour % 12 + afternoon if parts[4] else hour) * 3600 + minute * 60 + second
    if minute >= 60 or second >= 61 or seconds > DAY or (parts[4] and hour > 12):
        raise BadValue(f"{quoted(text)} is not a time of day")
    return seconds


def read_days(dates: Cells, order: str | None) -> list[int]:
    """Returns the number of each date, as `date.toordinal` counts them."""
    if order is None:
        _require_year_last(dates)
        order = _order_in(dates)

    def read(text: str) -> int:
        if not (parts := _year_month_day(text, order)):
            raise BadValue(f"expected a date such as 2026-01-31, but got {quoted(text)}")
        try:
            return date(*parts).toordinal()
        except ValueError:
            reading = f" when the {order} comes first" if _YEAR_LAST.fullmatch(_bare(text)) else ""
            raise BadValue(f"there is no date {quoted(text)}{reading}") from None

    return dates.read(read)


def _require_year_last(dates: Cells) -> None:
    """Refuses dates such as 26/03/16 and 26/03/17, whose last number varies more than their first, as a day's does."""
    found = [_YEAR_LAST.fullmatch(_bare(text)) for text in dict.fromkeys(dates.texts)]
    rows = [tuple(map(int, one.group(1, 3, 4))) for one in found if one and len(one[4]) == 2]
    if len(rows) < len(found) or not all(first > 1 and month <= 12 and 1 <= last <= 31 for first, month, last in rows):
        return
    if len({last for _, _, last in rows}) > len({first for first, _, _ in rows}):
        doubt = f"{quoted(dates.texts[0])} could have the year first"
        raise dates.refusal(0, f"{doubt}; write the years with four digits, or add `day first` or `month first`")


def _order_in(dates: Cells) -> str:
    proofs: dict[str, str] = {}
    doubtful = None
    for text in dict.fromkeys(dates.texts):
        if numbers := _YEAR_LAST.fullmatch(_bare(text)):
            first, second = map(int, numbers.group(1, 3))
            if min(first, second) <= 12 < max(first, second):
                proofs.setdefault("day" if first > 12 else "month", text)
            elif first != second and first <= 12 and numbers[2] != ".":
                doubtful = doubtful or text
    if len(proofs) == 2:
        (order, text), (_, other) = proofs.items()
        proof = f"{quoted(text)} on line {dates.lines[dates.texts.index(text)]}"
        reason = f"{quoted(other)} does not have the {order} first, as {proof} has; write all dates in one way"
        raise dates.refusal(dates.texts.index(other), reason)
    if doubtful and not proofs:
        reason = f"{quoted(doubtful)} could have the day or the month first, and no date in the column shows which"
        raise dates.refusal(dates.texts.index(doubtful), f"{reason}; add `day first` or `month first` to `arrivals`")
    return next(iter(proofs), "day")


def _year_month_day(text: str, order: str) -> tuple[int, int, int] | None:
    if len(text) > _LONGEST:
        return None
    text = _bare(text)
    if numbers := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, numbers.groups())
        return int(year), int(month), int(day)
    if numbers := _YEAR_LAST.fullmatch(text):
        day, month = numbers.group(1, 3) if order == "day" else numbers.group(3, 1)
        return _year(numbers[4]), int(month), int(day)
    return _with_named_month(re.findall(r"[^\W\d_]+", text), re.findall("[0-9]+", text))


def _with_named_month(words: Sequence[str], numbers: Sequence[str]) -> tuple[int, int, int] | None:
    if len(words) != 1 or len(words[0]) < 3 or len(numbers) != 2:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    month = next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(words[0])), None)
    return (_year(year), month, int(day)) if month and len(year) in (2, 4) and len(day) <= 2 else None


def _bare(text: str) -> str:
    return " ".join(_FILLER.sub("", text.lower()).split()).strip(" ,._@-")


def _year(digits: str) -> int:
    """Parses a year. One of two digits is read as POSIX reads it, as a year from 1969 to 2068."""
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)
