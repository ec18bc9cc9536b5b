"""Compiles the planners and monitors of a program, with the tasks that their steps run."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from wfexec.kernel.compile.tasks import compile_check
from wfexec.kernel.compile.workflows import (
    capacities,
    compile_library,
    compile_lone,
    compile_workflow,
    names_in_workflow,
)
from wfexec.kernel.compiled import (
    CompiledInput,
    CompiledMonitor,
    CompiledPolicy,
    CompiledRemedy,
    CompiledStep,
    CompiledTask,
    CompiledWorkflow,
    TaskPolicy,
)
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.compiler import Names
from wfexec.kernel.expressions.operators import truth
from wfsl.check.policies import applies, can_watch, settable_in
from wfsl.model.declarations import Task, Workflow
from wfsl.model.expressions import Element
from wfsl.model.policies import ALLOWANCES, Monitor, Remedy, Step
from wfsl.model.program import Program
from wfsl.model.terms import Terms
from wfsl.model.wards import Ward, lone_ward, names_sent_for, planners_of


def compile_policy(program: Program, compiled: Container[str]) -> CompiledPolicy:
    """`compiled` names the workflows that have a plan already."""
    planners = [planner for some in program.planners.values() for planner in some]
    monitors = program.monitors.values()
    return CompiledPolicy(
        program=program,
        library=compile_library(program) if program.composes else None,
        flows={
            name: compile_workflow(program, flow) for name, flow in program.workflows.items() if name not in compiled
        },
        subtasks={name: compile_lone(program, lone_ward(program, name)) for name in names_sent_for(program)},
        wrappers={name: _wrapper(program, name) for name in program.workflows if name in program.planners},
        monitors={m.name: compile_lone(program, Ward(program.define(Task(m.at, m.name)), None)) for m in monitors},
        resources=capacities(Names(program, "", str(program.path.parent)), program.resources.values()),
        sites=program.sites,
        groups={
            name: tuple(site.name for site in program.members_of(name))
            for name, declared in program.site_declarations.items()
            if declared.is_group
        },
        terms_for=cache(partial(Terms, program)),
        has_offers=any(group.offers for group in program.site_declarations.values()),
        secrets=program.secrets,
        has_checks=any(planner.checks for planner in planners),
        can_signal=any("send" in _operations_run_by(program, monitor) for monitor in monitors),
        for_task=cache(partial(_task_policy, program)),
        monitors_of=cache(partial(_monitors, program)),
    )


def _wrapper(program: Program, workflow: str) -> CompiledWorkflow:
    flow = compile_lone(program, lone_ward(program, workflow))
    flow.tasks[workflow].name = ""  # so that the paths inside it stay as they were
    return flow


def _operations_run_by(program: Program, monitor: Monitor) -> Iterator[str]:
    for step in monitor.steps:
        if step.target:
            outer = lone_ward(program, step.target.name).definition
            flows = program.workflows_used_by(outer.workflow) if outer.workflow else []
            for definition in (outer, *(program.define(task) for flow in flows for task in flow.tasks)):
                yield from (operation.kind for _, operation in definition.operations.values())


def _task_policy(program: Program, task: CompiledTask) -> TaskPolicy:
    ward = task.ward
    inputs = {given.name: given for given in task.inputs}
    own = [*inputs, *([task.each.variable] if task.each else [])]
    settable = {
        name: inputs.get(name) or CompiledInput(name, held, None, "")
        for name, held in settable_in(program, ward.definition).items()
    }
    around = _names(program, f"planner for {ward.title}", ward.workflow)
    readable = frozenset(name for name in (*ALLOWANCES, *program.monitors) if not around.has(name) and name not in own)
    task_policy = TaskPolicy([], {}, settable, frozenset(ALLOWANCES.keys() - own), readable)
    for planner in planners_of(program, ward):
        names = replace(around, folder=_folder_of(planner)).with_local([*own, *readable])
        checks = [check for check in planner.checks if applies(program, check, ward)]
        task_policy.checks += [compile_check(names.with_local(task.outputs), check, task.outputs) for check in checks]
        for remedy in planner.remedies:
            if applies(program, remedy, ward):
                plan = _remedy(names.with_local(["fault"]), remedy)
                while plan.key in task_policy.remedies:
                    plan.key += "'"
                task_policy.remedies[plan.key] = plan
    return task_policy


def _remedy(names: Names, remedy: Remedy) -> CompiledRemedy:
    kinds, steps = [fault.name for fault in remedy.faults], _steps(names, remedy.steps)
    condition = f" if {_one_line(remedy.condition)}" if remedy.condition else ""
    text = f"on {', '.join(kinds)}{condition} {{ {'; '.join(step.text for step in steps)} }}"
    at = names.program.locate(remedy.at)
    holds = names.compile_if_given(remedy.condition, truth)
    return CompiledRemedy(text, text, f"{at.path.name}:{at.line}", frozenset(kinds), holds, remedy.budget, steps)


def _monitors(program: Program, workflow: str) -> dict[str, CompiledMonitor]:
    flow, plans = program.workflows[workflow], {}
    for name, monitor in program.monitors.items():
        if can_watch(program, monitor, flow):
            names = replace(_names(program, f"monitor {name}", flow), folder=_folder_of(monitor))
            names = names.with_local(other for other in program.monitors if not names.has(other))
            period = names.compile(monitor.period, coercions.duration)
            plans[name] = CompiledMonitor(
                period, names.compile_if_given(monitor.condition, truth), _steps(names, monitor.steps)
            )
    return plans


def _steps(names: Names, steps: Sequence[Step]) -> list[CompiledStep]:
    return [
        CompiledStep(
            step.kind,
            _one_line(step),
            step.target.name if step.target else "",
            [(given.name, names.compile(given.value)) for given in step.assignments],
            names.compile_if_given(step.value, coercions.duration),
            names.folder,
        )
        for step in steps
    ]


def _names(program: Program, owner: str, workflow: Workflow | None) -> Names:
    names = Names(program, owner, "")
    return names_in_workflow(names, workflow) if workflow else names


def _folder_of(element: Element) -> str:
    return str(element.at.statement.path.parent)


def _one_line(element: Element) -> str:
    return " ".join(element.at.text.split())
