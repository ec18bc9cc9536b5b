"""What BPMN cannot express, gathered so that each kind of loss is told once."""

from collections import defaultdict

from wfsl.formats.result import LeftOut
from wfsl.model.declarations import Task, Workflow
from wfsl.model.expressions import Element
from wfsl.model.program import Definition, Program, constant
from wfsl.problems import listing

_DATA = "BPMN gets no inputs, outputs or variables, so conditions are only text"
_FIGURES = "BPMN has no place for the figures of a simulation"


class Losses:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._found: dict[str, dict[str, int]] = defaultdict(dict)

    def add(self, element: Element, name: str, message: str) -> None:
        self._found[message].setdefault(name, self._program.locate(element.at).line)

    def listed(self) -> tuple[LeftOut, ...]:
        found = self._found.items()
        return tuple(sorted(LeftOut(min(lines.values()), listing(lines, most=6), loss) for loss, lines in found))

    def of_file(self, exported: list[Workflow]) -> None:
        program, names = self._program, {flow.name for flow in exported}
        for name, scenario in program.scenarios.items():
            self.add(scenario, name, "BPMN has no scenarios")
        for subject, planners in program.planners.items():
            self.add(planners[0], subject, "BPMN has no planners, so nothing is repaired")
        for name, monitor in program.monitors.items():
            self.add(monitor, name, "BPMN has no monitors")
        for name, site in program.site_declarations.items():
            self.add(site, name, "BPMN has no sites")
        for resource in (*program.resources.values(), *(one for flow in exported for one in flow.resources)):
            if resource.capacity and constant(resource.capacity) != 1:
                self.add(resource, resource.name, "a lane has no capacity")
        for name, flow in program.workflows.items():
            if name not in names and flow.at.statement.path == program.path:
                self.add(flow, name, "the exported workflow does not use it; `--workflow` exports another")
        for flow in exported:
            if flow.inputs or flow.variables or any(output.name != "outcome" for output in flow.outputs):
                self.add(flow, flow.name, _DATA)

    def of_task(self, definition: Definition) -> None:
        task = definition.layers[0]
        for message in [loss for layer in definition.layers for loss in _properties_lost(layer)]:
            self.add(task, task.name, message)
        if definition.structure.name != "simple":
            self.add(task, task.name, "a BPMN activity has no states of its own, nor a transaction's commit")
        if any(one.kind not in ("human", "wait", "wait signal", "send") for _, one in definition.operations.values()):
            self.add(task, task.name, "it becomes a service task, whose operation is only named in its documentation")


def _properties_lost(task: Task) -> list[str]:
    is_sequential = task.each and constant(task.setting("limit")) == 1
    kept = ("timeout", "limit") if is_sequential else ("timeout",)
    words = [setting.name for setting in task.settings if setting.name not in kept]
    words += [claim.verb for claim in task.claims if claim.verb != "needs"]
    others = {
        "check": task.checks,
        "on": task.site,
        "env": task.env,
        "header": task.headers,
        "carry": task.carry,
        "escalate": task.escalations,
        "where": task.facts,
        "branch": task.contingencies,
    }
    lost = [f"BPMN has nothing like `{word}`" for word in (*words, *(word for word in others if others[word]))]
    needs = [claim for claim in task.claims if claim.verb == "needs"]
    if len(needs) > 1 or any((claim.count or 1) > 1 for claim in needs):
        lost.append("a task lies in one lane, that of the first resource that it needs")
    return lost + [_DATA] * bool(task.inputs or task.outputs or task.sets) + [_FIGURES] * bool(task.stand_ins)
