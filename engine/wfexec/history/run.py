"""The public handle on one run."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

from wfexec.dependencies.targets import FileTarget, is_inside
from wfexec.errors import Refusal
from wfexec.history.activations import activations_of, failures_of
from wfexec.history.inbox import Inbox, Question, is_asked_by, question_named
from wfexec.history.pauses import PAUSE_EVENTS, Pause, pause_after
from wfexec.history.plans import PLAN_EVENTS, composed_in
from wfexec.history.provenance import Lineage, Provenance
from wfexec.history.reports import Attempt, Repeat, Reuse, Status, TaskStatus, warnings_of_idle_forcing
from wfexec.history.routing_slips import repairs_in
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Continue, Event, PauseNow, SetBreakpoints, SetOptions, StandIn
from wfexec.operations.logs import LOG_NAME, end_of_log
from wfexec.runtime import cancelling, external_inputs
from wfexec.runtime.detached import resume_detached
from wfexec.store.replay import JournalReplay, stored_program
from wfexec.store.stored_run import ENDED, RunSetup, StoredRun
from wfexec.task_paths import require_task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.problems import listing
from wfsl.types import Type
from wfsl.values import Values, plain

_POLL = 0.05


class Run:
    """A handle on a stored run. Each call reads the store, so it follows a run in any process, from any thread."""

    def __init__(self, stored_run: StoredRun) -> None:
        self.id = stored_run.id
        self.workflow = stored_run.workflow
        self.started = stored_run.started
        self._stored_run = stored_run
        self._inbox = Inbox(stored_run)
        self._replay_lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.workflow}>"

    @property
    def inputs(self) -> Values:
        """Returns the inputs that were given, without the defaults."""
        inputs: Values = plain(self._setup.inputs)
        return inputs

    @property
    def jobs(self) -> int:
        """Returns how many attempts may run at once, over all the sites that have no slots of their own."""
        return self._setup.jobs

    @property
    def stand_ins(self) -> list[str]:
        """Returns the paths of the tasks that stand-ins replace."""
        return self._stand_in.paths

    @property
    def speed(self) -> float:
        return self._stand_in.speed

    @property
    def python(self) -> str:
        """Returns the interpreter of the tasks and sites that name none, or empty text if that is the engine's own."""
        return self._options.interpreter

    def program(self) -> Program:
        """Returns the program as it was when the run began."""
        return self._program

    def state(self) -> str:
        return self._stored_run.state()

    def events(self, after: int = 0, limit: int | None = None) -> list[Event]:
        """Returns up to `limit` of the events whose `seq` is greater than `after`."""
        return self._stored_run.event_page(after, limit)

    def status(self) -> Status:
        state = self.state()  # first, so that all that led to it is in what follows
        notes = list(self._stored_run.events(kinds=("warning", "outcome", "pause", "end")))
        last = next(
            (event.data for event in reversed(notes) if event.kind in ("pause", "end") and event.state == state), {}
        )
        warnings = _standing_warnings(notes, state)
        fault = Fault.from_json(last["fault"]) if "fault" in last else None
        repairs = repairs_in((event for event in notes if event.kind == "outcome"), self.workflow)
        due = None if last.get("due") is None else self.started + last["due"]
        repeated, reuse = self._repeats_and_reuse()
        if reuse and state in ENDED and self._options.forced:
            warnings += warnings_of_idle_forcing(self._options.forced, self._stored_run.events(kinds=["reuse"]))
        return Status(
            run=self.id,
            state=state,
            outputs=last.get("outputs", {}),
            fault=fault,
            tasks=self._stored_run.final_state_counts(),
            warnings=warnings,
            seed=self._setup.seed,
            repairs=repairs,
            due=due,
            repeated=repeated,
            reuse=reuse,
            stand_ins=self.stand_ins,
            speed=self.speed,
            costs=last.get("costs", {}),
            plans=composed_in(self._stored_run.events(kinds=PLAN_EVENTS)),
            pause=self.current_pause(),
            failures=failures_of(self._stored_run) if state == "failed" and self._options.keeps_going else {},
            until=self._options.until_tasks if state == "cancelled" and "is_partial" in last else [],
        )

    def task(self, path: str) -> TaskStatus:
        working, parents = activations_of(self._stored_run, path)
        if not working:  # what a remedy runs has a path too, though the text shows no such task
            require_task(self._program, self.workflow, path)
        deciding = parents or working
        live = [activation for activation in deciding if activation.ended is None]
        state = (live or deciding[::-1])[0].state if deciding else None
        return TaskStatus(path, state, self._waits_of(path), working or parents)

    def stopped_after(self) -> list[str]:
        """Returns the tasks after which the run has stopped as it was told to. It is quicker than `status().until`."""
        end = self._stored_run.latest_event(["end"])
        return self._options.until_tasks if end and "is_partial" in end.data else []

    def awaited_run(self, attempt: Attempt) -> str | None:
        """Returns the id of the run for which this attempt waits, because that one is doing the same job."""
        runs = [event.data["run"] for event in self._stored_run.events(kinds=["waits"]) if _is_about(event, attempt)]
        return runs[-1] if runs and self.state() == "running" else None

    def software(self, path: str, attempt: Attempt) -> dict[str, str]:
        """Returns the interpreter and the versions of the packages that an attempt of this task has used."""
        usages = self._stored_run.events(kinds=["usage"], task=without_indices(path))
        return next((event.data["software"] for event in usages if _is_about(event, attempt)), {})

    def used_paths(self) -> list[str]:
        """Returns the files and folders outside the store that the run was given or has used, its code first."""
        notes = [note.data for note in self._stored_run.events(kinds=["files"])]
        code = (path for note in notes for parts in note.get("code", {}).values() for path in parts)
        keys = (key for note in notes for key in (*note.get("inputs", ()), *note.get("used", ())))
        paths = dict.fromkeys([*code, *(FileTarget.from_key(key).path for key in keys)])
        store = str(self._stored_run.database.runs_folder)
        return [path for path in paths if not is_inside(path, store)]

    def log_tail(self, attempt: Attempt, lines: int = 20) -> str:
        return end_of_log(Path(attempt.folder, LOG_NAME), lines)

    def questions(self) -> list[Question]:
        """Returns the run's open questions, oldest first."""
        return self._inbox.questions()

    def answer(
        self, question: Question | str, values: Mapping[str, object] | None = None, action: str = "supply"
    ) -> None:
        """Supplies a task's outputs, or changes its inputs with `retry`, or fails it with `fail`.

        A wrong answer is refused. A live engine has processed the answer when this returns. Otherwise the answer is
        stored until the run is resumed.
        """
        asked = question_named(self.questions(), question) if isinstance(question, str) else question
        if not is_asked_by(asked, self._stored_run):
            raise Refusal(f"the question `{asked.id}` was not asked by this run, {self.id}; answer it in its own run")
        types = {"supply": asked.outputs, "retry": asked.changeable, "fail": {}}.get(action)
        if types is None:
            raise Refusal(f"an answer is `supply`, `retry` or `fail`, not `{action}`")
        external_inputs.answer(
            self._stored_run, self._program, asked.number, action, external_inputs.checked_values(values or {}, types)
        )

    def signal(self, name: str, fields: Mapping[str, object] | None = None) -> bool:
        """Sends a signal, which is processed or stored as an answer is.

        Returns whether anything is waiting for it yet.
        """
        return external_inputs.signal(self._stored_run, self._program, name, fields or {})

    def signals(self) -> dict[str, dict[str, Type]]:
        """Returns the signals that the workflow names, each with the types of the fields that it needs."""
        return external_inputs.named_signals(self._program)

    def current_pause(self) -> Pause | None:
        """Returns where the run is paused, or None if it is not."""
        return pause_after(filter(None, [self._stored_run.latest_event(PAUSE_EVENTS)]))

    def pause(self) -> None:
        """Pauses a run that is going. Nothing new starts, and the workflow's clock stands still, until `go_on`."""
        if (state := self.state()) in ("waiting", "interrupted") and not self.current_pause():
            raise Refusal(f"run {self.id} is {state}, and only a run that is going can be paused")
        if not self.current_pause():
            external_inputs.send_to_debugger(self._stored_run, PauseNow())

    def go_on(self, step: bool = False) -> None:
        """Ends a pause, with `step` only until the next task. This is processed or stored as an answer is."""
        if (pause := self.current_pause()) is None:
            raise Refusal(f"run {self.id} is not paused: it is {self.state()}")
        external_inputs.send_to_debugger(self._stored_run, Continue(pause.number, step))

    def breakpoints(self) -> list[list[str]] | None:
        """Returns each breakpoint's workflow, task and state, or None unless the run was started for debugging."""
        requested = [one.breakpoints for one in self._stored_run.pending_requests() if isinstance(one, SetBreakpoints)]
        event = self._stored_run.latest_event(["breakpoints"])
        return requested[-1] if requested else event.data["breakpoints"] if event else None

    def set_breakpoints(self, breakpoints: list[list[str]]) -> None:
        """Replaces the breakpoints. A state of "" stands for the start of the task's work."""
        if not all(len(one) == 3 and all(isinstance(name, str) for name in one) for one in breakpoints):
            raise Refusal('a breakpoint is a workflow, a task and a state or "", as in ["Visit", "examine", ""]')
        external_inputs.send_to_debugger(self._stored_run, SetBreakpoints([list(one) for one in breakpoints]))

    def has_news(self) -> bool:
        """Tells whether answers or signals are stored that no engine has processed yet."""
        return bool(self._stored_run.pending_requests())

    def resume(self, policy: str | PathLike[str] | None = None, recovery: str = "checkpoint") -> None:
        """Resumes the run in a process of its own, which outlives this one."""
        stored_run = resume_detached(self._stored_run, None if policy is None else fspath(policy), recovery)
        if stored_run.number != self._stored_run.number:  # it was restarted, with a new journal
            vars(self).clear()
            Run.__init__(self, stored_run)

    def lineage(self, result: str | None = None) -> Lineage:
        """Traces where the run's outputs came from, or one output, `task.output` or file.

        It reads the whole journal.
        """
        provenance = Provenance(self._stored_run)
        value_ids = provenance.ids_named(result)
        return Lineage(len(value_ids), provenance.trace(value_ids))

    def nearest_lineage(self, result: str | None, depth: int, branches: int) -> Lineage:
        """Returns as much of the `lineage` as a tree shows, with only the start of each big value."""
        provenance = Provenance(self._stored_run, truncate_values=True)
        value_ids = provenance.ids_named(result)
        return Lineage(len(value_ids), provenance.trace_nearest(value_ids, depth, branches))

    def export(self, ending: str) -> bytes:
        """Returns the run's provenance as the content of a `.prov.json`, `.xes` or `.csv` file."""
        from wfexec.history.provenance_export import EXPORTS

        if ending not in EXPORTS:
            raise Refusal(f"a run is exported as {listing(EXPORTS, 'or')}, not `{ending}`")
        return EXPORTS[ending](Provenance(self._stored_run))

    def cancel(self) -> None:
        """Cancels the run, and returns once none of its processes is left. A run that has ended stays as it is."""
        cancelling.cancel(self._stored_run)

    def result(self, timeout: float | None = None) -> Status:
        """Waits until the run has no engine. Raises `TimeoutError` after `timeout` seconds."""
        began = time.monotonic()
        while self._stored_run.has_engine():
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError(f"run {self.id} is still going after {timeout} s")
            time.sleep(_POLL)
        return self.status()

    def _repeats_and_reuse(self) -> tuple[list[Repeat], Reuse | None]:
        losses = Counter(
            (event.data["path"], event.data["reason"]) for event in self._stored_run.events(kinds=["lost"])
        )
        lost = [Repeat(task, reason, count) for (task, reason), count in losses.items()]
        if self._setup.reuses is None and not self._stored_run.latest_event(["reuse"]):  # as a resumed run may have
            return lost, None
        return lost, Reuse.of(self._stored_run.events(kinds=["reuse"]))

    def _waits_of(self, path: str) -> list[str]:
        if self.state() in ("done", "cancelled"):
            return []
        with self._replay_lock:
            self._replay.catch_up()
            return self._replay.kernel.waits_of(path)

    @cached_property
    def _setup(self) -> RunSetup:
        return self._stored_run.setup()

    @cached_property
    def _options(self) -> SetOptions:
        return self._stored_run.options()

    @cached_property
    def _stand_in(self) -> StandIn:
        return self._stored_run.stand_in()

    @cached_property
    def _program(self) -> Program:
        return stored_program(self._stored_run)

    @cached_property
    def _replay(self) -> JournalReplay:
        return JournalReplay(self._stored_run, self._program)


def _standing_warnings(notes: list[Event], state: str) -> list[str]:
    """Returns the messages of the warnings, without those that were true only of a failure that has been retried."""
    ends = [position for position, event in enumerate(notes) if event.kind == "end"]
    retried_ends = ends[:-1] if state == "failed" else ends
    last_retried = max(retried_ends, default=-1)
    standing = (
        event.data["message"]
        for position, event in enumerate(notes)
        if event.kind == "warning" and not (position < last_retried and "until_retry" in event.data)
    )
    return list(dict.fromkeys(standing))


def _is_about(event: Event, attempt: Attempt) -> bool:
    return bool(event.data["key"] == attempt.key)
