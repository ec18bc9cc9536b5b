"""Reads from a run's journal what it was given, which files and code it used, and what each task did."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from wfexec.dependencies.named_in_source import is_script
from wfexec.dependencies.targets import FileTarget
from wfexec.history.run import Run
from wfexec.integrity.ledger import FileLedger, Used
from wfexec.kernel.messages import Event, Phase
from wfexec.store.stored_run import StoredRun
from wfexec.writing.recorded_files import RecordedFiles
from wfexec.writing.result_tree import result_tree
from wfsl.problems import short_path
from wfsl.values import Value, Values, plain, with_paths_replaced


@dataclass(slots=True)
class Work:
    """One activation or copy of a task. Its times are seconds into the run."""

    task: str
    title: str  # the task's path, with the name of each copy's item
    enabled: float
    started: float | None = None
    ended: float | None = None
    phase: str = Phase.QUEUED
    is_reused: bool = False
    peak_memory: int = 0
    outputs: Values = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TaskTotals:
    count: int = 0
    succeeded: int = 0
    failed: int = 0
    reused: int = 0
    seconds: float = 0.0  # for which those that were not reused have executed, together


class RunFacts:
    def __init__(self, stored_run: StoredRun) -> None:
        self.run = Run(stored_run)
        self.status = self.run.status()
        self.interpreter = stored_run.options().interpreter  # as `--python` gave it
        self.tree = result_tree(stored_run)
        self.ledger = FileLedger.of(stored_run)
        self.inputs: Values = self.run.inputs
        self.software: dict[str, set[str]] = {}  # the versions of each interpreter and package that a step has used
        self.seconds = 0.0  # until its latest event
        self._files = RecordedFiles(self.ledger)
        self._work: dict[int | None, Work] = {}
        for event in stored_run.events(kinds=["begin", "state", "reuse", "usage", "pause", "end"]):
            self._add(event)
        self.work_by_task: dict[str, list[Work]] = {}
        for work in self._work.values():
            self.work_by_task.setdefault(work.task, []).append(work)

    def totals_of(self, task: str) -> TaskTotals:
        works = self.work_by_task.get(task, [])
        return TaskTotals(
            count=len(works),
            succeeded=sum(work.phase == Phase.SUCCEEDED for work in works),
            failed=sum(work.phase == Phase.FAILED for work in works),
            reused=sum(work.is_reused for work in works),
            seconds=sum(self.seconds_of(work) for work in works if not work.is_reused),
        )

    def seconds_of(self, work: Work) -> float:
        if work.started is None:
            return 0.0
        return (self.seconds if work.ended is None else work.ended) - work.started

    def files_read(self) -> dict[str, str]:
        """Returns the digest of each file and folder of data that the run was given or has read, by its key."""
        used = {key: digest for key, digest in self._used() if isinstance(key, str) and not _is_code(key)}
        return used | (self.ledger.inputs or {})

    def code_used(self) -> dict[Used, str]:
        """Returns the digest of each script, program and part of a Python module that the run has used."""
        given = self.ledger.inputs or {}
        return {used: digest for used, digest in self._used() if _is_code(used) and used not in given}

    def readable(self, value: Value) -> Value:
        """Returns a value with a short name in place of each path, since the store's paths differ in every run."""
        return with_paths_replaced(plain(value), self._name_of)

    def by_content(self, value: Value) -> str:
        """Returns a text that is equal for equal values, in which a file counts by its name and its content."""
        inputs = self.ledger.inputs or {}

        def identity(path: str) -> str:
            used = self.ledger.used.get(path)
            digest = self._files.digest_of(path) or inputs.get(path) or (used.digest if used else "")
            return f"{self._name_of(path)} {digest}"

        return repr(with_paths_replaced(plain(value), identity))

    def _name_of(self, path: str) -> str:
        if self._files.path_in_store(path):
            return self._files.given_name(path)
        is_a_file = path in self.ledger.used or path in self.ledger.outputs or path in (self.ledger.inputs or ())
        return short_path(Path(path)) if is_a_file else path

    def _used(self) -> Iterator[tuple[Used, str]]:
        for used, version in self.ledger.used.items():
            if used not in self.ledger.written and used not in self.ledger.tables:
                yield used, version.digest

    def _add(self, event: Event) -> None:
        self.seconds = event.time
        if event.kind == "begin":
            self.inputs = event.data["inputs"]
        elif event.kind == "usage":
            for name, version in event.data["software"].items():
                self.software.setdefault(name, set()).add(version)
            if work := self._work.get(event.activation):
                work.peak_memory = max(work.peak_memory, event.data["peak_memory"] or 0)
        elif event.kind == "state":
            self._add_state(event)
        elif event.kind == "reuse" and (work := self._work.get(event.activation)):
            work.is_reused = "run" in event.data

    def _add_state(self, event: Event) -> None:
        data = event.data
        task = event.task or ""
        title = data.get("title") or data.get("path") or task
        work = self._work.setdefault(event.activation, Work(task, title, event.time))
        work.phase = event.phase or work.phase
        if work.phase == Phase.EXECUTING and work.started is None:
            work.started = event.time
        work.ended = event.time if work.phase in Phase.FINAL else None
        work.outputs = data.get("outputs", {})


def _is_code(used: Used) -> bool:
    if not isinstance(used, str):
        return True
    path = FileTarget.from_key(used).path
    return Path(path).is_file() and (is_script(path) or _is_installed_program(path))


def _is_installed_program(path: str) -> bool:
    # On some disks every file may be executed, so the permission alone says little.
    return Path(path).parent.name in ("bin", "sbin", "Scripts") and os.access(path, os.X_OK)
