"""Chooses which moves of a state to follow, so that independent branches are not explored in every order.

The chosen moves form a persistent set (Godefroid, 1996): nothing that the other moves can lead to, as long as these
stay undone, interferes with them. So whatever end can be reached at all can be reached by one of them first.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from wfexec.kernel.compiled import CompiledRule, CompiledTask, CompiledWorkflow, Join, Leaf
from wfexec.kernel.state.instances import Instance
from wfexec.soundness.abstraction import Abstraction
from wfexec.soundness.moves import Agent
from wfsl.model.structures import EMITTED

_Thing = CompiledTask | CompiledRule | str  # a task, a rule's gates, or a signal


@dataclass(slots=True)
class Footprint:
    """Two moves commute unless one meddles with something that the other touches."""

    touches: dict[_Thing, Agent] = field(default_factory=dict)  # each with the agent that it goes back to
    meddles: dict[_Thing, Agent] = field(default_factory=dict)
    has_choice: bool = False
    may_end_all: bool = False

    def culprit_for(self, other: "Footprint") -> Agent | None:
        """Of this one's agents, one that interferes with the other."""
        found = (self.touches[one] for one in other.meddles if one in self.touches)
        return next(found, None) or next((self.meddles[one] for one in other.touches if one in self.meddles), None)


class Reduction:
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
        self.watching: dict[CompiledTask | CompiledRule, list[Join]] = defaultdict(
            list
        )  # the joins that ask if it is live
        self.racy: set[CompiledRule] = set()  # the order in which their tokens come matters
        for join in (join for flow in abstraction.flows for join in flow.lookahead_joins):
            upstream = _upstream(join.rule)
            for part in upstream:
                self.watching[part].append(join)
            rules = (one for one in (join.rule, *upstream) if isinstance(one, CompiledRule))
            if join.rule in upstream or any(leaf.signal for rule in rules for leaf in rule.leaves):
                self.racy.add(join.rule)
        self._ranks = self._downstream_first()
        self._footprints: dict[Agent, Footprint] = {}
        whole = _Spread(self).of([*abstraction.tasks, *abstraction.rules, *abstraction.outside])
        self._contested = whole.meddles.keys()

    def ranked(self, agents: Iterable[Agent]) -> list[Agent]:
        """Finishing one branch before the next begins lets their states meet again soonest."""
        return sorted(agents, key=self._rank)

    def first(self, agents: Iterable[Agent]) -> Agent:
        return min(agents, key=self._rank)

    def _rank(self, agent: Agent) -> int:
        return self._ranks.get(agent, len(self._ranks))

    def footprint(self, agent: Agent) -> Footprint:
        """Of one move, if every join that it feeds opens."""
        if agent not in self._footprints:
            self._footprints[agent] = _Spread(self).of([agent])
        return self._footprints[agent]

    def persistent(self, first: Agent, agents: Collection[Agent], instances: list[Instance]) -> Collection[Agent]:
        """A set that holds the first."""
        if self.abstraction.is_queued:
            return agents
        chosen = [first]
        while len(chosen) < len(agents) and not self._contested.isdisjoint(
            thing for agent in chosen for thing in self.footprint(agent).touches
        ):
            others = (one for one in (*agents, *self.abstraction.outside) if one not in chosen)
            future = _Spread(self, instances).of(others)
            culprit = next(filter(None, (future.culprit_for(self.footprint(agent)) for agent in chosen)), None)
            if culprit is None:
                break
            if culprit not in agents:  # a signal that is not awaited yet
                return agents
            chosen.append(culprit)
        return chosen

    def _downstream_first(self) -> dict[Agent, int]:
        """The order in which a depth-first walk from the start leaves them."""
        ranks, seen = dict[Agent, int](), set[Agent]()
        root = self.abstraction.flows[0]
        path: list[tuple[Agent, Iterator[Agent]]] = [
            ("", (leaf.rule for leaf in root.start_leaves + root.signal_leaves))
        ]
        while path:
            if (one := next((one for one in path[-1][1] if one not in seen), None)) is None:
                ranks[path.pop()[0]] = len(ranks)
            else:
                seen.add(one)
                path.append((one, self._after(one)))
        return ranks

    def _after(self, part: Agent) -> Iterator[Agent]:
        if isinstance(part, CompiledRule):
            yield from (target.task for branch in part.branches for target in branch.targets if target.task)
        elif isinstance(part, CompiledTask):
            yield from (leaf.rule for some in part.leaves.values() for leaf in some)
            for flow in self.inside(part):
                yield from (leaf.rule for leaf in flow.start_leaves + flow.signal_leaves)

    def inside(self, task: CompiledTask) -> Iterator[CompiledWorkflow]:
        return (self.abstraction.plan.flows[one.workflow] for one in task.operations.values() if one.workflow)


class _Spread:
    """Follows moves through the rules. Given a state, it goes on to all that can follow from them."""

    def __init__(self, reduction: Reduction, instances: list[Instance] | None = None) -> None:
        self._reduction, self._abstraction, self._is_future = reduction, reduction.abstraction, instances is not None
        self._filled: dict[Join, set[int]] = defaultdict(set)
        for join, gate in (item for instance in instances or () for item in instance.gates.items()):
            self._filled[join].update(gate.inboxes)
        self._found, self._seen, self._todo = Footprint(), set[tuple[object, object]](), list[tuple[Any, Any]]()
        self._cause: Agent = ""

    def of(self, agents: Iterable[Agent]) -> Footprint:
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

    def _touch(self, thing: _Thing, meddles: bool = False) -> None:
        self._found.touches.setdefault(thing, self._cause)
        if meddles:
            self._found.meddles.setdefault(thing, self._cause)

    def _move(self, task: CompiledTask) -> None:
        """It may enter any of its states."""
        flow = self._reduction.flow_of[task]
        self._touch(task)
        self._then(self._stir, flow)
        for state, some in task.leaves.items():
            for leaf in some:
                self._then(self._arrive, leaf)
                if leaf.parent and state != EMITTED and task.states.ahead.get(state):  # it may take this token back
                    self._touch(leaf.rule, meddles=True)
            if state in task.states.failure and all(_may_drop(leaf.rule) for leaf in some):
                self._then(self._break_off, flow)
        for name in (one.text for one in task.operations.values() if one.text):
            self._then(self._signal, name)
        for name in awaited_by(task):
            self._touch(name, meddles=True)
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
            self._then(self._stir, flow)

    def _stir(self, flow: CompiledWorkflow) -> None:
        """Whatever happens in an inner workflow may be the last thing that does."""
        for owner in self._abstraction.owners.get(flow, ()):
            self._touch(owner, meddles=bool(flow.signal_leaves))
            self._then(self._move, owner)
            for leaf in flow.signal_leaves:
                self._touch(leaf.signal(None) if leaf.signal else "", meddles=True)

    def _break_off(self, flow: CompiledWorkflow) -> None:
        self._found.may_end_all = True
        for owner in self._abstraction.owners.get(flow, ()):
            self._touch(owner, meddles=True)
            self._then(self._break_off, self._reduction.flow_of[owner])

    def _signal(self, name: str) -> None:
        self._touch(name, meddles=True)
        for leaf in self._reduction.listeners.get(name, ()):
            self._then(self._arrive, leaf)
            self._then(self._stir, self._reduction.flow_of[leaf.rule])
        for task in self._reduction.waiters.get(name, ()):
            self._then(self._move, task)

    def _reconsider(self, part: CompiledTask | CompiledRule) -> None:
        for join in self._reduction.watching.get(part, ()):
            self._touch(join.rule, meddles=join.rule in self._reduction.racy)
            self._then(self._arrive, join)

    def _arrive(self, node: Leaf | Join) -> None:
        rule, join = node.rule, node.parent
        self._touch(rule, meddles=rule in self._reduction.racy)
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
        self._then(self._stir, flow)
        self._then(self._reconsider, rule)
        if rule.only_while:
            self._touch(rule.only_while[0], meddles=True)
        for target in (target for branch in rule.branches for target in branch.targets):
            if target.task is None and target.kind != "end":
                self._then(self._break_off, flow)
            elif target.task and target.kind == "task":
                self._then(self._enable, target.task)
            elif target.task:
                self._then(self._disturb, target.task)
                if target.kind != "cancel":  # a failure that no rule takes up
                    self._then(self._break_off, flow)

    def _disturb(self, task: CompiledTask) -> None:
        self._touch(task, meddles=True)
        for rule in task.targeted_by:  # it may lose its tokens
            self._touch(rule, meddles=True)
        self._then(self._move, task)
        for flow in self._reduction.inside(task):
            self._then(self._stir, flow)


def awaited_by(task: CompiledTask) -> Iterator[str]:
    return (one.value(None) for one in task.operations.values() if one.kind == "wait signal" and one.value)


def _may_drop(rule: CompiledRule) -> bool:
    return bool(rule.only_while) or (rule.source.choice is None and rule.branches[0].condition is not None)


def _upstream(rule: CompiledRule) -> set[CompiledTask | CompiledRule]:
    """It holds the rule itself only if that is on a cycle."""
    found, rules = set[CompiledTask | CompiledRule](), [rule]
    for one in rules:
        for task in (leaf.task for leaf in one.leaves if leaf.task and leaf.task not in found):
            found.add(task)
            rules += (earlier for earlier in task.targeted_by if earlier not in found)
            found.update(task.targeted_by)
    return found
