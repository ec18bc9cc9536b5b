"""Follows a run's events, and collects the files that have passed their checks and are sure to be among its results."""

import re
from collections import Counter
from collections.abc import Iterable

from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.messages import Event, Phase
from wfexec.store.stored_run import StoredRun
from wfexec.writing.foreseen_results import ForeseenResult, certain_results
from wfexec.writing.recorded_files import RecordedFiles
from wfexec.writing.result_files import files_in
from wfexec.writing.result_names import numbered
from wfsl.model.program import Program

_INDEX_OF_COPY = re.compile(r"\[(\d+)\]")


class EarlyResults:
    """The results of a run that has not succeeded yet. It begins with what the journal holds already."""

    def __init__(self, stored_run: StoredRun, program: Program) -> None:
        self._started = stored_run.started
        self._ledger = FileLedger(stored_run)
        self.files = RecordedFiles(self._ledger)
        self._certain: dict[str, list[ForeseenResult]] = {}  # by task path
        for result in certain_results(program, program.workflows[stored_run.workflow]):
            self._certain.setdefault(result.task, []).append(result)
        self._addresses: dict[int | None, str] = {}  # by activation, its path with the index of each copy
        # By address, so that the results of a task which a remedy runs again replace its earlier ones.
        self._found: dict[str, dict[str, str]] = {}
        if self._certain:
            self.add(stored_run.events(kinds=["state", "files", "kept"]))

    def add(self, events: Iterable[Event]) -> bool:
        """Takes note of events, and tells whether they bring a new result."""
        has_news = False
        for event in events:
            if event.kind in ("files", "kept") and "outputs" in event.data:
                made = {"outputs": event.data["outputs"], "path": event.data.get("path", "")}
                self._ledger.add(Event(event.time, "files", data=made))
            elif event.kind == "state" and event.task in self._certain:
                address = self._addresses.setdefault(event.activation, event.data.get("path", event.task))
                if event.phase == Phase.SUCCEEDED:
                    self._found[address] = self._results_in(event, address)
                    self.files.checked_at |= dict.fromkeys(self._found[address], self._started + event.time)
                    has_news = True
        return has_news

    def wanted_names(self) -> dict[str, str]:
        """Returns each result's name by its source. Those that want the same name wait for the end of the run."""
        names = {source: name for results in self._found.values() for source, name in results.items()}
        counts = Counter(name.casefold() for name in names.values())
        sealed = (source for source in names if self.files.digest_of(source))
        return {source: names[source] for source in sealed if counts[names[source].casefold()] == 1}

    def _results_in(self, success: Event, address: str) -> dict[str, str]:
        outputs = success.data.get("outputs", {})
        indices = _INDEX_OF_COPY.findall(address)
        found = {}
        for result in self._certain[success.task or ""]:
            paths = files_in({result.output: outputs.get(result.output)}, {result.output: result.type}, self.files)
            # A file outside the store may yet be rewritten by a later task.
            for path in filter(self.files.path_in_store, paths):
                name = self.files.given_name(path)
                if name != result.fixed_name or not indices:
                    found[path] = name
                elif len(indices) == 1 and not result.may_lose_copies:
                    found[path] = numbered(name, int(indices[0]) + 1)
        return found
