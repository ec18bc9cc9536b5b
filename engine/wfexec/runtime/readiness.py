"""What keeps a valid workflow from really running here. It is found before anything runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from wfexec.operations.steps import python_problems
from wfexec.runtime.covering import cast_of
from wfexec.sites.requirements import lack_of
from wfsl.model.declarations import Task, Workflow
from wfsl.model.program import Definition, Program
from wfsl.model.sites import THREADS
from wfsl.problems import Location, Problem, Severity, listing
from wfsl.syntax.tree import Syntax


def obstacles(
    program: Program, workflow: Workflow | None, default_site: str, stand_ins: Sequence[str] = ()
) -> list[Problem]:
    """An error keeps the workflow from running, and a warning goes with the run. With none, those of the policy."""
    cast, inspector = cast_of(program, workflow, stand_ins), _Inspector(program, default_site)
    # A plan may well do without a step that cannot run.
    doubts = (
        [replace(problem, severity="warning") for problem in inspector.of_tasks(cast.optional)] if cast.optional else []
    )
    found = inspector.of_tasks(cast.real)
    known = {(problem.location, problem.message) for problem in found}
    return found + [problem for problem in doubts if (problem.location, problem.message) not in known]


class _Inspector:
    def __init__(self, program: Program, default_site: str) -> None:
        self._program, self._default_site = program, default_site

    def of_tasks(self, tasks: list[Task]) -> list[Problem]:
        found = [problem for task in tasks for problem in self.of_task(self._program.define(task))]
        found += python_problems(self._program, tasks, "error", self._default_site)
        return list(dict.fromkeys([*self.of_places(tasks), *found]))

    def of_places(self, tasks: Sequence[Task]) -> Iterator[Problem]:
        """A group is usable as long as one of its sites is."""
        program = self._program
        if self._default_site not in program.site_names:
            message = f"this run is on the site `{self._default_site}`, which must stay declared"
            yield Problem("error", "unknown-site", message, Location(next(iter(program.policy_files), program.path)))
        named = [layer.site.name for task in tasks for layer in program.define(task).layers if layer.site]
        for place in dict.fromkeys([self._default_site, *named]):
            lacks = {site.name: lack_of(site) for site in program.members_of(place)}
            severity: Severity = "error" if all(lacks.values()) else "warning"
            for name, lack in lacks.items():
                if lack:
                    at = program.site_declarations[name].at
                    yield self._problem(severity, at, "site-unusable", f"the site `{name}` cannot be used: {lack}")

    def of_task(self, definition: Definition) -> Iterator[Problem]:
        task, operations = definition.layers[0], definition.operations
        if definition.outputs and not operations and not definition.workflow:
            outputs = listing(output.name for output in definition.outputs)
            message = f"`{task.name}` has no operation, so a real run cannot give its {outputs}"
            fix = f"add `python`, `shell` or `compute` to it, or run with --stand-in {task.name}"
            yield self._problem("error", task.at, "no-operation", message, fix)
        for layer in definition.layers:
            for setting in layer.settings:
                if setting.name == "memory" and self._shares_our_memory(definition):
                    message = f"`{layer.name}` runs in a thread of the engine, so nothing holds it to its `memory`"
                    yield self._problem("warning", setting.at, "not-enforced", message)

    def _shares_our_memory(self, definition: Definition) -> bool:
        site = definition.site or self._default_site
        calls = any(operation.kind == "python" for _, operation in definition.operations.values())
        return calls and any(member.kind == THREADS for member in self._program.members_of(site))

    def _problem(self, severity: Severity, at: Syntax, code: str, message: str, fix: str | None = None) -> Problem:
        return Problem(severity, code, message, self._program.locate(at), fix)
