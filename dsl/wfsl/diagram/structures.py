"""Draws a structure's states and transitions, with a task's operations and the gates that guard its states."""

from collections import defaultdict

from wfsl.diagram import lettering
from wfsl.diagram.cards import summary_of
from wfsl.diagram.graph import CARD_TEXT_WIDTH, Arrow, Diagram, Node, Origin, label_lines, title_lines
from wfsl.diagram.workflows import Sketch, Tail, clauses, gate, saved_positions
from wfsl.model.declarations import Workflow
from wfsl.model.program import Definition, Program
from wfsl.model.rules import InState, Start
from wfsl.model.structures import CANCELLED, Structure


def structure_diagram(
    program: Program, structure: Structure, task: Definition | None = None, guards_from: Workflow | None = None
) -> Diagram:
    """`cancelled` follows every state, so it is not drawn. A state that has only a position is not connected yet."""
    arrows = [
        Arrow(source, target, stroke="failure" if target in structure.failure else "plain")
        for source, target in dict.fromkeys(structure.transitions)
    ]
    saved = saved_positions(program, structure.name)
    reached = {end for transition in structure.transitions for end in transition}
    states = [state for state in (*structure.states, *saved) if state != CANCELLED or state in reached]
    work = {state: summary_of(operation) for state, (_, operation) in task.operations.items()} if task else {}
    nodes = {state: _state(structure, state, work.get(state, "")) for state in states}
    if task and guards_from:
        guards = _Guards(program, guards_from)
        guards.add_all(guards_from, task)
        nodes |= {key: node._replace(is_fixed=True) for key, node in guards.nodes.items()}
        arrows += guards.arrows
    title = lettering.one_line(structure.label or structure.name)
    return Diagram(structure.name, title, nodes, tuple(arrows), {key: saved[key] for key in nodes if key in saved})


def role_of(structure: Structure, state: str) -> str:
    if state == structure.initial:
        return "initial"
    if state in structure.success:
        return "success"
    return "failure" if state in structure.failure else "cancelled" if state == CANCELLED else "state"


def _state(structure: Structure, state: str, work: str) -> Node:
    detail = lettering.shorten(work, lettering.SMALL_SIZE, CARD_TEXT_WIDTH)
    return Node(state, "pill", role_of(structure, state), title_lines(state), f"{state}\n{work}".strip(), detail)


class _Guards(Sketch):
    """Each state's gate is the OR of the rules that target it, and each rule brings its own trigger."""

    def add_leaf(self, leaf: InState | Start, path: tuple[int, ...]) -> Tail:
        key, words = f"leaf {len(self.nodes)}", "Start" if isinstance(leaf, Start) else str(leaf)
        self.nodes[key] = Node(key, "pill", "leaf", title_lines(words), f"Comes from {words}")
        return Tail(key, path)

    def add_all(self, workflow: Workflow, task: Definition) -> None:
        openers = defaultdict(list)
        for index, rule in enumerate(workflow.rules):
            for branch in rule.branches if rule.verb == "enables" else ():
                for target in branch.targets:
                    state = target.state.name if target.state else task.structure.initial
                    if target.name == task.layers[0].name and state in task.structure.states and state != CANCELLED:
                        openers[state].append((index, rule, branch))
        tails: dict[int, Tail] = {}
        for state, found in openers.items():
            key = f"gate of {state}"
            self.nodes[key] = gate(key, "or")._replace(description=f"Any one of these opens `{state}`")
            self.arrows.append(Arrow(key, state, stroke="delay"))
            for index, rule, branch in found:
                tail = tails[index] = tails.get(index) or self.add_trigger(index, rule, rule.trigger, ())
                self.add_arrow(Origin(index, ()), rule, tail.node, key, "plain", label_lines(*clauses(rule, branch)))
