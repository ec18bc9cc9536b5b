"""Specs of planners and monitors, and the edits that change them."""

from dataclasses import dataclass, field, replace
from typing import Self

from wfsl.edit.specs import Pairs, PropertySpec, block_lines, commas, is_multiline, node_of, pairs_in, text_of
from wfsl.edit.transaction import EditTransaction
from wfsl.model.policies import EVERY_TASK, Monitor, Planner, PlannerSubject
from wfsl.model.policy_scope import targets_of
from wfsl.model.program import Program
from wfsl.syntax.tree import Syntax, SyntaxNode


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
    def of(cls, node: SyntaxNode) -> Self:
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
    def of(cls, node: SyntaxNode) -> Self:
        condition = next((part for part in node.nodes() if part.kind != "step"), None)
        faults = commas(token.text for token in node.tokens("NAME"))
        return cls(faults, text_of(condition), text_of(node.token("NUMBER")), _steps_in(node), node)


Lines = tuple[RemedySpec | PropertySpec, ...]


@dataclass(frozen=True, slots=True)
class MonitorSpec:
    name: str
    period: str
    condition: str = ""
    steps: Steps = ()
    is_multiline: bool = False

    @classmethod
    def of(cls, monitor: Monitor) -> Self:
        node = node_of(monitor.at.statement)
        period, *condition = (part.text for part in node.nodes() if part.kind != "step")
        return cls(monitor.name, period, "".join(condition), _steps_in(node), is_multiline(node))

    def lines(self) -> list[str]:
        head = f"monitor {self.name} every {self.period}{self.condition and f' if {self.condition}'}"
        return block_lines(head, self.steps, self.is_multiline)


def own_planner(program: Program, subjects: list[str]) -> Planner | None:
    """Returns the first planner of the main file whose only subject is one of these."""
    planners = (planner for subject in subjects for planner in program.planners.get(subject, ()))
    return next(
        (planner for planner in planners if len(planner.subjects) == 1 and planner.at.statement.path == program.path),
        None,
    )


def lines_of(planner: Planner | None) -> Lines:
    parts = node_of(planner.at.statement).nodes() if planner else []
    return tuple(
        (RemedySpec if part.kind == "remedy" else PropertySpec).of(part) for part in parts if part.kind != "subject"
    )


def put_planner(transaction: EditTransaction, subjects: list[str], lines: Lines) -> None:
    """Sets the lines of a task's own planner. A new one is for the first subject, and an empty one is removed."""
    planner = own_planner(transaction.program, subjects)
    write_planner(transaction, planner, subjects_of(planner) if planner else subjects[0], lines)


def write_planner(transaction: EditTransaction, old: Planner | None, subjects: str, lines: Lines) -> None:
    """Adds, rewrites or removes a planner. `subjects` is a list with commas, as it is to be written."""
    text = block_lines(f"planner for {subjects}", lines, is_multiline=True)
    if old and lines:
        transaction.rewrite(old.at.statement, text)
    elif old:
        transaction.remove(old.at.statement, old.at.statement)
    elif lines:
        transaction.add_declaration(text)


def subjects_of(planner: Planner) -> str:
    return ", ".join(map(str, planner.subjects))


def put_monitor(transaction: EditTransaction, name: str | None, spec: MonitorSpec | None) -> None:
    if name is None:
        transaction.add_declaration(spec.lines() if spec else [])
    elif spec:
        transaction.rewrite(transaction.program.monitors[name].at.statement, spec.lines())
    else:
        statement = transaction.program.monitors[name].at.statement
        transaction.remove(statement, statement)


def follow_tasks(transaction: EditTransaction, before: Program) -> None:
    """Updates planners after an edit: they follow a task into another workflow, and go when it is deleted."""
    program = transaction.apply()
    for planner in _own_planners(program):
        kept = [_subject_now(program, before, subject) for subject in planner.subjects]
        for subject, now in zip(planner.subjects, kept, strict=True):
            if not now:
                transaction.warnings.append(f"the remedies and checks in the planner for `{subject}` are gone too")
        if not any(kept):
            transaction.remove(planner.at.statement, planner.at.statement)
        elif kept != [subject.at.text for subject in planner.subjects]:
            transaction.rewrite(
                planner.at.statement, block_lines(f"planner for {commas(filter(None, kept))}", lines_of(planner), True)
            )


def lines_for_task(program: Program, workflow: str, task: str) -> Lines:
    """Returns the lines of the main file's planners that name a task, in the order of the file."""

    def names_it(subject: PlannerSubject) -> bool:
        return subject.name == task and (subject.workflow is None or str(subject) == f"{workflow}.{task}")

    planners = (planner for planner in _own_planners(program) if any(map(names_it, planner.subjects)))
    return tuple(line for planner in planners for line in lines_of(planner))


def give_lines(transaction: EditTransaction, workflow: str, task: str, lines: Lines) -> None:
    """Gives a task a planner with those of these lines that no planner gives it yet."""
    known = set(map(str, lines_for_task(transaction.program, workflow, task)))
    write_planner(transaction, None, f"{workflow}.{task}", tuple(line for line in lines if str(line) not in known))
    transaction.apply()


def _own_planners(program: Program) -> list[Planner]:
    return [
        planner
        for planner in program.declarations
        if isinstance(planner, Planner) and planner.at.statement.path == program.path
    ]


def _subject_now(program: Program, before: Program, subject: PlannerSubject) -> str:
    """Returns the text that a subject should have after an edit, which is empty if its task is gone.

    A subject that named nothing before the edit is the user's own error, and stays.
    """
    if subject.name == EVERY_TASK or any(targets_of(program, subject)) or not any(targets_of(before, subject)):
        return subject.at.text
    unqualified = replace(subject, workflow=None)
    known = {target.title for target in targets_of(before, unqualified)}
    return next((target.title for target in targets_of(program, unqualified) if target.title not in known), "")


def _steps_in(node: SyntaxNode) -> Steps:
    return tuple(StepSpec.of(part) for part in node.nodes() if part.kind == "step")
