"""Draws a workflow's tasks and rules as nodes and arrows. A draft with errors draws as far as it was read."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from wfsl.diagram import lettering
from wfsl.diagram.cards import card, missing_card, planned_names
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Arrow, Diagram, Key, Node, Origin, Stroke, label_lines, title_lines
from wfsl.diagram.keys import gate_keys
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program, constant
from wfsl.model.rules import ENDINGS, Branch, Gate, InState, Rule, Signal, Start, Target, Trigger
from wfsl.model.structures import CANCELLED
from wfsl.syntax.tree import Statement

# The glyph and the meaning of each kind of gate.
GATES = {
    "and": ("+", "Waits for all"),
    "or": ("or", "Goes on after each"),
    "of": ("{count}/{operands}", "Waits for the first {count} of {operands}"),
    "some of": ("○", "Waits for all that can still come"),
    "times": ("{count}×", "Collects {count} at a time"),
    "up to": ("≤{count}", "Collects up to {count} at a time"),
    "once": ("∞", "Stays open once it has come"),
    "choose one": ("×", "Takes one branch"),
    "choose some": ("○", "Takes every branch that applies"),
}
_LONG_CLAUSE = 36
_TERMINALS = {
    "start": "The workflow begins here",
    "end": "The workflow is done once its work has ended",
    "stop": "Ends the workflow at once, and cancels the rest",
    "fail": "Fails the workflow, and cancels the rest",
}


def workflow_diagram(program: Program, workflow: Workflow) -> Diagram:
    sketch, planned = Sketch(program, workflow), planned_names(program, workflow)
    sketch.mention("start")
    sketch.nodes |= {name: card(program, task, planned) for name, task in sketch.tasks.items()}
    for index, rule in enumerate(workflow.rules):
        if arrow := _lone_arrow(rule.at.statement):
            sketch.mention(arrow.source)
            sketch.mention(arrow.target)
            sketch.put(Origin(index, (), 0, 0), arrow)
            continue
        tail = sketch.add_opening(index, rule)
        for branch_index, branch in enumerate(rule.branches):
            for target_index, target in enumerate(branch.targets):
                sketch.add_target(Origin(index, tail.path, branch_index, target_index), rule, tail, branch, target)
    saved = saved_positions(program, workflow.name)
    for ending in ENDINGS:
        if ending in saved or (ending == "end" and "stop" not in sketch.nodes):
            sketch.mention(ending)
    saved = {key: saved[key] for key in sketch.nodes if key in saved}
    title = lettering.one_line(workflow.label or workflow.name)
    return Diagram(workflow.name, title, sketch.nodes, tuple(sketch.arrows), saved, sketch.origins)


@lru_cache(maxsize=20_000)
def _lone_arrow(statement: Statement) -> Arrow | None:
    """Most rules are just `a enables b`. They look the same in any workflow, so an edit need not draw them again."""
    match statement.meaning:
        case Rule(trigger=InState(task=source, state=None), verb="enables", choice=None, branches=(branch,)) as rule:
            if len(branch.targets) == 1 and not branch.targets[0].state and not any(clauses(rule, branch)):
                return Arrow(source.name, branch.targets[0].name, description=statement.text[:400])
    return None


def saved_positions(program: Program, name: str) -> dict[str, Point]:
    placements = program.layouts[name].placements if name in program.layouts else ()
    return {placement.node: _point(placement.x, placement.y) for placement in placements}


@lru_cache(maxsize=20_000)
def _point(x: float, y: float) -> Point:
    return Point(round(x), round(y))


class Tail(NamedTuple):
    """Where an arrow leaves from."""

    node: str
    path: tuple[int, ...] | None
    phrase: str = ""
    is_failure: bool = False


class Sketch:
    def __init__(self, program: Program, workflow: Workflow) -> None:
        self.program, self.keys = program, gate_keys(workflow)
        self.tasks = {task.name: task for task in workflow.tasks}
        self.nodes: dict[str, Node] = {}
        self.arrows: list[Arrow] = []
        self.origins: dict[Key, Origin] = {}

    def mention(self, name: str) -> str:
        if name in _TERMINALS:
            self.nodes[name] = Node(name, "pill", name, (name.capitalize(),), _TERMINALS[name])
        elif name not in self.nodes:
            self.nodes[name] = missing_card(name)
        return name

    def add_opening(self, index: int, rule: Rule) -> Tail:
        """The trigger and the choice: all that comes before the targets."""
        tail = self.add_trigger(index, rule, rule.trigger, ())
        if not rule.choice:
            return tail
        key = self.add_gate(Origin(index, None), f"choose {rule.choice}")
        self.join(index, rule, tail, key)
        return Tail(key, None)

    def add_trigger(self, index: int, rule: Rule, trigger: Trigger, path: tuple[int, ...]) -> Tail:
        if isinstance(trigger, InState | Start):
            return self.add_leaf(trigger, path)
        if isinstance(trigger, Signal):
            key, label = self.keys[Origin(index, path)], str(constant(trigger.name) or trigger.name.at.text)
            self.nodes[key] = Node(key, "pill", "signal", title_lines(label), f"Signal {label}")
            self.origins[key] = Origin(index, path)
            return Tail(key, path)
        assert isinstance(trigger, Gate)
        key = self.add_gate(Origin(index, path), trigger.kind, trigger.count, len(trigger.operands))
        for slot, operand in enumerate(trigger.operands):
            self.join(index, rule, self.add_trigger(index, rule, operand, (*path, slot)), key)
        return Tail(key, path)

    def add_leaf(self, leaf: InState | Start, path: tuple[int, ...]) -> Tail:
        if isinstance(leaf, Start):
            return Tail("start", path)
        name = self.mention(leaf.task.name)
        if leaf.state is None:
            return Tail(name, path)
        failures = self.program.define(self.tasks[name]).structure.failure if name in self.tasks else ()
        return Tail(name, path, leaf.state.name, leaf.state.name in (*failures, CANCELLED))

    def add_gate(self, origin: Origin, kind: str, count: int = 1, operands: int = 1) -> str:
        key = self.keys[origin]
        self.nodes[key], self.origins[key] = gate(key, kind, count, operands), origin
        return key

    def join(self, index: int, rule: Rule, tail: Tail, gate: str) -> None:
        stroke: Stroke = "failure" if tail.is_failure else "plain"
        self.add_arrow(Origin(index, tail.path), rule, tail.node, gate, stroke, label_lines(tail.phrase))

    def add_target(self, origin: Origin, rule: Rule, tail: Tail, branch: Branch, target: Target) -> None:
        task = self.tasks.get(target.name) if target.state else None
        starts = self.program.define(task).starts_at(target) if task else True
        cancels, is_delayed = rule.verb == "cancels", bool(branch.after or branch.at_time)
        stroke: Stroke = "cancel" if cancels else "failure" if tail.is_failure else "delay" if is_delayed else "plain"
        arrival = "cancels" if cancels else f"→ {target.state.name}" if target.state and not starts else ""
        lines = label_lines(tail.phrase, *clauses(rule, branch), arrival)
        self.add_arrow(origin, rule, tail.node, self.mention(target.name), stroke, lines, starts and not cancels)

    def add_arrow(
        self,
        origin: Origin,
        rule: Rule,
        source: str,
        target: str,
        stroke: Stroke,
        lines: tuple[str, ...],
        leads_on: bool = True,
    ) -> None:
        self.put(origin, Arrow(source, target, 0, stroke, lines, rule.at.statement.text[:400], leads_on))

    def put(self, origin: Origin, arrow: Arrow) -> None:
        while (key := arrow[:3]) in self.origins:
            arrow = arrow._replace(twin=arrow.twin + 1)
        self.origins[key] = origin
        self.arrows.append(arrow)


def gate(key: str, kind: str, count: int = 1, operands: int = 1) -> Node:
    glyph, meaning = (text.format(count=count, operands=operands) for text in GATES[kind])
    return Node(key, "gate", kind, (glyph if len(glyph) <= 5 else "n",), meaning)


def clauses(rule: Rule, branch: Branch) -> Iterator[str]:
    for word, value in (
        ("if ", branch.condition),
        ("", branch.chance),
        ("after ", branch.after),
        ("at ", branch.at_time),
    ):
        if value:
            yield word + _brief(lettering.one_line(value.at.text), rule.trigger)
    if branch.is_else:
        yield "otherwise"
    if (held := rule.only_while) and held.state:
        yield "while it lasts" if held == rule.trigger else f"while {held.task.name} is {held.state.name}"


def _brief(text: str, trigger: Trigger) -> str:
    """A long clause leaves out the task that its arrow comes from, so that its end is not cut off."""
    is_long = isinstance(trigger, InState) and len(text) > _LONG_CLAUSE
    return text.removeprefix(f"{trigger}.") if is_long else text
