"""Keeps an edit from making a name in an expression or a script mean something else."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product

from wfsl.check.problem_list import Named
from wfsl.edit.bindings import Binding, Meaning, readings_with
from wfsl.edit.specs import node_of
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.loader.expressions import identifier
from wfsl.model.declarations import ModelParameter, Resource, Task, Workflow
from wfsl.model.policies import Monitor, Planner
from wfsl.model.policy_scope import targets_of
from wfsl.model.program import Program
from wfsl.syntax.tree import Statement, Syntax, SyntaxToken

_Uses = dict[str, list[Binding]]  # by the kind of their declaration, which is empty if they have none


def rename_everywhere(transaction: EditTransaction, found: Iterable[Syntax], new: str) -> None:
    """Renames the declarations and mentions that were `found`, with all the uses of those declarations.

    A use that means another declaration is left alone. Raises `BadEdit` if any name would change its meaning.
    """
    before = transaction.program
    renamed = dict.fromkeys(found)
    words = {identifier(one) if isinstance(one, SyntaxToken) else one.text for one in renamed}
    is_meant: dict[SyntaxToken, list[bool]] = defaultdict(list)
    for reading in readings_with(before, words):
        for use in reading.bindings:
            if use.meaning and use.name in words and use.token.type == "NAME":
                is_meant[use.token].append(use.meaning.declared_at in renamed)
    for token, answers in is_meant.items():
        if all(answers):
            renamed[token] = None
        else:
            renamed.pop(token, None)
    for syntax in renamed:
        transaction.replace(syntax, new)
    refuse_unfaithful_rename(before, transaction.apply(), {*words, new})


def refuse_unfaithful_rename(before: Program, after: Program, words: Collection[str]) -> None:
    """Raises `BadEdit` unless each name that had a declaration still has that one. Only the `words` may differ."""
    old, new = _Places(before), _Places(after)
    now = {new.of_reading(one.statement, one.applied_to): one.bindings for one in readings_with(after, words)}
    for reading in readings_with(before, words):
        uses = now.get(old.of_reading(reading.statement, reading.applied_to), ())
        for was, use in zip(reading.bindings, uses, strict=False):
            if was.meaning and old.of_meaning(was.meaning) != new.of_meaning(use.meaning):
                raise BadEdit(_refusal(before, was, use, "choose another name"))


def refuse_changed_meanings(before: Program, after: Program) -> None:
    """Raises `BadEdit` if a new declaration hides another from its uses, or one that has gone uncovers another.

    A name may lose its declaration, since the checker then reports it. It may also get the one that it lacked.
    """
    for was, use in _changed_uses(before, after):
        if use.meaning:
            raise BadEdit(_refusal(before, was, use, "rename one of the two first"))


def refuse_broken_policy(before: Program, after: Program, policy: Program) -> None:
    """Raises `BadEdit` if a separate policy would lose something that it names, since edits do not reach that file."""
    declared = (one for one in policy.declarations if isinstance(one, Planner | Monitor | Task | Workflow))
    own = tuple(one for one in declared if one.at.statement.path not in before.trees)
    old, new = (
        replace(one, trees=policy.trees | one.trees, declarations=(*one.declarations, *own)) for one in (before, after)
    )
    lost: list[tuple[str, Syntax]] = [(was.name, was.token) for was, _ in _changed_uses(old, new)]
    for subject in (subject for one in own if isinstance(one, Planner) for subject in one.subjects):
        if any(targets_of(old, subject)) and not any(targets_of(new, subject)):
            lost.append((str(subject), subject.at))
    for name, at in lost:
        if at.statement.path not in before.trees:
            raise BadEdit(
                f"line {old.locate(at).line} of {at.statement.path.name} uses `{name}`, and edits do not reach that "
                "file; change it there first, or put that policy aside"
            )


def _changed_uses(before: Program, after: Program) -> Iterator[tuple[Binding, Binding]]:
    """Yields the uses that an edit has left in place, and whose kind of declaration it has changed or taken away."""
    old_names, new_names = (Counter(one.name for one in _declared_in(program)) for program in (before, after))
    # A name that is declared as often as before has at most moved, as a resource does when it becomes shared.
    if not (words := (old_names - new_names).keys() | (new_names - old_names).keys()):
        return
    old, new = (_uses_by_place(program, words) for program in (before, after))
    for place, uses in old.items():
        now = new.get(place, {})
        # Where a kind has lost uses and another has gained some, those uses have changed their meaning.
        changes = {kind: len(now.get(kind, ())) - len(uses.get(kind, ())) for kind in uses | now}
        lost = [uses[kind][0] for kind, change in changes.items() if kind and change < 0]
        gained = [now[kind][0] for kind, change in changes.items() if change > 0]
        yield from product(lost, gained)


def _uses_by_place(program: Program, words: Collection[str]) -> dict[tuple[str, str, str], _Uses]:
    """Returns the uses by their owner, their part of its statement and their name."""
    found: dict[tuple[str, str, str], _Uses] = defaultdict(dict)
    for reading in readings_with(program, words):
        for use in reading.bindings:
            found[reading.owner, use.part, use.name].setdefault(use.meaning.kind if use.meaning else "", []).append(use)
    return found


def _declared_in(program: Program) -> Iterator[Named]:
    for one in (*program.declarations, *(task for flow in program.workflows.values() for task in flow.tasks)):
        if isinstance(one, ModelParameter | Resource | Monitor):
            yield one
        elif isinstance(one, Workflow):
            yield from (one, *one.inputs, *one.outputs, *one.variables, *one.resources)
        elif isinstance(one, Task):
            yield from (one, *one.inputs, *one.outputs)
            yield from filter(None, [*one.env, one.each])


def _refusal(before: Program, was: Binding, use: Binding, advice: str) -> str:
    assert was.meaning
    line = before.locate(was.token).line
    if was.token.type == "STRING" and use.meaning is None:
        return f"the script in line {line} uses `{was.name}`; write the new name there first"
    if use.meaning is None:
        return f"line {line} uses {was.meaning.kind} `{was.name}`, and cannot follow the new name; change that first"
    return f"line {line} uses {was.meaning.kind} `{was.name}`, and would get {use.meaning.kind} `{use.name}`; {advice}"


class _Places:
    """Numbers a program's statements and their names, since a rename changes neither number."""

    def __init__(self, program: Program) -> None:
        statements = (statement for tree in program.trees.values() for statement in tree.offsets)
        self._numbers: dict[Statement | None, int] = {one: number for number, one in enumerate(statements)}

    def of_reading(self, statement: Statement, applied_to: Statement | None) -> tuple[int, int | None]:
        return self._numbers[statement], self._numbers.get(applied_to)

    def of_meaning(self, meaning: Meaning | None) -> object:
        if meaning is None or (at := meaning.declared_at) is None:
            return meaning
        parts = (part for _, part in node_of(at.statement).walk() if isinstance(part, SyntaxToken))
        return self._numbers[at.statement], sum(part.type == "NAME" and part.start < at.start for part in parts)
