"""Predicts what a run would reuse and what it would run, without running or storing anything.

It steps a kernel of its own, whose launches a `Reuser` answers as in a real run. A task that would run is given the
paths of its output files as its result, so that the work which does not depend on it can be followed further. If it has
other outputs too, it is left unfinished.
"""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.file_lists import paths_listed_in
from wfexec.dependencies.launch_files import named_paths
from wfexec.dependencies.targets import FileTarget, is_inside, parents_of
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Effect, Event, Finished, Input, Phase, TableRead, Tick
from wfexec.reuse.reuser import Reuser
from wfexec.store.database import Database
from wfexec.store.replay import new_kernel
from wfexec.store.stored_run import RunSetup, StoredRun
from wfexec.table_reader import TableReader
from wfexec.task_paths import definitions_by_path, is_allowed, workflow_at
from wfsl.graphs import descendants
from wfsl.model.declarations import SITE_OPERATIONS, Task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Value, paths_in, plain, texts_in

ReuserFactory = Callable[[StoredRun, Callable[[str], bool]], Reuser]
_MOST_ROUNDS = 1_000  # of a loop whose task would run, or of the timers of a run
_MOST_BUSY_TICKS = 2_000  # a loop of tasks that only compute might never end
_UNLIMITED_JOBS = 10**9


@dataclass(frozen=True, slots=True)
class Prediction:
    decisions: list[Event]  # the `reuse` events of the real run, as far as they are certain
    maybe: list[str]  # the paths of the tasks whose fate depends on work that is not done yet
    fault: Fault | None  # with which the run is certain to fail
    unneeded_files: set[str]  # the removed temporary files that it can do without


class UnstoredRun(StoredRun):
    """A run that has not begun, and never will. It has a setup and first inputs, and no rows in the store."""

    def __init__(
        self, database: Database, file: Path, workflow: str, started: float, setup: RunSetup, inputs: Sequence[Input]
    ) -> None:
        super().__init__(database, file, 2**31 - 1, "predicted", workflow, started, "predicted")
        self._setup = setup
        self._inputs = list(inputs)

    def setup(self) -> RunSetup:
        return self._setup

    def first_inputs(self) -> list[Input]:
        return self._inputs

    def events(
        self, after: int = 0, kinds: Sequence[str] = (), task: str | None = None, truncate_values: bool = False
    ) -> Iterator[Event]:
        return iter(())


def predict(run: UnstoredRun, program: Program, make_reuser: ReuserFactory) -> Prediction:
    """Predicts the run. Making a temporary file again may call for others, so it goes round until none is added."""
    unneeded: set[str] | None = None  # at first, every removed file is taken to be unneeded
    certain_to_run: dict[str, Event] = {}  # by address; making a file again spares no task that reads it
    while True:
        reuser = make_reuser(run, bool if unneeded is None else unneeded.__contains__)
        prediction = _Rehearsal(run, program, reuser, certain_to_run).predict()
        certain_to_run = {note.data["path"]: note for note in prediction.decisions if "why" in note.data}
        if prediction.unneeded_files == reuser.absent_files.keys():
            return prediction
        unneeded = prediction.unneeded_files


class _Rehearsal:
    """One pass of a kernel through the run."""

    def __init__(self, run: UnstoredRun, program: Program, reuser: Reuser, certain_to_run: dict[str, Event]) -> None:
        self._certain_to_run = certain_to_run
        self._run = run
        self._program = program
        self._reuser = reuser
        compiled = compile_program(program)
        self._has_streams = any(flow.has_streams for flow in compiled.flows.values())
        self._kernel = new_kernel(compiled, run, replace(run.setup(), jobs=_UNLIMITED_JOBS))
        self._kernel.read_tables_with(self._read_table)
        self._table_reader = TableReader(program)
        self._hasher = FileHasher(str(run.database.runs_folder))
        self._inputs = deque(run.first_inputs())
        self._decisions: list[Event] = []
        self._maybe: dict[str, None] = {}
        self._unfinished: dict[int | None, str] = {}  # the paths of the live activations
        self._queued: set[int | None] = set()
        self._made_up: dict[str, None] = {}  # the paths of the tasks whose results have been made up
        self._rounds: Counter[str] = Counter()
        self._written: set[str] = set()  # the files outside the store that the tasks which would run may write
        self._written_folders: set[str] = set()  # the folders above those
        self._may_change_data = False
        self._needed_files: set[str] = set()
        self._released_files: set[str] = set()
        self._end: Event | None = None

    def predict(self) -> Prediction:
        kernel = self._kernel
        now = 0.0
        timers = ticks = 0
        while True:
            while self._inputs:
                self._step(now, self._inputs.popleft())
            wake_time = kernel.wake_time
            if wake_time is None or timers > _MOST_ROUNDS or ticks > _MOST_BUSY_TICKS:
                break
            if wake_time > now and (kernel.attempts_in_flight or kernel.awaits_answer_or_signal):
                break  # which of them comes first is not known
            timers += wake_time > now
            ticks += 1
            now = max(now, wake_time)
            self._inputs.append(Tick())
        return self._outcome()

    def _outcome(self) -> Prediction:
        end = self._end
        has_failed = end is not None and end.state == "failed"
        is_certain = not (has_failed and self._made_up)  # a result that was made up may be what has failed it
        open_tasks = [*self._unfinished.values(), *(() if is_certain else self._made_up)]
        later = _work_after(self._program, self._run.workflow, open_tasks)
        held_back = (path for key, path in self._unfinished.items() if key in self._queued)
        until = self._run.options().until
        maybe = self._maybe | {path: None for path in (*held_back, *later) if is_allowed(path, until)}
        fault = Fault.from_json(end.data["fault"]) if end and has_failed and is_certain else None
        absent = self._reuser.absent_files.keys()
        if absent and not self._queued:
            self._released_files.update(self._kernel.files_read_only_by_launched_work())
        unread = absent if end and end.state == "cancelled" else absent & self._released_files
        order = {path: place for place, (path, _) in enumerate(definitions_by_path(self._program, self._run.workflow))}
        in_order = sorted(maybe, key=lambda path: (order.get(path.partition("/")[0], 0), order.get(path, 0)))
        return Prediction(self._decisions, in_order, fault, set(unread) - self._needed_files)

    def _step(self, now: float, message: Input) -> None:
        events, effects = self._kernel.step(now, message)
        for event in list(events):
            self._note(event, events)
        launches = {effect.key: effect for effect in effects if isinstance(effect, Launch) and not effect.settles}
        uncertain = {key for key, launch in launches.items() if self._is_given_unmade_files(launch)}
        certain: list[Effect] = [effect for effect in effects if getattr(effect, "key", None) not in uncertain]
        for_sites, notes, answers = self._reuser.intercept(message, events, certain)
        for answer in answers:
            if isinstance(answer, Finished) and answer.key in launches and self._may_be_affected(answer):
                uncertain.add(answer.key)
            else:
                self._inputs.append(answer)
        would_run = [effect.key for effect in for_sites if isinstance(effect, Launch) and effect.key in launches]
        uncertain.update(key for key in would_run if self._written and self._read_written_files(launches[key]))
        launched_tasks = {launch.task for launch in launches.values()}
        uncertain_tasks = {launches[key].task for key in uncertain}
        for note in (note for note in notes if note.kind == "reuse"):
            is_question = note.data["path"] not in launched_tasks
            if is_question and self._made_up and "why" in note.data:
                self._maybe[note.task or ""] = None
            elif note.data["path"] not in uncertain_tasks:
                self._decisions.append(note)
        for key in dict.fromkeys([*would_run, *sorted(uncertain)]):
            self._make_up_result(launches[key], key in uncertain)

    def _note(self, event: Event, events: list[Event]) -> None:
        if event.kind in ("state", "whole"):
            if event.kind == "state" and event.phase == Phase.QUEUED:
                self._queued.add(event.activation)
            else:
                self._queued.discard(event.activation)
            if event.phase in Phase.FINAL:
                self._unfinished.pop(event.activation, None)
            else:
                self._unfinished[event.activation] = event.task or ""
        elif event.kind == "temporary":
            self._released_files.update(event.data["files"])
        elif event.kind == "end":
            self._end = event
        elif event.kind == "begin":  # these two stand for the notes of the integrity guard
            events.append(Event(event.time, "files", data={"inputs": self._digests_in(event.data["inputs"])}))
        elif event.kind == "question":
            self._needed_files.update(paths_in(event.data["inputs"]))
            shown = {"question": event.data["question"], "shown": self._digests_in(event.data["inputs"])}
            events.append(Event(event.time, "files", data=shown))

    def _digests_in(self, value: Value) -> dict[str, str]:
        return {path: self._hasher.digest_path(path) for path in paths_in(value) if Path(path).exists()}

    def _read_table(self, path: str) -> TableRead | None:
        self._needed_files.add(path)
        if path in self._written:
            return TableRead(path, problem="it has yet to be written")
        return self._table_reader(path)

    def _is_given_unmade_files(self, launch: Launch) -> bool:
        if not self._made_up:
            return False
        given = repr([launch.inputs, launch.arguments, launch.env]).replace(repr(launch.folder)[1:-1], "")
        return repr(f"{self._run.folder}{os.sep}")[1:-1] in given or not self._written.isdisjoint(named_paths(launch))

    def _may_be_affected(self, report: Finished) -> bool:
        """Tells whether a result rests on a file or on data that work before it might change."""
        if report.change and self._may_change_data:
            return True
        targets = map(FileTarget.from_key, (*report.used_digests, *report.made) if self._written else ())
        return any(target.path in self._written or target.path in self._written_folders for target in targets)

    def _read_written_files(self, launch: Launch) -> bool:
        """Tells whether the reason why a task would run may be a file that work before it is to write again."""
        report = self._reuser.earlier_report(launch)
        return report is not None and any(FileTarget.from_key(key).path in self._written for key in report.used_digests)

    def _make_up_result(self, launch: Launch, is_uncertain: bool) -> None:
        """Notes what a task that runs, or may run, would use and change, and finishes it if its outputs are known."""
        task = without_indices(launch.task)
        if is_uncertain and (decision := self._certain_to_run.pop(launch.task, None)):
            self._decisions.append(decision)
        elif is_uncertain:
            self._maybe[task] = None
        self._needed_files.update(self._absent_files_in(launch))
        self._may_change_data |= launch.kind in ("sql", "http")
        if report := self._reuser.earlier_report(launch):
            self._may_change_data |= report.change is not None
            beside_inputs = set(map(os.path.dirname, named_paths(launch)))
            for path in (FileTarget.from_key(key).path for key in report.made):
                if not is_inside(path, self._hasher.runs_folder) or os.path.dirname(path) in beside_inputs:
                    self._written.add(path)
                    self._written_folders.update(parents_of(path))
        self._made_up[task] = None
        self._rounds[launch.task] += 1
        may_emit = self._has_streams and launch.kind == "python"
        is_known = launch.outputs.keys() <= launch.paths.keys() and not (launch.has_states or may_emit)
        if is_known and self._rounds[launch.task] <= _MOST_ROUNDS:
            self._inputs.append(Finished(launch.key, dict(launch.paths)))

    def _absent_files_in(self, launch: Launch) -> list[str]:
        absent = self._reuser.absent_files
        texts = texts_in(plain([launch.inputs, launch.arguments, list(launch.env.values())])) if absent else ()
        runs_folder = self._hasher.runs_folder
        mentions = [text for text in texts if runs_folder in text]
        mentions += [path for text in mentions for path in paths_listed_in(text, runs_folder)]
        others = [text for text in mentions if text not in absent and not is_inside(text, str(self._run.folder))]
        named = [text for text in mentions if text in absent]
        unknown = [text for text in others if not os.path.isfile(text)]
        return named + [path for text in unknown for path in absent if path in text or is_inside(path, text)]


def _work_after(program: Program, workflow: str, paths: list[str]) -> Iterator[str]:
    """Yields the path of each task that does work at a site or asks a person, and may follow one of these."""
    for path in dict.fromkeys(paths):
        outer, _, name = path.rpartition("/")
        if flow := workflow_at(program, workflow, outer):
            later = (str(node) for node in descendants(program.task_graph(flow).enabling, [name]))
            for task in filter(None, map(flow.task, later)):
                yield from _work_in(program, task, f"{outer}/{task.name}".removeprefix("/"))


def _work_in(program: Program, task: Task, path: str) -> Iterator[str]:
    definition = program.define(task)
    inside = definitions_by_path(program, definition.workflow.name) if definition.workflow else ()
    for own_path, own in ((path, definition), *((f"{path}/{inner}", found) for inner, found in inside)):
        if any(operation.kind in (*SITE_OPERATIONS, "human", "compose") for _, operation in own.operations.values()):
            yield own_path
