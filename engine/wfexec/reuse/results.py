"""The results of one earlier run, found by replaying it. Only those of tasks that succeeded count.

If a remedy changed a task's request, the attempts that faulted before it are kept as *setbacks*. Taking those over lets
today's planner reach the repaired result without the fault being made again.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from wfexec.kernel.messages import Answered, Effect, Event, Faulted, Finished, Input, Launch, Phase, Reached
from wfexec.reuse.prints import Print, Printer, files_by_content, print_of_question
from wfexec.store.record import Record
from wfexec.store.replay import Divergence, Replay, stored_program
from wfsl.model.paths import without_indices

_OWN_FAULTS = ("exit", "exception")  # the others may depend on the machine, or on limits that no print covers


@dataclass(frozen=True, slots=True)
class Result:
    order: int
    address: str
    print: Print
    reports: list[Reached | Finished | Faulted | Answered]  # all that a generator emitted comes first
    stamps: dict[str, str]  # of its code and of the files that its print does not cover
    is_setback: bool = False


@dataclass(slots=True)
class _Work:
    """Of one activation."""

    results: list[Result] = field(default_factory=list)
    setbacks: list[Result] = field(default_factory=list)
    emitted: list[Reached] = field(default_factory=list)
    inputs: object = None  # of the attempt that emitted first
    is_unchecked: bool = False  # its latest result may yet be withheld
    is_spoilt: bool = False

    def worth_keeping(self) -> list[Result]:
        if self.is_spoilt or not self.results:
            return []
        cure = self.results[-1]
        if self.emitted or cure.print.history or not isinstance(cure.reports[-1], Finished):
            return self.results
        # They hold only as long as the cure does. A mere retry needs none.
        overcome = (one for one in self.setbacks if one.print.key != cure.print.key)
        return [*self.results, *(replace(one, stamps=cure.stamps | one.stamps, is_setback=True) for one in overcome)]


class Results:
    def __init__(self, record: Record, still_exists: Callable[[str], bool]) -> None:
        """A result of a task that no longer exists is there for any task, so that renaming loses nothing."""
        self.run = record.id
        self.by_print: dict[tuple[str, str], list[Result]] = {}  # by task path and the print's key, in order
        self.by_address: dict[str, Result] = {}  # the first of each, by its address and by its path
        self._still_exists, self._printer = still_exists, Printer()
        self._works: dict[int | None, _Work] = {}
        self._launches: dict[int, Launch] = {}
        self._owners: dict[int, int | None] = {}  # by attempt
        self._questions: dict[int, Event] = {}
        with suppress(Divergence):  # what came before it still holds
            for step in Replay(record, stored_program(record), from_start=True).verified_steps():
                self._follow(*step)
        for results in self.by_print.values():
            results.sort(key=lambda result: result.order)

    def _follow(self, message: Input, events: list[Event], effects: list[Effect]) -> None:
        if isinstance(message, Finished) and message.key in self._launches:
            self._finish(self._launches.pop(message.key), message)
        elif isinstance(message, Faulted) and message.key in self._launches:
            self._fault(self._launches[message.key], message)
        elif isinstance(message, Reached) and message.key in self._launches:
            work = self._work(self._owners[message.key])
            work.inputs = self._launches[message.key].inputs if work.inputs is None else work.inputs
            work.is_spoilt |= message.state != "emitted"  # rules have heard of states that a reused result would skip
            work.emitted += [message] * any(event.kind == "emit" for event in events)
        for event in events:
            self._note(event, message)
        launches = (one for one in effects if isinstance(one, Launch))
        self._launches |= {one.key: one for one in launches if not (one.settles or one.is_stand_in)}

    def _note(self, event: Event, message: Input) -> None:
        if event.kind == "attempt":
            self._owners[event.data["key"]] = event.activation
            self._work(event.activation).is_unchecked = False
        elif event.kind == "question" and "fault" not in event.data:
            self._questions[event.data["question"]] = event
        elif event.kind == "answer" and isinstance(message, Answered) and event.data.get("action") == "supply":
            if asked := self._questions.pop(message.question, None):
                result = Result(message.question, asked.data["path"], print_of_question(asked.data), [message], {})
                self._work(event.activation).results.append(result)
        elif event.kind in ("fault", "lost") and (work := self._work(event.activation)).is_unchecked:
            withheld = work.results.pop()
            work.setbacks += [withheld] * (event.kind == "fault")
            work.is_unchecked = False
        elif (
            event.kind == "state"
            and event.phase == Phase.SUCCEEDED
            and (done := self._works.pop(event.activation, None))
        ):
            for result in done.worth_keeping():
                path = without_indices(result.address)
                self.by_print.setdefault((path * self._still_exists(path), result.print.key), []).append(result)
                self.by_address.setdefault(result.address, self.by_address.setdefault(path, result) and result)

    def _finish(self, launch: Launch, report: Finished) -> None:
        work = self._work(self._owners.pop(launch.key))
        work.is_spoilt |= launch.prepares or (work.inputs is not None and work.inputs != launch.inputs)
        work.results.append(self._result(launch, work.emitted, report))
        work.is_unchecked = True

    def _fault(self, launch: Launch, report: Faulted) -> None:
        if report.fault.kind in _OWN_FAULTS and not (report.fault.injected or launch.actor):
            self._work(self._owners[launch.key]).setbacks.append(self._result(launch, [], report))

    def _result(self, launch: Launch, emitted: list[Reached], report: Finished | Faulted) -> Result:
        covered = set(files_by_content(launch))
        stamps = {name: stamp for name, stamp in report.stamps.items() if name not in covered}
        found = self._printer.of_launch(launch, report.stamps)
        return Result(launch.key, launch.task, found, [*emitted, report], stamps)

    def _work(self, activation: int | None) -> _Work:
        return self._works.get(activation) or self._works.setdefault(activation, _Work())
