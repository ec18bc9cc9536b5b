"""The bar above the canvas: Run, Stop and Simulate, the breadcrumbs, the state of the run, and the choice of view."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QWidget

from wfdesigner.document.document import Document
from wfdesigner.panels.reports import RUN_PHASES
from wfdesigner.results.meter import Meter
from wfdesigner.running.monitor import Monitor
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.sites.destinations import Destinations
from wfdesigner.sites.roster import Roster
from wfdesigner.widgets import Chip, Surface, button_for, plain_caption, plain_label, plain_tip, segments_for
from wfdesigner.window.commands import Commands
from wfsl.diagram import lettering

_MOST_CRUMBS = 5


class Bar(Surface):
    def __init__(self, document: Document, monitor: Monitor, simulator: Simulator, commands: Commands) -> None:
        super().__init__("bar")
        self._monitor = monitor
        self.breadcrumbs, self.chip, self.siren = Breadcrumbs(document), Chip(), Chip()
        self.meter = Meter(simulator, commands.cancel_simulation)
        self.destinations = Destinations(Roster.of(document), commands.destinations)
        self._gates = button_for(commands.gates, "secondary")
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 6, 14, 9)
        row.setSpacing(8)
        row.addWidget(button_for(commands.run, "primary"))
        row.addWidget(self.destinations)
        row.addWidget(button_for(commands.reuse, "secondary"))
        row.addWidget(button_for(commands.stop, "secondary"))
        for action in (commands.resume, commands.policy):
            row.addWidget(button := button_for(action, "secondary"))
            action.changed.connect(partial(_show_if_of_use, button, action))
            button.hide()
        row.addSpacing(6)
        row.addWidget(button_for(commands.simulate, "secondary"))
        row.addWidget(self.meter)
        row.addSpacing(10)
        row.addWidget(self.breadcrumbs, stretch=1)
        row.addWidget(self.siren)
        row.addWidget(self.chip)
        row.addWidget(self._gates)
        for action in (commands.undo, commands.redo, commands.find):
            row.addWidget(button_for(action))
        row.addWidget(segments_for(commands.views.actions()))
        document.changed.connect(lambda: self._gates.setVisible(bool(document.sheet and not document.sheet.workflow)))
        monitor.state_changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        state = self._monitor.state
        self.chip.show_state((state or "").capitalize(), RUN_PHASES.get(state, "cancelled") if state else None)
        pretence = self._monitor.pretence
        self.siren.show_state("Not a real run", "pretended" if pretence else None)
        self.siren.setToolTip(plain_tip(pretence.story if pretence else ""))


def _show_if_of_use(button: QToolButton, action: QAction) -> None:
    button.setVisible(action.isChecked() if action.isCheckable() else action.isEnabled())


class Breadcrumbs(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._trail: list[str] = []
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(4)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        before, self._trail = self._trail, self._document.sheet.trail if self._document.sheet else []
        if self._trail == before:
            return
        while item := self._row.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        if not self._trail:
            return
        *outer, current = (lettering.shorten(title, lettering.TITLE_SIZE, 260) for title in self._trail)
        first_kept = len(self._trail) - _MOST_CRUMBS + 1
        for depth, title in enumerate(outer):
            if depth == 0 or depth >= first_kept:
                crumb = QToolButton()
                crumb.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                crumb.setText(plain_caption(title))
                crumb.setProperty("role", "crumb")
                crumb.clicked.connect(partial(self._go_out_to, depth))
                self._row.addWidget(crumb)
                self._row.addWidget(plain_label("›  …  ›" if depth == 0 and first_kept > 1 else "›", "quiet"))
        here = plain_label(current, "name")
        here.setIndent(6)
        self._row.addWidget(here, stretch=1)

    def _go_out_to(self, depth: int) -> None:
        if sheet := self._document.sheet:
            self._document.go_to(sheet.place.at_depth(depth))
