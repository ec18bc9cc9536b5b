"""Signals within a case. Every rule that listens gets a token, and the task that has waited longest takes it too."""

from collections import deque

from wfexec.kernel import alerts
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.messages import Event, Signalled
from wfexec.kernel.state import Activation, Appointment, Case, Doing, Instance, World
from wfsl.values import Values, show

_MOST_WARNINGS = 10  # for the signals of one name; the rest are counted


def send(world: World, case: Case, name: str, fields: Values) -> None:
    world.events.append(Event(world.now, "signal", data={"name": name, "fields": fields}))
    alerts.sound(world, alerts.SIGNAL, name, case)
    listeners = case.listeners.get(name, {})
    for instance, leaves in listeners.items():
        world.entries.append(Appointment(Step.HEARD, (instance, leaves, fields)))
    if name in case.waiters:
        _hand_over(world, next(iter(case.waiters[name].values())), name, fields)
    elif not listeners:
        case.mailbox.setdefault(name, deque()).append(fields)


def await_signal(world: World, activation: Activation, name: str) -> None:
    case = activation.instance.case
    if kept := case.mailbox.get(name):
        _hand_over(world, activation, name, kept.popleft())
    else:
        activation.signal = name
        activation.set_doing(Doing.LISTENING)
        case.waiters.setdefault(name, {})[activation.id] = activation


def give_back(world: World, activation: Activation) -> None:
    """It has been stopped in the very moment of taking a signal, as the loser of a race is."""
    if activation.taken:
        (name, fields), activation.taken, case = activation.taken, None, activation.instance.case
        if name in case.waiters:
            _hand_over(world, next(iter(case.waiters[name].values())), name, fields)
        elif name not in case.listeners:
            case.mailbox.setdefault(name, deque()).appendleft(fields)


def _hand_over(world: World, taker: Activation, name: str, fields: Values) -> None:
    stop_waiting(taker)
    taker.set_doing(Doing.WORKING)
    taker.taken, taker.pending = (name, fields), post(world, Step.CONCLUDE, (taker, fields))


def stop_waiting(activation: Activation) -> None:
    if (name := activation.signal) is not None:
        waiters = activation.instance.case.waiters
        del waiters[name][activation.id]
        if not waiters[name]:
            del waiters[name]
        activation.signal = None


def listen(world: World, instance: Instance) -> None:
    for name, named_leaves in instance.signals.items():
        instance.case.listeners.setdefault(name, {})[instance] = named_leaves
        for fields in instance.case.mailbox.pop(name, ()):
            world.entries.append(Appointment(Step.HEARD, (instance, named_leaves, fields)))


def stop_listening(instance: Instance) -> None:
    listeners = instance.case.listeners
    for name in instance.signals:
        del listeners[name][instance]
        if not listeners[name]:
            del listeners[name]


def warn_of_untaken(world: World, case: Case, state: str) -> None:
    """Reports the signals that are still kept when their case ends."""
    if world.ledger:  # a simulation keeps no events
        return
    ending = {"done": "ended", "cancelled": "was cancelled"}.get(state, state)
    for name, kept in case.mailbox.items():
        if not kept or name in overheard(world):
            continue
        for fields in list(kept)[:_MOST_WARNINGS]:
            world.caution(f"the run {ending} before anything took {_in_words(name, fields)}")
        if len(kept) > 1:
            world.caution(f"{len(kept)} signals `{name}` were left in all")


def warn_of_late(world: World, signal: Signalled) -> None:
    """Reports a signal for a case that has ended. `at` lets its sender find the warning."""
    message = f"the run ended before anything took {_in_words(signal.name, signal.fields)}"
    world.events.append(Event(world.now, "warning", data={"message": message, "at": signal.at}))


def overheard(world: World) -> set[str]:
    """The signals on which a composed task switches plans. It leaves them for whoever else may take them."""
    goals = (task.goal for flow in world.flows.values() for task in flow.tasks.values() if task.goal)
    return {branch.signal for goal in goals for branch in goal.branches.values() if branch.signal is not None}


def _in_words(name: str, fields: Values) -> str:
    values = ", ".join(f"{field} = {show(value)}" for field, value in fields.items())
    return f"the signal `{name}` ({values})" if values else f"the signal `{name}`"
