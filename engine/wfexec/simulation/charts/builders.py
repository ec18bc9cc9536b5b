"""Makes the charts of a simulation. Each builder returns None if there is nothing to draw.

A scenario has the same colour in every chart: that of its place in the results.
"""

from dataclasses import replace
from itertools import accumulate, pairwise
from math import ceil, floor, isnan, nan
from statistics import fmean

from wfexec.simulation.charts.axes import round_axis
from wfexec.simulation.charts.model import Axis, Chart, Series, margin_of
from wfexec.simulation.charts.studies import charted, occupancy
from wfexec.simulation.figures import Unit
from wfexec.simulation.results import ScenarioResult, SimulationResults
from wfsl.model.titles import titles_along
from wfsl.model.weeks import DAY, DAY_NAMES
from wfsl.problems import shortened

_MOST_BARS = 5
_HOUR = 3_600
_WEEK = 24 * len(DAY_NAMES)  # hours
_FEWEST_HOURS = 3  # for a chart by the hour


def overview_charts(simulation: SimulationResults, scenario: str, resource: str | None) -> list[Chart]:
    """Returns the charts that compare the scenarios, with one resource's week and one scenario's queues."""
    charts = [mean_waits(simulation), cycle_times(simulation)]
    if resource:
        charts += [*resource_week(simulation, resource), occupancy(simulation, resource)]
    charts += [cases_inside(simulation), longest_queues(simulation, simulation.scenarios[scenario], most=3)]
    return [chart for chart in charts if chart]


def mean_waits(simulation: SimulationResults) -> Chart | None:
    results = simulation.scenarios.values()
    shares = [(task.share_of_waiting, path, result.name) for result in results for path, task in result.tasks.items()]
    owners = {path: simulation.scenarios[name] for share, path, name in sorted(shares, reverse=True) if share}
    paths = list(owners)[:_MOST_BARS]
    series = []
    for colour, result in charted(simulation):
        waits = {row: result.tasks[path].wait.mean for row, path in enumerate(paths) if path in result.tasks}
        if waits:
            means = [wait.mean or 0 for wait in waits.values()]
            margins = list(map(margin_of, waits.values()))
            series.append(Series(result.label, colour, means, list(waits), margins))
    if not series:
        return None
    ends = [mean + margin for bars in series for mean, margin in zip(bars.x, bars.margins, strict=True)]
    titles = [shortened(_titles(simulation, owners[path], path)[-1], 24) for path in paths]
    rows = Axis(len(paths) - 0.5, -0.5, dict(enumerate(titles)))
    lengths = round_axis([0, *ends], "duration", is_tight=True)
    return Chart("Mean wait, where cases wait most", series, lengths, rows, "bars")


def cycle_times(simulation: SimulationResults) -> Chart | None:
    """Returns cumulative shares, since those can be compared even where the histograms' bars differ in width."""
    series = []
    for colour, result in charted(simulation):
        counts = result.cycle_times.counts
        if any(counts[:-1]):
            # The last edge is left out, since its bar also holds all that lies beyond it.
            shares = [count / sum(counts) for count in accumulate(counts[:-1], initial=0)]
            series.append(Series(result.label, colour, result.cycle_times.edges[:-1], shares))
    return _against_time("Share of cases done within each cycle time", series, "share")


def cycle_time_histogram(result: ScenarioResult, colour: int) -> Chart | None:
    edges = result.cycle_times.edges
    counts = result.cycle_times.counts
    if not any(counts):
        return None
    x = [edges[0], *(edge for bar in pairwise(edges) for edge in bar), edges[-1]]
    y = [0, *(count / sum(counts) for count in counts for _ in range(2)), 0]
    chart = _against_time("Cycle time; the last bar holds all longer ones", [Series("", colour, x, y)], "share")
    return chart and replace(chart, kind="area")


def resource_week(simulation: SimulationResults, resource: str) -> list[Chart]:
    """Returns charts of a resource's queue and of its utilisation, over the hours of the week that were measured."""
    results = [result for result in simulation.scenarios.values() if resource in result.resources]
    hours = _measured_hours(results)
    if len(hours) < _FEWEST_HOURS:
        return []
    title = results[-1].resources[resource].label
    queues = []
    uses = []
    for colour, result in charted(simulation):
        if found := result.resources.get(resource):
            queues.append(_by_hour(result.label, colour, found.queue_by_hour, hours))
            uses.append(_by_hour(result.label, colour, found.utilisation_by_hour, hours))
    span = "through the week" if len(hours) == _WEEK else "hour by hour"
    return [
        Chart(f"{title}: the queue {span}", queues, _hours_axis(hours), _y_axis(queues, "number")),
        Chart(f"{title}: in use {span}", uses, _hours_axis(hours), _y_axis(uses, "share", covers=1)),
    ]


def cases_inside(simulation: SimulationResults) -> Chart | None:
    results = list(simulation.scenarios.values())
    series = [_by_period(result.label, colour, result.course.inside, result) for colour, result in charted(simulation)]
    length = max(result.length for result in results)
    title = f"Cases inside, as time goes on{_averaging_of(results)}"
    return _against_time(title, series, "number", results[0].warmup, length)


def longest_queues(simulation: SimulationResults, result: ScenarioResult, most: int) -> Chart | None:
    queues = result.course.queues
    longest = sorted(queues, key=lambda path: -sum(queues[path]))[:most]
    series = []
    for colour, path in enumerate(longest, len(simulation.scenarios)):  # so that no task is taken for a scenario
        title = " › ".join(_titles(simulation, result, path))
        series.append(_by_period(title, colour, queues[path], result))
    title = f"{result.label}: the longest queues{_averaging_of([result])}"
    return _against_time(title, series, "number", result.warmup, result.length)


def _titles(simulation: SimulationResults, result: ScenarioResult, path: str) -> list[str]:
    return titles_along(simulation.program_of(result.name), result.workflow, path)


def _measured_hours(results: list[ScenarioResult]) -> range:
    """Returns the hours from the end of the warm-up to the end of the run, counted from a Monday at 00:00.

    They may go on into the next week. If they cover every hour, they are the week from Monday to Sunday.
    """
    first = min((24 * one.first_weekday + floor(one.warmup / _HOUR) for one in results), default=0)
    end = max((24 * one.first_weekday + ceil(one.length / _HOUR - 1e-9) for one in results), default=0)
    return range(_WEEK) if end - first >= _WEEK else range(first, end)


def _hours_axis(hours: range) -> Axis:
    step = next((step for step in (1, 2, 3, 6, 12) if len(hours) <= 6 * step), 24)
    ticks: dict[float, str] = {
        hour: f"{hour % 24:02}:00" if hour % 24 else DAY_NAMES[hour % _WEEK // 24][:3].title()
        for hour in range(hours.start, hours.stop + (len(hours) < _WEEK))
        if hour % step == 0
    }
    return Axis(hours.start, hours.stop, ticks)


def _by_hour(title: str, colour: int, week: list[float | None], hours: range) -> Series:
    """Holds each value for its whole hour, so that one which stands alone still shows."""
    values = [week[hour % _WEEK] for hour in hours for _ in range(2)]
    edges = [hour + end for hour in hours for end in (0, 1)]
    return Series(title, colour, edges, [nan if value is None else value for value in values])


def _by_period(title: str, colour: int, means: list[float], result: ScenarioResult) -> Series:
    """Puts each mean in the middle of its period, and carries the first and the last to the ends of the run.

    Periods of several days are averaged over whole weeks.
    """
    period = result.course.period
    if not (means := means[: ceil(result.length / period - 1e-9)]):
        return Series(title, colour, [], [])
    stride = _stride_of(result)
    starts = range(0, len(means), stride)
    times = [(first * period + min((first + stride) * period, result.length)) / 2 for first in starts]
    values = [fmean(means[first : first + stride]) for first in starts]
    return Series(title, colour, [0, *times, result.length], [values[0], *values, values[-1]])


def _stride_of(result: ScenarioResult) -> int:
    """Returns how many periods one point averages. Unless they fit a day or a week, a timetable shows false waves."""
    return len(DAY_NAMES) if result.course.period > DAY else 1


def _averaging_of(results: list[ScenarioResult]) -> str:
    """Returns the end of a title, if the points are means over so long a time that they hide the peaks of a day."""
    is_coarse = any(_stride_of(result) * result.course.period >= DAY / 2 for result in results)
    return ", with the peaks of a day averaged out" if is_coarse else ""


def _against_time(title: str, series: list[Series], unit: Unit, warmup: float = 0, length: float = 0) -> Chart | None:
    if all(len(line.x) < 2 for line in series):
        return None
    time = round_axis([0, length, *(x for line in series for x in line.x)], "duration", is_tight=True)
    return Chart(title, series, time, _y_axis(series, unit), warmup=min(warmup, time.high))


def _y_axis(series: list[Series], unit: Unit, covers: float = 0) -> Axis:
    # Rounding errors must not add a tick, as they would for a utilisation just over 100%.
    return round_axis([0, covers, *(round(y, 9) for line in series for y in line.y if not isnan(y))], unit)
