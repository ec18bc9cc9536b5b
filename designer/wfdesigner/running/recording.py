"""A run's events, kept small enough to hold millions, and its activations as bars in time."""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

import wfexec
from wfdesigner.running.loads import DEFAULT_SITE
from wfdesigner.running.readings import Output, Series
from wfexec import backstage

_MOST_LANES = 8
_PLACING = {"attempt": ("site",), "site": ("site", "is_up", "reason"), "reuse": ("run",)}
_ENDS_OF_ATTEMPTS = {"fault": "failed", "lost": "cancelled", "question": "succeeded", "attempt": "succeeded"}


class Line(NamedTuple):
    time: float
    kind: str
    task: str | None
    state: str | None
    phase: str | None
    activation: int | None
    note: str
    rule: tuple[Any, ...]  # its number and the branches taken; or its number, a gate's path, what it has and needs
    placing: tuple[Any, ...]  # an attempt's site; a site, whether it is up, and why not; or the run that is reused


def line_of(event: "wfexec.Event", narrator: "backstage.Narrator") -> tuple[Any, ...]:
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
    placing = tuple(data[name] for name in _PLACING[event.kind] if name in data) if event.kind in _PLACING else ()
    note = narrator.detail(event)[:300] if data and event.kind != "attempt" else ""
    note = _attempt(data) if event.kind == "attempt" else note
    return event.time, event.kind, event.task, event.state, event.phase, event.activation, note, rule, placing


def _attempt(data: dict[str, Any]) -> str:
    return f"number {data['key']}, on {data['site']}" + (f": {data['why']}" if "why" in data else "")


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
        self.attempts: dict[str, dict[str, list[Lane]]] = {}  # by task path and site
        self.outages: dict[str, list[tuple[float, float]]] = {}  # by site
        self.plans: list[wfexec.Event] = []  # and switches
        self.series: dict[Output, Series] = {}
        self._enabled: dict[int, float] = {}
        self._working: dict[int, tuple[Lane, int]] = {}
        self._attempting: dict[int, tuple[Lane, int, str]] = {}
        self._launched = Counter[tuple[str, str]]()  # by task path and site, without what was reused
        self._launched_elsewhere = 0

    @property
    def length(self) -> float:
        return float(self.lines[-1][0]) if self.lines else 0

    @property
    def is_spread(self) -> bool:
        """Whether any work has left the default site."""
        return self._launched_elsewhere > 0

    def __getitem__(self, index: int) -> Line:
        return Line(*self.lines[index])

    def rows(self) -> list[tuple[str, str, list[Lane]]]:
        """Each task with its activations; or, once work is spread, with each of its sites and the attempts there."""
        rows = []
        for task, lanes in self.lanes.items():
            sites = self.attempts.get(task, {}) if self.is_spread else {}
            placed = [(task, site, there) for site, there in sites.items() if self._launched[task, site]]
            rows += placed or [(task, "", lanes)]
        return rows

    def extend(self, lines: list[tuple[Any, ...]]) -> None:
        self.lines += lines
        for time, kind, task, _, phase, activation, _, _, placing in lines:
            if kind == "attempt" or activation in self._attempting:
                self._follow_attempt(time, kind, task, phase, activation, placing)
            elif kind in ("site", "resume"):
                self._follow_health(time, placing)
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
        found = _add_bar(self.lanes.setdefault(task, []), self._enabled.pop(activation, time), time)
        self._working[activation] = found
        return found

    def _follow_attempt(
        self, time: float, kind: str, task: str, phase: str | None, activation: int, placing: tuple[Any, ...]
    ) -> None:
        ending = phase if kind == "state" and phase != "executing" else _ENDS_OF_ATTEMPTS.get(kind)
        if ending and activation in self._attempting:
            lane, index, _ = self._attempting.pop(activation)
            lane.ended[index], lane.phases[index] = time, ending
        if kind == "attempt":
            own, at = self._working.get(activation, (None, 0))
            enabled = own.enabled[at] if own and own.started[at] == time else time
            lanes = self.attempts.setdefault(task, {}).setdefault(placing[0], [])
            self._attempting[activation] = *_add_bar(lanes, enabled, time), placing[0]
            self._count(task, placing[0], 1)
        elif kind == "reuse" and placing:
            self._count(task, self._attempting[activation][2], -1)

    def _count(self, task: str, site: str, change: int) -> None:
        self._launched[task, site] += change
        self._launched_elsewhere += change * (site != DEFAULT_SITE)

    def _follow_health(self, time: float, news: tuple[Any, ...]) -> None:
        """With no news, a new engine has begun, to which no site is down."""
        for site, outages in self.outages.items():
            if outages[-1][1] == inf and (not news or site == news[0]):
                outages[-1] = outages[-1][0], time
        if news and not news[1]:
            self.outages.setdefault(news[0], []).append((time, inf))


def _add_bar(lanes: list[Lane], enabled: float, time: float) -> tuple[Lane, int]:
    lane = next((lane for lane in lanes if lane.ended[-1] <= time), None)
    if lane is None and len(lanes) < _MOST_LANES:
        lanes.append(Lane())
    lane = lane or lanes[-1]
    lane.enabled.append(enabled)
    lane.started.append(time)
    lane.ended.append(inf)
    lane.phases.append("executing")
    return lane, len(lane.phases) - 1
