"""Reads tasks and their properties."""

from collections import defaultdict
from typing import Any

from wfsl.model.declarations import Claim, Contingency, Escalation, Fact, Operation, Parameter, Task, TypeName
from wfsl.model.expressions import Assignment, Literal, Name
from wfsl.reading.expressions import assignments, expression, first_name, identifier, mention, name_or_text
from wfsl.syntax.literals import read_count, read_string
from wfsl.syntax.tree import Mistake, Node, Token


def task(node: Node) -> Task:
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


def label(node: Node) -> str | None:
    text = node.token("STRING")
    return read_string(text) if text else None


def parameters(node: Node | None) -> tuple[Parameter, ...]:
    return tuple(map(parameter, node.nodes())) if node else ()


def parameter(node: Node) -> Parameter:
    written = node.node("type_name")
    value = expression(node.nodes()[-1]) if node.token("EQUAL") else None
    return Parameter(node.first, identifier(node.first), type_name(written) if written else None, value)


def type_name(node: Node) -> TypeName:
    item = node.node("type_name")
    return TypeName(node.first, identifier(node.first), type_name(item) if item else None)


def _properties(block: Node) -> dict[str, Any]:
    several: dict[str, list[object]] = defaultdict(list)
    single: dict[str, object] = {}
    for node in block.nodes():
        match node.kind:
            case "operation" | "stand_in":
                several[f"{node.kind}s"].append(_operation(node, None))
            case "in_state":
                inner = node.nodes()[0]
                several[f"{inner.kind}s"].append(_operation(inner, mention(first_name(node))))
            case "setting":
                keywords = " ".join(word.keyword for word in node.children if isinstance(word, Token))
                value = expression(node.nodes()[0]) if node.nodes() else Literal(node, True, "bool")
                several["settings"].append(Assignment(node.first, keywords, value))
            case "set":
                several["sets"] += assignments(node)
            case "env":
                several["env"] += assignments(node)
            case "check" | "header":
                several[f"{node.kind}s"].append(named_value(node))
            case "claims":
                several["claims"] += [_claim(node.first.keyword, claim) for claim in node.nodes()]
            case "escalation":
                several["escalations"].append(Escalation(node, *map(expression, node.nodes())))
            case "facts":
                several["facts"] += map(_fact, node.nodes())
            case "contingency":
                several["contingencies"].append(_contingency(node))
            case "carry":
                several["carry"] += map(read_string, node.tokens("STRING"))
            case "each" if "each" not in single:
                single["each"] = named_value(node)
            case "on_site" if "site" not in single:
                single["site"] = mention(first_name(node))
            case _:
                raise Mistake(node, "the task already has this property", "keep one of the two", "duplicate")
    return single | {name: tuple(values) for name, values in several.items()}


def named_value(node: Node) -> Assignment:
    name = node.token("STRING") or first_name(node)
    return Assignment(name, name_or_text(name), expression(node.nodes()[0]))


def _operation(node: Node, state: Name | None) -> Operation:
    kind = "wait signal" if node.token("SIGNAL") else node.first.keyword
    text = node.token("STRING") or node.token("NAME")
    values = [expression(child) for child in node.nodes() if child.kind != "assignment"]
    return Operation(
        node, kind, state, name_or_text(text) if text else None, values[0] if values else None, assignments(node)
    )


def _fact(node: Node) -> Fact:
    subject, name = node.tokens("NAME")
    return Fact(subject, identifier(subject), identifier(name), expression(node.nodes()[0]))


def _contingency(node: Node) -> Contingency:
    name, alert = first_name(node), node.node("alert")
    without = tuple(map(mention, node.nodes()[0].tokens("NAME")))
    signal, monitor = (alert.token("STRING"), alert.token("NAME")) if alert else (None, None)
    causes = read_string(signal) if signal else None, mention(monitor) if monitor else None
    return Contingency(name, identifier(name), without, *causes, is_kept_running=bool(node.token("KEPT")))


def _claim(verb: str, node: Node) -> Claim:
    name, count = first_name(node), node.token("NUMBER")
    return Claim(name, verb, identifier(name), read_count(count) if count else None)
