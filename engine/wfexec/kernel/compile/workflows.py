"""Compiles a workflow into a `CompiledWorkflow`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from wfexec.kernel.compile.rules import add_rule
from wfexec.kernel.compile.senders import link_senders
from wfexec.kernel.compile.stand_ins import emit_once_by_default
from wfexec.kernel.compile.tasks import compile_defaults, compile_task
from wfexec.kernel.compiled import Assigned, CompiledWorkflow, Evaluator
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.compiler import Names
from wfexec.kernel.expressions.stream_names import StreamNames
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.expressions import Element
from wfsl.model.policy_scope import PolicyTarget, standalone_target
from wfsl.model.program import Program
from wfsl.model.rules import Rule
from wfsl.model.structures import EMITTED
from wfsl.model.task_graph import Node


def compile_workflow(program: Program, workflow: Workflow, is_simulated: bool = False) -> CompiledWorkflow:
    outside = Names(program, workflow.name, str(workflow.folder), streams=StreamNames(is_simulated))
    declared = compile_defaults(outside, (*workflow.inputs, *workflow.variables))
    inputs = declared[: len(workflow.inputs)]
    variables = {one.name: one for one in declared[len(workflow.inputs) :]}
    names = names_in_workflow(outside, workflow)
    outputs = [compile_defaults(names, [output])[0] for output in workflow.outputs]
    resources = capacities(names, workflow.resources)
    flow = CompiledWorkflow(workflow.name, names.folder, inputs, variables, outputs, resources, _lines_in(program))
    flow.queue_limits = queue_limits(names, workflow.resources)
    flow.tasks = {
        task.name: compile_task(names, PolicyTarget(names.tasks[task.name], workflow)) for task in workflow.tasks
    }
    for rule in workflow.rules:
        add_rule(flow, names, rule)
    if flow.lookahead_joins and flow.signal_leaves:
        link_senders(program, workflow, flow)
    flow.graph = program.task_graph(workflow)
    if program.has_temporary_outputs and not is_simulated:
        flow.outputs_read = _outputs_read_in(program, workflow)
    for task in (task for task in flow.tasks.values() if EMITTED in task.leaves):
        emit_once_by_default(task)
    return flow


def _outputs_read_in(program: Program, workflow: Workflow) -> dict[Node, set[tuple[str, str]]]:
    """Returns the outputs that each task and rule mentions, and under "" those that the workflow's head mentions."""
    from wfsl.edit.references import ReferenceFinder  # most runs start sooner without it

    finder = ReferenceFinder(program, workflow)
    readers: dict[Node, Element] = {"": workflow, **{task.name: task for task in workflow.tasks}}
    readers |= enumerate(workflow.rules)
    return {
        node: {
            (read.subject, read.part if read.kind == "output" else "")
            for read in finder.within(reader.at.statement)
            if read.kind in ("output", "history")
        }
        for node, reader in readers.items()
    }


def compile_single_task(program: Program, target: PolicyTarget) -> CompiledWorkflow:
    """Compiles a workflow that has no rules and only this task, so that a remedy or a monitor can run it."""
    folder = str(target.definition.layers[0].folder)
    task = compile_task(Names(program, "", folder), target)
    return CompiledWorkflow(task.name, folder, [], {}, [], [], _lines_in(program), task, tasks={task.name: task})


def compile_library(program: Program) -> CompiledWorkflow:
    """Compiles a workflow that has no rules, and holds every task that a plan may use."""
    tasks = {name: compile_single_task(program, standalone_target(program, name)).tasks[name] for name in program.parts}
    return CompiledWorkflow("the plan", str(program.path.parent), [], {}, [], [], _lines_in(program), tasks=tasks)


def names_in_workflow(outside: Names, workflow: Workflow) -> Names:
    values = frozenset(given.name for given in (*workflow.inputs, *workflow.variables))
    return replace(outside, workflow=workflow, tasks=outside.program.definitions_in(workflow), values=values)


def capacities(names: Names, resources: Iterable[Resource]) -> Assigned:
    return [
        (resource.name, names.compile_if_given(resource.capacity, coercions.capacity) or (lambda scope: 1))
        for resource in resources
    ]


def queue_limits(names: Names, resources: Iterable[Resource]) -> dict[str, Evaluator]:
    return {one.name: names.compile(one.queue_limit, coercions.capacity) for one in resources if one.queue_limit}


def _lines_in(program: Program) -> Callable[[Rule], int]:
    return lambda rule: program.locate(rule.at).line
