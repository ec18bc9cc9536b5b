"""Takes out of scenarios what they say of things that are removed, since one stale line would stop every run."""

from collections.abc import Iterator
from dataclasses import replace

from wfsl.edit.references import Finder
from wfsl.edit.revision import Revision
from wfsl.edit.scenario_specs import Assumption, GoalSpec, MeasureSpec, ScenarioSpec
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import STATISTICS, Scenario


def forget_resource(revision: Revision, name: str) -> None:
    """Its shifts, costs, sweeps and targets go with it."""
    figures = (f"{name}.utilisation", f"{name}.queue")

    def is_about_it(line: Assumption) -> bool:
        return line.figure in figures if isinstance(line, GoalSpec) else line.is_about(name)

    for scenario in _own_scenarios(revision.program):
        spec = ScenarioSpec.of(scenario)
        if gone := list(filter(is_about_it, spec.assumptions)):
            revision.rewrite(scenario.at.statement, spec.without(*gone).lines())


def forget_lost(revision: Revision, before: Program) -> None:
    """First the measures that read a task or a value that was there `before`, and then the targets of all these."""
    for prune in (_without_readers, _without_targets):
        program = revision.settle()
        for scenario in _own_scenarios(program):
            old = before.scenarios.get(scenario.name)
            if old and (lost := _known(before, old) - _known(program, scenario)):
                spec = ScenarioSpec.of(scenario)
                if (left := prune(spec, lost, Finder(before, before.workflow_of(old)))) != spec:
                    revision.rewrite(scenario.at.statement, left.lines())
    revision.settle()


def _without_readers(spec: ScenarioSpec, lost: set[tuple[str, str]], finder: Finder) -> ScenarioSpec:
    for line in spec.assumptions:
        if isinstance(line, MeasureSpec) and line.at:
            stale = [one.at for one in finder.in_measure(line.at) if (one.kind, one.subject) in lost]
            is_only_split = (split := line.at.node("split")) and all(at.start >= split.start for at in stale)
            spec = spec.swapped(line, replace(line, split="") if is_only_split else None) if stale else spec
    return replace(spec, arguments=tuple(pair for pair in spec.arguments if ("input", pair.name) not in lost))


def _without_targets(spec: ScenarioSpec, lost: set[tuple[str, str]], _: Finder) -> ScenarioSpec:
    figures = {f"{name}.wait" for kind, name in lost if kind == "timing"}
    figures |= {f"{name}.{part}".rstrip(".") for kind, name in lost if kind == "measure" for part in ("", *STATISTICS)}
    return spec.without(*(line for line in spec.assumptions if isinstance(line, GoalSpec) and line.figure in figures))


def _known(program: Program, scenario: Scenario) -> set[tuple[str, str]]:
    """What it can speak of, each name with the way in which it can."""
    known = {("measure", one.name) for one in program.scenario_in_full(scenario).measures}
    return known | set(_names_in(program, flow) if (flow := program.workflow_of(scenario)) else ())


def _names_in(program: Program, flow: Workflow) -> Iterator[tuple[str, str]]:
    yield from (("input", one.name) for one in flow.inputs)
    yield from (("value", one.name) for one in (*flow.inputs, *flow.outputs, *flow.variables))
    yield from ((kind, task.name) for task in flow.tasks for kind in ("output", "history"))
    yield from (("timing", task.name) for inner in program.workflows_used_by(flow) for task in inner.tasks)


def _own_scenarios(program: Program) -> list[Scenario]:
    return [one for one in program.scenarios.values() if one.at.statement.path == program.path]
