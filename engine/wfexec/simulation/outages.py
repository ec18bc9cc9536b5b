"""Draws the times at which the units of a resource are down, and tells whether a run had its share of them."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, takewhile
from statistics import fmean

from wfexec.errors import Refusal
from wfexec.kernel.expressions import coercions
from wfexec.simulation.calendars import Week
from wfexec.simulation.drift import NOTABLE_DRIFT
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import format_figure
from wfexec.simulation.results import ScenarioResult
from wfexec.simulation.scenario_evaluator import ScenarioEvaluator
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.timeline import Window
from wfsl import limits
from wfsl.model.scenarios import Breakdown, Scenario

_SHORTEST_CYCLE = 1e-3  # seconds
_MOST_SHORT_CYCLES = 1_000
_CYCLES_OF_THE_PAST = 200
_FEWEST_OUTAGES = 5  # with fewer in all replications together, an interval says little about their effect
_PLENTY_OF_OUTAGES = 30
_LEAST_SHARE_OF_EXPECTED = 0.5
_NOTABLE_SHARE_DOWN = 0.005
_NOTABLE_SHARE_OF_CYCLE_TIME = 0.01


class Outages:
    """The times down that one `breakdown` line brings in one replication."""

    def __init__(self, line: Breakdown, stream: str, units: int, evaluator: ScenarioEvaluator) -> None:
        self.line = line
        self.stream = stream
        self.units = units
        self._evaluator = evaluator
        time_up, time_down = self._samplers("past")
        self._past_ups = [time_up() for _ in range(_CYCLES_OF_THE_PAST)]
        self._past_downs = [time_down() for _ in range(_CYCLES_OF_THE_PAST)]
        self._past_repairs = list(accumulate(map(sum, zip(self._past_ups, self._past_downs, strict=True))))
        self.is_planned = len(set(self._past_ups)) == 1

    @property
    def mean_time_down(self) -> float:
        return fmean(self._past_downs)

    @property
    def mean_cycle(self) -> float:
        return max(_SHORTEST_CYCLE, fmean(self._past_ups) + self.mean_time_down)

    def of_unit(self, unit: int) -> Iterator[Window]:
        """Yields the beginning and the end of each time that one unit is down."""
        time_up, time_down = self._samplers(str(unit))
        time = 0.0
        if not self.is_planned:
            breaks, time = self._first_outage(unit)
            yield breaks, time
        short_cycles = 0
        while short_cycles < _MOST_SHORT_CYCLES:
            breaks = time + time_up()
            ends = breaks + time_down()
            short_cycles = short_cycles + 1 if ends - time < _SHORTEST_CYCLE else 0
            yield breaks, ends
            time = ends
        raise Refusal(f"`{self.line.at.text}` takes no time; give it a time between breakdowns")

    def count_in(self, window: Window) -> float:
        """Returns how many times a unit is down in a window. A time that lies partly in it counts in proportion."""
        begin, end = window
        return sum(
            max(0.0, min(end, ends) - max(begin, breaks)) / (ends - breaks) if ends > breaks else breaks >= begin
            for unit in range(self.units)
            for breaks, ends in takewhile(lambda outage: outage[0] < end, self.of_unit(unit))
        )

    def _first_outage(self, unit: int) -> Window:
        """Takes time 0 to be a random instant of a long past, since units that all start new would break too late."""
        random = self._evaluator.kernel.random_stream(f"scenario/{self.stream}/{unit}/age").random
        now = random() * self._past_repairs[-1]
        cycle = min(bisect_right(self._past_repairs, now), _CYCLES_OF_THE_PAST - 1)
        ends = self._past_repairs[cycle] - now
        return max(0.0, ends - self._past_downs[cycle]), ends

    def _samplers(self, owner: str) -> tuple[Callable[[], float], Callable[[], float]]:
        return (
            self._evaluator.sampler(self.line.time_up, f"{self.stream}/{owner}/up", coercions.duration),
            self._evaluator.sampler(self.line.time_down, f"{self.stream}/{owner}/down", coercions.duration),
        )


def outages_of(scenario: Scenario, week: Week, evaluator: ScenarioEvaluator) -> Iterator[Outages]:
    for number, line in enumerate(scenario.breakdowns):
        name = line.resource.name
        earlier = sum(other.resource.name == name for other in scenario.breakdowns[:number])
        units = int(max(level for _, level in week.on_duty[name]))
        if units > limits.BREAKING_UNITS:
            raise Refusal(f"`{name}` has more units than the {limits.BREAKING_UNITS:,} that can have breakdowns")
        yield Outages(line, f"breakdown {earlier}/{name}", units, evaluator)


def misrepresented_breakdown(
    experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult, is_terminating: bool
) -> str | None:
    """Explains why the measured time does not stand for the breakdowns of some resource, if it does not."""
    if not experiment.scenario.breakdowns:
        return None
    week = experiment.week()
    windows = [(tally.warmup, max(tally.warmup, tally.end)) for tally in tallies]
    for outages in outages_of(experiment.scenario, week, experiment.new_evaluator()):
        expected = outages.units * sum(end - begin for begin, end in windows) / outages.mean_cycle
        # Planned times are the same for every unit and replication, so more of those do not make up for a short run.
        repeats = outages.units * len(tallies) if outages.is_planned else 1
        if not expected or expected / repeats >= _PLENTY_OF_OUTAGES or not _matters(outages, result):
            continue
        count = sum(
            Outages(outages.line, outages.stream, outages.units, experiment.new_evaluator(number)).count_in(window)
            for number, window in enumerate(windows[:1] if outages.is_planned else windows)
        )
        if outages.is_planned:
            expected_in_one = (windows[0][1] - windows[0][0]) / outages.mean_cycle
            explanation = _planned_explanation(outages, count / outages.units, expected_in_one, is_terminating)
        else:
            explanation = _random_explanation(outages, count, expected)
        if explanation:
            return explanation
    return None


def _matters(outages: Outages, result: ScenarioResult) -> bool:
    """Tells whether the resource is used, and is down often or long enough to move a figure."""
    share_down = outages.mean_time_down / outages.mean_cycle
    delay = share_down * outages.mean_time_down / 2  # the mean wait of a case for the end of a repair
    is_felt = delay > _NOTABLE_SHARE_OF_CYCLE_TIME * (result.cycle_time.mean.mean or math.inf)
    is_used = bool(result.resources[outages.line.resource.name].utilisation.mean)
    return is_used and (is_felt or share_down > _NOTABLE_SHARE_DOWN)


def _planned_explanation(outages: Outages, count: float, expected: float, is_terminating: bool) -> str | None:
    # A study with an end of its own is about just those times down that fall within it.
    if count and (is_terminating or abs(count - expected) <= NOTABLE_DRIFT * expected):
        return None
    found = f"has {count / expected:.0%} of its long-run share of" if count else "has none of"
    cycle = format_figure(outages.mean_cycle, "duration")
    return (
        f"the measured time {found} `{outages.line.at.text}`; "
        f"make it a multiple of {cycle}, which is one time up and down, or much longer"
    )


def _random_explanation(outages: Outages, count: float, expected: float) -> str | None:
    if count >= max(_FEWEST_OUTAGES, _LEAST_SHARE_OF_EXPECTED * expected):
        return None
    found = f"too few breakdowns of `{outages.line.resource.name}` to show their effect ({count:.0f})"
    return f"all replications together have {found}; lengthen the `length`, or add `replications`"
