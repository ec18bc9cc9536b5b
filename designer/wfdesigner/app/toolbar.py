"""The toolbar holds Run, Stop and Simulate, the breadcrumbs, the state of the run, and the choice of view."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from wfdesigner.app.edit_actions import EditActions
from wfdesigner.app.view_actions import ViewActions
from wfdesigner.commands import Commands
from wfdesigner.document.document import Document
from wfdesigner.document.site_list import SiteListModel
from wfdesigner.features.runs.actions import RunActions
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.option_actions import RunOptionActions
from wfdesigner.features.runs.status.reports import RUN_PHASES, format_early_stop
from wfdesigner.features.simulation.actions import SimulationActions
from wfdesigner.features.simulation.model.simulator import Simulator
from wfdesigner.features.simulation.progress_panel import ProgressPanel
from wfdesigner.features.sites.site_selector import SiteSelector
from wfdesigner.widgets.basic import (
    Chip,
    Surface,
    add_to,
    button_for,
    hbox,
    plain_caption,
    plain_label,
    plain_tip,
    segments_for,
)
from wfdesigner.widgets.style import icon
from wfresources.themes import Theme
from wfsl.diagram import text_metrics

_MOST_CRUMBS = 5


class Toolbar(Surface):
    def __init__(
        self, document: Document, follower: RunFollower, simulator: Simulator, commands: Commands, run_on_menu: QMenu
    ) -> None:
        super().__init__("bar")
        self._follower = follower
        self._run = commands[RunActions.run]
        self.breadcrumbs = Breadcrumbs(document)
        self.chip = Chip()
        self.stand_in_warning = Chip()
        self.progress_panel = ProgressPanel(simulator, commands[SimulationActions.cancel])
        self.site_selector = SiteSelector(SiteListModel.of(document), run_on_menu)
        self._gates = button_for(commands[ViewActions.toggle_gates], "secondary")
        row = hbox(self, margins=(14, 6, 14, 9), spacing=8)
        add_to(
            row,
            button_for(self._run, "primary"),
            self.site_selector,
            button_for(commands[RunActions.run_with_reuse], "secondary"),
            button_for(commands[RunActions.stop], "secondary"),
        )
        for method in (RunActions.resume, RunActions.toggle_policy, RunOptionActions.choose_python):
            action = commands[method]
            button = button_for(action, "secondary")
            row.addWidget(button)
            action.changed.connect(partial(_show_if_of_use, button, action))
            button.hide()
        row.addSpacing(6)
        add_to(row, button_for(commands[SimulationActions.simulate], "secondary"), self.progress_panel)
        row.addSpacing(10)
        add_to(row, self.breadcrumbs, self.stand_in_warning, self.chip, self._gates, stretch=self.breadcrumbs)
        for tool in (EditActions.undo, EditActions.redo, ViewActions.find_task):
            row.addWidget(button_for(commands[tool]))
        row.addWidget(segments_for(commands.all_of(ViewActions.show_view)))
        document.changed.connect(lambda: self._gates.setVisible(bool(document.page and not document.page.workflow)))
        follower.state_changed.connect(self._show_state)
        follower.pause_changed.connect(self._show_state)
        self._show_state()

    def set_theme(self, theme: Theme) -> None:
        self._run.setIcon(icon("start", theme.on_accent, theme.faint_text))
        self.site_selector.set_theme(theme)

    def _show_state(self) -> None:
        state = self._follower.state
        if self._follower.pause and state in ("running", "waiting", "interrupted"):
            self.chip.show_state("Paused", "asking")
        elif (status := self._follower.status) and status.until and state == status.state:
            self.chip.show_state(format_early_stop(status.until), "succeeded")
        else:
            self.chip.show_state((state or "").capitalize(), RUN_PHASES.get(state, "cancelled") if state else None)
        stand_in_info = self._follower.stand_in_info
        self.stand_in_warning.show_state("Not a real run", "stand-in" if stand_in_info else None)
        self.stand_in_warning.setToolTip(plain_tip(stand_in_info.description if stand_in_info else ""))


def _show_if_of_use(button: QToolButton, action: QAction) -> None:
    button.setVisible(action.isChecked() if action.isCheckable() else action.isEnabled())


class Breadcrumbs(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._trail: list[str] = []
        self._row = hbox(self, margins=(0, 0, 0, 0), spacing=4)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        before = self._trail
        self._trail = self._document.page.trail if self._document.page else []
        if self._trail == before:
            return
        while item := self._row.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        if not self._trail:
            return
        *outer, current = (text_metrics.shorten(title, text_metrics.TITLE_SIZE, 260) for title in self._trail)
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
        if page := self._document.page:
            self._document.go_to(page.diagram_path.at_depth(depth))
