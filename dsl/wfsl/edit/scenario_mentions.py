"""Where scenarios mention what is about to be renamed."""

from collections.abc import Callable, Iterator

from wfsl.model.declarations import Task, Workflow
from wfsl.model.expressions import Call, Expression, Field, Name, walk
from wfsl.model.program import Definition, Program
from wfsl.model.scenarios import Scenario
from wfsl.syntax.tree import Node, Syntax

_OF_RESOURCES = ("utilisation", "queue")


def of_resource(program: Program, name: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        yield from (given.at for given in scenario.capacities if given.name == name)
        for lines in (scenario.shifts, scenario.prices, scenario.sweeps):
            yield from (line.resource.at for line in lines if line.resource.name == name)
        yield from _in_targets(scenario, name, _OF_RESOURCES)


def of_task(program: Program, flow: Workflow, name: str, is_unique: bool) -> Iterator[Syntax]:
    """A mention that may mean a task at any depth counts only if no other has the name."""
    for scenario in program.scenarios.values():
        is_own = program.workflow_of(scenario) is flow
        yield from _in_targets(scenario, name, ("wait",) * is_unique)
        for part in _measured(scenario):
            match part:
                case Call(function="started" | "waited", arguments=(Name() as task,)) if is_unique:
                    yield from [task.at] * (task.name == name)
                case Call(function="runs" | "last", arguments=(Name() as task, *_)) | Field(subject=Name() as task):
                    yield from [task.at] * (is_own and task.name == name)


def of_value(program: Program, flow: Workflow, name: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        if program.workflow_of(scenario) is flow:
            yield from (given.at for given in scenario.arguments if given.name == name)
            yield from (part.at for part in _measured(scenario) if isinstance(part, Name) and part.name == name)


def of_output(
    program: Program, gives_it: Callable[[Definition], bool], owner: Task | Workflow, name: str
) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        if (flow := program.workflow_of(scenario)) is None:
            continue
        is_hidden = any(value.name == name for value in (*flow.inputs, *flow.variables))
        for part in _measured(scenario):
            match part:
                case Name() if part.name == name and flow is owner and not is_hidden:
                    yield part.at
                case Field(at=Node() as at, subject=(Name() as task) | Call(arguments=(Name() as task,))):
                    giver = program.definitions_in(flow).get(task.name)
                    yield from at.children[-1:] * bool(part.name == name and giver and gives_it(giver))


def _measured(scenario: Scenario) -> Iterator[Expression]:
    for measure in scenario.measures:
        for expression in filter(None, (measure.value, measure.condition, measure.split)):
            yield from walk(expression)


def _in_targets(scenario: Scenario, name: str, figures: tuple[str, ...]) -> Iterator[Syntax]:
    for subject, *rest in (goal.figure for goal in scenario.goals):
        if subject.name == name and rest and rest[0].name in figures:
            yield subject.at
