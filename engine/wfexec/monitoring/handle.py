"""A handle on one run."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

from wfexec.kernel.messages import Event, Fault, StandIn
from wfexec.monitoring.activations import activations_of
from wfexec.monitoring.inbox import Inbox, Question, is_asked_by, question_named
from wfexec.monitoring.plans import PLAN_EVENTS, composed_in
from wfexec.monitoring.provenance import Lineage, Provenance
from wfexec.monitoring.reports import Attempt, Repeat, Reuse, Status, TaskStatus
from wfexec.monitoring.slips import repairs_in
from wfexec.operations.logs import LOG_NAME, end_of_log
from wfexec.refusal import Refusal
from wfexec.runtime import cancelling, outsiders
from wfexec.runtime.detached import detach_again
from wfexec.store.record import Record, Setup
from wfexec.store.replay import Replay, stored_program
from wfexec.task_paths import require_task
from wfsl.model.program import Program
from wfsl.problems import listing
from wfsl.types import Type
from wfsl.values import Values, plain

_POLL = 0.05


class Run:
    """It reads the store at each call, so it follows a run in another process. Any thread may use it."""

    def __init__(self, record: Record) -> None:
        self.id, self.workflow, self.started = record.id, record.workflow, record.started
        self._record, self._inbox = record, Inbox(record)
        self._replaying = threading.Lock()

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.workflow}>"

    @property
    def inputs(self) -> Values:
        """Those that were given, without the defaults."""
        inputs: Values = plain(self._setup.inputs)
        return inputs

    @property
    def jobs(self) -> int:
        """How many attempts may be in hand at once, over all the sites that have no slots of their own."""
        return self._setup.jobs

    @property
    def stand_ins(self) -> list[str]:
        """The paths of the tasks whose work and results are not real."""
        return self._stand_in.paths

    @property
    def speed(self) -> float:
        return self._stand_in.speed

    def program(self) -> Program:
        """The text that ran."""
        return self._program

    def state(self) -> str:
        return self._record.state()

    def events(self, after: int = 0, limit: int | None = None) -> list[Event]:
        """Those whose `seq` is greater than `after`."""
        return self._record.page(after, limit)

    def status(self) -> Status:
        state = self.state()  # first, so that all that led to it is in what follows
        notes = list(self._record.events(kinds=("warning", "outcome", "pause", "end")))
        last = next((e.data for e in reversed(notes) if e.kind in ("pause", "end") and e.state == state), {})
        warnings = list(dict.fromkeys(event.data["message"] for event in notes if event.kind == "warning"))
        fault = Fault.from_json(last["fault"]) if "fault" in last else None
        repairs = repairs_in((event for event in notes if event.kind == "outcome"), self.workflow)
        due = None if last.get("due") is None else self.started + last["due"]
        tasks, seed = self._record.endings(), self._setup.seed
        head = self.id, state, last.get("outputs", {}), fault, tasks, warnings, seed, repairs, due
        plans = composed_in(self._record.events(kinds=PLAN_EVENTS))
        return Status(*head, *self._recovery(), self.stand_ins, self.speed, last.get("costs", {}), plans)

    def task(self, path: str) -> TaskStatus:
        workers, wholes = activations_of(self._record, path)
        if not workers:  # what a remedy runs has a path too, though the text shows no such task
            require_task(self._program, self.workflow, path)
        speakers = wholes or workers
        live = [one for one in speakers if one.ended is None]
        state = (live or speakers[::-1])[0].state if speakers else None
        return TaskStatus(path, state, self._waits_of(path), workers or wholes)

    def log_tail(self, attempt: Attempt, lines: int = 20) -> str:
        return end_of_log(Path(attempt.folder, LOG_NAME), lines)

    def questions(self) -> list[Question]:
        """What it asks of people, oldest first."""
        return self._inbox.questions()

    def answer(
        self, question: Question | str, values: Mapping[str, object] | None = None, action: str = "supply"
    ) -> None:
        """Supplies outputs, or with `retry` changes inputs, or with `fail` fails the task. Refuses a wrong answer.

        A live engine has taken it up when this returns. Otherwise it is stored until the run is resumed.
        """
        asked = question_named(self.questions(), question) if isinstance(question, str) else question
        if not is_asked_by(asked, self._record):
            raise Refusal(f"the question `{asked.id}` was not asked by this run, {self.id}; answer it in its own run")
        types = {"supply": asked.outputs, "retry": asked.changeable, "fail": {}}.get(action)
        if types is None:
            raise Refusal(f"an answer is `supply`, `retry` or `fail`, not `{action}`")
        outsiders.answer(
            self._record, self._program, asked.number, action, outsiders.checked_values(values or {}, types)
        )

    def signal(self, name: str, fields: Mapping[str, object] | None = None) -> bool:
        """It is taken up or stored as an answer is. The result says whether anything is waiting for it yet."""
        return outsiders.signal(self._record, self._program, name, fields or {})

    def signals(self) -> dict[str, dict[str, Type]]:
        """Those that its text names, each with the fields that it needs."""
        return outsiders.named_signals(self._program)

    def has_news(self) -> bool:
        """Whether answers or signals are stored that no engine has taken up."""
        return bool(self._record.requests())

    def resume(self, policy: str | PathLike[str] | None = None, recovery: str = "checkpoint") -> None:
        """Carries it on in a process of its own, which outlives this one."""
        record = detach_again(self._record, None if policy is None else fspath(policy), recovery)
        if record.number != self._record.number:  # it has begun again
            vars(self).clear()
            Run.__init__(self, record)

    def lineage(self, result: str | None = None) -> Lineage:
        """Where its outputs came from, or one output, `task.output` or file. It reads the whole journal."""
        provenance = Provenance(self._record)
        return Lineage(len(facts := provenance.facts_named(result)), provenance.trace(facts))

    def nearest_lineage(self, result: str | None, depth: int, branches: int) -> Lineage:
        """Gives as much of its `lineage` as a tree shows, with only the start of each big value."""
        provenance = Provenance(self._record, abridges=True)
        facts = provenance.facts_named(result)
        return Lineage(len(facts), provenance.trace_nearest(facts, depth, branches))

    def export(self, ending: str) -> bytes:
        """Its provenance as `.prov.json`, `.xes` or `.csv`."""
        from wfexec.monitoring.exports import EXPORTS

        if ending not in EXPORTS:
            raise Refusal(f"a run is exported as {listing(EXPORTS, 'or')}, not `{ending}`")
        return EXPORTS[ending](Provenance(self._record))

    def cancel(self) -> None:
        """Returns once nothing of the run is left running. A run that has ended stays as it is."""
        cancelling.cancel(self._record)

    def result(self, timeout: float | None = None) -> Status:
        """Waits until the run has no engine. Raises `TimeoutError` after `timeout` seconds."""
        began = time.monotonic()
        while self._record.has_engine():
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError(f"run {self.id} is still going after {timeout} s")
            time.sleep(_POLL)
        return self.status()

    def _recovery(self) -> tuple[list[Repeat], Reuse | None]:
        losses = Counter((event.data["path"], event.data["reason"]) for event in self._record.events(kinds=["lost"]))
        lost = [Repeat(task, reason, count) for (task, reason), count in losses.items()]
        if self._setup.reuses is None:
            return lost, None
        notes = (event for event in self._record.events(kinds=["reuse"]) if "setback" not in event.data)
        counts = Counter((event.task or "", event.data.get("why")) for event in notes)
        taken = {task: count for (task, why), count in counts.items() if why is None}
        return lost, Reuse(taken, [Repeat(task, why, count) for (task, why), count in counts.items() if why])

    def _waits_of(self, path: str) -> list[str]:
        if self.state() in ("done", "cancelled"):
            return []
        with self._replaying:
            self._replay.catch_up()
            return self._replay.kernel.waits_of(path)

    @cached_property
    def _setup(self) -> Setup:
        return self._record.setup()

    @cached_property
    def _stand_in(self) -> StandIn:
        return self._record.stand_in()

    @cached_property
    def _program(self) -> Program:
        return stored_program(self._record)

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self._record, self._program)
