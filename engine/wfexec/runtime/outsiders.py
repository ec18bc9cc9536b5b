"""Answers and signals from outside a run. Each is tried on a replay first, so that a wrong one is refused at once."""

import getpass
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wfexec.inputs import checked_value, require_mapping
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


def checked_values(given: Mapping[str, object], types: Mapping[str, Type]) -> Values:
    """Relative paths start from the current folder."""
    require_mapping(given, "values")
    values = {}
    for name, value in given.items():
        with about(f"`{name}`"):
            values[name] = checked_value(value, types.get(name, ANY), Path.cwd())
    return values


def answer(record: Record, program: Program, question: int, action: str, values: Values) -> None:
    kernel, now, seen = _as_it_stands(record, program)
    message = Answered(question, action, values, _user(), now)
    _require_accepted(kernel.step(now, message)[0], message)
    _hand_over(record, message)
    _require_accepted(list(record.events(after=seen, kinds=["answer"])), message)


def signal(record: Record, program: Program, name: str, fields: Mapping[str, object]) -> None:
    kernel, now, _ = _as_it_stands(record, program)
    message, waiter = (
        Signalled(name, checked_values(fields, signal_fields(program, name)), at=now),
        kernel.waiter_for(name),
    )
    events, _ = kernel.step(now, message)
    if fault := next(
        (event.data["fault"] for event in events if event.kind == "fault" and event.activation == waiter), None
    ):
        raise Refusal(
            f"`{fault['task']}` would fail on this signal, and keeps waiting: {fault['message']}"
            "; send it again with the fields that it needs"
        )
    _hand_over(record, message)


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


def _hand_over(record: Record, message: Input) -> None:
    record.request(message)
    deadline = time.monotonic() + _PATIENCE
    while message in record.requests() and record.has_engine() and time.monotonic() < deadline:
        time.sleep(_POLL)


def _user() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""
