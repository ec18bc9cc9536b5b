"""Planners and monitors, as written."""

from dataclasses import dataclass

from wfsl.model.expressions import Assignment, Element, Expression, Name
from wfsl.types import DURATION, INT, REAL

EVERY_TASK = "any"
LAST_STEPS = ("retry", "use", "ask", "replan")
ALLOWANCES = {"memory": REAL, "cores": INT, "timeout": DURATION}  # what a remedy may `set`, besides inputs


@dataclass(frozen=True, slots=True)
class Step(Element):
    """`kind` is its keyword. `target` is what it runs or uses, or the site that it moves to."""

    kind: str
    target: Name | None = None
    assignments: tuple[Assignment, ...] = ()
    value: Expression | None = None


@dataclass(frozen=True, slots=True)
class Remedy(Element):
    faults: tuple[Name, ...]
    condition: Expression | None
    budget: int
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Subject(Element):
    """What follows `planner for`."""

    workflow: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.workflow}.{self.name}" if self.workflow else self.name


@dataclass(frozen=True, slots=True)
class Planner(Element):
    subjects: tuple[Subject, ...]
    remedies: tuple[Remedy, ...]
    checks: tuple[Assignment, ...]


@dataclass(frozen=True, slots=True)
class Monitor(Element):
    name: str
    period: Expression
    condition: Expression | None
    steps: tuple[Step, ...]
