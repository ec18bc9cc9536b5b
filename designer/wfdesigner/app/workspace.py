"""The workspace arranges the panels round the canvas, and lays a run or a simulation over it."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from wfdesigner.app.drawer import Drawer
from wfdesigner.app.library_panel import LibraryPanel
from wfdesigner.app.outline_panel import OutlinePanel
from wfdesigner.app.palette_panel import PalettePanel
from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.card_overlays import Forecast, SiteBadge
from wfdesigner.canvas.export import CardOverlays
from wfdesigner.commands import Commands
from wfdesigner.document.document import Document
from wfdesigner.features.composition.plan_preview_controller import PlanPreviewController
from wfdesigner.features.runs.forecast.forecaster import Forecaster
from wfdesigner.features.runs.model.overlay import RunOverlay
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.simulation.model.simulator import Simulator
from wfdesigner.features.simulation.overlay_controller import OverlayController
from wfdesigner.features.simulation.results.banner import SimulationBanner
from wfdesigner.features.simulation.results.panel import ResultsPanel
from wfdesigner.features.soundness.counterexample_player import CounterexamplePlayer
from wfdesigner.inspector.panel import Inspector
from wfdesigner.source.editor import SourceEditor
from wfresources.themes import Theme
from wfsl.diagram.progress import TaskProgress

_SIDEBAR = 206
_INSPECTOR = 320
_DRAWER = 200
_TALL_DRAWER = 300
_RESULTS = 350  # the drawer's height for the results
_RESULTS_SHARE = 0.45  # the most of a small window that the drawer takes


class Workspace(QSplitter):
    def __init__(
        self,
        document: Document,
        follower: RunFollower,
        run_list_watcher: RunListWatcher,
        simulator: Simulator,
        commands: Commands,
        theme: Theme,
    ) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._document = document
        self._follower = follower
        self._overlay: RunOverlay | None = None
        self.view = "Canvas"
        self.progress: dict[str, TaskProgress] = {}  # by node
        self.site_badges: dict[str, SiteBadge] = {}
        self.forecasts: dict[str, Forecast] = {}
        self.canvas = Canvas(document, theme)
        self.source = SourceEditor(document, theme)
        self.palette_panel = PalettePanel(document, self.canvas)
        self.library = LibraryPanel(document, self.canvas)
        self.outline = OutlinePanel(document, theme)
        self.sidebar = QTabWidget(documentMode=True)
        self.results = ResultsPanel(document, simulator, commands, theme)
        self.banner = SimulationBanner(simulator, commands, theme)
        self.inspector = Inspector(document, follower, theme)
        self.drawer = Drawer(document, follower, run_list_watcher, self.results, theme)
        self.plan_preview_controller = PlanPreviewController(document, follower)
        self.overlay_controller = OverlayController(document, follower, simulator, self.canvas)
        self.counterexample_player = CounterexamplePlayer(document, theme)
        self.forecaster = Forecaster(document, follower, run_list_watcher, self.canvas)
        self.forecaster.changed.connect(self._show_forecasts)
        self.canvas.add_banner(self.banner)
        self.canvas.add_banner(self.counterexample_player)
        self.drawer.problems.counterexample_asked.connect(self.counterexample_player.play)
        self.counterexample_player.changed.connect(self._show_anew)
        self.counterexample_player.playhead.moved.connect(self._show_run)
        follower.state_changed.connect(self.counterexample_player.end)
        simulator.changed.connect(self.counterexample_player.end)
        self.results.scenarios.edit_asked.connect(self._edit_scenario)
        self.results.enlarge.toggled.connect(self._size_drawer)
        self.canvas.prompts.library = self.library.all_items
        self.canvas.prompts.ask_for = self.inspector.ask_for
        self.inspector.status.answer_asked.connect(self.drawer.inbox.open_for)
        self.inspector.status.provenance_asked.connect(self.drawer.show_provenance)
        self.sidebar.setObjectName("sidebar")
        self.sidebar.setUsesScrollButtons(False)
        for title, panel in {"Palette": self.palette_panel, "Library": self.library, "Outline": self.outline}.items():
            self.sidebar.addTab(panel, title)
        self._middle = _row(self.canvas, self.source)
        self._upper = _row(self.sidebar, self._middle, self.inspector)
        self._upper.setStretchFactor(1, 1)
        self._upper.setSizes([_SIDEBAR, _INSPECTOR, _INSPECTOR])
        self._upper.setCollapsible(0, True)
        self.addWidget(self._upper)
        self.addWidget(self.drawer)
        self.setStretchFactor(0, 1)
        self.drawer.toggled.connect(self._size_drawer)
        document.changed.connect(self._show_run)
        follower.state_changed.connect(self._show_run)
        follower.playhead.moved.connect(self._show_run)
        simulator.changed.connect(self._show_run)
        document.opened.connect(self.results.shrink)
        document.revealed.connect(self.results.shrink)

    @property
    def overlays(self) -> CardOverlays:
        return CardOverlays(
            self.progress, self.overlay_controller.gauges, self.overlay_controller.caption, self.site_badges
        )

    def set_theme(self, theme: Theme) -> None:
        for widget in (
            self.canvas,
            self.source,
            self.palette_panel,
            self.outline,
            self.inspector,
            self.drawer,
            self.banner,
            self.counterexample_player,
        ):
            widget.set_theme(theme)
        self.library.refresh()
        self.overlay_controller.refresh()
        self._show_run()

    def show_view(self, view: str) -> None:
        """Shows `Canvas`, `Split` or `Source`. In a narrow window, the split view takes the sidebar's room."""
        self.view = view
        self.results.shrink()
        self.canvas.setVisible(view != "Source")
        self.source.setVisible(view != "Canvas")
        self.sidebar.setVisible(view == "Canvas" or (view == "Split" and self.width() > 1500))
        self._middle.setSizes([1000, 1000])
        (self.canvas.view if view == "Canvas" else self.source).setFocus()
        QTimer.singleShot(0, self, self.canvas.keep_selection_in_view)  # once the splitters have settled

    def _size_drawer(self) -> None:
        self._upper.setVisible(not (self.drawer.shows_results and self.results.enlarge.isChecked()))
        wanted_height = min(_RESULTS, round(self.height() * _RESULTS_SHARE)) if self.drawer.shows_results else _DRAWER
        if self.drawer.shows_a_tall_page:
            wanted_height = min(_TALL_DRAWER, round(self.height() * _RESULTS_SHARE))
        height = min(wanted_height, self.drawer.maximumHeight())
        self.setSizes([self.height() - height, height])

    def _edit_scenario(self, name: str) -> None:
        self.results.shrink()
        self.inspector.show_scenario(name)

    def _update_overlay(self) -> None:
        page = self._document.page
        run = self._follower.run
        flaw = self.counterexample_player.flaw
        program = page.parsed.program if page and flaw else self._follower.program
        workflow = flaw.workflow if flaw else run.workflow if run and not self.overlay_controller.is_simulated else None
        if not (page and program and page.diagram_path.workflow == workflow):
            self._overlay = None
        elif self._overlay is None or self._overlay.page is not page:
            self._overlay = RunOverlay(page, program)

    def _show_anew(self) -> None:
        self._overlay = None
        self._show_run()

    def _show_run(self, played: range = range(0)) -> None:
        """Lays the run over the diagram. A counterexample takes the run's place for as long as it is on show."""
        flaw = self.counterexample_player.flaw
        playhead = self.counterexample_player.playhead if flaw else self._follower.playhead
        self._update_overlay()
        had_any = bool(self.progress)
        self.progress = self._overlay.progress(playhead.snapshot) if self._overlay else {}
        if self._follower.status and playhead.moment is None and not flaw:  # what a run left unfinished is not going on
            self.progress |= {
                key: replace(now, phase="queued")
                for key, now in self.progress.items()
                if now.phase in ("executing", "repairing")
            }
        self.site_badges = (
            self._overlay.site_badges(playhead.snapshot) if self._overlay and playhead.recording.is_spread else {}
        )
        if self._overlay or had_any:
            self.canvas.scene.show_site_badges(self.site_badges)
            self.canvas.show_run(
                self.progress, self._overlay.travelled(playhead.recording, played) if self._overlay else ()
            )
        self._show_forecasts()

    def _show_forecasts(self) -> None:
        """Shades the stale cards, unless the canvas shows something other than the present state of a real run."""
        page = self._document.page
        is_replaying = self._follower.playhead.moment is not None
        is_hidden = is_replaying or self.counterexample_player.flaw or self.overlay_controller.is_simulated
        had_any = bool(self.forecasts)
        self.forecasts = self.forecaster.forecasts_on(page) if page and not is_hidden else {}
        if self.forecasts or had_any:
            self.canvas.scene.show_forecasts(self.forecasts)


def _row(*widgets: QWidget) -> QSplitter:
    splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
    for widget in widgets:
        splitter.addWidget(widget)
    return splitter
