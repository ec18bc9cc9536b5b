"""Reads from a run's journal how long each attempt took, and how it ended."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from wfexec.kernel.messages import Event, Phase
from wfexec.store.record import Record
from wfexec.store.replay import stored_program
from wfexec.task_paths import workflow_at
from wfsl.model.program import Definition
from wfsl.spelling import read_value
from wfsl.types import DURATION
from wfsl.values import BadValue, Values

REUSED, STOOD_IN, INTERRUPTED, CANCELLED, UNFINISHED = "reused", "stood in", "interrupted", "cancelled", "unfinished"
_KINDS = ("state", "attempt", "stand-in", "question", "answer", "input", "fault", "remedy", "outcome", "reuse")
_BEFORE_WORK = ("abandoned", "expression")  # faults that no attempt causes


@dataclass(frozen=True, slots=True)
class Subject:
    """A task, as the run's own text had it."""

    workflow: str
    task: str
    definition: Definition


@dataclass(eq=False, slots=True)
class Observation:
    """One attempt, or one question to a person."""

    subject: Subject
    run: str
    state: str | None  # whose operation it is; for a final state's, known only once the task has ended
    began: float
    seconds: float = 0.0
    fault: str | None = None
    is_cut_short: bool = False  # by its timeout, so it would have taken longer
    is_stream: bool = False
    left_out: str | None = UNFINISHED  # why it says nothing about the real work


@dataclass(slots=True)
class _Activation:
    subject: Subject
    visited: set[str] = field(default_factory=set)
    performs: str | None = None  # the state whose operation has yet to give a result
    repeats: str | None = None  # the state whose operation a remedy would try again
    open: Observation | None = None
    closed: Observation | None = None  # the one that a fault would now be about
    at_gate_since: float | None = None
    inbound: list[Observation] = field(default_factory=list)  # of operations that run on the way into a final state


def observations_in(record: Record) -> list[Observation]:
    reader = _Reader(record)
    for event in record.events(kinds=_KINDS):
        reader.take(event)
    return reader.found


class _Reader:
    def __init__(self, record: Record) -> None:
        self.found: list[Observation] = []
        self._record, self._program = record, stored_program(record)
        self._subject_at = cache(self._subject)
        self._live: dict[int | None, _Activation] = {}
        self._attempts: dict[int, tuple[_Activation, Observation]] = {}  # by key

    def take(self, event: Event) -> None:
        if event.kind == "input":
            self._hear(event.data, event.time)
            return
        if not (subject := self._subject_at(event.task or "")):
            return
        one = self._live.get(event.activation) or self._live.setdefault(event.activation, _Activation(subject))
        data = event.data
        match event.kind:
            case "state" if event.phase in Phase.FINAL:
                _end(self._live.pop(event.activation), event)
            case "state":
                _enter(one, event)
            case "attempt" | "stand-in" | "question" if "fault" not in data:
                self._begin(one, event)
            case "answer" if one.open and "action" in data:
                _close(one, event.time if data.get("at") is None else data["at"], data["action"] == "withdraw")
            case "reuse" if one.open and "why" not in data:
                one.open.left_out = REUSED
            case "fault":
                _take_fault(one, data["fault"])
            case "remedy" if "objection" not in data:
                one.performs = one.repeats
            case "outcome" if data["result"] in ("cured", "unrecoverable"):
                one.performs = None

    def _subject(self, path: str) -> Subject | None:
        """None for what a remedy or a monitor runs, and for a compound task."""
        outer, _, name = path.rpartition("/")
        flow = workflow_at(self._program, self._record.workflow, outer)
        definition = self._program.definitions_in(flow).get(name) if flow else None
        return Subject(flow.name, name, definition) if flow and definition and not definition.workflow else None

    def _begin(self, one: _Activation, event: Event) -> None:
        if one.open:  # a rule has sent the task to a failure state
            _close(one, event.time, is_cancelled=True)
        new = one.open = Observation(one.subject, self._record.id, one.performs, event.time)
        one.closed = one.at_gate_since = None
        self.found.append(new)
        if new.state is None:
            one.inbound.append(new)
        if event.kind == "stand-in" or event.data.get("stand_in"):
            new.left_out = STOOD_IN
            _close(one, event.time)
        elif event.kind == "attempt":
            self._attempts[event.data["key"]] = one, new

    def _hear(self, message: Values, now: float) -> None:
        if message["type"] in ("lost", "resumed"):  # when an attempt ended without its engine is not known
            for one, attempt in self._attempts.values():
                if one.open is attempt:
                    attempt.left_out = attempt.left_out if attempt.left_out == REUSED else INTERRUPTED
        if message["type"] not in ("started", "reached", "finished", "faulted", "lost"):
            return
        if (key := message["key"]) not in self._attempts:
            return
        one, attempt = self._attempts[key] if message["type"] in ("started", "reached") else self._attempts.pop(key)
        if one.open is not attempt:
            return
        match message["type"]:
            case "started":
                attempt.began = now
            case "reached" if message["state"] == "emitted":
                attempt.is_stream = True
            case "reached" if message["state"] not in one.visited:
                one.at_gate_since = now
            case "lost":
                one.open = None
            case "finished" | "faulted":
                attempt.fault = message["fault"]["kind"] if "fault" in message else None
                _close(one, now if one.at_gate_since is None else one.at_gate_since)


def _enter(one: _Activation, event: Event) -> None:
    assert event.state
    if one.open and one.at_gate_since is not None:
        one.open.began += event.time - one.at_gate_since
    one.visited.add(event.state)
    one.closed = one.at_gate_since = None
    if event.state in one.subject.definition.operations:
        one.performs = event.state


def _close(one: _Activation, now: float, is_cancelled: bool = False) -> None:
    assert one.open
    closed = one.closed = one.open
    closed.seconds, one.open, one.performs = max(0.0, now - closed.began), None, None
    if closed.left_out == UNFINISHED:
        closed.left_out = CANCELLED if is_cancelled else None


def _take_fault(one: _Activation, fault: Values) -> None:
    definition, closed = one.subject.definition, one.closed
    successes = [state for state in definition.structure.success if state in definition.operations]
    if len(successes) == 1:  # the faults of a failure state's operation never reach the router
        _assign_inbound(one, successes[0])
    one.repeats, one.performs, one.closed = closed.state if closed else one.performs, None, None
    if closed and not fault["injected"] and fault["kind"] not in _BEFORE_WORK:
        _blame(closed, fault)


def _blame(closed: Observation, fault: Values) -> None:
    """The router's word is the last: it knows of timeouts and checks, which a worker's report does not."""
    closed.fault = fault["kind"]
    # The message has the timeout that held, which a remedy may have set. To stop the work may take much longer.
    if fault["kind"] == "timeout":
        with suppress(BadValue):
            closed.seconds = read_value(fault["message"].rpartition("its timeout of ")[2], DURATION)
            closed.fault, closed.is_cut_short = None, True
            closed.left_out = None if closed.left_out == CANCELLED else closed.left_out


def _end(one: _Activation, event: Event) -> None:
    if attempt := one.open:
        has_failed_itself = event.phase == Phase.FAILED and event.data.get("fault", {}).get("kind") == event.state
        is_own_end = has_failed_itself and one.at_gate_since == event.time
        attempt.fault = event.state if is_own_end else None
        _close(one, event.time, is_cancelled=not is_own_end)
    if event.state in one.subject.definition.operations:
        _assign_inbound(one, event.state)


def _assign_inbound(one: _Activation, state: str | None) -> None:
    for observation in one.inbound:
        observation.state = state
    one.inbound.clear()
