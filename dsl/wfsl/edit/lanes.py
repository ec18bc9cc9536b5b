"""Switches a workflow's lanes on and off, orders them, and moves tasks between them."""

from collections.abc import Sequence
from dataclasses import replace

from wfsl.diagram.card_text import card, main_resource_inside
from wfsl.edit.annotations import AnnotationSpec, put_annotation
from wfsl.edit.declarations import change_task, task_named
from wfsl.edit.specs import NamedValueSpec, PropertySpec, TaskSpec, claim_groups, claims_from
from wfsl.edit.staffing import refuse_need_of_inner_tasks, warn_of_holding
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit


def set_lanes(transaction: EditTransaction, workflow: str, order: Sequence[str] | None) -> None:
    """Shows lanes, with these resources first, or no lanes if `order` is None."""
    spec = None if order is None else AnnotationSpec("lanes", tuple(filter(None, order)))
    put_annotation(transaction, workflow, lambda line: line.kind == "lanes", spec)


def put_in_lane(transaction: EditTransaction, workflow: str, name: str, resource: str) -> None:
    """Makes a task need a resource in place of the one whose lane it is in. An empty name means no resource."""
    program = transaction.apply()
    task = task_named(transaction, workflow, name)
    definition = program.define(task)
    lane = card(program, task, frozenset()).lane
    if lane == resource:
        return
    if shared := next((layer for layer in definition.layers[1:] if layer.claims), None):
        raise BadEdit(f"`{name}` gets its resources from the shared task `{shared.name}`; change them there")
    is_implied = resource == main_resource_inside(program, definition)
    if not is_implied:
        refuse_need_of_inner_tasks(program, task, resource)
    change_task(transaction, workflow, name, lambda spec: _needing(spec, lane, "" if is_implied else resource))
    now = card(transaction.program, task_named(transaction, workflow, name), frozenset()).lane
    if now != resource:
        where = "the tasks inside it" if definition.workflow else "its form"
        raise BadEdit(f"`{name}` would still need `{now}`; change that in {where}")
    warn_of_holding(transaction, task, task_named(transaction, workflow, name))


def _needing(spec: TaskSpec, old: str, new: str) -> TaskSpec:
    """Returns the task with the first thing that it needs exchanged. What it `keeps` is not touched.

    If the new resource is an alternative to the old one, it only becomes the first choice.
    """
    first = spec.find("needs")
    others = [item for line in spec.properties if line.word in ("needs", "keeps") for item in line.items]
    groups = claim_groups(first.items) if first else []
    if not (groups and groups[0][0].name == old):
        groups.insert(0, [])
    choices = groups[0]
    is_needed = any(item.name == new for item in others)
    # Dropping the first of several choices would leave the task to depend on the rest.
    count = choices.pop(0).value if choices and not (is_needed and len(choices) > 1) else ""
    if is_needed:
        groups = [sorted(group, key=lambda item: item.name != new) for group in groups if group]
        groups.sort(key=lambda group: group[0].name != new)
    elif new:
        choices.insert(0, NamedValueSpec(new, count))
    items = claims_from(groups)
    needs = replace(first or PropertySpec("needs"), items=items) if items else None
    if first is None and needs:
        return replace(spec, properties=(needs, *spec.properties))
    return spec.swapped(first, needs)
