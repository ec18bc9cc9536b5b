"""Specs of tasks, workflow heads, resources and types.

A spec holds the parts of a statement, so that they can be changed and written again. Expressions stay text, as they
were written.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self, TypeVar

from wfsl.loader.expressions import first_name, identifier
from wfsl.loader.tasks import keywords_of
from wfsl.model.declarations import Declared
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.literals import read_string
from wfsl.syntax.tree import Statement, Syntax, SyntaxNode, SyntaxToken

OPERATIONS = ("python", "shell", "command", "compute", "wait", "wait signal", "send", "human", "sql", "http", "compose")
CLAIMS = ("needs", "keeps", "releases")
_Item = TypeVar("_Item")
_NOWHERE = Statement("", "", Path())
_WIDTH = 100
_TEMPLATES = {
    "sql": "sql {text} on {value}",
    "for each": "for each {text} in {value}",
    "header": "header {text} = {value}",
    "check": "check {text}: {value}",
    "escalate to": "escalate to {value} within {text}",
}
# These properties may go on with a second word, and `text` is what follows that word.
_SECOND_WORDS = {"fails": "with", "batch": "within", "setup": "by"}


@dataclass(frozen=True, slots=True)
class NamedValueSpec:
    """A parameter, a variable or an assignment. In a claim, `value` is the count."""

    name: str
    value: str = ""
    type: str = ""
    at: Syntax | None = field(default=None, compare=False, repr=False)
    is_alternative: bool = False  # it is a claim that follows an `or`

    def __str__(self) -> str:
        return self.name + (f": {self.type}" if self.type else "") + (f" = {self.value}" if self.value else "")

    @classmethod
    def of(cls, node: SyntaxNode) -> Self:
        value = node.children[-1].text if node.token("EQUAL") else ""
        if node.kind == "fact":
            return cls(".".join(map(identifier, node.tokens("NAME"))), value, at=node)
        return cls(identifier(node.first), value, text_of(node.node("type_name")), node)


Pairs = tuple[NamedValueSpec, ...]


@dataclass(frozen=True, slots=True)
class PropertySpec:
    """A task's property. `word` is its keywords, `text` its name or quoted string, and `value` its expression."""

    word: str
    value: str = ""
    text: str = ""
    items: Pairs = ()
    state: str = ""
    at: Syntax | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        if self.word in _TEMPLATES:
            body = _TEMPLATES[self.word].format(text=self.text, value=self.value)
        elif self.word in CLAIMS:
            body = f"{self.word} {format_claims(self.items)}"
        elif self.word in _SECOND_WORDS and self.text:
            body = f"{self.word} {self.value} {_SECOND_WORDS[self.word]} {self.text}"
        else:
            body = " ".join(filter(None, [self.word, self.text, self.value, commas(self.items)]))
        return f"in {self.state} {body}" if self.state else body

    @property
    def string(self) -> str:
        return unquoted(self.text)

    @classmethod
    def of(cls, node: SyntaxNode) -> "PropertySpec":
        if node.kind == "in_state":
            return replace(cls.of(node.nodes()[0]), state=identifier(first_name(node)), at=node)
        if node.kind == "carry":
            return cls("carry", items=tuple(NamedValueSpec(token.text) for token in node.tokens("STRING")), at=node)
        if node.kind == "temporary":
            names = tuple(NamedValueSpec(identifier(token)) for token in node.tokens("NAME"))
            return cls("temporary", items=names, at=node)
        if node.kind == "escalation":
            return cls("escalate to", node.nodes()[0].text, node.nodes()[1].text, at=node)
        if node.kind == "contingency":
            rest = node.statement.text[node.nodes()[0].start : node.end]
            return cls("branch", rest, identifier(first_name(node)), at=node)
        if node.kind in ("batch", "setup"):
            first, *second = node.nodes()
            return cls(node.kind, first.text, second[0].text if second else "", at=node)
        if node.kind == "claims":
            return cls(node.first.keyword, items=tuple(_claims_in(node)), at=node)
        items = tuple(NamedValueSpec.of(part) for part in node.nodes() if part.kind in ("assignment", "fact"))
        value = node.nodes()[0].text if node.nodes() and not items else ""
        return cls(keywords_of(node), value, text_of(node.token("STRING") or node.token("NAME")), items, at=node)


@dataclass(frozen=True, slots=True)
class TaskSpec:
    name: str
    label: str = ""  # with its quotes
    inputs: Pairs = ()
    outputs: Pairs = ()
    structure: str = ""
    uses: str = ""
    arguments: Pairs = ()
    properties: tuple[PropertySpec, ...] = ()
    is_multiline: bool = False  # its properties stand on lines of their own

    @classmethod
    def of(cls, task: Declared) -> Self:
        node = node_of(task.at.statement)
        use = node.node("use")
        structure = node.node("shape")
        block = node.node("properties")
        return cls(
            task.name,
            text_of(node.token("STRING")),
            pairs_in(node.node("inputs")),
            pairs_in(node.node("outputs")),
            identifier(first_name(structure)) if structure else "",
            identifier(first_name(use)) if use else "",
            pairs_in(use.node("arguments")) if use else (),
            tuple(map(PropertySpec.of, block.nodes())) if block else (),
            is_multiline(block),
        )

    def lines(self) -> list[str]:
        head = f"task {self.name} {self.label}".rstrip()
        if self.uses:
            head += f" = {self.uses}{bracketed(self.arguments)}"
        else:
            head += _signature(self.label, self.inputs, self.outputs) + (self.structure and f" is {self.structure}")
        return block_lines(head, self.properties, self.is_multiline) if self.properties else [head]

    def find(self, *words: str, state: str = "") -> PropertySpec | None:
        return next((line for line in self.properties if line.word in words and line.state == state), None)

    def swapped(self, old: PropertySpec | None, new: PropertySpec | None) -> Self:
        """Replaces a property. It adds `new` if `old` is None, and removes `old` if `new` is None."""
        at = self.properties.index(old) if old else len(self.properties)
        return replace(self, properties=spliced(self.properties, at, new))


@dataclass(frozen=True, slots=True)
class HeadSpec:
    """A workflow's first line."""

    name: str
    label: str = ""
    inputs: Pairs = ()
    outputs: Pairs = ()

    @classmethod
    def of(cls, workflow: Declared) -> Self:
        node = node_of(workflow.at.statement)
        inputs = pairs_in(node.node("inputs"))
        outputs = pairs_in(node.node("outputs"))
        return cls(workflow.name, text_of(node.token("STRING")), inputs, outputs)

    def lines(self) -> list[str]:
        head = f"workflow {self.name} {self.label}".rstrip()
        return [f"{head}{_signature(self.label, self.inputs, self.outputs)} {{"]


@dataclass(frozen=True, slots=True)
class ResourceSpec:
    name: str
    label: str = ""
    capacity: str = ""
    queue_limit: str = ""
    is_queue_first: bool = False  # its `queue` line stands before its `capacity` line
    is_multiline: bool = False

    @classmethod
    def of(cls, resource: Declared) -> Self:
        node = node_of(resource.at.statement)
        values = {line.kind: line.children[1].text for line in node.nodes()}
        return cls(
            resource.name,
            text_of(node.token("STRING")),
            values.get("capacity", ""),
            values.get("queue", ""),
            is_queue_first=next(iter(values), "") == "queue" and "capacity" in values,
            is_multiline=is_multiline(node),
        )

    def lines(self) -> list[str]:
        head = f"resource {self.name} {self.label}".rstrip()
        values = {"capacity": self.capacity, "queue": self.queue_limit}
        lines = [f"{word} {value}" for word, value in values.items() if value]
        if self.is_queue_first:
            lines.reverse()
        return block_lines(head, lines, self.is_multiline) if lines else [head]


@dataclass(frozen=True, slots=True)
class TypeSpec:
    name: str
    parent: str = "text"
    choices: str = ""  # with their brackets

    @classmethod
    def of(cls, declared: Declared) -> Self:
        parent, *choices = node_of(declared.at.statement).nodes()
        return cls(declared.name, parent.text, choices[0].text if choices else "")

    def lines(self) -> list[str]:
        return [f"type {self.name} is {self.parent}" + (self.choices and f" in {self.choices}")]


def claim_groups(claims: Pairs) -> list[list[NamedValueSpec]]:
    """Returns each claim with its alternatives, so that `a or b, c` gives `[[a, b], [c]]`."""
    groups: list[list[NamedValueSpec]] = []
    for claim in claims:
        if not (claim.is_alternative and groups):
            groups.append([])
        groups[-1].append(claim)
    return groups


def claims_from(groups: Iterable[Iterable[NamedValueSpec]]) -> Pairs:
    """Joins groups of alternatives into one list of claims. It is the reverse of `claim_groups`."""
    return tuple(replace(claim, is_alternative=place > 0) for group in groups for place, claim in enumerate(group))


def without_claims(claims: Pairs, is_gone: Callable[[NamedValueSpec], bool]) -> Pairs:
    """Returns the claims without some. An alternative takes the place of a first choice that is gone."""
    return claims_from([claim for claim in group if not is_gone(claim)] for group in claim_groups(claims))


def format_claims(claims: Pairs, title_of: Callable[[str], str] = str) -> str:
    return ", ".join(
        " or ".join(f"{claim.value} {title_of(claim.name)}".lstrip() for claim in group)
        for group in claim_groups(claims)
    )


def _claims_in(line: SyntaxNode) -> Iterator[NamedValueSpec]:
    for before, claim in pairwise(line.children):
        if isinstance(claim, SyntaxNode):
            count = text_of(claim.token("NUMBER"))
            follows_or = before.text.lower() == "or"
            yield NamedValueSpec(identifier(first_name(claim)), count, at=claim, is_alternative=follows_or)


def unquoted(text: str) -> str:
    return read_string(SyntaxToken("STRING", text, 0, _NOWHERE)) if text[:1] in ("'", '"') else text


def node_of(statement: Statement) -> SyntaxNode:
    assert statement.node, "the model holds only statements that could be read"
    return statement.node


def text_of(syntax: Syntax | None) -> str:
    return syntax.text if syntax else ""


def pairs_in(node: SyntaxNode | None) -> Pairs:
    return tuple(map(NamedValueSpec.of, node.nodes())) if node else ()


def commas(parts: Iterable[object]) -> str:
    return ", ".join(map(str, parts))


def bracketed(pairs: Pairs) -> str:
    return f"({commas(pairs)})" if pairs else ""


def assigned(pairs: Pairs, name: str, value: str) -> Pairs:
    """Returns the pairs with this name set to the value, or without the name if the value is empty."""
    at = next((index for index, pair in enumerate(pairs) if pair.name == name), len(pairs))
    return spliced(pairs, at, NamedValueSpec(name, value) if value else None)


def value_in(pairs: Pairs, name: str) -> str:
    return next((pair.value for pair in pairs if pair.name == name), "")


def spliced(items: tuple[_Item, ...], index: int, item: _Item | None) -> tuple[_Item, ...]:
    """Returns the items with the one at the index replaced, or removed if `item` is None."""
    return (*items[:index], *([] if item is None else [item]), *items[index + 1 :])


def is_multiline(block: SyntaxNode | None) -> bool:
    return bool(block and ("\n" in block.text or "\r" in block.text))


def block_lines(head: str, items: Sequence[object], is_multiline: bool) -> list[str]:
    if not items:
        return [f"{head} {{}}"]
    flat = f"{head} {{ {'; '.join(map(str, items))} }}"
    if is_multiline or len(flat) > _WIDTH or "\n" in flat:
        return [f"{head} {{", *(f"{INDENT}{item}" for item in items), "}"]
    return [flat]


def _signature(label: str, inputs: Pairs, outputs: Pairs) -> str:
    return (" " if label and inputs else "") + bracketed(inputs) + (f" -> {bracketed(outputs)}" if outputs else "")
