"""A file as it was read, errors and all, and the places in it that can be drawn."""

from dataclasses import dataclass, field

from wfdesigner.document.outlook import Outlook
from wfsl import Program
from wfsl.diagram.nesting import ways_in
from wfsl.model.declarations import Import, Workflow
from wfsl.model.program import Definition

_UNPLANNED = Outlook()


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
    outlooks: dict[Place, Outlook] = field(default_factory=dict)  # of the composed tasks that have been opened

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
        for depth, name in enumerate(place.tasks, 1):
            task = workflow.task(name) if workflow else None
            if task is None and found and found[-1].is_composed:  # a step of some other plan than the one on show
                task = self.program.tasks.get(name)
            if task is None:
                break
            found.append(self.program.define(task))
            workflow = self._inside(found[-1], place.at_depth(depth))
        return found

    def definition_at(self, place: Place, task: str) -> Definition | None:
        along = self.definitions_along(place.inside(task))
        return along[-1] if len(along) > len(place.tasks) else None

    def workflow_at(self, place: Place) -> Workflow | None:
        """None in a state diagram."""
        along = self.definitions_along(place)
        if not along:
            return self.program.workflows.get(place.workflow)
        return self._inside(along[-1], place.at_depth(len(along)))

    def outlook_at(self, place: Place) -> Outlook | None:
        """None outside a composed task."""
        along = self.definitions_along(place)
        return self.outlooks.get(place, _UNPLANNED) if along and along[-1].is_composed else None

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

    def _inside(self, definition: Definition, place: Place) -> Workflow | None:
        return self.outlooks.get(place, _UNPLANNED).workflow if definition.is_composed else definition.workflow
