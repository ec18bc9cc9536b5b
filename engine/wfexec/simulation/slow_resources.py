"""Tells from queueing theory which resources take so long to fill that the measured time may flatter them.

A slow queue is also a noisy one, so a test on the replications alone often misses that it is still growing. The theory
is that of random arrivals and times, so it only says where to be suspicious. What was simulated can clear a resource.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from wfexec.simulation.drift import NOTABLE_DRIFT, least_notable_when_slow
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.results import ScenarioResult
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.timeline import Window

DOUBTFUL_SHORTFALL = NOTABLE_DRIFT / 2  # a run that is still filling understates how slow its resources are
_HIGHEST_LOAD = 0.999

Shortfalls = dict[tuple[str, str], float]  # by resource and by `in use` or `queue`, as shares of the long-run level


@dataclass(frozen=True, slots=True)
class _Station:
    """A resource, seen as an M/M/c queue that starts empty."""

    load: float  # the mean number in use
    units: float  # the mean number that can work
    holding_time: float

    def shortfall_in_use(self, window: Window) -> float:
        return _mean_decay(window, 0.0, self.holding_time)

    def shortfall_in_queue(self, window: Window) -> float:
        """Lets the units fill to within a standard deviation, and the queue then build as reflected Brownian motion."""
        utilisation = min(_HIGHEST_LOAD, self.load / self.units)
        spare = self.units * (1 - utilisation)
        filling_time = self.holding_time * math.log(max(1.0, self.load)) / 2
        share = _mean_decay(window, filling_time, self.holding_time * (1 + self.load / spare**2))
        queue = utilisation ** math.sqrt(2 * (self.units + 1)) / (1 - utilisation)  # Sakasegawa's approximation
        return share if share * queue > least_notable_when_slow(self.load) else 0.0


def shortfalls_in(
    window: Window, experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult
) -> Shortfalls:
    """Returns by how much each resource's levels in a window may lie below their long run, where that is doubtful."""
    shortfalls: Shortfalls = {}
    bounded = _resources_with_bounded_queues(tallies)
    for name in result.resources:
        if station := _station_of(name, tallies, result):
            shortfalls[name, "in use"] = station.shortfall_in_use(window)
            # Each closing time empties the queues.
            if name not in bounded and not experiment.scenario.openings:
                shortfalls[name, "queue"] = station.shortfall_in_queue(window)
    return {key: share for key, share in shortfalls.items() if share > DOUBTFUL_SHORTFALL}


def _station_of(name: str, tallies: Sequence[ReplicationTally], result: ScenarioResult) -> _Station | None:
    resource = result.resources[name]
    span = result.length - result.warmup
    if span <= 0 or not resource.utilisation.mean:
        return None
    present = (resource.on_duty.mean or 0) + (resource.overtime.mean or 0) / span
    load = resource.utilisation.mean * present
    down = (resource.down and resource.down.mean) or 0
    uses = sum(tally.resources[name].uses for tally in tallies)
    return _Station(load, max(load, present * (1 - down)), load * span * len(tallies) / max(1, uses))


def _resources_with_bounded_queues(tallies: Sequence[ReplicationTally]) -> set[str]:
    """Returns those whose queues are kept short by the cases that leave them."""
    tasks = (task for tally in tallies for task in tally.tasks.values())
    return {name for task in tasks if task.counts["abandoned"] or task.counts["turned_away"] for name in task.resources}


def _mean_decay(window: Window, delay: float, time_constant: float) -> float:
    """Returns the mean, over a window, of a level that is 1 until the delay and then decays exponentially."""
    begin, end = window
    before_delay = min(max(delay, begin), end) - begin
    first, last = (math.exp(-max(0.0, time - delay) / time_constant) for time in window)
    return (before_delay + time_constant * (first - last)) / (end - begin)
