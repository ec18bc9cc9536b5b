"""Lays a run over a sheet. The run's rules are those of the text that ran, so they are matched by what they draw."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from wfdesigner.document.draft import Draft
from wfdesigner.document.sheet import Sheet, diagram_at
from wfdesigner.running.loads import Whereabouts
from wfdesigner.running.recording import Line, Recording
from wfdesigner.running.tableau import Tableau
from wfsl import Program
from wfsl.diagram.graph import Arrow, ArrowKey, Diagram, Origin
from wfsl.diagram.progress import Progress

_LATEST_LINES = 200


class Overlay:
    def __init__(self, sheet: Sheet, ran: Program) -> None:
        self.sheet, self._ran = sheet, Draft(ran)
        self._around = "/".join(sheet.place.tasks)
        self._prefix = f"{self._around}/" if self._around else ""

    def progress(self, tableau: Tableau) -> dict[str, Progress]:
        """By node."""
        if self.sheet.workflow is None:
            counts = tableau.states[self._around].items()
            return {state: Progress(phase, total=count) for (state, phase), count in counts if count}
        known, prefix = tableau.progress, self._prefix
        found = {key: known[prefix + key] for key in self.sheet.diagram.nodes if prefix + key in known}
        for gate, (has, needs) in tableau.half_open(self._around).items():
            found[self._gates.get(gate, "")] = Progress("queued", has, needs)
        return found

    def whereabouts(self, tableau: Tableau) -> dict[str, Whereabouts]:
        """By node."""
        keys = self.sheet.diagram.nodes if self.sheet.workflow else ()
        return {key: found for key in keys if (found := tableau.loads.whereabouts(self._prefix + key))}

    def travelled(self, recording: Recording, played: range) -> Iterator[ArrowKey]:
        for line in map(recording.__getitem__, played[-_LATEST_LINES:]):
            if self.sheet.workflow is None:
                arrows = self.sheet.diagram.arrows if line.kind == "state" and line.task == self._around else ()
                yield from (arrow.key for arrow in arrows if arrow.target == line.state)
            elif line.kind == "rule" and (line.task or "") == self._around:
                yield from (key for key, branch in self._outlets[line.rule[0]] if branch in (None, *line.rule[1]))
            elif line.kind in ("state", "whole", "emit") and line.task and line.task.startswith(self._prefix):
                yield from (a.key for a in self._inlets[line.task.removeprefix(self._prefix)] if _carries(a, line))

    @cached_property
    def _diagram(self) -> Diagram:
        place = self.sheet.place
        is_same = self._ran.text == self.sheet.draft.text or self._ran.nearest(place) != place
        return self.sheet.diagram if is_same else diagram_at(self._ran, place)

    @cached_property
    def _gates(self) -> dict[Origin, str]:
        return {origin: key for key, origin in self._diagram.origins.items() if isinstance(key, str)}

    @cached_property
    def _outlets(self) -> dict[int, list[tuple[ArrowKey, int | None]]]:
        """By rule, the arrows that its opening sends a token along, each with its branch."""
        found = defaultdict(list)
        for key, origin in self._diagram.origins.items():
            if not isinstance(key, str) and (origin.branch is not None or origin.path == ()):
                found[origin.rule].append((key, origin.branch))
        return found

    @cached_property
    def _inlets(self) -> dict[str, list[Arrow]]:
        """By task, the arrows that lead from it into a join."""
        found = defaultdict(list)
        for arrow in self._diagram.arrows:
            if (origin := self._diagram.origins.get(arrow.key)) and origin.branch is None and origin.path:
                found[arrow.source].append(arrow)
        return found


def _carries(arrow: Arrow, line: Line) -> bool:
    return "".join(arrow.lines) == line.state if arrow.lines else line.phase == "succeeded"
