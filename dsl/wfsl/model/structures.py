"""Structures, which are the state diagrams of tasks: the built-in ones, and the class for those that users declare."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from wfsl.graphs import breadth_first
from wfsl.syntax.tree import Syntax

CANCELLED = "cancelled"
PREPARED = "prepared"
COMMITTED = "committed"
ABORTED = "aborted"
EMITTED = "emitted"  # marked at each `yield`; a task never rests in it
ENOUGH = "enough"  # marked once, when a `for each` task has the successes that it needs; it never rests there either


@dataclass(frozen=True)
class Structure:
    name: str
    initial: str
    transitions: tuple[tuple[str, str], ...]
    success: tuple[str, ...]
    failure: tuple[str, ...]
    label: str | None = None
    at: Syntax | None = field(default=None, compare=False, repr=False)

    @cached_property
    def states(self) -> tuple[str, ...]:
        drawn = [state for transition in self.transitions for state in transition]
        return tuple(dict.fromkeys([self.initial, *drawn, *self.success, *self.failure, CANCELLED]))

    @cached_property
    def successors(self) -> dict[str, tuple[str, ...]]:
        found: dict[str, dict[str, None]] = {state: {} for state in self.states}
        for source, target in self.transitions:
            found[source][target] = None
        return {state: tuple(targets) for state, targets in found.items()}

    def onward(self, state: str) -> tuple[str, ...]:
        """Returns the states that follow this one, apart from failures."""
        return tuple(target for target in self.successors[state] if target not in self.failure)

    def is_final(self, state: str) -> bool:
        return state in self.success or state in self.failure or state == CANCELLED

    @cached_property
    def working_state(self) -> str:
        """The state that an operation without `in` belongs to."""
        return next(iter(self.onward(self.initial)), self.initial)

    def reachable_from(self, state: str) -> set[str]:
        return set(breadth_first(self.successors[state], self.successors.__getitem__))


def _built_in(name: str, path: tuple[str, ...], failure: str) -> Structure:
    transitions = (*pairwise(path), *((state, failure) for state in path[1:-1]))
    return Structure(name, path[0], transitions, path[-1:], (failure,))


SIMPLE = _built_in("simple", ("initial", "executing", "done"), "failed")
BUILT_IN_STRUCTURES = {
    structure.name: structure
    for structure in (
        SIMPLE,
        _built_in("transactional", ("initial", "executing", COMMITTED), ABORTED),
        _built_in("two_phase", ("initial", "executing", PREPARED, COMMITTED), ABORTED),
    )
}
