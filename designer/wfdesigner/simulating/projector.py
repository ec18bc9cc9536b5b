"""The moment of a film that is on show, and the case that is followed through it."""

from math import log
from statistics import median
from time import monotonic

from PySide6.QtCore import QObject, QTimer, Signal

from wfdesigner.simulating.reel import Reel

SPEEDS = (0.01, 0.1, 1, 10, 60, 300, 600, 1800, 3600, 21600, 86400)
_FRAME_MS = 40
_PLEASANT = 12  # seconds for a usual case to pass through, until the user picks a speed


class Projector(QObject):
    loaded = Signal()
    moved = Signal(float)  # with the moment from which it has played; after a leap, that is the present one

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.reel: Reel | None = None
        self.moment, self.speed = 0.0, 1.0
        self.case: int | None = None
        self._played_at = 0.0
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._advance)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def length(self) -> float:
        return self.reel.film.length if self.reel else 0

    def load(self, reel: Reel | None) -> None:
        self._timer.stop()
        self.reel, self.case = reel, None
        cases = reel.film.cases if reel else []
        stays = [one.ended - one.arrived for one in cases if one.ended is not None]
        wish = max(1e-3, median(stays) if stays else self.length) / _PLEASANT
        self.speed = min(SPEEDS, key=lambda speed: abs(log(speed / wish)))
        self.moment = cases[0].arrived if cases else 0
        self.loaded.emit()
        self.seek(self.moment)

    def seek(self, moment: float) -> None:
        self.moment = min(max(0, moment), self.length)
        self.moved.emit(self.moment)

    def play(self) -> None:
        """From the beginning, if it stands at the end."""
        self._played_at = monotonic()
        self._timer.start()
        self.seek(0 if self.moment >= self.length else self.moment)

    def pause(self) -> None:
        self._timer.stop()
        self.seek(self.moment)

    def follow(self, case: int | None) -> None:
        """Goes to its arrival, unless it is inside now."""
        cases = self.reel.film.cases if self.reel else []
        self.case = None if case is None or not cases else min(max(0, case), len(cases) - 1)
        journey = None if self.case is None else cases[self.case]
        is_away = journey and not journey.arrived <= self.moment < (journey.ended or self.length)
        self.seek(journey.arrived if journey and is_away else self.moment)

    def step_case(self, step: int) -> None:
        """With none followed, the next is the next to arrive, and the previous is the latest that has."""
        if self.case is not None:
            self.follow(self.case + step)
        elif self.reel:
            self.follow(self.reel.arrived(self.moment) - (step < 0))

    def _advance(self) -> None:
        since, now = self.moment, monotonic()
        self.moment, self._played_at = min(self.length, since + (now - self._played_at) * self.speed), now
        if self.moment >= self.length:
            self._timer.stop()
        self.moved.emit(since)
