"""Finds where scenarios mention something that is about to be renamed or moved."""

from collections.abc import Iterable, Iterator

from wfsl.edit.references import Reference, ReferenceFinder
from wfsl.edit.specs import node_of
from wfsl.edit.user_input import BadEdit
from wfsl.loader.expressions import identifier
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import STATISTICS, Scenario
from wfsl.syntax.tree import Syntax, SyntaxNode

_OF_RESOURCES = ("utilisation", "queue")


def reads(program: Program, workflow: Workflow, before: Program | None = None) -> Iterator[Reference]:
    """Yields the references in the measures of a workflow's scenarios, looking names up in the program `before`."""
    finder = ReferenceFinder(before or program, workflow)
    for scenario in program.scenarios.values():
        if (own := program.workflow_of(scenario)) and own.name == workflow.name:
            for line in node_of(scenario.at.statement).nodes():
                if line.kind == "measure":
                    yield from finder.in_measure(line)


def of_resource(program: Program, name: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        yield from (given.at for given in scenario.capacities if given.name == name)
        for lines in (scenario.shifts, scenario.prices, scenario.breakdowns):
            yield from (line.resource.at for line in lines if line.resource.name == name)
        yield from (
            named.at
            for named in (*scenario.handovers, *(sweep.subject for sweep in scenario.sweeps))
            if named.name == name
        )
        yield from _in_targets(scenario, name, _OF_RESOURCES)
        yield from readings_of(node_of(scenario.at.statement), name)


def readings_of(syntax: SyntaxNode, resource: str) -> Iterator[Syntax]:
    """Yields where `queue`, `busy` and `free` name a resource."""
    for _, call in syntax.walk():
        if isinstance(call, SyntaxNode) and call.kind == "call" and call.first.keyword in ("queue", "busy", "free"):
            yield from (one.first for one in call.nodes() if one.kind == "name" and identifier(one.first) == resource)


def of_task(program: Program, workflow: Workflow, name: str) -> Iterator[Syntax]:
    yield from (
        read.name for read in reads(program, workflow) if read.kind in ("output", "history") and read.subject == name
    )
    yield from timings_of(program, workflow, name)
    yield from cases_present_at(program, workflow, name)


def cases_present_at(program: Program, workflow: Workflow, task: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        if (own := program.workflow_of(scenario)) and own.name == workflow.name:
            yield from (line.task.at for line in scenario.present if line.task and line.task.name == task)


def refuse_if_cases_begin_at(program: Program, workflow: Workflow, tasks: Iterable[str]) -> None:
    """Refuses to move tasks into or out of a subworkflow if a `present` line could then no longer name them."""
    for task in sorted(tasks):
        if any(cases_present_at(program, workflow, task)):
            raise BadEdit(f"a scenario has cases that are at `{task}` from the start; put them at another task first")


def timings_of(program: Program, workflow: Workflow, name: str) -> Iterator[Syntax]:
    """Yields where scenarios time a task.

    A timing may mean a task at any depth, so it counts only if no other task of the case has the same name.
    """
    for scenario in program.scenarios.values():
        used = program.workflows_used_by(own) if (own := program.workflow_of(scenario)) else []
        if own and [inner.name for inner in used if inner.task(name)] == [workflow.name]:
            yield from _in_targets(scenario, name, ("wait",))
            timed = (read for read in reads(program, own) if read.kind == "timing" and read.subject == name)
            yield from (read.name for read in timed if read.at.statement is scenario.at.statement)


def is_timed_with_namesakes(program: Program, workflow: Workflow, name: str) -> bool:
    """Tells whether a scenario times a task by a name that other tasks of the case have too."""
    for scenario in program.scenarios.values():
        used = program.workflows_used_by(own) if (own := program.workflow_of(scenario)) else []
        homes = [inner.name for inner in used if inner.task(name)]
        if own and len(homes) > 1 and workflow.name in homes:
            is_measured = any(read.kind == "timing" and read.subject == name for read in reads(program, own))
            if is_measured or any(_in_targets(scenario, name, ("wait",))):
                return True
    return False


def of_value(program: Program, workflow: Workflow, name: str) -> Iterator[Syntax]:
    for scenario in program.scenarios.values():
        if program.workflow_of(scenario) is workflow:
            for line in (scenario, *scenario.arrivals, *scenario.present):
                yield from (given.at for given in line.arguments if given.name == name)
    yield from (read.name for read in reads(program, workflow) if read.kind == "value" and read.subject == name)


def of_output(program: Program, workflow: Workflow, name: str) -> Iterator[Syntax]:
    """Yields where measures read a workflow's output. An input or a variable of the same name hides it."""
    if all(value.name != name for value in (*workflow.inputs, *workflow.variables)):
        yield from (read.name for read in reads(program, workflow) if read.kind == "value" and read.subject == name)


def of_measure(scenario: Scenario, name: str) -> Iterator[Syntax]:
    yield from (measure.at for measure in scenario.measures if measure.name == name)
    yield from _in_targets(scenario, name, ("", *STATISTICS))


def _in_targets(scenario: Scenario, name: str, figures: tuple[str, ...]) -> Iterator[Syntax]:
    for subject, *rest in (target.figure for target in scenario.goals):
        if subject.name == name and (rest[0].name if rest else "") in figures:
            yield subject.at
