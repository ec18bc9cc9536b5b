"""Stands between the kernel and the sites, and answers a launch or a question with an earlier run's result.

The kernel takes that as it would any other, so today's checks and rules apply to it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from wfexec.kernel.messages import (
    Answered,
    Effect,
    Event,
    Fault,
    Faulted,
    Finished,
    Halt,
    Input,
    Launch,
    Proceed,
    Reached,
)
from wfexec.operations.stamps import CODE, UNKNOWN, Stamper, made_files
from wfexec.refusal import Refusal
from wfexec.reuse.prints import Print, Printer, files_by_content, print_of_question
from wfexec.reuse.results import Result, Results
from wfexec.store.record import Record
from wfexec.task_paths import require_task
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.values import Values, paths_in

_UNTRACKED = {"sql": "database", "http": "service"}


class Reuser:
    def __init__(self, record: Record, program: Program, earlier: list[Record]) -> None:
        """`earlier` has the latest first. Each is read only if those before it lack something."""
        self._record, self._program, self._earlier = record, program, earlier
        self._results = cache(lambda index: Results(earlier[index], cache(self._exists)))
        self._stamper, self._printer = Stamper(), Printer()
        # The nth request with a print takes the nth result with it, since a loop may ask the same and get another.
        self._asked = Counter(
            (without_indices(one.data["path"]), one.data["print"]) for one in record.events(kinds=["reuse"])
        )
        self._cautioned: set[str] = set()
        self._orphans: Counter[str] = Counter()
        self._playing: dict[int, Iterator[Input]] = {}  # generators, by attempt

    def intercept(self, events: list[Event], effects: list[Effect]) -> tuple[list[Effect], list[Event], list[Input]]:
        """Gives the effects that are left to the sites, a note on each request, and the inputs in place of the rest."""
        left, notes, inputs = list[Effect](), list[Event](), list[Input]()
        attempts = {event.data["key"]: event for event in events if event.kind == "attempt"}
        for effect in effects:
            if isinstance(effect, Launch) and not (effect.settles or effect.is_stand_in):
                result, data = self._for_launch(effect)
                notes.append(replace(attempts[effect.key], kind="reuse", data=data))
                if result:
                    self._playing[effect.key] = _played(result, effect.key, data["run"])
                    notes += self._cautions(effect, attempts[effect.key].time)
            if not isinstance(effect, Launch | Proceed | Halt) or effect.key not in self._playing:
                left.append(effect)
                continue
            stopped = Faulted(effect.key, Fault("lost", "it was stopped"))
            inputs.append(stopped if isinstance(effect, Halt) else next(self._playing[effect.key]))
            if isinstance(inputs[-1], Finished | Faulted):
                del self._playing[effect.key]
        for event in (event for event in events if event.kind == "question" and "fault" not in event.data):
            result, data = self._for_question(event.data)
            notes.append(replace(event, kind="reuse", phase=None, data=data))
            if result and isinstance(answer := result.reports[0], Answered):
                inputs.append(replace(answer, question=event.data["question"], at=None))
        return left, notes, inputs

    def _for_launch(self, launch: Launch) -> tuple[Result | None, Values]:
        stamps = {path: self._stamper.of(path) for path in files_by_content(launch)}
        found = self._printer.of_launch(launch, stamps)
        if launch.prepares:
            return _refused(launch.task, found, "it commits together with other tasks")
        if UNKNOWN in stamps.values():
            return _refused(
                launch.task, found, "a file or folder among its inputs cannot be read, or is too large to compare"
            )
        if launch.emitted:
            return _refused(launch.task, found, "it has emitted values already")
        return self._find(launch.task, found, launch)

    def _cautions(self, launch: Launch, time: float) -> Iterator[Event]:
        if (source := _UNTRACKED.get(launch.kind)) and (task := without_indices(launch.task)) not in self._cautioned:
            self._cautioned.add(task)
            message = f"`{task}` was taken over without asking its {source}, which may have changed since"
            yield Event(time, "warning", data={"message": message})

    def _for_question(self, data: Values) -> tuple[Result | None, Values]:
        found, store = print_of_question(data), str(self._record.database.runs_folder)
        if any(not path.startswith(store) and Path(path).exists() for path in paths_in(data["inputs"])):
            return _refused(data["path"], found, "it asks about a file that may have changed")
        return self._find(data["path"], found, None)

    def _find(self, address: str, found: Print, launch: Launch | None) -> tuple[Result | None, Values]:
        path, key, objection = without_indices(address), found.key, None
        turn = self._asked[path, key]
        self._asked[path, key] += 1
        for results in map(self._results, range(len(self._earlier))):
            own, orphans = results.by_print.get((path, key)), results.by_print.get(("", key), [])
            for result in own[turn : turn + 1] if own else orphans[self._orphans[key] :][:1]:
                if (why := self._outdated(result, launch)) is None:
                    self._orphans[key] += not own
                    files = [
                        path
                        for report in result.reports
                        for path in paths_in(getattr(report, "outputs", None) or getattr(report, "values", None))
                    ]
                    note: Values = {"path": address, "print": key, "run": results.run, "files": files}
                    return result, note | ({"setback": True} if result.is_setback else {})
                objection = objection or why
            objection = objection or _novelty(results, address, found)  # so the latest run that knows the task explains
        lacking = "it has no earlier result" if self._earlier else "there is no earlier run"
        return _refused(address, found, objection or lacking)

    def _outdated(self, result: Result, launch: Launch | None) -> str | None:
        report = result.reports[-1]
        made = set(made_files(launch, report.outputs)) if launch and isinstance(report, Finished) else set()
        for name, stamp in result.stamps.items():
            if name == CODE:
                if stamp == UNKNOWN:
                    return "its code could not be read for comparison"
                if launch and stamp != self._stamper.of_code(launch):
                    return "its code has changed"
            elif stamp == UNKNOWN or stamp != self._stamper.of(name):
                if name in made:
                    return f"its output {Path(name).name} has been changed or removed"
                return (
                    f"the file {Path(name).name}{', or a module that it imports,' * name.endswith('.py')} has changed"
                )
        emitted = (
            path
            for one in result.reports[:-1]
            if launch and isinstance(one, Reached)
            for path in made_files(launch, one.outputs)
        )
        if not all(Path(path).exists() for path in emitted):
            return "a file that it emitted has been removed"
        return "its code is not on record" if launch and launch.kind == "python" and CODE not in result.stamps else None

    def _exists(self, path: str) -> bool:
        try:
            require_task(self._program, self._record.workflow, path)
        except Refusal:
            return False
        return True


def _novelty(results: Results, address: str, found: Print) -> str | None:
    old = results.by_address.get(address) or results.by_address.get(without_indices(address))
    return (found.difference_from(old.print) or "it is asked for more often than before") if old else None


def _refused(address: str, found: Print, why: str) -> tuple[None, Values]:
    return None, {"path": address, "print": found.key, "why": why}


def _played(result: Result, key: int, run: str) -> Iterator[Input]:
    for report in result.reports:
        if isinstance(report, Finished):
            yield replace(report, key=key, pledge=None, warnings=[], is_reused=True)
        elif isinstance(report, Faulted):
            message = f"{report.fault.message} (taken over from run {run}; without reuse it is tried afresh)"
            yield Faulted(key, replace(report.fault, message=message), stamps=report.stamps)
        elif isinstance(report, Reached):
            yield replace(report, key=key)
