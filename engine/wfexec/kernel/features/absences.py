"""Takes a resumed run through the time in which it had no engine.

The new engine reports what has happened meanwhile in its true order, with an `Elapsed` for each instant. The workflow's
clock follows those instants, so a timer that is set on the way counts from when it would have been set.

That ends as soon as the run launches an attempt or asks a person, since neither can be done in the past. The clock then
jumps to the present. The timers that were set on the way keep the time that they had left, or else a deadline could be
over before its work had begun. The remaining news and the older timers still come in their true order.
"""

from heapq import heapify

from wfexec.kernel import editions, steps
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import FindPlan, Input, ReadMetric, Resumed
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep


def before_step(kernel: KernelState, message: Input) -> None:
    """Leaves the clock where the last engine left it if this input resumes a run, until the catching up is over."""
    if type(message) is Resumed:
        has_case = bool(kernel.cases) or (message.retries and kernel.last_failed is not None)
        goes_on = has_case and not kernel.debugger  # a paused run would have stood still anyway
        is_in_past = goes_on and message.edition >= editions.ABSENCES_ARE_RETRACED
        kernel.serial_before_absence = kernel.serial if is_in_past else None
    elif not kernel.is_catching_up:
        kernel.serial_before_absence = None


def after_step(kernel: KernelState, serial_before_absence: int, now: float) -> None:
    """Gives the events of a step in the past the run's time `now`, and moves to the present if the step needs that."""
    for event in kernel.events:
        event.time = now
    has_asked = any(event.kind == "question" for event in kernel.events)
    if has_asked or kernel.debugger or any(isinstance(one, Launch | ReadMetric | FindPlan) for one in kernel.effects):
        _postpone_timers(kernel, serial_before_absence, max(0.0, now - kernel.now))
        kernel.now = max(kernel.now, now)
        kernel.serial_before_absence = None


def _postpone_timers(kernel: KernelState, after_serial: int, seconds: float) -> None:
    for position, (time, serial, timer) in enumerate(kernel.timers):
        if serial > after_serial and timer.subject is not None and not _is_fixed(timer):
            timer.time = time + seconds
            kernel.timers[position] = time + seconds, serial, timer
    heapify(kernel.timers)


def _is_fixed(timer: ScheduledStep) -> bool:
    """Tells whether a timer is for an `at`, or for the timeout of a job that really began in the past."""
    if timer.step is steps.TIME_OUT:
        return timer.subject[0].attempt is not None
    if timer.step is steps.DELAY_OVER:
        target = timer.subject.calls[0][0]
        return any(branch.at_time and target in branch.targets for branch in timer.subject.rule.branches)
    return False
