"""Resolves task paths as users write them, such as `diagnose/xray`, or `review[2]/read` for one copy."""

from collections.abc import Iterable, Iterator, Mapping

from wfexec.errors import Refusal
from wfexec.kernel.messages import Event, Phase
from wfsl.graphs import descendants
from wfsl.model.declarations import Workflow
from wfsl.model.paths import parts_of, without_indices
from wfsl.model.program import Definition, Program
from wfsl.problems import did_you_mean, listing


def require_task(program: Program, workflow: str, path: str) -> None:
    """Raises `Refusal`, with a hint, if the workflow has no task at this path."""
    names = without_indices(path).split("/")
    for depth, name in enumerate(names):
        outer = "/".join(names[:depth])
        flow = workflow_at(program, workflow, outer)
        if name not in (known := [task.name for task in flow.tasks] if flow else []):
            inner = [found for found, _ in definitions_by_path(program, workflow) if found.endswith(f"/{name}")]
            hint = f"did you mean `{inner[0]}`?" if inner else did_you_mean(name, known)
            hint = hint or (f"it has {listing(known)}" if known else "it has no tasks inside")
            raise Refusal(f"`{outer or workflow}` has no task `{name}`; {hint}")


def workflow_at(program: Program, workflow: str, path: str) -> Workflow | None:
    """Returns the workflow that the compound task at this path runs. The empty path gives the top-level workflow."""
    flow = program.workflows.get(workflow)
    for name in filter(None, path.split("/")):
        task = flow.task(name) if flow else None
        flow = program.inside(program.define(task)) if task else None
    return flow


def leads_to(program: Program, workflow: str, earlier: str, later: str) -> bool:
    """Tells whether rules lead from one task to another, in the innermost workflow that holds them both."""
    outer: list[str] = []
    for first, second in zip(earlier.split("/"), later.split("/"), strict=False):
        if first != second:
            flow = workflow_at(program, workflow, "/".join(outer))
            return flow is not None and second in descendants(program.task_graph(flow).enabling, [first])
        outer.append(first)
    return False


def definitions_by_path(program: Program, workflow: str) -> Iterator[tuple[str, Definition]]:
    """Yields the path and the definition of every task, at any depth.

    A workflow that is used in several places is listed once, under the use that is nearest to the top.
    """
    for name, path in program.paths_to_workflows(workflow).items():
        for task in program.workflows[name].tasks:
            yield "/".join([*path, task.name]), program.define(task)


def with_indexed_paths(events: Iterable[Event]) -> Iterator[tuple[Event, str, str]]:
    """Yields each event with the two full paths of its task: with the indices of `for each` copies, and their names."""
    indexed_paths: dict[int | None, tuple[str, str]] = {}
    for event in events:
        if event.phase and "path" in event.data:
            path = event.data["path"]
            known = indexed_paths.get(event.activation, (path, path))
            indexed_paths[event.activation] = path, event.data.get("title", known[1])
        yield event, *indexed_paths.get(event.activation, (event.task or "",) * 2)
        if event.phase == Phase.SUCCEEDED:  # one that has failed may be tried again
            indexed_paths.pop(event.activation, None)


def covers(path: str, indexed_path: str, title: str = "") -> bool:
    """Tells whether a task is at or inside `path`, in which a name without an index or an item matches every copy."""
    wanted = parts_of(path.replace(", ", ","))
    found = list(zip(parts_of(indexed_path), parts_of((title or indexed_path).replace(", ", ",")), strict=False))
    pairs = zip(wanted, found, strict=False)
    return len(found) >= len(wanted) and all(part in (*forms, without_indices(forms[0])) for part, forms in pairs)


def is_allowed(path: str, until: Mapping[str, list[str]]) -> bool:
    """Tells whether a run that stops early may run this task. `until` is as in `SetOptions`."""
    names = path.split("/")
    return all(name in until.get("/".join(names[:depth]), [name]) for depth, name in enumerate(names))
