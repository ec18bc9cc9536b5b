"""Reads tasks and their properties."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from wfsl.loader.expressions import assignments, expression, first_name, identifier, mention, name_or_text
from wfsl.model.declarations import (
    Batching,
    Contingency,
    Escalation,
    Fact,
    Operation,
    Parameter,
    ResourceClaim,
    Setup,
    Task,
    TypeName,
)
from wfsl.model.expressions import Assignment, Expression, Literal, Name
from wfsl.model.task_properties import TASK_PROPERTIES
from wfsl.syntax.literals import read_count, read_string
from wfsl.syntax.tree import ParseError, SyntaxNode, SyntaxToken


def task(node: SyntaxNode) -> Task:
    name = first_name(node)
    fields: dict[str, Any] = {"label": label(node)}
    for part in node.nodes():
        match part.kind:
            case "inputs" | "outputs":
                fields[part.kind] = parameters(part)
            case "shape":
                fields["structure"] = mention(first_name(part))
            case "use":
                fields.update(uses=mention(first_name(part)), arguments=assignments(part.node("arguments")))
            case "properties":
                fields.update(_properties(part))
    return Task(name, identifier(name), **fields)


def label(node: SyntaxNode) -> str | None:
    text = node.token("STRING")
    return read_string(text) if text else None


def parameters(node: SyntaxNode | None) -> tuple[Parameter, ...]:
    return tuple(map(parameter, node.nodes())) if node else ()


def parameter(node: SyntaxNode) -> Parameter:
    written = node.node("type_name")
    value = expression(node.nodes()[-1]) if node.token("EQUAL") else None
    return Parameter(node.first, identifier(node.first), type_name(written) if written else None, value)


def type_name(node: SyntaxNode) -> TypeName:
    item = node.node("type_name")
    return TypeName(node.first, identifier(node.first), type_name(item) if item else None)


def _properties(block: SyntaxNode) -> dict[str, Any]:
    """Returns the fields of a `Task` that its braces give."""
    lists: dict[str, list[object]] = defaultdict(list)
    singles: dict[str, object] = {}
    for node in block.nodes():
        if node.kind in ("operation", "stand_in"):
            lists[f"{node.kind}s"].append(_operation(node, None))
        elif node.kind == "in_state":
            inner = node.nodes()[0]
            lists[f"{inner.kind}s"].append(_operation(inner, mention(first_name(node))))
        elif (field := TASK_PROPERTIES[keywords_of(node)].field) in singles:
            raise ParseError(node, "the task already has this property", "keep one of the two", "duplicate")
        elif field in _SINGLE_READERS:
            singles[field] = _SINGLE_READERS[field](node)
        else:
            lists[field] += _LIST_READERS[field](node)
    return singles | {name: tuple(values) for name, values in lists.items()}


def keywords_of(node: SyntaxNode) -> str:
    """Returns the keywords with which a property begins, such as `for each`."""
    keywords = []
    for child in node.children:
        if not isinstance(child, SyntaxToken) or child.type in ("NAME", "STRING"):
            break
        keywords.append(child.keyword)
    return " ".join(keywords)


def _setting(node: SyntaxNode) -> Assignment:
    value = expression(node.nodes()[0]) if node.nodes() else Literal(node, True, "bool")
    return Assignment(node.first, keywords_of(node), value)


def named_value(node: SyntaxNode) -> Assignment:
    name = node.token("STRING") or first_name(node)
    return Assignment(name, name_or_text(name), expression(node.nodes()[0]))


def _operation(node: SyntaxNode, state: Name | None) -> Operation:
    kind = "wait signal" if node.token("SIGNAL") else node.first.keyword
    text = node.token("STRING") or node.token("NAME")
    values = [expression(child) for child in node.nodes() if child.kind != "assignment"]
    return Operation(
        node, kind, state, name_or_text(text) if text else None, values[0] if values else None, assignments(node)
    )


def _fact(node: SyntaxNode) -> Fact:
    subject, name = node.tokens("NAME")
    return Fact(subject, identifier(subject), identifier(name), expression(node.nodes()[0]))


def _contingency(node: SyntaxNode) -> Contingency:
    name = first_name(node)
    alert = node.node("alert")
    without = tuple(map(mention, node.nodes()[0].tokens("NAME")))
    signal, monitor = (alert.token("STRING"), alert.token("NAME")) if alert else (None, None)
    causes = read_string(signal) if signal else None, mention(monitor) if monitor else None
    return Contingency(name, identifier(name), without, *causes, is_kept_running=bool(node.token("KEPT")))


def _claims(node: SyntaxNode) -> Iterator[ResourceClaim]:
    for before, claim in pairwise(node.children):
        if isinstance(claim, SyntaxNode):
            name = first_name(claim)
            count = claim.token("NUMBER")
            is_alternative = before.text.lower() == "or"
            yield ResourceClaim(
                name, node.first.keyword, identifier(name), read_count(count) if count else None, is_alternative
            )


def _one_or_two_values(node: SyntaxNode) -> tuple[Expression, Expression | None]:
    first, *rest = map(expression, node.nodes())
    return first, next(iter(rest), None)


# These read a property into the field of `Task` that the table of properties names for it.
_SINGLE_READERS: dict[str, Callable[[SyntaxNode], object]] = {
    "each": named_value,
    "batch": lambda node: Batching(node, *_one_or_two_values(node)),
    "setup": lambda node: Setup(node, *_one_or_two_values(node)),
    "site": lambda node: mention(first_name(node)),
}
_LIST_READERS: dict[str, Callable[[SyntaxNode], Iterable[object]]] = {
    "settings": lambda node: [_setting(node)],
    "sets": assignments,
    "env": assignments,
    "checks": lambda node: [named_value(node)],
    "headers": lambda node: [named_value(node)],
    "claims": _claims,
    "escalations": lambda node: [Escalation(node, *map(expression, node.nodes()))],
    "facts": lambda node: map(_fact, node.nodes()),
    "contingencies": lambda node: [_contingency(node)],
    "carry": lambda node: map(read_string, node.tokens("STRING")),
    "temporary": lambda node: map(mention, node.tokens("NAME")),
}
