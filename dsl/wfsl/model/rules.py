"""Rules: a trigger, and what follows when it opens."""

from collections.abc import Iterator
from dataclasses import dataclass

from wfsl.model.expressions import Assignment, Element, Expression, Name

ENDINGS = ("end", "stop", "fail")


@dataclass(frozen=True, slots=True)
class Start(Element):
    pass


@dataclass(frozen=True, slots=True)
class InState(Element):
    """`[task, state]`, or with no state a bare `task`: any of its success states."""

    task: Name
    state: Name | None

    def __str__(self) -> str:
        return f"[{self.task.name}, {self.state.name}]" if self.state else self.task.name


@dataclass(frozen=True, slots=True)
class Signal(Element):
    name: Expression


@dataclass(frozen=True, slots=True)
class Gate(Element):
    """`kind` is `and`, `or`, `of`, `some of`, `times`, `up to` or `once`. `of`, `times` and `up to` have a count."""

    kind: str
    operands: "tuple[Trigger, ...]"
    count: int = 1


Leaf = Start | InState | Signal
Trigger = Leaf | Gate


@dataclass(frozen=True, slots=True)
class Target(Element):
    """A task, one state of a task, or one of the `ENDINGS`."""

    name: str
    state: Name | None
    arguments: tuple[Assignment, ...]

    @property
    def is_ending(self) -> bool:
        return self.name in ENDINGS


@dataclass(frozen=True, slots=True)
class Branch(Element):
    targets: tuple[Target, ...]
    condition: Expression | None = None
    chance: Expression | None = None
    is_else: bool = False
    after: Expression | None = None
    at_time: Expression | None = None


@dataclass(frozen=True, slots=True)
class Rule(Element):
    """`verb` is `enables` or `cancels`. `choice` is `one` or `some`; without it there is a single branch."""

    trigger: Trigger
    verb: str
    choice: str | None
    branches: tuple[Branch, ...]
    only_while: InState | None = None

    @property
    def targets(self) -> list[Target]:
        return [target for branch in self.branches for target in branch.targets]


def leaves(trigger: Trigger) -> Iterator[Leaf]:
    if isinstance(trigger, Gate):
        for operand in trigger.operands:
            yield from leaves(operand)
    else:
        yield trigger
