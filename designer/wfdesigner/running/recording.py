"""A run's events, kept small enough to hold millions, and its activations as bars in time."""

from array import array
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

import wfexec

_MOST_LANES = 8


class Line(NamedTuple):
    time: float
    kind: str
    task: str | None
    state: str | None
    phase: str | None
    activation: int | None
    note: str
    rule: tuple[Any, ...]  # its number and the branches taken; or its number, a gate's path, what it has and needs


def line_of(event: "wfexec.Event", narrator: "wfexec.Narrator") -> tuple[Any, ...]:
    """A plain tuple, because the garbage collector stops looking at those."""
    data = event.data
    rule: tuple[Any, ...] = ()
    if event.kind in ("rule", "gate"):
        rule = (
            data["rule"],
            tuple(data["path" if event.kind == "gate" else "branches"]),
            data.get("has"),
            data.get("needs"),
        )
    note = narrator.detail(event)[:300] if data and event.kind != "attempt" else f"number {data['key']}" if data else ""
    return event.time, event.kind, event.task, event.state, event.phase, event.activation, note, rule


@dataclass(slots=True)
class Lane:
    """Activations of one task, in the order of their starts. They overlap only in a task's last lane."""

    enabled: "array[float]" = field(default_factory=lambda: array("d"))
    started: "array[float]" = field(default_factory=lambda: array("d"))
    ended: "array[float]" = field(default_factory=lambda: array("d"))
    phases: list[str] = field(default_factory=list)


class Recording:
    def __init__(self) -> None:
        self.lines: list[tuple[Any, ...]] = []
        self.lanes: dict[str, list[Lane]] = {}  # by task path, in the order of first mention
        self._enabled: dict[int, float] = {}
        self._working: dict[int, tuple[Lane, int]] = {}

    @property
    def length(self) -> float:
        return float(self.lines[-1][0]) if self.lines else 0

    def __getitem__(self, index: int) -> Line:
        return Line(*self.lines[index])

    def extend(self, lines: list[tuple[Any, ...]]) -> None:
        self.lines += lines
        for time, kind, task, _, phase, activation, _, _ in lines:
            if kind == "lost" and activation in self._working:  # the attempt that takes its place gets a bar of its own
                lane, index = self._working[activation]
                lane.ended[index], lane.phases[index] = time, "cancelled"
                self._start(task, activation, time)
            if kind not in ("state", "again"):
                continue
            if phase == "queued":
                self._enabled[activation] = time
                self.lanes.setdefault(task, [])
                continue
            lane, index = self._working.get(activation) or self._start(task, activation, time)
            if phase != "executing":
                lane.ended[index], lane.phases[index] = time, phase
                del self._working[activation]

    def _start(self, task: str, activation: int, time: float) -> tuple[Lane, int]:
        lanes = self.lanes.setdefault(task, [])
        lane = next((lane for lane in lanes if lane.ended[-1] <= time), None)
        if lane is None and len(lanes) < _MOST_LANES:
            lanes.append(Lane())
        lane = lane or lanes[-1]
        lane.enabled.append(self._enabled.pop(activation, time))
        lane.started.append(time)
        lane.ended.append(inf)
        lane.phases.append("executing")
        self._working[activation] = found = lane, len(lane.phases) - 1
        return found
