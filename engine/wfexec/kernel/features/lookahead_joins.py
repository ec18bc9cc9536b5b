"""Opens the joins that depend on what can still come: `some of`, `up to`, and an `n of` that awaits stragglers."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from wfexec.kernel import editions
from wfexec.kernel.compiled import CompiledRule, CompiledTask, CompiledWorkflow, Join, Leaf
from wfexec.kernel.core import joins
from wfexec.kernel.core.joins import Openings
from wfexec.kernel.core.tokens import rounds_of
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.tokens import GateState
from wfsl.graphs import ancestors, breadth_first, directed_graph
from wfsl.model.structures import CANCELLED
from wfsl.model.task_graph import Node

if TYPE_CHECKING:
    from networkx import DiGraph

_Upstream = tuple[dict[CompiledTask, set[str]], set[CompiledRule]]
# A straggler that owes this round is late for none, so no token is absorbed for it, and the next review gives it up.
_EXCUSED = 0


@inline
def reconsider(instance: Instance) -> Openings | None:
    """Advances the first join that waits for what can no longer come.

    Returns its openings, or None if no join does so.
    """
    for join in instance.flow.lookahead_joins:
        openings = _reconsider(instance, join, instance.gates[join]) if join in instance.gates else None
        if openings is not None:
            return openings
    return None


@inline
def _reconsider(instance: Instance, join: Join, gate: GateState) -> Openings | None:
    openings: Openings = []
    if join.kind == "of":
        if not _give_up_stragglers(instance, join, gate):
            return None
    elif join.kind == "up to":
        if can_still_come(instance, join, 0):
            return None
        joins.open_join(instance, join, gate, [0] * len(gate.inboxes[0]), openings)
    else:
        has_other_work = instance.live or instance.failed or instance.delays or len(instance.gates) > 1
        if has_other_work and _awaits_a_branch(instance, join, gate):
            return None
        joins.open_join(instance, join, gate, sorted(gate.inboxes), openings)
    joins.open_while_ready(instance, join, gate, openings)
    return openings


@harmless
def _awaits_a_branch(instance: Instance, join: Join, gate: GateState) -> bool:
    return any(can_still_come(instance, join, slot) for slot in range(len(join.feeds)) if slot not in gate.inboxes)


def _give_up_stragglers(instance: Instance, join: Join, gate: GateState) -> bool:
    lost = [
        slot
        for slot, number in gate.owed.items()
        if number == _EXCUSED or not can_still_come(instance, join, slot, number)
    ]
    for slot in lost:
        del gate.owed[slot]
    return bool(lost)


def excuse_cancelled_stragglers(instance: Instance, rule: CompiledRule, task: CompiledTask, was_live: bool) -> None:
    """Counts a rule's stragglers as having come, if it has just cancelled a task of theirs and left nothing of them.

    No work follows from a `cancels` rule, so its rounds cannot tell a straggler from the next round of a loop.
    """
    for join in rule.joins:
        owed = instance.gates[join].owed if join in instance.gates else {}
        arrived = frozenset(range(len(join.feeds))).difference(owed)
        for slot in owed:
            is_racer = was_live and any(leaf.task is task for leaf in _leaves_of(join, slot))
            states, rules = _branch_of(instance.flow, join, slot, arrived, is_racer)
            is_at_work = any(True for _ in _work_upstream(instance, states, rules))
            if task in states and not is_at_work and not _has_token_under_way(instance, states):
                owed[slot] = _EXCUSED


@lru_cache(maxsize=4096)
def _branch_of(flow: CompiledWorkflow, join: Join, slot: int, arrived: frozenset[int], only_leaves: bool) -> _Upstream:
    """Returns the states and the rules that lead to this slot, and not to one of those that have arrived."""
    graph = flow.graph.starting
    racers = [[leaf.task.name for leaf in _leaves_of(join, one) if leaf.task] for one in range(len(join.feeds))]
    all_racers = set(chain(*racers))

    def leading_to(names: list[str]) -> set[Node]:
        return set(breadth_first(names, lambda node: set(graph.predecessors(node)) - all_racers))

    shared = leading_to([name for one in arrived for name in racers[one]])
    own = set() if only_leaves else leading_to(racers[slot]) - shared
    rules = {flow.rules[node] for node in own if isinstance(node, int)}
    earlier = (leaf for rule in rules for leaf in rule.leaves if leaf.task and leaf.task.name in own)
    states: dict[CompiledTask, set[str]] = {}
    for leaf in chain(_leaves_of(join, slot), earlier):
        if leaf.task:
            states.setdefault(leaf.task, set()).update(leaf.states)
    return states, rules


def _has_token_under_way(instance: Instance, states: dict[CompiledTask, set[str]]) -> bool:
    """Tells whether one of these states has been entered, and its token has yet to be delivered."""
    subjects = (entry.subject[0] for entry in instance.kernel.entries if isinstance(entry.subject, tuple))
    entering = (one for one in subjects if isinstance(one, Activation) and one.instance is instance)
    is_held_back = not states.keys().isdisjoint(instance.early)
    return is_held_back or any(one.state in states.get(one.task, ()) for one in entering)


def _leaves_of(join: Join, slot: int) -> list[Leaf]:
    parts = breadth_first(join.feeds[slot], lambda part: chain(*part.feeds) if isinstance(part, Join) else ())
    return [part for part in parts if isinstance(part, Leaf)]


def can_still_come(instance: Instance, join: Join, slot: int, before_round: int | None = None) -> bool:
    """Tells whether live work can reach the slot, other than through the join's own rule.

    With `before_round`, work that follows from that opening of the join belongs to the next round, and does not count.
    """
    return any(
        before_round is None or not rounds or rounds.get(join, 0) < before_round
        for rounds in _work_upstream(instance, *_upstream_in(instance, join, slot))
    )


def _work_upstream(
    instance: Instance, states: dict[CompiledTask, set[str]], rules: set[CompiledRule]
) -> Iterator[dict[Join, int] | None]:
    for task in instance.live_by_task.keys() & states.keys():
        for activation in instance.live_by_task[task].values():
            if activation.may_enter(states[task]):
                yield activation.scope.rounds
    for failed in instance.failed:
        if failed.task in states and failed.state != CANCELLED:  # it may be tried again
            yield failed.scope.rounds
    for delay in instance.delays.values():
        if any(target.kind == "task" and target.task in states for target, _ in delay.calls):
            yield delay.scope.rounds
    for other, gate in instance.gates.items():
        if other.rule in rules:
            for slot, inbox in gate.inboxes.items():
                if slot not in other.kept:
                    yield from map(rounds_of, inbox)


def gates_upstream(instance: Instance, join: Join) -> list[Join]:
    """Returns the other joins whose waiting tokens count as able to bring what this join lacks."""
    inboxes = instance.gates[join].inboxes
    slots = (slot for slot in range(len(join.feeds)) if join.kind == "up to" or slot not in inboxes)
    rules = {rule for slot in slots for rule in _upstream_in(instance, join, slot)[1]}
    return [other for other, gate in instance.gates.items() if other.rule in rules and gate.inboxes.keys() - other.kept]


def _upstream_in(instance: Instance, join: Join, slot: int) -> _Upstream:
    return _upstream(instance.flow, join, slot, instance.kernel.edition >= editions.JOINS_AWAIT_SENDERS)


@lru_cache(maxsize=4096)
def _upstream(flow: CompiledWorkflow, join: Join, slot: int, follows_signals: bool) -> _Upstream:
    """Returns the states and the rules from which a path leads to the slot."""
    leaves = _leaves_of(join, slot)
    graph = with_signals(flow, flow.graph.starting) if follows_signals else flow.graph.starting
    senders = (sender for leaf in leaves for sender in leaf.senders if follows_signals)
    nearest = [task.name for task in (*(leaf.task for leaf in leaves), *senders) if task]
    rules = {flow.rules[node] for node in ancestors(graph, nearest, avoiding=join.rule.index) if isinstance(node, int)}
    states: dict[CompiledTask, set[str]] = {}
    for leaf in chain(leaves, *(rule.leaves for rule in rules)):
        if leaf.task:
            states.setdefault(leaf.task, set()).update(leaf.states)
        for sender in leaf.senders if follows_signals else ():
            states.setdefault(sender, set()).update(sender.states.success)
    return states, rules


def with_signals(flow: CompiledWorkflow, graph: "DiGraph") -> "DiGraph":
    """Returns one of a workflow's graphs, with an edge from each task that sends a signal to the rules that hear it."""
    edges: list[tuple[Node, Node]] = [
        (sender.name, leaf.rule.index) for leaf in flow.signal_leaves for sender in leaf.senders
    ]
    return directed_graph([*graph.edges, *edges]) if edges else graph
