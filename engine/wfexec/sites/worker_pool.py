"""Chooses the worker for a launch: the one that holds its pending transaction or its object, or else an idle one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import IN_WORKER, Finished
from wfexec.operations.attempt_report import Report

_Worker = TypeVar("_Worker")
_MOST_OBJECTS = 64  # beyond this, the least recently used object is dropped, and rebuilt if it is called again


class WorkerPool(Generic[_Worker]):
    def __init__(self, make: Callable[[], _Worker]) -> None:
        self._make = make
        self.busy: dict[int, _Worker] = {}
        # A worker serves one folder, so that two folders' modules of the same name never meet.
        self._idle: dict[str, list[_Worker]] = {}
        self.holding: dict[int, _Worker] = {}  # by the attempt whose pending transaction each holds
        # By stateful object: its worker, the workflow's folder, and the number of calls that it has served.
        self._objects: dict[int, tuple[_Worker, str, int]] = {}

    def __iter__(self) -> Iterator[_Worker]:
        yield from (*self.busy.values(), *self.holding.values(), *(entry[0] for entry in self._objects.values()))
        yield from (worker for idle in self._idle.values() for worker in idle)

    def has_object(self, launch: Launch) -> bool:
        return launch.actor in self._objects and self._objects[launch.actor][2] == launch.calls

    def acquire(self, launch: Launch) -> _Worker:
        idle = self._idle.setdefault(launch.here, [])
        if launch.settles in self.holding:
            idle.append(self.holding.pop(launch.settles))
        elif launch.actor in self._objects:
            idle.append(self._objects.pop(launch.actor)[0])
        self.busy[launch.key] = worker = idle.pop() if idle else self._make()
        if launch.actor and not (launch.calls or idle):
            with suppress(OSError):  # a new object keeps its worker, so start a spare one for the next task
                idle.append(self._make())
        return worker

    def release(self, launch: Launch, report: Report) -> None:
        worker = self.busy.pop(launch.key)
        if report.transaction_name == IN_WORKER:
            self.holding[launch.settles or launch.key] = worker
        elif launch.actor and type(report) is Finished:
            self._objects[launch.actor] = worker, launch.here, launch.calls + 1
            if len(self._objects) > _MOST_OBJECTS:
                self.dismiss(next(iter(self._objects)))
        else:
            self._idle[launch.here].append(worker)

    def dismiss(self, actor: int) -> None:
        if entry := self._objects.pop(actor, None):
            self._idle[entry[1]].append(entry[0])

    def remove_dead(self, worker: _Worker) -> list[int]:
        """Removes a dead worker, and returns the attempts whose pending transactions are lost with it."""
        lost = [key for key, holder in self.holding.items() if holder is worker]
        self.holding = {key: holder for key, holder in self.holding.items() if holder is not worker}
        self._objects = {actor: entry for actor, entry in self._objects.items() if entry[0] is not worker}
        for idle in self._idle.values():
            idle[:] = [other for other in idle if other is not worker]
        return lost
