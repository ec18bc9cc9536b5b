"""Keeps the names in pasted tasks from coming to mean something else, unnoticed, in the workflow that they join.

In each function, the main workflow of `scratch` holds the pasted tasks.
"""

from pathlib import Path

from wfsl.edit.declaration_copying import CopiedDeclarations, description_of
from wfsl.edit.renaming import rename_task, rename_value
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import unused
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import listing
from wfsl.syntax.tree import LINE_END


def bring_variables(
    transaction: EditTransaction, workflow: str, scratch: EditTransaction, copied: CopiedDeclarations
) -> None:
    """Adds the variables that the workflow lacks. One that differs from a value of its name is renamed first."""
    flow = transaction.workflow(workflow)
    is_home = _is_home(transaction, workflow, copied)
    own = {variable.name: variable for variable in flow.variables}
    values = {*own, *(given.name for given in transaction.program.run_inputs(flow)), *transaction.program.params}
    shared = [] if is_home else [name for name in copied.inputs if name in values]
    added = []
    for index in range(len(_pasted(scratch).variables)):
        pasted = _pasted(scratch)
        variable = pasted.variables[index]
        if variable.name in own and (is_home or own[variable.name] == variable):
            shared += [] if is_home else [variable.name]
            continue
        if variable.name in values:
            inputs = (given.name for task in pasted.tasks for given in scratch.program.define(task).inputs)
            taken = {*values, *inputs, *scratch.program.params, *(one.name for one in pasted.variables)}
            rename_value(scratch, pasted.name, variable.name, unused(variable.name, taken))
            variable = _pasted(scratch).variables[index]
        block = transaction.block_of(transaction.workflow(workflow))
        statement = variable.at.statement
        transaction.add_member(
            block, "variable", [*description_of(scratch.program, statement), *LINE_END.split(statement.text)]
        )
        transaction.apply()
        added.append(variable.name)
    if shared:
        transaction.warnings.append(f"the pasted tasks use this workflow's own {listing(shared)}")
    if lacking := [name for name in copied.inputs if name not in values]:
        fix = "add that input here, or give them another value"
        transaction.warnings.append(f"the pasted tasks read {listing(lacking)}, which this workflow lacks; {fix}")
    if added:
        what = "a new variable" if len(added) == 1 else "new variables"
        transaction.warnings.append(f"the pasted tasks bring {listing(added)} as {what} of this workflow")


def unbind_unrelated_tasks(
    transaction: EditTransaction, workflow: str, scratch: EditTransaction, copied: CopiedDeclarations
) -> set[str]:
    """Renames each task that is read but was left behind, if the workflow has a different task of that name.

    The read then has an error, as it has where there is no such task. Returns the names of all that were left behind.
    """
    flow = transaction.workflow(workflow)
    names = set()
    for name, text in copied.tasks_left_behind.items():
        namesake = flow.task(name)
        is_same = namesake is None or namesake.at.statement.text.split() == text.split()
        if is_same or _is_home(transaction, workflow, copied):
            names.add(name)
            continue
        pasted = _pasted(scratch)
        new = unused(f"{name}_not_copied", {task.name for task in (*flow.tasks, *pasted.tasks)})
        names.add(rename_task(scratch, pasted.name, name, new))
        transaction.warnings.append(
            f"`{name}` was not copied, and is another task here, so the pasted tasks read `{new}` until you replace it"
        )
    return names


def warn_of_other_modules(transaction: EditTransaction, pasted: Program, copied: CopiedDeclarations) -> None:
    """Warns of each Python module beside the copied file that is missing or different beside this one."""
    if not copied.file:
        return
    calls = (one.text for task in pasted.all_tasks for one in task.operations if one.kind == "python" and one.text)
    for module in sorted({call.partition(":")[0] for call in calls}):
        file = f"{module.replace('.', '/')}.py"
        original = _content_of(Path(copied.file).parent / file)
        here = _content_of(transaction.program.path.parent / file)
        if original is not None and here != original:
            state = "is not in this file's folder" if here is None else "is a different one in this file's folder"
            transaction.warnings.append(f"the pasted tasks call `{file}`, which {state}")


def _content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def _is_home(transaction: EditTransaction, workflow: str, copied: CopiedDeclarations) -> bool:
    """Tells whether the tasks are pasted into the workflow from which they were copied."""
    return (copied.file, copied.workflow) == (str(transaction.program.path), workflow)


def _pasted(scratch: EditTransaction) -> Workflow:
    assert scratch.program.main
    return scratch.program.main
