"""Lists the moves that can happen next in a state, and makes them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledRule, CompiledTask, Join, Leaf
from wfexec.kernel.core import instances, lifecycle, scheduler
from wfexec.kernel.core.agenda import cancel_step, schedule
from wfexec.kernel.faults import Fault
from wfexec.kernel.features import progress_reports, signals, standstills, stuck_messages
from wfexec.kernel.features.streams import downstream_of
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.messages import Event
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Delay
from wfexec.soundness.abstraction import Abstraction
from wfsl.model.structures import EMITTED

BEGIN = "begin"
END = "end"
FAIL = "fail"
EMIT = "emit"
DELAY = "delay"
SIGNAL = "signal"
GIVE_UP = "give up"
Agent = CompiledTask | CompiledRule | str  # what moves: a task, a rule's delay, or a signal from outside
_MOST_ROUNDS = 5  # of the kernel's loop, for one move


class Move(NamedTuple):
    """An event that can happen next. It refers to no object of a state, so it is valid for every copy of that state."""

    kind: str
    agent: Agent
    address: str  # of the instance
    state: str = ""  # that a task goes to, if it has a choice
    turn: int = 0  # tells apart moves that are otherwise equal
    script: tuple[bool, ...] = ()


Subject = Activation | Delay | None


class LivelockError(Exception):
    """Rules enable one another for ever, with no work between."""


def initial_state(abstraction: Abstraction, script: tuple[bool, ...]) -> tuple[KernelState, list[Event]]:
    kernel = new_kernel_state(abstraction.compiled, 0)
    kernel.horizon = -1.0
    kernel.expects_more = True  # timers go off only as moves
    abstraction.conditions.script = script
    abstraction.conditions.asked = []
    instances.begin_case(kernel, (abstraction.flows[0], {}))
    return kernel, _run_until_idle(kernel)


def open_instances(kernel: KernelState) -> list[Instance]:
    return [
        instance
        for case in kernel.cases.values()
        for instance in instances.instances_of(case)
        if not instance.is_closed
    ]


def moves_in(abstraction: Abstraction, kernel: KernelState) -> dict[Move, Subject]:
    found = dict[Move, Subject]()
    turns = Counter[Move]()

    def add(move: Move, subject: Subject) -> None:
        found[move._replace(turn=turns[move]) if move in found else move] = subject
        turns[move] += 1

    live = open_instances(kernel)
    workers = [worker for instance in live for worker in instances.workers(instance)]
    # A compound task's own end takes no time, so it is not put off until a second one is due.
    ending = Counter(worker.task for worker in workers if worker.entering_state)
    if overdue := next((worker for worker in workers if worker.entering_state and ending[worker.task] > 1), None):
        return dict.fromkeys(_moves_of(abstraction, overdue), overdue)
    for activation in workers:
        for move in _moves_of(abstraction, activation):
            add(move, activation)
    for instance in live:
        for delay in instance.delays.values():
            add(Move(DELAY, delay.rule, instance.address), delay)
    for name in _awaited(abstraction, kernel, is_standstill=not found) if abstraction.outside_signals else ():
        add(Move(SIGNAL, name, ""), None)
    return found


def make(abstraction: Abstraction, kernel: KernelState, move: Move, subject: Subject) -> list[Event]:
    abstraction.conditions.script = move.script
    abstraction.conditions.asked = []
    if isinstance(subject, Delay):
        cancel_step(kernel, subject.timer)
        schedule(kernel, steps.DELAY_OVER, subject)
    elif subject is None:
        case = kernel.cases[0]
        for instance in case.listeners.get(str(move.agent), ()):
            instance.values[str(move.agent)] = True  # there are no variables, so this notes what it has heard
        signals.send(kernel, case, str(move.agent), {})
    elif move.kind == EMIT:
        progress_reports.emit(kernel, subject, {})
    elif move.kind == FAIL:
        lifecycle.fail(kernel, subject, Fault(move.state, "as any task may"), move.state)
        lifecycle.cancel_inside(kernel, subject)
    else:
        if (operation := subject.operation) and operation.text:
            signals.send(kernel, subject.instance.case, operation.text, {})
        cancel_step(kernel, subject.pending)
        subject.pending = schedule(kernel, steps.CONCLUDE, (subject, {"next": move.state} if move.state else {}))
    return _run_until_idle(kernel)


def give_up(abstraction: Abstraction, kernel: KernelState) -> list[Event]:
    """Lets the kernel break a standstill when no move is left, or else fail with what each task waits for."""
    abstraction.conditions.script = ()
    abstraction.conditions.asked = []
    if not standstills.break_standstill(kernel):
        innermost = [
            instance for instance in open_instances(kernel) if not instance.counts[ActivationStatus.WORKING]
        ] or open_instances(kernel)
        lifecycle.fail_instance(kernel, innermost[-1], Fault("stuck", stuck_messages.why_stuck(innermost[-1])))
    return _run_until_idle(kernel)


def _run_until_idle(kernel: KernelState) -> list[Event]:
    for _ in range(_MOST_ROUNDS + kernel.live_count + sum(len(flow.tasks) for flow in kernel.flows.values()) // 100):
        scheduler.run(kernel)
        if not (kernel.agenda or kernel.entries or kernel.reviews):
            events = kernel.events
            kernel.events = []
            return events
    raise LivelockError


def _is_at_work(activation: Activation) -> bool:
    pending = activation.pending
    return activation.status == ActivationStatus.WORKING and bool(
        pending and pending.subject and pending.time is not None
    )


def _moves_of(abstraction: Abstraction, activation: Activation) -> Iterator[Move]:
    """Yields an activation's moves. It fails only in ways that some rule has foreseen."""
    task = activation.task
    address = activation.instance.address
    is_at_work = _is_at_work(activation)
    if is_at_work:
        ways = () if activation.entering_state else task.states.onward[activation.state]
        is_chosen = task.states.is_user_defined and len(ways) > 1 and (task.gated.isdisjoint(ways) or _gives_next(task))
        yield from (Move(END, task, address, state) for state in (ways if is_chosen else ("",)))
        if EMITTED in task.leaves and _has_room(abstraction, activation):
            yield Move(EMIT, task, address)
    for state in task.states.failure:
        is_next = state == task.states.failure[0] or state in task.states.successors[activation.state]
        if state in task.leaves and is_next and (is_at_work or _may_give_up(activation)):
            yield Move(FAIL, task, address, state)


def _gives_next(task: CompiledTask) -> bool:
    return any(output.name == "next" for output in task.policy_target.definition.outputs)


def _may_give_up(activation: Activation) -> bool:
    """Tells whether an activation can fail while it is not at work: by a time limit, or as a compound task."""
    setting = "timeout" if activation.status == ActivationStatus.LISTENING else "patience" if activation.queue else ""
    return activation.child is not None or activation.task.policy_target.definition.setting(setting) is not None


def _has_room(abstraction: Abstraction, emitter: Activation) -> bool:
    """Tells whether a generator may emit.

    A stream is of any length, but runs only so far ahead as fills every batch.
    """
    instance = emitter.instance
    task = emitter.task
    downstream = downstream_of(instance.flow, task)
    fed = {leaf.rule for other in (task, *downstream) for leaves in other.leaves.values() for leaf in leaves}
    sizes = [len(inbox) for join, gate in instance.gates.items() if join.rule in fed for inbox in gate.inboxes.values()]
    sizes += [len(instance.live_by_task.get(other, ())) for other in downstream]
    sizes += [len(waiting) for early in instance.early.values() for waiting in early.values()]
    return max([*sizes, len(instance.delays) - 1]) < max(2, abstraction.longest_batch)


def _awaited(abstraction: Abstraction, kernel: KernelState, is_standstill: bool) -> Iterator[str]:
    """Yields the outside signals that would have an effect: once for a rule, and again only at a standstill."""
    for case in kernel.cases.values():
        for name in sorted(abstraction.outside_signals):
            listeners = case.listeners.get(name, {}).items()
            if name in case.waiters or any(
                _is_wanted(instance, leaf, is_standstill or name not in instance.values)
                for instance, leaves in listeners
                for leaf in leaves
            ):
                yield name


def _is_wanted(instance: Instance, node: Leaf | Join, may_begin: bool) -> bool:
    if (join := node.parent) is None:
        return may_begin
    held = instance.gates[join].inboxes if join in instance.gates else {}
    if node.slot in held and join.kind not in ("times", "up to"):
        return False
    needs_tasks = join.kind == "and" and not all(any(map(_is_of_signals, feeds)) for feeds in join.feeds)
    return bool(held) or (not needs_tasks and _is_wanted(instance, join, may_begin))


def _is_of_signals(node: Leaf | Join) -> bool:
    if isinstance(node, Leaf):
        return node.signal is not None
    return all(any(map(_is_of_signals, feeds)) for feeds in node.feeds)
