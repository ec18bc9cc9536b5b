"""Reads the statements of a file."""

from dataclasses import replace
from typing import cast

from wfsl.model.declarations import (
    Declaration,
    Import,
    Layout,
    Parameter,
    Placement,
    Resource,
    Task,
    TypeDeclaration,
    Version,
    Workflow,
)
from wfsl.model.rules import Rule
from wfsl.model.structures import Structure
from wfsl.reading.expressions import expression, first_name, identifier, name_or_text
from wfsl.reading.policies import monitor, planner
from wfsl.reading.rules import rule
from wfsl.reading.scenarios import scenario
from wfsl.reading.sites import site
from wfsl.reading.tasks import label, parameter, parameters, task, type_name
from wfsl.syntax.literals import read_count, read_number, read_string
from wfsl.syntax.tree import Block, Mistake, Node, Statement, SyntaxTree

Meaning = Declaration | Parameter | Rule | Placement


def declarations(tree: SyntaxTree) -> tuple[list[Declaration], list[Mistake]]:
    """All that can be read, and the mistakes in the rest."""
    mistakes = tree.mistakes

    def read(statement: Statement) -> Meaning | None:
        try:
            if statement.meaning is None and statement.node:
                statement.meaning = _meaning(statement.node)
            return cast("Meaning | None", statement.meaning)
        except Mistake as mistake:
            mistakes.append(mistake)
            return None

    found: list[Meaning | None] = []
    for part in tree.parts:
        if isinstance(part, Statement):
            found.append(read(part))
        elif isinstance(part, Block):
            found.append(_fill(read(part.head), [one.meaning or read(one) for one in part.statements]))
    return [meaning for meaning in found if isinstance(meaning, Declaration)], mistakes


def _fill(head: Meaning | None, body: list[object]) -> Meaning | None:
    if isinstance(head, Layout):
        return replace(head, placements=tuple(line for line in body if isinstance(line, Placement)))
    if isinstance(head, Workflow):
        return replace(
            head,
            variables=tuple(line for line in body if isinstance(line, Parameter)),
            resources=tuple(line for line in body if isinstance(line, Resource)),
            tasks=tuple(line for line in body if isinstance(line, Task)),
            rules=tuple(line for line in body if isinstance(line, Rule)),
        )
    return None


def _meaning(node: Node) -> Meaning:
    match node.kind:
        case "task":
            return task(node)
        case "rule":
            return rule(node)
        case "variable":
            return parameter(node.nodes()[0])
        case "placement":
            name = name_or_text(node.first) if node.first.type in ("NAME", "STRING") else node.first.keyword
            return Placement(node.first, name, *map(_coordinate, node.nodes()))
        case "version":
            return Version(node, read_count(node.tokens("NUMBER")[0]))
        case "import":
            return Import(node.children[1], read_string(node.tokens("STRING")[0]))
        case "structure":
            return _structure(node)
        case "scenario":
            return scenario(node)
        case "planner":
            return planner(node)
        case "monitor":
            return monitor(node)
    return _named(node)


def _named(node: Node) -> Declaration:
    at, parts = first_name(node), node.nodes()
    name = identifier(at)
    match node.kind:
        case "workflow":
            return Workflow(at, name, label(node), parameters(node.node("inputs")), parameters(node.node("outputs")))
        case "layout":
            return Layout(at, name)
        case "type":
            choices = tuple(map(expression, parts[1].nodes())) if len(parts) > 1 else None
            return TypeDeclaration(at, name, type_name(parts[0]), choices)
        case "resource":
            if len(parts) > 1:
                raise Mistake(parts[1], "the resource already has a capacity", "keep one of the two", "duplicate")
            return Resource(at, name, label(node), expression(parts[0].nodes()[0]) if parts else None)
    return site(node)


def _coordinate(node: Node) -> float:
    size, _ = read_number(node.tokens("NUMBER")[0])
    if size > 1e9:
        raise Mistake(node, "this position is too far away", "remove the line, and it is placed for you", code="limit")
    return -size if node.token("MINUS") else size


def _structure(node: Node) -> Structure:
    at = first_name(node)
    marked: dict[str, list[str]] = {"initial": [], "success": [], "failure": []}
    transitions: list[tuple[str, str]] = []
    for line in node.nodes():
        states = [identifier(token) for token in line.tokens("NAME")]
        if line.kind == "marking":
            marked[line.first.keyword] += states
        else:
            transitions += [(states[0], target) for target in states[1:]]
    if len(marked["initial"]) != 1:
        raise Mistake(at, "a structure needs exactly one initial state", "write `initial NAME` once", "bad-structure")
    # A fault must have somewhere to go.
    success, failure = tuple(marked["success"]), tuple(marked["failure"] or ["failed"])
    return Structure(identifier(at), marked["initial"][0], tuple(transitions), success, failure, label(node), at)
