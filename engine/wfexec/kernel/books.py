"""What a simulation notes in place of a journal: bare times in lists, which the simulator empties as it goes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wfexec.kernel.plan import TaskPlan
from wfsl.values import Values


@dataclass(eq=False, slots=True)
class Book:
    """Of the task at one path."""

    path: str
    task: TaskPlan
    shared: tuple[tuple[str, int], ...]  # its claims on resources that all cases share
    is_timed: bool  # a measure asks when it started for each case
    joined: list[float] = field(default_factory=list)
    started: list[float] = field(default_factory=list)  # in turn, when each started and when it was enabled
    withdrawn: list[float] = field(default_factory=list)  # when each left the queue without starting
    ended: list[float] = field(default_factory=list)  # in turn, when each that had started ended, and started
    mishaps: list[tuple[float, str]] = field(default_factory=list)  # failed, abandoned, late, or unstarted
    station: Any = None  # its `Station`, if the task takes the short cut


class Entry(NamedTuple):
    """One line of a trace."""

    time: float
    case: int
    task: str
    activation: int
    event: str  # a state, or the kind of a repair's event
    phase: str | None
    data: Values
