"""What keeps a valid workflow from really running here. It is found before anything runs."""

from collections.abc import Iterator

from wfexec.operations.steps import python_problems
from wfexec.sites.registry import site_kinds
from wfsl.model.declarations import Workflow
from wfsl.model.program import Definition, Program
from wfsl.model.rules import InState, leaves
from wfsl.model.structures import EMITTED
from wfsl.problems import Problem, Severity, listing
from wfsl.syntax.tree import Syntax

_RUNNABLE = ("python", "shell", "command", "compute", "wait", "wait signal", "send")
_STREAM_SETTINGS = ("stateful", "buffer", "checkpoint every")


def obstacles(program: Program, workflow: Workflow) -> list[Problem]:
    """An error keeps the workflow from running. A warning goes with the run."""
    workflows = program.workflows_used_by(workflow)
    tasks = [task for flow in workflows for task in flow.tasks]
    inspector = _Inspector(program)
    found = [*inspector.of_policies(), *inspector.of_streams(workflows)]
    found += [problem for task in tasks for problem in inspector.of_task(program.define(task))]
    return list(dict.fromkeys([*found, *python_problems(program, tasks, "error")]))


class _Inspector:
    def __init__(self, program: Program) -> None:
        self._program, self._sites = program, site_kinds(program)

    def of_policies(self) -> Iterator[Problem]:
        """To run without one would skip its checks."""
        for section in self._program.sections:
            if section.kind in ("planner", "monitor"):
                yield self._unsupported(section.at, f"a `{section.kind}`")

    def of_streams(self, workflows: list[Workflow]) -> Iterator[Problem]:
        for leaf in (leaf for flow in workflows for rule in flow.rules for leaf in leaves(rule.trigger)):
            if isinstance(leaf, InState) and leaf.state and leaf.state.name == EMITTED:
                yield self._unsupported(leaf.at, "streams")

    def of_task(self, definition: Definition) -> Iterator[Problem]:
        task, operations = definition.layers[0], definition.operations
        if definition.outputs and not operations and not definition.workflow:
            outputs = listing(output.name for output in definition.outputs)
            message = f"`{task.name}` has no operation, so a real run cannot give its {outputs}"
            yield self._problem("error", task.at, "no-operation", message, "add `python`, `shell` or `compute` to it")
        for _, operation in operations.values():
            if operation.kind not in _RUNNABLE:
                yield self._unsupported(operation.at, f"`{operation.kind}` tasks")
        for layer in definition.layers:
            if layer.site and layer.site.name not in self._sites:
                yield self._unsupported(layer.site.at, f"work on `{layer.site.name}`, which is not a local site")
            for setting in layer.settings:
                if setting.name in _STREAM_SETTINGS:
                    yield self._unsupported(setting.at, "streams")
                elif setting.name == "memory":
                    message = f"nothing holds `{layer.name}` to its `memory` on this machine"
                    yield self._problem("warning", setting.at, "not-enforced", message)

    def _unsupported(self, at: Syntax, what: str) -> Problem:
        return self._problem("error", at, "unsupported", f"this release cannot run {what}")

    def _problem(self, severity: Severity, at: Syntax, code: str, message: str, fix: str | None = None) -> Problem:
        return Problem(severity, code, message, self._program.locate(at), fix)
