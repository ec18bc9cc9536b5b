"""The numbers that a run's tasks have put out, each with its round and its copy."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from sys import float_info
from typing import Any, NamedTuple

import wfexec

Copy = tuple[int, ...]  # the index in each `for each` on the way to a task
_INDEX = re.compile(r"\[(\d+)\]")


class Output(NamedTuple):
    task: str  # its whole path, so that the levels of a recursive workflow stay apart
    name: str


@dataclass(slots=True)
class Series:
    """One entry in each for every reading, in the order of time."""

    is_emitted: bool
    times: "array[float]" = field(default_factory=lambda: array("d"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    rounds: "array[int]" = field(default_factory=lambda: array("q"))  # or the numbers of emitted values; from 1
    owners: "array[int]" = field(default_factory=lambda: array("q"))  # places in `copies`
    copies: dict[Copy, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Turn:
    copy: Copy
    round: int
    has_emitted: bool = False


class Gleaner:
    """Picks the readings out of a run's events, which it must be shown in order."""

    def __init__(self) -> None:
        self._turns: dict[int | None, _Turn] = {}  # by activation. One that failed stays, as it may be tried again.
        self._rounds: dict[tuple[str, Copy], int] = {}
        self._emitted: dict[tuple[str, Copy], int] = {}

    def readings_in(self, events: "Iterable[wfexec.Event]") -> Iterator[tuple[Any, ...]]:
        for event in events:
            if event.task and event.kind in ("state", "emit"):
                turn = self._turns.get(event.activation) or self._begin(event.task, event)
                if event.kind == "emit":
                    key, turn.has_emitted = (event.task, turn.copy), True
                    self._emitted[key] = number = self._emitted.get(key, 0) + 1
                    yield from _numbers_in(event, turn.copy, number)
                elif event.phase in ("succeeded", "cancelled"):
                    del self._turns[event.activation]
                    if not turn.has_emitted:  # a generator ends with its last value again
                        yield from _numbers_in(event, turn.copy, turn.round)

    def _begin(self, task: str, event: "wfexec.Event") -> _Turn:
        copy = tuple(map(int, _INDEX.findall(event.data["path"]))) if "path" in event.data else ()
        self._rounds[task, copy] = round = self._rounds.get((task, copy), 0) + 1
        self._turns[event.activation] = turn = _Turn(copy, round)
        return turn


def file_readings(readings: Iterable[tuple[Any, ...]], known: dict[Output, Series]) -> None:
    for task, name, is_emitted, time, value, copy, round in readings:
        series = known.get(output := Output(task, name)) or known.setdefault(output, Series(is_emitted))
        series.times.append(time)
        series.values.append(value)
        series.rounds.append(round)
        series.owners.append(series.copies.setdefault(copy, len(series.copies)))


def _numbers_in(event: "wfexec.Event", copy: Copy, round: int) -> Iterator[tuple[Any, ...]]:
    for name, value in event.data.get("outputs", {}).items():
        if type(value) in (int, float, Decimal) and abs(value) <= float_info.max:
            yield event.task, name, event.kind == "emit", event.time, value, copy, round
