"""A task's path in the words of its cards."""

from wfsl.model.program import Program


def titles_along(program: Program, workflow: str, path: str) -> list[str]:
    """A label for each name in it, or else the name."""
    titles, flow, is_planned = list[str](), program.workflows.get(workflow), False
    for name in path.split("/"):
        task = program.tasks.get(name) if is_planned else flow.task(name) if flow else None
        definition = program.define(task) if task else None
        titles.append(task.label if task and task.label else name)
        flow, is_planned = (definition.workflow, definition.is_composed) if definition else (None, False)
    return titles
