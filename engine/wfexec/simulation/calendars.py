"""Works out a scenario's week: how many of each resource are on duty, and how fast cases arrive."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, pairwise
from typing import TypeVar

from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.operators import number, require
from wfexec.simulation.scenario_evaluator import ScenarioEvaluator
from wfsl.model.program import Program
from wfsl.model.scenarios import ArrivalRate, Scenario
from wfsl.model.weeks import ALWAYS, DAY, HOUR, WEEK, Span, Steps, TimeWindow, sum_over_week
from wfsl.values import Value

_EVERYBODY = 10**9
_Key = TypeVar("_Key")


@dataclass(frozen=True, slots=True)
class Week:
    """A scenario's staffing and arrival rates, as step functions of the time since Monday 00:00."""

    on_duty: dict[str, Steps]  # by resource
    arrivals: list[Steps]  # cases an hour in each stream that has a rate, before any `demand`
    is_open: Steps  # 1 within the opening hours, and 0 outside them


def week_in(
    program: Program,
    scenario: Scenario,
    evaluator: ScenarioEvaluator,
    swept: Mapping[str, tuple[int, bool]] | None = None,
    added: Mapping[str, int] | None = None,
) -> Week:
    on_duty = {
        name: _on_duty(program, scenario, evaluator, name, (swept or {}).get(name)) for name in program.resources
    }
    on_duty |= {name: _with_more(on_duty[name], more) for name, more in (added or {}).items()}
    is_open = steps_of([line.window for line in scenario.openings] or [ALWAYS])
    rates = [rates_of(lines, evaluator, is_open) for lines in streams_of_rates(scenario)]
    return Week(on_duty, rates, is_open)


def streams_of_rates(scenario: Scenario) -> list[list[ArrivalRate]]:
    """Groups the lines that give a rate by the inputs that they give their cases."""
    by_arguments: dict[tuple[str, ...], list[ArrivalRate]] = {}
    for rate in (line for line in scenario.arrivals if isinstance(line, ArrivalRate)):
        by_arguments.setdefault(tuple(f"{one.name}={one.value.at.text}" for one in rate.arguments), []).append(rate)
    return list(by_arguments.values())


def rates_of(lines: Iterable[ArrivalRate], evaluator: ScenarioEvaluator, is_open: Steps) -> Steps:
    """Returns the cases an hour that these lines bring together within the opening hours."""
    amounts: list[tuple[Span, float]] = []
    for line in lines:
        rates = evaluator.value(line.value, "rate", _rates)
        per = _open_time_in(line.per, only_while(is_open, steps_of([line.window])))
        for part, rate in enumerate(rates):
            amounts += [(span, rate * HOUR / per) for span in line.window.spans(part, len(rates))]
    return only_while(is_open, sum_over_week(amounts))


def _open_time_in(period: float, hours: Steps) -> float:
    """Returns the time over which the cases of one period come. Those of a day or a week all come within the hours."""
    stretches = [span for span, _ in spans_of(hours)]
    if period < DAY or not stretches:
        return period
    in_a_week = sum(end - begin for begin, end in stretches)
    if period >= WEEK:
        return period * in_a_week / WEEK
    # A night belongs to the day on which it begins, so a day counts if hours begin on it, or if they fill it.
    days = {begin // DAY for begin, _ in stretches if not level_at(hours, begin - 1)}
    days |= {day for day in range(7) for begin, end in stretches if begin <= day * DAY <= end - DAY}
    return period * in_a_week / (len(days) * DAY)


def steps_of(windows: Iterable[TimeWindow]) -> Steps:
    """Returns steps that are 1 within any of these windows, and 0 elsewhere."""
    overlaps = sum_over_week((span, 1) for window in windows for span in window.spans())
    return _without_repeats([(begin, min(level, 1)) for begin, level in overlaps])


def only_while(is_open: Steps, steps: Steps) -> Steps:
    if is_open == [(0, 1)]:
        return steps
    times = sorted({begin for begin, _ in (*is_open, *steps)})
    return _without_repeats([(time, level_at(is_open, time) * level_at(steps, time)) for time in times])


def spans_of(steps: Steps) -> list[tuple[Span, float]]:
    return [((begin, end), level) for (begin, level), (end, _) in pairwise([*steps, (WEEK, 0.0)]) if level]


def level_at(steps: Steps, time: float) -> float:
    return steps[bisect_right(steps, (time % WEEK, math.inf)) - 1][1]


def changes_in(all_steps: Mapping[_Key, Steps], first_weekday: int) -> Iterator[tuple[float, dict[_Key, int]]]:
    """Yields, week after week, each time after 0 at which some of these levels change, with their new values."""
    by_time: dict[int, dict[_Key, int]] = {}
    for key, steps in all_steps.items():
        for (_, before), (begin, level) in pairwise([steps[-1], *steps]):
            if level != before:
                by_time.setdefault(begin, {})[key] = int(level)
    for week in count() if by_time else ():
        for begin in sorted(by_time):
            if (time := float(week * WEEK + begin - first_weekday * DAY)) > 0:
                yield time, by_time[begin]


def open_spans(is_open: Steps, first_weekday: int) -> Iterator[tuple[float, float]]:
    """Yields the beginning and the end of each stretch of time, from time 0 on, in which the level is not 0."""
    opened = 0.0 if level_at(is_open, first_weekday * DAY) else None
    for time, _ in changes_in({"": is_open}, first_weekday):
        if opened is not None:
            yield opened, time
        opened = time if opened is None else None
    if opened is not None:
        yield opened, math.inf


def _without_repeats(steps: Steps) -> Steps:
    return [step for index, step in enumerate(steps) if not index or step[1] != steps[index - 1][1]]


def _on_duty(
    program: Program, scenario: Scenario, evaluator: ScenarioEvaluator, name: str, swept: tuple[int, bool] | None
) -> Steps:
    lines = [shift for shift in scenario.shifts if shift.resource.name == name]
    always = _base_capacity(program, scenario, evaluator, name, any(line.kind == "shift" for line in lines))
    general_breaks = [line.window for line in lines if line.kind == "break" and not line.count]
    # Whoever is added only for the time of everybody's break is there to cover it, and does not take it.
    covers = [line for line in lines if line.kind == "extra" and _lies_within(line.window, general_breaks)]
    shifts = [line for line in lines if line.kind != "break" and line not in covers]
    amounts: list[tuple[Span, float]] = [((0, WEEK), always)]
    amounts += [(span, line.count or 1) for line in shifts for span in line.window.spans()]
    if swept:
        swept_count, is_extra = swept
        staffed = steps_of([line.window for line in shifts] if shifts and not always else [ALWAYS])
        amounts = amounts if is_extra else []
        amounts += [(span, swept_count) for span, _ in spans_of(staffed)]
    for line in (line for line in lines if line.kind == "break"):
        amounts += [(span, -(line.count or _EVERYBODY)) for span in line.window.spans()]
    amounts = spans_of([(begin, max(0.0, level)) for begin, level in sum_over_week(amounts)])
    amounts += [(span, line.count or 1) for line in covers for span in line.window.spans()]
    return _without_repeats(sum_over_week([((0, WEEK), 0), *amounts]))


def _lies_within(window: TimeWindow, others: list[TimeWindow]) -> bool:
    return bool(others) and steps_of([*others, window]) == steps_of(others)


def _with_more(on_duty: Steps, more: int) -> Steps:
    """Adds units in the hours in which any are on duty, or all week if none ever is."""
    is_staffed = any(level for _, level in on_duty)
    return _without_repeats(
        [(begin, max(0, level + more) if level or not is_staffed else 0) for begin, level in on_duty]
    )


def _base_capacity(
    program: Program, scenario: Scenario, evaluator: ScenarioEvaluator, name: str, has_shifts: bool
) -> int:
    """Returns how many units of a resource are on duty all week, besides those of its shifts."""
    capacity = next((given.value for given in scenario.capacities if given.name == name), None)
    if capacity is None and has_shifts:
        return 0
    capacity = capacity or program.resources[name].capacity
    return int(evaluator.value(capacity, name, coercions.capacity)) if capacity else 1


def _rates(value: Value) -> list[float]:
    rates = [number(rate) for rate in (value if type(value) is list else [value])]
    require(0 < len(rates) <= DAY // 60, "a list of rates has from 1 to 1,440 items")
    require(min(rates) >= 0, "a rate cannot be negative")
    return rates
