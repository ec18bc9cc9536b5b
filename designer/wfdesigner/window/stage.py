"""Puts a simulation on the canvas, or else the marks of a real run's stand-ins."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QObject

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.gauges import Gauge
from wfdesigner.document.document import Document
from wfdesigner.running.monitor import Monitor
from wfdesigner.simulating.names import scenario_title
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.simulating.staging import Staging
from wfdesigner.simulating.story import clock_of
from wfsl.diagram.graph import ArrowKey


class Stage(QObject):
    def __init__(self, document: Document, monitor: Monitor, simulator: Simulator, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.gauges: Mapping[str, Gauge] = {}  # by node
        self._document, self._monitor, self._simulator, self._canvas = document, monitor, simulator, canvas
        self._staging: Staging | None = None
        for signal in (document.changed, monitor.state_changed, simulator.changed):
            signal.connect(self.refresh)
        simulator.projector.moved.connect(self._show)

    @property
    def is_simulated(self) -> bool:
        sheet, result = self._document.sheet, self._simulator.result
        return bool(self._simulator.layer and sheet and result and sheet.place.workflow == result.workflow)

    @property
    def caption(self) -> str:
        """For a picture, which must not be taken for one of a real run."""
        simulator, projector = self._simulator, self._simulator.projector
        if not (self.is_simulated and simulator.result):
            return self._monitor.pretence.story if self._monitor.pretence else ""
        reel = projector.reel if simulator.layer == "film" else None
        what = clock_of(reel, projector.moment) if reel else "the mean wait for each visit"
        stale = " The workflow has been changed since." * simulator.is_stale
        return f"Simulation of “{scenario_title(simulator.result)}”: {what}.{stale}"

    def refresh(self) -> None:
        self._show(self._simulator.projector.moment)

    def _show(self, since: float) -> None:
        had_any = bool(self.gauges)
        self.gauges, travelled = self._marks(since)
        if self.gauges or had_any:
            self._canvas.show_gauges(self.gauges, travelled)

    def _marks(self, since: float) -> tuple[Mapping[str, Gauge], Iterable[ArrowKey]]:
        sheet, simulator, run, pretence = (
            self._document.sheet,
            self._simulator,
            self._monitor.run,
            self._monitor.pretence,
        )
        if sheet is None or sheet.workflow is None or not (self.is_simulated or pretence):
            return {}, ()
        if self._staging is None or self._staging.sheet is not sheet:
            self._staging = Staging(sheet)
        staging, projector = self._staging, simulator.projector
        if not self.is_simulated:
            return staging.stand_ins(pretence) if pretence and run and run.workflow == sheet.place.workflow else {}, ()
        if simulator.layer == "heat" and simulator.heat_map:
            return staging.heats(simulator.heat_map, simulator.is_stale), ()
        if reel := projector.reel:
            crowds = staging.crowds(reel, projector.moment, projector.case, simulator.is_stale)
            return crowds, staging.travelled(reel, since, projector.moment)
        return {}, ()
