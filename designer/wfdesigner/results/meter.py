"""How far a simulation has come, and the way to cancel it."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from wfdesigner.simulating.simulator import Simulator
from wfdesigner.widgets import button_for, plain_label

_STEPS = 1_000


class Meter(QWidget):
    def __init__(self, simulator: Simulator, cancel: QAction) -> None:
        super().__init__()
        self._simulator = simulator
        self.bar, self._words = QProgressBar(textVisible=False, maximum=_STEPS), plain_label(role="small")
        self.bar.setFixedWidth(110)
        self.bar.setAccessibleName("Progress of the simulation")
        self._words.setMinimumWidth(34)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 0, 0)
        for widget in (self.bar, self._words, button_for(cancel, "quiet")):
            row.addWidget(widget)
        simulator.progressed.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        progress = self._simulator.progress
        self.setVisible(progress is not None)
        self.bar.setValue(int((progress or 0) * _STEPS))
        self._words.setText("Writing CSV files: " * self._simulator.is_writing + f"{progress or 0:.0%}")
