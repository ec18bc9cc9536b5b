"""Reads sites, groups and the offers of their members."""

from typing import Any

from wfsl.model.expressions import Literal
from wfsl.model.sites import Offer, Option, SiteDeclaration
from wfsl.reading.expressions import expression, first_name, identifier, mention
from wfsl.syntax.literals import read_count, read_number, read_string
from wfsl.syntax.tree import Mistake, Node


def site(node: Node) -> SiteDeclaration:
    name, lines = first_name(node), node.nodes()
    options = tuple(_option(line) for line in lines if line.kind == "option")
    offers = tuple(_offer(line) for line in lines if line.kind == "offer")
    return SiteDeclaration(name, identifier(name), node.kind == "group", options, offers)


def _option(node: Node) -> Option:
    return Option(node.first, node.first.keyword, tuple(map(expression, node.nodes())))


def _offer(node: Node) -> Offer:
    tasks = [part for part in node.nodes() if part.kind == "ware" and part.token("NAME")]
    terms: dict[str, Any] = {}
    for part in node.nodes():
        if part not in tasks:
            name, value = _term(part)
            if name in terms:
                raise Mistake(part, "the offer says this already, or its opposite", "keep one of the two", "duplicate")
            terms[name] = value
    return Offer(node, mention(node.first), tasks=tuple(mention(task.first) for task in tasks), **terms)


def _term(node: Node) -> tuple[str, object]:
    """A field of the offer, and its value."""
    match node.first.keyword:
        case "everything":
            return "has_everything", True
        case "to":
            return "to", tuple(map(mention, node.tokens("NAME")))
        case "cost":
            return "cost", read_number(node.tokens("NUMBER")[0])[0]
        case "until" if date := node.token("STRING"):
            return "until", Literal(date, read_string(date), "text")
        case "until":
            return "until", Literal(node, *read_number(node.tokens("NUMBER")[0], node.token("UNIT")))
        case "exclusively" | "as" as word:
            return "is_exclusive", word == "exclusively"
    return "slots", read_count(node.first)
