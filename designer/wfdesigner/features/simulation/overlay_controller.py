"""Puts a simulation on the canvas, or else the marks of a real run's stand-ins."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QObject

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.simulation_painting import Gauge
from wfdesigner.document.document import Document
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.simulation.animation.frame_text import format_trace_time
from wfdesigner.features.simulation.model.overlay import SimulationOverlay
from wfdesigner.features.simulation.model.simulator import Simulator
from wfdesigner.features.simulation.model.titles import scenario_title
from wfsl.diagram.graph import ArrowKey


class OverlayController(QObject):
    def __init__(self, document: Document, follower: RunFollower, simulator: Simulator, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.gauges: Mapping[str, Gauge] = {}  # by node
        self._document = document
        self._follower = follower
        self._simulator = simulator
        self._canvas = canvas
        self._overlay: SimulationOverlay | None = None
        for signal in (document.changed, follower.state_changed, simulator.changed):
            signal.connect(self.refresh)
        simulator.animation.moved.connect(self._show)

    @property
    def is_simulated(self) -> bool:
        page = self._document.page
        result = self._simulator.result
        return bool(self._simulator.layer and page and result and page.diagram_path.workflow == result.workflow)

    @property
    def caption(self) -> str:
        """Returns the caption that keeps an exported picture from being taken for one of a real run of this text."""
        simulator = self._simulator
        animation = self._simulator.animation
        if not (self.is_simulated and simulator.result):
            return self._caption_of_run()
        trace_index = animation.trace_index if simulator.layer == "animation" else None
        what = format_trace_time(trace_index, animation.moment) if trace_index else "the mean wait for each visit"
        stale = " The workflow has been changed since." if simulator.is_stale else ""
        return f"Simulation of “{scenario_title(simulator.result)}”: {what}.{stale}"

    def _caption_of_run(self) -> str:
        follower = self._follower
        page = self._document.page
        sentences = [follower.stand_in_info.description] if follower.stand_in_info else []
        if follower.program and page and follower.program.workflows != page.parsed.program.workflows:
            sentences.append("The workflow has been changed since this run.")
        return " ".join(sentences)

    def refresh(self) -> None:
        self._show(self._simulator.animation.moment)

    def _show(self, since: float) -> None:
        had_any = bool(self.gauges)
        self.gauges, travelled = self._gauges_since(since)
        if self.gauges or had_any:
            self._canvas.show_gauges(self.gauges, travelled)

    def _gauges_since(self, since: float) -> tuple[Mapping[str, Gauge], Iterable[ArrowKey]]:
        page = self._document.page
        simulator = self._simulator
        run = self._follower.run
        stand_in_info = self._follower.stand_in_info
        if page is None or page.workflow is None or not (self.is_simulated or stand_in_info):
            return {}, ()
        if self._overlay is None or self._overlay.page is not page:
            self._overlay = SimulationOverlay(page)
        overlay = self._overlay
        animation = simulator.animation
        if not self.is_simulated:
            is_of_this_workflow = run is not None and run.workflow == page.diagram_path.workflow
            return (overlay.stand_ins(stand_in_info) if stand_in_info and is_of_this_workflow else {}), ()
        if simulator.layer == "heat" and simulator.heat_map:
            return overlay.heats(simulator.heat_map, simulator.is_stale), ()
        if trace_index := animation.trace_index:
            occupancies = overlay.occupancies(trace_index, animation.moment, animation.case, simulator.is_stale)
            return occupancies, overlay.travelled(trace_index, since, animation.moment)
        return {}, ()
