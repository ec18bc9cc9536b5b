"""What a scenario assumes: who comes, who is on duty, what things cost, and what is to be measured."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from wfsl.model.expressions import Assignment, Element, Expression, Name
from wfsl.model.weeks import Window
from wfsl.types import BOOL, DURATION, Type

# What a measure knows of a case, besides its inputs, variables, tasks and outputs.
CASE_FACTS: dict[str, Type] = {"cycle_time": DURATION, "wait": DURATION, "arrival": DURATION, "finished": BOOL}
STATISTICS = ("mean", "p50", "p90", "p95")
_Line = TypeVar("_Line")


@dataclass(frozen=True, slots=True)
class Gaps(Element):
    """`arrivals every`"""

    value: Expression


@dataclass(frozen=True, slots=True)
class Rate(Element):
    """Arrivals at random. A list of rates divides the window into equal parts."""

    value: Expression
    per: int  # seconds
    window: Window


@dataclass(frozen=True, slots=True)
class Replay(Element):
    """`arrivals from` a table."""

    path: str
    columns: tuple[str, ...]
    unit: float | None  # the seconds in a bare number
    order: str | None  # which comes first in a date: day or month

    @property
    def file(self) -> Path:
        return self.at.statement.path.parent / self.path


@dataclass(frozen=True, slots=True)
class Shift(Element):
    """`kind` is `shift`, `extra` or `break`. With no count it is one person's, but a break is everybody's."""

    kind: str
    resource: Name
    count: int | None
    window: Window


@dataclass(frozen=True, slots=True)
class Price(Element):
    resource: Name
    value: Expression
    per: int | None  # seconds on duty, or None for each use


@dataclass(frozen=True, slots=True)
class Managers(Element):
    takes: Expression
    is_by_site: bool


@dataclass(frozen=True, slots=True)
class Measure(Element):
    name: str
    label: str | None
    value: Expression
    condition: Expression | None
    split: Expression | None


@dataclass(frozen=True, slots=True)
class Goal(Element):
    """A `target`: a bound on a figure such as `cycle_time.p90`."""

    figure: tuple[Name, ...]
    comparison: str
    bound: Expression

    @property
    def key(self) -> str:
        return ".".join(part.name for part in self.figure)


@dataclass(frozen=True, slots=True)
class Sweep(Element):
    resource: Name
    counts: range
    is_extra: bool  # on top of what the scenario has, rather than in its place


@dataclass(frozen=True, slots=True)
class Scenario(Element):
    """Its `at` is its name."""

    name: str
    label: str | None = None
    workflow: Name | None = None
    like: Name | None = None
    arguments: tuple[Assignment, ...] = ()
    settings: tuple[Assignment, ...] = ()  # length, cases, warmup and replications
    arrivals: tuple[Gaps | Rate | Replay, ...] = ()
    capacities: tuple[Assignment, ...] = ()
    shifts: tuple[Shift, ...] = ()
    prices: tuple[Price, ...] = ()
    managers: tuple[Managers, ...] = ()
    measures: tuple[Measure, ...] = ()
    goals: tuple[Goal, ...] = ()
    sweeps: tuple[Sweep, ...] = ()

    def setting(self, name: str) -> Expression | None:
        return next((setting.value for setting in self.settings if setting.name == name), None)

    def on_top_of(self, base: "Scenario") -> "Scenario":
        """With all that it takes over from the one that it is `like`. A sweep is never taken over."""
        restaffed = {given.name for given in self.capacities}
        restaffed |= {shift.resource.name for shift in self.shifts if shift.kind == "shift"}
        rested = {shift.resource.name for shift in self.shifts if shift.kind == "break"}
        shifts = [one for one in base.shifts if one.resource.name not in (rested if one.kind == "break" else restaffed)]
        return replace(
            self,
            workflow=base.workflow,
            arguments=_merged(base.arguments, self.arguments, lambda given: given.name),
            settings=_merged(base.settings, self.settings, lambda one: one.name.replace("cases", "length")),
            arrivals=self.arrivals or base.arrivals,
            capacities=(*(given for given in base.capacities if given.name not in restaffed), *self.capacities),
            shifts=(*shifts, *self.shifts),
            prices=_merged(base.prices, self.prices, lambda price: (price.resource.name, price.per is None)),
            managers=self.managers or base.managers,
            measures=_merged(base.measures, self.measures, lambda measure: measure.name),
            goals=_merged(base.goals, self.goals, lambda goal: goal.key),
        )


def _merged(base: tuple[_Line, ...], own: tuple[_Line, ...], key: Callable[[_Line], Hashable]) -> tuple[_Line, ...]:
    replaced = set(map(key, own))
    return (*(line for line in base if key(line) not in replaced), *own)
