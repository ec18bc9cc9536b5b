"""Compiles a checked program once, so that a run only follows tables and calls closures."""

from collections.abc import Iterable
from dataclasses import replace

from wfexec.kernel import quantities
from wfexec.kernel.compile_rules import add_rule
from wfexec.kernel.compile_tasks import compile_defaults, compile_task
from wfexec.kernel.expressions import Names
from wfexec.kernel.plan import Assigned, FlowPlan, Plan
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.program import Program


def compile_program(program: Program) -> Plan:
    flows = {name: _compile_workflow(program, workflow) for name, workflow in program.workflows.items()}
    resources = _capacities(Names(program, "", str(program.path.parent)), program.resources.values())
    return Plan(flows, resources, lambda rule: program.locate(rule.at).line)


def _compile_workflow(program: Program, workflow: Workflow) -> FlowPlan:
    outside = Names(program, workflow.name, str(workflow.folder))
    declared = compile_defaults(outside, (*workflow.inputs, *workflow.variables))
    inputs, variables = declared[: len(workflow.inputs)], declared[len(workflow.inputs) :]
    tasks = {task.name: program.define(task) for task in workflow.tasks}
    names = replace(outside, tasks=tasks, values=frozenset(given.name for given in declared))
    outputs = [compile_defaults(names, [output])[0] for output in workflow.outputs]
    resources = _capacities(names, workflow.resources)
    flow = FlowPlan(workflow.name, names.folder, inputs, {v.name: v for v in variables}, outputs, resources)
    flow.tasks = {name: compile_task(names, definition) for name, definition in tasks.items()}
    for rule in workflow.rules:
        add_rule(flow, names, rule)
    return flow


def _capacities(names: Names, resources: Iterable[Resource]) -> Assigned:
    return [
        (resource.name, names.compile_if_given(resource.capacity, quantities.capacity) or (lambda scope: 1))
        for resource in resources
    ]
