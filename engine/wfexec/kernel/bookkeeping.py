"""Enters in a simulation's ledger what becomes of each activation and each case."""

from wfexec.kernel.books import Book
from wfexec.kernel.messages import Fault, Phase
from wfexec.kernel.plan import TaskPlan
from wfexec.kernel.state import Activation, Case, Ending, Ledger
from wfsl.values import Values


def open_book(ledger: Ledger, prefix: str, task: TaskPlan, own_resources: list[str]) -> Book:
    books = ledger.books.setdefault(prefix, {})
    shared = tuple(claim for claim in task.claims if claim[0] not in own_resources)
    books[task] = Book(prefix + task.name, task, shared, task.name in ledger.timed)
    return books[task]


def enabled(ledger: Ledger, now: float, activation: Activation) -> None:
    instance, task = activation.instance, activation.task
    try:
        book = ledger.books[instance.prefix][task]
    except KeyError:
        book = open_book(ledger, instance.prefix, task, [name for name, _ in instance.flow.resources])
    activation.book, activation.enabled_at = book, now
    book.joined.append(now)


def started(book: Book, now: float, activation: Activation) -> None:
    activation.started_at = now
    book.started += (now, activation.enabled_at)
    case = _add_wait(book, now, activation)
    if book.is_timed:
        case.timings.setdefault(("started", book.task.name), now - case.began)


def ended(book: Book, now: float, activation: Activation, phase: str) -> None:
    if activation.started_at is None:
        withdrawn(now, activation)
        book.mishaps.append((now, "unstarted"))
    else:
        book.ended += (now, activation.started_at)
    if phase == Phase.FAILED:
        book.mishaps.append((now, "failed"))
    elif now > activation.deadline and phase == Phase.SUCCEEDED:
        book.mishaps.append((now, "late"))


def withdrawn(now: float, activation: Activation) -> None:
    """It will never start."""
    if (book := activation.book) and activation.started_at is None:
        book.withdrawn.append(now)
        _add_wait(book, now, activation)
        activation.book = None


def case_ended(ledger: Ledger, now: float, case: Case, outputs: Values, fault: Fault | None) -> None:
    if fault:
        ledger.failed.append(Ending(case, now, outputs, fault))
    else:
        ledger.finished += (now, case.began, case.waited)
    if ledger.endings is not None:
        ledger.endings.append(Ending(case, now, outputs, fault))


def _add_wait(book: Book, now: float, activation: Activation) -> Case:
    case, wait = activation.instance.case, now - activation.enabled_at
    case.waited += wait
    if book.is_timed:
        key = "waited", book.task.name
        case.timings[key] = case.timings.get(key, 0.0) + wait
    return case
