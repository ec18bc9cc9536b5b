"""The form of what a file declares outside its workflows. It is all that a policy or a library of tasks has."""

from collections.abc import Callable
from functools import partial

from wfdesigner.forms.desk import Desk
from wfdesigner.forms.repairs import monitor_rows, other_planner_rows, other_planners, policy_spans, remedy_rows
from wfdesigner.forms.rows import Form, Group, Row, buttons, link, note, row
from wfdesigner.forms.types import type_rows
from wfsl.edit import members
from wfsl.edit.specs import node_of
from wfsl.model.declarations import Import, Task, TypeDeclaration


def file_form(desk: Desk, open_shared: Callable[[str], object]) -> Form:
    program = desk.program
    own = [one for one in program.declarations if one.at and one.at.statement.path == program.path]
    types = [one for one in own if isinstance(one, TypeDeclaration)]
    tasks = [one for one in own if isinstance(one, Task)]
    imports = [_import(desk, one) for one in own if isinstance(one, Import)]
    for_any, planners = policy_spans(desk, None), other_planners(program)
    groups = [
        Group("If any task fails", remedy_rows(desk, None), bool(for_any)),
        Group("Other planners", other_planner_rows(desk, planners), bool(planners)),
        Group("Monitors", monitor_rows(desk), bool(program.monitors)),
        Group("Types", type_rows(desk, types), bool(types)),
        Group("Shared tasks", _shared_tasks(desk, tasks, open_shared), bool(tasks)),
        *([Group("Imports", imports, is_open=False)] if imports else []),
    ]
    return Form("File", groups, for_any)


def _shared_tasks(desk: Desk, tasks: list[Task], open_shared: Callable[[str], object]) -> list[Row]:
    def entry(task: Task) -> Row:
        remove = partial(desk.revise, partial(members.remove_shared_task, name=task.name))
        return row("", link(task.name, partial(open_shared, task.name)), remove=remove, at=node_of(task.at.statement))

    def add() -> None:
        desk.revise(lambda revision: open_shared(members.add_shared_task(revision)))

    why = note("A shared task is not drawn. Cards and remedies can run it, and a plan can have it as a step.")
    return [*(list(map(entry, tasks)) or [why]), buttons({"Add a shared task": add})]


def _import(desk: Desk, line: Import) -> Row:
    statement = line.at.statement
    return row("", *note(line.path).cells, remove=lambda: desk.revise(lambda revision: revision.remove(statement)))
