"""Where scenarios mention what is about to be renamed or moved."""

from collections.abc import Iterator

from wfsl.edit.references import Finder, Reference
from wfsl.edit.specs import node_of
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import STATISTICS, Scenario
from wfsl.syntax.tree import Syntax

_OF_RESOURCES = ("utilisation", "queue")


def reads(program: Program, flow: Workflow, before: Program | None = None) -> Iterator[Reference]:
    """What the measures of a workflow's scenarios read of a case, with the names that it had `before`."""
    finder = Finder(before or program, flow)
    for scenario in program.scenarios.values():
        if (own := program.workflow_of(scenario)) and own.name == flow.name:
            for line in node_of(scenario.at.statement).nodes():
                yield from finder.in_measure(line) if line.kind == "measure" else ()


def of_resource(program: Program, name: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        yield from (given.at for given in scenario.capacities if given.name == name)
        for lines in (scenario.shifts, scenario.prices, scenario.sweeps):
            yield from (line.resource.at for line in lines if line.resource.name == name)
        yield from _in_targets(scenario, name, _OF_RESOURCES)


def of_task(program: Program, flow: Workflow, name: str) -> Iterator[Syntax]:
    yield from (one.name for one in reads(program, flow) if one.kind in ("output", "history") and one.subject == name)
    yield from timings_of(program, flow, name)


def timings_of(program: Program, flow: Workflow, name: str) -> Iterator[Syntax]:
    """These may mean a task at any depth, and so they count only if no other task of the case has the name."""
    for scenario in program.scenarios.values():
        used = program.workflows_used_by(own) if (own := program.workflow_of(scenario)) else []
        if own and [one.name for one in used if one.task(name)] == [flow.name]:
            yield from _in_targets(scenario, name, ("wait",))
            timed = (one for one in reads(program, own) if one.kind == "timing" and one.subject == name)
            yield from (one.name for one in timed if one.at.statement is scenario.at.statement)


def of_value(program: Program, flow: Workflow, name: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        if program.workflow_of(scenario) is flow:
            yield from (given.at for given in scenario.arguments if given.name == name)
    yield from (one.name for one in reads(program, flow) if one.kind == "value" and one.subject == name)


def of_output(program: Program, flow: Workflow, name: str) -> Iterator[Syntax]:
    """A workflow's own. An input or a variable of the same name hides it."""
    if all(value.name != name for value in (*flow.inputs, *flow.variables)):
        yield from (one.name for one in reads(program, flow) if one.kind == "value" and one.subject == name)


def of_measure(scenario: Scenario, name: str) -> Iterator[Syntax]:
    yield from (measure.at for measure in scenario.measures if measure.name == name)
    yield from _in_targets(scenario, name, ("", *STATISTICS))


def _in_targets(scenario: Scenario, name: str, figures: tuple[str, ...]) -> Iterator[Syntax]:
    for subject, *rest in (goal.figure for goal in scenario.goals):
        if subject.name == name and (rest[0].name if rest else "") in figures:
            yield subject.at
