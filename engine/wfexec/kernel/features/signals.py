"""Delivers signals within a case. Every rule that listens gets a token, and the longest-waiting task takes it too."""

from collections import deque

from wfexec.kernel import steps
from wfexec.kernel.compiled import Leaf
from wfexec.kernel.core import joins, rules
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.features import alerts
from wfexec.kernel.messages import Event, Signalled
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.tokens import Token
from wfsl.values import Values, show

_MOST_WARNINGS = 10  # for the signals of one name; the rest are counted


def send(kernel: KernelState, case: Case, name: str, fields: Values) -> None:
    kernel.recorder.signal_sent(kernel, name, fields)
    alerts.notify(kernel, alerts.SIGNAL, name, case)
    listeners = case.listeners.get(name, {})
    for instance, leaves in listeners.items():
        kernel.entries.append(ScheduledStep(steps.HEARD, (instance, leaves, fields)))
    if name in case.waiters:
        _hand_over(kernel, next(iter(case.waiters[name].values())), name, fields)
    elif not listeners:
        case.mailbox.setdefault(name, deque()).append(fields)


def await_signal(kernel: KernelState, activation: Activation, name: str) -> None:
    if kept := activation.instance.case.mailbox.get(name):
        _hand_over(kernel, activation, name, kept.popleft())
    else:
        activation.signal = name
        activation.set_status(ActivationStatus.LISTENING)
        activation.instance.case.waiters.setdefault(name, {})[activation.id] = activation


def give_back(kernel: KernelState, activation: Activation) -> None:
    """Returns the signal of an activation that was stopped just as it took it, as the loser of a race is."""
    if activation.taken_signal:
        name, fields = activation.taken_signal
        activation.taken_signal = None
        case = activation.instance.case
        if name in case.waiters:
            _hand_over(kernel, next(iter(case.waiters[name].values())), name, fields)
        elif name not in case.listeners:
            case.mailbox.setdefault(name, deque()).appendleft(fields)


def _hand_over(kernel: KernelState, taker: Activation, name: str, fields: Values) -> None:
    stop_waiting(taker)
    taker.set_status(ActivationStatus.WORKING)
    taker.taken_signal = name, fields
    taker.pending = schedule(kernel, steps.CONCLUDE, (taker, fields))


def stop_waiting(activation: Activation) -> None:
    if (name := activation.signal) is not None:
        waiters = activation.instance.case.waiters
        del waiters[name][activation.id]
        if not waiters[name]:
            del waiters[name]
        activation.signal = None


def listen(kernel: KernelState, instance: Instance) -> None:
    for name, named_leaves in (instance.signals or {}).items():
        instance.case.listeners.setdefault(name, {})[instance] = named_leaves
        for fields in instance.case.mailbox.pop(name, ()):
            kernel.entries.append(ScheduledStep(steps.HEARD, (instance, named_leaves, fields)))


def stop_listening(instance: Instance) -> None:
    listeners = instance.case.listeners
    for name in instance.signals or ():
        del listeners[name][instance]
        if not listeners[name]:
            del listeners[name]


def warn_of_untaken(kernel: KernelState, case: Case, state: str) -> None:
    """Reports the signals that are still kept when their case ends."""
    if kernel.recorder.is_simulated:
        return
    ending = {"done": "ended", "cancelled": "was cancelled"}.get(state, state)
    for name, kept in case.mailbox.items():
        if not kept or name in branch_signals(kernel):
            continue
        untaken = (_in_words(name, fields) for fields in list(kept)[:_MOST_WARNINGS])
        messages = [f"the run {ending} before anything took {signal}" for signal in dict.fromkeys(untaken)]
        if len(kept) > 1:
            messages.append(f"{len(kept)} signals `{name}` were left in all")
        for message in messages:
            data = {"message": message, "until_retry": True} if state == "failed" else {"message": message}
            kernel.events.append(Event(kernel.now, "warning", data=data))


def warn_of_late(kernel: KernelState, signal: Signalled) -> None:
    """Reports a signal for a case that has ended. `at` lets its sender find the warning."""
    message = f"the run ended before anything took {_in_words(signal.name, signal.fields)}"
    kernel.events.append(Event(kernel.now, "warning", data={"message": message, "at": signal.at}))


def branch_signals(kernel: KernelState) -> set[str]:
    """Returns the signals that trigger fallback branches. A branch leaves its signal for others to take."""
    goals = (task.goal for flow in kernel.flows.values() for task in flow.tasks.values() if task.goal)
    return {branch.signal for goal in goals for branch in goal.branches.values() if branch.signal is not None}


def _in_words(name: str, fields: Values) -> str:
    values = ", ".join(f"{field} = {show(value)}" for field, value in fields.items())
    return f"the signal `{name}` ({values})" if values else f"the signal `{name}`"


@steps.HEARD.define
def heard(kernel: KernelState, subject: tuple[Instance, list[Leaf], Values]) -> None:
    instance, leaves, fields = subject
    if not instance.is_closed:
        openings: joins.Openings = []
        joins.place(instance, leaves, Token("signal", 0, fields), openings)
        rules.apply_all(kernel, instance, openings)
        instance.request_review()
