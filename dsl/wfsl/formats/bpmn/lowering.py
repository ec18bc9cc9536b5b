"""A workflow's rules as flows, gateways and boundary events."""

from dataclasses import replace

from wfsl.diagram.graph import Origin
from wfsl.diagram.keys import gate_keys
from wfsl.diagram.workflows import saved_positions
from wfsl.formats.bpmn import idioms
from wfsl.formats.bpmn.activities import message_for, node_for, timer_for
from wfsl.formats.bpmn.exits import Exits
from wfsl.formats.bpmn.losses import Losses
from wfsl.formats.bpmn.model import (
    BOUNDARY,
    CATCH,
    END,
    EXCLUSIVE,
    INCLUSIVE,
    PARALLEL,
    RACE,
    START,
    THROW,
    Event,
    Node,
    Scope,
    connect,
)
from wfsl.formats.bpmn.rules import BEGUN_BY, OUTCOME
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program, constant
from wfsl.model.rules import Branch, Gate, InState, Rule, Signal, Start, Target, Trigger

_GATES_LOST = {
    "of": "BPMN has no partial join that tools agree on, so this waits for all that can still come",
    "times": "BPMN cannot collect tokens in batches, so each goes on alone",
    "up to": "BPMN cannot collect tokens in batches, so each goes on alone",
    "once": "BPMN has no token that is never spent, so `once` serves one round",
}
Entry = tuple[Node, str]  # a start event, and the value of `begun_by` that it stands for


class Lowering:
    def __init__(
        self, program: Program, workflow: Workflow, scope: Scope, entries: list[Entry], losses: Losses
    ) -> None:
        self._scope, self._losses, self._idioms = scope, losses, idioms.Idioms(program, workflow)
        self._saved, self._keys = saved_positions(program, workflow.name), gate_keys(workflow)
        self._entries = entries or [(Node(START), "")]
        scope.nodes += [start for start, _ in self._entries]
        self._entries[0][0].centre = self._saved.get("start")
        self.nodes = {name: scope.add(node_for(program, workflow, task)) for name, task in self._idioms.tasks.items()}
        self._exits = Exits(scope, self.nodes, self._idioms.tasks, losses)
        self._ends: dict[tuple[str, Event], Node] = {}
        self._races: dict[tuple[str, ...], Node] = {}
        for name, node in self.nodes.items():
            node.centre = self._saved.get(name)
            if self._idioms.is_question(name):
                node.kind = EXCLUSIVE
            else:
                losses.of_task(self._idioms.tasks[name])
        for watcher, host in self._idioms.hosts.items():
            self._make_boundary(watcher, host)
        for index, rule in enumerate(workflow.rules):
            if not any(rule is repeat for repeat in self._idioms.repeats.values()):
                self._lower(index, rule)
        self._exits.finish()
        for node in list(scope.nodes):
            if not node.outgoing and node.kind != END:
                connect(node, scope.add(Node(END)))
            elif len(node.outgoing) > 1 and node.kind not in (PARALLEL, RACE) and not _chooses(node):
                scope.put_after(
                    node, Node(PARALLEL)
                )  # BPMN allows a fork without a gateway, but not all its readers do

    def _make_boundary(self, watcher: str, host: str) -> None:
        node, repeat = self.nodes[watcher], self._idioms.repeats.get(watcher)
        node.kind, node.interrupts = BOUNDARY, self._idioms.interrupts(watcher)
        node.event = replace(node.event, times=idioms.rounds_allowed(repeat) if repeat else 1)
        self._exits.attach(host, node)

    def _lose(self, rule: Rule, message: str) -> None:
        self._losses.add(rule, " ".join(rule.trigger.at.text.split()), message)

    def _lower(self, index: int, rule: Rule) -> None:
        if self._exits.takes_as_boundary(rule):
            sources = [self._exits.boundary_for(rule)]
            if rule.verb == "enables":
                self._lead(sources, rule, replace(rule.branches[0], after=None))
            return
        if self._lower_as_events(rule) or not any(self._acts(rule, target) for target in rule.targets):
            return
        if rule.only_while:
            self._lose(rule, "BPMN cannot tie a flow to another task's state, so `while` is dropped")
        sources = self._sources(index, rule, rule.trigger, ())
        if not rule.choice:
            self._lead(sources, rule, rule.branches[0])
            return
        is_question = len(sources) == 1 and sources[0] is self.nodes.get(idioms.finisher_of(rule))
        is_question = is_question and sources[0].kind == EXCLUSIVE
        gateway = sources[0] if is_question else self._after(sources, Node(EXCLUSIVE))
        gateway.kind = EXCLUSIVE if rule.choice == "one" else INCLUSIVE
        gateway.centre = self._saved.get(self._keys[Origin(index, None)]) or gateway.centre
        for branch in rule.branches:
            test = branch.condition.at.text if branch.condition else None
            label = idioms.answer_label(rule, branch) if is_question else test or "otherwise"
            if branch.chance:
                label, test = branch.chance.at.text, f"chance({branch.chance.at.text})"
            connect(gateway, self._head(rule, branch), label, test, branch.is_else)

    def _lower_as_events(self, rule: Rule) -> bool:
        """A choice by the message that began a pool, or by the kind of a fault, is one event for each branch."""
        starts = {option: start for start, option in self._entries}
        options = [idioms.compared_with(branch.condition, BEGUN_BY) for branch in rule.branches]
        if isinstance(rule.trigger, Start) and set(options) == set(starts):
            for option, branch in zip(options, rule.branches, strict=True):
                connect(starts[option or ""], self._head(rule, branch))
            return True
        if (caught := self._exits.caught_kinds(rule)) is None:
            return False
        for boundary, branch in caught:
            connect(boundary, self._head(rule, branch))
        return True

    def _acts(self, rule: Rule, target: Target) -> bool:
        if rule.verb == "cancels":
            return not self._idioms.explains(rule, target.name)
        if not target.is_ending and not self._idioms.tasks[target.name].starts_at(target):
            self._lose(rule, "a flow cannot move an activity from one state to another")
            return False
        return target.name not in self._idioms.hosts

    def _sources(self, index: int, rule: Rule, trigger: Trigger, path: tuple[int, ...]) -> list[Node]:
        """Any of them opens the trigger."""
        starts = [start for start, _ in self._entries]
        if isinstance(trigger, Start):
            return starts
        if isinstance(trigger, InState):
            return self._exits.of(trigger)
        if isinstance(trigger, Signal):
            self._lose(rule, "it becomes an event that is awaited from the start, and heard once")
            event = message_for(trigger.name)
            return [self._after(starts, Node(CATCH, event.name, event=event))]
        assert isinstance(trigger, Gate)
        if trigger.kind in _GATES_LOST and (trigger.kind != "of" or trigger.count < len(trigger.operands)):
            self._lose(rule, _GATES_LOST[trigger.kind])
        sides = [self._sources(index, rule, part, (*path, slot)) for slot, part in enumerate(trigger.operands)]
        if trigger.kind == "or" or len(sides) == 1:
            return [source for side in sides for source in side]
        needs_all = trigger.kind == "and" or (trigger.kind == "of" and trigger.count == len(sides))
        join = Node(PARALLEL if needs_all else INCLUSIVE, centre=self._saved.get(self._keys[Origin(index, path)]))
        return [
            self._after([side[0] if len(side) == 1 else self._after(side, Node(EXCLUSIVE)) for side in sides], join)
        ]

    def _after(self, sources: list[Node], new: Node) -> Node:
        for source in sources:
            connect(source, new)
        return self._scope.add(new)

    def _lead(self, sources: list[Node], rule: Rule, branch: Branch) -> None:
        if branch.condition:
            gateway, test = self._after(sources, Node(EXCLUSIVE)), branch.condition.at.text
            connect(gateway, self._head(rule, branch), test, test)
            connect(gateway, self._scope.add(Node(END)), "otherwise", is_default=True)
            return
        heads = [self._head(rule, branch)] if branch.after or branch.at_time else self._targets(rule, branch)
        for source in sources:
            for head in heads:
                connect(source, head)

    def _head(self, rule: Rule, branch: Branch) -> Node:
        """The one node at which a branch begins."""
        targets = self._targets(rule, branch)
        if branch.after:
            head = Node(CATCH, branch.after.at.text, event=timer_for(branch.after))
        elif branch.at_time:
            date = constant(branch.at_time)
            event = Event("timer", date=date) if isinstance(date, str) else timer_for(branch.at_time)
            head = Node(CATCH, f"at {branch.at_time.at.text}", event=event)
            if not event.date:
                self._lose(rule, "a timer counts from when it is reached, not from the start of the run")
        elif len(targets) == 1:
            return targets[0]
        else:
            head = Node(PARALLEL if targets else END)
        for target in targets:
            connect(head, target)
        return self._scope.add(head)

    def _targets(self, rule: Rule, branch: Branch) -> list[Node]:
        targets = [target for target in branch.targets if self._acts(rule, target)]
        if rule.verb == "cancels":
            self._lose(rule, "it becomes a signal to a boundary event, which clears no delays and no tokens")
            events = [self._exits.cancellation_of(target.name).event for target in targets]
            return [self._scope.add(Node(THROW, event.name, event=event)) for event in events]
        nodes = [self._end(target) if target.is_ending else self._entrance(target.name) for target in targets]
        return [node for place, node in enumerate(nodes) if node.kind != RACE or node not in nodes[:place]]

    def _entrance(self, name: str) -> Node:
        if not (race := self._idioms.races.get(name)):
            return self.nodes[name]
        if race not in self._races:
            self._races[race] = self._scope.add(Node(RACE))
            for rival in race:
                connect(self._races[race], self.nodes[rival])
        return self._races[race]

    def _end(self, target: Target) -> Node:
        given = {
            argument.name: text for argument in target.arguments if isinstance(text := constant(argument.value), str)
        }
        events = {"end": Event(), "stop": Event("terminate"), "fail": Event("error", given.get("kind", "failed"))}
        label, event = given.get("reason" if target.name == "fail" else OUTCOME, ""), events[target.name]
        if (label, event) not in self._ends:
            centre = self._saved.pop(target.name, None)
            self._ends[label, event] = self._scope.add(Node(END, label, centre=centre, event=event))
        return self._ends[label, event]


def _chooses(node: Node) -> bool:
    return any(flow.condition or flow.is_default for flow in node.outgoing)
