"""The strip above the canvas that says which simulation lies over it, and how to read that."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from wfdesigner.look import icon
from wfdesigner.results.duty import Duty
from wfdesigner.results.marks import colours_of, dot
from wfdesigner.results.offers import Offers
from wfdesigner.results.player import Player
from wfdesigner.simulating.names import scenario_title
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.widgets import Chip, ClippedLabel, Surface, plain_label, segments_for, small_button
from wfexec import backstage
from wfresources.themes import Theme


class Banner(Surface):
    def __init__(self, simulator: Simulator, offers: Offers, theme: Theme) -> None:
        super().__init__("banner")
        self._simulator, self._theme = simulator, theme
        self.scenario = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.stale, self._dismiss = Chip(), small_button("Stop showing the simulation")
        self.player, self.duty = Player(simulator, theme), Duty(simulator, theme)
        self._key, self._words = QWidget(), ClippedLabel(role="small")
        self._ramp, self._hottest = _Ramp(theme), plain_label(role="small")
        self._arrange(offers)
        self.scenario.activated.connect(lambda: simulator.choose(self.scenario.currentData()))
        self._dismiss.clicked.connect(lambda: simulator.show(None))
        simulator.found.connect(self._list_scenarios)
        simulator.changed.connect(self._follow)
        self.hide()

    def wear(self, theme: Theme) -> None:
        self._theme = self._ramp.theme = self.duty.theme = theme
        self._dismiss.setIcon(icon("remove", theme.quiet_text))
        self.player.wear(theme)
        self._list_scenarios()
        self._follow()

    def _arrange(self, offers: Offers) -> None:
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.scenario.setAccessibleName("Scenario on the canvas")
        self.scenario.setMaximumWidth(220)
        column, row, key = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout(self._key)
        column.setContentsMargins(12, 6, 8, 7)
        column.setSpacing(4)
        key.setContentsMargins(0, 0, 0, 0)
        for part in (plain_label("0", "small"), self._ramp, self._hottest):
            key.addWidget(part)
        row.setSpacing(10)
        for control in (self.scenario, segments_for([offers.heat, offers.film]), self.stale, self._key):
            row.addWidget(control)
        row.addWidget(self._words, stretch=1)
        row.addWidget(self.duty, stretch=1)
        row.addWidget(self._dismiss)
        column.addLayout(row)
        column.addWidget(self.player)

    def _list_scenarios(self) -> None:
        self.scenario.clear()
        if simulation := self._simulator.simulation:
            for name, colour in colours_of(simulation, self._theme).items():
                self.scenario.addItem(QIcon(dot(colour)), scenario_title(simulation.scenarios[name]), name)

    def _follow(self) -> None:
        simulator, heat_map = self._simulator, self._simulator.heat_map
        is_heat, hottest = simulator.layer == "heat", heat_map.hottest if heat_map else 0
        has_film = simulator.layer == "film" and simulator.projector.reel is not None
        self.setVisible(simulator.layer is not None)
        self.scenario.setCurrentIndex(self.scenario.findData(simulator.chosen))
        self.stale.show_state("Stale", "queued" if simulator.is_stale else None)
        self._key.setVisible(is_heat and hottest > 0 and not simulator.is_stale)
        self._hottest.setText(backstage.spell_figure(hottest, "duration"))
        meaning = (
            "Mean wait for each visit. Double-click a card to look inside." if hottest else "No case waits anywhere."
        )
        self._words.say(meaning if is_heat else "Preparing the animation…")
        self._words.setVisible(not has_film)
        self.duty.setVisible(has_film)
        self.player.setVisible(has_film)


class _Ramp(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.setFixedSize(110, 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        ramp = QLinearGradient(0, 0, self.width(), 0)
        for step, colour in enumerate(self.theme.heat):
            ramp.setColorAt(step / (len(self.theme.heat) - 1), QColor(colour))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ramp)
            painter.drawRoundedRect(QRectF(self.rect()), 4, 4)
