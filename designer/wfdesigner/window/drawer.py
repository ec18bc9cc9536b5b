"""The panels under the canvas, with the controls of a replay beside their tabs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout

from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.panels.events import Events
from wfdesigner.panels.inbox import Inbox
from wfdesigner.panels.origins import Origins
from wfdesigner.panels.problems import Problems
from wfdesigner.panels.runs import Runs
from wfdesigner.panels.timeline import Timeline
from wfdesigner.panels.transport import Transport
from wfdesigner.plotting.panel import Plots
from wfdesigner.results.panel import Results
from wfdesigner.running.lookout import Lookout
from wfdesigner.running.monitor import Monitor
from wfdesigner.running.recording import Line
from wfdesigner.sites.panel import Sites
from wfdesigner.widgets import Surface
from wfresources.themes import Theme

_TITLES = ("Problems", "Events", "Inbox", "Runs", "Timeline", "Plot", "Sites", "Origins", "Results")
_BAR = 36


class Drawer(Surface):
    """A click on the open tab shuts it."""

    toggled = Signal()  # it needs another height

    def __init__(self, document: Document, monitor: Monitor, lookout: Lookout, results: Results, theme: Theme) -> None:
        super().__init__("drawer")
        self._document, self._monitor = document, monitor
        self.problems, self.events = Problems(document, theme), Events(monitor, theme)
        self.inbox = Inbox(document, monitor, lookout, theme)
        self.runs, self.timeline = Runs(lookout, monitor, theme), Timeline(monitor, theme)
        self.origins, self.results = Origins(monitor), results
        self.plots, self.sites = Plots(document, monitor, theme), Sites(document, monitor, theme)
        self.transport, self.tabs, self._pages = Transport(monitor, theme), QTabBar(drawBase=False), QStackedWidget()
        pages = (self.problems, self.events, self.inbox, self.runs, self.timeline, self.plots, self.sites)
        for title, page in zip(_TITLES, (*pages, self.origins, self.results), strict=True):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        column, bar = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(4, 0, 4, 0)
        column.setSpacing(0)
        bar.addWidget(self.tabs)
        bar.addStretch()
        bar.addWidget(self.transport)
        column.addLayout(bar)
        column.addWidget(self._pages, stretch=1)
        self.tabs.tabBarClicked.connect(self._click)
        self.tabs.currentChanged.connect(self._turn_to)
        self.events.chosen.connect(self._go_to_event)
        self.timeline.chosen.connect(self._go_to_task)
        self.origins.chosen.connect(self._go_to_task)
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

    def wear(self, theme: Theme) -> None:
        for part in (self.problems, self.events, self.inbox, self.runs, self.timeline, self.results, self.transport):
            part.wear(theme)
        self.plots.wear(theme)
        self.sites.wear(theme)

    def open(self, title: str) -> None:
        self.tabs.setCurrentIndex(_TITLES.index(title))
        self._set_open(True)

    def trace(self, task: str) -> None:
        self.origins.trace(task)
        self.open("Origins")

    def _click(self, index: int) -> None:
        self._set_open(self._pages.isHidden() or index != self.tabs.currentIndex())

    def _turn_to(self, index: int) -> None:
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

    def _go_to_event(self, line: Line) -> None:
        self._monitor.playhead.seek(line.time)
        if line.task:
            self._go_to_task(line.task)

    def _go_to_task(self, path: str) -> None:
        *outer, task = path.split("/")
        if run := self._monitor.run:
            self._document.go_to(Place(run.workflow, tuple(outer)), reveal=task)
