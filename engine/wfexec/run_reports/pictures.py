"""Draws a workflow in the colours of a run."""

from wfexec.errors import Refusal
from wfexec.history.run import Run
from wfexec.history.task_counts import TaskCounts
from wfexec.runtime.request import workflow_named
from wfsl.diagram.nesting import nested_layout
from wfsl.diagram.progress import TaskProgress
from wfsl.diagram.rendering import render


def render_run(run: Run, workflow: str | None, format: str) -> bytes:
    """Draws the text that ran, since the file may have changed since."""
    program = run.program()
    shown = workflow_named(program, workflow or run.workflow)
    if (outer_tasks := program.paths_to_workflows(run.workflow).get(shown.name)) is None:
        raise Refusal(f"run {run.id} ran `{run.workflow}`, which does not use `{shown.name}`; leave --workflow out")
    prefix = "".join(f"{task}/" for task in outer_tasks)
    task_counts = TaskCounts()
    task_counts.follow(run)
    progress = {
        path.removeprefix(prefix): TaskProgress.of(phase, activations)
        for path, activations in task_counts.phases.items()
        if path.startswith(prefix) and (phase := task_counts.phase(path))
    }
    return render(nested_layout(program, shown), format, progress, run.status().pretence)
