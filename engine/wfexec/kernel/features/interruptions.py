"""Stops work that is only a timer, such as a stand-in's, and lets it go on later with the time that it had left.

Pre-emption and a handover send the work back to the queue. A breakdown leaves it where it is, until the
repair or until one of those two takes it from there.
"""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.core import resources
from wfexec.kernel.core.agenda import cancel_step, schedule_at, schedule_first, schedule_timer_of
from wfexec.kernel.faults import FaultError
from wfexec.kernel.features import requests, setups
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.queue_rules import BrokenUnit, Interruption
from wfexec.kernel.state.resources import Demands, Pool, WaitQueue

_ENDS_OF_WORK = (steps.STOOD_IN.name, steps.CONCLUDE.name)


def team_of(holder: Activation) -> list[Activation]:
    """Returns all whose work depends on what this activation holds."""
    return holder.batch.members if holder.batch else [holder]


def end_of_work(holder: Activation) -> float | None:
    """Returns when a holder's work will be over, or None if that is not a matter of timers which can be stopped."""
    timers = [member.pending for member in team_of(holder)]
    ends = [
        one.time
        for one in timers
        if one and one.time is not None and one.subject is not None and one.step.name in _ENDS_OF_WORK
    ]
    return max(ends) if len(ends) == len(timers) else None


def units_held(holder: Activation, pool: Pool) -> int:
    return sum(amount for held, amount in holder.holds if held is pool)


def victims_for(kernel: KernelState, activation: Activation, queue: WaitQueue) -> list[Activation] | None:
    """Returns the lesser work to interrupt so that an activation can start, or None if no choice would be enough.

    The list is empty if enough comes free in this instant anyway.
    """
    victims: list[Activation] = []
    is_worth_waiting = False
    for pool, amount in queue.demands:
        short = amount - pool.free - sum(units_held(victim, pool) for victim in victims)
        finishing, candidates = _interruptible(kernel, pool) if short > 0 else (0, [])
        is_worth_waiting = is_worth_waiting or finishing > 0
        for holder in candidates:
            if short > finishing and _priority_of(holder) < activation.priority and holder not in victims:
                victims.append(holder)
                short -= units_held(holder, pool)
        if short > finishing:
            return None
    return [] if is_worth_waiting else victims


def hand_over(kernel: KernelState, pool: Pool) -> None:
    """Sends work back to the queue until no more units are in use than are on duty."""
    if pool.free >= 0:
        return
    finishing, candidates = _interruptible(kernel, pool)
    cause = f"a shift of `{pool.name}` ended"
    for holder in candidates:
        if pool.free + finishing < 0:
            send_back_to_queue(kernel, holder, cause)
    # Work that is paused on a broken unit holds none, and yet would keep that unit on overtime.
    while pool.broken_at_work and len(pool.broken_at_work) > pool.free + finishing + pool.down:
        send_back_to_queue(kernel, team_of(pool.broken_at_work[-1].paused[0])[0], cause)
    has_unstoppable = any(not holder.interruption and end_of_work(holder) is None for holder in pool.holders)
    if pool.free + finishing < 0 and (has_unstoppable or pool.kept):
        warn_of_unstoppable(kernel, pool, "hand over")


def warn_of_unstoppable(kernel: KernelState, pool: Pool, verb: str) -> None:
    kernel.warn_once(
        f"`{pool.name}` could not {verb} in the midst of some work, since a case kept or blocked it, or it was held "
        "by a task that has no time of its own, such as a compound task"
    )


def _interruptible(kernel: KernelState, pool: Pool) -> tuple[int, list[Activation]]:
    """Returns how many units come free in this instant, and the other holders that can be stopped.

    Those come in the order in which they give way: the lowest priority first. Of equals, work that a breakdown has
    paused comes first, since it loses least, and then the latest to be served.
    """
    finishing = 0
    candidates = []
    for holder in reversed(pool.holders):
        end = end_of_work(holder)
        if end is not None and end <= kernel.now:
            finishing += units_held(holder, pool)
        elif (end is not None or holder.interruption) and units_held(holder, pool):
            candidates.append(holder)
    return finishing, sorted(candidates, key=lambda holder: (_priority_of(holder), not holder.interruption))


def _priority_of(holder: Activation) -> float:
    return max(member.priority for member in team_of(holder))


def send_back_to_queue(kernel: KernelState, holder: Activation, cause: str) -> None:
    """Stops a holder's work, frees all that it `needs`, and lets it queue again at the place that it first had."""
    pause(kernel, holder, cause, is_queued=True)
    own_limit = holder.instance.pools.get(holder.task)
    freed = tuple(held for held in holder.holds if held[0] is not own_limit)
    holder.holds = tuple(held for held in holder.holds if held[0] is own_limit)
    for pool, _ in freed:
        pool.holders.pop(holder, None)
    resources.give_back(kernel, freed)
    if holder.batch:
        holder.batch.is_queued_again = True
    requests.join(kernel, holder, requests.queues_of(kernel, holder))


def pause(kernel: KernelState, holder: Activation, cause: str, is_queued: bool = False) -> None:
    """Stops the timers of a holder's work. If a breakdown has stopped them already, this takes the place of that."""
    for member in team_of(holder):
        work, timeout, delay = member.pending, member.alarm, 0.0
        if earlier := member.interruption:
            work, timeout, delay = earlier.work, earlier.timeout, kernel.now - earlier.since
            end(kernel, member)
        assert work
        timeout = _put_off(timeout, delay) if timeout else None
        member.interruption = Interruption(kernel.now, _put_off(work, delay), timeout, is_queued)
        cancel_step(kernel, member.pending)
        cancel_step(kernel, member.alarm)
        member.pending = member.alarm = None
        kernel.recorder.interrupted(kernel, member, cause)


def _put_off(timer: ScheduledStep, delay: float) -> ScheduledStep:
    return replace(timer, time=None if timer.time is None else timer.time + delay)


def resume_with(kernel: KernelState, holder: Activation, regained: Demands) -> None:
    """Lets interrupted work go on with the units that it has got back, which may need to be set up again."""
    for pool, amount in regained:
        kernel.recorder.taken_again(kernel, pool, amount)
    if holder.batch:
        holder.batch.is_queued_again = False
    try:
        setup_time = setups.set_up(holder) if holder.task.setup and holder.uses_stand_in else 0.0
    except FaultError as error:
        for member in team_of(holder):
            end(kernel, member)
            member.pending = schedule_first(kernel, member.task.steps.fault, (member, error.fault))
        return
    for member in team_of(holder):
        stopped = member.interruption
        assert stopped and stopped.work.time is not None
        end(kernel, member)
        resumed_at = kernel.after(setup_time)
        time_left = stopped.work.time - stopped.since
        if setup_time and member.time_after_setup is not None:  # What was left of an earlier set-up is void.
            time_left = min(time_left, kernel.scaled(member.time_after_setup))
        ends = resumed_at + time_left
        if stopped.work.subject is member:
            member.pending = schedule_timer_of(kernel, member, ends, stopped.work.step)
            kernel.recorder.stand_in_began(kernel, member, ends)
        else:
            member.pending = schedule_at(kernel, ends, stopped.work.step, stopped.work.subject)
        if (timeout := stopped.timeout) and timeout.time is not None:
            member.alarm = schedule_at(
                kernel, resumed_at + (timeout.time - stopped.since), timeout.step, timeout.subject
            )


def end(kernel: KernelState, activation: Activation) -> None:
    """Ends an interruption, because the work goes on or is given up."""
    assert activation.interruption
    if activation.interruption.broken_units:
        for unit in [unit for pool in kernel.pools.values() for unit in pool.broken_at_work]:
            if activation in unit.paused:
                leave_broken_unit(kernel, activation, unit)
    kernel.recorder.interruption_ended(kernel, activation)
    activation.interruption = None


def leave_broken_unit(kernel: KernelState, activation: Activation, unit: BrokenUnit) -> None:
    """Ends an activation's wait for the repair of one unit."""
    assert activation.interruption
    activation.interruption.broken_units -= 1
    unit.paused.remove(activation)
    if not unit.paused:
        unit.pool.broken_at_work = tuple(other for other in unit.pool.broken_at_work if other is not unit)
        kernel.recorder.paused_on(kernel, unit.pool, -1)
