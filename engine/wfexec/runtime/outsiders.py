"""Answers and signals from outside a run. Each is tried on a replay first, so that a wrong one is refused at once."""

import getpass
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from wfexec.inputs import checked_value, require_mapping
from wfexec.integrity.copies import with_kept_copies
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Answered, Event, Input, Signalled
from wfexec.refusal import Refusal, about
from wfexec.store.clock import RunClock
from wfexec.store.record import ENDED, Record
from wfexec.store.replay import Replay
from wfsl.model.program import Program, constant
from wfsl.model.rules import Signal, leaves
from wfsl.problems import did_you_mean, listing
from wfsl.types import ANY, Type
from wfsl.values import Values

_POLL, _PATIENCE = 0.05, 30  # seconds, for a live engine to take it up
_TURN_PATIENCE = 120  # seconds, for other senders to replay the run


def checked_values(given: Mapping[str, object], types: Mapping[str, Type]) -> Values:
    """Relative paths start from the current folder."""
    require_mapping(given, "values")
    values = {}
    for name, value in given.items():
        with about(f"`{name}`"):
            values[name] = checked_value(value, types.get(name, ANY), Path.cwd())
    return values


def answer(record: Record, program: Program, question: int, action: str, values: Values) -> None:
    with _one_at_a_time(record):
        kernel, now, seen = _as_it_stands(record, program)
        message = Answered(question, action, values, _user(), now)
        _require_accepted(kernel.step(now, message)[0], message)
        if action == "supply":
            message.values = with_kept_copies(values, record)
        record.request(message)
    _await_engine(record, message)
    _require_accepted(list(record.events(after=seen, kinds=["answer"])), message)


def signal(record: Record, program: Program, name: str, fields: Mapping[str, object]) -> bool:
    """It returns whether anything is waiting for the signal yet."""
    values = checked_values(fields, signal_fields(program, name))
    with _one_at_a_time(record):
        kernel, now, seen = _as_it_stands(record, program)
        message = Signalled(name, values, at=now)
        waiter = kernel.waiter_for(name)
        is_awaited = kernel.awaits_signal(name)
        for event in kernel.step(now, message)[0]:
            if event.kind == "fault" and event.activation == waiter:
                fault = event.data["fault"]
                raise Refusal(
                    f"`{fault['task']}` would fail on this signal, and keeps waiting: {fault['message']}"
                    "; send it again with the fields that it needs"
                )
        message.fields = with_kept_copies(values, record)
        record.request(message)
    _await_engine(record, message)
    if any(event.data.get("at") == now for event in record.events(after=seen, kinds=["warning"])):
        raise _too_late(record)
    return is_awaited


def signal_fields(program: Program, name: str) -> dict[str, Type]:
    """The outputs of the tasks that may take it. Refuses a name that nothing can be waiting for."""
    listeners = list(_listeners(program))
    takers = [fields for heard, fields in listeners if heard == name] or [f for heard, f in listeners if heard is None]
    if not takers:
        known = sorted({str(heard) for heard, _ in listeners})
        hint = did_you_mean(name, known) or (f"it knows {listing(known)}" if known else "it waits for none")
        raise Refusal(f"nothing in the workflow waits for the signal `{name}`; {hint}")
    return {field: held for fields in takers for field, held in fields.items()}


def named_signals(program: Program) -> dict[str, dict[str, Type]]:
    return {name: signal_fields(program, name) for name, _ in _listeners(program) if isinstance(name, str)}


def _listeners(program: Program) -> Iterator[tuple[object, dict[str, Type]]]:
    """Each signal's name, or None if only the run can tell."""
    for task in program.all_tasks:
        yield from ((branch.signal, {}) for branch in task.contingencies if branch.signal is not None)
        for operation in task.operations:
            if operation.kind == "wait signal":
                yield constant(operation.value), {output.name: program.resolve(output.type) for output in task.outputs}
    for rule in (rule for flow in program.workflows.values() for rule in flow.rules):
        yield from ((constant(leaf.name), {}) for leaf in leaves(rule.trigger) if isinstance(leaf, Signal))


def _as_it_stands(record: Record, program: Program) -> tuple[Kernel, float, int]:
    """A kernel that has taken up all that is stored, the run's time, and its last event."""
    if (state := record.state()) in ENDED:
        raise Refusal(f"run {record.id} has ended: it is {state}; name another run, or start one")
    pending, replay = record.requests(), Replay(record, program)
    replay.catch_up()
    now = RunClock(record, replay.kernel, has_engine=state == "running").now()
    for request in pending:
        replay.kernel.step(now, request)
    return replay.kernel, now, replay.last


def _require_accepted(events: list[Event], message: Answered) -> None:
    for event in events:
        if event.kind == "answer" and "refused" in event.data and event.data["at"] == message.at:
            raise Refusal(f"the answer is refused: {event.data['refused']}")


@contextmanager
def _one_at_a_time(record: Record) -> Iterator[None]:
    """So that each request is tried on a run that has all the earlier ones, and a second answer is refused."""
    lock = record.database.lock(f"{record.folder.name}/requests.lock")
    with record.database.explained():
        if not lock.acquire(_TURN_PATIENCE):
            raise Refusal(f"another process is still sending something to run {record.id}; try again")
    try:
        yield
    finally:
        lock.release()


def _await_engine(record: Record, message: Input) -> None:
    """Waits for a live engine to take the request up, and refuses it if the run has ended without it."""
    deadline = time.monotonic() + _PATIENCE
    while message in record.requests() and record.has_engine() and time.monotonic() < deadline:
        time.sleep(_POLL)
    if record.stored_state() in ENDED and not record.has_engine() and record.withdraw(message):
        raise _too_late(record)


def _too_late(record: Record) -> Refusal:
    return Refusal(f"run {record.id} ended before it could take this up: it is {record.stored_state()}")


def _user() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""
