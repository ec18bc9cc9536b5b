"""`for each`: the whole follows its copies from state to state, and rules see only the whole."""

import math
from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledTask
from wfexec.kernel.core import admission, lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_first
from wfexec.kernel.inlining import alike, harmless, inline
from wfexec.kernel.messages import Fault, FaultError, Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.for_each import MultiInstance
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl import limits
from wfsl.model.structures import ENOUGH
from wfsl.values import Value, Values, show


@inline
def make_copies(kernel: KernelState, whole: Activation, sources: Values, is_last: bool) -> None:
    try:
        copies = _count_copies(kernel, whole)
    except FaultError as error:
        admission.fail_unformed(kernel, whole, NOTHING, error.fault)
        return
    whole.copies = copies
    admission.arrive(kernel, whole, whole.scope.local, sources)
    if not copies.items or (copies.stops_early and not copies.needed):
        whole.pending = schedule(kernel, steps.PASS_THROUGH, whole)
        return
    whole.set_status(ActivationStatus.FOLLOWING)
    for index, item in enumerate(copies.items):
        _make_copy(kernel, whole, copies, index, item)
    if whole.task.starts_quietly:  # one may start at once only when it is known that none has failed
        for copy in copies.live.values():
            if copy.status == ActivationStatus.QUEUED:
                admission.admit(kernel, alike(copy, whole), copy.scope, is_last)


@inline
def _count_copies(kernel: KernelState, whole: Activation) -> MultiInstance:
    """May raise `FaultError`."""
    task = whole.task
    assert task.each
    items = task.each.items(whole.scope)
    if kernel.live_count + len(items) > limits.LIVE_ACTIVATIONS:
        raise FaultError(admission.too_many_tasks())
    bound = task.settings.get("enough") or task.settings.get("at least")
    needed = _needed_among(len(items), bound(whole.scope)) if bound and items else len(items)
    return MultiInstance(items, needed, "enough" in task.settings)


@harmless
def _needed_among(count: int, bound: float) -> int:
    """A whole number is a count, and a real one is a share."""
    needed = math.ceil(bound * count - 1e-9) if type(bound) is float else int(bound)
    if needed > count:
        raise FaultError(Fault("not_enough", f"{needed} copies must succeed, and there are only {count} items"))
    return needed


@inline
def _make_copy(kernel: KernelState, whole: Activation, copies: MultiInstance, index: int, item: Value) -> None:
    task, shared = whole.task, whole.scope.local
    assert task.each
    named = {task.each.variable: item}
    try:
        inputs = named | _inputs_of_copy(task, whole.scope.with_local(named), shared)
    except FaultError as error:
        copy = _new_copy(kernel, whole, copies, index, whole.scope.with_local(named))
        admission.fail_unformed(kernel, copy, named, error.fault)
        return
    scope = whole.scope.with_local(inputs)
    copy = _new_copy(kernel, whole, copies, index, scope)
    # What all copies share is journalled once, with the whole.
    admission.arrive(kernel, copy, _own_part(inputs, shared) if kernel.recorder.takes_notes else NOTHING)
    if not task.starts_quietly:
        admission.admit(kernel, copy, scope)


@inline
def _inputs_of_copy(task: CompiledTask, scope: Scope, shared: Values) -> Values:
    """The scope holds the item. A rule may have given an input for all copies, which then have none of their own."""
    inputs = shared.copy()
    for one in task.inputs:
        if one.is_per_copy and one.name not in shared:
            assert task.each
            is_item = one.name == task.each.variable and one.value is None
            admission.evaluate_input(one, scope, scope.local if is_item else NOTHING, inputs)
    return inputs


@inline
def _new_copy(kernel: KernelState, whole: Activation, copies: MultiInstance, index: int, scope: Scope) -> Activation:
    copy = admission.new_activation(kernel, whole.task, scope)
    copy.whole = whole
    copy.index = index
    copies.live[index] = copy
    return copy


def _own_part(inputs: Values, shared: Values) -> Values:
    return {name: value for name, value in inputs.items() if name not in shared}


@inline
def follow(kernel: KernelState, copy: Activation, state: str, outputs: Values) -> None:
    assert copy.whole
    whole = alike(copy.whole, copy)
    copies, states = whole.copies, copy.task.states
    if copies is None or whole.status == ActivationStatus.ENDED:
        return
    phase = states.phases[state]
    if phase in Phase.FINAL:
        del copies.live[copy.index]
    if phase == Phase.FAILED:
        copies.failed[copy.index] = copy
        for passed in copies.passed.values():
            passed.pop(copy.index, None)
        if len(copies.items) - len(copies.failed) < copies.needed and whole.fault is None and copy.fault:
            whole.fault = _fault_for_item(copy.fault, copies.items[copy.index])
            whole.wanted = state
            lifecycle.hold(kernel, whole)
    elif phase == Phase.SUCCEEDED:
        copies.passed.setdefault(states.success[0], {})[copy.index] = outputs
        whole.wanted = whole.wanted if whole.fault else state
    elif not whole.has_started:
        whole.has_started = True
        lifecycle.enter(kernel, whole, state)
    elif state not in states.onward[states.initial]:
        copies.passed.setdefault(state, {})[copy.index] = outputs
    if whole.fault:
        _fail_when_still(kernel, whole, copies)
    else:
        _keep_up(kernel, whole, copies)


def _fault_for_item(fault: Fault, item: Value) -> Fault:
    return replace(fault, message=f"{fault.message} (for the item {show(item, 200)})")


@steps.PASS_THROUGH.define
def pass_through(kernel: KernelState, whole: Activation) -> None:
    """With nothing to do, the whole takes the first way to success."""
    states = whole.task.states
    whole.has_started = True
    whole.outputs = {name: [] for name in (*whole.task.outputs, "items", "failed_items")}
    state = next(iter(states.onward[whole.state]), states.success[0])
    while state not in states.success:
        lifecycle.enter(kernel, whole, state)
        state = next(iter(states.onward[state]), states.success[0])
    _mark_enough(kernel, whole, {})
    lifecycle.end(kernel, whole, state)


def end_with_enough(kernel: KernelState, whole: Activation) -> None:
    """A rule has enabled `enough`: the whole ends with the copies that have succeeded, and the rest are cancelled."""
    copies = whole.copies
    if copies is None or whole.fault or lifecycle.is_committed(whole):
        return
    succeeded = copies.passed.get(whole.task.states.success[0], {})
    if "at least" in whole.task.settings and len(succeeded) < copies.needed:
        message = f"at least {copies.needed} of its copies must succeed, and a rule ended it when {len(succeeded)} had"
        lifecycle.fail(kernel, whole, Fault("not_enough", message))
        lifecycle.cancel_inside(kernel, whole)
    else:
        _succeed(kernel, whole, copies, succeeded)


def _fail_when_still(kernel: KernelState, whole: Activation, copies: MultiInstance) -> None:
    """Running copies may finish, so that their work is not lost, unless they could wait for ever."""
    task = whole.task
    may_wait = task.gated or any(operation.kind in ("wait signal", "human") for operation in task.operations.values())
    may_wait = may_wait or any(
        copy.status in (ActivationStatus.LISTENING, ActivationStatus.AT_GATE) for copy in copies.live.values()
    )
    if may_wait or not any(
        copy.status in (ActivationStatus.WORKING, ActivationStatus.ENDED) for copy in copies.live.values()
    ):
        lifecycle.end(kernel, whole, whole.wanted or task.states.failure[0])
        if may_wait:
            lifecycle.cancel_inside(kernel, whole)


@inline
def _keep_up(kernel: KernelState, whole: Activation, copies: MultiInstance) -> None:
    states, surviving = whole.task.states, len(copies.items) - len(copies.failed)
    for state, passed in copies.passed.items() if not whole.task.working_state else ():
        if len(passed) == surviving > 0 and state not in states.success and state in states.ahead[whole.state]:
            whole.outputs = _gather(whole, copies, passed)
            lifecycle.enter(kernel, whole, state)
    succeeded = copies.passed.get(states.success[0], {})
    if not copies.live or (copies.stops_early and len(succeeded) >= copies.needed):
        _succeed(kernel, whole, copies, succeeded)
    elif len(succeeded) >= copies.needed:
        _mark_enough(kernel, whole, succeeded)


@inline
def _succeed(kernel: KernelState, whole: Activation, copies: MultiInstance, succeeded: dict[int, Values]) -> None:
    _mark_enough(kernel, whole, succeeded)
    whole.outputs = _gather(whole, copies, succeeded)
    lifecycle.end(kernel, whole, _state_of_success(whole))
    if copies.live or copies.failed:
        lifecycle.cancel_inside(kernel, whole)


@inline
def _state_of_success(whole: Activation) -> str:
    success = whole.task.states.success
    return success[0] if len(success) == 1 else whole.wanted or success[0]


@inline
def _mark_enough(kernel: KernelState, whole: Activation, succeeded: dict[int, Values]) -> None:
    """The whole stays in its state, so that a `while` on that still holds."""
    copies, task = whole.copies, whole.task
    if task.states.marks_enough and ENOUGH in task.leaves and copies and not copies.has_enough:
        copies.has_enough = True
        schedule_first(kernel, steps.ENTERED, (whole, ENOUGH, _gather(whole, copies, succeeded)))
        whole.instance.request_review()


@harmless
def _gather(whole: Activation, copies: MultiInstance, passed: dict[int, Values]) -> Values:
    """An output that some copy has not given is left out."""
    order = sorted(passed)
    gathered = {
        "items": [copies.items[index] for index in order],
        "failed_items": [copies.items[index] for index in sorted(copies.failed)] if copies.failed else [],
    }
    for name in whole.task.outputs:
        values = [passed[index][name] for index in order if name in passed[index]]
        if len(values) == len(order):
            gathered[name] = values
    return gathered
