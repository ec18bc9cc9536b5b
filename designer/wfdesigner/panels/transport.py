"""Plays a run again: rewind, play, a scrubber and the speed."""

from math import log

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSlider, QWidget

from wfdesigner.look import icon
from wfdesigner.running.monitor import Monitor
from wfdesigner.widgets import plain_label, small_button
from wfresources.themes import Theme
from wfsl.syntax.literals import spell_duration

_SPEEDS = (0.001, 0.01, 0.1, 0.5, 1, 2, 10, 60, 600, 3600, 86400)
_STEPS = 2_000
_PLEASANT = 8  # seconds for a whole replay, until the user picks a speed


class Transport(QWidget):
    def __init__(self, monitor: Monitor, theme: Theme) -> None:
        super().__init__()
        self._monitor, self._playhead, self._theme = monitor, monitor.playhead, theme
        self.rewind, self.play = small_button("Back to the beginning"), small_button("Play or pause")
        self.latest, self.dismiss = small_button("On to the end"), small_button("Stop showing this run")
        self.slider, self.speed = QSlider(Qt.Orientation.Horizontal), QComboBox()
        self._clock = plain_label(role="small")
        self._clock.setFixedWidth(118)
        self.slider.setMaximum(_STEPS)
        self.slider.setFixedWidth(200)
        self.slider.setPageStep(_STEPS // 10)
        self.slider.setSingleStep(_STEPS // 200)
        self.slider.setAccessibleName("Moment")
        self.speed.setAccessibleName("Speed")
        self.speed.addItems([f"×{speed:,g}" for speed in _SPEEDS])
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 8, 0)
        row.setSpacing(4)
        for widget in (self.rewind, self.play, self.latest, self.slider, self._clock, self.speed, self.dismiss):
            row.addWidget(widget)
        playhead = self._playhead
        self.rewind.clicked.connect(lambda: playhead.seek(0))
        self.play.clicked.connect(lambda: playhead.pause() if playhead.is_playing else playhead.play())
        self.latest.clicked.connect(lambda: playhead.seek(None))
        self.dismiss.clicked.connect(monitor.forget)
        self.slider.actionTriggered.connect(self._scrub)
        self.speed.currentIndexChanged.connect(self._set_speed)
        playhead.moved.connect(self._follow)
        monitor.state_changed.connect(self._follow_run)
        self._follow_run()

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        for button, name in ((self.rewind, "rewind"), (self.latest, "latest"), (self.dismiss, "remove")):
            button.setIcon(icon(name, theme.text, theme.faint_text))
        self._follow()

    def _scrub(self) -> None:
        share = self.slider.sliderPosition() / _STEPS
        self._playhead.seek(None if share == 1 else share * self._playhead.recording.length)

    def _set_speed(self, index: int) -> None:
        self._playhead.speed = _SPEEDS[index]

    def _follow(self) -> None:
        moment, length = self._playhead.moment, self._playhead.recording.length
        self.play.setIcon(
            icon("pause" if self._playhead.is_playing else "start", self._theme.text, self._theme.faint_text)
        )
        self.latest.setEnabled(moment is not None)
        self._clock.setText(
            spell_duration(length) if moment is None else f"{spell_duration(moment)} of {spell_duration(length)}"
        )
        if not self.slider.isSliderDown():
            self.slider.setValue(_STEPS if moment is None or not length else round(_STEPS * moment / length))

    def _follow_run(self) -> None:
        self.setVisible(self._monitor.state is not None)
        self.dismiss.setEnabled(not self._monitor.is_live)
        wish = max(0.001, self._playhead.recording.length) / _PLEASANT if self._monitor.status else 1
        self.speed.setCurrentIndex(_SPEEDS.index(min(_SPEEDS, key=lambda speed: abs(log(speed / wish)))))
