"""Finds the column whose repeating ids may make a table an event log."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from wfexec.datasets import event_order, headings
from wfexec.datasets.arrival_columns import holds_dates
from wfexec.datasets.cells import Cells
from wfexec.datasets.headings import IdKind
from wfexec.datasets.numbers import is_value
from wfexec.datasets.other_columns import OtherColumns
from wfexec.errors import Refusal
from wfsl.problems import listing

_MOST_CATEGORIES = 8
_LEAST_ROWS_OF_A_CATEGORY = 4
_CELLS_JUDGED = 20
_FEWEST_SHORT_LIVES = 20
_LONGEST_LIFE = 0.05  # as a share of the table's time; two rows that fall by chance lie 0.29 of it apart, in the median


def case_column(others: OtherColumns, times: Sequence[float]) -> int | None:
    """Returns the position of the column that most surely names the cases, if its ids repeat."""
    kinds = {at: kind for at, top in others.tops.items() if (kind := headings.id_kind(top.heading)) is not None}
    kinds = {at: kind for at, kind in kinds.items() if any(map(event_order.is_id, others.tops[at].texts))}
    kinds = {
        at: kind for at, kind in kinds.items() if _named_activities(others) or not _is_category(others.tops[at], times)
    }
    surest = min(kinds.values(), default=IdKind.UNKNOWN)
    best = [at for at, kind in kinds.items() if kind == surest]
    repeating = [at for at in best if _repeats(others.whole(at))]
    if not repeating or (len(repeating) < len(best) and not _named_activities(others)):
        return None if surest < IdKind.UNKNOWN else _column_like_cases(others, times)
    if len(best) > 1 and len({tuple(map(tuple, event_order.grouped(others.whole(at), times))) for at in best}) > 1:
        names = listing((others.tops[at].heading for at in best), "or")
        fix = f"rename the column that does to `{headings.XES_CASE}`"
        raise Refusal(f"it looks like an event log, in which {names} could name the cases; {fix}")
    return repeating[0]


def step_columns(others: OtherColumns, ids: int) -> list[int]:
    """Returns the positions of the columns that could hold activities, with those that are headed so in front."""
    named = _named_activities(others)
    worded = [at for at, top in others.tops.items() if at not in named and _holds_words(top)]
    return [at for at in named + worded if at != ids]


def _named_activities(others: OtherColumns) -> list[int]:
    """Returns the columns that are headed as activities, but not an `event id` that merely numbers the rows."""
    named = {at: top for at, top in others.tops.items() if headings.names_activity(top.heading)}
    return [at for at, top in named.items() if _repeats(top) or not headings.ends_like_id(top.heading)]


def _column_like_cases(others: OtherColumns, times: Sequence[float]) -> int | None:
    """Returns a column of any heading whose values each pass through the steps in another column."""
    named = _named_activities(others)
    for at, top in others.tops.items():
        if at not in named and _has_short_lives(top, times):
            groups = event_order.grouped(top, times)
            if any(event_order.varies(groups, others.tops[step].texts) for step in step_columns(others, at)):
                return at
    for at, top in others.tops.items():
        has_id_heading = headings.ends_like_id(top.heading)
        is_attribute = headings.names_attribute(top.heading) and not has_id_heading
        if at in named or is_attribute or headings.names_resource(top.heading):
            continue
        groups = event_order.grouped(top, times)
        repeated = sum(len(rows) > 1 for rows in groups)
        if repeated < max(2, len(groups) / 2) or headings.names_count(top.heading):
            continue
        has_codes = has_id_heading or _holds_codes(top)
        for step in step_columns(others, at):
            steps = others.tops[step].texts
            if at in others.fed and step in others.fed:
                continue
            is_ordered = event_order.is_ordered(groups, steps)
            is_once_each = event_order.seldom_repeats(groups, steps)
            if step in named and (is_ordered + is_once_each + has_codes >= 2):
                return at
            if is_ordered and is_once_each and (has_id_heading or repeated >= (3 if has_codes else 5)):
                return at
    return None


def _has_short_lives(cells: Cells, times: Sequence[float]) -> bool:
    """Tells whether many codes each come a few times within a short while, among the others, as ids of cases do."""
    is_measure = headings.names_attribute(cells.heading) and not headings.ends_like_id(cells.heading)
    if is_measure or not _holds_codes(cells) or holds_dates(cells.texts[:1]):
        return False
    repeated = [rows for rows in event_order.grouped(cells, times) if len(rows) > 1]
    if len(repeated) < _FEWEST_SHORT_LIVES or not _is_mixed(cells, times):
        return False
    judged = times[: len(cells.texts)]
    life = median(times[rows[-1]] - times[rows[0]] for rows in repeated)
    return 0 < life < (max(judged) - min(judged)) * _LONGEST_LIFE


def _is_category(cells: Cells, times: Sequence[float]) -> bool:
    """Tells whether a column such as `Patient` holds kinds, such as `adult` and `child`, that are mixed over time."""
    values = set(cells.texts) - {""}
    if headings.ends_like_id(cells.heading) or cells.heading == headings.XES_CASE or _holds_codes(cells):
        return False
    is_few = len(values) <= min(_MOST_CATEGORIES, len(cells.texts) / _LEAST_ROWS_OF_A_CATEGORY)
    has_words = all(len(value) > 1 for value in values)
    return (is_few or headings.names_customer(cells.heading)) and has_words and _is_mixed(cells, times)


def _is_mixed(cells: Cells, times: Sequence[float]) -> bool:
    """Tells whether some value comes back after another one has come."""
    in_order = [cells.texts[row] for row in sorted(range(len(cells.texts)), key=times.__getitem__)]
    return sum(before != text for before, text in pairwise(in_order)) >= len(set(in_order))


def _repeats(cells: Cells) -> bool:
    ids = list(filter(event_order.is_id, cells.texts))
    return len(set(ids)) < len(ids)


def _holds_codes(cells: Cells) -> bool:
    return all(any(map(str.isdigit, text)) for text in cells.filled().texts[:_CELLS_JUDGED])


def _holds_words(cells: Cells) -> bool:
    return not all(map(is_value, cells.filled().texts[:_CELLS_JUDGED]))
