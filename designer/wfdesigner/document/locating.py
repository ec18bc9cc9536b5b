"""Goes from a node or an arrow to its text, and from a place in the text to the canvas."""

from bisect import bisect_right
from pathlib import Path

from wfdesigner.document.draft import Draft, Place
from wfdesigner.document.sheet import Sheet, diagram_at
from wfsl.diagram.graph import Key
from wfsl.model.declarations import Placement, Task, Workflow
from wfsl.model.rules import Rule
from wfsl.model.structures import Structure
from wfsl.syntax.tree import Block, Statement


def statement_of(sheet: Sheet, key: Key) -> Statement | None:
    if sheet.outlook:
        step = sheet.outlook.steps.get(key) if isinstance(key, str) else None
        used = sheet.draft.program.tasks.get(step.task) if step else None
        return used.at.statement if used else None
    if (workflow := sheet.workflow) is None:
        at = sheet.owner.structure.at if sheet.owner else None
        return at.statement if at else None
    if origin := sheet.diagram.origins.get(key):
        return workflow.rules[origin.rule].at.statement
    return task.at.statement if isinstance(key, str) and (task := workflow.task(key)) else None


def shown_at(draft: Draft, here: Place, path: Path, offset: int) -> tuple[Place, Key | None] | None:
    """The nearest place that draws the statement at an offset, and what it draws it as."""
    tree = draft.program.trees.get(path)
    starts = list(tree.offsets.values()) if tree else []
    if tree is None or not (after := bisect_right(starts, offset)):
        return None
    statement = list(tree.offsets)[after - 1]
    if offset > starts[after - 1] + len(statement.text):
        return None
    meaning = statement.meaning
    if isinstance(meaning, Structure):
        return _user_of(draft, here, meaning)
    blocks = (part for part in tree.parts if isinstance(part, Block))
    head = next((block.head.meaning for block in blocks if statement is block.head or statement in block.body), None)
    if (workflow := draft.program.workflows.get(getattr(head, "name", ""))) is None:
        return None
    place = place_of(draft, here, workflow)
    if isinstance(meaning, Rule):
        origins = diagram_at(draft, place).origins.items()
        drawn = [(key, origin) for key, origin in origins if workflow.rules[origin.rule] is meaning]
        within = offset - starts[after - 1]
        targets = [(k, meaning.branches[o.branch].targets[o.target or 0]) for k, o in drawn if o.branch is not None]
        return place, ([drawn[0][0]] + [key for key, target in targets if target.at.start <= within])[-1]
    return place, meaning.name if isinstance(meaning, Task) else meaning.node if isinstance(
        meaning, Placement
    ) else None


def place_of(draft: Draft, here: Place, workflow: Workflow) -> Place:
    if draft.workflow_at(here) is workflow:
        return here
    return draft.ways_from(here.workflow).get(workflow.name, Place(workflow.name))


def _user_of(draft: Draft, here: Place, structure: Structure) -> tuple[Place, None] | None:
    if draft.workflow_at(here) is None and draft.definitions_along(here)[-1].structure is structure:
        return here, None
    for workflow in draft.program.workflows.values():
        for task in workflow.tasks:
            if draft.program.define(task).structure is structure:
                return place_of(draft, here, workflow).inside(task.name), None
    return None
