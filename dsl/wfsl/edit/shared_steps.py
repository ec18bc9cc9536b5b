"""Finds the tasks that share a workflow or a structure, and gives a task a workflow of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wfsl.edit import policies
from wfsl.edit.declaration_copying import lines_of_declaration
from wfsl.edit.declarations import change_task, task_named
from wfsl.edit.renaming import rename_declaration
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, unused
from wfsl.model.declarations import Task, Workflow
from wfsl.model.policies import Planner
from wfsl.model.program import Program
from wfsl.model.structures import Structure
from wfsl.problems import listing

_MOST_NAMED = 4


def tasks_that_run(program: Program, workflow: Workflow) -> list[Task]:
    """Returns the tasks that run a workflow, apart from those by which it runs itself."""
    tasks = (task for outer in program.workflows.values() if outer is not workflow for task in outer.tasks)
    return [task for task in tasks if task.uses and program.define(task).workflow is workflow]


def tasks_with_states(program: Program, structure: Structure) -> list[Task]:
    """Returns the tasks that have a declared structure. A built-in one is never changed, and so has none."""
    tasks = (task for outer in program.workflows.values() for task in outer.tasks if task.uses or task.structure)
    return [task for task in tasks if program.define(task).structure is structure] if structure.at else []


def sharing_remark(tasks: Sequence[Task], what: str) -> str:
    """Returns a sentence which says that these tasks share something, or nothing unless they are several."""
    if len(tasks) < 2:
        return ""
    titles = [task.label or task.name for task in tasks]
    if len(set(titles)) < len(titles):
        titles = [task.name for task in tasks]
    every = "both" if len(tasks) == 2 else "all of them"
    return f"{listing(titles, most=_MOST_NAMED)} share {what}, so a change holds for {every}."


def can_copy_steps(program: Program, outer: str, task: Task) -> bool:
    """Tells whether a task runs a workflow of this file, and is no step of a recursion."""
    inner = program.workflows.get(task.uses.name) if task.uses else None
    if inner is None or inner.at.statement.path != program.path:
        return False
    return all(used.name != outer for used in (inner, *program.workflows_used_by(inner)))


def give_own_steps(transaction: EditTransaction, outer: str, names: Iterable[str]) -> None:
    """Makes these tasks run copies of their workflows. Those of them that share a workflow share its copy."""
    before = transaction.apply()
    copies: dict[str, str] = {}
    for name in names:
        task = task_named(transaction, outer, name)
        if not (task.uses and can_copy_steps(transaction.program, outer, task)):
            raise BadEdit(f"`{name}` runs no workflow of this file that could be copied")
        _run_copy(transaction, before, outer, name, task.uses.name, copies)
        transaction.warnings.append(f"`{name}` runs `{copies[task.uses.name]}`, a separate copy of `{task.uses.name}`")


def separate_copies(transaction: EditTransaction, outer: str, names: Iterable[str]) -> None:
    """Gives copied tasks their own steps where that can be done, and says so where it cannot."""
    program = transaction.apply()
    tasks = [task_named(transaction, outer, name) for name in names]
    for task in tasks:
        if (inner := program.define(task).workflow) and not can_copy_steps(program, outer, task):
            transaction.warnings.append(f"`{task.name}` shares the steps of `{inner.name}` with its original")
    give_own_steps(transaction, outer, [task.name for task in tasks if can_copy_steps(program, outer, task)])


def _run_copy(
    transaction: EditTransaction, before: Program, outer: str, task: str, old: str, copies: dict[str, str]
) -> None:
    if old not in copies:
        copies[old] = _copy_workflow(transaction, old)
        for step in before.workflows[old].tasks:
            inner = before.define(step).workflow
            # A workflow that several tasks ran already is shared on purpose.
            if inner and can_copy_steps(before, old, step) and len(tasks_that_run(before, inner)) == 1:
                _run_copy(transaction, before, copies[old], step.name, inner.name, copies)
    change_task(transaction, outer, task, lambda spec: replace(spec, uses=copies[old]))


def _copy_workflow(transaction: EditTransaction, old: str) -> str:
    """Adds a copy of a workflow, with its layout and its planners, and returns the copy's name."""
    program = transaction.program
    scratch = EditTransaction(program)
    taken = {*program.workflows, *program.tasks, *program.structures, *program.layouts}
    new = rename_declaration(scratch, old, unused(old, taken))
    renamed = scratch.program
    transaction.add_declaration(lines_of_declaration(renamed, renamed.workflows[new]))
    transaction.apply()
    if layout := renamed.layouts.get(new):
        transaction.add_declaration(lines_of_declaration(renamed, layout), is_layout=True)
        transaction.apply()
    for planner in (one for one in renamed.declarations if isinstance(one, Planner)):
        if subjects := [str(subject) for subject in planner.subjects if str(subject).partition(".")[0] == new]:
            policies.write_planner(transaction, None, ", ".join(subjects), policies.lines_of(planner))
            transaction.apply()
    return new
