"""Tells from its cells whether a table of samples lists observations, or each value once as a frequency table does."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from wfexec.datasets import headings
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells
from wfexec.datasets.numbers import is_value

_FEWEST_RANKED = 3


def is_tabulated(values: Sequence[float | str], others: Sequence[Cells]) -> bool:
    """Tells whether each value comes once and in order, in the whole table or for each label of another column."""
    if _is_each_once_in_order(values):
        return True
    for labels in others:
        kinds = len(set(labels.texts))
        is_in_blocks = len(list(groupby(labels.texts))) == kinds  # Only so do numbers, such as years, look like labels.
        if 2 * kinds > len(values) or (is_value(labels.texts[0]) and not is_in_blocks):
            continue
        rows_by_label: dict[str, list[float | str]] = defaultdict(list)
        for label, value in zip(labels.texts, values, strict=True):
            rows_by_label[label].append(value)
        if all(map(_is_each_once_in_order, rows_by_label.values())):
            return True
    return False


def is_ranked(cells: Cells) -> bool:
    """Tells whether whole numbers fall from row to row, as counts do in a table with the commonest value first."""
    if len(cells.texts) < _FEWEST_RANKED or not all(map(str.isdecimal, cells.texts)):
        return False
    return all(float(before) >= float(after) for before, after in pairwise(cells.texts))


def names_observations(cells: Cells) -> bool:
    """Tells whether a column gives the rows their own ids or dates, which a frequency table would not have."""
    if holds_dates(cells.texts[:1]):
        return 2 * len(set(cells.texts)) > len(cells.texts)
    return headings.id_kind(cells.heading) is not None and all(any(map(str.isdigit, text)) for text in cells.texts[:2])


def _is_each_once_in_order(values: Sequence[float | str]) -> bool:
    if len(set(values)) < len(values):
        return False
    numbers = [value for value in values if not isinstance(value, str)]  # Words may come in any order.
    return len({before < after for before, after in pairwise(numbers)}) <= 1
