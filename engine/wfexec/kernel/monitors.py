"""Monitors look at the machine and the journal now and then, and act when their condition holds.

They never keep a run going, so their times stand apart from the kernel's timers.
"""

from wfexec.kernel import alerts, lifecycle, planners
from wfexec.kernel.agenda import Step, post, post_at
from wfexec.kernel.expressions import Absent
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.plan import MonitorPlan
from wfexec.kernel.state import NOTHING, Activation, Case, Doing, Instance, Scope, Watch, World
from wfsl.values import BadValue, Values, size_of

_SHORTEST_PERIOD = 0.01  # seconds


def take_up(world: World) -> None:
    """After the policy has changed or a case has begun. Readings last as long as their monitor does."""
    if case := next(iter(world.cases.values()), None):
        assert case.main
        wanted = world.policy.monitors_of(case.main.flow.name)
        for name in [name for name in world.watches if name not in wanted]:
            _stop(world, world.watches.pop(name))
        for name in wanted:
            watch = world.watches.setdefault(name, Watch(world.now))
            watch.due = None if watch.activation else world.now
        look_if_due(world)


def leave(world: World, case: Case) -> None:
    for watch in world.watches.values():
        if watch.activation and watch.activation.instance.case is case:
            _stop(world, watch)


def next_look(world: World) -> float | None:
    dues = [watch.due for watch in world.watches.values() if watch.due is not None]
    return min(dues) if dues and world.cases else None


def look_if_due(world: World) -> bool:
    due = [name for name, watch in world.watches.items() if watch.due is not None and watch.due <= world.now]
    for name in due if world.cases else ():
        case, flow, watch = next(iter(world.cases.values())), world.policy.watchers[name], world.watches[name]
        assert flow.only and case.main
        # An activation that no rule and no count knows of, so that what the monitor runs has a return address.
        around = Instance(world, flow, case, None, "", "", 0, {}, [0] * (Doing.ENDED + 1), is_closed=True)
        watch.activation = Activation(world.next_serial(), flow.only, around, Scope(case.main), "executing", NOTHING)
        watch.activation.pending = post(world, Step.LOOK, watch.activation)
        watch.due, watch.policy, watch.position = None, world.policy, 0
    return bool(due and world.cases)


def look(world: World, activation: Activation) -> None:
    watch, plan = _in_hand(world, activation)
    try:
        holds = plan.condition is None or plan.condition(_scope(world, activation))
    except Faulty as faulty:
        _went_wrong(world, activation, faulty)
        holds = False
    _note(activation, watch, {"active": holds})
    if holds:
        alerts.sound(world, alerts.MONITOR, activation.task.name)
        activation.pending = post(world, Step.ACT, activation)
    else:
        _rest(world, activation)


def act(world: World, activation: Activation) -> None:
    watch, plan = _in_hand(world, activation)
    if watch.position == len(plan.steps):
        _rest(world, activation)
        return
    step, scope = plan.steps[watch.position], _scope(world, activation)
    try:
        values = {name: evaluate(scope) for name, evaluate in step.assignments}
        size_of(values)
        seconds = step.value(scope) if step.value else 0
    except (Faulty, BadValue) as error:
        _went_wrong(world, activation, error if isinstance(error, Faulty) else Faulty(Fault("expression", str(error))))
        _rest(world, activation)
        return
    watch.position += 1
    if step.kind == "set":
        _note(activation, watch, values)
        activation.pending = post(world, Step.ACT, activation)
        return
    activation.record("monitor", {"step": step.text})
    if step.kind == "wait":
        activation.pending = post_at(world, world.after(seconds), Step.ACT, activation)
    else:
        assert watch.policy
        errand = activation, watch.policy.errands[step.target], values, Step.ACTED
        activation.pending = post(world, Step.SEND_FOR, errand)


def acted(world: World, subject: tuple[Activation, Values | Fault]) -> None:
    activation, result = subject
    lifecycle.cancel_inside(world, activation)
    if isinstance(result, Fault):
        _went_wrong(world, activation, Faulty(result))
        _rest(world, activation)
    else:
        _note(activation, _in_hand(world, activation)[0], result)
        activation.pending = post(world, Step.ACT, activation)


def _in_hand(world: World, activation: Activation) -> tuple[Watch, MonitorPlan]:
    watch = world.watches[activation.task.name]
    assert watch.policy
    return watch, watch.policy.monitors_of(activation.scope.instance.flow.name)[activation.task.name]


def _scope(world: World, activation: Activation) -> Scope:
    return activation.scope.with_local(planners.readings(world))


def _note(activation: Activation, watch: Watch, readings: Values) -> None:
    if changed := {name: value for name, value in readings.items() if watch.readings.get(name, ...) != value}:
        watch.readings = watch.readings | changed
        activation.record("monitor", {"readings": changed})


def _went_wrong(world: World, activation: Activation, faulty: Faulty) -> None:
    """It never fails the run. A reading that has not been taken yet is no mistake."""
    if not isinstance(faulty, Absent):
        world.caution(f"the monitor `{activation.task.name}` went wrong: {faulty.fault.message}")


def _rest(world: World, activation: Activation) -> None:
    watch, plan = _in_hand(world, activation)
    watch.activation = None
    try:
        watch.due = world.now + max(_SHORTEST_PERIOD, plan.period(_scope(world, activation)) / world.speed)
    except Faulty as faulty:
        world.caution(f"the monitor `{activation.task.name}` has stopped: {faulty.fault.message}")


def _stop(world: World, watch: Watch) -> None:
    if activation := watch.activation:
        lifecycle.interrupt(world, activation)
        lifecycle.cancel_inside(world, activation)
        watch.activation, watch.due = None, world.now
