"""Runs `for each` tasks. A parent activation follows its copies from state to state, and rules see only the parent."""

import math
from dataclasses import replace

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import CompiledTask
from wfexec.kernel.core import admission, lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_first
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import harmless, inline, with_facts_of
from wfexec.kernel.item_names import name_of_copy
from wfexec.kernel.messages import Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.for_each import MultiInstance
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl import limits
from wfsl.model.structures import ENOUGH
from wfsl.values import Value, Values, show


@inline
def make_copies(kernel: KernelState, parent: Activation, sources: Values, is_last: bool) -> None:
    try:
        copies = _count_copies(kernel, parent)
    except FaultError as error:
        admission.arrive_and_fail(kernel, parent, NOTHING, error.fault)
        return
    parent.copies = copies
    admission.arrive(kernel, parent, parent.scope.local, sources)
    if not copies.items or (copies.stops_early and not copies.needed):
        parent.pending = schedule(kernel, steps.PASS_THROUGH, parent)
        return
    parent.set_status(ActivationStatus.FOLLOWING)
    for index, item in enumerate(copies.items):
        _make_copy(kernel, parent, copies, index, item)
    if parent.task.starts_quietly:  # a copy may start at once only when none is known to have failed
        for copy in copies.live.values():
            if copy.status == ActivationStatus.QUEUED:
                admission.admit(kernel, with_facts_of(copy, parent), copy.scope, is_last)


@inline
def _count_copies(kernel: KernelState, parent: Activation) -> MultiInstance:
    """Evaluates the items, and how many copies must succeed. May raise `FaultError`."""
    task = parent.task
    assert task.each
    items = task.each.items(parent.scope)
    if kernel.live_count + len(items) > limits.LIVE_ACTIVATIONS:
        raise FaultError(admission.too_many_tasks())
    bound = task.settings.get("enough") or task.settings.get("at least")
    is_counted = len(items) > 0 or kernel.edition >= editions.EMPTY_LISTS_ARE_COUNTED
    needed = _needed_among(len(items), bound(parent.scope)) if bound and is_counted else len(items)
    return MultiInstance(items, needed, "enough" in task.settings)


@harmless
def _needed_among(count: int, bound: float) -> int:
    """Returns how many of `count` copies must succeed. A whole `bound` is a count, and a real one is a share."""
    needed = math.ceil(bound * count - 1e-9) if type(bound) is float else int(bound)
    if needed > count:
        raise FaultError(Fault("not_enough", f"{needed} copies must succeed, and there are only {count} items"))
    return needed


@inline
def _make_copy(kernel: KernelState, parent: Activation, copies: MultiInstance, index: int, item: Value) -> None:
    task = parent.task
    shared = parent.scope.local
    assert task.each
    named = {task.each.variable: item}
    try:
        inputs = named | _inputs_of_copy(task, parent.scope.with_local(named), shared)
    except FaultError as error:
        copy = _new_copy(kernel, parent, copies, index, parent.scope.with_local(named))
        admission.arrive_and_fail(kernel, copy, named, error.fault)
        return
    scope = parent.scope.with_local(inputs)
    copy = _new_copy(kernel, parent, copies, index, scope)
    # What all copies share is journalled once, with the parent.
    admission.arrive(kernel, copy, _own_part(inputs, shared) if kernel.recorder.takes_notes else NOTHING)
    if not task.starts_quietly:
        admission.admit(kernel, copy, scope)


@inline
def _inputs_of_copy(task: CompiledTask, scope: Scope, shared: Values) -> Values:
    """Evaluates the inputs that depend on the item in the scope, unless a rule has given them for all copies."""
    inputs = shared.copy()
    for declared in task.inputs:
        if declared.is_per_copy and declared.name not in shared:
            assert task.each
            is_item = declared.name == task.each.variable and declared.value is None
            admission.evaluate_input(declared, scope, scope.local if is_item else NOTHING, inputs)
    return inputs


@inline
def _new_copy(kernel: KernelState, parent: Activation, copies: MultiInstance, index: int, scope: Scope) -> Activation:
    copy = admission.new_activation(kernel, parent.task, scope)
    copy.for_each_parent = parent
    copy.index = index
    copies.live[index] = copy
    return copy


def _own_part(inputs: Values, shared: Values) -> Values:
    return {name: value for name, value in inputs.items() if name not in shared}


@inline
def follow(kernel: KernelState, copy: Activation, state: str, outputs: Values) -> None:
    """Updates the parent after one of its copies has entered a state."""
    assert copy.for_each_parent
    parent = with_facts_of(copy.for_each_parent, copy)
    copies = parent.copies
    states = copy.task.states
    if copies is None or parent.status == ActivationStatus.ENDED:
        return
    phase = states.phases[state]
    if phase in Phase.FINAL:
        del copies.live[copy.index]
    if phase == Phase.FAILED:
        copies.failed[copy.index] = copy
        for passed in copies.passed.values():
            passed.pop(copy.index, None)
        if len(copies.items) - len(copies.failed) < copies.needed and parent.fault is None and copy.fault:
            parent.fault = _fault_for_item(kernel, copy.fault, copies, copy.index)
            parent.requested_state = state
            if not (kernel.options and kernel.options.keeps_going):
                lifecycle.hold(kernel, parent)
    elif phase == Phase.SUCCEEDED:
        copies.passed.setdefault(states.success[0], {})[copy.index] = outputs
        parent.requested_state = parent.requested_state if parent.fault else state
    elif phase == Phase.CANCELLED and kernel.options and kernel.options.until and not parent.fault:
        if not copies.live:  # each copy was run only in part
            lifecycle.cancel(kernel, parent)
        return
    elif not parent.has_started:
        parent.has_started = True
        lifecycle.enter(kernel, parent, state)
    elif state not in states.onward[states.initial]:
        copies.passed.setdefault(state, {})[copy.index] = outputs
    if parent.fault:
        _fail_when_copies_rest(kernel, parent, copies)
    else:
        _advance_parent(kernel, parent, copies)


def _fault_for_item(kernel: KernelState, fault: Fault, copies: MultiInstance, index: int) -> Fault:
    item = copies.items[index]
    shown = show(item, 200)
    if type(item) is dict and kernel.edition >= editions.RECORDS_GO_BY_NAME:
        name = name_of_copy(copies, index)
        shown = shown if name == str(index) else name
    return replace(fault, message=f"{fault.message} (for the item {shown})")


@steps.PASS_THROUGH.define
def pass_through(kernel: KernelState, parent: Activation) -> None:
    """Takes a parent that has no copies to run along the first path to success."""
    states = parent.task.states
    parent.has_started = True
    parent.outputs = {name: [] for name in (*parent.task.outputs, "items", "failed_items")}
    state = next(iter(states.onward[parent.state]), states.success[0])
    while state not in states.success:
        lifecycle.enter(kernel, parent, state)
        state = next(iter(states.onward[state]), states.success[0])
    _mark_enough(kernel, parent, {})
    lifecycle.end(kernel, parent, state)


def end_with_enough(kernel: KernelState, parent: Activation) -> None:
    """Ends a parent with the copies that have succeeded and cancels the rest, since a rule has enabled `enough`."""
    copies = parent.copies
    if copies is None or parent.fault or lifecycle.is_committed(parent):
        return
    succeeded = copies.passed.get(parent.task.states.success[0], {})
    if "at least" in parent.task.settings and len(succeeded) < copies.needed:
        message = f"at least {copies.needed} of its copies must succeed, and a rule ended it when {len(succeeded)} had"
        lifecycle.fail(kernel, parent, Fault("not_enough", message))
        lifecycle.cancel_inside(kernel, parent)
    else:
        _succeed(kernel, parent, copies, succeeded)


def _fail_when_copies_rest(kernel: KernelState, parent: Activation, copies: MultiInstance) -> None:
    """Fails the parent once its running copies have ended, to keep their work, or at once if they may wait for ever."""
    task = parent.task
    waits_for_others = any(operation.kind in ("wait signal", "human") for operation in task.operations.values())
    if kernel.options and kernel.options.keeps_going and not (task.gated or waits_for_others):
        going_on = (ActivationStatus.QUEUED, ActivationStatus.WORKING, ActivationStatus.ENDED)
        if any(copy.status in going_on for copy in copies.live.values()):
            return
    statuses = {copy.status for copy in copies.live.values()}
    may_wait = task.gated or waits_for_others or statuses & {ActivationStatus.LISTENING, ActivationStatus.AT_GATE}
    if may_wait or statuses.isdisjoint((ActivationStatus.WORKING, ActivationStatus.ENDED)):
        lifecycle.end(kernel, parent, parent.requested_state or task.states.failure[0])
        if may_wait:
            lifecycle.cancel_inside(kernel, parent)


@inline
def _advance_parent(kernel: KernelState, parent: Activation, copies: MultiInstance) -> None:
    """Moves the parent into each state that all surviving copies have passed, and ends it when they are done."""
    states = parent.task.states
    surviving = len(copies.items) - len(copies.failed)
    if not parent.task.working_state:
        for state, passed in copies.passed.items():
            if len(passed) == surviving > 0 and state not in states.success and state in states.ahead[parent.state]:
                parent.outputs = _gather(parent, copies, passed)
                lifecycle.enter(kernel, parent, state)
    succeeded = copies.passed.get(states.success[0], {})
    if not copies.live or (copies.stops_early and len(succeeded) >= copies.needed):
        _succeed(kernel, parent, copies, succeeded)
    elif len(succeeded) >= copies.needed:
        _mark_enough(kernel, parent, succeeded)


@inline
def _succeed(kernel: KernelState, parent: Activation, copies: MultiInstance, succeeded: dict[int, Values]) -> None:
    _mark_enough(kernel, parent, succeeded)
    parent.outputs = _gather(parent, copies, succeeded)
    lifecycle.end(kernel, parent, _state_of_success(parent))
    if copies.live or copies.failed:
        lifecycle.cancel_inside(kernel, parent)


@inline
def _state_of_success(parent: Activation) -> str:
    success = parent.task.states.success
    return success[0] if len(success) == 1 else parent.requested_state or success[0]


@inline
def _mark_enough(kernel: KernelState, parent: Activation, succeeded: dict[int, Values]) -> None:
    """Tells the rules of `enough`. The parent stays in its state, so that a `while` on that state still holds."""
    copies = parent.copies
    task = parent.task
    if task.states.marks_enough and ENOUGH in task.leaves and copies and not copies.has_enough:
        copies.has_enough = True
        schedule_first(kernel, steps.ENTERED, (parent, ENOUGH, _gather(parent, copies, succeeded)))
        parent.instance.request_review()


@harmless
def _gather(parent: Activation, copies: MultiInstance, passed: dict[int, Values]) -> Values:
    """Collects the copies' outputs into lists. An output that some copy has not given is left out."""
    order = sorted(passed)
    gathered = {
        "items": [copies.items[index] for index in order],
        "failed_items": [copies.items[index] for index in sorted(copies.failed)] if copies.failed else [],
    }
    for name in parent.task.outputs:
        values = [passed[index][name] for index in order if name in passed[index]]
        if len(values) == len(order):
            gathered[name] = values
    return gathered
