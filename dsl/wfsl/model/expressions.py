"""Expressions, as written. Only the kernel evaluates them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from wfsl.syntax.tree import Syntax


@dataclass(frozen=True, slots=True)
class Element:
    """A part of the model. `at` is where it was written, and takes no part in comparisons."""

    at: Syntax = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Literal(Element):
    value: bool | int | float | str | None
    type: str


@dataclass(frozen=True, slots=True)
class Name(Element):
    """A mention of something that is declared elsewhere."""

    name: str


@dataclass(frozen=True, slots=True)
class ListOf(Element):
    items: "tuple[Expression, ...]"


@dataclass(frozen=True, slots=True)
class Comprehension(Element):
    """One `for` of a list comprehension. If another `for` follows, that one is its `item`."""

    item: "Expression"
    variable: str
    source: "Expression"
    condition: "Expression | None"
    is_flattened: bool = False  # another `for` follows, whose lists are joined into one


@dataclass(frozen=True, slots=True)
class Assignment(Element):
    name: str
    value: "Expression"


@dataclass(frozen=True, slots=True)
class RecordOf(Element):
    fields: tuple[Assignment, ...]


@dataclass(frozen=True, slots=True)
class Field(Element):
    subject: "Expression"
    name: str


@dataclass(frozen=True, slots=True)
class Index(Element):
    subject: "Expression"
    index: "Expression"


@dataclass(frozen=True, slots=True)
class Call(Element):
    function: str
    arguments: "tuple[Expression, ...]"


@dataclass(frozen=True, slots=True)
class Unary(Element):
    operator: str
    operand: "Expression"


@dataclass(frozen=True, slots=True)
class Chain(Element):
    """Operands with operators of one precedence between them. It is flat, so its length costs no depth."""

    operands: "tuple[Expression, ...]"
    operators: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Conditional(Element):
    then: "Expression"
    condition: "Expression"
    otherwise: "Expression"


Expression = Literal | Name | ListOf | Comprehension | RecordOf | Field | Index | Call | Unary | Chain | Conditional


def walk(expression: Expression) -> Iterator[Expression]:
    """Yields an expression and every expression inside it."""
    stack = [expression]
    while stack:
        current = stack.pop()
        yield current
        match current:
            case ListOf(items=parts) | Call(arguments=parts) | Chain(operands=parts):
                stack += parts
            case Field(subject=part) | Unary(operand=part):
                stack.append(part)
            case Index():
                stack += current.subject, current.index
            case RecordOf():
                stack += (entry.value for entry in current.fields)
            case Comprehension():
                stack += filter(None, (current.item, current.source, current.condition))
            case Conditional():
                stack += current.then, current.condition, current.otherwise


def names_in(expression: Expression) -> set[str]:
    return {part.name for part in walk(expression) if isinstance(part, Name)}
