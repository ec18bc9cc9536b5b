"""What takes the place of an operation that touches the world: a time, a chance of a fault, and outputs."""

from wfexec.kernel import attempts, managers, milestones, placing, streams
from wfexec.kernel.agenda import Step, post_at, post_timer_of
from wfexec.kernel.messages import STAND_IN, Fault, Faulty, Launch
from wfexec.kernel.plan import Evaluator, StandInPlan
from wfexec.kernel.state import Activation, Doing, Scope, World
from wfsl.syntax.literals import spell_size
from wfsl.values import Value, Values

_LOAD = "wfexec.operations.loads:bear"


def begin(world: World, activation: Activation, plan: StandInPlan) -> None:
    """May raise `Faulty`."""
    scope = _scope(activation)
    if plan.emits and activation.to_emit is None:
        activation.to_emit = _value(plan.emits, scope)
        activation.buffer = attempts.buffer_of(activation)
    if activation.to_emit and activation.emitted < activation.to_emit and not streams.has_room(activation):
        activation.instance.paused[activation] = None
        activation.set_doing(Doing.AT_GATE)
        return
    if activation.instance.paused:
        activation.instance.paused.pop(activation, None)
    is_load = (plan.burns or plan.holds) and world.stand_ins and world.stand_ins.has_loads
    if is_load and not activation.slot:
        placing.seek_slot(world, activation)
        return
    seconds = _value(plan.takes, scope) if activation.to_emit != 0 else 0
    timeout = attempts.allowance(activation, "timeout", scope)
    if is_load:
        _launch_load(world, activation, plan, seconds, timeout)
        return
    begins = managers.serve(world, world.managers, activation) if world.managers else world.now
    ends = begins + seconds / world.speed
    activation.pending = post_timer_of(world, activation, ends, Step.STOOD_IN)
    if timeout is not None and not activation.alarm:
        activation.alarm = post_at(world, begins + timeout / world.speed, Step.TIME_OUT, (activation, timeout))
    if not world.ledger:
        activation.record("stand-in", {"until": ends})


def outcome(world: World, activation: Activation, plan: StandInPlan) -> Values | None:
    """Its outputs once its time is over, or None if it has more to emit. May raise `Faulty`."""
    scope = _scope(activation)
    if plan.holds and 0 < (memory := attempts.allowance(activation, "memory", scope) or 0) < _value(plan.holds, scope):
        message = f"its stand-in holds more than its `memory` of {spell_size(memory)}"
        raise Faulty(Fault("out_of_memory", message, site=STAND_IN))
    if plan.fails:
        _try_luck(world, plan, scope)
    produced = given_by(plan, scope) if plan.gives and activation.to_emit != 0 else {}
    if activation.to_emit and activation.emitted < activation.to_emit:
        milestones.emit(world, activation, produced)
        if activation.emitted < activation.to_emit:
            return None
    activation.to_emit = None
    return produced


def given_by(plan: StandInPlan, scope: Scope) -> Values:
    scope, produced = scope.with_local(dict(scope.local)), {}
    for name, evaluate, is_readable in plan.gives:
        produced[name] = _value(evaluate, scope)
        if is_readable:
            scope.local[name] = produced[name]
    return produced


def _scope(activation: Activation) -> Scope:
    scope = activation.scope
    return scope.with_local(activation.outputs | scope.local) if activation.outputs else scope


def _value(evaluate: Evaluator | None, scope: Scope) -> Value:
    return evaluate(scope) if evaluate else 0


def _try_luck(world: World, plan: StandInPlan, scope: Scope) -> None:
    """One draw is spent on its faults in turn, so that their chances add up."""
    luck = world.stream(plan.stream).random()
    for chance, kind in plan.fails:
        luck -= _value(chance, scope)
        if luck < 0:
            code = 1 if kind == "exit" else None
            raise Faulty(Fault(kind, "its stand-in failed, as `fails` says", exit_code=code, site=STAND_IN))


def _launch_load(
    world: World, activation: Activation, plan: StandInPlan, seconds: float, timeout: float | None
) -> None:
    """A real attempt, so that it competes for slots, cores and memory."""
    scope, key = _scope(activation), world.keys + 1
    load = {"seconds": seconds / world.speed, "cores": _value(plan.burns, scope), "size": _value(plan.holds, scope)}
    launch = Launch(
        key, activation.address, placing.site_for(activation), "python", _LOAD, activation.instance.flow.folder,
        f"{world.workspace}{key}-{activation.task.name[:40]}", load, {}, timeout=timeout, is_stand_in=True,
        memory=attempts.allowance(activation, "memory", scope) or 0,
    )  # fmt: skip
    attempts.send_off(world, activation, launch, {"stand_in": True})
