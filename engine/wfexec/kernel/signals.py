"""Signals within a case. Every rule that listens gets a token, and the task that has waited longest takes it too."""

from collections import deque

from wfexec.kernel import alerts
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.messages import Event
from wfexec.kernel.state import Activation, Appointment, Case, Doing, Instance, World
from wfsl.values import Values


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
