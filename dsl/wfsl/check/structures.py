"""Checks a state diagram."""

from graphlib import CycleError, TopologicalSorter

from wfsl.check.report import Report
from wfsl.model.declarations import Declared
from wfsl.model.structures import BUILT_IN_STRUCTURES, CANCELLED, EMITTED, Structure
from wfsl.syntax.tree import Syntax, Token


def check_structure(report: Report, structure: Structure, at: Syntax) -> None:
    name = structure.name
    words = [word for _, word in at.statement.node.walk() if isinstance(word, Token)] if at.statement.node else []
    mentions = {word.text: word for word in reversed(words[2:]) if word.type == "NAME"}

    def refuse(state: str, message: str, fix: str | None = None, code: str = "bad-structure") -> None:
        report.error(mentions.get(state, at), code, message, fix)

    report.unreserved(Declared(word, state) for state, word in mentions.items())
    if name in BUILT_IN_STRUCTURES:
        refuse("", f"`{name}` is built in", "choose another name", "duplicate")
    if not structure.success:
        refuse("", f"`{name}` has no success state", "write `success NAME`")
    try:
        TopologicalSorter(structure.successors).prepare()
    except CycleError as error:
        cycle = " → ".join(reversed(error.args[1]))
        refuse("", f"`{name}` has a cycle: {cycle}", "repeat a task with a rule instead", "cyclic-structure")
    reachable = structure.reachable_from(structure.initial) | {structure.initial, *structure.failure[:1]}
    for state in structure.states:
        if state in (CANCELLED, EMITTED):
            if state in mentions:
                refuse(state, f"`{state}` belongs to every structure, and is never drawn", "choose another name")
        elif state in structure.success and state in structure.failure:
            refuse(state, f"`{state}` is both a success and a failure")
        elif structure.is_final(state) and (structure.successors[state] or state == structure.initial):
            refuse(state, f"`{state}` is final, so a task can neither start in it nor leave it")
        elif not structure.is_final(state) and not structure.successors[state]:
            typo = report.suggest(state, structure.states)
            refuse(state, f"`{state}` leads nowhere", typo or "mark it as a `success` or a `failure`")
        elif state not in reachable and state not in structure.failure:
            typo = report.suggest(state, structure.states)
            refuse(state, f"`{state}` cannot be reached from `{structure.initial}`", typo, "unreachable-state")
