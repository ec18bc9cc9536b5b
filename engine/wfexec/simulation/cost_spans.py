"""Tells whether the costs of several results cover the same, so that they can be compared."""

import math
from collections.abc import Iterator, Sequence

from wfexec.simulation.results import ScenarioResult
from wfsl.model.weeks import DAY
from wfsl.syntax.literals import format_duration

_NOTABLE_EXTRA = 0.01


def costed_time(result: ScenarioResult) -> float:
    return result.length if result.is_warmup_costed or result.is_warmup_automatic else result.length - result.warmup


def are_costs_comparable(compared: Sequence[ScenarioResult]) -> bool:
    """Tells whether the costs are of the same length of time, or of the same work.

    A scenario that falls behind runs longer, and can seem dearer with fewer staff. For a batch, with no arrivals, that
    is the true cost.
    """
    priced = [result for result in compared if result.cost]
    if not priced or _are_alike([costed_time(result) for result in priced]):
        return True
    is_same_work = _are_alike([result.cases.arrived / result.replications for result in priced])
    return is_same_work and all(result.is_cost_of_fixed_work for result in priced) and not _do_warmups_differ(priced)


def cost_warnings(compared: Sequence[ScenarioResult]) -> Iterator[str]:
    if are_costs_comparable(compared):
        return
    priced = [result for result in compared if result.cost]
    spans = [costed_time(result) for result in priced]
    times = map(format_duration, (min(spans), max(spans)))
    if all(result.is_cost_of_fixed_work for result in priced):
        fix = "`cases` and `warmup`" if _do_warmups_differ(priced) else "`cases`"
    elif _do_warmups_differ(priced):
        fix = "`length` and `warmup`"
    else:
        fix = f"`length`, such as `length {math.ceil(max(result.length for result in priced) / DAY)} d`"
    yield (
        f"the costs are not comparable, since they are of different times, from {' to '.join(times)}; "
        f"give all the same {fix}"
    )


def _are_alike(amounts: list[float]) -> bool:
    return max(amounts) <= (1 + _NOTABLE_EXTRA) * min(amounts)


def _do_warmups_differ(results: Sequence[ScenarioResult]) -> bool:
    return len({round(result.length - costed_time(result)) for result in results}) > 1
