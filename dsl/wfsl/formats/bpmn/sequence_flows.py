"""Exports a workflow's rules as flows, gateways and boundary events."""

from dataclasses import replace

from wfsl.diagram.graph import RulePart
from wfsl.diagram.node_keys import gate_keys
from wfsl.diagram.workflows import saved_positions
from wfsl.formats.bpmn import idioms
from wfsl.formats.bpmn.exits import TaskExits
from wfsl.formats.bpmn.export_tasks import message_for, node_for, timer_for
from wfsl.formats.bpmn.import_workflows import BEGUN_BY, OUTCOME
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
    EventDefinition,
    FlowNode,
    Process,
    connect,
)
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program, constant
from wfsl.model.rules import Branch, Gate, InState, Rule, Signal, Start, Target, Trigger

_GATES_LOST = {
    "of": "BPMN has no partial join that tools agree on, so this waits for all that can still come",
    "times": "BPMN cannot collect tokens in batches, so each goes on alone",
    "up to": "BPMN cannot collect tokens in batches, so each goes on alone",
    "once": "BPMN has no token that is never spent, so `once` serves one round",
}
Entry = tuple[FlowNode, str]  # a start event, and the value of `begun_by` that it stands for


class FlowBuilder:
    def __init__(
        self, program: Program, workflow: Workflow, scope: Process, entries: list[Entry], losses: Losses
    ) -> None:
        self._scope = scope
        self._losses = losses
        self._idioms = idioms.Idioms(program, workflow)
        self._saved = saved_positions(program, workflow.name)
        self._keys = gate_keys(workflow)
        self._entries = entries or [(FlowNode(START), "")]
        scope.nodes += [start for start, _ in self._entries]
        self._entries[0][0].centre = self._saved.get("start")
        self.nodes = {name: scope.add(node_for(program, workflow, task)) for name, task in self._idioms.tasks.items()}
        self._exits = TaskExits(scope, self.nodes, self._idioms.tasks, losses)
        self._ends: dict[tuple[str, EventDefinition], FlowNode] = {}
        self._races: dict[tuple[str, ...], FlowNode] = {}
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
                self._add_rule(index, rule)
        self._exits.finish()
        for node in list(scope.nodes):
            if not node.outgoing and node.kind != END:
                connect(node, scope.add(FlowNode(END)))
            elif len(node.outgoing) > 1 and node.kind not in (PARALLEL, RACE) and not _chooses(node):
                # BPMN allows a fork without a gateway, but not all its readers do.
                scope.put_after(node, FlowNode(PARALLEL))

    def _make_boundary(self, watcher: str, host: str) -> None:
        node = self.nodes[watcher]
        repeat = self._idioms.repeats.get(watcher)
        node.kind = BOUNDARY
        node.interrupts = self._idioms.interrupts(watcher)
        node.event = replace(node.event, times=idioms.rounds_allowed(repeat) if repeat else 1)
        self._exits.attach(host, node)

    def _note_loss(self, rule: Rule, message: str) -> None:
        self._losses.add(rule, " ".join(rule.trigger.at.text.split()), message)

    def _add_rule(self, index: int, rule: Rule) -> None:
        if self._exits.takes_as_boundary(rule):
            sources = [self._exits.boundary_for(rule)]
            if rule.verb == "enables":
                self._connect_branch(sources, rule, replace(rule.branches[0], after=None))
            return
        if self._add_as_events(rule) or not any(self._acts(rule, target) for target in rule.targets):
            return
        if rule.only_while:
            self._note_loss(rule, "BPMN cannot tie a flow to another task's state, so `while` is dropped")
        sources = self._sources(index, rule, rule.trigger, ())
        if not rule.choice:
            self._connect_branch(sources, rule, rule.branches[0])
            return
        is_question = len(sources) == 1 and sources[0] is self.nodes.get(idioms.finisher_of(rule))
        is_question = is_question and sources[0].kind == EXCLUSIVE
        gateway = sources[0] if is_question else self._after(sources, FlowNode(EXCLUSIVE))
        gateway.kind = EXCLUSIVE if rule.choice == "one" else INCLUSIVE
        gateway.centre = self._saved.get(self._keys[RulePart(index, None)]) or gateway.centre
        if rule.label and not is_question:
            gateway.label = rule.label
        for branch in rule.branches:
            test = branch.condition.at.text if branch.condition else None
            label = idioms.answer_label(rule, branch) if is_question else test or "otherwise"
            if branch.chance:
                label = branch.chance.at.text
                test = f"chance({branch.chance.at.text})"
            if branch.label and not is_question:
                label = branch.label
            connect(gateway, self._head(rule, branch), label, test, branch.is_else)

    def _add_as_events(self, rule: Rule) -> bool:
        """Exports a choice by a pool's first message, or by a fault's kind, as one event for each branch.

        Returns False if the rule is no such choice.
        """
        starts = {option: start for start, option in self._entries}
        options = [idioms.compared_with(branch.condition, BEGUN_BY) for branch in rule.branches]
        if isinstance(rule.trigger, Start) and set(options) == set(starts):
            for option, branch in zip(options, rule.branches, strict=True):
                connect(starts[option or ""], self._head(rule, branch), branch.label or "")
            return True
        if (caught := self._exits.caught_kinds(rule)) is None:
            return False
        for boundary, branch in caught:
            connect(boundary, self._head(rule, branch), branch.label or "")
        return True

    def _acts(self, rule: Rule, target: Target) -> bool:
        if rule.verb == "cancels":
            return not self._idioms.explains(rule, target.name)
        if not target.is_ending and not self._idioms.tasks[target.name].starts_at(target):
            self._note_loss(rule, "a flow cannot move an activity from one state to another")
            return False
        return target.name not in self._idioms.hosts

    def _sources(self, index: int, rule: Rule, trigger: Trigger, path: tuple[int, ...]) -> list[FlowNode]:
        """Returns the nodes of which any one opens the trigger."""
        starts = [start for start, _ in self._entries]
        if isinstance(trigger, Start):
            return starts
        if isinstance(trigger, InState):
            return self._exits.of(trigger)
        if isinstance(trigger, Signal):
            self._note_loss(rule, "it becomes an event that is awaited from the start, and heard once")
            event = message_for(trigger.name)
            return [self._after(starts, FlowNode(CATCH, event.name, event=event))]
        assert isinstance(trigger, Gate)
        if trigger.kind in _GATES_LOST and (trigger.kind != "of" or trigger.count < len(trigger.operands)):
            self._note_loss(rule, _GATES_LOST[trigger.kind])
        sides = [self._sources(index, rule, part, (*path, position)) for position, part in enumerate(trigger.operands)]
        if trigger.kind == "or" or len(sides) == 1:
            return [source for side in sides for source in side]
        needs_all = trigger.kind == "and" or (trigger.kind == "of" and trigger.count == len(sides))
        join = FlowNode(PARALLEL if needs_all else INCLUSIVE, centre=self._saved.get(self._keys[RulePart(index, path)]))
        return [
            self._after([side[0] if len(side) == 1 else self._after(side, FlowNode(EXCLUSIVE)) for side in sides], join)
        ]

    def _after(self, sources: list[FlowNode], new: FlowNode) -> FlowNode:
        for source in sources:
            connect(source, new)
        return self._scope.add(new)

    def _connect_branch(self, sources: list[FlowNode], rule: Rule, branch: Branch) -> None:
        if branch.condition:
            gateway = self._after(sources, FlowNode(EXCLUSIVE))
            test = branch.condition.at.text
            connect(gateway, self._head(rule, branch), branch.label or test, test)
            connect(gateway, self._scope.add(FlowNode(END)), "otherwise", is_default=True)
            return
        heads = [self._head(rule, branch)] if branch.after or branch.at_time else self._targets(rule, branch)
        for source in sources:
            for head in heads:
                connect(source, head, branch.label or "")

    def _head(self, rule: Rule, branch: Branch) -> FlowNode:
        """Returns the single node at which a branch begins."""
        targets = self._targets(rule, branch)
        if branch.after:
            head = FlowNode(CATCH, branch.after.at.text, event=timer_for(branch.after))
        elif branch.at_time:
            date = constant(branch.at_time)
            event = EventDefinition("timer", date=date) if isinstance(date, str) else timer_for(branch.at_time)
            head = FlowNode(CATCH, f"at {branch.at_time.at.text}", event=event)
            if not event.date:
                self._note_loss(rule, "a timer counts from when it is reached, not from the start of the run")
        elif len(targets) == 1:
            return targets[0]
        else:
            head = FlowNode(PARALLEL if targets else END)
        for target in targets:
            connect(head, target)
        return self._scope.add(head)

    def _targets(self, rule: Rule, branch: Branch) -> list[FlowNode]:
        targets = [target for target in branch.targets if self._acts(rule, target)]
        if rule.verb == "cancels":
            self._note_loss(rule, "it becomes a signal to a boundary event, which clears no delays and no tokens")
            events = [self._exits.cancellation_of(target.name).event for target in targets]
            return [self._scope.add(FlowNode(THROW, event.name, event=event)) for event in events]
        nodes = [self._end(target) if target.is_ending else self._entrance(target.name) for target in targets]
        return [node for place, node in enumerate(nodes) if node.kind != RACE or node not in nodes[:place]]

    def _entrance(self, name: str) -> FlowNode:
        if not (race := self._idioms.races.get(name)):
            return self.nodes[name]
        if race not in self._races:
            self._races[race] = self._scope.add(FlowNode(RACE))
            for rival in race:
                connect(self._races[race], self.nodes[rival])
        return self._races[race]

    def _end(self, target: Target) -> FlowNode:
        given = {
            argument.name: text for argument in target.arguments if isinstance(text := constant(argument.value), str)
        }
        events = {
            "end": EventDefinition(),
            "stop": EventDefinition("terminate"),
            "fail": EventDefinition("error", given.get("kind", "failed")),
        }
        label = target.label or given.get("reason" if target.name == "fail" else OUTCOME, "")
        event = events[target.name]
        if (label, event) not in self._ends:
            centre = self._saved.pop(target.key, None)
            self._ends[label, event] = self._scope.add(FlowNode(END, label, centre=centre, event=event))
        return self._ends[label, event]


def _chooses(node: FlowNode) -> bool:
    return any(flow.condition or flow.is_default for flow in node.outgoing)
