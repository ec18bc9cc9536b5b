"""Carries out the rules that act on work under way: they cancel a task, move it to a state, or stop the instance.

A failure that no rule has handled may be tried again as the same activation. So these rules reach such an activation
too. It keeps the gates that they open, and the first ending that they give it holds. The rules hear of a
cancellation at once, and of any other ending at the retry.
"""

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import CompiledRule, CompiledTarget, CompiledTask
from wfexec.kernel.core import admission, joins, lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.core.tokens import tokens_in
from wfexec.kernel.faults import Fault
from wfexec.kernel.features import delays, for_each, lookahead_joins, suspensions
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Calls
from wfsl.model.structures import CANCELLED, ENOUGH


def enable_state(kernel: KernelState, instance: Instance, task: CompiledTask, target: CompiledTarget) -> None:
    """Lets the oldest unfinished activation of a task enter a state, or fails or cancels it."""
    state = target.state
    is_ending = target.kind == "enough" or state == CANCELLED or state in task.states.failure
    obeys_later = kernel.edition >= editions.RETRIES_OBEY_RULES
    oldest = next(iter(instance.live_by_task.get(task, {}).values()), None)
    for failed in _unhandled_failures(instance, task):
        is_next = not failed.missed_ending and state not in failed.opened_gates
        if is_next and (oldest is None or (obeys_later and failed.id < oldest.id)):
            oldest = failed
    if oldest is None:
        return
    if is_ending:
        end_in(kernel, oldest, state)
    elif obeys_later or oldest.status != ActivationStatus.ENDED:
        open_gate(kernel, oldest, state)


def end_in(kernel: KernelState, activation: Activation, state: str) -> None:
    """Ends an activation as `cancelled`, with `enough` or in a failure state, or notes that for its retry."""
    failure_states = activation.task.states.failure
    if lifecycle.is_committed(activation):
        return
    if activation.status == ActivationStatus.ENDED:
        if not activation.missed_ending:
            _end_failed(kernel, activation, state)
    elif state == CANCELLED:
        lifecycle.cancel(kernel, activation)
    elif activation.entering_state in failure_states or (state == ENOUGH and activation.copies and activation.fault):
        activation.missed_ending = activation.missed_ending or state  # it is about to fail for a fault of its own
        if state == ENOUGH and activation.copies and kernel.edition >= editions.RETRIES_OBEY_RULES:
            # The copies that are still running are too late, and must not count at the retry.
            lifecycle.end(kernel, activation, activation.requested_state or failure_states[0])
            lifecycle.cancel_inside(kernel, activation)
    elif state in failure_states:
        lifecycle.fail(kernel, activation, Fault(state, f"a rule moved it to `{state}`"), state)
        lifecycle.cancel_inside(kernel, activation)
    else:
        for_each.end_with_enough(kernel, activation)


def _end_failed(kernel: KernelState, failed: Activation, state: str) -> None:
    """Notes the ending of a failed activation. The rules hear of a cancellation at once, since that needs no retry."""
    instance = failed.instance
    failed.missed_ending = state
    suspensions.suspend_inside(kernel, failed)
    may_go_on = instance.fault and not instance.cannot_retry and kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK
    if state == CANCELLED and may_go_on and failed in instance.failed:
        uncount_failure(failed)
        failed.outputs = NOTHING
        if failed.task in instance.latest:
            instance.latest[failed.task] = CANCELLED
        lifecycle.set_state(kernel, failed, CANCELLED)
        lifecycle.announce_state(kernel, failed, CANCELLED)
        lifecycle.discard(kernel, failed)


def uncount_failure(failed: Activation) -> None:
    """Takes a failure out of what `runs` counts, since its activation will end in another way."""
    key = (failed.task.name, failed.state)
    if failed.for_each_parent is None and key in failed.instance.runs:
        failed.instance.runs[key] -= 1


def _unhandled_failures(instance: Instance, task: CompiledTask) -> list[Activation]:
    """Returns a task's failed activations that no rule has handled, including those whose tokens wait at a join."""
    found = [one for one in instance.failed if one.task is task]
    if instance.gates:
        rules = (leaf.rule for state in task.states.failure for leaf in task.leaves.get(state, ()))
        gates = (instance.gates[join] for rule in rules for join in rule.joins if join in instance.gates)
        trees = (tree for gate in gates for inbox in gate.inboxes.values() for tree in inbox)
        failures = (token.failure for tree in trees for token in tokens_in(tree) if token.failure)
        found += (one.activation for one in failures if one.claims > 0 and one.activation.task is task)
    return found


def cancel(
    kernel: KernelState, instance: Instance, task: CompiledTask, calls: Calls, by_rule: CompiledRule | None
) -> None:
    """Cancels a task's activations and delays, and clears the gates that lead only to tasks cancelled with it."""
    was_live = task in instance.live_by_task
    for activation in list(instance.live_by_task.get(task, {}).values()):
        lifecycle.cancel(kernel, activation)
    for activation in _unhandled_failures(instance, task):
        end_in(kernel, activation, CANCELLED)
    for delay in list(instance.delays.values()):
        delay.calls = [call for call in delay.calls if call[0].task is not task or call[0].kind == "cancel"]
        if not delay.calls:
            delays.drop_delay(kernel, delay)
    together = {target.task for target, _ in calls}
    for rule in task.targeted_by:
        if all(target.task in together for branch in rule.branches for target in branch.targets):
            joins.clear(instance, rule)
    if by_rule and by_rule.joins and kernel.edition >= editions.CANCELLED_STRAGGLERS_HAVE_COME:
        lookahead_joins.excuse_cancelled_stragglers(instance, by_rule, task, was_live)
    instance.request_review()


def stop(kernel: KernelState, instance: Instance) -> None:
    instance.is_stopping = True
    for activation in instance.activations():
        lifecycle.cancel(kernel, activation)
    for activation in instance.failed:
        end_in(kernel, activation, CANCELLED)
    delays.drop_delays(kernel, instance.delays)


def open_gate(kernel: KernelState, activation: Activation, state: str) -> None:
    if state not in activation.opened_gates:
        activation.opened_gates += (state,)
    if activation.status == ActivationStatus.ENDED:
        return
    for waiting in list(activation.copies.live.values()) if activation.copies else (activation,):
        if waiting.status == ActivationStatus.AT_GATE and waiting.has_started:
            waiting.set_status(ActivationStatus.WORKING)
            waiting.pending = schedule(kernel, steps.WORK if waiting.attempt else steps.PROCEED, waiting)
        elif waiting.status == ActivationStatus.AT_GATE:
            admission.restart(kernel, waiting)
