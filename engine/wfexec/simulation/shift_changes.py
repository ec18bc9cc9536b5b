"""Finds when each shift begins and ends, for the resources whose staff may work on into another shift."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wfexec.simulation.calendars import changes_in, level_at, steps_of, week_in
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.scenario_evaluator import ScenarioEvaluator
from wfsl.model.scenarios import Scenario
from wfsl.model.weeks import DAY


class ShiftChange(NamedTuple):
    resource: str
    number: int  # of the shift among the scenario's
    remaining: int | None  # how many units stay on duty as it ends, or None as it begins


def resources_with_several_shifts(scenario: Scenario) -> list[str]:
    """Returns the resources that have several shifts and no `handover`.

    With a single shift, the overtime is simply what is in use beyond the number on duty.
    """
    names = [line.resource.name for line in scenario.shifts if line.kind != "break"]
    handing_over = {resource.name for resource in scenario.handovers}
    return [name for name in dict.fromkeys(names) if names.count(name) > 1 and name not in handing_over]


def shift_changes(experiment: Experiment, evaluator: ScenarioEvaluator) -> Iterator[tuple[float, list[ShiftChange]]]:
    """Yields, week after week, each time at which such shifts begin or end."""
    scenario = experiment.scenario
    if not (names := resources_with_several_shifts(scenario)):
        return
    without_breaks = replace(scenario, shifts=tuple(line for line in scenario.shifts if line.kind != "break"))
    week = week_in(experiment.program, without_breaks, evaluator, experiment.swept, experiment.added)
    lines = {number: line for number, line in enumerate(without_breaks.shifts) if line.resource.name in names}
    hours = {number: steps_of([line.window]) for number, line in lines.items()}

    def remaining(name: str, time: float, changed: dict[int, int]) -> int:
        on_duty = int(level_at(week.on_duty[name], time))
        working = [one for one, line in lines.items() if line.resource.name == name and level_at(hours[one], time)]
        fresh = [number for number in working if number in changed]
        swept = experiment.swept.get(name)
        if swept and not swept[1]:  # A sweep gives one number for all hours, in place of those of the shifts.
            return 0 if fresh and fresh == working else on_duty
        more = experiment.added.get(name, 0) if fresh and fresh == working else 0
        return max(0, on_duty - more - sum(lines[number].count or 1 for number in fresh))

    for time, changed in changes_in(hours, experiment.first_weekday):
        in_week = time + experiment.first_weekday * DAY
        changes = []
        for number, begins in changed.items():
            name = lines[number].resource.name
            changes.append(ShiftChange(name, number, None if begins else remaining(name, in_week, changed)))
        yield time, changes
