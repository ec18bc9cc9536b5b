"""The panels round the canvas, and the run or simulation laid over it."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.printing import Markings
from wfdesigner.document.document import Document
from wfdesigner.panels.inspector import Inspector
from wfdesigner.panels.library import Library
from wfdesigner.panels.outline import Outline
from wfdesigner.panels.palette import Palette
from wfdesigner.planning.forecaster import Forecaster
from wfdesigner.proving.tracer import Tracer
from wfdesigner.results.banner import Banner
from wfdesigner.results.offers import Offers
from wfdesigner.results.panel import Results
from wfdesigner.running.loads import Whereabouts
from wfdesigner.running.lookout import Lookout
from wfdesigner.running.monitor import Monitor
from wfdesigner.running.overlay import Overlay
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.source.editor import Source
from wfdesigner.window.commands import Commands
from wfdesigner.window.drawer import Drawer
from wfdesigner.window.stage import Stage
from wfresources.themes import Theme
from wfsl.diagram.progress import Progress

_SIDEBAR, _INSPECTOR, _DRAWER, _TALL_DRAWER = 206, 320, 200, 300
_RESULTS, _RESULTS_SHARE = 350, 0.45  # the drawer's height for them, and the most that it takes of a small window


class Workspace(QSplitter):
    def __init__(
        self,
        document: Document,
        monitor: Monitor,
        lookout: Lookout,
        simulator: Simulator,
        commands: Commands,
        theme: Theme,
    ) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._document, self._monitor = document, monitor
        self._overlay: Overlay | None = None
        self.progress: dict[str, Progress] = {}  # by node
        self.whereabouts: dict[str, Whereabouts] = {}
        self.canvas, self.source = Canvas(document, theme), Source(document, theme)
        self.parts, self.library = Palette(document, self.canvas), Library(document, self.canvas)
        self.outline, self.sidebar = Outline(document, theme), QTabWidget(documentMode=True)
        offers = Offers(
            commands.simulate,
            commands.heat,
            commands.film,
            commands.save_report,
            commands.save_tables,
            commands.fit_times,
        )
        self.results, self.banner = Results(document, simulator, offers, theme), Banner(simulator, offers, theme)
        self.inspector = Inspector(document, monitor, theme)
        self.drawer = Drawer(document, monitor, lookout, self.results, theme)
        self.forecaster = Forecaster(document, monitor)
        self.stage = Stage(document, monitor, simulator, self.canvas)
        self.tracer = Tracer(document, theme)
        self.canvas.crown(self.banner)
        self.canvas.crown(self.tracer)
        self.drawer.problems.trace_asked.connect(self.tracer.play)
        self.tracer.changed.connect(self._show_anew)
        self.tracer.playhead.moved.connect(self._show_run)
        monitor.state_changed.connect(self.tracer.end)
        simulator.changed.connect(self.tracer.end)
        self.results.scenarios.edit_asked.connect(self._edit_scenario)
        self.results.enlarge.toggled.connect(self._size_drawer)
        self.canvas.prompts.library = self.library.offered
        self.canvas.prompts.ask_for = self.inspector.ask_for
        self.inspector.status.answer_asked.connect(self.drawer.inbox.open_for)
        self.inspector.status.origins_asked.connect(self.drawer.trace)
        self.sidebar.setObjectName("sidebar")
        self.sidebar.setUsesScrollButtons(False)
        for title, page in {"Palette": self.parts, "Library": self.library, "Outline": self.outline}.items():
            self.sidebar.addTab(page, title)
        self._middle = _row(self.canvas, self.source)
        self._upper = upper = _row(self.sidebar, self._middle, self.inspector)
        upper.setStretchFactor(1, 1)
        upper.setSizes([_SIDEBAR, _INSPECTOR, _INSPECTOR])
        upper.setCollapsible(0, True)
        self.addWidget(upper)
        self.addWidget(self.drawer)
        self.setStretchFactor(0, 1)
        self.drawer.toggled.connect(self._size_drawer)
        document.changed.connect(self._show_run)
        monitor.state_changed.connect(self._show_run)
        monitor.playhead.moved.connect(self._show_run)
        simulator.changed.connect(self._show_run)
        document.opened.connect(self.results.shrink)
        document.revealed.connect(self.results.shrink)

    @property
    def markings(self) -> Markings:
        return Markings(self.progress, self.stage.gauges, self.stage.caption, self.whereabouts)

    def wear(self, theme: Theme) -> None:
        for part in (self.canvas, self.source, self.parts, self.outline, self.inspector, self.drawer, self.banner):
            part.wear(theme)
        self.tracer.wear(theme)
        self.library.restock()
        self.stage.refresh()
        self._show_run()

    def show_view(self, view: str) -> None:
        """`Canvas`, `Split` or `Source`. Two views need the sidebar's room."""
        self.results.shrink()
        self.canvas.setVisible(view != "Source")
        self.source.setVisible(view != "Canvas")
        self.sidebar.setVisible(view == "Canvas" or (view == "Split" and self.width() > 1500))
        self._middle.setSizes([1000, 1000])
        (self.canvas.view if view == "Canvas" else self.source).setFocus()
        QTimer.singleShot(0, self, self.canvas.keep_selection_in_view)  # once the splitters have settled

    def _size_drawer(self) -> None:
        has_results = self.drawer.shows_results
        self._upper.setVisible(not (has_results and self.results.enlarge.isChecked()))
        wish = min(_RESULTS, round(self.height() * _RESULTS_SHARE)) if has_results else _DRAWER
        if self.drawer.shows_a_tall_page:
            wish = min(_TALL_DRAWER, round(self.height() * _RESULTS_SHARE))
        height = min(wish, self.drawer.maximumHeight())
        self.setSizes([self.height() - height, height])

    def _edit_scenario(self, name: str) -> None:
        self.results.shrink()
        self.inspector.show_scenario(name)

    def _show_anew(self) -> None:
        self._overlay = None
        self._show_run()

    def _show_run(self, played: range = range(0)) -> None:
        """A trace takes the place of the run for as long as it is on show."""
        sheet, run, flaw = self._document.sheet, self._monitor.run, self.tracer.flaw
        playhead = self.tracer.playhead if flaw else self._monitor.playhead
        program = sheet.draft.program if sheet and flaw else self._monitor.program
        workflow = flaw.workflow if flaw else run.workflow if run and not self.stage.is_simulated else None
        if not (sheet and program and sheet.place.workflow == workflow):
            self._overlay = None
        elif self._overlay is None or self._overlay.sheet is not sheet:
            self._overlay = Overlay(sheet, program)
        had_any, self.progress = bool(self.progress), self._overlay.progress(playhead.tableau) if self._overlay else {}
        if self._monitor.status and playhead.moment is None and not flaw:  # what a run left unfinished is not going on
            self.progress |= {
                key: replace(now, phase="queued")
                for key, now in self.progress.items()
                if now.phase in ("executing", "repairing")
            }
        self.whereabouts = (
            self._overlay.whereabouts(playhead.tableau) if self._overlay and playhead.recording.is_spread else {}
        )
        if self._overlay or had_any:
            self.canvas.scene.show_whereabouts(self.whereabouts)
            self.canvas.show_run(
                self.progress, self._overlay.travelled(playhead.recording, played) if self._overlay else ()
            )


def _row(*parts: QWidget) -> QSplitter:
    splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
    for part in parts:
        splitter.addWidget(part)
    return splitter
