"""`for each`: the whole follows its copies from state to state, and rules see only the whole."""

from dataclasses import replace

from wfexec.kernel import lifecycle
from wfexec.kernel.agenda import Step
from wfexec.kernel.messages import Fault, Phase
from wfexec.kernel.state import Activation, Appointment, Copies, Doing, World
from wfsl.model.structures import ENOUGH
from wfsl.values import Values, show


def follow(world: World, whole: Activation, copy: Activation, state: str, outputs: Values) -> None:
    copies, shape = whole.copies, whole.task.shape
    if copies is None or whole.doing == Doing.ENDED:
        return
    phase = shape.phases[state]
    if phase in Phase.FINAL:
        del copies.live[copy.index]
    if phase == Phase.FAILED:
        copies.failed[copy.index] = copy
        for passed in copies.passed.values():
            passed.pop(copy.index, None)
        if len(copies.items) - len(copies.failed) < copies.needed and whole.fault is None and copy.fault:
            message = f"{copy.fault.message} (for the item {show(copies.items[copy.index], 200)})"
            whole.fault, whole.wanted = replace(copy.fault, message=message), state
            lifecycle.hold(world, whole)
    elif phase == Phase.SUCCEEDED:
        copies.passed.setdefault(shape.success[0], {})[copy.index] = outputs
        whole.wanted = whole.wanted if whole.fault else state
    elif not whole.has_started:
        whole.has_started = True
        lifecycle.enter(world, whole, state)
    elif state not in shape.onward[shape.initial]:
        copies.passed.setdefault(state, {})[copy.index] = outputs
    if whole.fault:
        _fail_when_still(world, whole, copies)
    else:
        _keep_up(world, whole, copies)


def pass_through(world: World, whole: Activation) -> None:
    """With nothing to do, the whole takes the first way to success."""
    shape = whole.task.shape
    whole.has_started = True
    whole.outputs = {name: [] for name in (*whole.task.outputs, "items", "failed_items")}
    state = next(iter(shape.onward[whole.state]), shape.success[0])
    while state not in shape.success:
        lifecycle.enter(world, whole, state)
        state = next(iter(shape.onward[state]), shape.success[0])
    _mark_enough(world, whole, {})
    lifecycle.end(world, whole, state)


def make_do(world: World, whole: Activation) -> None:
    """A rule has enabled `enough`: the whole ends with the copies that have succeeded, and the rest are cancelled."""
    copies = whole.copies
    if copies is None or whole.fault or lifecycle.is_committed(whole):
        return
    succeeded = copies.passed.get(whole.task.shape.success[0], {})
    if "at least" in whole.task.settings and len(succeeded) < copies.needed:
        message = f"at least {copies.needed} of its copies must succeed, and a rule ended it when {len(succeeded)} had"
        lifecycle.fail(world, whole, Fault("not_enough", message))
        lifecycle.cancel_inside(world, whole)
    else:
        _succeed(world, whole, copies, succeeded)


def _fail_when_still(world: World, whole: Activation, copies: Copies) -> None:
    """Running copies may finish, so that their work is not lost, unless they could wait for ever."""
    task = whole.task
    may_wait = task.gated or any(operation.kind in ("wait signal", "human") for operation in task.operations.values())
    may_wait = may_wait or any(copy.doing in (Doing.LISTENING, Doing.AT_GATE) for copy in copies.live.values())
    if may_wait or not any(copy.doing in (Doing.WORKING, Doing.ENDED) for copy in copies.live.values()):
        lifecycle.end(world, whole, whole.wanted or task.shape.failure[0])
        if may_wait:
            lifecycle.cancel_inside(world, whole)


def _keep_up(world: World, whole: Activation, copies: Copies) -> None:
    shape, surviving = whole.task.shape, len(copies.items) - len(copies.failed)
    for state, passed in copies.passed.items():
        if len(passed) == surviving > 0 and state not in shape.success and state in shape.ahead[whole.state]:
            whole.outputs = _gather(whole, copies, passed)
            lifecycle.enter(world, whole, state)
    succeeded = copies.passed.get(shape.success[0], {})
    if not copies.live or (copies.stops_early and len(succeeded) >= copies.needed):
        _succeed(world, whole, copies, succeeded)
    elif len(succeeded) >= copies.needed:
        _mark_enough(world, whole, succeeded)


def _succeed(world: World, whole: Activation, copies: Copies, succeeded: dict[int, Values]) -> None:
    _mark_enough(world, whole, succeeded)
    whole.outputs = _gather(whole, copies, succeeded)
    lifecycle.end(world, whole, whole.wanted or whole.task.shape.success[0])
    lifecycle.cancel_inside(world, whole)


def _mark_enough(world: World, whole: Activation, succeeded: dict[int, Values]) -> None:
    """The whole stays in its state, so that a `while` on that still holds."""
    copies, task = whole.copies, whole.task
    if copies and not copies.has_enough and task.shape.marks_enough and ENOUGH in task.leaves:
        copies.has_enough = True
        world.entries.append(Appointment(Step.ENTERED, (whole, ENOUGH, _gather(whole, copies, succeeded))))
        whole.instance.request_review()


def _gather(whole: Activation, copies: Copies, passed: dict[int, Values]) -> Values:
    order = sorted(passed)
    given = [name for name in whole.task.outputs if all(name in outputs for outputs in passed.values())]
    return {
        "items": [copies.items[index] for index in order],
        "failed_items": [copies.items[index] for index in sorted(copies.failed)],
        **{name: [passed[index][name] for index in order] for name in given},
    }
