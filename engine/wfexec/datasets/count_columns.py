"""Finds the column that counts the arrivals of each period, and refuses a table that may or may not have one."""

from collections import Counter
from itertools import pairwise

from wfexec.datasets import headings
from wfexec.datasets.cells import Cells
from wfexec.datasets.dates import DAY
from wfexec.datasets.event_order import is_id
from wfexec.datasets.headings import IdKind
from wfexec.datasets.numbers import is_number, is_whole_number
from wfexec.datasets.other_columns import OtherColumns
from wfexec.datasets.periods import spacing
from wfexec.datasets.row_times import RowTimes
from wfexec.errors import Refusal
from wfsl.problems import listing

_HOUR = 3600
_ROUND_PERIOD = 15 * 60
_AS_LIST = "if each row is one arrival, remove {0}, or give the workflow an input of the same name"


def count_column(others: OtherColumns, times: RowTimes) -> Cells | None:
    """Returns the column of counts, or nothing if each row is one arrival."""
    if any(map(_names_each_arrival, others.tops.values())):
        return None
    is_even = _is_even(times)
    unfed = {at: top for at, top in others.tops.items() if at not in others.fed}
    numbers = {at: top for at, top in unfed.items() if _holds_numbers(top) or (is_even and _holds_bad_counts(top))}
    if len(days := [top.heading for top in numbers.values() if headings.names_weekday(top.heading)]) > 1:
        fix = "write one row for each period, with the columns `Date`, `Time` and `Arrivals`"
        raise Refusal(f"{listing(days)} look like counts with a column for each day; {fix}")
    named = [at for at, top in numbers.items() if headings.names_count(top.heading)]
    if not is_even:
        named = [at for at in named if not _numbers_rows(numbers[at]) and set(others.whole(at).texts) != {"1"}]
    doubtful = [at for at, top in numbers.items() if at not in named and _may_count(top, is_even)]
    if not is_even and _has_one_row_a_period_and_kind(others, times):
        amounts = (at for at, top in numbers.items() if not (_numbers_rows(top) or set(top.texts) <= {"0", "1"}))
        doubtful += (at for at in amounts if at not in named + doubtful and _may_count(numbers[at], True))
    if len(arrivals := [at for at in named if headings.names_arrivals(numbers[at].heading)]) == 1:
        return others.whole(arrivals[0])
    if (
        len(named) == 1
        and not _may_number_rows(numbers[named[0]])
        and all(_numbers_rows(numbers[at]) for at in doubtful)
    ):
        return others.whole(named[0])
    if not named:
        _require_no_group_sizes(list(numbers.values()))
    if named or doubtful:
        raise _doubt([numbers[at] for at in sorted(named + doubtful)])
    return None


def _require_no_group_sizes(columns: list[Cells]) -> None:
    """Refuses a column that may say how many cases arrive together, since a group may as well be a single case."""
    for cells in columns:
        is_counted = set(cells.texts) != {"1"} and all(map(is_whole_number, filter(is_number, cells.texts)))
        if is_counted and headings.names_group_size(cells.heading):
            doubt = f"`{cells.heading}` could say how many cases arrive together"
            raise Refusal(f"{doubt}; if it does, give each case a row of its own; {_AS_LIST.format('it')}")


def _doubt(columns: list[Cells]) -> Refusal:
    names = [cells.heading for cells in columns]
    found = f"{listing(names, 'or')} could count the arrivals of each period"
    if not any(all(map(is_whole_number, filter(is_number, cells.texts))) for cells in columns):
        as_rates = "if so, write them as rates, as in `arrivals [2.5, 6] per h`"
        as_list = _AS_LIST.format("it" if len(names) == 1 else "each of them")
        return Refusal(f"{found}, as averages; {as_rates}; {as_list}")
    if len(names) == 1:
        return Refusal(f"{found}; if it does, rename it to `Arrivals`; {_AS_LIST.format('it')}")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        return Refusal(f"it has the column `{twice}` twice; add them up in one column `Arrivals`, or remove one")
    fix = "rename the one that does to `Arrivals`, or add their sum under that heading"
    return Refusal(f"{found}; {fix}; {_AS_LIST.format('each of them')}")


def _is_even(times: RowTimes) -> bool:
    """Tells whether the times are spaced too evenly for chance, and so may be the starts of periods."""
    rows_by_time = Counter(times.seconds)
    if times.lengths:
        return True
    is_on_hours = all(time % _HOUR == 0 for time in rows_by_time) and any(time % DAY for time in rows_by_time)
    if is_on_hours and len(rows_by_time) == len(times.seconds) > 1:
        return True
    if (period := spacing(times.seconds)) is None:
        return False
    is_round = period % _ROUND_PERIOD == 0 and min(rows_by_time) % _ROUND_PERIOD == 0
    if len(set(rows_by_time.values())) > 1:  # which is so in a list whose times are rounded
        return False
    steps = (max(rows_by_time) - min(rows_by_time)) / period
    return is_round or len(rows_by_time) >= (3 if round(steps) == len(rows_by_time) - 1 else 10)


def _has_one_row_a_period_and_kind(others: OtherColumns, times: RowTimes) -> bool:
    """Tells whether the times are all round, and no two rows have the same time and the same labels.

    A table of counts is like that even if it leaves out its zeros, while a list would soon have two rows alike.
    """
    if any(time % _ROUND_PERIOD for time in times.seconds) or not (times.is_dated or times.has_clocks):
        return False

    def holds_labels(position: int, cells: Cells) -> bool:
        is_described = headings.names_attribute(cells.heading) or headings.names_period(cells.heading)
        is_kind = position in others.fed or is_described or not _holds_numbers(cells)
        return is_kind and len(set(cells.texts)) < len(cells.texts)

    labels = [top.texts for at, top in others.tops.items() if holds_labels(at, top)]
    rows = list(zip(times.seconds, *labels, strict=False))
    return len(set(rows)) == len(rows) > 1


def _names_each_arrival(cells: Cells) -> bool:
    """Tells whether the column holds the ids of cases or of people, which a table of counts would not have."""
    if headings.id_kind(cells.heading) in (None, IdKind.UNKNOWN) or not all(map(is_id, cells.texts)):
        return False
    if headings.ends_like_id(cells.heading):
        return True
    return len(set(cells.texts)) == len(cells.texts) and (not _holds_numbers(cells) or _is_serial(cells))


def _holds_numbers(cells: Cells) -> bool:
    """Tells whether most cells are numbers, so that one bad cell is refused by its line and hides no counts."""
    texts = list(filter(is_id, cells.texts))
    return bool(texts) and 2 * sum(map(is_number, texts)) >= len(texts)


def _holds_bad_counts(cells: Cells) -> bool:
    """Tells whether a column that is headed as counts has only blanks, errors or values such as `<5` instead."""
    has_words = any(text[0].isalpha() for text in cells.texts if is_id(text))
    return headings.names_count(cells.heading) and not has_words


def _may_count(cells: Cells, are_periods: bool) -> bool:
    if not are_periods:
        return headings.mentions_arrivals(cells.heading) and not headings.names_count(cells.heading)
    if headings.mentions_count(cells.heading):
        return True
    return not (headings.names_attribute(cells.heading) or (headings.ends_like_id(cells.heading) and _is_serial(cells)))


def _may_number_rows(cells: Cells) -> bool:
    return cells.heading.lower() == "n" and _numbers_rows(cells)


def _numbers_rows(cells: Cells) -> bool:
    return cells.texts[0] in ("0", "1") and _is_serial(cells)


def _is_serial(cells: Cells) -> bool:
    """Tells whether each cell is one more than the cell above."""
    if len(cells.texts) < 2 or not all(text.isdecimal() and len(text) < 20 for text in cells.texts):
        return False
    has_proof = len(cells.texts) > 2 or cells.texts[0] in ("0", "1")
    return has_proof and all(int(after) - int(before) == 1 for before, after in pairwise(cells.texts))
