"""Draws a workflow's tasks and rules as nodes and arrows. A draft with errors draws as far as it was read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from zlib import crc32

from wfsl.diagram import lettering
from wfsl.diagram.cards import card, missing_card, planned_names
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Arrow, Diagram, Node, Origin, Stroke, label_lines, title_lines
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program, constant
from wfsl.model.rules import Branch, Gate, InState, Rule, Signal, Start, Target, Trigger
from wfsl.model.structures import CANCELLED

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
_TERMINALS = {
    "start": "The workflow begins here",
    "end": "The workflow is done once its work has ended",
    "stop": "Ends the workflow at once, and cancels the rest",
    "fail": "Fails the workflow, and cancels the rest",
}
_LONGEST_KEY = 60


def workflow_diagram(program: Program, workflow: Workflow) -> Diagram:
    sketch = _Sketch(program, workflow)
    for index, rule in enumerate(workflow.rules):
        sketch.add_rule(index, rule)
    if not sketch.nodes.keys() & {"end", "stop"}:
        sketch.mention("end")
    nodes = with_saved_positions(program, workflow.name, sketch.nodes)
    return Diagram(workflow.name, lettering.one_line(workflow.label or workflow.name), nodes, tuple(sketch.arrows))


def with_saved_positions(program: Program, name: str, nodes: dict[str, Node]) -> dict[str, Node]:
    placements = program.layouts[name].placements if name in program.layouts else ()
    saved = {placement.node: Point(round(placement.x), round(placement.y)) for placement in placements}
    return {key: replace(node, saved=saved[key]) if key in saved else node for key, node in nodes.items()}


@dataclass(frozen=True, slots=True)
class _Tail:
    """Where an arrow leaves from."""

    node: str
    leaf: int | None = None
    phrase: str = ""
    is_failure: bool = False


class _Sketch:
    def __init__(self, program: Program, workflow: Workflow) -> None:
        self.tasks = {task.name: program.define(task) for task in workflow.tasks}
        self.nodes: dict[str, Node] = {}
        self.arrows: list[Arrow] = []
        self.namesakes: Counter[str] = Counter()
        self.twins: Counter[tuple[str, str]] = Counter()
        self.mention("start")
        planned = planned_names(program, workflow)
        self.nodes |= {name: card(definition, planned) for name, definition in self.tasks.items()}

    def mention(self, name: str) -> str:
        if name in _TERMINALS:
            self.nodes[name] = Node(name, "pill", name, (name.capitalize(),), _TERMINALS[name])
        elif name not in self.nodes:
            self.nodes[name] = missing_card(name)
        return name

    def add_rule(self, index: int, rule: Rule) -> None:
        tail = self.add_trigger(index, rule, rule.trigger, count())
        if rule.choice:
            key = self.fresh_key(f"{rule.choice} of after {_spelling(rule.trigger)}")
            self.nodes[key] = _gate(key, f"choose {rule.choice}", index)
            self.join(index, rule, tail, key)
            tail = _Tail(key)
        for branch_index, branch in enumerate(rule.branches):
            for target_index, target in enumerate(branch.targets):
                origin = Origin(index, tail.leaf, branch_index, target_index)
                self.add_target(origin, rule, tail, branch, target)

    def add_trigger(self, index: int, rule: Rule, trigger: Trigger, leaf_numbers: Iterator[int]) -> _Tail:
        match trigger:
            case Start():
                return _Tail("start", next(leaf_numbers))
            case InState(task=task, state=None):
                return _Tail(self.mention(task.name), next(leaf_numbers))
            case InState(task=task, state=state) if state:
                failures = self.tasks[task.name].structure.failure if task.name in self.tasks else ()
                is_failure = state.name in (*failures, CANCELLED)
                return _Tail(self.mention(task.name), next(leaf_numbers), state.name, is_failure)
            case Signal(name=name):
                key, label = self.fresh_key(_spelling(trigger)), str(constant(name) or name.at.text)
                self.nodes[key] = Node(key, "pill", "signal", title_lines(label), f"Signal {label}", rule=index)
                return _Tail(key, next(leaf_numbers))
        assert isinstance(trigger, Gate)
        key = self.fresh_key(_spelling(trigger))
        self.nodes[key] = _gate(key, trigger.kind, index, trigger.count, len(trigger.operands))
        for operand in trigger.operands:
            self.join(index, rule, self.add_trigger(index, rule, operand, leaf_numbers), key)
        return _Tail(key)

    def join(self, index: int, rule: Rule, tail: _Tail, gate: str) -> None:
        stroke: Stroke = "failure" if tail.is_failure else "plain"
        self.add_arrow(
            rule, Arrow(tail.node, gate, 0, stroke, label_lines(tail.phrase), origin=Origin(index, tail.leaf))
        )

    def add_target(self, origin: Origin, rule: Rule, tail: _Tail, branch: Branch, target: Target) -> None:
        definition = self.tasks.get(target.name)
        starts = definition.starts_at(target) if definition else True
        cancels, is_delayed = rule.verb == "cancels", bool(branch.after or branch.at_time)
        stroke: Stroke = "cancel" if cancels else "failure" if tail.is_failure else "delay" if is_delayed else "plain"
        arrival = "cancels" if cancels else f"→ {target.state.name}" if target.state and not starts else ""
        lines = label_lines(tail.phrase, *_clauses(rule, branch), arrival)
        leads_on = starts and not cancels
        self.add_arrow(rule, Arrow(tail.node, self.mention(target.name), 0, stroke, lines, "", leads_on, origin))

    def add_arrow(self, rule: Rule, arrow: Arrow) -> None:
        ends = arrow.source, arrow.target
        self.arrows.append(replace(arrow, twin=self.twins[ends], description=rule.at.statement.text[:400]))
        self.twins[ends] += 1

    def fresh_key(self, spelling: str) -> str:
        """It always holds a space, so it is never a task's name."""
        if len(spelling) > _LONGEST_KEY:
            spelling = f"{spelling[: _LONGEST_KEY - 10]}… {crc32(spelling.encode()):08x}"
        self.namesakes[spelling] += 1
        return spelling if self.namesakes[spelling] == 1 else f"{spelling} #{self.namesakes[spelling]}"


def _gate(key: str, kind: str, rule: int, count: int = 1, operands: int = 1) -> Node:
    glyph, meaning = (text.format(count=count, operands=operands) for text in GATES[kind])
    return Node(key, "gate", kind, (glyph if len(glyph) <= 5 else "n",), meaning, rule=rule)


def _clauses(rule: Rule, branch: Branch) -> Iterator[str]:
    for word, value in (
        ("if ", branch.condition),
        ("", branch.chance),
        ("after ", branch.after),
        ("at ", branch.at_time),
    ):
        if value:
            yield word + lettering.one_line(value.at.text)
    if branch.is_else:
        yield "otherwise"
    if (held := rule.only_while) and held.state:
        yield "while it lasts" if held == rule.trigger else f"while {held.task.name} is {held.state.name}"


def _spelling(trigger: Trigger, is_operand: bool = False) -> str:
    """The trigger in one fixed spelling, so that tidying a file or reordering its rules moves no gate."""
    match trigger:
        case Start():
            return "start"
        case InState():
            return str(trigger)
        case Signal(name=name):
            return f"signal {lettering.one_line(str(constant(name) or ''.join(name.at.text.split())))}"
    parts = [_spelling(operand, is_operand=True) for operand in trigger.operands]
    if trigger.kind in ("and", "or"):
        joined = f" {trigger.kind} ".join(parts)
        return f"({joined})" if is_operand else joined
    wording = {
        "of": "{n} of ({x})",
        "some of": "some of ({x})",
        "times": "{n} times {x}",
        "up to": "up to {n} times {x}",
    }
    return wording.get(trigger.kind, "once {x}").format(n=trigger.count, x=", ".join(parts))
