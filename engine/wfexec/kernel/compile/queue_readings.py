"""Follows what `queue`, `busy` and `free` give through variables, inputs and outputs, to the decisions that use it."""

from collections import defaultdict
from collections.abc import Iterator

from wfsl.model.declarations import Task, Workflow
from wfsl.model.expressions import Call, Expression, Field, Name, walk
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Program
from wfsl.model.rules import Rule

_Place = tuple[str, str, str]  # a workflow, one of its tasks or "", and the name of a value there
_Flow = tuple[_Place, set[str]]  # a place, and resources on which a value that is put there depends


class QueueReadings:
    """Tells on the state of which resources an expression may depend."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._read: dict[_Place, set[str]] = defaultdict(set)
        has_grown = True
        while has_grown:
            has_grown = False
            for workflow in program.workflows.values():
                for place, resources in self._flows_in(workflow):
                    has_grown |= not resources <= self._read[place]
                    self._read[place] |= resources

    def of(self, expression: Expression | None, workflow: Workflow, task: str = "") -> set[str]:
        found: set[str] = set()
        for part in walk(expression) if expression else ():
            match part:
                case Call(function=function, arguments=(Name(name=name),)) if _reads_a_resource(function):
                    found.add(name)
                case Field(subject=Name(name=owner) | Call(function="last", arguments=(Name(name=owner),))):
                    found |= self._read[workflow.name, owner, part.name]
                case Name(name=name):
                    found |= self._read[workflow.name, task, name] | self._read[workflow.name, "", name]
        return found

    def of_branch(self, rule: Rule, index: int, workflow: Workflow) -> set[str]:
        """Returns the resources that decide whether a branch is taken. In `one of`, the earlier branches have a say."""
        if rule.branches[index].is_else:
            deciding = rule.branches
        else:
            deciding = rule.branches[0 if rule.choice == "one" else index : index + 1]
        return {name for branch in deciding for name in self.of(branch.condition or branch.chance, workflow)}

    def _flows_in(self, workflow: Workflow) -> Iterator[_Flow]:
        for declared in (*workflow.inputs, *workflow.variables, *workflow.outputs):
            yield (workflow.name, "", declared.name), self.of(declared.value, workflow)
        for task in workflow.tasks:
            yield from self._flows_of_task(task, workflow)
        for rule in workflow.rules:
            for index, branch in enumerate(rule.branches):
                deciding = self.of_branch(rule, index, workflow)
                for target in branch.targets:
                    for given in target.arguments:
                        place = workflow.name, "" if target.is_ending else target.name, given.name
                        yield place, deciding | self.of(given.value, workflow)

    def _flows_of_task(self, task: Task, workflow: Workflow) -> Iterator[_Flow]:
        definition = self._program.define(task)
        for layer in definition.layers:
            assigned = [given for part in (*layer.operations, *layer.stand_ins) for given in part.assignments]
            for declared in (*layer.inputs, *layer.outputs):
                yield (workflow.name, task.name, declared.name), self.of(declared.value, workflow, task.name)
            for given in (*layer.arguments, *assigned):
                yield (workflow.name, task.name, given.name), self.of(given.value, workflow, task.name)
            for given in layer.sets:
                yield (workflow.name, "", given.name), self.of(given.value, workflow, task.name)
        if inner := definition.workflow:
            for declared in inner.inputs:
                yield (inner.name, "", declared.name), self._read[workflow.name, task.name, declared.name]
            for declared in inner.outputs:
                yield (workflow.name, task.name, declared.name), self._read[inner.name, "", declared.name]


def _reads_a_resource(function: str) -> bool:
    return function in FUNCTIONS and FUNCTIONS[function].reads_resource
