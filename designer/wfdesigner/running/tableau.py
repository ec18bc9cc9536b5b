"""How a run stood after some of its events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import wfexec
from wfdesigner.running.loads import Loads
from wfexec import backstage
from wfsl.diagram.graph import Origin
from wfsl.diagram.progress import Progress
from wfsl.model.structures import CANCELLED


class Tableau:
    def __init__(self) -> None:
        self.progress: dict[str, Progress] = {}  # by task path
        self.states: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # by path: in each state and phase
        # By the path of the compound task around them, and then by its activation.
        self.gates: dict[str, dict[int | None, dict[Origin, tuple[int, int]]]] = defaultdict(dict)
        self.loads = Loads()
        self._tally = backstage.Tally()
        self._where: dict[int, tuple[str, str]] = {}

    def add(self, lines: Iterable[tuple[Any, ...]]) -> None:
        events = []
        for time, kind, task, state, phase, activation, _, rule, placing in lines:
            self.loads.add(time, kind, task, phase, activation, placing)
            if kind == "gate":
                self.gates[task or ""].setdefault(activation, {})[Origin(*rule[:2])] = rule[2:]
            elif phase:
                events.append(wfexec.Event(time, kind, task, state, phase, activation))
                if kind == "state":
                    self._move(task, activation, state, phase)
                elif kind == "again":  # it leaves the state in which it had ended
                    self.states[task][state, "cancelled" if state == CANCELLED else "failed"] -= 1
        self._tally.add(events)
        for path in {event.task for event in events if event.task}:
            if now := self._tally.phase(path):
                self.progress[path] = Progress.of(now, self._tally.phases[path])

    def half_open(self, around: str) -> dict[Origin, tuple[int, int]]:
        """Where several instances hold tokens at a gate, the latest speaks for all."""
        return {gate: held for gates in self.gates[around].values() for gate, held in gates.items() if held[0]}

    def _move(self, task: str, activation: int, state: str, phase: str) -> None:
        counts = self.states[task]
        if before := self._where.pop(activation, None):
            counts[before] -= 1
        counts[state, phase] += 1
        if phase in ("queued", "executing"):
            self._where[activation] = state, phase
        elif phase != "failed" and task in self.gates:
            self.gates[task].pop(activation, None)
