"""Finds the traits of a program that let a simulation take short cuts.

They rely on stand-ins replacing all work that would leave the kernel, so they do not hold in a run.
"""

from typing import NamedTuple

from wfexec.kernel.compile.baulking import find_baulking
from wfexec.kernel.compiled import (
    HISTORY,
    CompiledInput,
    CompiledOperation,
    CompiledProgram,
    CompiledRule,
    CompiledTask,
    CompiledWorkflow,
    Evaluator,
    Join,
    Leaf,
    locals_of,
    reads_of,
)
from wfsl.graphs import breadth_first


class OutsideInfluences(NamedTuple):
    """What a scenario does to the work, besides bringing cases and changing capacities."""

    has_managers: bool = False
    interrupted: frozenset[str] = frozenset()  # the resources that break down or hand over
    sends_home: bool = False
    follows_overtime: bool = False  # some work may go on from one shift into another


def all_workflows(compiled: CompiledProgram) -> list[CompiledWorkflow]:
    """Returns the program's own workflows, and those in which its planners, monitors and composed tasks run tasks."""
    policy = compiled.policy
    library = [policy.library] if policy.library else []
    return [*compiled.flows.values(), *policy.subtasks.values(), *policy.wrappers.values(), *library]


def find_traits(compiled: CompiledProgram, runs_ahead: bool, outside: OutsideInfluences) -> None:
    """Sets the traits in a compiled program.

    A simulation that `runs_ahead` keeps no trace, so it may also leave out what only a trace would show.
    """
    tasks = [task for flow in all_workflows(compiled) for task in flow.tasks.values()]
    compiled.has_joint_claims = any(
        sum(amount for _, amount in one.claims) > 1 for task in tasks for one in task.options
    )
    interrupted = outside.interrupted.union(*(_resources_of(task) for task in tasks if task.preempts))
    for task in tasks:
        task.may_be_interrupted = not interrupted.isdisjoint(_resources_of(task))
        task.has_queue_rules |= task.may_be_interrupted or (outside.sends_home and bool(task.claims))
    compiled.tracks_holders = compiled.has_joint_claims or bool(interrupted) or outside.follows_overtime
    compiled.has_queue_rules = any(task.has_queue_rules for task in tasks)
    compiled.has_ranks = any(task.escalations or task.settings.keys() & {"priority", "deadline"} for task in tasks)
    branches = (branch for flow in all_workflows(compiled) for rule in flow.rules for branch in rule.branches)
    compiled.has_cancelling = any(target.kind in ("cancel", "stop") for one in branches for target in one.targets)
    find_baulking(compiled)
    for flow in compiled.flows.values():
        _find_workflow_traits(compiled, flow, runs_ahead, outside.has_managers)


def _find_workflow_traits(
    compiled: CompiledProgram, flow: CompiledWorkflow, runs_ahead: bool, has_managers: bool
) -> None:
    policy = compiled.policy
    flow.may_recur = bool(policy.subtasks or policy.library) or flow in _workflows_inside(compiled, flow)
    guarded = {rule.only_while[0] for rule in flow.rules if rule.only_while}
    looked_up = guarded | _tasks_looked_up_by_rules(flow)
    for rule in flow.rules:
        rule.carries_values = _carries_values(rule)
    for task in flow.tasks.values():
        task.is_looked_up = compiled.has_joint_claims or flow.has_streams or task in looked_up
        task.holds_one_unit = _holds_one_unit(task)
        task.works_only_once = bool(task.working_state) and not emits(task)
        task.is_instant = any(operation.is_instant for operation in _operations_that_run(task))
        if runs_ahead and task.works_only_once and not flow.has_streams:
            _find_short_cuts(task, task in guarded, has_managers or policy.program.has_blocking)
            _drop_unread_values(compiled, flow, task)


def _find_short_cuts(task: CompiledTask, is_guarded: bool, starts_interact: bool) -> None:
    """Finds whether the task's start and end may be taken at once, without going through the agenda."""
    task.ends_unobserved = not any(_feeds_a_lookahead_join(leaf) for leaves in task.leaves.values() for leaf in leaves)
    task.starts_unobserved = not (is_guarded or task.batch) and task.leaves.keys().isdisjoint(
        [task.states.initial, task.working_state]
    )
    has_copy_settings = task.each and (task.escalations or task.settings.keys() & {"priority", "deadline", "patience"})
    task.starts_quietly = (
        task.starts_unobserved and not (starts_interact or has_copy_settings) and _only_sets_a_timer(task)
    )


def _drop_unread_values(compiled: CompiledProgram, flow: CompiledWorkflow, task: CompiledTask) -> None:
    """Drops the task's inputs, and its scope, where nothing would read them."""
    if task.each:
        return
    policy = compiled.policy.for_task(task)
    passes_inputs_on = any(one.kind in ("workflow", "compose", "send") for one in _operations_that_run(task))
    if policy.remedies or policy.checks or passes_inputs_on or any(one.reads_inputs for one in task.inputs):
        return
    later = _expressions_after_enabling(task)
    task.keeps_its_scope = flow.has_rounds or bool(
        task.checks or task.sets or task.setup or reads_of(*later) or locals_of(*later)
    )
    read = locals_of(*later, *task.settings.values(), *(one for pair in task.escalations for one in pair))
    task.inputs = [one for one in task.inputs if one.name in read or not one.is_checked_already or _is_given(task, one)]


def quiet_resources(compiled: CompiledProgram) -> set[str]:
    """Returns the resources that are claimed only by tasks that start quietly."""
    tasks = [task for flow in all_workflows(compiled) for task in flow.tasks.values()]
    loud = {name for task in tasks if not task.starts_quietly for name in _resources_of(task)}
    return {name for name, _ in compiled.policy.resources} - loud


def emits(task: CompiledTask) -> bool:
    return any(stand_in.emits for stand_in in task.stand_ins.values())


def _resources_of(task: CompiledTask) -> set[str]:
    return {name for option in task.options for name, _ in option.claims}


def _holds_one_unit(task: CompiledTask) -> bool:
    if task.batch or len(task.options) > 1:
        return False
    return [amount for _, amount in task.claims] == [1] and not task.keeps and "limit" not in task.settings


def _carries_values(rule: CompiledRule) -> bool:
    tasks = [leaf.task for leaf in rule.leaves if leaf.task]
    return (
        rule.takes_failures_or_streams
        or any(leaf.signal for leaf in rule.leaves)
        or any(one.outputs or one.each for one in tasks)
    )


def _only_sets_a_timer(task: CompiledTask) -> bool:
    reads_history = HISTORY in locals_of(*(stand_in.takes for stand_in in task.stand_ins.values()))
    return bool(task.stand_ins) and not (
        reads_history or task.setup or task.has_queue_rules or task.settings.keys() & {"timeout", "limit"}
    )


def _operations_that_run(task: CompiledTask) -> list[CompiledOperation]:
    replaced = {state for state, stand_in in task.stand_ins.items() if not stand_in.operation_follows}
    return [operation for state, operation in task.operations.items() if state not in replaced]


def _expressions_after_enabling(task: CompiledTask) -> list[Evaluator | None]:
    found: list[Evaluator | None] = [task.settings.get("timeout"), task.settings.get("memory")]
    found += (task.batch.size, task.batch.within) if task.batch else ()
    found += (task.setup.time, task.setup.kind) if task.setup else ()
    found += (check.holds for check in task.checks)
    found += (value for _, value in task.sets)
    for operation in _operations_that_run(task):
        found += (operation.value, *(value for _, value, _ in operation.assignments))
    for stand_in in task.stand_ins.values():
        found += (stand_in.takes, stand_in.holds, *(value for _, value, _ in stand_in.gives))
        found += (chance for chance, _ in stand_in.fails)
    return found


def _is_given(task: CompiledTask, declared: CompiledInput) -> bool:
    """Tells whether a rule gives this input a value of its own."""
    targets = (target for rule in task.targeted_by for branch in rule.branches for target in branch.targets)
    return any(declared.name in dict(target.arguments) for target in targets if target.task is task)


def _tasks_looked_up_by_rules(flow: CompiledWorkflow) -> set[CompiledTask]:
    if flow.lookahead_joins:
        return set(flow.tasks.values())
    targets = (target for rule in flow.rules for branch in rule.branches for target in branch.targets)
    steered = {target.task for target in targets if target.task and target.kind != "task"}
    return steered | {task for task in flow.tasks.values() if task.is_ordered}


def _feeds_a_lookahead_join(node: Leaf | Join) -> bool:
    join = node.parent
    return join is not None and (join.kind not in ("and", "times") or _feeds_a_lookahead_join(join))


def _workflows_inside(compiled: CompiledProgram, outer: CompiledWorkflow) -> set[CompiledWorkflow]:
    def called_by(flow: CompiledWorkflow) -> list[CompiledWorkflow]:
        operations = (operation for task in flow.tasks.values() for operation in task.operations.values())
        return [compiled.flows[operation.workflow] for operation in operations if operation.workflow]

    return set(breadth_first(called_by(outer), called_by))
