"""An axis: its range, its round marks, and numbers in words."""

from dataclasses import dataclass
from math import ceil, floor, log10

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
LARGEST = 1e300  # beyond it, a range would overflow


@dataclass(frozen=True, slots=True)
class Scale:
    """On a log scale, all of these are exponents."""

    low: float
    high: float
    marks: dict[float, str]


def spell_number(value: float, digits: int = 6) -> str:
    if value == round(value) and abs(value) < 1e12:
        return f"{round(value):,}"
    figures, _, exponent = f"{value:,.{digits}g}".partition("e")
    return f"{figures}e{int(exponent)}" if exponent else figures


def counting_scale(first: float, last: float, most_marks: int) -> Scale:
    last = max(last, first + 1)
    step, margin = max(1, _round_step(last - first, most_marks)), (last - first) * 0.03
    marks = {number * step: spell_number(number * step) for number in _multiples(first, last, step)}
    return Scale(first - margin, last + margin, marks)


def linear_scale(least: float, greatest: float, most_marks: int) -> Scale:
    size = max(abs(least), abs(greatest))
    margin = (
        (greatest - least) * 0.07 if greatest - least > max(size * 1e-12, 1 / LARGEST) else size * 0.1 + (size < 1e-290)
    )
    low, high = least - margin, greatest + margin
    step = _round_step(high - low, most_marks)
    digits = max(6, ceil(log10(max(size, step) / step)) + 1)
    return Scale(low, high, {n * step: spell_number(n * step, digits) for n in _multiples(low, high, step)})


def log_scale(least: float, greatest: float, most_marks: int) -> Scale:
    """Of exponents. Within less than two powers of ten, it has the marks of a linear scale."""
    margin = (greatest - least) * 0.07 or 0.5
    low, high = least - margin, greatest + margin
    if high - low < 2:
        marks = linear_scale(10**low, 10**high, most_marks).marks
        within = {at: words for at, words in marks.items() if at > 0 and 10**low <= at <= 10**high}
        return Scale(low, high, {log10(at): words for at, words in within.items()})
    step = ceil((high - low) / most_marks)
    return Scale(low, high, {n * step: _power(n * step) for n in _multiples(low, high, step)})


def _power(exponent: int) -> str:
    return spell_number(10.0**exponent) if -2 <= exponent <= 3 else f"10{str(exponent).translate(_RAISED)}"


def _round_step(span: float, most_marks: int) -> float:
    power = 10.0 ** floor(log10(rough := span / most_marks))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999)


def _multiples(low: float, high: float, step: float) -> range:
    return range(ceil(low / step), floor(high / step) + 1)
