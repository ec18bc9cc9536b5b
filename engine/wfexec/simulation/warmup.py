"""Chooses the warm-up for `warmup auto`, by the marginal standard error rule (MSER) on pilot replications."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wfexec.simulation.cycles import cycle_of, horizon_of
from wfexec.simulation.drift import cut
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import format_figure
from wfexec.simulation.rounds import Rounds, replicated, replicated_if_possible, work_of
from wfexec.simulation.slow_resources import shortfalls_in
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.time_weighted import Array
from wfexec.simulation.timeline import Window
from wfsl.model.weeks import DAY, HOUR

_BATCHES = 50  # each of about five of a timeline's periods, as in MSER-5
_FEWEST_CYCLES = 8
_FEWEST_PILOTS = 5
_MOST_PILOTS = 40
_WORK_OF_THE_PILOTS = 100_000  # activations
_MOST_LENGTHENINGS = 2
_LENGTHENING = 4


def with_warmup(experiment: Experiment) -> Rounds[tuple[Experiment, list[str]]]:
    """Returns the experiment with its warm-up chosen, and a warning if the run is too short for what it needs."""
    if not experiment.is_warmup_automatic or experiment.is_terminating:
        return experiment, []
    cycle = cycle_of(experiment)
    pilot = replace(experiment.on_fresh_seeds("warmup"), closes=True)
    first = yield from replicated(pilot, [0])
    if not (horizon := horizon_of(pilot, first)):
        return experiment, []
    length = max(math.ceil(horizon / cycle), _FEWEST_CYCLES) * cycle if cycle else horizon
    needed = None
    for _ in range(1 + _MOST_LENGTHENINGS):
        affordable = _WORK_OF_THE_PILOTS * horizon / (work_of(first) * length)
        if needed := (yield from _truncation(replace(pilot, length=length, cases=None), cycle, affordable)):
            break
        if needed == 0 or affordable < _LENGTHENING:
            break
        length *= _LENGTHENING
    most = horizon / 2 // cycle * cycle if cycle else _rounded(horizon / 2, math.floor)
    if needed is not None and needed <= most:
        return replace(experiment, warmup=needed), []
    if needed is None:
        cause = "the number of cases inside, or at some resource, does not level off"
    else:
        cause = f"it needs about {format_figure(needed, 'duration')}, which is over half of the run; lengthen that"
    return replace(experiment, warmup=most), [f"`warmup auto` could not leave out all of the start, since {cause}"]


def _truncation(pilot: Experiment, cycle: int | None, affordable: float) -> Rounds[float | None]:
    """Returns how long the cases, and those at each slow resource, take to level off, or None if over half a pilot."""
    assert pilot.length
    tallies = yield from replicated_if_possible(pilot, range(min(_MOST_PILOTS, max(_FEWEST_PILOTS, int(affordable)))))
    if not tallies:
        return None
    windows = cut((0, pilot.length), _BATCHES, cycle)
    shortfalls = shortfalls_in((0, pilot.length), pilot, tallies, ResultBuilder(pilot, tallies).result())
    all_areas = [[tally.timeline.population_areas(windows) for tally in tallies]]
    all_areas += [[_areas_at(name, tally, windows) for tally in tallies] for name in {name for name, _ in shortfalls}]
    dropped = 0
    for areas in all_areas:
        if (own := batches_to_drop(np.mean(areas, 0) / np.diff(windows).ravel())) is None:
            return None
        dropped = max(dropped, own)
    return windows[dropped][0] if cycle else _rounded(windows[dropped][0], math.ceil)


def _areas_at(resource: str, tally: ReplicationTally, windows: list[Window]) -> Array:
    own = tally.resources[resource]
    return own.in_use.areas_in(windows, tally.end) + own.queue.areas_in(windows, tally.end)


def batches_to_drop(levels: Array) -> int | None:
    """Returns how many first batches to drop so that the mean of the rest has the least standard error.

    It is None if the least lies at the middle, beyond which the rule is unreliable.
    """
    middle = len(levels) // 2
    errors = [np.var(levels[dropped:]) / (len(levels) - dropped) for dropped in range(middle + 1)]
    best = int(np.argmin(np.round(errors, 12)))
    return best if best < middle else None


def _rounded(time: float, to_whole: Callable[[float], int]) -> float:
    """Rounds a time to whole days, hours or minutes, whichever it has several of."""
    unit = next((unit for unit in (DAY, HOUR, 60) if time >= 3 * unit), None)
    return to_whole(time / unit) * unit if unit else time
