"""Tells a model that is made for simulating from a workflow that has something to run."""

from wfsl import Program
from wfsl.model.declarations import SITE_OPERATIONS, Task

_REAL_WORK = frozenset({*SITE_OPERATIONS, "human", "wait signal", "compose"})


def has_real_work(program: Program, task: Task) -> bool:
    """Tells whether a task calls a program, a service or a person, or has tasks inside that may."""
    definition = program.define(task)
    return bool(definition.workflow) or any(one.kind in _REAL_WORK for _, one in definition.operations.values())


def has_only_stand_ins(program: Program, workflow: str) -> bool:
    """Tells whether stand-ins take the place of all the work, at every depth, so that a real run would do nothing."""
    tasks = (task for name in program.paths_to_workflows(workflow) for task in program.workflows[name].tasks)
    definitions = [program.define(task) for task in tasks]
    kinds = {operation.kind for definition in definitions for _, operation in definition.operations.values()}
    is_stood_in = (one.stand_ins and not one.operations and not one.workflow for one in definitions)
    return kinds.isdisjoint(_REAL_WORK) and any(is_stood_in)
