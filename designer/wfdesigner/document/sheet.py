"""One place of a draft, laid out: all that the canvas needs."""

from dataclasses import dataclass
from multiprocessing import get_context

from wfdesigner.document.draft import Draft, Place
from wfdesigner.document.outlook import Outlook
from wfsl.diagram import lettering
from wfsl.diagram.graph import Diagram
from wfsl.diagram.picture import Picture, arrange
from wfsl.diagram.placing import is_by_hand
from wfsl.diagram.structures import structure_diagram
from wfsl.diagram.workflows import workflow_diagram
from wfsl.model.declarations import Workflow
from wfsl.model.program import Definition

_FEW = 25  # nodes to place and route within a frame or two
_MOST_NODES_FOR_A_THREAD = 200


@dataclass(frozen=True, slots=True)
class Sheet:
    draft: Draft
    place: Place
    picture: Picture

    @property
    def diagram(self) -> Diagram:
        return self.picture.diagram

    @property
    def workflow(self) -> Workflow | None:
        """None in a state diagram."""
        return self.draft.workflow_at(self.place)

    @property
    def outlook(self) -> Outlook | None:
        return self.draft.outlook_at(self.place)

    @property
    def owner(self) -> Definition | None:
        """The task that this place is inside."""
        return self.draft.definitions_along(self.place)[-1] if self.place.tasks else None

    @property
    def trail(self) -> list[str]:
        """The titles of the levels that lead here, and this one's."""
        root = self.draft.program.workflows[self.place.workflow]
        steps = [step.layers[0] for step in self.draft.definitions_along(self.place)]
        return [lettering.one_line(root.label or root.name), *(lettering.one_line(s.label or s.name) for s in steps)]


def diagram_at(draft: Draft, place: Place, shows_gates: bool = False) -> Diagram:
    if workflow := draft.workflow_at(place):
        diagram = workflow_diagram(draft.program, workflow)
        if outlook := draft.outlook_at(place):
            outlook.annotate(diagram)
        return diagram
    task, around = draft.definitions_along(place)[-1], draft.workflow_at(place.at_depth(-1))
    return structure_diagram(draft.program, task.structure, task, around if shows_gates else None)


def is_quick(diagram: Diagram, before: Picture | None) -> bool:
    """Whether so little is left to lay out that the window can wait for it."""
    if len(diagram.nodes) <= _FEW:
        return True
    if before is None or not is_by_hand(diagram, diagram.saved):
        return False
    new = diagram.saved.items() - before.diagram.saved.items()
    return sum(key not in before.boxes or before.boxes[key].centre != at for key, at in new) <= _FEW


def lay_out(draft: Draft, place: Place) -> Sheet:
    return Sheet(draft, place, picture_of(diagram_at(draft, place)))


def picture_of(diagram: Diagram, before: Picture | None = None) -> Picture:
    """Graphviz holds the interpreter's lock while it works, so a long job would freeze the window from any thread."""
    is_small = len(diagram.nodes) <= _MOST_NODES_FOR_A_THREAD and len(diagram.arrows) - len(diagram.nodes) <= _FEW
    if is_small or is_by_hand(diagram, diagram.saved):
        return arrange(diagram, before=before)
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(arrange, (diagram,))
