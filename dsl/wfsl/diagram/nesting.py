"""Draws compound tasks open, with their workflows inside, for as long as the picture stays readable."""

from collections import deque
from dataclasses import dataclass, field
from functools import cache

from wfsl.diagram.graph import Diagram
from wfsl.diagram.picture import Picture, arrange
from wfsl.diagram.workflows import workflow_diagram
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program

MOST_LEVELS = 6
MOST_INNER_NODES = 600


@dataclass(frozen=True, slots=True)
class _Level:
    diagram: Diagram
    ancestry: tuple[str, ...]
    opened: "dict[str, _Level]" = field(default_factory=dict)

    def picture(self) -> Picture:
        return arrange(self.diagram, {key: level.picture() for key, level in self.opened.items()})


def nested_picture(program: Program, workflow: Workflow) -> Picture:
    """Outer levels open first. A workflow is never opened inside itself."""
    diagram_of = cache(lambda name: workflow_diagram(program, program.workflows[name]))
    top = _Level(diagram_of(workflow.name), (workflow.name,))
    room, levels = MOST_INNER_NODES, deque([top])
    while levels:
        level = levels.popleft()
        for key, node in level.diagram.nodes.items():
            may_open = node.inner and node.inner not in level.ancestry and len(level.ancestry) < MOST_LEVELS
            if may_open and len((inner := diagram_of(node.inner)).nodes) <= room:
                room -= len(inner.nodes)
                level.opened[key] = _Level(inner, (*level.ancestry, inner.name))
                levels.append(level.opened[key])
    return top.picture()


def ways_in(program: Program, root: str) -> dict[str, tuple[str, ...]]:
    """For each workflow that the root uses, the shortest chain of compound tasks that leads to it."""
    ways: dict[str, tuple[str, ...]] = {root: ()}
    names = [root]
    for name in names:
        for task in program.workflows[name].tasks:
            if task.uses and (inner := program.define(task).workflow) and inner.name not in ways:
                ways[inner.name] = (*ways[name], task.name)
                names.append(inner.name)
    return ways
