"""Finds the column that says how often each value of a sample occurs, as in a table of frequencies."""

import math
import re

from wfexec.datasets import headings
from wfexec.datasets.cells import Cells
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.numbers import is_quantity
from wfexec.errors import Refusal
from wfsl.problems import listing

_WEIGHTS = re.compile(r"(?<![a-z])(?:freq|frequency|frequencies|prob|probability|probabilities|häufigkeit)(?![a-z])")
_SHARES = re.compile(r"(?:share|proportion|fraction|percent|percentage|pct|weights?|p|%)(?: of .*)?(?: ?\(%\))?")
_TALLIES = re.compile(r"(?:observations|occurrences|tally|times observed|number|weights?)")
_HERTZ = re.compile(r"\b[kmg]?hz\b")
_MOST_DRAWN_FROM = 100_000
_ROUNDING = 0.02  # of shares that were printed with few digits
_WIDEST_TABLE_OF_TALLIES = 3


def may_name_weights(heading: str) -> bool:
    lower = heading.lower()
    is_named = _WEIGHTS.search(lower) or _SHARES.fullmatch(lower) or _TALLIES.fullmatch(lower)
    return bool(is_named) or headings.names_count(heading) or headings.names_running_total(heading)


def repeats_of(table: DataTable, cells: Cells, others: list[Cells]) -> list[int] | None:
    """Returns how many times each row counts, or None if all count once. `others` hold the same rows as `cells`."""
    if _WEIGHTS.search(cells.heading.lower()):
        return None
    numeric = [other for other in others if 2 * sum(map(is_quantity, other.texts)) > len(other.texts)]
    is_each_value_once = len(set(cells.texts)) == len(cells.texts) > 1
    found: dict[str, list[float]] = {}
    doubtful = []
    for other in numeric:
        heading = other.heading.lower()
        if _WEIGHTS.search(heading) and not _HERTZ.search(heading) and not headings.names_running_total(heading):
            found[other.heading] = _weights_in(table, other)
        elif not is_each_value_once:
            continue
        elif _SHARES.fullmatch(heading) and _holds_shares(table, other):
            found[other.heading] = _weights_in(table, other)
        elif _may_weigh(other, len(table.headings)):
            doubtful.append(other.heading)
    if doubtful and not found:
        doubt = f"{listing(doubtful, 'or')} could say how often each value of `{cells.heading}` occurs"
        raise Refusal(f"{doubt}; if so, give each row's own number under `Frequency`; otherwise remove that column")
    if not found:
        return None
    first, *rest = ([weight / sum(weights) for weight in weights] for weights in found.values())
    if any(abs(one - other) > _ROUNDING for shares in rest for one, other in zip(first, shares, strict=True)):
        raise Refusal(f"{listing(found)} weigh the values of `{cells.heading}` differently; keep only one of them")
    return _as_whole_numbers(next(iter(found.values())))


def _weights_in(table: DataTable, cells: Cells) -> list[float]:
    weights, has_units = table.notation(cells).quantities()
    are_counts = "prob" not in cells.heading.lower() and all(weight.is_integer() for weight in weights)
    if has_units or min(weights) < 0 or not any(weights) or not (are_counts or _are_shares(weights)):
        doubt = f"`{cells.heading}` seems to weigh the rows, but holds neither counts nor shares that add up to 100%"
        raise Refusal(f"{doubt}; correct it, or rename it if every row is to count once")
    return weights


def _holds_shares(table: DataTable, cells: Cells) -> bool:
    return all(map(is_quantity, cells.texts)) and _are_shares(table.notation(cells).quantities()[0])


def _are_shares(weights: list[float]) -> bool:
    return min(weights) >= 0 and any(math.isclose(sum(weights), whole, rel_tol=_ROUNDING) for whole in (1, 100))


def _may_weigh(cells: Cells, width: int) -> bool:
    """Tells whether a column may be one of weights. In a wide table, a count is rather a fact about each case."""
    heading = cells.heading.lower()
    if headings.names_running_total(heading):
        return bool(_WEIGHTS.search(heading)) or "%" in heading or cells.texts[-1] in ("1", "1.0", "1.00", "100%")
    numbers_rows = cells.texts == [str(number + 1) for number in range(len(cells.texts))]
    is_tally = headings.names_count(cells.heading) or bool(_TALLIES.fullmatch(heading))
    return is_tally and width <= _WIDEST_TABLE_OF_TALLIES and not numbers_rows


def _as_whole_numbers(weights: list[float]) -> list[int]:
    total = sum(weights)
    are_exact = total <= _MOST_DRAWN_FROM and all(weight.is_integer() for weight in weights)
    scale = 1 if are_exact else _MOST_DRAWN_FROM / total
    repeats = [max(1, round(weight * scale)) if weight else 0 for weight in weights]
    divisor = math.gcd(*repeats)
    return [count // divisor for count in repeats]
