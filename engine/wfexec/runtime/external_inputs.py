"""Sends answers and signals to a run from outside. Each is first tried on a replay, so a wrong one is refused."""

import getpass
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from wfexec.errors import Refusal, refusals_about
from wfexec.inputs import checked_value, require_mapping
from wfexec.integrity.copies import with_kept_copies
from wfexec.integrity.shown_files import require_files_as_shown
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Answered, Event, Input, Signalled
from wfexec.store.clock import RunClock
from wfexec.store.replay import JournalReplay
from wfexec.store.stored_run import ENDED, StoredRun
from wfsl.model.program import Program, constant
from wfsl.model.rules import Signal, leaves
from wfsl.problems import did_you_mean, listing
from wfsl.types import ANY, Type
from wfsl.values import Values

_POLL = 0.05
_ENGINE_TIMEOUT = 30  # seconds for a live engine to process a request
_LOCK_TIMEOUT = 120  # seconds for other senders to replay the run


def checked_values(given: Mapping[str, object], types: Mapping[str, Type]) -> Values:
    """Converts the values to their types. Relative paths start from the current folder."""
    require_mapping(given, "values")
    values = {}
    for name, value in given.items():
        with refusals_about(f"`{name}`"):
            values[name] = checked_value(value, types.get(name, ANY), Path.cwd())
    return values


def answer(stored_run: StoredRun, program: Program, question: int, action: str, values: Values) -> None:
    with _one_at_a_time(stored_run):
        kernel, now, last_seq = _replay_to_now(stored_run, program)
        message = Answered(question, action, values, _user(), now)
        _require_accepted(kernel.step(now, message)[0], message)
        if action == "supply":
            require_files_as_shown(stored_run, question, values)
            message.values = with_kept_copies(values, stored_run)
        stored_run.add_request(message)
    _await_engine(stored_run, message)
    _require_accepted(list(stored_run.events(after=last_seq, kinds=["answer"])), message)


def signal(stored_run: StoredRun, program: Program, name: str, fields: Mapping[str, object]) -> bool:
    """Sends a signal to a run, and returns whether anything is waiting for it yet."""
    values = checked_values(fields, signal_fields(program, name))
    with _one_at_a_time(stored_run):
        kernel, now, last_seq = _replay_to_now(stored_run, program)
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
        message.fields = with_kept_copies(values, stored_run)
        stored_run.add_request(message)
    _await_engine(stored_run, message)
    if any(event.data.get("at") == now for event in stored_run.events(after=last_seq, kinds=["warning"])):
        raise _too_late(stored_run)
    return is_awaited


def send_to_debugger(stored_run: StoredRun, message: Input) -> None:
    """Sends breakpoints, or asks for a pause or its end. A live engine has processed that when this returns."""
    if (state := stored_run.state()) in ENDED:
        raise Refusal(f"run {stored_run.id} has ended: it is {state}")
    stored_run.add_request(message)
    _await_engine(stored_run, message)


def signal_fields(program: Program, name: str) -> dict[str, Type]:
    """Returns the types of a signal's fields, which are the outputs of the tasks that may receive it.

    It refuses a name that nothing in the program can wait for.
    """
    listeners = list(_listeners(program))
    receivers = [fields for awaited, fields in listeners if awaited == name]
    receivers = receivers or [fields for awaited, fields in listeners if awaited is None]
    if not receivers:
        known = sorted({str(awaited) for awaited, _ in listeners})
        hint = did_you_mean(name, known) or (f"it knows {listing(known)}" if known else "it waits for none")
        raise Refusal(f"nothing in the workflow waits for the signal `{name}`; {hint}")
    return {field: field_type for fields in receivers for field, field_type in fields.items()}


def named_signals(program: Program) -> dict[str, dict[str, Type]]:
    return {name: signal_fields(program, name) for name, _ in _listeners(program) if isinstance(name, str)}


def _listeners(program: Program) -> Iterator[tuple[object, dict[str, Type]]]:
    """Yields the name and the fields of each signal that is waited for. The name is None if it is computed."""
    for task in program.all_tasks:
        yield from ((branch.signal, {}) for branch in task.contingencies if branch.signal is not None)
        for operation in task.operations:
            if operation.kind == "wait signal":
                yield constant(operation.value), {output.name: program.resolve(output.type) for output in task.outputs}
    for rule in (rule for flow in program.workflows.values() for rule in flow.rules):
        yield from ((constant(leaf.name), {}) for leaf in leaves(rule.trigger) if isinstance(leaf, Signal))


def _replay_to_now(stored_run: StoredRun, program: Program) -> tuple[Kernel, float, int]:
    """Returns a kernel that has processed the journal and the requests, the run's time, and the last `seq` read."""
    if (state := stored_run.state()) in ENDED:
        advice = "resume it first, or name another run" if state == "failed" else "name another run, or start one"
        raise Refusal(f"run {stored_run.id} has ended: it is {state}; {advice}")
    pending = stored_run.pending_requests()
    replay = JournalReplay(stored_run, program)
    replay.catch_up()
    now = RunClock(stored_run, replay.kernel, has_engine=state == "running").now()
    for request in pending:
        replay.kernel.step(now, request)
    return replay.kernel, now, replay.last_seq


def _require_accepted(events: list[Event], message: Answered) -> None:
    for event in events:
        if event.kind == "answer" and "refused" in event.data and event.data["at"] == message.at:
            raise Refusal(f"the answer is refused: {event.data['refused']}")


@contextmanager
def _one_at_a_time(stored_run: StoredRun) -> Iterator[None]:
    """Makes senders take turns, so that each request is tried after the earlier ones and a second answer is refused."""
    lock = stored_run.database.lock(f"{stored_run.folder.name}/requests.lock")
    with stored_run.database.translating_errors():
        if not lock.acquire(_LOCK_TIMEOUT):
            raise Refusal(f"another process is still sending something to run {stored_run.id}; try again")
    try:
        yield
    finally:
        lock.release()


def _await_engine(stored_run: StoredRun, message: Input) -> None:
    """Waits for a live engine to process the request, and refuses it if the run has ended without doing so."""
    deadline = time.monotonic() + _ENGINE_TIMEOUT
    while message in stored_run.pending_requests() and stored_run.has_engine() and time.monotonic() < deadline:
        time.sleep(_POLL)
    if stored_run.stored_state() in ENDED and not stored_run.has_engine() and stored_run.withdraw_request(message):
        raise _too_late(stored_run)


def _too_late(stored_run: StoredRun) -> Refusal:
    return Refusal(f"run {stored_run.id} ended before it could take this up: it is {stored_run.stored_state()}")


def _user() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""
