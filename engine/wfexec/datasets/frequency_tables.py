"""Tells from its cells whether a table of samples lists observations, or each value once as a frequency table does."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from wfexec.datasets import headings
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells
from wfexec.datasets.numbers import is_value
from wfexec.errors import Refusal

_FEWEST_RANKED = 3
_PERCENTILE = re.compile(r"[pq] ?([0-9]+(?:\.[0-9]+)?)|([0-9]+)(?:st|th)(?: percentile)?")
_USUAL_PERCENTILES = {*map(str, range(0, 101, 5)), "01", "05", "1", "2.5", "97.5", "98", "99", "99.5", "99.9"}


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


def names_each_row(columns: Sequence[Sequence[str]]) -> bool:
    """Tells whether words set each row apart, alone or together, as the products of a mix do."""
    names = [texts for texts in columns if texts[0] and not is_value(texts[0]) and not holds_dates(texts[:1])]
    return bool(names) and len(set(zip(*names, strict=True))) == len(names[0])


def require_no_percentiles(labels: Cells, sampled: str) -> None:
    """Refuses a table whose rows are points of a distribution, which are not equally likely."""
    are_distinct = 1 < len(labels.texts) == len(set(labels.texts))
    is_headed = bool({"percentile", "percentiles", "quantile"}.intersection(headings.words_of(labels.heading)))
    points = [found[1] or found[2] for text in labels.texts if (found := _PERCENTILE.fullmatch(text.lower()))]
    # Products and patients are numbered `P1`, `P2` and so on, and never only by such round numbers.
    are_labelled = (
        len(points) > 1 and all(point in _USUAL_PERCENTILES for point in points) and max(map(float, points)) > 50
    )
    if are_distinct and ((is_headed and len(labels.heading.split()) == 1) or are_labelled):
        doubt = f"`{labels.heading}` shows the values of `{sampled}` to be percentiles, which are not equally likely"
        fix = "give each value the share of cases that it stands for under `Probability`, in place of that column"
        raise Refusal(f"{doubt}; sample the observations themselves, or {fix}")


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
