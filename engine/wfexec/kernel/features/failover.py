"""Work on a group moves when its site is lost. That is no fault of the task's, so no planner is asked."""

from wfexec.kernel.features import alerts, attempts, lost_attempts, placement
from wfexec.kernel.messages import Event, Faulted, Health, StopAttempt
from wfexec.kernel.state.kernel_state import KernelState

_MOST_STRANDINGS = 3  # past these, the work itself may be what brings its machines down


def take_health(kernel: KernelState, news: Health) -> None:
    if news.is_up == (news.site not in kernel.down):
        return
    if news.is_up:
        del kernel.down[news.site]
    else:
        kernel.down[news.site] = None
        alerts.sound(kernel, alerts.SITE, news.site)
    data = {"site": news.site, "is_up": news.is_up, "reason": news.reason}
    kernel.events.append(Event(kernel.now, "site", data=data))
    placement.reseat(kernel)
    for attempt in [one for one in kernel.attempts.values() if one.launch.site in kernel.down]:
        activation = None if attempt.verdict else attempt.activation
        if activation and placement.has_refuge(kernel, activation) and not lost_attempts.is_past_return(activation):
            kernel.effects.append(StopAttempt(attempt.launch.key))
            lost_attempts.leave_behind(kernel, attempt, f"the site `{attempt.launch.site}` is down")


def take_stranded(kernel: KernelState, report: Faulted) -> None:
    attempt = kernel.attempts.get(report.key)
    activation = attempt.activation if attempt and not attempt.verdict else None
    if (
        attempt
        and activation
        and placement.place_of(kernel, activation) in kernel.policy.groups
        and activation.strandings < _MOST_STRANDINGS
    ):
        activation.strandings += 1
        lost_attempts.repeat(kernel, attempt, report.fault.message)
    else:
        attempts.reported(kernel, report)
