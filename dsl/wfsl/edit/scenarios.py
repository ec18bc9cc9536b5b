"""Adds, changes and removes scenarios, and tells what one takes over from another."""

from dataclasses import fields, replace

from wfsl.check.expressions import Scope
from wfsl.check.parameters import types_of
from wfsl.check.report import Report
from wfsl.edit.revision import Revision
from wfsl.edit.scenario_pruning import forget_lost
from wfsl.edit.scenario_specs import Assumption, ExtentSpec, RateSpec, ReplaySpec, ScenarioSpec
from wfsl.edit.specs import Pair, commas
from wfsl.edit.words import BadEdit, quoted, unused
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import CASE_FACTS, Scenario
from wfsl.types import Type

_FIRST_WEEK = (ExtentSpec("length", "8 d"), ExtentSpec("warmup", "1 d"))
_TO_BEGIN_WITH = (RateSpec("2"), *_FIRST_WEEK, ExtentSpec("replications", "10"))
_PLAIN_VALUES = {"bool": "chance(50%)", "int": "1", "real": "1", "duration": "10 min", "text": '""', "list": "[]"}


def add_scenario(revision: Revision, workflow_name: str, like: str | None = None) -> str:
    """One that can be simulated at once, or a variant that differs in nothing yet. Gives its name."""
    program = revision.program
    if like:
        spec = ScenarioSpec(unused("variant", program.scenarios), like=scenario_named(program, like).name)
    elif flow := program.workflows.get(workflow_name):
        needed = ((one.name, typical_value(program.resolve(one.type))) for one in flow.inputs if one.value is None)
        arguments = tuple(Pair(name, value) for name, value in needed if value)
        name = unused("another" if scenarios_of(program, flow) else "today", program.scenarios)
        spec = ScenarioSpec(name, workflow=flow.name, arguments=arguments, assumptions=_TO_BEGIN_WITH)
    else:
        raise BadEdit(f"there is no workflow named `{workflow_name}`")
    revision.add_declaration(spec.lines())
    revision.settle()
    return spec.name


def with_fitting_length(spec: ScenarioSpec) -> ScenarioSpec:
    """The week that a new scenario is given would cut a file of arrivals short, and other arrivals need some end."""
    extents = [line for line in spec.assumptions if isinstance(line, ExtentSpec)]
    if any(isinstance(line, ReplaySpec) for line in spec.assumptions):
        is_untouched = all(line in extents for line in _FIRST_WEEK)
        return spec.without(*(line for line in extents if line in _FIRST_WEEK)) if is_untouched else spec
    has_extent = any(line.word in ("length", "cases", "warmup") for line in extents)
    return spec if has_extent else spec.added(*_FIRST_WEEK)


def put_scenario(revision: Revision, spec: ScenarioSpec) -> None:
    program = revision.program
    if spec.arguments and not (spec.like or spec.workflow) and program.main:
        spec = replace(spec, workflow=program.main.name)  # only a name can carry arguments
    revision.rewrite(scenario_named(program, spec.name).at.statement, spec.lines())
    forget_lost(revision, program)


def remove_scenario(revision: Revision, name: str) -> None:
    """Its variants keep their meaning: each is given the lines that it took over."""
    program = revision.program
    gone = scenario_named(program, name)
    for variant in program.scenarios.values():
        if variant.like and variant.like.name == name and variant is not gone:
            revision.rewrite(variant.at.statement, _merged_with(variant, gone).lines())
    revision.remove(gone.at.statement, gone.at.statement)
    revision.settle()


def standing_alone(program: Program, scenario: Scenario) -> ScenarioSpec:
    """With the same meaning, and like no other."""
    whole, spec = program.scenario_in_full(scenario), ScenarioSpec.of(scenario)
    arguments = tuple(Pair(given.name, given.value.at.text) for given in whole.arguments)
    spec = replace(spec, like="", workflow=whole.workflow.name if whole.workflow else "", arguments=arguments)
    return _under(spec, taken_over(program, scenario))


def scenario_named(program: Program, name: str) -> Scenario:
    if name not in program.scenarios:
        raise BadEdit(f"there is no scenario named `{name}`")
    return program.scenarios[name]


def scenarios_of(program: Program, workflow: Workflow) -> list[Scenario]:
    return [one for one in program.scenarios.values() if program.workflow_of(one) is workflow]


def forebears_of(program: Program, scenario: Scenario) -> list[Scenario]:
    """The one that it is like, then the one that this is like, and so on."""
    line = {scenario.name: scenario}
    while (like := scenario.like) and like.name in program.scenarios and like.name not in line:
        scenario = line[like.name] = program.scenarios[like.name]
    return list(line.values())[1:]


def taken_over(program: Program, scenario: Scenario) -> list[Assumption]:
    """The lines of its forebears that hold for it."""
    whole = program.scenario_in_full(scenario)
    return [line for base in reversed(forebears_of(program, scenario)) for line in _holding(base, whole)]


def measure_types(program: Program, scenario: Scenario) -> dict[str, str]:
    """The base type of each measure that holds for it."""
    if (flow := program.workflow_of(scenario)) is None:
        return {}
    values = CASE_FACTS | types_of(program, (*flow.outputs, *flow.inputs, *flow.variables))
    scope = Scope(Report(program), values, program.definitions_in(flow), measured=flow)
    return {one.name: scope.type_of(one.value).base for one in program.scenario_in_full(scenario).measures}


def typical_value(held: Type) -> str:
    """For an input of each case. Empty where only the user can know one."""
    if held.choices:
        return f"pick([{commas(quoted(one) if isinstance(one, str) else str(one).lower() for one in held.choices)}])"
    return _PLAIN_VALUES.get(held.base, "")


def _merged_with(variant: Scenario, base: Scenario) -> ScenarioSpec:
    spec, under = ScenarioSpec.of(variant), ScenarioSpec.of(base)
    given = {pair.name: pair for pair in (*under.arguments, *spec.arguments)}
    spec = replace(spec, workflow=under.workflow, like=under.like, arguments=tuple(given.values()))
    return _under(spec, _holding(base, variant.on_top_of(base)))


def _under(spec: ScenarioSpec, lines: list[Assumption]) -> ScenarioSpec:
    return replace(spec, assumptions=(*lines, *spec.assumptions), is_tall=spec.is_tall or bool(lines))


def _holding(base: Scenario, whole: Scenario) -> list[Assumption]:
    parts = (getattr(whole, field.name) for field in fields(whole))
    kept = [one.at for part in parts if isinstance(part, tuple) for one in part]
    starts = [at.start for at in kept if at.statement is base.at.statement]
    lines = ScenarioSpec.of(base).assumptions
    return [line for line in lines if line.at and any(line.at.start <= start < line.at.end for start in starts)]
