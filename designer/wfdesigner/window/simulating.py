"""The way from F6 to results, and the commands that depend on there being some."""

from PySide6.QtCore import QObject

from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.running.monitor import Monitor
from wfdesigner.simulating.simulator import Layer, Simulator
from wfdesigner.window.commands import Commands
from wfdesigner.window.notices import Notice
from wfdesigner.window.workspace import Workspace


class Simulating(QObject):
    def __init__(
        self,
        document: Document,
        monitor: Monitor,
        simulator: Simulator,
        commands: Commands,
        workspace: Workspace,
        notice: Notice,
    ) -> None:
        super().__init__(workspace)
        self._document, self._monitor, self._simulator = document, monitor, simulator
        self._commands, self._workspace, self._notice = commands, workspace, notice
        commands.cancel_simulation.triggered.connect(simulator.stop)
        commands.heat.triggered.connect(lambda: self._show("heat"))
        commands.film.triggered.connect(lambda: self._show("film"))
        simulator.failed.connect(notice.warn)
        simulator.found.connect(self._go_to_workflow)
        simulator.changed.connect(self._offer)
        simulator.progressed.connect(self._offer)
        monitor.state_changed.connect(self._make_way_for_run)
        monitor.playhead.moved.connect(self._make_way_for_replay)
        self._offer()

    def start(self) -> None:
        if self._document.check_now().has_errors:
            self._workspace.drawer.open("Problems")
            self._notice.warn("this workflow cannot be simulated until the errors under Problems are put right.")
        elif draft := self._document.draft:
            self._workspace.canvas.keep_whole_in_view()
            self._workspace.drawer.open("Results")
            self._monitor.playhead.seek(None)
            self._simulator.start(draft.program)

    def _show(self, layer: Layer) -> None:
        self._workspace.canvas.keep_whole_in_view()
        self._monitor.playhead.seek(None)  # a replay would take the canvas back
        self._simulator.show(layer)
        self._workspace.results.shrink()
        self._go_to_workflow()

    def _go_to_workflow(self) -> None:
        sheet, result = self._document.sheet, self._simulator.result
        if sheet and result and sheet.place.workflow != result.workflow:
            self._document.go_to(Place(result.workflow))

    def _make_way_for_run(self) -> None:
        if self._monitor.state in ("starting", "loading"):
            self._simulator.show(None)

    def _make_way_for_replay(self) -> None:
        if self._simulator.layer and self._monitor.playhead.moment is not None:
            self._simulator.show(None)

    def _offer(self) -> None:
        commands, simulator = self._commands, self._simulator
        has_results, is_going = simulator.simulation is not None, simulator.progress is not None
        commands.cancel_simulation.setEnabled(is_going)
        for action in (commands.heat, commands.film, commands.save_report):
            action.setEnabled(has_results)
        commands.save_tables.setEnabled(has_results and not is_going)
        commands.heat.setChecked(simulator.layer == "heat")
        commands.film.setChecked(simulator.layer == "film")
