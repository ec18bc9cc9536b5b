"""The results of one run, found by following its inputs, events and effects. Only those of tasks that succeeded count.

If a remedy changed a task's request, the attempts that faulted before it are kept as *setbacks*. Taking those over lets
today's planner reach the repaired result without the fault being made again.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from wfexec.dependencies.changes import change_made_by, change_of_a_service
from wfexec.dependencies.launch_files import named_paths, runs_folder_of
from wfexec.dependencies.python_code import Parts
from wfexec.dependencies.sql_schema import IndirectWork
from wfexec.dependencies.targets import APPENDED, is_inside, parents_of
from wfexec.kernel.messages import Answered, Change, Effect, Event, Faulted, Finished, Input, Launch, Phase, Reached
from wfexec.reuse.fingerprints import Fingerprint, Fingerprinter, digest, fingerprint_of
from wfexec.store.record import Record
from wfexec.store.replay import Divergence, Replay, stored_program
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values, paths_in, with_paths_replaced

_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_OWN_FAULTS = ("exit", "exception")  # the others may depend on the machine, or on limits that no fingerprint covers


@dataclass(frozen=True, slots=True)
class Result:
    order: int
    address: str
    fingerprint: Fingerprint
    reports: list[Reached | Finished | Faulted | Answered]  # all that a generator emitted comes first
    cure: Finished | None = None  # of a setback, which holds only as long as its cure does
    earlier_work: int = 0  # of an answer: how much work had succeeded when its question was put

    @property
    def change(self) -> Change | None:
        last = self.reports[-1]
        return last.change if isinstance(last, Finished) else None


@dataclass(slots=True)
class _Work:
    """Of one activation."""

    address: str = ""
    results: list[Result] = field(default_factory=list)
    setbacks: list[Result] = field(default_factory=list)
    reached: list[Reached] = field(default_factory=list)
    inputs: object = None  # of the attempt that emitted first
    is_unchecked: bool = False  # its latest result may yet be withheld
    is_spoilt: bool = False

    def worth_keeping(self) -> list[Result]:
        if self.is_spoilt or not self.results:
            return []
        last = self.results[-1]
        if len(last.reports) > 1 or last.fingerprint.history or not isinstance(cure := last.reports[-1], Finished):
            return self.results
        # A mere retry needs none.
        overcome = (one for one in self.setbacks if one.fingerprint.key != last.fingerprint.key)
        return [*self.results, *(replace(one, cure=cure) for one in overcome)]


class RunResults:
    def __init__(self, record: Record, program: Program) -> None:
        self.run = record.id
        self.number = record.number
        self.variables = _variables_of(program)
        self.is_tracked = False  # release 0.1 did not record all that a step used
        self.inputs: Fingerprint | None = None
        self.code: dict[str, Parts] = {}
        self.answer_files: dict[int, dict[str, str]] = {}  # by question
        self.by_request: dict[tuple[str, str], list[Result]] = {}  # by task path and the fingerprint's key
        self.declined: set[tuple[str, str]] = set()  # the questions, likewise
        self.failed: set[tuple[str, str]] = set()  # the attempts, likewise
        self.begun_in_vain: set[str] = set()  # the paths of the tasks with an attempt that has not succeeded
        self.by_address: dict[str, Result] = {}  # the first of each, by its address and by its path
        self.overwritten: dict[tuple[str, str], list[object]] = {}  # by task path and by what it has set
        self.last_changes: dict[str, Result] = {}  # by task path
        self.requests: dict[tuple[str, str], Result] = {}  # the changes, by task path and by what was asked
        self.carried_out: list[tuple[Launch, Finished]] = []  # the attempts that changed something, or were idle
        self.changes: set[str] = set()  # the identity of each
        self.side_files: dict[str, list[str]] = {}  # by address, what it has put beside the outputs of other tasks
        self.succeeded: list[tuple[str, str]] = []  # each address, with a digest of what was done there
        self._works: dict[int | None, _Work] = {}
        self._input_files: dict[str, str] = {}
        self._shown_files: dict[int, dict[str, str]] = {}
        self._fingerprinter = Fingerprinter()
        self._launches: dict[int, Launch] = {}
        self._owners: dict[int, int | None] = {}  # by attempt
        self._questions: dict[int, Result] = {}

    @classmethod
    def replayed(cls, record: Record) -> Self:
        results = cls(record, program := stored_program(record))
        results.take_notes(record.events(kinds=["files"]))
        with suppress(Divergence):  # what came before it still holds
            for step in Replay(record, program, from_start=True).verified_steps():
                results.follow(*step)
        return results

    @property
    def unfinished(self) -> list[str]:
        """The addresses of the activations that have begun and not ended."""
        return [work.address for work in self._works.values() if work.address]

    def close(self) -> None:
        """What has changed a service has done so, even if its task then failed."""
        self.begun_in_vain.update(without_indices(launch.task) for launch in self._launches.values())
        for work in self._works.values():
            self._keep_effects(work)
        for results in self.by_request.values():
            results.sort(key=lambda result: result.order)

    def take_notes(self, notes: Iterable[Event]) -> None:
        for data in (note.data for note in notes if note.kind == "files"):
            self.code |= data.get("code", {})
            if "inputs" in data:
                self.is_tracked, self._input_files = True, data["inputs"]
            elif "question" in data:
                self._shown_files[data["question"]] = data["shown"]
            elif "answer" in data:
                self.answer_files[data["answer"]] = data["used"] | data["outputs"]

    def fingerprint_of_question(self, data: Values) -> Fingerprint:
        """A live question has the copies of its files, and a replayed one has the files themselves, in one order."""
        shown = self._shown_files.get(data["question"], {})
        digests = dict(zip(dict.fromkeys(paths_in(data["inputs"])), shown.values(), strict=False))
        return fingerprint_of(["human", data["text"], data["outputs"]], data["inputs"], digests)

    def follow(self, message: Input, events: list[Event], effects: list[Effect]) -> None:
        if isinstance(message, Finished) and message.key in self._launches:
            self._finish(self._launches.pop(message.key), message)
        elif isinstance(message, Faulted) and message.key in self._launches:
            self._fault(self._launches[message.key], message)
        elif isinstance(message, Reached) and message.key in self._launches:
            work = self._work(self._owners[message.key])
            work.inputs = self._launches[message.key].inputs if work.inputs is None else work.inputs
            if message.state != "emitted" or any(event.kind == "emit" for event in events):
                work.reached.append(message)
        for event in events:
            self._note(event, message)
        launches = (one for one in effects if isinstance(one, Launch))
        self._launches |= {one.key: one for one in launches if not (one.settles or one.is_stand_in)}

    def _note(self, event: Event, message: Input) -> None:
        data = event.data
        if event.kind == "begin":
            self.inputs = fingerprint_of("", data["inputs"], self._input_files)
        elif event.kind == "attempt":
            self._owners[data["key"]] = event.activation
            work = self._work(event.activation)
            work.is_unchecked = False
            work.reached = [one for one in work.reached if one.state == "emitted"]
        elif event.kind == "question" and "fault" not in data:
            asked = Result(data["question"], data["path"], self.fingerprint_of_question(data), [])
            self._questions[data["question"]] = replace(asked, earlier_work=len(self.succeeded))
        elif event.kind == "answer" and isinstance(message, Answered) and data.get("action") == "supply":
            if question := self._questions.pop(message.question, None):
                self._work(event.activation).results.append(replace(question, reports=[message]))
        elif event.kind == "answer" and data.get("action") == "fail":
            if question := self._questions.pop(data["question"], None):
                self.declined.add((without_indices(question.address), question.fingerprint.key))
        elif event.kind in ("fault", "lost") and (work := self._work(event.activation)).is_unchecked:
            withheld = work.results.pop()
            if event.kind == "fault":
                work.setbacks.append(withheld)
            work.is_unchecked = False
        elif event.kind == "state":
            work = self._work(event.activation)
            work.address = work.address or data.get("path") or event.task or ""
            if event.phase in Phase.FINAL:
                self._end(self._works.pop(event.activation), event)

    def _end(self, work: _Work, event: Event) -> None:
        if event.phase != Phase.SUCCEEDED:
            self._keep_effects(work)
            return
        for result in work.worth_keeping():
            self._keep(result)
        outputs = with_paths_replaced(event.data.get("outputs", {}), os.path.basename)
        self.succeeded.append((work.address, digest([outputs, *map(summary_of, work.results)])))

    def _keep_effects(self, work: _Work) -> None:
        for result in (*work.setbacks, *work.results):
            if isinstance(report := result.reports[-1], Finished) and report.change and report.pledge is None:
                self._keep(result)

    def _keep(self, result: Result) -> None:
        path = without_indices(result.address)
        self.by_request.setdefault((path, result.fingerprint.key), []).append(result)
        self.by_address.setdefault(path, result)
        if change := result.change:
            self.requests[path, change.request] = result
            self.last_changes[path] = result
            if change.overwrites:
                self.overwritten.setdefault((path, change.overwrites), []).append(summary_of(result))
        self.by_address.setdefault(result.address, result)

    def _finish(self, launch: Launch, report: Finished) -> None:
        work = self._work(self._owners.pop(launch.key))
        work.is_spoilt |= work.inputs is not None and work.inputs != launch.inputs
        if not self.is_tracked and launch.kind in ("sql", "http"):
            report.change = _presumed_change(launch)
        if report.change or report.made or is_idle(launch, report):
            self.carried_out.append((launch, report))
        if report.change:
            self.changes.add(identity_of_change(report))
        own = {launch.folder, *paths_in(report.outputs)}
        in_store = (key for key in report.made if is_inside(key, runs_folder_of(launch)))
        if side_files := [key for key in in_store if own.isdisjoint([key, *parents_of(key)])]:
            self.side_files.setdefault(launch.task, []).extend(side_files)
        work.results.append(self._result(launch, work.reached, report))
        work.is_unchecked = True

    def _fault(self, launch: Launch, report: Faulted) -> None:
        if launch.actor:
            return
        result = self._result(launch, [], report)
        if report.fault.kind != "lost":
            self.failed.add((without_indices(launch.task), result.fingerprint.key))
        if report.fault.kind in _OWN_FAULTS and not report.fault.injected:
            self._work(self._owners[launch.key]).setbacks.append(result)

    def _result(self, launch: Launch, reached: list[Reached], report: Finished | Faulted) -> Result:
        # The attempt may have been given copies in place of the paths that the kernel has.
        pairs = zip(named_paths(launch), report.given, strict=False)
        digests = {named: report.stamps.get(given, "") for named, given in pairs if given}
        return Result(launch.key, launch.task, self._fingerprinter.of_launch(launch, digests), [*reached, report])

    def _work(self, activation: int | None) -> _Work:
        return self._works.get(activation) or self._works.setdefault(activation, _Work())


def _presumed_change(launch: Launch) -> Change | None:
    """Release 0.1 did not record whether a statement or a request had changed anything."""
    if launch.text.lstrip().lower().startswith(("select", "get", "head")):
        return None
    if launch.kind == "http":
        return change_of_a_service(launch, "a service", [(launch.text.upper(), "".join(launch.arguments))])
    return change_made_by(launch, "a database", [], IndirectWork())


def is_idle(launch: Launch, report: Finished) -> bool:
    """Tells whether it may have used a database, and has changed nothing there."""
    if report.change:
        return False
    return launch.kind == "sql" or bool(report.doubt) or any(key.endswith(_DATABASE_ENDINGS) for key in report.stamps)


def identity_of_change(report: Finished) -> str:
    """It is the same for a change that is taken over, or made again from the same material."""
    assert report.change
    return digest([report.change.request, report.code, sorted(report.stamps.values())])


def summary_of(result: Result) -> list[object]:
    """Gives what two results have in common if the same work gave the same."""
    report = result.reports[-1]
    if not isinstance(report, Finished):
        return [result.fingerprint.key]
    made = [one for key, one in report.made.items() if APPENDED not in key]
    # As for an `sql` task, what a query gave says more than the rest of its database.
    used = [one for key, one in report.stamps.items() if not key.lower().endswith(_DATABASE_ENDINGS)]
    return [result.fingerprint.key, report.code, sorted(used), sorted(made)]


def _variables_of(program: Program) -> str:
    """Gives a digest of how its variables are declared and set, which no task's result shows."""
    variables = [variable for workflow in program.workflows.values() for variable in workflow.variables]
    assignments = [assignment for task in program.all_tasks for assignment in task.sets]
    texts = [f"{one.name}={one.value.at.text}" for one in variables if one.value]
    texts += (f"{one.name}={one.value.at.text}" for one in assignments)
    return digest(["".join(text.split()) for text in texts])
