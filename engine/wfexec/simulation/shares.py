"""Widens the interval of a share of cases that rests on few misses, or on none.

Replications that all happen to have no miss agree perfectly, so their spread says nothing about how rare misses are.
Misses also come in bunches, since one long queue makes many cases late. The cases therefore count as fewer independent
ones, and those get the exact binomial interval (the method of Korn and Graubard).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import variance

from wfexec.simulation.figures import Figure
from wfexec.simulation.samples import Sample, percentile_of
from wfexec.simulation.tally import ReplicationTally

_ENOUGH_BUNCHES = 20  # for the spread of the replications to be trusted
_ENOUGH_REPLICATIONS = 10  # likewise, if every one has misses
_SMALLEST_EXPECTED_BUNCH = 2.0
_WEIGHT_OF_EXPECTED_BUNCH = 3  # as so many bunches that were seen
_SLOW = 0.9  # the percentile beyond which cases show how misses would bunch


class ShareIntervals:
    """Gives intervals to the shares of cases in one experiment's replications."""

    def __init__(self, tallies: Sequence[ReplicationTally]) -> None:
        self._tallies = tallies

    def of(self, parts: Sequence[float], wholes: Sequence[float]) -> Figure:
        """Returns the share that the parts are of the wholes. Each replication has one of both."""
        figure = Figure.of_ratio("share", parts, wholes)
        exact = self.allowing_for_few_misses(parts, wholes)
        if figure.ci95 is None or exact is None:
            return figure
        low = max(0.0, min(figure.ci95[0], exact[0]))
        high = min(1.0, max(figure.ci95[1], exact[1]))
        return replace(figure, ci95=(low, high))

    def allowing_for_few_misses(self, parts: Sequence[float], wholes: Sequence[float]) -> tuple[float, float] | None:
        """Returns the interval of a share, or None if Student's needs no help or cannot be had."""
        replications = sum(map(bool, wholes))
        if replications < 2 or not any(tally.has_chance for tally in self._tallies):
            return None
        total = sum(wholes)
        rest = [whole - part for part, whole in zip(parts, wholes, strict=True)]
        rarer = min(parts, rest, key=sum)
        seen_size = _bunch_size(rarer, wholes)
        seen = sum(rarer) / seen_size
        is_everywhere = sum(map(bool, rarer)) == replications >= _ENOUGH_REPLICATIONS
        if seen >= _ENOUGH_BUNCHES or (is_everywhere and sum(rarer) >= _ENOUGH_BUNCHES):
            return None
        expected = _WEIGHT_OF_EXPECTED_BUNCH * self._expected_bunch_size
        size = max(seen_size, (sum(rarer) + expected) / (seen + _WEIGHT_OF_EXPECTED_BUNCH))
        # Replications are independent, however alike the cases of one are.
        independent = max(total / size, replications)
        return _binomial_interval(sum(parts) / total, independent)

    @cached_property
    def _expected_bunch_size(self) -> float:
        """The size of the bunches in which the slowest cases come. It stands in for that of misses not yet seen."""
        waits = [tally.wait for tally in self._tallies]
        cycle_times = [tally.cycle_time for tally in self._tallies]
        return max(_SMALLEST_EXPECTED_BUNCH, _bunch_size_of_slowest(waits), _bunch_size_of_slowest(cycle_times))


def _bunch_size_of_slowest(samples: Sequence[Sample]) -> float:
    # The margin keeps rounding errors from telling equal times apart.
    limit = percentile_of(samples, _SLOW) + 1e-6
    slow = [one.count * float((one.points > limit).mean()) if one.count else 0.0 for one in samples]
    return _bunch_size(slow, [one.count for one in samples])


def _bunch_size(parts: Sequence[float], wholes: Sequence[float]) -> float:
    """Returns how many times more the parts vary than they would if cases were independent (the design effect)."""
    if not 0 < sum(parts) < sum(wholes):
        return 1.0
    share = sum(parts) / sum(wholes)
    spread = variance(float(part - share * whole) for part, whole in zip(parts, wholes, strict=True))
    return max(1.0, spread * len(wholes) / (sum(wholes) * share * (1 - share)))


def _binomial_interval(share: float, cases: float) -> tuple[float, float]:
    """Returns the interval of Clopper and Pearson. At 0 and at 1 it can err on one side only, which gets all 5%."""
    from scipy.special import betaincinv

    if share <= 0:
        return 0.0, 1 - 0.05 ** (1 / cases)
    if share >= 1:
        return 0.05 ** (1 / cases), 1.0
    hits = share * cases
    misses = cases - hits
    return float(betaincinv(hits, misses + 1, 0.025)), float(betaincinv(hits + 1, misses, 0.975))
