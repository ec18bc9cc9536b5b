"""The kernel's list of things to do. Steps are named here and taken in `kernel.py`, so that nothing recurses."""

from heapq import heapify, heappop, heappush

from wfexec.kernel.state import Activation, Appointment, World


class Step:
    ENTERED = "entered"
    EMITTED = "emitted"
    HEARD = "heard"
    SERVE = "serve"
    START = "start"
    WORK = "work"
    PROCEED = "proceed"
    CONCLUDE = "conclude"
    FAULT = "fault"
    DESCEND = "descend"
    COMPOSE = "compose"
    DEVISE = "devise"
    STEP_ENDED = "step ended"
    GIVE_WAY = "give way"
    ALERT = "alert"
    PASS_THROUGH = "pass through"
    TIME_OUT = "time out"
    PLAN = "plan"
    FOLLOW = "follow"
    SEND_FOR = "send for"
    ERRAND_OVER = "errand over"
    RESTART = "restart"
    WIND_UP = "wind up"
    REVIVE = "revive"
    ENTER_AGAIN = "enter again"
    SETTLE = "settle"
    LOOK = "look"
    ACT = "act"
    ACTED = "acted"
    STOOD_IN = "stood in"
    RISE = "rise"
    GIVE_UP = "give up"
    DELAY_OVER = "delay over"


def post(world: World, step: str, subject: object) -> Appointment:
    appointment = Appointment(step, subject)
    world.agenda.append(appointment)
    return appointment


def post_first(world: World, step: str, subject: object) -> Appointment:
    """With the state entries, so that a fault which nothing repairs is known before anything else starts."""
    appointment = Appointment(step, subject)
    world.entries.append(appointment)
    return appointment


def post_at(world: World, time: float, step: str, subject: object) -> Appointment:
    appointment = Appointment(step, subject, time)
    world.serial += 1
    heappush(world.timers, (time, world.serial, appointment))
    return appointment


def post_timer_of(world: World, activation: Activation, time: float, step: str) -> Appointment:
    """Those that are due at once go in the order in which their activations were enabled."""
    appointment = Appointment(step, activation, time)
    heappush(world.timers, (time, activation.id, appointment))
    return appointment


def call_off(world: World, appointment: Appointment | None) -> None:
    if appointment is None or appointment.subject is None:
        return
    appointment.subject = None
    if appointment.time is not None:
        world.dead_timers += 1
        if world.dead_timers > 64 + len(world.timers) // 2:
            world.timers = [timer for timer in world.timers if timer[2].subject is not None]
            heapify(world.timers)
            world.dead_timers = 0


def next_timer(world: World) -> float | None:
    timers = world.timers
    while timers and timers[0][2].subject is None:
        heappop(timers)
        world.dead_timers -= 1
    return timers[0][0] if timers else None
