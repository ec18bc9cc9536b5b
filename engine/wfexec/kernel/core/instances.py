"""Begins workflow instances, and finds out when they are done, failed or stuck."""

import math
from collections.abc import Iterator

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import CompiledTask, CompiledWorkflow, Leaf
from wfexec.kernel.core import admission, lifecycle, rules
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.core.execution import passed_inputs
from wfexec.kernel.core.validation import checked
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Pool
from wfsl import limits
from wfsl.problems import listing
from wfsl.values import Values

# ---- Beginning


@steps.BEGIN_CASE.define
@inline
def begin_case(kernel: KernelState, subject: tuple[CompiledWorkflow, Values]) -> None:
    flow, inputs = subject
    number = kernel.case_count
    kernel.case_count = number + 1
    case = kernel.cases[number] = Case(number, kernel.now)
    instance = case.root = case.main = new_instance(kernel, flow, case, None, inputs.copy())
    if kernel.policy.monitors and len(kernel.cases) == 1:
        kernel.hooks.start_monitors(kernel)
    _begin(kernel, instance, inputs)


def begin_case_at(kernel: KernelState, flow: CompiledWorkflow, inputs: Values, task: CompiledTask) -> Instance:
    """Begins a case of a simulation that arrived before time 0 and has come as far as this task, and returns it."""
    case = kernel.cases[kernel.case_count] = Case(kernel.case_count, began=math.nextafter(0, -1))
    kernel.case_count += 1
    instance = case.root = case.main = new_instance(kernel, flow, case, None, inputs.copy())
    if kernel.policy.monitors and len(kernel.cases) == 1:
        kernel.hooks.start_monitors(kernel)
    try:
        _initialise(kernel, instance, inputs)
    except FaultError as error:
        lifecycle.fail_instance(kernel, instance, error.fault)
    else:
        admission.enable(kernel, task, Scope(instance, NOTHING), NOTHING)
        instance.request_review()
    return instance


@steps.DESCEND.define
@inline
def descend(kernel: KernelState, parent: Activation) -> None:
    """Begins the workflow of a compound task."""
    assert parent.operation
    flow = kernel.flows[parent.operation.workflow]
    outermost = _outermost(flow, parent) if flow.may_recur else None
    is_too_wide = outermost and outermost.recursive_count >= limits.RECURSIVE_INSTANCES
    if parent.instance.depth >= limits.RECURSION or is_too_wide:
        _refuse_recursion(kernel, flow, parent, outermost)
        return
    child = new_instance(kernel, flow, parent.instance.case, parent, passed_inputs(parent).copy())
    kernel.hooks.place_inside(child, parent)
    if outermost:
        child.outermost = outermost
        outermost.recursive_count += 1
    if not parent.task.name:
        child.case.main = child
    _begin(kernel, child, None)


@inline
def new_instance(
    kernel: KernelState, flow: CompiledWorkflow, case: Case, parent: Activation | None, values: Values
) -> Instance:
    instance = Instance(kernel, flow, case, parent, values, [0, 0, 0, 0, 0, 0, 0])  # a count for each status
    if parent:
        parent.child = instance
        instance.depth = parent.instance.depth + 1
        instance.repair_depth = parent.instance.repair_depth
    kernel.recorder.instance_opened(instance, parent)
    return instance


@inline
def _begin(kernel: KernelState, instance: Instance, given: Values | None) -> None:
    """Initialises an instance, and places its `start` token.

    `given` holds a case's inputs, which are still unchecked.
    """
    try:
        _initialise(kernel, instance, given)
    except FaultError as error:
        lifecycle.fail_instance(kernel, instance, error.fault)
    else:
        rules.begin(kernel, instance)


@inline
def _initialise(kernel: KernelState, instance: Instance, given: Values | None) -> None:
    flow = instance.flow
    values = instance.values
    scope = Scope(instance, values)
    if given is not None:
        if kernel.compiled.params and not kernel.params:
            provide_params(kernel, scope, given)
        admission.evaluate_inputs(flow.inputs, scope, given, values)
        kernel.recorder.case_began(kernel, instance)
    for name, variable in flow.variables.items():
        values[name] = checked(variable, variable.value(scope), flow.folder) if variable.value else None
    if kernel.policy.resources and not kernel.pools:
        provide_resources(kernel, instance)
    for name, capacity in flow.resources:
        size = capacity(scope)
        limit = flow.queue_limits[name](scope) if name in flow.queue_limits else None
        instance.pools[name] = Pool(name, size, size, queue_limit=limit)
    if flow.signal_leaves:
        _listen(kernel, instance, scope)


def provide_resources(kernel: KernelState, instance: Instance) -> None:
    """Creates a pool for each top-level resource that has none yet."""
    for name, capacity in kernel.policy.resources:
        if name not in kernel.pools:
            scope = Scope(instance, NOTHING)
            size = capacity(scope)
            limit = kernel.policy.queue_limits.get(name)
            kernel.pools[name] = Pool(name, size, size, queue_limit=limit(scope) if limit else None)


def provide_params(kernel: KernelState, scope: Scope, given: Values) -> None:
    """Gives each param its value from `given`, or else from its own expression, which may read those before it."""
    kernel.params = {}
    admission.evaluate_inputs(kernel.compiled.params, scope, given, kernel.params)


def _listen(kernel: KernelState, instance: Instance, scope: Scope) -> None:
    leaves: dict[str, list[Leaf]] = {}
    for leaf in instance.flow.signal_leaves:
        leaves.setdefault(leaf.signal(scope) if leaf.signal else "", []).append(leaf)
    instance.signals = leaves
    kernel.hooks.listen(kernel, instance)


def _outermost(flow: CompiledWorkflow, around: Activation | None) -> Instance | None:
    """Returns the outermost instance of this workflow around an activation, if there is one."""
    while around and around.instance.flow is not flow:
        around = around.instance.parent
    return around.instance.outermost or around.instance if around else None


def _refuse_recursion(
    kernel: KernelState, flow: CompiledWorkflow, parent: Activation, outermost: Instance | None
) -> None:
    """Fails a recursion that has reached a limit.

    A recursion with too many instances is stopped as a whole, since its other branches would replace one that fails.
    """
    if parent.instance.depth >= limits.RECURSION or outermost is None:
        cause = f"`{flow.name}` is nested deeper than the limit of {limits.RECURSION:,}"
        lifecycle.fail(kernel, parent, Fault("limit", f"{cause}; does its recursion ever stop?"))
        return
    often = f"more often at once than the limit of {limits.RECURSIVE_INSTANCES:,}"
    message = f"`{flow.name}` would be inside itself {often}; does its recursion ever stop?"
    rules.reach_ending(kernel, outermost, "fail", {"kind": "limit", "reason": message})
    if parent.status != ActivationStatus.ENDED:  # it is past a commit gate, and was not cancelled
        lifecycle.fail(kernel, parent, Fault("limit", message))


# ---- Reviews


@steps.REVIEW.define
@inline
def review(kernel: KernelState, instance: Instance) -> None:
    """Opens a join that waits for what can no longer come, or else ends the instance if it has come to rest."""
    instance.is_under_review = False
    if instance.is_closed:
        return
    may_look_ahead = (
        instance.flow.lookahead_joins
        and instance.gates
        and not instance.is_stopping
        and (not (instance.fault or instance.failed) or _may_go_on_after_failure(kernel, instance))
    )
    openings = kernel.hooks.reconsider_joins(instance) if may_look_ahead else None
    if openings is not None:
        rules.apply_all(kernel, instance, openings, is_last=not instance.gates)
        rules.review_unless_busy(kernel, instance)
    elif _is_at_rest(kernel, instance) and not (instance.live and kernel.hooks.abort_unsettled(kernel, instance)):
        _finish(kernel, instance)
    elif instance.temporary_files:
        kernel.hooks.release_unread_files(kernel, instance)


def _may_go_on_after_failure(kernel: KernelState, instance: Instance) -> bool:
    return kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK and not instance.cannot_retry


@inline
def _is_at_rest(kernel: KernelState, instance: Instance) -> bool:
    """Tells whether nothing more will happen in an instance. One that rests short of its end is failed as stuck."""
    counts = instance.counts
    if instance.awaits_retry and (instance.fault or counts[ActivationStatus.HELD]):
        kernel.hooks.drop_spent_failure(kernel, instance)
        return False
    if instance.fault:
        return not counts[ActivationStatus.WORKING] or kernel.hooks.only_waits(kernel, instance)
    if counts[ActivationStatus.WORKING]:
        return False
    if kernel.options and instance.failed and (fault := instance.failed[0].fault):
        return _fail_after_keeping_going(kernel, instance, fault)
    if instance.composition and instance.results is None:
        return False
    if instance.is_stopping:
        return True
    if counts[ActivationStatus.QUEUED] or counts[ActivationStatus.LISTENING] or instance.delays:
        return False
    if kernel.options and kernel.hooks.is_partial(instance):
        return True
    if instance.results is None or instance.live or (instance.gates and _has_unfilled_batch(instance)):
        return kernel.hooks.fail_if_stuck(kernel, instance)
    return True


def _fail_after_keeping_going(kernel: KernelState, instance: Instance, fault: Fault) -> bool:
    """Fails an instance in which a task has failed, once its other work is over. Tells whether it did.

    It waits neither for signals nor for the delays of a loop, since only the failed task might have ended those.
    """
    is_asking = any(activation.question is not None for activation in workers(instance))
    is_delayed = instance.delays and not instance.flow.graph.has_loop
    if (instance.counts[ActivationStatus.QUEUED] or is_asking or is_delayed) and not instance.is_stopping:
        return False
    lifecycle.fail_instance(kernel, instance, fault, can_resume=True)
    return True


def _has_unfilled_batch(instance: Instance) -> bool:
    return any(join.kind == "times" for join in instance.gates)


# ---- Ending


@inline
def _finish(kernel: KernelState, instance: Instance) -> None:
    """Closes an instance, and passes its outputs or its fault to the compound task or the case around it."""
    if kernel.options and instance.fault is None and kernel.hooks.is_partial(instance):
        kernel.hooks.end_partial(kernel, instance)
        return
    outputs = sources = NOTHING
    if instance.fault is None:
        try:
            outputs = _outputs_of(kernel, instance)
        except FaultError as error:
            lifecycle.fail_instance(kernel, instance, error.fault)
        else:
            sources = kernel.recorder.sources_of_outputs(instance)
    if instance.gates and instance.fault is None and not instance.is_stopping:
        for message in kernel.hooks.leftovers(instance):
            kernel.recorder.note_of_instance(kernel, instance, "warning", {"message": message, "leftover": True})
    lifecycle.close(kernel, instance)
    if instance.live or instance.fault:
        kernel.hooks.leave_unfinished(kernel, instance)
    if kernel.policy.wrappers and instance.parent is None and not instance.flow.sole_task:
        kernel.hooks.wrap_for_its_planner(kernel, instance)
    fault = instance.fault
    if instance.temporary_files and not fault:
        kernel.hooks.pass_temporary_files_on(kernel, instance, outputs)
    parent = instance.parent
    if parent is None:
        end_case(kernel, instance.case, "failed" if fault else "done", outputs, sources)
    elif instance.returns_to:
        kernel.recorder.note_subtask(parent, instance)
        parent.pending = schedule(kernel, instance.returns_to, (parent, fault or outputs))
    elif fault:
        parent.pending = schedule(kernel, parent.task.steps.fault, (parent, fault))
    else:
        kernel.recorder.note_sources_of_outputs(parent, sources)
        parent.pending = schedule(kernel, parent.task.steps.conclude, (parent, outputs))


@inline
def _outputs_of(kernel: KernelState, instance: Instance) -> Values:
    flow = instance.flow
    results = instance.results or NOTHING
    if flow.sole_task:
        return instance.last_outputs.get(flow.sole_task.name, NOTHING)
    if instance.composition:
        return kernel.recorder.without_sources(results)
    for output in flow.outputs:
        if output.value is None and output.name not in results:
            raise FaultError(_missing_outputs_fault(flow, results))
    outputs = {}
    for output in flow.outputs:
        has_default = output.value and output.name not in results
        value = output.value(Scope(instance, NOTHING)) if output.value and has_default else results[output.name]
        outputs[output.name] = checked(output, value, flow.folder, "output")
    return outputs


@harmless
def _missing_outputs_fault(flow: CompiledWorkflow, results: Values) -> Fault:
    missing = [output.name for output in flow.outputs if output.name not in results and output.value is None]
    return Fault("output", f"`{flow.name}` ended without a value for {listing(missing)}")


@inline
def end_case(kernel: KernelState, case: Case, state: str, outputs: Values, sources: Values) -> None:
    if kernel.monitor_states:
        kernel.hooks.stop_monitors(kernel, case)
    if case.kept:
        kernel.hooks.give_back_kept(kernel, case)
    if case.blocks:
        kernel.hooks.unblock_all(kernel, case)
    del kernel.cases[case.number]
    if case.mailbox:
        kernel.hooks.warn_of_untaken_signals(kernel, case, state)
    if kernel.questions:
        kernel.hooks.withdraw_questions(kernel, case)
    kernel.recorder.case_ended(kernel, case, state, outputs, sources)


def cancel_case(kernel: KernelState, case: Case) -> None:
    if root := case.root:
        lifecycle.close(kernel, root)
        for activation in root.activations():
            lifecycle.cancel(kernel, activation)
        for activation in workers(root, *root.failed):
            if activation.child and activation.child.awaits_retry:
                lifecycle.cancel_inside(kernel, activation)
    end_case(kernel, case, "cancelled", NOTHING, NOTHING)


# ---- What is inside a case


def instances_of(case: Case) -> Iterator[Instance]:
    """Yields the instances of a case, outer ones first, including those that a failure left unfinished."""
    found = [case.root] if case.root else []
    for instance in found:
        yield instance
        found += [one.child for one in workers(instance, *instance.failed, *instance.committing_copies) if one.child]


def workers(instance: Instance, *also: Activation) -> Iterator[Activation]:
    """Yields an instance's live activations and those in `also`, with each `for each` parent replaced by its copies."""
    for activation in (*instance.activations(), *also):
        copies = activation.copies
        yield from (*copies.live.values(), *copies.failed.values()) if copies else (activation,)
