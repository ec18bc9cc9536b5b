"""One place of a draft, laid out: all that the canvas needs."""

from dataclasses import dataclass
from multiprocessing import get_context

from wfdesigner.document.draft import Draft, Place
from wfsl import Problem
from wfsl.diagram import lettering
from wfsl.diagram.graph import Diagram
from wfsl.diagram.picture import Picture, arrange
from wfsl.diagram.structures import structure_diagram
from wfsl.diagram.workflows import workflow_diagram

_MOST_NODES_FOR_A_THREAD = 200


@dataclass(frozen=True, slots=True)
class Sheet:
    place: Place
    trail: tuple[str, ...]  # the titles of the levels that lead here, and this one's
    picture: Picture
    problems: dict[str, list[Problem]]  # by node


def lay_out(draft: Draft, place: Place) -> Sheet:
    program, along = draft.program, draft.definitions_along(place)
    root = program.workflows[place.workflow]
    titles = [root.label or root.name, *(step.layers[0].label or step.layers[0].name for step in along)]
    if workflow := draft.workflow_at(place):
        diagram = workflow_diagram(program, workflow)
        problems = {task: found for (owner, task), found in draft.blame.items() if owner == workflow.name}
    else:
        diagram, problems = structure_diagram(program, along[-1].structure), {}
    return Sheet(place, tuple(map(lettering.one_line, titles)), _arranged(diagram), problems)


def _arranged(diagram: Diagram) -> Picture:
    """Graphviz holds the interpreter's lock while it works, so a long job would freeze the window from any thread."""
    if len(diagram.nodes) - len(diagram.saved) <= _MOST_NODES_FOR_A_THREAD:
        return arrange(diagram)
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(arrange, (diagram,))
