"""Folds gateways into the rules between tasks.

A token passes through merges and forks unseen, so an exit is wired straight to all that it reaches. Joins become
triggers. A rule cannot lead into another rule, so where it would, a task that does nothing stands between them.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from wfsl.formats.bpmn.faults import Faults
from wfsl.formats.bpmn.model import (
    CATCH,
    END,
    GATEWAYS,
    PARALLEL,
    START,
    TASK,
    THROW,
    Flow,
    Node,
    Scope,
    connect,
    redirect,
)

_DEEPEST = 6  # joins within one trigger


@dataclass(slots=True)
class Reach:
    """Where a token ends up."""

    nodes: list[Node] = field(default_factory=list)  # tasks and end events
    slots: list[Flow] = field(default_factory=list)  # the flows into joins
    runs_out: bool = False  # a path ends without an end event


class _Tangle(Exception):
    """Gateways alone lead to one of them twice, as in a loop that holds no task."""

    def __init__(self, gateway: Node) -> None:
        self.gateway = gateway


class Wiring:
    """Adds the tasks that the scope's rules need."""

    def __init__(self, scope: Scope, faults: Faults) -> None:
        self._scope, self._faults = scope, faults
        self.exits: dict[Node, Reach] = {}
        self.branches: dict[Flow, Reach] = {}
        self.feeders: dict[Flow, list[Node]] = {}
        for node in scope.nodes:
            if is_passage(node) and not node.incoming and node.outgoing:  # so that a join can wait for it in vain
                node.kind = TASK
        while not self._settle():
            pass

    def is_nested(self, node: Node) -> bool:
        """Whether it is a join that stands inside another's trigger."""
        return node.is_join and bool(self.exits[node].slots)

    def _settle(self) -> bool:
        """False if it had to add tasks, which changes the wiring."""
        nodes, count = self._scope.nodes, len(self._scope.nodes)
        sources = [node for node in nodes if not (is_passage(node) or node.is_choice or node.kind == END)]
        try:
            self.exits = {node: _reach(node.outgoing) for node in sources}
            self.branches = {flow: _reach([flow]) for node in nodes if node.is_choice for flow in node.outgoing}
        except _Tangle as tangle:
            tangle.gateway.kind = TASK
            return False
        self.feeders = defaultdict(list)
        for node, reach in self.exits.items():
            for slot in reach.slots:
                self.feeders[slot].append(node)
        for flow in [flow for flow, reach in self.branches.items() if reach.slots]:
            self._interpose(flow, flow.label)
        for node in [node for node in sources if self.exits[node].slots]:
            if not self._can_nest(node) if node.is_join else self._is_sorted_by_kind(node):
                self._scope.put_after(node, node.beside(TASK, node.label, across=1))
        if len(nodes) == count:
            for slot in [flow for node in sources if node.is_join for flow in node.incoming if not self.feeders[flow]]:
                self._interpose(slot, slot.label)
        return len(nodes) == count

    def _is_sorted_by_kind(self, node: Node) -> bool:
        """Whether it is one branch of the choice among the ways in which its host can fail."""
        if not (node.host and self._faults.is_failure(node)):
            return False
        return sum(map(self._faults.is_failure, node.host.boundaries)) > 1 or bool(self._faults.uncaught_by(node.host))

    def _can_nest(self, join: Node) -> bool:
        for _ in range(_DEEPEST):
            reach = self.exits[join]
            if not reach.slots:
                return True
            if reach.nodes or reach.runs_out or len(reach.slots) > 1 or join.kind != PARALLEL:
                return False
            join = reach.slots[0].target
        return False

    def _interpose(self, flow: Flow, label: str) -> None:
        source, target = flow.source, flow.target
        step = self._scope.add(source.beside(TASK, label, across=1))
        if source.centre and target.centre:
            step.centre = source.centre._replace(x=(source.centre.x + target.centre.x) / 2)
        redirect(flow, step)
        connect(step, target)


def is_passage(node: Node) -> bool:
    """A merge, a fork, or an event that neither does nor says anything."""
    if node.kind in GATEWAYS:
        return not (node.is_choice or node.is_join)
    return node.kind in (THROW, CATCH) and not (node.label or node.sends or node.awaits or node.event.kind)


def is_task(node: Node) -> bool:
    return not (is_passage(node) or node.is_join or node.kind in (START, END))


def can_end(scope: Scope) -> bool:
    """As `check` sees it: with every branch taken, and a parallel join opening once all of its flows may come."""
    found, arrivals = scope.of_kind(START), set[Flow]()
    seen = set(found)
    for node in found:
        arrivals.update(node.outgoing)
        for after in (*node.successors, *node.boundaries):
            if after not in seen and (after.kind != PARALLEL or arrivals.issuperset(after.incoming)):
                seen.add(after)
                found.append(after)
    return any(not node.outgoing for node in found)


def _reach(flows: list[Flow]) -> Reach:
    reach, passed, stack = Reach(runs_out=not flows), set(), flows[::-1]
    while stack:
        node = (flow := stack.pop()).target
        if node.is_join:
            reach.slots.append(flow)
        elif not is_passage(node):
            reach.nodes.append(node)
        elif node in passed:
            raise _Tangle(node)
        else:
            passed.add(node)
            reach.runs_out |= not node.outgoing
            stack += node.outgoing[::-1]
    return reach
