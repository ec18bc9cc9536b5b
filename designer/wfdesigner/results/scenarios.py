"""The file's scenarios, with a tick for each that is to be simulated, and the seed."""

from functools import partial

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator, QShowEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QPushButton, QScrollArea, QVBoxLayout, QWidget

from wfdesigner.document.document import Document
from wfdesigner.look import icon
from wfdesigner.results.offers import Offers
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.widgets import Surface, button_for, plain_caption, plain_label, plain_tip, small_button
from wfresources.themes import Theme
from wfsl.diagram.lettering import one_line
from wfsl.edit.scenarios import add_scenario
from wfsl.edit.words import BadEdit

_WIDTH = 216


class Scenarios(Surface):
    edit_asked = Signal(str)

    def __init__(self, document: Document, simulator: Simulator, offers: Offers, theme: Theme) -> None:
        super().__init__("scenarios")
        self._document, self._simulator, self._theme = document, simulator, theme
        self._listed: list[tuple[str, str, bool]] | None = None
        self._list, self.seed = QScrollArea(widgetResizable=True), QLineEdit("0")
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.seed.setAccessibleName("Seed")
        self.seed.setToolTip("The same seed gives the same figures. Another gives other luck.")
        self.seed.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,9}"), self))
        self.seed.textChanged.connect(self._set_seed)
        self.setFixedWidth(_WIDTH)
        column, seeding = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(10, 12, 10, 8)
        column.addWidget(plain_label("Scenarios", "name"))
        column.addWidget(self._list, stretch=1)
        seeding.addWidget(plain_label("Seed", "quiet"))
        seeding.addWidget(self.seed)
        column.addLayout(seeding)
        column.addWidget(button_for(offers.fit_times, "quiet"))
        document.changed.connect(self._follow)

    def wear(self, theme: Theme) -> None:
        self._theme, self._listed = theme, None
        self._follow()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            return
        scenarios = self._document.sheet.draft.program.scenarios.values() if self._document.sheet else ()
        listed = [(one.name, one_line(one.label or one.name), self._simulator.is_ticked(one)) for one in scenarios]
        if listed == self._listed:
            return
        self._listed, column = listed, QVBoxLayout(page := QWidget())
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for entry in listed:
            column.addLayout(self._row(*entry))
        add = QPushButton("Add a variant" if listed else "Add a scenario")
        add.setProperty("role", "link")
        add.clicked.connect(self._add, Qt.ConnectionType.QueuedConnection)  # adding replaces this very button
        column.addWidget(add, alignment=Qt.AlignmentFlag.AlignLeft)
        column.addStretch()
        self._list.setWidget(page)

    def _row(self, name: str, title: str, is_ticked: bool) -> QHBoxLayout:
        clipped = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, _WIDTH - 72)
        tick, edit, row = QCheckBox(plain_caption(clipped)), small_button("Edit this scenario"), QHBoxLayout()
        tick.setChecked(is_ticked)
        tick.setToolTip(plain_tip(f"Simulate “{title}”. The others are compared with the first that is ticked."))
        tick.toggled.connect(partial(self._tick, name))
        edit.setIcon(icon("edit", self._theme.quiet_text))
        edit.clicked.connect(lambda: self.edit_asked.emit(name))
        row.addWidget(tick, stretch=1)
        row.addWidget(edit)
        return row

    def _tick(self, name: str, is_ticked: bool) -> None:
        self._simulator.ticks[name], self._listed = is_ticked, None

    def _set_seed(self, digits: str) -> None:
        self._simulator.seed = int(digits or 0)

    def _add(self) -> None:
        if (sheet := self._document.sheet) is None:
            return
        like = next(iter(sheet.draft.program.scenarios), None)
        workflow, added = "" if like else sheet.place.workflow, list[str]()
        try:
            self._document.revise(lambda revision: added.append(add_scenario(revision, workflow, like)))
        except BadEdit as error:
            self._document.failed.emit(str(error))
        else:
            self.edit_asked.emit(added[0])
