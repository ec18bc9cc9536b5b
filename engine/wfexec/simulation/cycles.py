"""Tells how a scenario's timetable repeats, and for how long cases kept coming."""

from collections.abc import Sequence

from wfexec.simulation.calendars import level_at, steps_of
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.tally import ReplicationTally
from wfsl.model.scenarios import ArrivalGaps
from wfsl.model.weeks import DAY, WEEK, Steps


def cycle_of(experiment: Experiment) -> int | None:
    """Returns a day or a week if the arrivals, shifts and opening hours repeat so, and None if they never change."""
    week = experiment.week()
    appointments = [steps_of([line.window]) for line in experiment.scenario.arrivals if isinstance(line, ArrivalGaps)]
    # Each stream counts by itself, since the kinds of case can change while their total rate stays the same.
    timetables = [*week.arrivals, week.is_open, *week.on_duty.values(), *appointments]
    changing = [steps for steps in timetables if len({level for _, level in steps}) > 1]
    if not changing:
        return None
    return DAY if all(map(_is_daily, changing)) else WEEK


def _is_daily(steps: Steps) -> bool:
    return all(abs(level_at(steps, begin + day * DAY) - level) < 1e-9 for begin, level in steps for day in range(7))


def horizon_of(experiment: Experiment, tallies: Sequence[ReplicationTally]) -> float:
    """Returns the time up to which cases kept coming in every replication."""
    return min(tally.last_arrival if experiment.cases else tally.end for tally in tallies)
