"""Holds the state of a run's tasks, gates and sites after some of its events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import wfexec
from wfdesigner.features.runs.model.site_loads import SiteLoads
from wfexec import internal_api
from wfsl.diagram.graph import RulePart
from wfsl.diagram.progress import TaskProgress
from wfsl.model.structures import CANCELLED


class RunSnapshot:
    def __init__(self) -> None:
        self.progress: dict[str, TaskProgress] = {}  # by task path
        self.states: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # by path: in each state and phase
        # By the path of the compound task around them, and then by its activation.
        self.gates: dict[str, dict[int | None, dict[RulePart, tuple[int, int]]]] = defaultdict(dict)
        self.loads = SiteLoads()
        self._counts = internal_api.TaskCounts()
        self._live_states: dict[int, tuple[str, str]] = {}

    def add(self, lines: Iterable[tuple[Any, ...]]) -> None:
        events = []
        for time, kind, task, state, phase, activation, _, rule, site_data, _ in lines:
            self.loads.add(time, kind, task, phase, activation, site_data)
            if kind == "gate":
                self.gates[task or ""].setdefault(activation, {})[RulePart(*rule[:2])] = rule[2:]
            elif phase:
                events.append(wfexec.Event(time, kind, task, state, phase, activation))
                if kind == "state":
                    self._move(task, activation, state, phase)
                elif kind == "again":  # it leaves the state in which it had ended
                    self.states[task][state, "cancelled" if state == CANCELLED else "failed"] -= 1
        self._counts.add(events)
        for path in {event.task for event in events if event.task}:
            if now := self._counts.phase(path):
                self.progress[path] = TaskProgress.of(now, self._counts.phases[path])

    def half_open(self, around: str) -> dict[RulePart, tuple[int, int]]:
        """Returns the tokens that each gate has and needs. Where several instances hold some, the latest counts."""
        return {gate: held for gates in self.gates[around].values() for gate, held in gates.items() if held[0]}

    def _move(self, task: str, activation: int, state: str, phase: str) -> None:
        counts = self.states[task]
        if before := self._live_states.pop(activation, None):
            counts[before] -= 1
        counts[state, phase] += 1
        if phase in ("queued", "executing"):
            self._live_states[activation] = state, phase
        elif phase != "failed" and task in self.gates:
            self.gates[task].pop(activation, None)
