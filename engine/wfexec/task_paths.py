"""Task paths as users write them: `diagnose/xray`, or `review[2]/read` for one copy."""

from collections.abc import Iterable, Iterator

from wfexec.kernel.messages import Event, Phase
from wfexec.refusal import Refusal
from wfsl.model.declarations import Workflow
from wfsl.model.paths import without_indices
from wfsl.model.program import Definition, Program
from wfsl.problems import did_you_mean, listing


def require_task(program: Program, workflow: str, path: str) -> None:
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
    """The one that the compound task at this path runs. The empty path is the top."""
    flow = program.workflows.get(workflow)
    for name in filter(None, path.split("/")):
        task = flow.task(name) if flow else None
        flow = program.inside(program.define(task)) if task else None
    return flow


def definitions_by_path(program: Program, workflow: str) -> Iterator[tuple[str, Definition]]:
    """A workflow that is used in several places is listed under the nearest."""
    levels, seen = [("", program.workflows[workflow])], {workflow}
    for prefix, flow in levels:
        for task in flow.tasks:
            yield prefix + task.name, (definition := program.define(task))
            if (inner := definition.workflow) and inner.name not in seen:
                seen.add(inner.name)
                levels.append((f"{prefix}{task.name}/", inner))


def with_addresses(events: Iterable[Event]) -> Iterator[tuple[Event, str]]:
    """Each event with its task's path, in which copies have their indices."""
    addresses: dict[int | None, str] = {}
    for event in events:
        if event.phase and "path" in event.data:
            addresses[event.activation] = event.data["path"]
        yield event, addresses.get(event.activation, event.task or "")
        if event.phase == Phase.SUCCEEDED:  # one that has failed may be tried again
            addresses.pop(event.activation, None)


def covers(path: str, address: str) -> bool:
    """Whether an address is at or inside a path. A name without an index stands for every copy."""
    wanted, found = path.split("/"), address.split("/")
    return len(found) >= len(wanted) and all(a in (b, without_indices(b)) for a, b in zip(wanted, found, strict=False))
