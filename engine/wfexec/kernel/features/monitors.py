"""Monitors look at the machine and the journal now and then, and act when their condition holds.

They never keep a run going, so their times stand apart from the kernel's timers.
"""

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledMonitor
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.expressions.compiler import Absent
from wfexec.kernel.features import alerts, planners, system_metrics
from wfexec.kernel.messages import Fault, FaultError
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.repairs import MonitorState
from wfsl.values import BadValue, Values, size_of

_SHORTEST_PERIOD = 0.01  # seconds


def start(kernel: KernelState) -> None:
    """After the policy has changed or a case has begun. Readings last as long as their monitor does."""
    if case := next(iter(kernel.cases.values()), None):
        assert case.main
        wanted = kernel.policy.monitors_of(case.main.flow.name)
        for name in [name for name in kernel.monitor_states if name not in wanted]:
            _stop(kernel, kernel.monitor_states.pop(name))
        for name in wanted:
            monitor = kernel.monitor_states.setdefault(name, MonitorState(kernel.now))
            monitor.due = None if monitor.activation else kernel.now
        look_if_due(kernel)


def stop_in(kernel: KernelState, case: Case) -> None:
    for monitor in kernel.monitor_states.values():
        if monitor.activation and monitor.activation.instance.case is case:
            _stop(kernel, monitor)


def next_look(kernel: KernelState) -> float | None:
    dues = [monitor.due for monitor in kernel.monitor_states.values() if monitor.due is not None]
    return min(dues) if dues and kernel.cases else None


def look_if_due(kernel: KernelState) -> bool:
    due = [
        name for name, monitor in kernel.monitor_states.items() if monitor.due is not None and monitor.due <= kernel.now
    ]
    for name in due if kernel.cases else ():
        case, flow, monitor = (
            next(iter(kernel.cases.values())),
            kernel.policy.monitors[name],
            kernel.monitor_states[name],
        )
        assert flow.only and case.main
        # An activation that no rule and no count knows of, so that what the monitor runs has a return address.
        around = Instance(kernel, flow, case, None, {}, [0] * len(ActivationStatus), is_closed=True)
        scope, status = Scope(case.main, NOTHING), ActivationStatus.ENDED
        monitor.activation = Activation(kernel.next_serial(), flow.only, around, scope, "executing", NOTHING, status)
        monitor.activation.pending = schedule(kernel, steps.LOOK, monitor.activation)
        monitor.due, monitor.policy, monitor.position = None, kernel.policy, 0
    return bool(due and kernel.cases)


@steps.LOOK.define
@system_metrics.able_to_ask(steps.LOOK)
def look(kernel: KernelState, activation: Activation) -> None:
    monitor, plan = _in_hand(kernel, activation)
    try:
        holds = plan.condition is None or plan.condition(_scope(kernel, activation))
    except FaultError as error:
        _went_wrong(kernel, activation, error)
        holds = False
    _note(activation, monitor, {"active": holds})
    if holds:
        alerts.sound(kernel, alerts.MONITOR, activation.task.name)
        activation.pending = schedule(kernel, steps.ACT, activation)
    else:
        _rest(kernel, activation)


@steps.ACT.define
@system_metrics.able_to_ask(steps.ACT)
def act(kernel: KernelState, activation: Activation) -> None:
    monitor, plan = _in_hand(kernel, activation)
    if monitor.position == len(plan.steps):
        _rest(kernel, activation)
        return
    step, scope = plan.steps[monitor.position], _scope(kernel, activation)
    try:
        values = {name: evaluate(scope) for name, evaluate in step.assignments}
        size_of(values)
        seconds = step.value(scope) if step.value else 0
    except (FaultError, BadValue) as error:
        _went_wrong(
            kernel, activation, error if isinstance(error, FaultError) else FaultError(Fault("expression", str(error)))
        )
        _rest(kernel, activation)
        return
    monitor.position += 1
    if step.kind == "set":
        _note(activation, monitor, values)
        activation.pending = schedule(kernel, steps.ACT, activation)
        return
    activation.record("monitor", {"step": step.text})
    if step.kind == "wait":
        activation.pending = schedule_at(kernel, kernel.after(seconds), steps.ACT, activation)
    else:
        assert monitor.policy
        subtask = activation, monitor.policy.subtasks[step.target], values, steps.ACTED
        activation.pending = schedule(kernel, steps.START_SUBTASK, subtask)


@steps.ACTED.define
def acted(kernel: KernelState, subject: tuple[Activation, Values | Fault]) -> None:
    activation, result = subject
    lifecycle.cancel_inside(kernel, activation)
    if isinstance(result, Fault):
        _went_wrong(kernel, activation, FaultError(result))
        _rest(kernel, activation)
    else:
        _note(activation, _in_hand(kernel, activation)[0], result)
        activation.pending = schedule(kernel, steps.ACT, activation)


def _in_hand(kernel: KernelState, activation: Activation) -> tuple[MonitorState, CompiledMonitor]:
    monitor = kernel.monitor_states[activation.task.name]
    assert monitor.policy
    return monitor, monitor.policy.monitors_of(activation.scope.instance.flow.name)[activation.task.name]


def _scope(kernel: KernelState, activation: Activation) -> Scope:
    return activation.scope.with_local(planners.readings(kernel))


def _note(activation: Activation, monitor: MonitorState, readings: Values) -> None:
    if changed := {name: value for name, value in readings.items() if monitor.readings.get(name, ...) != value}:
        monitor.readings = monitor.readings | changed
        activation.record("monitor", {"readings": changed})


def _went_wrong(kernel: KernelState, activation: Activation, error: FaultError) -> None:
    """It never fails the run. A reading that has not been taken yet is no mistake."""
    if not isinstance(error, Absent):
        kernel.warn_once(f"the monitor `{activation.task.name}` went wrong: {error.fault.message}")


def _rest(kernel: KernelState, activation: Activation) -> None:
    monitor, plan = _in_hand(kernel, activation)
    monitor.activation = None
    try:
        monitor.due = kernel.now + max(_SHORTEST_PERIOD, plan.period(_scope(kernel, activation)) / kernel.speed)
    except FaultError as error:
        kernel.warn_once(f"the monitor `{activation.task.name}` has stopped: {error.fault.message}")


def _stop(kernel: KernelState, monitor: MonitorState) -> None:
    if activation := monitor.activation:
        lifecycle.interrupt(kernel, activation)
        lifecycle.cancel_inside(kernel, activation)
        monitor.activation, monitor.due = None, kernel.now
