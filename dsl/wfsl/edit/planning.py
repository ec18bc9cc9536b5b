"""Planners and monitors as plain parts, and the edits of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from wfsl.edit.revision import Revision
from wfsl.edit.specs import Pairs, Property, block_lines, commas, is_tall, node_of, pairs_in, text_of
from wfsl.model.policies import EVERY_TASK, Monitor, Planner, Subject
from wfsl.model.program import Program
from wfsl.model.wards import Ward, wards_of
from wfsl.reading.expressions import identifier
from wfsl.syntax.tree import Node, Syntax, Token


@dataclass(frozen=True, slots=True)
class StepSpec:
    kind: str
    target: str = ""
    items: Pairs = ()
    value: str = ""
    at: Syntax | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        if self.kind in ("run", "use"):
            return f"{self.kind} {self.target}({commas(self.items)})"
        return " ".join(filter(None, [self.kind, self.target and f"to {self.target}", commas(self.items), self.value]))

    @classmethod
    def of(cls, node: Node) -> Self:
        kind = node.first.keyword
        if kind == "wait":
            return cls(kind, value=node.nodes()[0].text, at=node)
        return cls(kind, text_of(node.token("NAME")), pairs_in(node.node("arguments") or node), at=node)


Steps = tuple[StepSpec, ...]


@dataclass(frozen=True, slots=True)
class RemedySpec:
    faults: str
    condition: str = ""
    budget: str = ""
    steps: Steps = ()
    at: Syntax | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        head = f"on {self.faults}{self.condition and f' if {self.condition}'}{self.budget and f' up to {self.budget}'}"
        return f"{head} {{ {'; '.join(map(str, self.steps))} }}"

    @classmethod
    def of(cls, node: Node) -> Self:
        condition = next((part for part in node.nodes() if part.kind != "step"), None)
        faults = commas(token.text for token in node.tokens("NAME"))
        return cls(faults, text_of(condition), text_of(node.token("NUMBER")), _steps_in(node), node)


Lines = tuple[RemedySpec | Property, ...]


@dataclass(frozen=True, slots=True)
class MonitorSpec:
    name: str
    period: str
    condition: str = ""
    steps: Steps = ()
    is_tall: bool = False

    @classmethod
    def of(cls, monitor: Monitor) -> Self:
        node = node_of(monitor.at.statement)
        period, *condition = (part.text for part in node.nodes() if part.kind != "step")
        return cls(monitor.name, period, "".join(condition), _steps_in(node), is_tall(node))

    def lines(self) -> list[str]:
        head = f"monitor {self.name} every {self.period}{self.condition and f' if {self.condition}'}"
        return block_lines(head, self.steps, self.is_tall)


def own_planner(program: Program, subjects: list[str]) -> Planner | None:
    """The first in the main file that is for one of these and for nothing else."""
    planners = (planner for subject in subjects for planner in program.planners.get(subject, ()))
    return next((one for one in planners if len(one.subjects) == 1 and one.at.statement.path == program.path), None)


def lines_of(planner: Planner | None) -> Lines:
    parts = node_of(planner.at.statement).nodes() if planner else []
    return tuple(
        (RemedySpec if part.kind == "remedy" else Property).of(part) for part in parts if part.kind != "subject"
    )


def put_planner(revision: Revision, subjects: list[str], lines: Lines) -> None:
    """A new one is for the first of the subjects. One with no lines left goes."""
    planner = own_planner(revision.program, subjects)
    write_planner(revision, planner, subjects_of(planner) if planner else subjects[0], lines)


def write_planner(revision: Revision, old: Planner | None, subjects: str, lines: Lines) -> None:
    """`subjects` has commas between them."""
    spelt = block_lines(f"planner for {subjects}", lines, is_tall=True)
    if lines:
        revision.rewrite(old.at.statement, spelt) if old else revision.add_declaration(spelt)
    elif old:
        revision.remove(old.at.statement, old.at.statement)


def subjects_of(planner: Planner) -> str:
    return ", ".join(map(str, planner.subjects))


def put_monitor(revision: Revision, name: str | None, spec: MonitorSpec | None) -> None:
    if name is None:
        revision.add_declaration(spec.lines() if spec else [])
    elif spec:
        revision.rewrite(revision.program.monitors[name].at.statement, spec.lines())
    else:
        revision.remove(statement := revision.program.monitors[name].at.statement, statement)


def follow_tasks(revision: Revision, before: Program) -> None:
    """After any edit: a planner follows a task into another workflow, and goes with one that is deleted."""
    program = revision.settle()
    for planner in _own_planners(program):
        kept = [_subject_now(program, before, subject) for subject in planner.subjects]
        if not any(kept):
            revision.remove(planner.at.statement, planner.at.statement)
        elif kept != [subject.at.text for subject in planner.subjects]:
            revision.rewrite(
                planner.at.statement, block_lines(f"planner for {commas(filter(None, kept))}", lines_of(planner), True)
            )


def mentions(program: Program, word: str, sees_it: Callable[[Ward], bool], kinds: tuple[str, ...]) -> Iterator[Token]:
    """Where lines of these kinds read or set a name, in the planners all of whose tasks mean the same by it."""
    for planner in _own_planners(program):
        wards = (ward for subject in planner.subjects for ward in wards_of(program, subject))
        if word in planner.at.statement.text and all(map(sees_it, wards)):
            for line in (line for line in node_of(planner.at.statement).nodes() if line.kind in kinds):
                for parent, node in line.walk():
                    is_set = isinstance(node, Node) and node.kind == "assignment" and parent.kind == "step"
                    if isinstance(node, Node) and (is_set or node.kind == "name") and identifier(node.first) == word:
                        yield node.first


def _own_planners(program: Program) -> list[Planner]:
    return [one for one in program.declarations if isinstance(one, Planner) and one.at.statement.path == program.path]


def _subject_now(program: Program, before: Program, subject: Subject) -> str:
    """Empty if its task is gone. One that named nothing before is the user's own mistake, and stays."""
    if subject.name == EVERY_TASK or any(wards_of(program, subject)) or not any(wards_of(before, subject)):
        return subject.at.text
    unqualified = replace(subject, workflow=None)
    known = {ward.title for ward in wards_of(before, unqualified)}
    return next((ward.title for ward in wards_of(program, unqualified) if ward.title not in known), "")


def _steps_in(node: Node) -> Steps:
    return tuple(StepSpec.of(part) for part in node.nodes() if part.kind == "step")
