"""Draws a structure: its states, their roles and their transitions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Key
from wfsl.edit import layout
from wfsl.edit.revision import Revision
from wfsl.edit.specs import TaskSpec, block_lines, commas, node_of, text_of
from wfsl.edit.words import BadEdit, title_from, unused
from wfsl.model.declarations import Task
from wfsl.model.structures import Structure
from wfsl.reading.expressions import identifier

ROLES = ("initial", "success", "failure")
_Line = tuple[str, tuple[str, ...]]  # a role, or a state with its arrow; and the states that follow


@dataclass(frozen=True, slots=True)
class StructureSpec:
    name: str
    label: str
    body: tuple[_Line, ...]

    @classmethod
    def of(cls, structure: Structure) -> Self:
        if structure.at is None:
            arrows = [(f"{state} ->", targets) for state, targets in structure.successors.items() if targets]
            marks = ("success", structure.success), ("failure", structure.failure)
            return cls(structure.name, "", (("initial", (structure.initial,)), *arrows, *marks))
        node, body = node_of(structure.at.statement), []
        for line in node.nodes():
            names = tuple(map(identifier, line.tokens("NAME")))
            body.append((line.first.keyword, names) if line.kind == "marking" else (f"{names[0]} ->", names[1:]))
        return cls(structure.name, text_of(node.token("STRING")), tuple(body))

    def lines(self) -> list[str]:
        lines = [f"{head} {commas(states)}" for head, states in self.body if states]
        return block_lines(f"structure {self.name} {self.label}".rstrip(), lines, is_tall=True)

    def with_state(self, head: str, state: str) -> Self:
        heads = [old for old, _ in self.body]
        if head in heads:
            lines = [
                (old, tuple(dict.fromkeys((*states, state))) if old == head else states) for old, states in self.body
            ]
            return replace(self, body=tuple(lines))
        arrows = [at for at, old in enumerate(heads) if old not in ("success", "failure")]
        at = len(heads) if head in ROLES else arrows[-1] + 1
        return replace(self, body=(*self.body[:at], (head, (state,)), *self.body[at:]))

    def without_state(self, heads: Collection[str] | None, state: str) -> Self:
        """Under those heads, or under all."""
        body = [
            (h, tuple(s for s in states if s != state or (heads is not None and h not in heads)))
            for h, states in self.body
        ]
        return replace(self, body=tuple(line for line in body if heads is not None or line[0] != f"{state} ->"))


def own_structure(revision: Revision, task: Task) -> str:
    """The name of the task's structure. One that is built in cannot change, so the task gets a copy of it."""
    program = revision.program
    definition = program.define(task)
    if definition.structure.at:
        return definition.structure.name
    source = definition.layers[-1]
    name = unused(
        title_from(source.name, "Task") + "States", {*program.structures, *program.workflows, *program.layouts}
    )
    revision.rewrite(source.at.statement, replace(TaskSpec.of(source), structure=name).lines())
    revision.add_declaration(replace(StructureSpec.of(definition.structure), name=name).lines())
    revision.settle()
    return name


def add_transition(revision: Revision, name: str, source: str, target: str) -> None:
    structure = revision.program.structures[name]
    if structure.is_final(source):
        raise BadEdit(f"`{source}` is final, so nothing comes after it; connect from an earlier state")
    if source == target or (target in structure.states and source in structure.reachable_from(target)):
        raise BadEdit("states never loop; to repeat a task, draw the loop in its workflow")
    write(revision, StructureSpec.of(structure).with_state(f"{source} ->", target))


def insert_state(revision: Revision, name: str, state: str, source: str, target: str) -> None:
    spec = StructureSpec.of(revision.program.structures[name])
    body = [(h, tuple(state if (h, s) == (f"{source} ->", target) else s for s in states)) for h, states in spec.body]
    write(revision, replace(spec, body=tuple(body)).with_state(f"{state} ->", target))


def set_role(revision: Revision, name: str, state: str, role: str) -> None:
    """Any role that is not among the `ROLES` makes it an ordinary state."""
    structure = revision.program.structures[name]
    if state == structure.initial and role != "initial":
        raise BadEdit("a structure needs an initial state; mark another one first")
    spec = StructureSpec.of(structure).without_state(ROLES, state)
    if role == "initial":
        spec = spec.without_state(["initial"], structure.initial)
    write(revision, spec.with_state(role, state) if role in ROLES else spec)


def remove_states(revision: Revision, name: str, keys: Collection[Key], mends: bool) -> None:
    """The operations of a removed state stay in their tasks, where they are reported, so that no work is lost."""
    structure = revision.program.structures[name]
    spec, states = StructureSpec.of(structure), [key for key in keys if isinstance(key, str)]
    if structure.initial in states:
        raise BadEdit("a structure needs an initial state; mark another one first")
    for source, target, _ in (key for key in keys if not isinstance(key, str)):
        spec = spec.without_state([f"{source} ->"], target)
    for state in states:
        before = [head for head, targets in spec.body if state in targets and head not in ROLES]
        after = [target for head, targets in spec.body if head == f"{state} ->" for target in targets]
        spec = spec.without_state(None, state)
        for head, target in ((head, target) for head in before for target in after if mends):
            spec = spec.with_state(head, target)
    layout.place(revision, name, {}, gone=states)
    write(revision, spec)


def pin_states(revision: Revision, name: str, positions: Mapping[str, Point]) -> None:
    layout.place(revision, name, positions)
    revision.settle()


def write(revision: Revision, spec: StructureSpec) -> None:
    at = revision.program.structures[spec.name].at
    assert at, "a built-in structure is copied before it is changed"
    revision.rewrite(at.statement, spec.lines())
    revision.settle()
