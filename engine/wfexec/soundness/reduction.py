"""Chooses which moves of a state to follow, so that independent branches are not explored in every order.

The chosen moves form a persistent set (Godefroid, 1996): nothing that the other moves can lead to, as long as these
stay undone, interferes with them. So whatever end can be reached at all can be reached by one of them first.

An *agent* is whatever makes a move: a task, a rule whose delay ends, or a signal from outside. A move *touches* each
part of the workflow that it reads or changes. It also *disturbs* that part if the order of moves there can matter. For
example, two tokens for one `and` only touch its rule, whereas a cancellation disturbs the task that it cancels.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from wfexec.kernel.compiled import CompiledRule, CompiledTask, CompiledWorkflow, Join, Leaf
from wfexec.kernel.features.lookahead_joins import with_signals
from wfexec.kernel.state.instances import Instance
from wfexec.soundness.abstraction import Abstraction
from wfexec.soundness.moves import Agent
from wfsl.graphs import depth_first
from wfsl.model.structures import EMITTED

# A part of the workflow is a task, a rule's gates, a workflow's outputs, or a signal's name.
_Part = CompiledTask | CompiledRule | CompiledWorkflow | str


@dataclass(slots=True)
class MoveEffects:
    """The parts that moves touch and disturb. Two moves commute unless one disturbs what the other touches."""

    touches: dict[_Part, Agent] = field(default_factory=dict)  # each with the agent whose move touches it
    disturbs: dict[_Part, Agent] = field(default_factory=dict)
    has_choice: bool = False
    may_end_all: bool = False

    def interfering_with(self, other: "MoveEffects") -> Agent | None:
        """Returns an agent of these moves that interferes with the other moves, if there is one."""
        found = (self.touches[part] for part in other.disturbs if part in self.touches)
        return next(found, None) or next((self.disturbs[part] for part in other.touches if part in self.disturbs), None)


class PartialOrderReduction:
    def __init__(self, abstraction: Abstraction) -> None:
        self.abstraction = abstraction
        self.flow_of: dict[CompiledTask | CompiledRule, CompiledWorkflow] = {}
        for flow in abstraction.flows:
            self.flow_of |= dict.fromkeys(flow.tasks.values(), flow) | dict.fromkeys(flow.rules, flow)
        self.listeners: dict[str, list[Leaf]] = defaultdict(list)
        self.waiters: dict[str, list[CompiledTask]] = defaultdict(list)
        for leaf in (leaf for flow in abstraction.flows for leaf in flow.signal_leaves if leaf.signal):
            self.listeners[leaf.signal(None) if leaf.signal else ""].append(leaf)
        for task in abstraction.tasks:
            for name in awaited_by(task):
                self.waiters[name].append(task)
        # For each task and rule, these are the joins that ask whether it is live.
        self.watching: dict[CompiledTask | CompiledRule, list[Join]] = defaultdict(list)
        self.racy: set[CompiledRule] = set()  # the order in which their tokens come matters
        for join in (join for flow in abstraction.flows for join in flow.lookahead_joins):
            upstream = _upstream(self.flow_of[join.rule], join.rule)
            for part in upstream:
                self.watching[part].append(join)
            rules = (source for source in (join.rule, *upstream) if isinstance(source, CompiledRule))
            if join.rule in upstream or any(leaf.signal for rule in rules for leaf in rule.leaves):
                self.racy.add(join.rule)
        self._ranks = self._downstream_first()
        self._footprints: dict[Agent, MoveEffects] = {}
        whole = _EffectTracer(self).of([*abstraction.tasks, *abstraction.rules, *abstraction.outside_signals])
        self._contested = whole.disturbs.keys()

    def ranked(self, agents: Iterable[Agent]) -> list[Agent]:
        """Sorts agents so that one branch finishes before the next begins, which lets their states meet soonest."""
        return sorted(agents, key=self._rank)

    def first(self, agents: Iterable[Agent]) -> Agent:
        return min(agents, key=self._rank)

    def _rank(self, agent: Agent) -> int:
        return self._ranks.get(agent, len(self._ranks))

    def footprint(self, agent: Agent) -> MoveEffects:
        """Returns the effects of one move of an agent, assuming that every join that it feeds opens."""
        if agent not in self._footprints:
            self._footprints[agent] = _EffectTracer(self).of([agent])
        return self._footprints[agent]

    def persistent(self, first: Agent, agents: Collection[Agent], instances: list[Instance]) -> Collection[Agent]:
        """Returns a persistent set of agents that includes `first`."""
        # Where tasks queue for resources or a `limit`, any move may change who is served first, so all are followed.
        if self.abstraction.is_queued:
            return agents
        chosen = [first]
        while len(chosen) < len(agents) and not self._contested.isdisjoint(
            part for agent in chosen for part in self.footprint(agent).touches
        ):
            others = (agent for agent in (*agents, *self.abstraction.outside_signals) if agent not in chosen)
            future = _EffectTracer(self, instances).of(others)
            interferer = next(filter(None, (future.interfering_with(self.footprint(agent)) for agent in chosen)), None)
            if interferer is None:
                break
            if interferer not in agents:  # a signal that is not awaited yet
                return agents
            chosen.append(interferer)
        return chosen

    def _downstream_first(self) -> dict[Agent, int]:
        """Ranks the tasks and rules in the order in which a depth-first search from the start leaves them."""
        root = self.abstraction.flows[0]
        first: list[Agent] = [leaf.rule for leaf in root.start_leaves + root.signal_leaves]
        postorder, _ = depth_first(first, lambda part: ((part, after) for after in self._after(part)))
        return {part: rank for rank, part in enumerate(postorder)}

    def _after(self, part: Agent) -> Iterator[Agent]:
        if isinstance(part, CompiledRule):
            yield from (target.task for branch in part.branches for target in branch.targets if target.task)
        elif isinstance(part, CompiledTask):
            yield from (leaf.rule for leaves in part.leaves.values() for leaf in leaves)
            for flow in self.inside(part):
                yield from (leaf.rule for leaf in flow.start_leaves + flow.signal_leaves)

    def inside(self, task: CompiledTask) -> Iterator[CompiledWorkflow]:
        return (
            self.abstraction.compiled.flows[operation.workflow]
            for operation in task.operations.values()
            if operation.workflow
        )


class _EffectTracer:
    """Follows moves through the rules. Given a state, it goes on to all that can follow from them."""

    def __init__(self, reduction: PartialOrderReduction, instances: list[Instance] | None = None) -> None:
        self._reduction = reduction
        self._abstraction = reduction.abstraction
        self._is_future = instances is not None
        self._filled: dict[Join, set[int]] = defaultdict(set)
        for join, gate in (item for instance in instances or () for item in instance.gates.items()):
            self._filled[join].update(gate.inboxes)
        self._found = MoveEffects()
        self._seen = set[tuple[object, object]]()
        self._todo = list[tuple[Any, Any]]()
        self._cause: Agent = ""

    def of(self, agents: Iterable[Agent]) -> MoveEffects:
        steps: dict[type, Callable[[Any], None]] = {
            CompiledTask: self._move,
            CompiledRule: self._carry_out,
            str: self._signal,
        }
        for self._cause in agents:
            self._then(steps[type(self._cause)], self._cause)
            while self._todo:
                step, subject = self._todo.pop()
                step(subject)
        return self._found

    def _then(self, step: Callable[[Any], None], subject: object) -> None:
        if (step.__name__, subject) not in self._seen:
            self._seen.add((step.__name__, subject))
            self._todo.append((step, subject))

    def _touch(self, part: _Part, disturbs: bool = False) -> None:
        self._found.touches.setdefault(part, self._cause)
        if disturbs:
            self._found.disturbs.setdefault(part, self._cause)

    def _move(self, task: CompiledTask) -> None:
        """Records the effects of a task that may enter any of its states."""
        flow = self._reduction.flow_of[task]
        self._touch(task)
        self._then(self._may_finish, flow)
        for state, leaves in task.leaves.items():
            for leaf in leaves:
                self._then(self._arrive, leaf)
                if leaf.parent and state != EMITTED and task.states.ahead.get(state):  # it may take this token back
                    self._touch(leaf.rule, disturbs=True)
            if state in task.states.failure and all(_may_drop(leaf.rule) for leaf in leaves):
                self._then(self._may_abort, flow)
        for name in (operation.text for operation in task.operations.values() if operation.text):
            self._then(self._signal, name)
        for name in awaited_by(task):
            self._touch(name, disturbs=True)
        self._then(self._reconsider, task)

    def _enable(self, task: CompiledTask) -> None:
        self._touch(task)
        inside = list(self._reduction.inside(task))
        is_heard_early = any(task.states.ahead.get(state) for state in task.leaves)
        is_plain = task.states.is_simple and not (inside or is_heard_early)
        if self._is_future or not is_plain or any(awaited_by(task)):
            self._then(self._move, task)
        for flow in inside:
            for leaf in flow.start_leaves:
                self._then(self._arrive, leaf)
            self._then(self._may_finish, flow)

    def _may_finish(self, flow: CompiledWorkflow) -> None:
        """Records that a move inside a workflow may be its last, and so may end the compound tasks that run it."""
        for owner in self._abstraction.owners.get(flow, ()):
            self._touch(owner, disturbs=bool(flow.signal_leaves))
            self._then(self._move, owner)
            for leaf in flow.signal_leaves:
                self._touch(leaf.signal(None) if leaf.signal else "", disturbs=True)

    def _may_abort(self, flow: CompiledWorkflow) -> None:
        self._found.may_end_all = True
        for owner in self._abstraction.owners.get(flow, ()):
            self._touch(owner, disturbs=True)
            self._then(self._may_abort, self._reduction.flow_of[owner])

    def _signal(self, name: str) -> None:
        self._touch(name, disturbs=True)
        for leaf in self._reduction.listeners.get(name, ()):
            self._then(self._arrive, leaf)
            self._then(self._may_finish, self._reduction.flow_of[leaf.rule])
        for task in self._reduction.waiters.get(name, ()):
            self._then(self._move, task)

    def _reconsider(self, part: CompiledTask | CompiledRule) -> None:
        for join in self._reduction.watching.get(part, ()):
            self._touch(join.rule, disturbs=join.rule in self._reduction.racy)
            self._then(self._arrive, join)

    def _arrive(self, node: Leaf | Join) -> None:
        rule = node.rule
        join = node.parent
        self._touch(rule, disturbs=rule in self._reduction.racy)
        if join is None:
            self._then(self._open, rule)
            return
        self._filled[join].add(node.slot)
        if not self._is_future or join.kind not in ("and", "of") or len(self._filled[join]) >= join.count:
            self._then(self._arrive, join)

    def _open(self, rule: CompiledRule) -> None:
        self._found.has_choice |= any(branch.condition for branch in rule.branches)
        self._then(self._carry_out, rule)

    def _carry_out(self, rule: CompiledRule) -> None:
        flow = self._reduction.flow_of[rule]
        self._then(self._may_finish, flow)
        self._then(self._reconsider, rule)
        if rule.only_while:
            self._touch(rule.only_while[0], disturbs=True)
        for target in (target for branch in rule.branches for target in branch.targets):
            if target.kind == "end" and target.arguments:
                self._touch(flow)
            elif target.kind == "stop" and {output.name for output in flow.outputs} - dict(target.arguments).keys():
                self._touch(flow, disturbs=True)  # it may come before the `end` that gives what it lacks
            if target.task is None and target.kind != "end":
                self._then(self._may_abort, flow)
            elif target.task and target.kind == "task":
                self._then(self._enable, target.task)
            elif target.task:
                self._then(self._interrupt, target.task)
                if target.kind != "cancel":  # a failure that no rule takes up
                    self._then(self._may_abort, flow)

    def _interrupt(self, task: CompiledTask) -> None:
        self._touch(task, disturbs=True)
        for rule in task.targeted_by:  # it may lose its tokens
            self._touch(rule, disturbs=True)
        self._then(self._move, task)
        for flow in self._reduction.inside(task):
            self._then(self._may_finish, flow)


def awaited_by(task: CompiledTask) -> Iterator[str]:
    return (
        operation.value(None)
        for operation in task.operations.values()
        if operation.kind == "wait signal" and operation.value
    )


def _may_drop(rule: CompiledRule) -> bool:
    return bool(rule.only_while) or (rule.source.choice is None and rule.branches[0].condition is not None)


def _upstream(flow: CompiledWorkflow, rule: CompiledRule) -> set[CompiledTask | CompiledRule]:
    """Returns the tasks and rules from which a path leads to the rule. They include it only if it is on a cycle."""
    import networkx

    graph = with_signals(flow, flow.graph.enabling)
    nearest = rule.named.union(sender.name for leaf in rule.leaves for sender in leaf.senders)
    earlier = nearest.union(*(networkx.ancestors(graph, name) for name in nearest))
    return {flow.tasks[node] if isinstance(node, str) else flow.rules[node] for node in earlier}
