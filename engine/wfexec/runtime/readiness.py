"""Finds what would keep a valid workflow from really running on this machine, before anything runs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wfexec.kernel.faults import FaultError
from wfexec.operations.interpreters import find_interpreter
from wfexec.operations.python_steps import python_problems
from wfexec.runtime.stand_in_options import select_stand_ins
from wfexec.sites.requirements import missing_requirement
from wfsl.model.declarations import Task, Workflow
from wfsl.model.interpreters import interpreter_in
from wfsl.model.program import Definition, Program, constant
from wfsl.model.sites import PROCESSES, THREADS
from wfsl.problems import Location, Problem, Severity, listing
from wfsl.syntax.tree import Syntax


def readiness_problems(
    program: Program, workflow: Workflow | None, default_site: str, stand_ins: Sequence[str] = (), interpreter: str = ""
) -> list[Problem]:
    """Returns the errors that keep the workflow from running here, and the warnings that go with its run.

    If `workflow` is None, only the tasks that remedies and monitors run are checked.
    """
    selection = select_stand_ins(program, workflow, stand_ins)
    check = _ReadinessCheck(program, default_site, interpreter)
    # These are only warnings, since a plan may well do without a step that cannot run.
    optional = check.problems_of_tasks(selection.optional) if selection.optional else []
    warnings = [replace(problem, severity="warning") for problem in optional]
    found = check.problems_of_tasks(selection.real)
    known = {(problem.location, problem.message) for problem in found}
    return found + [problem for problem in warnings if (problem.location, problem.message) not in known]


class _ReadinessCheck:
    def __init__(self, program: Program, default_site: str, interpreter: str) -> None:
        self._interpreter = interpreter
        self._program = program
        self._default_site = default_site

    def problems_of_tasks(self, tasks: list[Task]) -> list[Problem]:
        found = [problem for task in tasks for problem in self._problems_of_task(self._program.define(task))]
        found += python_problems(self._program, tasks, "error", self._default_site, self._interpreter)
        found += self._problems_of_interpreters(tasks)
        return list(dict.fromkeys([*self._problems_of_sites(tasks), *found]))

    def _problems_of_sites(self, tasks: Sequence[Task]) -> Iterator[Problem]:
        """Yields the problems of the sites that the tasks use. A group is usable as long as one of its sites is."""
        program = self._program
        if self._default_site not in program.site_names:
            message = f"this run is on the site `{self._default_site}`, which must stay declared"
            yield Problem("error", "unknown-site", message, Location(next(iter(program.policy_files), program.path)))
        named = [layer.site.name for task in tasks for layer in program.define(task).layers if layer.site]
        for site_or_group in dict.fromkeys([self._default_site, *named]):
            missing = {site.name: missing_requirement(site) for site in program.members_of(site_or_group)}
            severity: Severity = "error" if all(missing.values()) else "warning"
            for name, requirement in missing.items():
                if requirement:
                    at = program.site_declarations[name].at
                    yield self._problem(
                        severity, at, "site-unusable", f"the site `{name}` cannot be used: {requirement}"
                    )

    def _problems_of_interpreters(self, tasks: Sequence[Task]) -> Iterator[Problem]:
        """Yields an error for each interpreter that is missing, and that only this machine would have to have."""
        program = self._program
        named: dict[str, Location] = {}
        for definition in map(program.define, tasks):
            sites = program.members_of(definition.site or self._default_site)
            may_use_python = any(
                one.kind in ("python", "shell", "command") for _, one in definition.operations.values()
            )
            if not may_use_python or len(sites) != 1 or sites[0].kind not in (PROCESSES, THREADS):
                continue
            if layer := next((layer for layer in definition.layers if layer.setting("interpreter")), None):
                if isinstance(text := constant(layer.setting("interpreter")), str):
                    named.setdefault(interpreter_in(str(layer.folder), text), program.locate(layer.at))
            elif of_site := sites[0].options.get("python"):
                named.setdefault(of_site, program.locate(program.site_declarations[sites[0].name].at))
            elif self._interpreter:
                named.setdefault(self._interpreter, Location(program.path))
        for interpreter, location in named.items():
            try:
                if interpreter:
                    find_interpreter(interpreter, os.environ)
            except FaultError as error:
                yield Problem("error", "no-interpreter", error.fault.message, location)

    def _problems_of_task(self, definition: Definition) -> Iterator[Problem]:
        task = definition.layers[0]
        if definition.outputs and not definition.operations and not definition.workflow:
            outputs = listing(output.name for output in definition.outputs)
            message = f"`{task.name}` has no operation, so a real run cannot give its {outputs}"
            fix = f"add `python`, `shell` or `compute` to it, or run with --stand-in {task.name}"
            yield self._problem("error", task.at, "no-operation", message, fix)
        for layer in definition.layers:
            for setting in layer.settings:
                if setting.name == "memory" and self._may_run_in_thread(definition):
                    message = f"`{layer.name}` runs in a thread of the engine, so its `memory` limit is not enforced"
                    yield self._problem("warning", setting.at, "not-enforced", message)

    def _may_run_in_thread(self, definition: Definition) -> bool:
        site = definition.site or self._default_site
        calls_python = any(operation.kind == "python" for _, operation in definition.operations.values())
        return calls_python and any(member.kind == THREADS for member in self._program.members_of(site))

    def _problem(self, severity: Severity, at: Syntax, code: str, message: str, fix: str | None = None) -> Problem:
        return Problem(severity, code, message, self._program.locate(at), fix)
