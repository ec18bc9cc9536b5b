"""Collects the results of one run by following its inputs, events and effects.

Only the results of tasks that succeeded count, and changes to databases and services. If a remedy changed a task's
request, the failed attempts before the repair are kept too. Playing those back lets the current planner reach the
repaired result without running them again.
"""

import os
from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Self

from wfexec.dependencies.changes import change_made_by, change_of_a_service, request_of
from wfexec.dependencies.launch_files import named_paths, runs_folder_of
from wfexec.dependencies.places import FilePlaces
from wfexec.dependencies.python_code import Parts
from wfexec.dependencies.sql_schema import IndirectWork
from wfexec.dependencies.targets import APPENDED, is_inside, parents_of
from wfexec.integrity.ledger import TABLE_READER
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Answered, Change, Effect, Event, Faulted, Finished, Input, Phase, Reached
from wfexec.operations.job_lock import JobStatus, needs_job_lock, orphan_status
from wfexec.reuse.fingerprints import Fingerprint, Fingerprinter, digest, fingerprint_of
from wfexec.store.replay import JournalReplay, ReplayDivergence, stored_program
from wfexec.store.stored_run import RunSetup, StoredRun
from wfexec.task_paths import workflow_at
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values, paths_in, with_paths_replaced

DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_OWN_FAULTS = ("exit", "exception")  # the others may depend on the machine, or on limits that no fingerprint covers


@dataclass(frozen=True, slots=True)
class EarlierResult:
    """The reports of one attempt, or a person's answer, with the fingerprint of its request."""

    order: int
    address: str
    fingerprint: Fingerprint
    reports: list[Reached | Finished | Faulted | Answered]  # the values that a generator emitted come first
    repaired_result: Finished | None = None  # for a failed attempt, the repaired result; both are valid or neither is
    title: str = ""  # as in `Launch`
    earlier_work: int = 0  # for an answer, how many activations had succeeded when the question was asked

    @property
    def change(self) -> Change | None:
        last = self.reports[-1]
        return last.change if isinstance(last, Finished) else None


@dataclass(slots=True)
class _EarlierActivation:
    """The attempts and answers of one activation, collected until it ends."""

    address: str = ""
    results: list[EarlierResult] = field(default_factory=list)
    failed_attempts: list[EarlierResult] = field(default_factory=list)
    reached: list[Reached] = field(default_factory=list)
    inputs: object = None  # the inputs of the first attempt that reported a state or a value
    is_unchecked: bool = False  # its latest result may yet be withheld
    has_mixed_inputs: bool = False  # it finished with other inputs than it first reported with

    def reusable_results(self) -> list[EarlierResult]:
        if self.has_mixed_inputs or not self.results:
            return []
        last = self.results[-1]
        repaired = last.reports[-1]
        if len(last.reports) > 1 or last.fingerprint.history or not isinstance(repaired, Finished):
            return self.results
        # An attempt that was only retried with the same request need not be played back.
        failed = (attempt for attempt in self.failed_attempts if attempt.fingerprint.key != last.fingerprint.key)
        return [*self.results, *(replace(attempt, repaired_result=repaired) for attempt in failed)]


class RunResults:
    """The reusable results of one run, indexed in the ways that the search and the rules need."""

    def __init__(self, record: StoredRun, program: Program) -> None:
        self.run = record.id
        self.number = record.number
        self.file = record.file
        self._program = program
        self._workflow = record.workflow
        self.variables = _variables_of(program)
        self.is_tracked = False  # release 0.1 did not record all that a task used
        self.inputs: Fingerprint | None = None
        self.code: dict[str, Parts] = {}
        self.answer_files: dict[int, dict[str, str]] = {}  # by question
        self.watched_files: dict[int, dict[str, str]] = {}  # by question, the files that a person could have edited
        self.by_request: dict[tuple[str, str], list[EarlierResult]] = {}  # by task path and the fingerprint's key
        self.declined: set[tuple[str, str]] = set()  # the declined questions, with the same keys
        self.failed: set[tuple[str, str]] = set()  # the failed attempts, with the same keys
        self.unsuccessful_tasks: set[str] = set()  # the task paths with an attempt that has not succeeded
        self.by_title: dict[str, EarlierResult] = {}  # the first result for each copy, by its title or its address
        self.by_inputs: dict[tuple[object, ...], EarlierResult] = {}  # by task path and the digests of the inputs
        self.by_address: dict[str, EarlierResult] = {}  # the first result for each address and each task path
        self.overwritten: dict[tuple[str, str], list[object]] = {}  # by task path and by what it has set
        self.last_changes: dict[str, EarlierResult] = {}  # by task path
        self.requests: dict[tuple[str, str], EarlierResult] = {}  # the changes, by task path and by request
        # The changes, by the key of their fingerprint without the places of files.
        self.changes_from_equal_files: dict[str, list[EarlierResult]] = {}
        self.side_effect_attempts: list[
            tuple[Launch, Finished]
        ] = []  # the attempts that changed something, or were idle
        self.changes: set[str] = set()  # the identity of each change
        self.side_files: dict[str, list[str]] = {}  # by address, the files put beside the outputs of other tasks
        self.side_file_makers: dict[str, str] = {}  # the path of the task that put each of those there
        self.asks_people = asks_people(program)
        # Each address, with a digest of what was done there. Only answers are judged by these.
        self.succeeded: list[tuple[str, str]] = []
        self._activations: dict[int | None, _EarlierActivation] = {}
        self.sheets: dict[str, str] = {}  # the digests of the files that `table(…)` has read
        self.input_files: dict[str, str] = {}
        self._shown_files: dict[int, dict[str, str]] = {}
        self._places = places_of(record)
        self._fingerprinter = Fingerprinter(self._places)
        self._launches: dict[int, Launch] = {}
        self._owners: dict[int, int | None] = {}  # the activation of each attempt
        self._questions: dict[int, EarlierResult] = {}
        self._with_changes: dict[int | None, _EarlierActivation] = {}  # the unfinished ones that have made a change
        self._kept: set[tuple[int, bool]] = set()
        self._record = record
        self._replay: JournalReplay | None = JournalReplay(record, program, from_start=True)
        self._last_note = 0
        self.remote_orphans: set[str] = set()  # the requests that were on a cluster when the engine was killed
        self._working_orphans: set[int] | None = None  # the attempts that are still at work, if there is no engine
        self._waiting: set[int] = set()  # the attempts that only wait for the same job in another run

    @classmethod
    def replayed(cls, record: StoredRun) -> Self:
        results = cls(record, stored_program(record))
        results.catch_up()
        return results

    def catch_up(self) -> None:
        """Follows the part of the journal that is new since the last call."""
        if (replay := self._replay) is None:
            return
        self._take_new_notes()
        try:
            for step in replay.verified_steps():
                self.follow(*step)
        except ReplayDivergence:  # the results before the divergence still hold
            self._replay = None
        self._take_new_notes()  # the run may have gone on meanwhile

    def _take_new_notes(self) -> None:
        notes = list(self._record.events(after=self._last_note, kinds=["files", "waits"]))
        self._last_note = notes[-1].seq if notes else self._last_note
        self.take_notes(notes)
        for data in (note.data for note in notes if note.kind == "waits"):
            if data["run"]:
                self._waiting.add(data["key"])
            else:
                self._waiting.discard(data["key"])

    @property
    def jobs_in_flight(self) -> list[Launch]:
        """Returns the attempts that are at work. One that has reported a state may be waiting at a gate instead."""
        launches = self._replay.kernel.attempts_in_flight if self._replay else []
        working = (launch for launch in launches if launch.key in self._launches and launch.key not in self._waiting)
        if self._working_orphans is not None:
            return [launch for launch in working if launch.key in self._working_orphans]
        return [launch for launch in working if self._activation(self._owners[launch.key]).inputs is None]

    def follow_orphans(self, has_engine: bool) -> None:
        """Finds out what has become of the programs that have outlived the run's engine, and keeps their results."""
        self._working_orphans = None
        self.remote_orphans = set()
        if has_engine:
            return
        remote = [launch for launch in self.jobs_in_flight if launch.is_remote]
        if remote and self._record.stored_state() == "running":
            self.remote_orphans = set(map(request_of, remote))
        working = set[int]()
        for launch in filter(needs_job_lock, self.jobs_in_flight):
            status = orphan_status(launch)
            if status is JobStatus.RUNNING:
                working.add(launch.key)
            elif isinstance(status, Finished):
                activation = self._activation(self._owners[launch.key])
                self._finish(self._launches.pop(launch.key), status)
                self._keep(activation.results[-1])
        self._working_orphans = working

    def setup(self) -> RunSetup:
        return self._record.setup()

    @property
    def unfinished(self) -> list[str]:
        """Returns the addresses of the activations that have begun and not ended."""
        return [activation.address for activation in self._activations.values() if activation.address]

    def keep_unfinished_changes(self) -> None:
        """Keeps the changes of the tasks that have not ended, since those were made all the same."""
        self.unsuccessful_tasks = {without_indices(launch.task) for launch in self._launches.values()}
        for activation in self._with_changes.values():
            self._keep_changes(activation)

    def take_notes(self, notes: Iterable[Event]) -> None:
        """Reads the digests of code, inputs and answers from the `files` events."""
        for data in (note.data for note in notes if note.kind == "files"):
            self.code |= data.get("code", {})
            if "inputs" in data:
                self.is_tracked = True
                self.input_files = data["inputs"]
            elif data.get("path") == TABLE_READER:
                self.sheets |= data["used"]
            elif "question" in data:
                self._shown_files[data["question"]] = data["shown"]
                self.watched_files[data["question"]] = data.get("watched", {})
            elif "answer" in data:
                self.answer_files[data["answer"]] = data["used"] | data["outputs"]

    def fingerprint_of_question(self, data: Values) -> Fingerprint:
        """Returns a question's fingerprint.

        A live question names the copies of its files and a replayed one names the originals, so they are matched by
        their order.
        """
        shown = self._shown_files.get(data["question"], {})
        originals = dict(zip(dict.fromkeys(paths_in(data["inputs"])), shown, strict=False))
        digests = {path: shown[original] for path, original in originals.items()}
        places = {path: self._places.place_of(original) for path, original in originals.items()}
        fingerprint = fingerprint_of(["human", data["text"], data["outputs"]], data["inputs"], digests, places)
        return replace(fingerprint, addressee=_addressee_of(self._program, self._workflow, data["path"]))

    def follow(self, message: Input, events: list[Event], effects: list[Effect]) -> None:
        if isinstance(message, Finished) and message.key in self._launches:
            self._finish(self._launches.pop(message.key), message)
        elif isinstance(message, Faulted) and message.key in self._launches:
            self._fault(self._launches[message.key], message)
        elif isinstance(message, Reached) and message.key in self._launches:
            activation = self._activation(self._owners[message.key])
            activation.inputs = self._launches[message.key].inputs if activation.inputs is None else activation.inputs
            if message.state != "emitted" or any(event.kind == "emit" for event in events):
                activation.reached.append(message)
        for event in events:
            self._note(event, message)
        launches = (effect for effect in effects if isinstance(effect, Launch))
        self._launches |= {launch.key: launch for launch in launches if not (launch.settles or launch.is_stand_in)}

    def _note(self, event: Event, message: Input) -> None:
        data = event.data
        if event.kind == "begin":
            places = {path: self._places.place_of(path) for path in self.input_files}
            self.inputs = fingerprint_of("", data["inputs"], self.input_files, places)
        elif event.kind == "attempt":
            self._owners[data["key"]] = event.activation
            activation = self._activation(event.activation)
            activation.is_unchecked = False
            activation.reached = [report for report in activation.reached if report.state == "emitted"]
        elif event.kind == "question" and "fault" not in data:
            asked = EarlierResult(data["question"], data["path"], self.fingerprint_of_question(data), [])
            self._questions[data["question"]] = replace(asked, earlier_work=len(self.succeeded))
        elif event.kind == "answer":
            self._note_answer(event, message)
        elif event.kind in ("fault", "lost") and (activation := self._activation(event.activation)).is_unchecked:
            withheld = activation.results.pop()
            if event.kind == "fault":
                activation.failed_attempts.append(withheld)
            activation.is_unchecked = False
        elif event.kind == "state":
            activation = self._activation(event.activation)
            activation.address = activation.address or data.get("path") or event.task or ""
            if event.phase in Phase.FINAL:
                self._with_changes.pop(event.activation, None)
                self._end(self._activations.pop(event.activation), event)

    def _note_answer(self, event: Event, message: Input) -> None:
        if isinstance(message, Answered) and event.data.get("action") == "supply":
            if question := self._questions.pop(message.question, None):
                self._activation(event.activation).results.append(replace(question, reports=[message]))
        elif event.data.get("action") == "fail" and (question := self._questions.pop(event.data["question"], None)):
            self.declined.add((without_indices(question.address), question.fingerprint.key))

    def _end(self, activation: _EarlierActivation, event: Event) -> None:
        if event.phase != Phase.SUCCEEDED:
            self._keep_changes(activation)
            return
        for result in activation.reusable_results():
            self._keep(result)
        if self.asks_people:
            outputs = with_paths_replaced(event.data.get("outputs", {}), self._places.place_of)
            self.succeeded.append((activation.address, digest([outputs, *map(summary_of, activation.results)])))

    def _keep_changes(self, activation: _EarlierActivation) -> None:
        for result in (*activation.failed_attempts, *activation.results):
            report = result.reports[-1]
            if isinstance(report, Finished) and report.change and report.transaction_name is None:
                self._keep(result)

    def _keep(self, result: EarlierResult) -> None:
        identity = result.order, isinstance(result.reports[-1], Answered)
        if identity in self._kept:
            return
        self._kept.add(identity)
        path = without_indices(result.address)
        insort(self.by_request.setdefault((path, result.fingerprint.key), []), result, key=attrgetter("order"))
        self.by_title.setdefault(result.title or result.address, result)
        self.by_inputs.setdefault((path, *result.fingerprint.inputs.items()), result)
        self.by_address.setdefault(path, result)
        if change := result.change:
            self.requests[path, change.request] = result
            self.last_changes[path] = result
            if result.fingerprint.places or result.fingerprint.output_places:
                self.changes_from_equal_files.setdefault(result.fingerprint.key_without_places, []).append(result)
            if change.overwrites:
                self.overwritten.setdefault((path, change.overwrites), []).append(summary_of(result))
        self.by_address.setdefault(result.address, result)

    def _finish(self, launch: Launch, report: Finished) -> None:
        owner = self._owners.pop(launch.key)
        activation = self._activation(owner)
        activation.has_mixed_inputs |= activation.inputs is not None and activation.inputs != launch.inputs
        if not self.is_tracked and launch.kind in ("sql", "http"):
            report.change = _presumed_change(launch)
        if report.change or report.made or is_idle(launch, report):
            self.side_effect_attempts.append((launch, report))
        if report.change:
            self.changes.add(identity_of_change(report))
            self._with_changes[owner] = activation
        in_store = (key for key in report.made if is_inside(key, runs_folder_of(launch)))
        own_outputs = _own_outputs(report) if report.is_reused else ()  # they lie in the folder of another run
        if side_files := [key for key in in_store if not is_inside(key, launch.folder) and key not in own_outputs]:
            self.side_files.setdefault(launch.task, []).extend(side_files)
            self.side_file_makers |= dict.fromkeys(side_files, without_indices(launch.task))
        activation.results.append(self._result(launch, activation.reached, report))
        activation.is_unchecked = True

    def _fault(self, launch: Launch, report: Faulted) -> None:
        if launch.actor:
            return
        result = self._result(launch, [], report)
        if report.fault.kind != "lost":
            self.failed.add((without_indices(launch.task), result.fingerprint.key))
        if report.fault.kind in _OWN_FAULTS and not report.fault.injected:
            self._activation(self._owners[launch.key]).failed_attempts.append(result)

    def _result(self, launch: Launch, reached: list[Reached], report: Finished | Faulted) -> EarlierResult:
        # The attempt may have been given copies in place of the paths that the kernel has.
        pairs = zip(named_paths(launch), report.given, strict=False)
        digests = {named: report.used_digests.get(given, "") for named, given in pairs if given}
        fingerprint = self._fingerprinter.of_launch(launch, digests)
        return EarlierResult(launch.key, launch.task, fingerprint, [*reached, report], title=launch.title)

    def _activation(self, number: int | None) -> _EarlierActivation:
        return self._activations.get(number) or self._activations.setdefault(number, _EarlierActivation())


def asks_people(program: Program) -> bool:
    return any(operation.kind == "human" for task in program.all_tasks for operation in task.operations)


def places_of(record: StoredRun) -> FilePlaces:
    return FilePlaces(str(record.file.parent), str(record.database.runs_folder))


def _own_outputs(report: Finished) -> set[str]:
    """Returns the files among the outputs, except those that lie beside an input."""
    input_folders = set(map(os.path.dirname, report.given))
    return {path for path in paths_in(report.outputs) if input_folders.isdisjoint(parents_of(path))}


def _presumed_change(launch: Launch) -> Change | None:
    """Guesses what an `sql` or `http` attempt of release 0.1 has changed, since that release did not record it."""
    if launch.text.lstrip().lower().startswith(("select", "get", "head")):
        return None
    if launch.kind == "http":
        return change_of_a_service(launch, "a service", [(launch.text.upper(), "".join(launch.arguments))])
    return change_made_by(launch, "a database", [], IndirectWork())


def is_idle(launch: Launch, report: Finished) -> bool:
    """Tells whether an attempt may have used a database, and has changed nothing there."""
    if report.change:
        return False
    return (
        launch.kind == "sql" or bool(report.doubt) or any(key.endswith(DATABASE_ENDINGS) for key in report.used_digests)
    )


def identity_of_change(report: Finished) -> str:
    """Returns a digest that stays the same if a change is reused, or is made again from the same code and files."""
    assert report.change
    return digest([report.change.request, report.code, sorted(report.used_digests.values())])


def summary_of(result: EarlierResult) -> list[object]:
    """Returns a value that is equal for two results with the same request, code, used files and made files."""
    report = result.reports[-1]
    if not isinstance(report, Finished):
        return [result.fingerprint.key]
    made = [value for key, value in report.made.items() if APPENDED not in key]
    # As for an `sql` task, what a query gave says more than the rest of its database.
    used = [value for key, value in report.used_digests.items() if not key.lower().endswith(DATABASE_ENDINGS)]
    return [result.fingerprint.key, report.code, sorted(used), sorted(made)]


def _addressee_of(program: Program, workflow: str, address: str) -> tuple[str, ...]:
    """Returns the labels and the resources of a task, and of the compound tasks around it."""
    names = without_indices(address).split("/")
    flows = (workflow_at(program, workflow, "/".join(names[:depth])) for depth in range(len(names)))
    tasks = filter(None, (flow.task(name) for flow, name in zip(flows, names, strict=True) if flow))
    layers = [layer for task in tasks for layer in program.define(task).layers]
    resources = (claim.resource for layer in layers for claim in layer.claims if claim.verb != "releases")
    return *(layer.label for layer in layers if layer.label), *sorted(resources)


def _variables_of(program: Program) -> str:
    """Returns a digest of how a program's variables are declared and set, which no task's result shows."""
    variables = [variable for workflow in program.workflows.values() for variable in workflow.variables]
    assignments = [assignment for task in program.all_tasks for assignment in task.sets]
    texts = [f"{setting.name}={setting.value.at.text}" for setting in variables if setting.value]
    texts += (f"{setting.name}={setting.value.at.text}" for setting in assignments)
    return digest(["".join(text.split()) for text in texts])
