"""The week of a scenario: who is on duty, and how fast cases arrive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.operators import number, require
from wfexec.simulation.evaluating import Outside
from wfsl.model.program import Program
from wfsl.model.scenarios import Rate, Scenario
from wfsl.model.weeks import DAY, HOUR, WEEK, Span, Steps, added_up
from wfsl.values import Value

_EVERYBODY = 10**9


@dataclass(frozen=True, slots=True)
class Week:
    on_duty: dict[str, Steps]  # by resource
    arrivals: Steps  # cases an hour, from the lines that give a rate


def week_in(
    program: Program, scenario: Scenario, outside: Outside, swept: Mapping[str, tuple[int, bool]] | None = None
) -> Week:
    on_duty = {name: _on_duty(program, scenario, outside, name, (swept or {}).get(name)) for name in program.resources}
    amounts: list[tuple[Span, float]] = []
    for line in (line for line in scenario.arrivals if isinstance(line, Rate)):
        rates = outside.value(line.value, "rate", _rates)
        for part, rate in enumerate(rates):
            amounts += [(span, rate * HOUR / line.per) for span in line.window.spans(part, len(rates))]
    return Week(on_duty, added_up(amounts))


def level_at(steps: Steps, time: float) -> float:
    return next(level for begin, level in reversed(steps) if begin <= time % WEEK)


def changes(on_duty: dict[str, Steps], first_weekday: int, after: float = 0) -> Iterator[tuple[float, dict[str, int]]]:
    """Week after week, each time at which some capacities change, with those."""
    by_time: dict[int, dict[str, int]] = {}
    for name, steps in on_duty.items():
        for begin, level in steps if len(steps) > 1 else ():
            by_time.setdefault(begin, {})[name] = int(level)
    offset = first_weekday * DAY
    for week in count(int((after + offset) // WEEK)) if by_time else ():
        for begin in sorted(by_time):
            if (time := float(week * WEEK + begin - offset)) > after:
                yield time, by_time[begin]


def _on_duty(
    program: Program, scenario: Scenario, outside: Outside, name: str, swept: tuple[int, bool] | None
) -> Steps:
    lines = [shift for shift in scenario.shifts if shift.resource.name == name]
    capacity = next((given.value for given in scenario.capacities if given.name == name), None)
    if capacity is None and any(line.kind == "shift" for line in lines):
        always = 0
    else:
        capacity = capacity or program.resources[name].capacity
        always = outside.value(capacity, name, coercions.capacity) if capacity else 1
    if swept:
        always, lines = (always + swept[0], lines) if swept[1] else (swept[0], [x for x in lines if x.kind == "break"])
    amounts: list[tuple[Span, float]] = [((0, WEEK), always)]
    for line in lines:
        amount = -(line.count or _EVERYBODY) if line.kind == "break" else line.count or 1
        amounts += [(span, amount) for span in line.window.spans()]
    steps = [(begin, max(0.0, level)) for begin, level in added_up(amounts)]
    return [step for index, step in enumerate(steps) if not index or step[1] != steps[index - 1][1]]


def _rates(value: Value) -> list[float]:
    rates = [number(rate) for rate in (value if type(value) is list else [value])]
    require(0 < len(rates) <= DAY // 60, "a list of rates has from 1 to 1,440 items")
    require(min(rates) >= 0, "a rate cannot be negative")
    return rates
