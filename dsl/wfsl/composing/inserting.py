"""Puts a plan into a workflow that is being drawn."""

from collections.abc import Mapping
from dataclasses import replace

from wfsl.composing.recipes import Goal, Recipe
from wfsl.composing.writing import Spelling, Supply, step_names
from wfsl.edit import layout, members
from wfsl.edit.revision import Revision
from wfsl.edit.specs import Pair
from wfsl.edit.wiring import Wiring


def insert_plan(
    revision: Revision, workflow: str, goal: Goal, recipe: Recipe, supplies: Mapping[str, Supply]
) -> list[str]:
    """What is wanted becomes an output of the workflow. Gives the names of the new tasks."""
    flow = revision.workflow(workflow)
    names = step_names(recipe, (one.name for one in (*flow.tasks, *flow.inputs, *flow.variables)))
    spelling = Spelling(revision.program, recipe, supplies, names)
    revision.add_member(revision.block_of(flow), "rule", [*spelling.rules(), spelling.ending()])
    revision.settle()
    wiring = Wiring(revision, workflow)
    # A bare arrow to the end, from something that the plan now follows, would only be a short cut past it.
    bare = [[one.after, "enables", "end"] for one in (Supply(""), *spelling.supplies_used())]
    for index, rule in enumerate(flow.rules):
        if rule.at.text.split() in bare:
            wiring.set_rule(index, None)
    for task in spelling.tasks():
        wiring.add_task(task)
    wiring.commit()
    known = {output.name for output in flow.outputs}
    if new := tuple(Pair(port.name, type=port.types[0]) for port in goal.want if port.name not in known):
        members.change_head(revision, workflow, lambda head: replace(head, outputs=head.outputs + new))
    if not flow.tasks:  # its start and end were placed for an empty canvas
        layout.remove_layout(revision, workflow)
    revision.settle()
    return list(names.values())
