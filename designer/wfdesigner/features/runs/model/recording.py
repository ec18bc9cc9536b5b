"""Keeps a run's events compactly enough to hold millions, and its activations as bars for the timeline."""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

import wfexec
from wfdesigner.document.site_list import DEFAULT_SITE
from wfdesigner.features.runs.model.output_readings import NumericOutput, OutputSeries
from wfexec import internal_api

_MOST_LANES = 8
_MOST_COPIES_IN_ROWS = 12  # a task with more copies has one row of the timeline for all of them
_SITE_FIELDS = {"attempt": ("site",), "site": ("site", "is_up", "reason"), "reuse": ("run",), "waits": ("run",)}
_ENDS_OF_ATTEMPTS = {"fault": "failed", "lost": "cancelled", "question": "succeeded", "attempt": "succeeded"}


class EventLine(NamedTuple):
    time: float
    kind: str
    task: str | None
    state: str | None
    phase: str | None
    activation: int | None
    note: str
    rule: tuple[Any, ...]  # its number and the branches taken; or its number, a gate's path, what it has and needs
    site_data: tuple[Any, ...]  # an attempt's site; a site, whether it is up, and why not; or a run reused or awaited
    title: str  # a copy's path with the name of its item, in the first line about that copy


def event_line(event: "wfexec.Event", formatter: "internal_api.EventFormatter") -> tuple[Any, ...]:
    """Returns an event's `EventLine` as a plain tuple, because the garbage collector stops looking at those."""
    data = event.data
    rule: tuple[Any, ...] = ()
    if event.kind in ("rule", "gate"):
        rule = (
            data["rule"],
            tuple(data["path" if event.kind == "gate" else "branches"]),
            data.get("has"),
            data.get("needs"),
        )
    site_data = (
        tuple(data[name] for name in _SITE_FIELDS[event.kind] if name in data) if event.kind in _SITE_FIELDS else ()
    )
    note = formatter.detail(event)[:300] if data and event.kind != "attempt" else ""
    note = _format_attempt(data) if event.kind == "attempt" else note
    title = data.get("title", data.get("path", "")) if event.kind in ("state", "whole") else ""
    return event.time, event.kind, event.task, event.state, event.phase, event.activation, note, rule, site_data, title


def _format_attempt(data: dict[str, Any]) -> str:
    return f"number {data['key']}, on {data['site']}" + (f": {data['why']}" if "why" in data else "")


@dataclass(slots=True)
class TimelineLane:
    """Holds activations of one task, in the order of their starts. They overlap only in a task's last lane."""

    enabled: "array[float]" = field(default_factory=lambda: array("d"))
    started: "array[float]" = field(default_factory=lambda: array("d"))
    ended: "array[float]" = field(default_factory=lambda: array("d"))
    phases: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # each is empty unless the bar is that of a copy


class Recording:
    def __init__(self) -> None:
        self.lines: list[tuple[Any, ...]] = []
        self.lanes: dict[str, list[TimelineLane]] = {}  # by task path, in the order of first mention
        self.attempts: dict[str, dict[str, list[TimelineLane]]] = {}  # by task path and site
        self.outages: dict[str, list[tuple[float, float]]] = {}  # by site
        self.plans: list[wfexec.Event] = []  # and switches
        self.series: dict[NumericOutput, OutputSeries] = {}
        self.titles: dict[int | None, str] = {}  # of the copies, by activation
        self.failed_copies: dict[str, str] = {}  # by task path, the title of the copy that failed last
        self.awaited_runs: dict[int | None, tuple[str, str]] = {}  # by activation, its title and the run's id
        self._copy_counts = Counter[str]()  # by task path
        self._enabled: dict[int, float] = {}
        self._working: dict[int, tuple[TimelineLane, int]] = {}
        self._attempting: dict[int, tuple[TimelineLane, int, str]] = {}
        self._launched = Counter[tuple[str, str]]()  # by task path and site, without what was reused
        self._launched_elsewhere = 0

    @property
    def length(self) -> float:
        return float(self.lines[-1][0]) if self.lines else 0

    @property
    def is_spread(self) -> bool:
        """Tells whether any work has left the default site."""
        return self._launched_elsewhere > 0

    def __getitem__(self, index: int) -> EventLine:
        return EventLine(*self.lines[index])

    def rows(self) -> list[tuple[str, str, list[TimelineLane]]]:
        """Returns a timeline row for each task, or for each of its copies if they are few.

        Once work is spread, there is one for each of the task's sites instead.
        """
        rows = []
        for task, lanes in self.lanes.items():
            sites = self.attempts.get(task, {}) if self.is_spread else {}
            placed = [(task, site, there) for site, there in sites.items() if self._launched[task, site]]
            has_few_copies = 0 < self._copy_counts[task] <= _MOST_COPIES_IN_ROWS
            rows += placed or (_rows_of_copies(task, lanes) if has_few_copies else []) or [(task, "", lanes)]
        return rows

    def extend(self, lines: list[tuple[Any, ...]]) -> None:
        self.lines += lines
        for time, kind, task, _, phase, activation, _, _, site_data, title in lines:
            if title and activation not in self.titles:
                self.titles[activation] = title
                self._copy_counts[task] += kind == "state"
            if kind == "state" and phase == "failed" and activation in self.titles:
                self.failed_copies[task] = self.titles[activation]
            if kind == "waits" or self.awaited_runs:
                self._record_wait(kind, task, activation, site_data)
            if kind == "attempt" or activation in self._attempting:
                self._record_attempt(time, kind, task, phase, activation, site_data)
            elif kind in ("site", "resume"):
                self._record_health(time, site_data)
            if kind == "lost" and activation in self._working:  # the attempt that takes its place gets a bar of its own
                lane, index = self._working[activation]
                lane.ended[index] = time
                lane.phases[index] = "cancelled"
                self._start(task, activation, time)
            if kind == "interrupted" and activation in self._working:  # it gets another bar when it goes on
                lane, index = self._working.pop(activation)
                lane.ended[index] = time
            if kind not in ("state", "again", "interrupted", "interruption ended"):
                continue
            if phase == "queued":
                self._enabled[activation] = time
                self.lanes.setdefault(task, [])
                continue
            lane, index = self._working.get(activation) or self._start(task, activation, time)
            if phase != "executing":
                lane.ended[index] = time
                lane.phases[index] = phase
                del self._working[activation]

    def _start(self, task: str, activation: int, time: float) -> tuple[TimelineLane, int]:
        enabled = self._enabled.pop(activation, time)
        found = _add_bar(self.lanes.setdefault(task, []), enabled, time, self.titles.get(activation, ""))
        self._working[activation] = found
        return found

    def _record_attempt(
        self, time: float, kind: str, task: str, phase: str | None, activation: int, site_data: tuple[Any, ...]
    ) -> None:
        ending = phase if kind == "state" and phase != "executing" else _ENDS_OF_ATTEMPTS.get(kind)
        if ending and activation in self._attempting:
            lane, index, _ = self._attempting.pop(activation)
            lane.ended[index] = time
            lane.phases[index] = ending
        if kind == "attempt":
            own, at = self._working.get(activation, (None, 0))
            enabled = own.enabled[at] if own and own.started[at] == time else time
            lanes = self.attempts.setdefault(task, {}).setdefault(site_data[0], [])
            self._attempting[activation] = (
                *_add_bar(lanes, enabled, time, self.titles.get(activation, "")),
                site_data[0],
            )
            self._count(task, site_data[0], 1)
        elif kind == "reuse" and site_data:
            self._count(task, self._attempting[activation][2], -1)

    def _record_wait(self, kind: str, task: str, activation: int, site_data: tuple[Any, ...]) -> None:
        if kind == "waits" and site_data[0]:
            self.awaited_runs[activation] = self.titles.get(activation, task), site_data[0]
        elif kind in ("waits", "state", "lost", "fault"):
            self.awaited_runs.pop(activation, None)

    def _count(self, task: str, site: str, change: int) -> None:
        self._launched[task, site] += change
        self._launched_elsewhere += 0 if site == DEFAULT_SITE else change

    def _record_health(self, time: float, site_data: tuple[Any, ...]) -> None:
        """Records that a site went up or down.

        Without `site_data`, a new engine has begun, to which no site is down.
        """
        for site, outages in self.outages.items():
            if outages[-1][1] == inf and (not site_data or site == site_data[0]):
                outages[-1] = outages[-1][0], time
        if site_data and not site_data[1]:
            self.outages.setdefault(site_data[0], []).append((time, inf))


def _rows_of_copies(task: str, lanes: list[TimelineLane]) -> list[tuple[str, str, list[TimelineLane]]]:
    """Sorts the bars of a task's lanes into a row for each copy, in the order in which the copies started."""
    bars = [(lane, index) for lane in lanes for index in range(len(lane.phases))]
    copies: dict[str, list[TimelineLane]] = {}
    for lane, index in sorted(bars, key=lambda bar: bar[0].started[bar[1]]):
        title = lane.titles[index] or task
        own, at = _add_bar(copies.setdefault(title, []), lane.enabled[index], lane.started[index], title)
        own.ended[at] = lane.ended[index]
        own.phases[at] = lane.phases[index]
    return [(title, "", own_lanes) for title, own_lanes in copies.items()]


def _add_bar(lanes: list[TimelineLane], enabled: float, time: float, title: str) -> tuple[TimelineLane, int]:
    lane = next((lane for lane in lanes if lane.ended[-1] <= time), None)
    if lane is None and len(lanes) < _MOST_LANES:
        lanes.append(TimelineLane())
    lane = lane or lanes[-1]
    lane.enabled.append(enabled)
    lane.started.append(time)
    lane.ended.append(inf)
    lane.phases.append("executing")
    lane.titles.append(title)
    return lane, len(lane.phases) - 1
