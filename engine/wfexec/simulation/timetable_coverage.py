"""Tells whether the measured time stands for all hours of a scenario's timetable.

A stretch that is shorter than the day or week of the timetable never does. A longer one that ends within a day or a
week has some hours once more than others, so a few replications are repeated up to its end, to see what that changes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wfexec.simulation.cycles import cycle_of, horizon_of
from wfexec.simulation.drift import NOTABLE_DRIFT
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import Difference, format_figure
from wfexec.simulation.results import ScenarioResult
from wfexec.simulation.rounds import Rounds, replicated_if_possible, work_of
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.tally import ReplicationTally
from wfsl.model.weeks import DAY
from wfsl.syntax.literals import format_duration

_ROUNDING = 1e-9  # of a cycle
_NEGLIGIBLE_FOR_A_TARGET = 0.02  # the share by which some hours may be under-represented
_LEAST_SHARE_OF_CYCLE_TIME = 0.05  # a smaller change in the wait is never notable
_SHARE_OF_WORK = 0.1
_LEAST_WORK = 40_000  # activations
_FEWEST_REPLICATIONS = 3


@dataclass(frozen=True, slots=True)
class WholeCycles:
    """The results of the same replications as they were measured, and over whole days or weeks."""

    measured: ScenarioResult
    whole: ScenarioResult
    name: str  # `day` or `week`

    @property
    def advice(self) -> str:
        return f"make it `length {format_duration(self.whole.length)}`"

    @property
    def distortion(self) -> str | None:
        """An explanation, if the part of a day or a week changes the waits notably and beyond chance."""
        measured = self.measured.wait.mean
        whole = self.whole.wait.mean
        change = Difference.between(whole, measured)
        tolerance = max(
            NOTABLE_DRIFT * max(measured.mean or 0, whole.mean or 0),
            _LEAST_SHARE_OF_CYCLE_TIME * (self.whole.cycle_time.mean.mean or 0),
        )
        if abs(change.mean or 0) <= tolerance or change.verdict == "no clear difference":
            return None
        before, after = (format_figure(figure.mean, "duration") for figure in (measured, whole))
        return (
            f"the measured time has some hours of the {self.name} more often than others: "
            f"cases wait {before} in it, and {after} over whole {self.name}s; {self.advice}"
        )


def uncovered_timetable(
    experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult
) -> str | None:
    """Explains that the measured time leaves out some hours of the timetable, if it does."""
    if experiment.is_terminating or not (cycle := cycle_of(experiment)):
        return None
    span = max(0.0, horizon_of(experiment, tallies) - result.warmup)
    if span >= cycle * (1 - _ROUNDING):
        return None
    name = _name_of(cycle)
    line = "`length` in place of `cases`" if experiment.cases else "`length`"
    return (
        f"the timetable repeats every {name}, and only {format_figure(span, 'duration')} of it is measured; "
        f"give a {line} that is whole {name}s longer than the `warmup`, or add `closes` if only these hours matter"
    )


def over_whole_cycles(
    experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult
) -> Rounds[WholeCycles | None]:
    """Repeats some replications up to the end of the last day or week, unless that could hardly change anything."""
    if experiment.is_terminating or not (cycle := cycle_of(experiment)):
        return None
    cycles = (horizon_of(experiment, tallies) - result.warmup) / cycle
    complete = math.floor(cycles + _ROUNDING)
    # Each hour comes `complete` times or once more, which limits how far its weight can be from the right one.
    is_whole = cycles - complete < _ROUNDING and not experiment.cases
    negligible = _NEGLIGIBLE_FOR_A_TARGET if experiment.scenario.goals else NOTABLE_DRIFT
    if is_whole or complete * negligible >= 1:
        return None
    affordable = len(tallies) * max(_SHARE_OF_WORK, _LEAST_WORK / work_of(tallies))
    count = min(len(tallies), max(_FEWEST_REPLICATIONS, int(affordable)))
    longer = replace(experiment, length=result.warmup + (complete + 1) * cycle, cases=None, replications=count)
    repeated = yield from replicated_if_possible(longer, range(count))
    if not repeated:
        return None
    return WholeCycles(
        ResultBuilder(experiment, tallies[:count]).result(),
        ResultBuilder(longer, repeated).result(),
        _name_of(cycle),
    )


def _name_of(cycle: int) -> str:
    return "day" if cycle == DAY else "week"
