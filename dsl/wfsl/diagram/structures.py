"""Draws a structure's states and transitions as nodes and arrows."""

from wfsl.diagram import lettering
from wfsl.diagram.graph import Arrow, Diagram, Node, title_lines
from wfsl.diagram.workflows import with_saved_positions
from wfsl.model.program import Program
from wfsl.model.structures import CANCELLED, Structure


def structure_diagram(program: Program, structure: Structure) -> Diagram:
    """`cancelled` follows every state, so it is drawn only where a transition names it."""
    arrows = tuple(
        Arrow(source, target, stroke="failure" if target in structure.failure else "plain")
        for source, target in dict.fromkeys(structure.transitions)
    )
    reached = {arrow.target for arrow in arrows} | {arrow.source for arrow in arrows}
    states = [state for state in structure.states if state != CANCELLED or state in reached]
    nodes = {state: Node(state, "pill", _role(structure, state), title_lines(state), state) for state in states}
    title = lettering.one_line(structure.label or structure.name)
    return Diagram(structure.name, title, with_saved_positions(program, structure.name, nodes), arrows)


def _role(structure: Structure, state: str) -> str:
    if state == structure.initial:
        return "initial"
    if state in structure.success:
        return "success"
    return "failure" if state in structure.failure else "cancelled" if state == CANCELLED else "state"
