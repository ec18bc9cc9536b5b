"""A file as it was read, errors and all, and the places in it that can be drawn."""

from dataclasses import dataclass

from wfsl import Program
from wfsl.diagram.nesting import ways_in
from wfsl.model.declarations import Import, Workflow
from wfsl.model.program import Definition


@dataclass(frozen=True, slots=True)
class Place:
    """A workflow, and the tasks that lead inwards from it. Inside a simple task lies its state diagram."""

    workflow: str
    tasks: tuple[str, ...] = ()

    def inside(self, task: str) -> "Place":
        return Place(self.workflow, (*self.tasks, task))

    def at_depth(self, depth: int) -> "Place":
        return Place(self.workflow, self.tasks[:depth])


@dataclass(frozen=True, slots=True, eq=False)
class Draft:
    program: Program

    @property
    def text(self) -> str:
        return self.program.trees[self.program.path].text

    @property
    def is_broken(self) -> bool:
        """Whether some of its own text cannot be read, so that a picture of it would leave things out."""
        return any(one.path == self.program.path and not isinstance(one.meaning, Import) for one in self.program.unread)

    def definitions_along(self, place: Place) -> list[Definition]:
        """Those of the place's tasks, for as far as they exist."""
        found: list[Definition] = []
        workflow = self.program.workflows.get(place.workflow)
        for name in place.tasks:
            task = workflow.task(name) if workflow else None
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

    def nearest(self, place: Place | None, before: "Draft | None" = None) -> Place | None:
        """As much of a place as this draft still has, or else its first workflow. One that was renamed is followed."""
        names, old_names = list(self.program.workflows), list(before.program.workflows) if before else []
        if place and place.workflow not in names and place.workflow in old_names and len(names) == len(old_names):
            place = Place(names[old_names.index(place.workflow)], place.tasks)
        if place and place.workflow in names:
            return place.at_depth(len(self.definitions_along(place)))
        return Place(self.program.main.name) if self.program.main else None

    def ways_from(self, root: str) -> dict[str, Place]:
        """The shortest way in to each workflow that the root uses."""
        return {name: Place(root, way) for name, way in ways_in(self.program, root).items()}
