"""What the charts of a simulation show, as plain values."""

from dataclasses import dataclass, field
from itertools import accumulate
from math import nan
from typing import Literal, NamedTuple

import wfexec
from wfdesigner.simulating.names import resource_title, scenario_title, task_title
from wfsl.model.weeks import DAY_NAMES

Unit = Literal["duration", "share", "number"]
_MOST_TASKS = 5


class Series(NamedTuple):
    title: str
    colour: int  # its place among the theme's series
    x: list[float]
    y: list[float]  # with gaps where it is not a number
    margins: tuple[float, ...] = ()  # half of each bar's interval


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    series: list[Series]
    x_unit: Unit
    y_unit: Unit
    days: dict[float, str] = field(default_factory=dict)  # in place of numbers along the foot
    bars: list[str] = field(default_factory=list)  # with these, it has bars that lie on their sides
    warmup: float = 0


def plots_of(simulation: "wfexec.Simulation", scenario: str, resource: str | None) -> list[Plot]:
    plots = [_waits(simulation), _cycle_times(simulation)]
    plots += _weeks(simulation, resource) if resource else []
    plots += [_inside(simulation), _queues(simulation, simulation.scenarios[scenario])]
    return [plot for plot in plots if plot.series]


def _waits(simulation: "wfexec.Simulation") -> Plot:
    results = list(simulation.scenarios.values())
    shares = [(task.share_of_waiting, path, one.workflow) for one in results for path, task in one.tasks.items()]
    ranked = {path: workflow for share, path, workflow in sorted(shares, reverse=True) if share}
    paths, series = list(ranked)[:_MOST_TASKS], []
    for colour, one in enumerate(results):
        waits = {place: one.tasks[path].wait.mean for place, path in enumerate(paths) if path in one.tasks}
        margins = tuple((wait.ci95[1] - wait.ci95[0]) / 2 if wait.ci95 else 0 for wait in waits.values())
        if waits:
            means = [wait.mean or 0 for wait in waits.values()]
            series.append(Series(scenario_title(one), colour, means, list(map(float, waits)), margins))
    bars = [task_title(simulation.program, ranked[path], path) for path in paths]
    return Plot("Mean wait, where cases wait most", series, "duration", "number", bars=bars)


def _cycle_times(simulation: "wfexec.Simulation") -> Plot:
    series = []
    for colour, one in enumerate(simulation.scenarios.values()):
        edges, counts = one.cycle_times.edges, one.cycle_times.counts
        if any(counts[:-1]):
            # The last edge is left out, since its bar also holds all that lies beyond it.
            shares = [count / sum(counts) for count in accumulate(counts[:-1], initial=0)]
            series.append(Series(scenario_title(one), colour, edges[:-1], shares))
    return Plot("Finished cases that were done within each time", series, "duration", "share")


def _weeks(simulation: "wfexec.Simulation", resource: str) -> list[Plot]:
    title, uses, queues = resource_title(simulation.program, resource), [], []
    for colour, one in enumerate(simulation.scenarios.values()):
        if found := one.resources.get(resource):
            uses.append(_by_hour(scenario_title(one), colour, found.utilisation_by_hour))
            queues.append(_by_hour(scenario_title(one), colour, found.queue_by_hour))
    days = {24.0 * number: name[:3].title() for number, name in enumerate(DAY_NAMES)}
    return [
        Plot(f"{title}: the queue through the week", queues, "number", "number", days),
        Plot(f"{title}: in use through the week", uses, "number", "share", days),
    ]


def _by_hour(title: str, colour: int, values: list[float | None]) -> Series:
    """Each value holds for its whole hour, so one that stands alone still shows."""
    hours = [float(hour + end) for hour in range(len(values)) for end in (0, 1)]
    return Series(title, colour, hours, [nan if value is None else value for value in values for _ in range(2)])


def _inside(simulation: "wfexec.Simulation") -> Plot:
    results = list(simulation.scenarios.values())
    series = [
        _course(scenario_title(one), colour, one.course.inside, one.course.period)
        for colour, one in enumerate(results)
        if one.course.inside
    ]
    return Plot("Cases inside, as time goes on", series, "duration", "number", warmup=results[0].warmup)


def _queues(simulation: "wfexec.Simulation", result: "wfexec.ScenarioResult") -> Plot:
    queues, first_colour = result.course.queues, len(simulation.scenarios)  # so that none is taken for a scenario
    longest = sorted(queues, key=lambda path: -sum(queues[path]))[:3]
    series = [
        _course(task_title(simulation.program, result.workflow, path), colour, queues[path], result.course.period)
        for colour, path in enumerate(longest, first_colour)
    ]
    return Plot(f"{scenario_title(result)}: the longest queues", series, "duration", "number", warmup=result.warmup)


def _course(title: str, colour: int, means: list[float], period: float) -> Series:
    return Series(title, colour, [(number + 0.5) * period for number in range(len(means))], means)
