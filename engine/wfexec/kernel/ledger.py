"""What a simulation notes in place of a journal: bare times in lists, which the simulator empties as it goes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from wfexec.kernel.messages import Fault, Phase
from wfexec.kernel.plan import TaskPlan
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.state import Activation, Case
    from wfexec.kernel.stations import Station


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
    station: Station | None = None


class Entry(NamedTuple):
    """One line of a trace."""

    time: float
    case: int
    task: str
    activation: int
    event: str  # a state, or the kind of a repair's event
    phase: str | None
    data: Values


class Ending(NamedTuple):
    case: Case
    time: float
    outputs: Values
    fault: Fault | None


@dataclass(eq=False, slots=True)
class Ledger:
    timed: frozenset[str] = frozenset()  # the names of the tasks that measures ask about
    trace: list[Entry] | None = None
    endings: list[Ending] | None = None  # of every case, if they are wanted whole
    books: dict[str, dict[TaskPlan, Book]] = field(default_factory=dict)  # by the prefix of their paths
    finished: list[float] = field(default_factory=list)  # in turn, each case's end, arrival and sum of waits
    failed: list[Ending] = field(default_factory=list)
    mistake: Fault | None = None  # the first that shows the model itself to be wrong

    def book(self, prefix: str, task: TaskPlan, own_resources: list[str]) -> Book:
        books = self.books.setdefault(prefix, {})
        shared = tuple(claim for claim in task.claims if claim[0] not in own_resources)
        books[task] = Book(prefix + task.name, task, shared, task.name in self.timed)
        return books[task]

    def enabled(self, now: float, activation: Activation) -> None:
        instance, task = activation.instance, activation.task
        try:
            book = self.books[instance.prefix][task]
        except KeyError:
            book = self.book(instance.prefix, task, [name for name, _ in instance.flow.resources])
        activation.book, activation.enabled_at = book, now
        book.joined.append(now)

    def started(self, now: float, activation: Activation, book: Book) -> None:
        activation.started_at = now
        book.started += (now, activation.enabled_at)
        case = _add_wait(now, activation, book)
        if book.is_timed:
            case.timings.setdefault(("started", book.task.name), now - case.began)

    def ended(self, now: float, activation: Activation, book: Book, phase: str) -> None:
        if activation.started_at is None:
            self.withdraw(now, activation)
            book.mishaps.append((now, "unstarted"))
        else:
            book.ended += (now, activation.started_at)
        if phase == Phase.FAILED:
            book.mishaps.append((now, "failed"))
        elif now > activation.deadline and phase == Phase.SUCCEEDED:
            book.mishaps.append((now, "late"))

    def withdraw(self, now: float, activation: Activation) -> None:
        """It will never start."""
        if (book := activation.book) and activation.started_at is None:
            book.withdrawn.append(now)
            _add_wait(now, activation, book)
            activation.book = None

    def case_ended(self, now: float, case: Case, outputs: Values, fault: Fault | None) -> None:
        if fault:
            self.failed.append(Ending(case, now, outputs, fault))
        else:
            self.finished += (now, case.began, case.waited)
        if self.endings is not None:
            self.endings.append(Ending(case, now, outputs, fault))

    def note(self, now: float, activation: Activation, event: str, phase: str | None, data: Values) -> None:
        if self.trace is not None and not activation.copies:
            case = activation.instance.case.number
            self.trace.append(Entry(now, case, activation.path, activation.id, event, phase, data))


def _add_wait(now: float, activation: Activation, book: Book) -> Case:
    case, wait = activation.instance.case, now - activation.enabled_at
    case.waited += wait
    if book.is_timed:
        key = "waited", book.task.name
        case.timings[key] = case.timings.get(key, 0.0) + wait
    return case
