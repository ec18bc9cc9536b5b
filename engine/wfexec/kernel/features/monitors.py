"""Runs monitors, which poll a condition at intervals and take their steps when it holds.

Monitors never keep a run going, so their times are kept apart from the kernel's timers.
"""

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledMonitor
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.expressions.compiler import Absent
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import alerts, planners, system_metrics
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.repairs import MonitorState
from wfsl.values import BadValue, Values, size_of

_SHORTEST_PERIOD = 0.01  # seconds


def start(kernel: KernelState) -> None:
    """Starts the policy's monitors, after a case has begun or the policy has changed. Those that stay keep readings."""
    if case := next(iter(kernel.cases.values()), None):
        assert case.main
        declared = kernel.policy.monitors_of(case.main.flow.name)
        for name in [name for name in kernel.monitor_states if name not in declared]:
            _stop(kernel, kernel.monitor_states.pop(name))
        for name in declared:
            monitor = kernel.monitor_states.setdefault(name, MonitorState(kernel.now))
            monitor.due = None if monitor.activation else kernel.now
        poll_if_due(kernel)


def stop_in(kernel: KernelState, case: Case) -> None:
    for monitor in kernel.monitor_states.values():
        if monitor.activation and monitor.activation.instance.case is case:
            _stop(kernel, monitor)


def next_poll_time(kernel: KernelState) -> float | None:
    dues = [monitor.due for monitor in kernel.monitor_states.values() if monitor.due is not None]
    return min(dues) if dues and kernel.cases else None


def poll_if_due(kernel: KernelState) -> bool:
    """Schedules a poll of each monitor that is due, and tells whether there was any."""
    if not kernel.cases or kernel.serial_before_absence is not None:  # a monitor can only read the present
        return False
    due = [name for name, state in kernel.monitor_states.items() if state.due is not None and state.due <= kernel.now]
    for name in due:
        case = next(iter(kernel.cases.values()))
        flow = kernel.policy.monitors[name]
        monitor = kernel.monitor_states[name]
        assert flow.sole_task and case.main
        # No rule or count knows of this activation. It exists so that what the monitor runs can return to it.
        around = Instance(kernel, flow, case, None, {}, [0] * len(ActivationStatus), is_closed=True)
        scope = Scope(case.main, NOTHING)
        monitor.activation = Activation(
            kernel.next_serial(), flow.sole_task, around, scope, "executing", NOTHING, ActivationStatus.ENDED
        )
        monitor.activation.pending = schedule(kernel, steps.POLL, monitor.activation)
        monitor.due = None
        monitor.policy = kernel.policy
        monitor.position = 0
    return bool(due)


@steps.POLL.define
@system_metrics.may_read_metrics(steps.POLL)
def poll(kernel: KernelState, activation: Activation) -> None:
    """Tests a monitor's condition, and begins its steps if that holds."""
    monitor, compiled = _monitor_of(kernel, activation)
    try:
        holds = compiled.condition is None or compiled.condition(_scope(kernel, activation))
    except FaultError as error:
        _warn_of_error(kernel, activation, error)
        holds = False
    _update_readings(activation, monitor, {"active": holds})
    if holds:
        alerts.notify(kernel, alerts.MONITOR, activation.task.name)
        activation.pending = schedule(kernel, steps.ACT, activation)
    else:
        _schedule_next_poll(kernel, activation)


@steps.ACT.define
@system_metrics.may_read_metrics(steps.ACT)
def act(kernel: KernelState, activation: Activation) -> None:
    """Takes a monitor's next step."""
    monitor, compiled = _monitor_of(kernel, activation)
    if monitor.position == len(compiled.steps):
        _schedule_next_poll(kernel, activation)
        return
    step = compiled.steps[monitor.position]
    scope = _scope(kernel, activation)
    try:
        values = {name: evaluate(scope) for name, evaluate in step.assignments}
        size_of(values)
        seconds = step.value(scope) if step.value else 0
    except (FaultError, BadValue) as error:
        cause = error if isinstance(error, FaultError) else FaultError(Fault("expression", str(error)))
        _warn_of_error(kernel, activation, cause)
        _schedule_next_poll(kernel, activation)
        return
    monitor.position += 1
    if step.kind == "set":
        _update_readings(activation, monitor, values)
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
    """Takes the result of a task that a monitor has run."""
    activation, result = subject
    lifecycle.cancel_inside(kernel, activation)
    if isinstance(result, Fault):
        _warn_of_error(kernel, activation, FaultError(result))
        _schedule_next_poll(kernel, activation)
    else:
        _update_readings(activation, _monitor_of(kernel, activation)[0], result)
        activation.pending = schedule(kernel, steps.ACT, activation)


def _monitor_of(kernel: KernelState, activation: Activation) -> tuple[MonitorState, CompiledMonitor]:
    monitor = kernel.monitor_states[activation.task.name]
    assert monitor.policy
    return monitor, monitor.policy.monitors_of(activation.scope.instance.flow.name)[activation.task.name]


def _scope(kernel: KernelState, activation: Activation) -> Scope:
    return activation.scope.with_local(planners.readings(kernel))


def _update_readings(activation: Activation, monitor: MonitorState, readings: Values) -> None:
    if changed := {name: value for name, value in readings.items() if monitor.readings.get(name, ...) != value}:
        monitor.readings = monitor.readings | changed
        activation.record("monitor", {"readings": changed})


def _warn_of_error(kernel: KernelState, activation: Activation, error: FaultError) -> None:
    """Warns of an error in a monitor, which never fails the run. A reading that is not there yet is no error."""
    if not isinstance(error, Absent):
        kernel.warn_once(f"the monitor `{activation.task.name}` went wrong: {error.fault.message}")


def _schedule_next_poll(kernel: KernelState, activation: Activation) -> None:
    monitor, compiled = _monitor_of(kernel, activation)
    monitor.activation = None
    try:
        monitor.due = kernel.now + max(_SHORTEST_PERIOD, compiled.period(_scope(kernel, activation)) / kernel.speed)
    except FaultError as error:
        kernel.warn_once(f"the monitor `{activation.task.name}` has stopped: {error.fault.message}")


def _stop(kernel: KernelState, monitor: MonitorState) -> None:
    if activation := monitor.activation:
        lifecycle.interrupt(kernel, activation)
        lifecycle.cancel_inside(kernel, activation)
        monitor.activation = None
        monitor.due = kernel.now
