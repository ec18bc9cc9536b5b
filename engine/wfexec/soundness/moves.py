"""What can happen next in a state, and letting it happen."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledRule, CompiledTask, Join, Leaf
from wfexec.kernel.core import instances, lifecycle, scheduler
from wfexec.kernel.core.agenda import cancel_step, schedule
from wfexec.kernel.features import explanations, progress_reports, signals, standstills
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.messages import Event, Fault
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Delay
from wfexec.soundness.abstraction import Abstraction
from wfsl.model.structures import EMITTED

BEGIN, END, FAIL, EMIT, DELAY, SIGNAL, GIVE_UP = "begin", "end", "fail", "emit", "delay", "signal", "give up"
Agent = CompiledTask | CompiledRule | str  # what moves: a task, a rule's delay, or a signal from outside
_MOST_ROUNDS = 5  # of the kernel's loop, for one move


class Move(NamedTuple):
    """It names no object of a state, so it serves for every copy of that."""

    kind: str
    agent: Agent
    address: str  # of the instance
    state: str = ""  # that a task goes to, if it has a choice
    turn: int = 0  # among those that are alike
    script: tuple[bool, ...] = ()


Subject = Activation | Delay | None


class Restless(Exception):
    """Rules enable one another for ever, with no work between."""


def beginning(abstraction: Abstraction, script: tuple[bool, ...]) -> tuple[KernelState, list[Event]]:
    kernel = new_kernel_state(abstraction.plan, 0)
    kernel.horizon, kernel.expects_more = -1.0, True  # timers go off only as moves
    abstraction.oracle.script, abstraction.oracle.asked = script, []
    instances.begin_case(kernel, (abstraction.flows[0], {}))
    return kernel, _settle(kernel)


def open_instances(kernel: KernelState) -> list[Instance]:
    return [one for case in kernel.cases.values() for one in instances.instances_of(case) if not one.is_closed]


def moves_in(abstraction: Abstraction, kernel: KernelState) -> dict[Move, Subject]:
    found, turns = dict[Move, Subject](), Counter[Move]()

    def add(move: Move, subject: Subject) -> None:
        found[move._replace(turn=turns[move]) if move in found else move] = subject
        turns[move] += 1

    live = open_instances(kernel)
    workers = [one for instance in live for one in instances.workers(instance)]
    # A compound task's own end takes no time, so it is not put off until a second one is due.
    ending = Counter(one.task for one in workers if one.heading)
    if overdue := next((one for one in workers if one.heading and ending[one.task] > 1), None):
        return dict.fromkeys(_of_task(abstraction, overdue), overdue)
    for activation in workers:
        for move in _of_task(abstraction, activation):
            add(move, activation)
    for instance in live:
        for delay in instance.delays.values():
            add(Move(DELAY, delay.rule, instance.address), delay)
    for name in _awaited(abstraction, kernel, is_still=not found) if abstraction.outside else ():
        add(Move(SIGNAL, name, ""), None)
    return found


def make(abstraction: Abstraction, kernel: KernelState, move: Move, subject: Subject) -> list[Event]:
    abstraction.oracle.script, abstraction.oracle.asked = move.script, []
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
    return _settle(kernel)


def give_up(abstraction: Abstraction, kernel: KernelState) -> list[Event]:
    """With no move left, the kernel says what each waits for."""
    abstraction.oracle.script, abstraction.oracle.asked = (), []
    if not standstills.break_standstill(kernel):
        innermost = [
            one for one in open_instances(kernel) if not one.counts[ActivationStatus.WORKING]
        ] or open_instances(kernel)
        lifecycle.fail_instance(kernel, innermost[-1], Fault("stuck", explanations.why_stuck(innermost[-1])))
    return _settle(kernel)


def _settle(kernel: KernelState) -> list[Event]:
    for _ in range(_MOST_ROUNDS + kernel.live_count + sum(len(flow.tasks) for flow in kernel.flows.values()) // 100):
        scheduler.run(kernel)
        if not (kernel.agenda or kernel.entries or kernel.reviews):
            events, kernel.events = kernel.events, []
            return events
    raise Restless


def _is_at_work(activation: Activation) -> bool:
    pending = activation.pending
    return activation.status == ActivationStatus.WORKING and bool(
        pending and pending.subject and pending.time is not None
    )


def _of_task(abstraction: Abstraction, activation: Activation) -> Iterator[Move]:
    """It fails only in ways that some rule has foreseen."""
    task, address, is_at_work = activation.task, activation.instance.address, _is_at_work(activation)
    if is_at_work:
        ways = () if activation.heading else task.states.onward[activation.state]
        is_chosen = task.states.is_drawn and len(ways) > 1 and (task.gated.isdisjoint(ways) or _gives_next(task))
        yield from (Move(END, task, address, state) for state in (ways if is_chosen else ("",)))
        if EMITTED in task.leaves and _has_room(abstraction, activation):
            yield Move(EMIT, task, address)
    for state in task.states.failure:
        is_next = state == task.states.failure[0] or state in task.states.successors[activation.state]
        if state in task.leaves and is_next and (is_at_work or _may_give_up(activation)):
            yield Move(FAIL, task, address, state)


def _gives_next(task: CompiledTask) -> bool:
    return any(output.name == "next" for output in task.ward.definition.outputs)


def _may_give_up(activation: Activation) -> bool:
    """A compound task may fail with anything inside it."""
    setting = "timeout" if activation.status == ActivationStatus.LISTENING else "patience" if activation.queue else ""
    return activation.child is not None or activation.task.ward.definition.setting(setting) is not None


def _has_room(abstraction: Abstraction, emitter: Activation) -> bool:
    """A stream is of any length, but runs only so far ahead as it takes to fill every batch."""
    instance, task = emitter.instance, emitter.task
    fed = {leaf.rule for one in (task, *task.downstream) for some in one.leaves.values() for leaf in some}
    sizes = [len(inbox) for join, gate in instance.gates.items() if join.rule in fed for inbox in gate.inboxes.values()]
    sizes += [len(instance.live_by_task.get(one, ())) for one in task.downstream]
    sizes += [len(waiting) for early in instance.early.values() for waiting in early.values()]
    return max([*sizes, len(instance.delays) - 1]) < max(2, abstraction.longest_batch)


def _awaited(abstraction: Abstraction, kernel: KernelState, is_still: bool) -> Iterator[str]:
    """A signal from outside comes when it has an effect: once for a rule, and again only if nothing else can happen."""
    for case in kernel.cases.values():
        for name in sorted(abstraction.outside):
            listeners = case.listeners.get(name, {}).items()
            if name in case.waiters or any(
                _is_wanted(instance, leaf, is_still or name not in instance.values)
                for instance, some in listeners
                for leaf in some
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
