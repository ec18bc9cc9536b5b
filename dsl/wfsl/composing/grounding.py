"""Turns parts into actions, each with fixed needs, so that the search knows nothing of types and facts.

A part becomes one action for each way to feed it data with different facts. Only facts that something requires count,
and of their values only the required ones, so a library without `where` has one action for each part.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

from wfsl import limits
from wfsl.composing.parts import Inlet, Part, meets
from wfsl.composing.recipes import MIXED, Goal, NoPlan, PlannedStep, Port
from wfsl.values import Value, Values

Marks = tuple[tuple[str, Value, bool], ...]  # the facts that count; the last tells `true` from 1
START, FINISH = 0, 1  # the actions that give what is at hand, and that take what is wanted


@dataclass(slots=True)
class Action:
    origin: Part | PlannedStep | None
    inputs: dict[str, int] = field(default_factory=dict)  # the need of each
    gives: dict[int, list[str]] = field(default_factory=dict)  # the outputs that meet each need


@dataclass(frozen=True, slots=True)
class Ground:
    actions: list[Action]
    providers: list[list[int]]  # by need
    unmet: list[Port]  # of the goal
    reached: dict[str, list[Values]]  # by type, the facts with which it can be had
    inlets: dict[str, list[Port]]  # by part, those that must be fed; a type there may be one of `named`


def ground(parts: Sequence[Part], left_out: Container[str], goal: Goal, kept: Sequence[PlannedStep]) -> Ground:
    return _Grounder(parts, left_out, goal, kept).run()


def named(kind: str, name: str) -> str:
    """A type that only the goal's input of this name has."""
    return f"{kind} named {name}"


def kinds_of(port: Port) -> tuple[str, ...]:
    """All that an output serves for: its types, and each of them under its name."""
    return (*port.types, *(_called(kind, port.name) for kind in port.types))


def told_apart(ports: Sequence[Port], given: Container[str]) -> list[Port]:
    """Of several with one type, each takes only what has its name, if anything does. Else one value would feed all."""
    kinds = Counter(port.types[0] for port in ports)
    return [
        Port(port.name, (called,), port.facts)
        if kinds[port.types[0]] > 1 and (called := _called(port.types[0], port.name)) in given
        else port
        for port in ports
    ]


def at_hand(goal: Goal) -> list[Port]:
    return [
        Port(port.name, (*port.types, *(named(kind, port.name) for kind in (*port.types, "any"))), port.facts)
        for port in goal.have
    ]


def inlets_of(parts: Sequence[Part], sources: Sequence[Port]) -> dict[str, list[Port]]:
    """An input with a default keeps it, unless the goal or another part gives its type."""
    given = {kind for port in sources for kind in kinds_of(port)}
    givers = Counter(kind for part in parts for kind in _types_from(part))

    def inlets(part: Part) -> list[Port]:
        own, wanted = _types_from(part), [(_wanted(inlet), inlet.has_default) for inlet in part.inlets]
        kinds = [kind for port, _ in wanted for kind in (port.types[0], _called(port.types[0], port.name))]
        to_be_had = {kind for kind in kinds if kind in given or givers[kind] > (kind in own)}
        return told_apart(
            [port for port, has_default in wanted if not has_default or port.types[0] in to_be_had], to_be_had
        )

    return {part.name: inlets(part) for part in parts}


def relevant(parts: Sequence[Part], inlets: dict[str, list[Port]], want: Iterable[Port]) -> list[Part]:
    """Those that could lead to what is wanted, by their types alone."""
    givers = defaultdict(list)
    for part in parts:
        for kind in _types_from(part):
            givers[kind].append(part)
    kinds, found = [port.types[0] for port in want], set[str]()
    for kind in kinds:
        for part in givers.pop(kind, ()):
            if part.name not in found:
                found.add(part.name)
                kinds += (port.types[0] for port in inlets[part.name])
    return [part for part in parts if part.name in found]


class _Grounder:
    def __init__(
        self, parts: Sequence[Part], left_out: Container[str], goal: Goal, kept: Sequence[PlannedStep]
    ) -> None:
        self._kept, self._have = kept, at_hand(goal)
        self._wanted = told_apart(goal.want, set().union(*map(_types_from, parts), *map(kinds_of, self._have)))
        # Of all parts, so that no default takes the place of a source that has been lost.
        self._inlets = inlets_of(parts, self._have)
        self._parts = relevant([part for part in parts if part.name not in left_out], self._inlets, self._wanted)
        self._takers: dict[str, list[tuple[Part, int]]] = defaultdict(list)
        for part in self._parts:
            for index, port in enumerate(self._inlets[part.name]):
                self._takers[port.types[0]].append((part, index))
        self._required: dict[str, list[Value]] = defaultdict(list)
        for port in (*goal.want, *(port for part in self._parts for port in self._inlets[part.name])):
            for name, value in port.facts.items():
                self._required[name].append(value)
        self._actions: list[Action] = []
        self._needs: dict[tuple[str, Marks], int] = {}
        self._found: list[tuple[str, Marks]] = []
        self._providers: list[list[int]] = []

    def run(self) -> Ground:
        self._add(Action(None), self._have)
        self._add(finish := Action(None), ())
        for step in self._kept:
            self._add(Action(step), step.gives)
        for part in self._parts:
            if not self._inlets[part.name]:
                self._add(Action(part), part.outlets)
        fed: dict[str, list[list[int]]] = {part.name: [[] for _ in self._inlets[part.name]] for part in self._parts}
        reached: dict[str, list[Values]] = defaultdict(list)
        for need, (kind, marks) in enumerate(self._found):
            reached[kind].append(facts := _facts(marks))
            for part, index in self._takers.get(kind, ()):
                if meets(facts, self._inlets[part.name][index].facts):
                    choices = fed[part.name]
                    choices[index].append(need)
                    for needs in product(*choices[:index], [need], *choices[index + 1 :]):
                        self._apply(part, needs)
        unmet = [port for port in self._wanted if not self._want(finish, port)]
        return Ground(self._actions, self._providers, unmet, reached, self._inlets)

    def _apply(self, part: Part, needs: tuple[int, ...]) -> None:
        inputs = {port.name: need for port, need in zip(self._inlets[part.name], needs, strict=True)}
        self._add(Action(part, inputs), part.gives(_facts(self._found[need][1]) for need in needs))

    def _add(self, action: Action, outputs: Iterable[Port]) -> None:
        if len(self._actions) == limits.PLANNING_ACTIONS:
            raise NoPlan(
                f"the tasks and their facts combine in more ways than the limit of {len(self._actions):,}"
                "; import fewer tasks, or state fewer facts"
            )
        for port in outputs:
            marks = self._marks(port.facts)
            for kind in kinds_of(port):
                if (need := self._needs.setdefault((kind, marks), len(self._found))) == len(self._found):
                    self._found.append((kind, marks))
                    self._providers.append([])
                if need not in action.gives:
                    self._providers[need].append(len(self._actions))
                action.gives.setdefault(need, []).append(port.name)
        self._actions.append(action)

    def _want(self, finish: Action, port: Port) -> bool:
        """An output of the goal has a need of its own, which data with any further facts meet."""
        meeting = [
            need
            for need, (kind, marks) in enumerate(self._found)
            if kind == port.types[0] and meets(_facts(marks), port.facts)
        ]
        finish.inputs[port.name] = own = len(self._providers)
        self._providers.append(list(dict.fromkeys(giver for need in meeting for giver in self._providers[need])))
        for action in (self._actions[giver] for giver in self._providers[own]):
            action.gives[own] = [name for need in meeting for name in action.gives.get(need, ())]
        return bool(meeting)

    def _marks(self, facts: Values) -> Marks:
        marks = []
        for name in sorted(facts.keys() & self._required.keys()):
            counts = any(meets(facts, {name: value}) for value in self._required[name])
            marks.append((name, facts[name] if counts else MIXED, counts and isinstance(facts[name], bool)))
        return tuple(marks)


def _wanted(inlet: Inlet) -> Port:
    port = inlet.port
    return Port(port.name, (named(port.types[0], port.name),), port.facts) if inlet.is_by_name else port


def _types_from(part: Part) -> set[str]:
    return {kind for port in part.outlets for kind in kinds_of(port)}


def _called(kind: str, name: str) -> str:
    return f"{kind} called {name}"


def _facts(marks: Marks) -> Values:
    return {name: value for name, value, _ in marks}
