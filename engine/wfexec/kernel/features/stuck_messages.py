"""Says in words what a gate lacks and what a task waits for."""

from collections.abc import Iterator

from wfexec.kernel.compiled import CompiledRule, CompiledTask, Join
from wfexec.kernel.core import resources
from wfexec.kernel.core.instances import instances_of, workers
from wfexec.kernel.features import lookahead_joins, placement, requests
from wfexec.kernel.features.reservations import Precedence
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import WaitQueue
from wfexec.kernel.state.tokens import GateState
from wfsl.problems import listing
from wfsl.syntax.literals import format_duration

_MOST_REASONS = 10
COULD_STILL_BRING = "could still bring"  # marks a join that waits only because of the tokens at another gate
ADVICE_FOR_HELD_JOIN = (
    "move that join and the branches that it joins into a workflow of their own, "
    "or test with `if runs(…) > 0` in place of the other gate's `and`"
)


def waits_of(case: Case, path: str) -> list[str]:
    """Says in words what the task at a path waits for. The path may include the indices of copies."""
    reasons: dict[str, None] = {}
    for instance in instances_of(case):
        name = path.rpartition("/")[2].partition("[")[0]
        task = instance.flow.tasks.get(name)
        if task is None or path.rpartition("/")[0] not in (instance.prefix[:-1], instance.address[:-1]):
            continue
        own = [activation for activation in workers(instance, *instance.failed) if activation.task is task]
        for activation in own:
            if (not path.endswith("]") or activation.address.endswith(path.rpartition("/")[2])) and (
                why := _waits(activation)
            ):
                reasons[why] = None
        if not own:
            reasons |= dict.fromkeys(_before_enabling(instance, task))
    return list(reasons)[:_MOST_REASONS]


def why_stuck(instance: Instance) -> str:
    """Says in words why an instance can go no further."""
    reasons = [f"`{one.address}` waits for {why}" for one in workers(instance) if (why := _waits(one))]
    half_open = [(join, gate) for join, gate in instance.gates.items() if gate.inboxes]
    reasons += [_half_open(instance, join, gate) + _held_back_by(instance, join) for join, gate in half_open]
    if not reasons:
        endings = [
            rule
            for rule in instance.flow.rules
            if any(target.name in ("end", "stop") for target in rule.source.targets)
        ]
        reasons = [f"`end` waits for {_rule_waits(instance, rule)}" for rule in endings]
    more = [f"and {len(reasons) - _MOST_REASONS} more"] if len(reasons) > _MOST_REASONS else []
    more += [ADVICE_FOR_HELD_JOIN] if any(COULD_STILL_BRING in reason for reason in reasons) else []
    cause = instance.first_failure
    more += [f"before that, `{cause.task}` had failed: {cause.message}"] if cause else []
    return f"`{instance.flow.name}` can go no further: " + "; ".join(reasons[:_MOST_REASONS] + more)


def leftovers(instance: Instance) -> list[str]:
    """Returns a warning for each gate that still holds tokens when its instance ends."""
    return [
        f"`{instance.flow.name}` ended with tokens left over: {_half_open(instance, join, gate)}"
        for join, gate in instance.gates.items()
        if gate.inboxes.keys() - join.kept
    ]


def _waits(activation: Activation) -> str | None:
    instance = activation.instance
    task = activation.task
    if activation.status == ActivationStatus.HELD:
        return f"nothing: a failure keeps it from {'going on' if activation.has_started else 'starting'}"
    if request := activation.request:
        if request.batch_queue and not requests.is_ready(request.batch_queue):
            return f"its batch to fill ({request.batch_queue.count} of {request.batch_queue.size})"
        return " or ".join(_waits_in_queue(instance.kernel, queue) for queue in request.queues)
    if activation.queue:
        return _waits_in_queue(instance.kernel, activation.queue)
    if activation.status == ActivationStatus.AT_GATE and activation in instance.paused:
        return f"room in its buffer of {activation.buffer:,}"
    if activation.status == ActivationStatus.AT_GATE:
        states = [activation.requested_state] if activation.requested_state else task.states.onward[activation.state]
        needs = (_rule_waits(instance, rule) for rule in task.targeted_by if _opens(rule, task, set(states)))
        return f"the gate of {listing(states, 'or')}, which needs {' or '.join(needs)}"
    if activation.signal is not None:
        return f'the signal "{activation.signal}"'
    if activation.question is not None:
        return "a person's answer"
    if activation.composition and activation.composition.awaits_plans:
        return "its plan"
    if activation.is_committing:
        return "its commit to succeed"
    if (timer := activation.pending) and timer.subject is not None and timer.time is not None:
        return f"its timer, which is due {format_duration(timer.time)} into the run"
    return None


def _waits_in_queue(kernel: KernelState, queue: WaitQueue) -> str:
    if queue.place:
        options = placement.candidates(kernel, placement.request_in(queue))
        pools = (min(placement.pools_of(kernel, option), key=lambda pool: pool.free) for option in options)
        return " or ".join(dict.fromkeys(f"{pool.name} ({pool.free} of {pool.capacity} free)" for pool in pools))
    if resources.can_take(kernel, queue) and (reserving := Precedence(kernel).reserved_against(queue)):
        names = listing(pool.name for pool, _ in queue.demands if pool in dict(reserving.demands))
        return f"{names}, reserved for the more urgent `{reserving.heap[0][4].address}`"
    return " and ".join(
        f"{f'{amount} of ' if amount > 1 else ''}{pool.name if ' ' in pool.name else f'`{pool.name}`'}"
        f" ({pool.free} of {pool.capacity} free)"
        for pool, amount in queue.demands
    )


def _opens(rule: CompiledRule, task: CompiledTask, states: set[str]) -> bool:
    return any(target.task is task and target.state in states for branch in rule.branches for target in branch.targets)


def _before_enabling(instance: Instance, task: CompiledTask) -> Iterator[str]:
    delayed = [
        delay
        for delay in instance.delays.values()
        if any(target.task is task and target.kind == "task" for target, _ in delay.calls)
    ]
    for delay in delayed:
        if delay.timer and delay.timer.time is not None:
            line = instance.flow.line_of(delay.rule.source)
            yield f"the delay on line {line}, until {format_duration(delay.timer.time)} into the run"
    if delayed:
        return
    for rule in task.targeted_by:
        is_half_open = any(join in instance.gates for join in rule.joins)
        if _opens(rule, task, {""}) and (is_half_open or task not in instance.latest):
            yield _rule_waits(instance, rule)


def _rule_waits(instance: Instance, rule: CompiledRule) -> str:
    held = [(join, instance.gates[join]) for join in rule.joins if join in instance.gates]
    lacking = " and ".join(_lacking(join, gate) for join, gate in held)
    trigger = " ".join(rule.source.trigger.at.text.split())
    return f"{lacking or f'`{trigger}`'} (line {instance.flow.line_of(rule.source)})"


def _half_open(instance: Instance, join: Join, gate: GateState) -> str:
    targets = listing(dict.fromkeys(target.name for target in join.rule.source.targets))
    held = listing(join.texts[slot] for slot in sorted(gate.inboxes))
    line = instance.flow.line_of(join.rule.source)
    return f"the gate to {targets} on line {line} has {held} and lacks {_lacking(join, gate)}"


def _held_back_by(instance: Instance, join: Join) -> str:
    """Names the gates whose tokens keep a `some of` or an `up to` waiting, as the end of a sentence."""
    others = lookahead_joins.gates_upstream(instance, join) if join.kind in ("some of", "up to") else []
    lines = dict.fromkeys(f"line {instance.flow.line_of(other.rule.source)}" for other in others)
    return f", which a token that waits on {' or '.join(lines)} {COULD_STILL_BRING}" if lines else ""


def _lacking(join: Join, gate: GateState) -> str:
    if join.kind in ("times", "up to"):
        return f"{join.count - len(gate.inboxes[0])} more of `{join.texts[0]}`"
    if gate.owed:
        return f"the stragglers {listing(join.texts[slot] for slot in gate.owed)}"
    empty = [text for slot, text in enumerate(join.texts) if slot not in gate.inboxes]
    return f"{join.count - len(gate.inboxes)} of {listing(empty)}" if join.kind == "of" else listing(empty)
