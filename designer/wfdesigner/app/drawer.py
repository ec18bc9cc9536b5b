"""The drawer holds the panels under the canvas, with the controls of a replay beside their tabs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabBar, QWidget

from wfdesigner.app.problems_panel import ProblemsPanel
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import DiagramPath
from wfdesigner.features.runs.inbox.panel import InboxPanel
from wfdesigner.features.runs.model.recording import EventLine
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfdesigner.features.runs.panels.events import EventsPanel
from wfdesigner.features.runs.panels.playback_bar import PlaybackBar
from wfdesigner.features.runs.panels.provenance_tree import ProvenanceTree
from wfdesigner.features.runs.panels.run_list import RunListPanel
from wfdesigner.features.runs.panels.timeline import TimelineView
from wfdesigner.features.runs.plots.panel import PlotsPanel
from wfdesigner.features.simulation.results.panel import ResultsPanel
from wfdesigner.features.sites.panel import SitesPanel
from wfdesigner.widgets.basic import Surface, add_to, vbox
from wfresources.themes import Theme

_TITLES = ("Problems", "Events", "Inbox", "Runs", "Timeline", "Plot", "Sites", "Provenance", "Results")
_BAR = 36


class Drawer(Surface):
    """Shows one panel at a time. A click on the open tab shuts the drawer."""

    toggled = Signal()  # it needs another height

    def __init__(
        self,
        document: Document,
        follower: RunFollower,
        run_list_watcher: RunListWatcher,
        results: ResultsPanel,
        theme: Theme,
    ) -> None:
        super().__init__("drawer")
        self._document = document
        self._follower = follower
        self.problems = ProblemsPanel(document, theme)
        self.events = EventsPanel(follower, theme)
        self.inbox = InboxPanel(document, follower, run_list_watcher, theme)
        self.runs = RunListPanel(run_list_watcher, follower, theme)
        self.timeline = TimelineView(follower, theme)
        self.provenance = ProvenanceTree(follower)
        self.results = results
        self.plots = PlotsPanel(document, follower, theme)
        self.sites = SitesPanel(document, follower, theme)
        self.playback_bar = PlaybackBar(follower, theme)
        self._titles = list(_TITLES)
        self.tabs = QTabBar(drawBase=False)
        self._pages = QStackedWidget()
        pages = (self.problems, self.events, self.inbox, self.runs, self.timeline, self.plots, self.sites)
        for title, page in zip(_TITLES, (*pages, self.provenance, self.results), strict=True):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        column = vbox(self, margins=(4, 0, 4, 0), spacing=0)
        bar = QHBoxLayout()
        bar.addWidget(self.tabs)
        bar.addStretch()
        bar.addWidget(self.playback_bar)
        add_to(column, bar, self._pages, stretch=self._pages)
        self.tabs.tabBarClicked.connect(self._click)
        self.tabs.currentChanged.connect(self._show_page)
        self.events.chosen.connect(self._go_to_event)
        self.timeline.chosen.connect(self._go_to_task)
        self.provenance.chosen.connect(self._go_to_task)
        self.problems.counted.connect(lambda count: self._count("Problems", count))
        self.inbox.counted.connect(lambda count: self._count("Inbox", count))
        self.inbox.asked.connect(lambda: self.open("Inbox"))
        self._set_open(False)

    @property
    def shows_results(self) -> bool:
        return not self._pages.isHidden() and self._pages.currentWidget() is self.results

    @property
    def shows_a_tall_page(self) -> bool:
        return not self._pages.isHidden() and self._pages.currentWidget() in (self.plots, self.sites)

    def set_theme(self, theme: Theme) -> None:
        panels = (self.problems, self.events, self.inbox, self.runs, self.timeline, self.plots, self.sites)
        for widget in (*panels, self.results, self.playback_bar):
            widget.set_theme(theme)

    def add_page(self, title: str, page: QWidget) -> None:
        self._titles.append(title)
        self._pages.addWidget(page)
        self.tabs.addTab(title)

    def open(self, title: str) -> None:
        self.tabs.setCurrentIndex(self._titles.index(title))
        self._set_open(True)

    def shut(self) -> None:
        self._set_open(False)

    def show_provenance(self, task: str) -> None:
        self.provenance.show_provenance(task)
        self.open("Provenance")

    def _click(self, index: int) -> None:
        self._set_open(self._pages.isHidden() or index != self.tabs.currentIndex())

    def _show_page(self, index: int) -> None:
        needs = self.shows_results, self.shows_a_tall_page
        self._pages.setCurrentIndex(index)
        if needs != (self.shows_results, self.shows_a_tall_page):
            self.toggled.emit()

    def _set_open(self, is_open: bool) -> None:
        was_shut = self._pages.isHidden()
        self._pages.setVisible(is_open)
        self.setMinimumHeight(_BAR)
        self.setMaximumHeight(10_000 if is_open else _BAR)
        if is_open == was_shut:
            self.toggled.emit()

    def _count(self, title: str, count: int) -> None:
        self.tabs.setTabText(_TITLES.index(title), f"{title} ({count:,})" if count else title)

    def _go_to_event(self, line: EventLine) -> None:
        self._follower.playhead.seek(line.time)
        if line.task:
            self._go_to_task(line.task)

    def _go_to_task(self, path: str) -> None:
        *outer, task = path.split("/")
        if run := self._follower.run:
            self._document.go_to(DiagramPath(run.workflow, tuple(outer)), reveal=task)
