"""Checks the options that change which tasks of a run are carried out, and with what."""

import os
from collections.abc import Sequence

from wfexec import system
from wfexec.errors import Refusal
from wfexec.kernel.messages import SetOptions
from wfexec.task_paths import require_task, workflow_at
from wfsl.graphs import ancestors
from wfsl.model.interpreters import interpreter_in
from wfsl.model.paths import without_indices
from wfsl.model.program import Program


def checked_options(
    program: Program,
    workflow: str,
    *,
    python: str | None,
    keep_going: bool,
    until: Sequence[str],
    force: Sequence[str],
    memory: float | None,
) -> SetOptions:
    """Returns the kernel's form of these options. A relative `python` starts from the current folder."""
    until, force = ([paths] if isinstance(paths, str) else list(paths) for paths in (until, force))
    for path in (*until, *force):
        require_task(program, workflow, path)
    if copy := next((path for path in until if path != without_indices(path)), None):
        raise Refusal(f"a run stops after all copies of a task, or none; write `{without_indices(copy)}`")
    if memory is not None and memory < 10**6:
        raise Refusal("no job fits in so little memory; add a unit, as in 16GB")
    is_memory_asked_for = program.planners or any(task.setting("memory") for task in program.all_tasks)
    return SetOptions(
        interpreter_in(os.getcwd(), python or ""),  # noqa: PTH109
        keep_going,
        _tasks_leading_to(program, workflow, until),
        until,
        force,
        round(memory or (system.usable_memory() if is_memory_asked_for else 0)),
    )


def _tasks_leading_to(program: Program, workflow: str, paths: list[str]) -> dict[str, list[str]]:
    """Returns the tasks that must run in each workflow around the tasks at these paths."""
    allowed: dict[str, set[str]] = {}
    run_whole = set(paths)
    for names in (path.split("/") for path in paths):
        for depth, name in enumerate(names):
            outer = "/".join(names[:depth])
            flow = workflow_at(program, workflow, outer)
            assert flow
            before = {node for node in ancestors(program.task_graph(flow).enabling, [name]) if flow.task(str(node))}
            allowed.setdefault(outer, set()).update(map(str, {name, *before}))
            run_whole.update("/".join([*names[:depth], str(task)]) for task in before)
    return {
        outer: sorted(tasks)
        for outer, tasks in allowed.items()
        if not any(f"{outer}/".startswith(f"{path}/") for path in run_whole)
    }
