"""Work on a group moves when its site is lost. That is no fault of the task's, so no planner is asked."""

from wfexec.kernel import alerts, attempts, placing, resuming
from wfexec.kernel.messages import Event, Faulted, Halt, Health
from wfexec.kernel.state import World

_MOST_STRANDINGS = 3  # past these, the work itself may be what brings its machines down


def take_health(world: World, news: Health) -> None:
    if news.is_up == (news.site not in world.down):
        return
    if news.is_up:
        del world.down[news.site]
    else:
        world.down[news.site] = None
        alerts.sound(world, alerts.SITE, news.site)
    data = {"site": news.site, "is_up": news.is_up, "reason": news.reason}
    world.events.append(Event(world.now, "site", data=data))
    placing.reseat(world)
    for attempt in [one for one in world.attempts.values() if one.launch.site in world.down]:
        activation = None if attempt.verdict else attempt.activation
        if activation and placing.has_refuge(world, activation) and not resuming.is_past_return(activation):
            world.effects.append(Halt(attempt.launch.key))
            resuming.leave_behind(world, attempt, f"the site `{attempt.launch.site}` is down")


def take_stranded(world: World, report: Faulted) -> None:
    attempt = world.attempts.get(report.key)
    activation = attempt.activation if attempt and not attempt.verdict else None
    if (
        attempt
        and activation
        and placing.place_of(world, activation) in world.policy.groups
        and activation.strandings < _MOST_STRANDINGS
    ):
        activation.strandings += 1
        resuming.repeat(world, attempt, report.fault.message)
    else:
        attempts.reported(world, report)
