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
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.tokens import GateState
from wfsl.graphs import ancestors, breadth_first, directed_graph
from wfsl.model.structures import CANCELLED
from wfsl.model.task_graph import Node

if TYPE_CHECKING:
    from networkx import DiGraph

_Upstream = tuple[dict[CompiledTask, set[str]], set[CompiledRule]]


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
    lost = [slot for slot, number in gate.owed.items() if not can_still_come(instance, join, slot, number)]
    for slot in lost:
        del gate.owed[slot]
    return bool(lost)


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
    parts = breadth_first(join.feeds[slot], lambda part: chain(*part.feeds) if isinstance(part, Join) else ())
    leaves = [part for part in parts if isinstance(part, Leaf)]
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
