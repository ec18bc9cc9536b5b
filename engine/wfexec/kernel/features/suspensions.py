"""Suspends what waits in a failed instance when that ends, and reopens the instance to await its retry.

A reopened instance goes on with all that does no work, at the times that were set. That happens while the workflow
around it is still failing, and while a resumed run retraces the time in which it lay failed.
"""

from collections.abc import Iterator

from wfexec.kernel import editions, steps
from wfexec.kernel.core import admission, lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.core.instances import workers
from wfexec.kernel.features import failing_work, signals
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep


def leave_unfinished(kernel: KernelState, ended: Instance) -> None:
    """Frees what the live activations hold at every depth, but leaves them in their states for a later retry."""
    found = [ended]
    for instance in found:
        lifecycle.close(kernel, instance)
        for activation in instance.activations():
            if activation.copies and not activation.copies.live and _is_suspendable(kernel, activation):
                _suspend(kernel, activation)
            for worker in activation.copies.live.values() if activation.copies else (activation,):
                _leave(kernel, worker)
        for activation in workers(instance, *instance.failed):
            if ended.fault:
                kernel.recorder.withdrawn(kernel, activation)
            if activation.child and not activation.child.is_closed:
                found.append(activation.child)


def _leave(kernel: KernelState, activation: Activation) -> None:
    if activation.status == ActivationStatus.QUEUED and kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK:
        lifecycle.hold(kernel, activation)
        lifecycle.cancel_alarm(kernel, activation)
    elif _is_suspendable(kernel, activation):
        _suspend(kernel, activation)
    else:
        lifecycle.interrupt(kernel, activation)
        lifecycle.release(kernel, activation)


def _is_suspendable(kernel: KernelState, activation: Activation) -> bool:
    """Tells whether an activation can go on from exactly where it is, without asking for anything again."""
    if kernel.edition < editions.FAILURES_HOLD_ONLY_WORK:
        return False
    if activation.copies or activation.status == ActivationStatus.WORKING:
        return True
    is_waiting = activation.status in (ActivationStatus.AT_GATE, ActivationStatus.LISTENING)
    return is_waiting and activation.question is None and not failing_work.does_work(kernel, activation.task)


def _suspend(kernel: KernelState, activation: Activation) -> None:
    signal = activation.taken_signal[0] if activation.taken_signal else activation.signal
    pending = ScheduledStep(steps.AWAIT_SIGNAL, (activation, signal)) if signal is not None else activation.pending
    activation.suspended = _copy_of(pending), _copy_of(activation.alarm)
    lifecycle.interrupt(kernel, activation)


def _copy_of(scheduled: ScheduledStep | None) -> ScheduledStep | None:
    if scheduled is None or scheduled.subject is None:
        return None
    return ScheduledStep(scheduled.step, scheduled.subject, scheduled.time)


@steps.AWAIT_SIGNAL.define
def await_signal_again(kernel: KernelState, subject: tuple[Activation, str]) -> None:
    signals.await_signal(kernel, *subject)


def reopen_inside(kernel: KernelState, failed: Activation) -> None:
    """Reopens the workflows inside an activation whose failure no rule has handled."""
    if kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK:
        for child in _failed_children(failed):
            reopen(kernel, child)


def suspend_inside(kernel: KernelState, failed: Activation) -> None:
    """Suspends the workflows inside a failed activation again, since a rule has ended it."""
    for worker in _copies_or_itself(failed):
        if worker.child and not worker.child.is_closed:
            leave_unfinished(kernel, worker.child)


def reopen(kernel: KernelState, failed: Instance) -> None:
    """Lets a failed instance and those inside it go on with all that does no work, until they are retried."""
    found = [failed]
    for instance in found:
        instance.awaits_retry = True
        open_rules(kernel, instance)
        instance.request_review()
        for activation in instance.activations():
            copies = activation.copies.live.values() if activation.copies else ()
            for one in (activation, *copies):
                if one.suspended and one.child and not _has_step(one):
                    found.append(one.child)
                _go_on(kernel, one)
        for activation in instance.failed:
            found += _failed_children(activation)


def open_rules(kernel: KernelState, instance: Instance) -> None:
    """Lets a closed instance hear signals again, and sets the timers of its delays."""
    if instance.outermost and instance.is_closed:
        instance.outermost.recursive_count += 1
    instance.is_closed = False
    signals.listen(kernel, instance)
    for delay in instance.delays.values():
        assert delay.timer and delay.timer.time is not None
        delay.timer = schedule_at(kernel, delay.timer.time, steps.DELAY_OVER, delay)


def _has_step(activation: Activation) -> bool:
    """Tells whether a suspended activation has a step to take. A compound one then has the result of its workflow."""
    return bool(activation.suspended and activation.suspended[0])


def _go_on(kernel: KernelState, activation: Activation) -> None:
    if activation.suspended:
        pending, alarm = activation.suspended
        activation.suspended = None
        activation.pending = _schedule_again(kernel, pending)
        activation.alarm = _schedule_again(kernel, alarm)
    elif activation.status == ActivationStatus.HELD and not activation.has_started:
        if not failing_work.does_work(kernel, activation.task):
            activation.next_stage = 0
            admission.restart(kernel, activation)
    elif activation.status == ActivationStatus.AT_GATE and activation.has_started:
        # It has given back its resources, so an opening gate must not move it on.
        activation.resume_step = activation.resume_step or steps.PROCEED
        activation.set_status(ActivationStatus.HELD)


def _schedule_again(kernel: KernelState, scheduled: ScheduledStep | None) -> ScheduledStep | None:
    if scheduled is None:
        return None
    if scheduled.time is None:
        return schedule(kernel, scheduled.step, scheduled.subject)
    return schedule_at(kernel, scheduled.time, scheduled.step, scheduled.subject)


def _failed_children(failed: Activation) -> Iterator[Instance]:
    """Yields the closed workflows inside a failed activation that its retry would carry on."""
    for worker in _copies_or_itself(failed):
        child = worker.child
        is_ended_by_rule = failed.missed_ending or worker.status != ActivationStatus.ENDED
        is_plain = child and not (child.composition or child.returns_to or child.cannot_retry)
        if child and child.is_closed and child.fault and is_plain and not is_ended_by_rule:
            yield child


def _copies_or_itself(failed: Activation) -> list[Activation]:
    return [*failed.copies.failed.values()] if failed.copies else [failed]
