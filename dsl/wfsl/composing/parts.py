"""The top-level tasks, as the composer sees them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from wfsl.composing.recipes import MIXED, Port
from wfsl.model.declarations import Parameter, Task
from wfsl.model.program import Definition, Program, constant
from wfsl.types import ANY, Type, list_of
from wfsl.values import Values

_AT_A_SITE = ("python", "shell", "command", "sql", "http")


@dataclass(frozen=True, slots=True)
class Inlet:
    port: Port
    has_default: bool
    is_plain: bool  # its type is built in, and so says little of what is meant

    @property
    def is_by_name(self) -> bool:
        """Only an input of the goal with the same name feeds it."""
        return self.port.types == ("any",) or (self.has_default and self.is_plain and not self.port.facts)


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    origins: tuple[str, ...]
    inlets: tuple[Inlet, ...]
    outlets: tuple[Port, ...]
    cost: float
    size: float  # of each output
    place: str | None
    needs_a_site: bool
    runs: set[str]  # the top-level tasks that it is or has inside
    inner_places: list[tuple[str, tuple[str, ...]]]  # those that tasks inside it name, each with their origins

    def gives(self, fed: Iterable[Values]) -> tuple[Port, ...]:
        """Its outputs have the facts of what it is fed, unless it states others."""
        inherited: Values = {}
        for facts in fed:
            for name, value in facts.items():
                inherited[name] = value if is_same(inherited.get(name, value), value) else MIXED
        return (
            tuple(replace(port, facts=inherited | port.facts) for port in self.outlets) if inherited else self.outlets
        )


def parts_of(program: Program) -> list[Part]:
    return [_part(program, definition) for definition in program.parts.values()]


def is_same(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def meets(facts: Values, required: Values) -> bool:
    return all(value is not MIXED and is_same(facts.get(name), value) for name, value in required.items())


def _part(program: Program, definition: Definition) -> Part:
    def port(parameter: Parameter, held: Type) -> Port:
        facts = {fact.name: constant(fact.value) for _, fact in definition.facts if fact.subject == parameter.name}
        return Port.of(parameter.name, held, facts)

    def inlet(parameter: Parameter) -> Inlet:
        held = program.resolve(parameter.type)
        return Inlet(port(parameter, held), parameter.value is not None, _is_plain(held))

    fixed, origins = _fixed_in(definition.layers), program.origins_of(definition)
    types = [(one, program.resolve(one.type)) for one in definition.outputs]
    cost, size = (constant(definition.setting(name)) for name in ("cost", "size"))
    return Part(
        definition.layers[0].name,
        origins,
        tuple(inlet(one) for one in definition.inputs if one.name not in fixed),
        tuple(port(one, list_of(held) if definition.each else held) for one, held in types if held != ANY),
        cost if isinstance(cost, int | float) else 1,
        size if isinstance(size, int | float) else 0,
        definition.site,
        bool(definition.workflow) or any(one.kind in _AT_A_SITE for _, one in definition.operations.values()),
        program.tasks_within(definition.layers[0].name),
        [
            (one.site, program.origins_of(one) + origins)
            for one in program.with_those_inside(definition)[1:]
            if one.site
        ],
    )


def _fixed_in(layers: Sequence[Task]) -> set[str]:
    """The inputs that a use gives, or that are the item of a `for each`."""
    return {given.name for layer in layers for given in (*layer.arguments, *filter(None, [layer.each]))}


def _is_plain(held: Type) -> bool:
    return not held.lineage and (held.item is None or _is_plain(held.item))
