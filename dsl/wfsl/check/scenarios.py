"""Checks a scenario."""

import math
from dataclasses import replace

from wfsl import limits
from wfsl.check.expressions import Scope
from wfsl.check.parameters import check_assignments, types_of
from wfsl.check.report import Named, Report
from wfsl.check.units import check_bound, check_units
from wfsl.model.declarations import Workflow
from wfsl.model.expressions import Expression
from wfsl.model.program import Program, constant
from wfsl.model.scenarios import CASE_FACTS, STATISTICS, Gaps, Goal, Measure, Rate, Scenario
from wfsl.problems import listing
from wfsl.types import BOOL, DURATION, INT, NUMBERS, REAL, Type, list_of

_FIGURES = ("cycle_time", "wait", "cost", "finished")
_KINDS = {"cycle_time": "duration", "wait": "duration", "finished": "bool", "utilisation": "bool"}


def check_scenario(report: Report, scenario: Scenario) -> None:
    program, scope = report.program, Scope(report, may_sample=True)
    if scenario.like and scenario.like.name not in program.scenarios:
        report.unknown(scenario.like, "scenario", program.scenarios)
        return
    if scenario.workflow and scenario.workflow.name not in program.workflows:
        report.unknown(scenario.workflow, "workflow", program.workflows)
    _check_settings(scope, scenario)
    _check_arrivals(scope, scenario)
    _check_staffing(scope, scenario)
    whole = program.scenario_in_full(scenario)
    check_units(report, scenario, whole)
    if workflow := program.workflow_of(whole):
        check_assignments(scope, scenario.arguments, types_of(program, workflow.inputs), "input", workflow.name)
        report.distinct(scenario.measures, "the measure")
        for measure in scenario.measures:
            _check_measure(report, measure, workflow)
        for goal in scenario.goals:
            _check_goal(scope, goal, whole, workflow)
    if scenario.sweeps and not whole.goals:
        fix = "add one, such as `target cycle_time.p90 <= 4 h`"
        report.warning(scenario.sweeps[0].at, "no-target", "with no target, a sweep cannot name the cheapest", fix)


def type_of_measure(program: Program, measure: Measure, workflow: Workflow) -> Type:
    return _scope_of_a_case(Report(program), workflow).type_of(measure.value)


def _at_least(scope: Scope, value: Expression, held: Type, what: str, least: float = 0) -> None:
    scope.expect(value, held, what)
    if isinstance(number := constant(value), int | float) and number < least:
        scope.report.error(value.at, "bad-value", f"{what} must be {least} or more" if least else f"{what} is negative")


def _check_settings(scope: Scope, scenario: Scenario) -> None:
    report = scope.report
    report.distinct(scenario.settings, "the line")
    for setting in scenario.settings:
        is_count = setting.name in ("cases", "replications")
        _at_least(scope, setting.value, INT if is_count else DURATION, f"`{setting.name}`", is_count * 1)
    for managers in scenario.managers:
        _at_least(scope, managers.takes, DURATION, "the managers' time")
    for again in scenario.managers[1:]:
        report.error(again.at, "duplicate", "the managers already have their time", "keep one of the two")


def _check_arrivals(scope: Scope, scenario: Scenario) -> None:
    for position, line in enumerate(scenario.arrivals):
        if isinstance(line, Gaps):
            _at_least(scope, line.value, DURATION, "the time between arrivals")
        elif isinstance(line, Rate):
            is_table = scope.type_of(line.value).base in ("list", "any")
            _at_least(scope, line.value, list_of(REAL) if is_table else REAL, "a rate")
        if position and not (isinstance(line, Rate) and isinstance(scenario.arrivals[0], Rate)):
            fix = "keep one; only rates, such as `arrivals 6 per hour`, add up"
            scope.report.error(line.at, "duplicate", "the scenario already has its arrivals", fix)


def _check_staffing(scope: Scope, scenario: Scenario) -> None:
    report = scope.report
    report.distinct(scenario.capacities, "the capacity of")
    report.distinct((sweep.resource for sweep in scenario.sweeps), "the sweep of")
    for is_by_use in (True, False):
        report.distinct((one.resource for one in scenario.prices if (one.per is None) == is_by_use), "this cost of")
    for given in scenario.capacities:
        _require_shared(report, given)
        _at_least(scope, given.value, INT, "a capacity")
    for price in scenario.prices:
        _at_least(scope, price.value, REAL, "a cost")
    for lines in (scenario.shifts, scenario.prices, scenario.sweeps):
        for line in lines:
            _require_shared(report, line.resource)
    if math.prod(len(sweep.counts[: limits.SWEEP_POINTS + 1]) for sweep in scenario.sweeps) > limits.SWEEP_POINTS:
        message = f"these sweeps have more combinations than the limit of {limits.SWEEP_POINTS}"
        report.error(scenario.sweeps[-1].at, "limit", message, "narrow a range, or step through it with `by`")


def _require_shared(report: Report, resource: Named) -> None:
    program = report.program
    if resource.name in program.resources:
        return
    if any(own.name == resource.name for flow in program.workflows.values() for own in flow.resources):
        message = f"each workflow instance has its own `{resource.name}`, so a scenario cannot share it out"
        report.error(resource.at, "unknown-resource", message, "declare it at the top level")
    else:
        report.unknown(resource, "resource", program.resources)


def _scope_of_a_case(report: Report, workflow: Workflow) -> Scope:
    values = CASE_FACTS | types_of(report.program, (*workflow.outputs, *workflow.inputs, *workflow.variables))
    return Scope(report, values, report.program.definitions_in(workflow), measured=workflow)


def _check_measure(report: Report, measure: Measure, workflow: Workflow) -> None:
    scope = _scope_of_a_case(report, workflow)
    if measure.name in _FIGURES:
        report.error(measure.at, "duplicate", f"`{measure.name}` is measured already", "choose another name")
    if (found := scope.type_of(measure.value)).base not in (*NUMBERS, "bool", "any"):
        message = f"a measure is a number or a condition, but this is `{found}`"
        report.error(measure.value.at, "type-mismatch", message, "to count each value, write `true by …`")
    scope.expect(measure.condition, BOOL, "a condition")
    if measure.split:
        scope.type_of(measure.split)


def _check_goal(scope: Scope, goal: Goal, scenario: Scenario, workflow: Workflow) -> None:
    report, program = scope.report, scope.report.program
    tasks = [task.name for flow in program.workflows_used_by(workflow) for task in flow.tasks]
    figures: dict[str, list[str]] = {}
    for names, parts in (
        (("cycle_time", "wait", *(measure.name for measure in scenario.measures)), ["", *STATISTICS]),
        (("cost", "finished"), [""]),
        (program.resources, ["utilisation", "queue"]),
        (tasks, ["wait"]),
    ):
        for name in names:
            figures[name] = figures.get(name, []) + parts
    subject, *rest = goal.figure
    if subject.name not in figures:
        report.unknown(subject, "figure", figures)
    elif (rest[0].name if rest else "") not in figures[subject.name]:
        known = [f"{subject.name}.{part}".rstrip(".") for part in figures[subject.name]]
        report.error(goal.at, "unknown-figure", f"there is no figure `{goal.key}`", f"write {listing(known, 'or')}")
    replace(scope, may_sample=False).expect(goal.bound, REAL, "a target")
    name = rest[0].name if rest and rest[0].name not in STATISTICS else subject.name
    own = next((measure for measure in scenario.measures if measure.name == name == subject.name), None)
    check_bound(report, goal, type_of_measure(program, own, workflow).base if own else _KINDS.get(name, ""), scenario)
