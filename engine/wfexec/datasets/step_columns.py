"""Refuses a list of arrivals whose rows may be the steps of cases, although no column of ids says of which."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from wfexec.datasets import headings, subjects
from wfexec.datasets.cells import quoted
from wfexec.datasets.numbers import is_value
from wfexec.datasets.other_columns import OtherColumns
from wfexec.errors import Refusal

_FEWEST_OF_EACH_STEP = 10  # With fewer, kinds of case may well run like steps by chance.


def require_no_steps(others: OtherColumns, times: Sequence[float]) -> None:
    """Refuses a column of events, unless it feeds an input or each row has an id of its own."""
    if any(_gives_each_row_a_case(top.heading, top.texts) for top in others.tops.values()):
        return
    for position, top in others.tops.items():
        rows = sorted(range(len(top.texts)), key=times.__getitem__)
        steps = [top.texts[row] for row in rows if top.texts[row]]
        kinds = list(dict.fromkeys(steps))
        if position in others.fed or len(kinds) < 2:
            continue
        is_numbering = len(kinds) == len(steps) and (headings.ends_like_id(top.heading) or is_value(kinds[0]))
        is_headed = headings.names_activity(top.heading) and not is_numbering
        if is_headed or _go_in_and_out(kinds) or (not is_value(kinds[0]) and _run_like_steps(steps, kinds)):
            doubt = f"`{top.heading}` has {quoted(kinds[0])} and {quoted(kinds[1])}, which may be steps of one case"
            as_log = "if so, keep only the rows of arrivals, or add a column `case id`"
            as_list = "if every row is an arrival, remove the column or let it feed an input"
            raise Refusal(f"{doubt}; {as_log}; {as_list}")


def _gives_each_row_a_case(heading: str, texts: Sequence[str]) -> bool:
    """Tells whether a column shows each row to be another case. A bare `ID` may only number the events."""
    return headings.id_kind(heading) not in (None, headings.IdKind.UNKNOWN) and len(set(texts)) == len(texts)


def _go_in_and_out(kinds: list[str]) -> bool:
    """Tells whether the cells name both a coming and a going. Outcomes such as `admitted` and `left` do not."""
    comings = (kind for kind in kinds if subjects.names_entry(kind) or kind.lower() == "login")
    has_coming = any(not kind.lower().startswith(("admitted", "open", "attended")) for kind in comings)
    return has_coming and any(map(subjects.names_exit, kinds))


def _run_like_steps(steps: list[str], kinds: list[str]) -> bool:
    """Tells whether all kinds come equally often, and none ever gets ahead of the one that first came before it."""
    totals = set(Counter(steps).values())
    is_in_blocks = len(list(groupby(steps))) == len(kinds)  # as `morning` and `afternoon` are
    if len(totals) > 1 or min(totals) < _FEWEST_OF_EACH_STEP or is_in_blocks:
        return False
    earlier = {after: before for before, after in pairwise(kinds)}
    seen = Counter[str]()
    for step in steps:
        seen[step] += 1
        if step in earlier and seen[step] > seen[earlier[step]]:
            return False
    return steps != kinds * min(totals)  # Kinds that strictly take turns follow a rota.
