"""Warns of numbers in a scenario that are valid, and most likely mean something else."""

from wfsl.check.report import Report
from wfsl.model.expressions import Expression, Literal, walk
from wfsl.model.program import constant
from wfsl.model.scenarios import Gaps, Goal, Rate, Scenario
from wfsl.model.weeks import DAY, HOUR


def is_bare(value: Expression | None) -> bool:
    """Zero is the same in every unit."""
    return isinstance(value, Literal) and value.type in ("int", "real") and bool(value.value)


def is_duration(value: Expression) -> bool:
    return isinstance(value, Literal) and value.type == "duration"


def warn_of_seconds(report: Report, value: Expression) -> None:
    text = value.at.text
    report.warning(value.at, "no-unit", f"`{text}` has no unit, so it is seconds", f"add one, as in `{text} min`")


def check_units(report: Report, scenario: Scenario, whole: Scenario) -> None:
    """`whole` has what the scenario takes over, too."""
    for setting in scenario.settings:
        if setting.name in ("length", "warmup") and is_bare(setting.value) and _has_units(whole):
            warn_of_seconds(report, setting.value)
    for line in scenario.arrivals:
        if isinstance(line, Rate) and line.per >= DAY and line.window.length < DAY:
            message = f"this rate is of 24 hours a day, and it holds for only {line.window.length / HOUR:g} of them"
            report.warning(line.at, "partial-day", message, "give it `per h`")
    on_shifts = {shift.resource.name for shift in whole.shifts if shift.kind == "shift" and shift.window.length < DAY}
    for price in scenario.prices:
        if price.per and price.per >= DAY and price.resource.name in on_shifts:
            message = f"this price is of 24 hours on duty a day, and `{price.resource.name}` works in shifts"
            report.warning(price.at, "partial-day", message, "give it `per h`")


def check_bound(report: Report, goal: Goal, kind: str, whole: Scenario) -> None:
    """`kind` is the type of the figure, and `bool` for a share."""
    if kind == "duration" and is_bare(goal.bound) and _has_units(whole):
        warn_of_seconds(report, goal.bound)
    elif kind == "bool" and isinstance(bound := constant(goal.bound), int | float) and bound > 1:
        message = f"`{goal.key}` is a share, and never more than 100%"
        report.warning(goal.bound.at, "no-unit", message, f"did you mean `{bound:g}%`?")


def _has_units(scenario: Scenario) -> bool:
    """A model may well do without any."""
    values = [one.value for one in scenario.settings] + [
        one.value for one in scenario.arrivals if isinstance(one, Gaps)
    ]
    has_clock = any(not isinstance(line, Gaps) for line in scenario.arrivals) or bool(scenario.shifts)
    return has_clock or any(is_duration(part) for value in values for part in walk(value))
