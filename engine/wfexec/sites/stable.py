"""Which of a site's workers takes a launch: the one that holds its pledge or its object, or else any that is idle."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

from wfexec.kernel.messages import IN_WORKER, Finished, Launch
from wfexec.operations.attempt import Report

_Worker = TypeVar("_Worker")
_MOST_HOMES = 64  # past so many, the object that has rested longest is dropped, and rebuilt if it is called again


class Stable(Generic[_Worker]):
    def __init__(self, make: Callable[[], _Worker]) -> None:
        self._make = make
        self.busy: dict[int, _Worker] = {}
        # A worker serves one folder, so that two folders' modules of the same name never meet.
        self._idle: dict[str, list[_Worker]] = {}
        self.holding: dict[int, _Worker] = {}  # by the attempt whose pledge each holds
        self._homes: dict[int, tuple[_Worker, str, int]] = {}  # by actor: with its folder and the calls it has served

    def __iter__(self) -> Iterator[_Worker]:
        yield from (*self.busy.values(), *self.holding.values(), *(home[0] for home in self._homes.values()))
        yield from (worker for idle in self._idle.values() for worker in idle)

    def has_object(self, launch: Launch) -> bool:
        return launch.actor in self._homes and self._homes[launch.actor][2] == launch.calls

    def take(self, launch: Launch) -> _Worker:
        idle = self._idle.setdefault(launch.here, [])
        if launch.settles in self.holding:
            idle.append(self.holding.pop(launch.settles))
        elif launch.actor in self._homes:
            idle.append(self._homes.pop(launch.actor)[0])
        self.busy[launch.key] = worker = idle.pop() if idle else self._make()
        if launch.actor and not (launch.calls or idle):
            with suppress(OSError):  # a new object keeps its worker, so the next stage should not wait for one to start
                idle.append(self._make())
        return worker

    def take_back(self, launch: Launch, report: Report) -> None:
        worker = self.busy.pop(launch.key)
        if report.pledge == IN_WORKER:
            self.holding[launch.settles or launch.key] = worker
        elif launch.actor and type(report) is Finished:
            self._homes[launch.actor] = worker, launch.here, launch.calls + 1
            if len(self._homes) > _MOST_HOMES:
                self.dismiss(next(iter(self._homes)))
        else:
            self._idle[launch.here].append(worker)

    def dismiss(self, actor: int) -> None:
        if home := self._homes.pop(actor, None):
            self._idle[home[1]].append(home[0])

    def strike_off(self, worker: _Worker) -> list[int]:
        """For one that has died. Gives the attempts whose pledges are lost with it."""
        lost = [key for key, holder in self.holding.items() if holder is worker]
        self.holding = {key: holder for key, holder in self.holding.items() if holder is not worker}
        self._homes = {actor: home for actor, home in self._homes.items() if home[0] is not worker}
        for idle in self._idle.values():
            idle[:] = [other for other in idle if other is not worker]
        return lost
