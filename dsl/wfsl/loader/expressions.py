"""Reads expressions."""

from unicodedata import normalize

from wfsl import limits
from wfsl.model.expressions import (
    Assignment,
    Call,
    Chain,
    Comprehension,
    Conditional,
    Expression,
    Field,
    Index,
    ListOf,
    Literal,
    Name,
    RecordOf,
    Unary,
)
from wfsl.syntax.literals import read_number, read_string
from wfsl.syntax.tree import ParseError, SyntaxNode, SyntaxToken

_CONSTANTS = {"true": (True, "bool"), "false": (False, "bool"), "none": (None, "any")}


def identifier(token: SyntaxToken) -> str:
    """Returns a name in normal form, so that it does not matter how an editor encoded its accents."""
    return token.text if token.text.isascii() else normalize("NFC", token.text)


def mention(token: SyntaxToken) -> Name:
    """Returns the token as a reference to something that is declared elsewhere."""
    return Name(token, identifier(token))


def first_name(node: SyntaxNode) -> SyntaxToken:
    return node.tokens("NAME")[0]


def name_or_text(token: SyntaxToken) -> str:
    return read_string(token) if token.type == "STRING" else identifier(token)


def assignment(node: SyntaxNode, depth: int = 0) -> Assignment:
    return Assignment(node.first, name_or_text(node.first), expression(node.nodes()[-1], depth))


def assignments(node: SyntaxNode | None) -> tuple[Assignment, ...]:
    return tuple(assignment(child) for child in node.nodes() if child.kind == "assignment") if node else ()


def refuse_past_limit(node: SyntaxNode, depth: int) -> None:
    if depth > limits.NESTING:
        raise ParseError(
            node.first,
            f"this nests deeper than the limit of {limits.NESTING}",
            "work a part of it out in an earlier task",
            code="limit",
        )


def _compound(node: SyntaxNode, parts: tuple[Expression, ...]) -> Expression:
    """Builds an expression that contains others, which have been read as `parts`."""
    match node.kind:
        case "bracketed":
            return parts[0]
        case "list":
            return ListOf(node, parts)
        case "call":
            return Call(node, node.first.keyword, parts)
        case "field":
            return Field(node, parts[0] if parts else Name(node.first, "signal"), identifier(first_name(node)))
        case "index":
            return Index(node, *parts)
        case "unary":
            return Unary(node, node.first.keyword, parts[0])
        case "conditional":
            return Conditional(node, *parts)
    operators = (mark.keyword if isinstance(mark, SyntaxToken) else "not in" for mark in node.children[1::2])
    return Chain(node, parts, tuple(operators))


def _comprehension(node: SyntaxNode, depth: int) -> Expression:
    item, *loops = node.nodes()
    built = expression(item, depth + len(loops))
    for loop in reversed(loops):
        source, *condition = (expression(part, depth + len(loops)) for part in loop.nodes())
        variable = identifier(first_name(loop))
        built = Comprehension(node, built, variable, source, next(iter(condition), None), loop is not loops[-1])
    return built


def expression(node: SyntaxNode, depth: int = 0) -> Expression:
    refuse_past_limit(node, depth)
    match node.kind:
        case "name":
            return Name(node, identifier(node.first))
        case "number":
            return Literal(node, *read_number(node.first, node.token("UNIT")))
        case "string":
            return Literal(node, read_string(node.first), "text")
        case "constant":
            return Literal(node, *_CONSTANTS[node.first.keyword])
        case "comprehension":
            return _comprehension(node, depth)
        case "record":
            return RecordOf(node, tuple(assignment(entry, depth + 1) for entry in node.nodes()))
    return _compound(node, tuple([expression(child, depth + 1) for child in node.nodes() if child.kind != "not_in"]))
