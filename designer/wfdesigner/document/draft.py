"""A file as it was read, errors and all, and the places in it that can be drawn."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from wfsl import Problem, Program
from wfsl.check.program import check_program
from wfsl.diagram.nesting import ways_in
from wfsl.model.declarations import Workflow
from wfsl.model.program import Definition
from wfsl.reading.files import read_program


@dataclass(frozen=True, slots=True)
class Place:
    """A workflow, and the tasks that lead inwards from it. Inside a simple task lies its state diagram."""

    workflow: str
    tasks: tuple[str, ...] = ()

    def inside(self, task: str) -> "Place":
        return Place(self.workflow, (*self.tasks, task))

    def at_depth(self, depth: int) -> "Place":
        return Place(self.workflow, self.tasks[:depth])

    def path_of(self, task: str) -> str:
        """The name by which a run knows a task here."""
        return "/".join((*self.tasks, task))


@dataclass(frozen=True, slots=True)
class Draft:
    program: Program
    problems: tuple[Problem, ...]
    blame: dict[tuple[str, str], list[Problem]]  # by workflow and task

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def definitions_along(self, place: Place) -> list[Definition]:
        """Those of the place's tasks, for as far as they exist."""
        found: list[Definition] = []
        workflow = self.program.workflows.get(place.workflow)
        for name in place.tasks:
            task = next((task for task in workflow.tasks if task.name == name), None) if workflow else None
            if task is None:
                break
            found.append(self.program.define(task))
            workflow = found[-1].workflow
        return found

    def definition_at(self, place: Place, task: str) -> Definition | None:
        along = self.definitions_along(place.inside(task))
        return along[-1] if len(along) > len(place.tasks) else None

    def workflow_at(self, place: Place) -> Workflow | None:
        """None in a state diagram."""
        along = self.definitions_along(place)
        return along[-1].workflow if along else self.program.workflows.get(place.workflow)

    def nearest(self, place: Place | None) -> Place | None:
        """As much of a place as this draft still has, or else its main workflow."""
        if place and place.workflow in self.program.workflows:
            return place.at_depth(len(self.definitions_along(place)))
        return Place(self.program.main.name) if self.program.main else None

    def ways_from(self, root: str) -> dict[str, Place]:
        """The shortest way in to each workflow that the root uses."""
        return {name: Place(root, way) for name, way in ways_in(self.program, root).items()}


def read_draft(path: Path) -> Draft:
    """Raises `InvalidWorkflow` only if the file cannot be read at all."""
    program = read_program(path)
    problems = tuple(check_program(program))
    return Draft(program, problems, _blame(program, problems))


def wording_of(problem: Problem) -> str:
    return f"{problem.message}; {problem.fix}" if problem.fix else problem.message


def _blame(program: Program, problems: tuple[Problem, ...]) -> dict[tuple[str, str], list[Problem]]:
    """Gives each problem to the task in whose statement it lies."""
    spans: dict[Path, list[tuple[int, int, str, str]]] = defaultdict(list)
    for workflow in program.workflows.values() if problems else ():
        for task in workflow.tasks:
            statement = task.at.statement
            start = program.trees[statement.path].offsets[statement]
            spans[statement.path].append((start, start + len(statement.text), workflow.name, task.name))
    blame = defaultdict(list)
    for problem in problems:
        at, tasks = problem.location, spans[problem.location.path]
        if after := bisect_right(tasks, at.start, key=lambda span: span[0]):
            _, end, workflow_name, task_name = tasks[after - 1]
            if at.start < end:
                blame[workflow_name, task_name].append(problem)
    return dict(blame)
