"""The controls of the animation: its clock, pause and speed, and the case that is followed."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from wfdesigner.look import icon
from wfdesigner.results.scrubber import Scrubber
from wfdesigner.simulating.projector import SPEEDS
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.simulating.story import clock_of, story_of
from wfdesigner.widgets import ClippedLabel, plain_label, small_button
from wfresources.themes import Theme
from wfsl.syntax.literals import spell_duration


class Player(QWidget):
    def __init__(self, simulator: Simulator, theme: Theme) -> None:
        super().__init__()
        self._simulator, self._theme, self._projector = simulator, theme, simulator.projector
        self._rewind, self._play = small_button("Back to the first moment"), small_button("Play or pause the animation")
        self._previous, self._next = small_button("Previous case"), small_button("Next case")
        self._following, self.speed, self.scrubber = small_button("Follow a case"), QComboBox(), Scrubber(theme)
        self.clock, self.story = plain_label(role="figure"), ClippedLabel(role="small")
        self._arrange()
        projector = self._projector
        self._rewind.clicked.connect(lambda: projector.seek(0))
        self._play.clicked.connect(lambda: projector.pause() if projector.is_playing else projector.play())
        self._following.clicked.connect(lambda is_on: projector.step_case(1) if is_on else projector.follow(None))
        self._previous.clicked.connect(lambda: projector.step_case(-1))
        self._next.clicked.connect(lambda: projector.step_case(1))
        self.scrubber.actionTriggered.connect(self._scrub)
        self.speed.activated.connect(self._set_speed)
        projector.loaded.connect(self._load)
        projector.moved.connect(self._follow)

    def wear(self, theme: Theme) -> None:
        self._theme = self.scrubber.theme = theme
        for button, name in ((self._rewind, "rewind"), (self._previous, "previous"), (self._next, "next")):
            button.setIcon(icon(name, theme.text))
        self._following.setIcon(icon("follow", theme.followed))
        self._follow()

    def _arrange(self) -> None:
        self.clock.setFixedWidth(168)
        self.speed.setAccessibleName("Speed of the animation")
        self.speed.addItems([f"{spell_duration(speed)} a second" for speed in SPEEDS])
        self._following.setText("Follow a case")
        self._following.setCheckable(True)
        self._following.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        column, times, cases = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        for row in (times, cases):
            row.setSpacing(4)
            column.addLayout(row)
        for part in (self._rewind, self._play, self.clock, self.scrubber, self.speed):
            times.addWidget(part, stretch=int(part is self.scrubber))
        for part in (self._following, self._previous, self._next, self.story):
            cases.addWidget(part, stretch=int(part is self.story))

    def _scrub(self) -> None:
        self._projector.seek(self._projector.length * self.scrubber.sliderPosition() / self.scrubber.maximum())

    def _set_speed(self, index: int) -> None:
        self._projector.speed = SPEEDS[index]

    def _load(self) -> None:
        self.speed.setCurrentIndex(SPEEDS.index(self._projector.speed))
        self.scrubber.skyline = self._projector.reel.skyline if self._projector.reel else []

    def _follow(self) -> None:
        projector, simulation = self._projector, self._simulator.simulation
        if not (simulation and (reel := projector.reel)):
            return
        moment, case = projector.moment, projector.case
        self._play.setIcon(icon("pause" if projector.is_playing else "start", self._theme.text))
        self.clock.setText(clock_of(reel, moment))
        self.scrubber.setValue(round(self.scrubber.maximum() * moment / (projector.length or 1)))
        self._following.setChecked(case is not None)
        for button in (self._previous, self._next):
            button.setVisible(case is not None)
        counts = f"{reel.arrived(moment):,} arrived · {reel.inside(moment):,} inside · {reel.waiting(moment):,} waiting"
        extent = "the beginning of the first replication" if reel.film.is_cut else "the first replication"
        self.story.say(f"{counts}, in {extent}" if case is None else story_of(simulation.program, reel, case, moment))
