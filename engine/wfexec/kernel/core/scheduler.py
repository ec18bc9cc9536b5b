"""Takes the kernel's steps, in the order that the package's description gives."""

from heapq import heappop

from wfexec.kernel import steps
from wfexec.kernel.core import execution
from wfexec.kernel.core.agenda import next_timer, schedule
from wfexec.kernel.state.kernel_state import KernelState

# A loop of tasks that take no time would never let go, so the agenda rests after this many steps, until the next call.
STEPS_AT_ONCE = 2_000


def run(kernel: KernelState) -> None:
    """Takes steps until none is due, or until it has taken enough for one call."""
    entries, reviews, agenda = kernel.entries, kernel.reviews, kernel.agenda
    budget = STEPS_AT_ONCE
    while budget > -STEPS_AT_ONCE:
        if entries:
            scheduled = entries.popleft()
        elif reviews:
            instance = reviews.popleft()
            instance.flow.steps.review.run(kernel, instance)
            budget -= 1
            continue
        elif agenda and budget > 0:
            scheduled = agenda.popleft()
        elif kernel.reserving and kernel.hooks.lift_lapsed_reservations(kernel):
            continue
        elif kernel.slot_queues and (activation := kernel.hooks.serve_slot(kernel)):
            (execution.work if activation.has_started else execution.start)(kernel, activation)
            continue
        elif (due := next_timer(kernel)) is not None and due <= kernel.horizon:
            scheduled = heappop(kernel.timers)[2]
        elif kernel.monitor_states and not agenda and kernel.hooks.look_if_due(kernel):
            continue
        elif agenda or due is not None or _is_busy(kernel) or not kernel.hooks.break_standstill(kernel):
            return
        else:
            continue
        if (subject := scheduled.subject) is not None:
            scheduled.subject = None
            scheduled.step.run(kernel, subject)
        budget -= 1
    schedule(kernel, steps.SERVE, None)  # it asks for another call, as a slot or a standstill may be all that is left


def _is_busy(kernel: KernelState) -> bool:
    return len(kernel.attempts) > len(kernel.parked) or bool(kernel.open_requests) or kernel.expects_more
