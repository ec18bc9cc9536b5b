"""What the composer is asked, and what it answers. All of it can be written as JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from wfsl.syntax.literals import spell_value
from wfsl.types import Type
from wfsl.values import Values

AT_HAND = ""  # as a step's key: the goal's own inputs
MIXED = None  # as a fact's value: what the datum was made from disagrees


@dataclass(frozen=True, slots=True)
class Port:
    """An input or an output, with the facts that it states or requires."""

    name: str
    types: tuple[str, ...]  # its own, then each that it serves for
    facts: Values = field(default_factory=dict)

    def __str__(self) -> str:
        return f"`{self.types[0]}`" + f" where {spell_facts(self.facts)}" * bool(self.facts)

    @classmethod
    def of(cls, name: str, held: Type, facts: Values) -> Self:
        return cls(name, _served_by(held), facts)

    @classmethod
    def from_json(cls, fields: Values) -> Self:
        return cls(fields["name"], tuple(fields["types"]), fields["facts"])


@dataclass(frozen=True, slots=True)
class Goal:
    have: tuple[Port, ...]
    want: tuple[Port, ...]
    place: str = ""  # of the steps that name none


@dataclass(frozen=True, slots=True)
class Source:
    step: str  # a key, or `AT_HAND`
    output: str


@dataclass(frozen=True, slots=True)
class PlannedStep:
    key: str  # the same in every plan that applies this task to the same sources
    task: str
    inputs: dict[str, Source]
    gives: tuple[Port, ...]
    site: str
    size: float = 0
    cost: float = 0  # the task's own
    site_cost: float = 0
    moving_cost: float = 0  # of its inputs
    why: str = ""  # that site
    is_kept: bool = False  # it was done or under way when the plan was made

    @classmethod
    def from_json(cls, fields: Values) -> Self:
        nested: Values = {"inputs": _sources(fields["inputs"]), "gives": tuple(map(Port.from_json, fields["gives"]))}
        return cls(**fields | nested)


@dataclass(frozen=True, slots=True)
class Situation:
    without: tuple[str, ...] = ()  # tasks, sites and groups
    down: tuple[str, ...] = ()
    lapsed: tuple[str, ...] = ()  # the offers whose time is over
    kept: tuple[PlannedStep, ...] = ()


@dataclass(frozen=True, slots=True)
class Recipe:
    """A plan. Each step comes after those that feed it."""

    steps: tuple[PlannedStep, ...]
    outputs: dict[str, Source]
    cost: float
    least: float  # that any plan can cost
    without: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # where types alone could not tell which value was meant

    @property
    def is_proven(self) -> bool:
        return self.least >= self.cost

    @property
    def summary(self) -> str:
        steps = [
            step.task + (" (kept)" if step.is_kept else f" on {step.site}" * bool(step.site)) for step in self.steps
        ]
        return f"{', '.join(steps) or 'no steps'}, at a cost of {self.cost:g}" + " (unproven)" * (not self.is_proven)

    def to_json(self) -> Values:
        fields: Values = json.loads(json.dumps(asdict(self)))  # with lists, as the journal gives it back
        return fields | {"is_proven": self.is_proven}

    @classmethod
    def from_json(cls, fields: Values) -> Self:
        steps, outputs = tuple(map(PlannedStep.from_json, fields["steps"])), _sources(fields["outputs"])
        return cls(steps, outputs, fields["cost"], fields["least"], tuple(fields["without"]), tuple(fields["doubts"]))


class NoPlan(Exception):
    pass


def spell_facts(facts: Values) -> str:
    return " and ".join(f"{name} = {spell_value(value)}" for name, value in facts.items())


def _served_by(held: Type) -> tuple[str, ...]:
    lists = tuple(f"list[{item}]" for item in _served_by(held.item)) if held.item else ()
    return (*held.lineage, *lists, held.base, *["real"] * (held.base == "int"))


def _sources(fields: Values) -> dict[str, Source]:
    return {name: Source(**source) for name, source in fields.items()}
