"""Tells why a case never came to a task: because it was sent elsewhere, or because it gave up on the way."""

from functools import cached_property

from wfexec.kernel.compiled import CompiledProgram, CompiledRule, CompiledTask, CompiledWorkflow
from wfexec.kernel.state.instances import Case
from wfsl.graphs import ancestors, breadth_first
from wfsl.model.declarations import Workflow
from wfsl.model.expressions import Call, Field, Name, walk
from wfsl.model.program import Program
from wfsl.model.scenarios import Measure


def tasks_read_by(program: Program, workflow: Workflow, measure: Measure) -> list[str]:
    """Returns the tasks whose times or outputs a measure's value reads."""
    names: list[str] = []
    for part in walk(measure.value):
        match part:
            case Call(function="started" | "waited" | "last", arguments=(Name(name=name),)):
                names.append(name)
            case Field(subject=Name(name=name)) if name in program.definitions_in(workflow):
                names.append(name)
    return list(dict.fromkeys(names))


class RouteToTask:
    """The part of a workflow, at every depth, from which a case can come to the tasks of one name."""

    def __init__(self, compiled: CompiledProgram, workflow: Workflow, name: str) -> None:
        self._compiled = compiled
        self._top = compiled.flows[workflow.name]
        self._name = name

    def was_not_meant_for(self, case: Case, has_failed: bool) -> bool:
        """Tells whether a case that has ended without the task would not have come to it even if all had gone well."""
        if case.baulked and not case.baulked.avoided.isdisjoint(self._tasks):
            return False
        if not (case.setbacks or has_failed):
            return True
        on_the_way = [(task, gave_up) for task, gave_up in case.setbacks if task in self._tasks]
        is_unserved = case.unserved_since is not None
        if any((gave_up and is_unserved) or task.name == self._name for task, gave_up in on_the_way):
            return False
        if any(self._leads_away(flow, rule, taken) for flow, rule, taken in case.choices):
            return True
        return not (on_the_way or has_failed)

    def _leads_away(self, flow: CompiledWorkflow, rule: CompiledRule, taken: list[int]) -> bool:
        """Tells whether a choice could have led to the task, and did not. Dealing with a failure is no such choice."""
        if any(leaf.task and not leaf.states.isdisjoint(leaf.task.states.failure) for leaf in rule.leaves):
            return False
        onward = self._leading_there.get(flow, ())
        leading = {branch.index for branch in rule.branches if any(target.task in onward for target in branch.targets)}
        return bool(leading) and leading.isdisjoint(taken)

    @cached_property
    def _leading_there(self) -> dict[CompiledWorkflow, set[CompiledTask]]:
        """For each workflow, the tasks that are the one sought, that hold it, or that can be followed by it."""
        found = {}
        for flow in self._flows_within(self._top):
            goals = [name for name, task in flow.tasks.items() if self._holds_it(task)]
            nodes = (*goals, *ancestors(flow.graph.starting, goals))
            found[flow] = {flow.tasks[node] for node in nodes if isinstance(node, str)}
        return found

    @cached_property
    def _tasks(self) -> set[CompiledTask]:
        """All tasks on the way, with those inside the compound tasks that come before it."""
        tasks = set().union(*self._leading_there.values())
        earlier = [flow for task in tasks if not self._holds_it(task) for flow in self._flows_in(task)]
        return tasks.union(*(flow.tasks.values() for outer in earlier for flow in self._flows_within(outer)))

    def _holds_it(self, task: CompiledTask) -> bool:
        inside = (flow for outer in self._flows_in(task) for flow in self._flows_within(outer))
        return task.name == self._name or any(self._name in flow.tasks for flow in inside)

    def _flows_in(self, task: CompiledTask) -> list[CompiledWorkflow]:
        return [
            self._compiled.flows[operation.workflow] for operation in task.operations.values() if operation.workflow
        ]

    def _flows_within(self, outer: CompiledWorkflow) -> list[CompiledWorkflow]:
        return breadth_first(
            [outer], lambda flow: [one for task in flow.tasks.values() for one in self._flows_in(task)]
        )
