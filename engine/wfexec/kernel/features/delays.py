"""Handles rules that wait with `after` or `at`, and rules that hold only `while` a task is in some state."""

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import CompiledRule, CompiledTask
from wfexec.kernel.core import rules
from wfexec.kernel.core.agenda import cancel_step, schedule_at
from wfexec.kernel.core.tokens import tokens_in
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Calls, Delay, TokenTree


def in_guarding_state(instance: Instance, rule: CompiledRule, tokens: TokenTree) -> Activation | None:
    """Returns an activation in the state that the rule's `while` names: the one that opened the rule, or the oldest."""
    assert rule.only_while
    task, state = rule.only_while
    live = instance.live_by_task.get(task, {})
    opened_it = [live[token.activation] for token in tokens_in(tokens) if token.activation in live]
    guard = next((one for among in (opened_it, live.values()) for one in among if one.state == state), None)
    return _failed_in(instance, task, state) if guard is None and instance.failed else guard


def _failed_in(instance: Instance, task: CompiledTask, state: str) -> Activation | None:
    """Returns an activation that has failed in this state, and so would still be there if it were merely slow."""
    if instance.cannot_retry or instance.kernel.edition < editions.RETRIES_OBEY_RULES:
        return None
    failed = (one for one in instance.failed if one.task is task and not one.missed_ending)
    return next((one for one in failed if one.before_failure and one.before_failure[0] == state), None)


def rests_in_guarding_state(instance: Instance, rule: CompiledRule) -> bool:
    """Tells whether the rule's `while` names the final state in which its task last ended and still is."""
    assert rule.only_while
    task, state = rule.only_while
    return task not in instance.live_by_task and instance.latest.get(task) == state


def drop_resting_guards(kernel: KernelState, instance: Instance, task: CompiledTask) -> None:
    """Drops the delays whose `while` names a task's final state, which the task leaves by being enabled again."""
    for delay in list(instance.delays.values()):
        if delay.rule.only_while == (task, instance.latest.get(task)):
            drop_delay(kernel, delay)


def begin(
    kernel: KernelState, rule: CompiledRule, scope: Scope, calls: Calls, time: float, guard: Activation | None
) -> None:
    instance = scope.instance
    if instance.is_stopping:
        return
    delay = Delay(kernel.next_serial(), rule, scope, calls)
    instance.delays[delay.id] = delay
    if scope.credits:
        kernel.hooks.hold_credits(scope.credits)
    delay.timer = schedule_at(kernel, time, steps.DELAY_OVER, delay)
    kernel.recorder.note_of_instance(kernel, instance, "delay", {"rule": rule.index, "until": time})
    if guard:
        delay.guarded_in = guard.delays = guard.delays or {}
        guard.delays[delay.id] = delay


@steps.DELAY_OVER.define
def delay_over(kernel: KernelState, delay: Delay) -> None:
    drop_delay(kernel, delay)
    rules.carry_out_all(kernel, delay.scope, delay.calls)


def withdraw(kernel: KernelState, activation: Activation) -> None:
    """Drops the delays that lasted only while the activation was in the state that it has left."""
    for delay in list((activation.delays or {}).values()):
        if delay.rule not in activation.withdrawn_rules:
            activation.withdrawn_rules += (delay.rule,)
        drop_delay(kernel, delay)


def takes_back_withdrawal(kernel: KernelState, activation: Activation, rule: CompiledRule) -> bool:
    """Tells whether a retry opens a rule again, as it does once if the rule's delay was withdrawn before it acted."""
    was_withdrawn = rule in activation.withdrawn_rules
    activation.withdrawn_rules = tuple(other for other in activation.withdrawn_rules if other is not rule)
    return was_withdrawn or kernel.edition < editions.GUARDED_RULES_ACT_ONCE


def drop_delays(kernel: KernelState, delays: dict[int, Delay]) -> None:
    for delay in list(delays.values()):
        drop_delay(kernel, delay)


def drop_delay(kernel: KernelState, delay: Delay) -> None:
    instance = delay.scope.instance
    cancel_step(kernel, delay.timer)
    del instance.delays[delay.id]
    if delay.scope.credits:
        kernel.hooks.release_credits(kernel, delay.scope.credits)
    if delay.guarded_in:
        del delay.guarded_in[delay.id]
    instance.request_review()
