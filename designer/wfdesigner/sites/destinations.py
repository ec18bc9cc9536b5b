"""The choice of where a run goes, in the Run menu and beside the Run button."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton

from wfdesigner.look import icon
from wfdesigner.running.loads import DEFAULT_SITE
from wfdesigner.sites.roster import Roster
from wfdesigner.sites.wording import description_of
from wfdesigner.widgets import plain_caption
from wfresources.themes import Theme
from wfsl.problems import shortened


class Destinations(QToolButton):
    """It shows only once there is something to choose."""

    def __init__(self, roster: Roster, menu: QMenu) -> None:
        super().__init__()
        self._roster, self._menu, self._choices = roster, menu, QActionGroup(self)
        self.setAccessibleName("Run on")
        self.setToolTip("Where runs go. A task that names a site of its own still goes there.")
        self.setProperty("role", "quiet")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # the arrow follows the words
        self.clicked.connect(lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())))
        menu.aboutToShow.connect(self._offer)
        roster.changed.connect(self._follow)
        self.hide()

    def wear(self, theme: Theme) -> None:
        self.setIcon(icon("offers", theme.quiet_text))

    def _follow(self) -> None:
        name = self._roster.destination
        self.setText(f"on {'this computer' if name == DEFAULT_SITE else shortened(name, 16)}")
        self.setVisible(bool(self._roster.program.site_declarations) or name != DEFAULT_SITE)

    def _offer(self) -> None:
        roster = self._roster
        self._menu.clear()
        for name in roster.program.site_names:
            words = plain_caption(f"{name}\t{shortened(description_of(roster.program, name), 48)}")
            action = self._choices.addAction(self._menu.addAction(words, partial(roster.send_runs_to, name)))
            action.setCheckable(True)
            action.setChecked(name == roster.destination)
