"""Which planners look after which task."""

from collections.abc import Iterator
from dataclasses import dataclass

from wfsl.model.declarations import Workflow
from wfsl.model.policies import EVERY_TASK, Planner, Step, Subject
from wfsl.model.program import Definition, Program


@dataclass(frozen=True, slots=True, eq=False)
class Ward:
    """A task as planners see it. One that a remedy runs stands in no workflow."""

    definition: Definition
    workflow: Workflow | None

    @property
    def title(self) -> str:
        name = self.definition.layers[0].name
        return f"{self.workflow.name}.{name}" if self.workflow else name

    @property
    def subjects(self) -> list[str]:
        """The ways in which a planner may name it, from the closest."""
        inner = self.definition.workflow
        widest = [inner.name] if inner else [] if self.definition.is_composed else [EVERY_TASK]
        names = [self.title, *(layer.name for layer in self.definition.layers), *widest]
        return list(dict.fromkeys(names))


def lone_ward(program: Program, name: str) -> Ward:
    """A top-level task or a workflow, run by itself."""
    return Ward(program.define_use(name), None)


def wards_of(program: Program, subject: Subject) -> Iterator[Ward]:
    wanted = str(subject)
    for workflow in program.workflows.values():
        for task in workflow.tasks:
            could_be_meant = wanted == EVERY_TASK or task.uses or task.name == subject.name
            if could_be_meant and wanted in (ward := Ward(program.define(task), workflow)).subjects:
                yield ward
    for name in (*program.tasks, *program.workflows):
        if wanted in (ward := lone_ward(program, name)).subjects:
            yield ward


def steps_in(program: Program) -> list[Step]:
    """Of every remedy and monitor."""
    remedies = [remedy for one in program.declarations if isinstance(one, Planner) for remedy in one.remedies]
    return [
        step
        for steps in (*(one.steps for one in remedies), *(one.steps for one in program.monitors.values()))
        for step in steps
    ]


def names_sent_for(program: Program) -> list[str]:
    """The top-level tasks and workflows that some step runs or uses."""
    return list(dict.fromkeys(step.target.name for step in steps_in(program) if step.target and step.kind != "move"))


def planners_of(program: Program, ward: Ward) -> list[Planner]:
    """In the order in which they are asked."""
    found = [planner for subject in ward.subjects for planner in program.planners.get(subject, ())]
    return list({id(planner): planner for planner in found}.values())
