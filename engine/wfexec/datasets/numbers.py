"""Parses numbers and durations, with either decimal mark and with or without thousands separators."""

import math
import re
import string
from collections.abc import Iterable

from wfexec.datasets import dates
from wfexec.datasets.cells import Cells, NumberCell, quoted
from wfsl.syntax.lexicon import SECONDS
from wfsl.values import BadValue

SECONDS_IN = {
    word: SECONDS[unit]
    for unit, words in {
        "ms": "ms msec millisecond milliseconds",
        "s": "s sec secs second seconds",
        "min": "m min mins minute minutes",
        "h": "h hr hrs hour hours",
        "d": "d day days",
    }.items()
    for word in words.split()
}
_DIGITS = r"(?:[0-9]++(?:[.,'’_\s][0-9]++)*+[.,]?|[.,][0-9]++)(?:[eE][-+]?[0-9]{1,4})?"
_NUMBER = re.compile(rf"([-+−]?)({_DIGITS})\s*(%?)")
_WHOLE = re.compile(r"[0-9]+(?:[.,'’_\s][0-9]{3})*(?:[.,]0+)?")
_PLAIN = re.compile(r"[0-9]{1,15}(?:\.(?![0-9]{3}$)[0-9]+)?")  # the usual case, which has only one meaning
_PART = re.compile(rf"({_DIGITS})\s*({'|'.join(SECONDS_IN)})(?![a-z])\.?[,\s]*")
_CLOCK = re.compile(r"([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_LEADING_DIGITS = re.compile(rf"[-+−]?({_DIGITS})\s*[a-zA-Z%]*")
_WITH_MARK = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{other}'’_\s][0-9]{{2,3}})*[{other}'’_\s][0-9]{{3}})"
        rf"(?:[{mark}]([0-9]*))?([eE].*)?"
    )
    for mark, other in (".,", ",.")
}


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Returns the decimal marks that the texts prove. `1,5` and `1.234.567` prove the comma, and `1,234` none."""
    proven = set()
    for text in texts:
        if not isinstance(text, NumberCell) and (number := _LEADING_DIGITS.fullmatch(text)):
            marks = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(number[1])]
            if len(marks) == 1:
                proven.add(marks[0])
    return proven


def is_number(text: str) -> bool:
    """Tells whether a text is a number with no unit and no percent sign."""
    return bool(_NUMBER.fullmatch(text)) and not text.endswith("%")


def is_whole_number(text: str) -> bool:
    """Tells whether a text could be a whole number that is not negative, as `12`, `12.0` and `1,234` could."""
    return bool(_WHOLE.fullmatch(text))


def is_quantity(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) or has_unit(text)


def is_value(text: str) -> bool:
    """Tells whether it is a number, a duration, a date or a time of day, and so not a heading."""
    day, clock, _ = dates.split(text)
    return is_quantity(text) or dates.is_date(day) or bool(clock and not day)


def has_unit(text: str) -> bool:
    """Tells whether a text is written as a duration."""
    return _parts_and_clock(text) is not None


class NumberNotation:
    """The way in which one column writes numbers. Only a number such as `1,234` depends on the other cells."""

    def __init__(self, cells: Cells, marks_of_file: set[str], separator: str) -> None:
        self._cells = cells
        self._marks_of_file = marks_of_file
        self._separator = separator
        self._marks: set[str] | None = None

    def plain(self, text: str) -> str:
        """Returns a number as a program would write it. Any other text stays as it is."""
        if isinstance(text, NumberCell) or not (number := _NUMBER.fullmatch(text)):
            return text
        sign, digits, percent = number.groups()
        return f"{sign.replace('−', '-')}{self._plain_digits(digits)}{percent}"

    def plain_with_unit(self, text: str) -> str:
        if isinstance(text, NumberCell):
            return text
        number = text.rstrip(string.ascii_letters + " ")
        return self.plain(number) + text[len(number) :]

    def plain_duration(self, text: str) -> str:
        """Works like `plain_with_unit`, and also turns h:mm:ss, a spreadsheet's duration, into seconds."""
        if text.count(":") == 2 and has_unit(text):
            return f"{self.quantity(text)[0]!r} s"
        return self.plain_with_unit(text)

    def quantity(self, text: str) -> tuple[float, bool]:
        """Returns a cell's number or seconds, and whether it has a unit of time. May raise `BadValue`."""
        if _PLAIN.fullmatch(text):
            return float(text), False
        if _NUMBER.fullmatch(text):
            plain = self.plain(text)
            return _finite(float(plain[:-1]) / 100 if plain[-1] == "%" else float(plain), text), False
        if not (duration := _parts_and_clock(text)):
            raise BadValue(f"expected a number or a duration such as 12 min or 0:12:30, but got {quoted(text)}")
        parts, clock = duration
        seconds = sum(float(self._plain_digits(digits)) * SECONDS_IN[unit] for digits, unit in parts) + clock
        return _finite(-seconds if text[0] in "-−" else seconds, text), True

    def quantities(self) -> tuple[list[float], bool]:
        """Returns the whole column's values, and whether they have units. Either all cells or none must have one."""
        cells = self._cells
        found = cells.read(self.quantity)
        units = [is_timed for _, is_timed in found]
        values = [value for value, _ in found]
        if any(units):
            timed = units.index(True)
            for row, (value, is_timed) in enumerate(found):
                if value and not is_timed:  # zero is the same in every unit
                    other = f"{quoted(cells.texts[timed])} on line {cells.lines[timed]}"
                    reason = f"{quoted(cells.texts[row])} has no unit, but {other} has; give all cells a unit, or none"
                    raise cells.refusal(row, reason)
        return values, any(units)

    def durations(self) -> tuple[list[float], bool]:
        values, has_units = self.quantities()
        for row, (value, text) in enumerate(zip(values, self._cells.texts, strict=True)):
            if value < 0 or text[-1] == "%":
                raise self._cells.refusal(
                    row, f"{quoted(text)} is {'negative' if value < 0 else 'not a time'}; correct it, or remove the row"
                )
        return values, has_units

    def _plain_digits(self, digits: str) -> str:
        if digits.isdigit():
            return digits
        for mark in self._mark_in(digits) if _EITHER_WAY.fullmatch(digits) else ".,":
            if number := _WITH_MARK[mark].fullmatch(digits):
                whole, fraction, exponent = number.groups()
                whole = whole if whole.isdigit() else re.sub("[^0-9]", "", whole)
                return f"{whole}{f'.{fraction}' if fraction else ''}{exponent or ''}"
        raise BadValue(f"{quoted(digits)} is not a number")

    def _mark_in(self, digits: str) -> str:
        if self._marks is None:
            self._marks = decimal_marks(set(self._cells.texts)) or self._marks_of_file
        if len(self._marks) == 1:
            return next(iter(self._marks))
        written = digits[-4]
        usual = "," if self._separator == ";" else "."
        if written == usual:
            return usual
        ways = f"{digits.replace(written, '')} or, with a decimal mark, {digits}0"
        raise BadValue(f"{quoted(digits)} could mean {ways}; write one of those")


def _parts_and_clock(text: str) -> tuple[list[tuple[str, str]], float] | None:
    """Splits a duration into amounts with units, and the seconds of a clock time, as in `2 days, 1:30`."""
    text = text.lower()
    parts = []
    position = int(text.startswith(("-", "+", "−")))
    while part := _PART.match(text, position):
        parts.append((part[1], part[2]))
        position = part.end()
    if clock := _CLOCK.fullmatch(text, position):
        hours, minutes, seconds = clock.groups("0")
        return parts, int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
    return (parts, 0.0) if parts and position == len(text) else None


def _finite(number: float, text: str) -> float:
    if not math.isfinite(number):
        raise BadValue(f"{quoted(text)} is too large")
    return number
