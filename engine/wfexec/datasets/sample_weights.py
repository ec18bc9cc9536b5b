"""Finds the column that says how often each value of a sample occurs, and refuses a table that may or may not have one.

A column weighs the rows only if its heading, its cells and its place all say so.
"""

import math
import re
from collections.abc import Mapping, Sequence

from wfexec.datasets import headings
from wfexec.datasets.cells import Cells
from wfexec.datasets.data_table import DataTable
from wfexec.datasets.frequency_tables import (
    is_ranked,
    is_tabulated,
    names_each_row,
    names_observations,
    require_no_percentiles,
)
from wfexec.datasets.heading_units import unit_of
from wfexec.datasets.numbers import has_unit, is_quantity
from wfexec.errors import Refusal
from wfsl.problems import listing

_WEIGHTS = re.compile(r"(?<![a-z])(?:freq|frequency|frequencies|prob|probability|probabilities|häufigkeit)(?![a-z])")
_OF_ANY_WEIGHTS = headings.set_of("relative rel absolute abs observed percent of occurrence")
_SHARES = re.compile(
    r"(?:share|proportion|fraction|percent|percentage|pct|weights?|p|[pf] ?\([^)]*\)|%)(?: of .*)?(?: ?\(%\))?"
)
_TALLIES = re.compile(r"observations|occurrences|tally|times observed|number")
_AMOUNTS = re.compile(r"(?:number|no\.?) of .*|volume|quantity|qty|demand|total")
_HERTZ = re.compile(r"\b[kmg]?hz\b")
_RATE = re.compile(r"\b(?:per|a|each|pro|par)\b|/")
_LONGEST_SHORT_TABLE = 100
_MOST_DRAWN_FROM = 100_000
_ROUNDING = 0.02  # of shares that were printed with few digits
_APART = "if these are tables side by side, give each a file or a sheet of its own"


def may_name_weights(heading: str) -> bool:
    is_share = bool(_SHARES.fullmatch(heading.lower()))
    return is_share or _names_weights(heading) or _names_tally(heading) or headings.names_running_total(heading)


def repeats_of(
    table: DataTable, position: int, values: Sequence[float | str], others: Mapping[int, Cells]
) -> list[int] | None:
    """Returns how many times each row counts, or None if all count once.

    `values` are those of the column at `position`, and `others` hold the same rows, by their positions.
    """
    heading = table.headings[position]
    if _WEIGHTS.search(heading.lower()):
        return None
    ids = next(filter(names_observations, others.values()), None)
    is_in_order = is_tabulated(values, list(others.values()))
    numeric = {at: other for at, other in others.items() if _holds_numbers(other)}
    found = {
        at: _weights_in(table, other)
        for at, other in numeric.items()
        if _weighs(table, other, is_next=at == position + 1 and is_in_order, has_ids=ids is not None)
    }
    rest = {at: other for at, other in numeric.items() if at not in found and not _numbers_rows(other, at < position)}
    if not found:
        for other in others.values():
            require_no_percentiles(other, heading)
        varying = [other for other in rest.values() if _could_be_weights(other)]
        if ids:  # Numbers are then facts about each case, unless both their heading and the order say otherwise.
            doubtful = [other.heading for other in varying if is_in_order and _names_tally(other.heading)]
        else:
            is_each_once = len(set(values)) == len(values)
            doubtful = [one.heading for one in varying if _may_weigh(table, one, heading, is_in_order, is_each_once)]
        if doubtful:
            raise _doubt(doubtful, heading)
        if doubtful := _weighing_by_shape(values, list(others.values()), varying):
            raise _doubt(doubtful, heading)
        return None
    if all(set(weights) == {1} for weights in found.values()):  # This is how a table says that its rows are alike.
        return None
    at, weights = next(iter(found.items()))
    if ids and not _are_shares(weights):
        doubt = f"`{others[at].heading}` could weigh the rows, but `{ids.heading}` suggests that each is one case"
        raise Refusal(f"{doubt}; remove `{ids.heading}` if it does weigh them, and otherwise rename it")
    rivals = [at for at, other in rest.items() if _names_weights(other.heading) or _is_next_tally(other, at - position)]
    _require_agreement(table, heading, found | {at: _weights_in(table, others[at]) for at in rivals})
    _require_own_weights(table, position, min(found, key=lambda at: abs(at - position)), numeric)
    return _as_whole_numbers(weights)


def _holds_numbers(cells: Cells) -> bool:
    filled = cells.filled()
    return 2 * sum(filled.read(lambda text: is_quantity(text) and not has_unit(text))) > len(filled.texts)


def _names_weights(heading: str) -> bool:
    lower = heading.lower()
    return bool(_WEIGHTS.search(lower)) and not _HERTZ.search(lower) and not headings.names_running_total(lower)


def _names_tally(heading: str) -> bool:
    return headings.names_count(heading) or bool(_TALLIES.fullmatch(heading.lower()))


def _is_next_tally(cells: Cells, distance: int) -> bool:
    return distance == 1 and _names_tally(cells.heading) and not headings.names_running_total(cells.heading)


def _weighs(table: DataTable, cells: Cells, is_next: bool, has_ids: bool) -> bool:
    """Tells whether a column is one of weights. `is_next` says that it directly follows values that are in order."""
    if _names_weights(cells.heading):
        # A heading such as `Visit frequency` may be about something else than the values.
        words = set(headings.words_of(cells.heading)) - _OF_ANY_WEIGHTS
        return len(words) == 1 or (is_next and not has_ids)
    if has_ids and headings.names_attribute(cells.heading):  # such as a patient's `Weight`
        return False
    return bool(_SHARES.fullmatch(cells.heading.lower())) and _holds_shares(table, cells)


def _could_be_weights(cells: Cells) -> bool:
    """Tells whether the cells would make a difference as weights, and none of them is negative."""
    texts = set(cells.texts)
    return len(texts) > 1 and not any(text.startswith("-") and is_quantity(text) for text in texts)


def _may_weigh(table: DataTable, cells: Cells, sampled: str, is_in_order: bool, is_each_once: bool) -> bool:
    """Tells whether a column may be one of weights. Beside values that are in order, it may under any heading."""
    heading = cells.heading
    if headings.names_running_total(heading):
        return is_in_order or bool(_WEIGHTS.search(heading.lower())) or "%" in heading
    if _names_weights(heading) or (_names_tally(heading) and not headings.names_count(sampled)):
        return True
    if _holds_shares(table, cells, wholes=(1, 100) if "%" in heading else (1,)):
        return True
    is_measure = headings.names_attribute(heading) or (unit_of(heading) and "(" in heading)
    is_like_counts = is_each_once and (is_ranked(cells) or bool(_AMOUNTS.fullmatch(heading.lower())))
    return (is_in_order or is_like_counts) and (
        may_name_weights(heading) or not (is_measure or _HERTZ.search(heading.lower()))
    )


def _weighing_by_shape(values: Sequence[float | str], others: list[Cells], varying: list[Cells]) -> list[str]:
    """Returns the headings of the numbers that may be weights because the table has one row for each kind of thing.

    No list of headings could hold every word for an amount, so a heading can only speak against that.
    """
    ids = [other for other in others if names_observations(other)]
    if any(headings.id_kind(one.heading) != headings.IdKind.UNKNOWN for one in ids):  # Cases and dates are no kinds.
        return []
    words = [value for value in values if isinstance(value, str)]
    is_named = names_each_row([*([words] if words else []), *(other.texts for other in others)])
    is_short = len(values) <= _LONGEST_SHORT_TABLE
    amounts = [one.heading for one in varying if not unit_of(one.heading) and not _HERTZ.search(one.heading.lower())]
    if is_named and is_short and not ids:
        return amounts
    if ids:  # A bare `ID` numbers a list of products as readily as one of observations.
        is_listed = is_named and is_short
    else:
        codes = next((other.heading for other in others if _holds_codes(other)), None) if len(amounts) > 1 else None
        is_each_once = len(set(values)) == len(values) and all(map(_holds_numbers, others))
        is_listed = is_named or (is_short and (codes is not None or is_each_once))
    return [one for one in amounts if is_listed and (_RATE.search(one.lower()) or not headings.names_attribute(one))]


def _holds_codes(cells: Cells) -> bool:
    """Tells whether numbers of one length set each row apart, as those of parts do."""
    is_each_once = len(set(cells.texts)) == len(cells.texts)
    return (
        is_each_once
        and all(map(str.isdecimal, cells.texts))
        and len(set(map(len, cells.texts))) == 1 < len(cells.texts[0])
    )


def _numbers_rows(cells: Cells, is_in_front: bool) -> bool:
    is_serial = any(
        cells.texts == [str(number - numbers[0] + 1) for number in numbers]
        for numbers in (range(len(cells.texts)), cells.lines)  # Rows with no value have been left out.
    )
    return is_serial and (is_in_front or cells.heading.lower() == "n" or not may_name_weights(cells.heading))


def _doubt(names: list[str], sampled: str) -> Refusal:
    doubt = f"{listing(names, 'or')} could say how often each value of `{sampled}` occurs"
    as_weights = "if so, give each row's own count or share under the heading `Frequency`"
    as_list = "remove that column, or add a column `Frequency` with 1 in every row"
    return Refusal(f"{doubt}; {as_weights}; if each row counts once, {as_list}")


def _require_agreement(table: DataTable, sampled: str, columns: Mapping[int, list[float]]) -> None:
    first, *rest = ([weight / sum(weights) for weight in weights] for weights in columns.values())
    if any(abs(one - other) > _ROUNDING for shares in rest for one, other in zip(first, shares, strict=True)):
        names = " and ".join(f"`{table.headings[at]}` (column {at + 1})" for at in sorted(columns))
        raise Refusal(f"{names} weigh the values of `{sampled}` differently; {_APART}; otherwise keep only one")


def _require_own_weights(table: DataTable, position: int, weights: int, numeric: Mapping[int, Cells]) -> None:
    """Refuses weights that stand beyond an empty column, or that may be those of a second table's values."""
    first, last = sorted((position, weights))
    of_values = [at for at, other in numeric.items() if not may_name_weights(other.heading)]
    follows_others = weights < position and weights - 1 in of_values
    is_beyond_pair = sum(position < at < weights for at in of_values) > 1
    if follows_others or is_beyond_pair or "" in table.headings[first:last]:
        sampled = table.headings[position]
        doubt = f"`{table.headings[weights]}` could weigh another column than `{sampled}`"
        raise Refusal(f"{doubt}; {_APART}; otherwise move it directly after `{sampled}`")


def _weights_in(table: DataTable, cells: Cells) -> list[float]:
    weights, has_units = table.notation(cells).quantities()
    are_counts = "prob" not in cells.heading.lower() and all(weight.is_integer() for weight in weights)
    if has_units or min(weights) < 0 or not any(weights) or not (are_counts or _are_shares(weights)):
        doubt = f"`{cells.heading}` seems to weigh the rows, but holds neither counts nor shares that add up to 100%"
        raise Refusal(f"{doubt}; correct it, or rename it if every row is to count once; {_APART}")
    return weights


def _holds_shares(table: DataTable, cells: Cells, wholes: Sequence[float] = (1, 100)) -> bool:
    try:
        shares, _ = table.notation(cells).quantities()
    except Refusal:  # A column that is only looked at may hold anything.
        return False
    return _are_shares(shares, wholes) and sum(map(bool, shares)) > 1


def _are_shares(weights: list[float], wholes: Sequence[float] = (1, 100)) -> bool:
    return min(weights) >= 0 and any(math.isclose(sum(weights), whole, rel_tol=_ROUNDING) for whole in wholes)


def _as_whole_numbers(weights: list[float]) -> list[int]:
    total = sum(weights)
    are_exact = total <= _MOST_DRAWN_FROM and all(weight.is_integer() for weight in weights)
    scale = 1 if are_exact else _MOST_DRAWN_FROM / total
    repeats = [max(1, round(weight * scale)) if weight else 0 for weight in weights]
    divisor = math.gcd(*repeats)
    return [count // divisor for count in repeats]
