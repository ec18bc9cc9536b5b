"""The strip above the canvas that plays the way to a flaw, a step a second."""

import math

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.look import icon
from wfdesigner.running.playhead import Playhead
from wfdesigner.running.recording import Recording, line_of
from wfdesigner.widgets import ClippedLabel, Surface, plain_label, sentence, small_button
from wfexec import backstage
from wfresources.themes import Theme

_LONGEST_PLAY = 20  # seconds, so that a long trace goes faster


class Tracer(Surface):
    changed = Signal()  # it has begun or ended

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__("banner")
        self.flaw: wfexec.Flaw | None = None
        self.playhead = Playhead(self)
        self._document, self._theme = document, theme
        self.words, self._outcome = ClippedLabel(), plain_label(role="small", wraps=True)
        self._back, self._play, self._on = map(small_button, ("Step back", "Play the trace", "Step on"))
        self._dismiss = small_button("Stop showing the trace")
        self._arrange()
        self._back.clicked.connect(lambda: self._go(-1))
        self._on.clicked.connect(lambda: self._go(1))
        self._play.clicked.connect(lambda: self.playhead.pause() if self.playhead.is_playing else self.playhead.play())
        self._dismiss.clicked.connect(self.end)
        self.playhead.moved.connect(self._follow)
        document.revised.connect(self.end)
        self.hide()

    @property
    def step(self) -> int:
        last = len(self.flaw.trace) - 1 if self.flaw else 0
        return last if self.playhead.moment is None else min(last, math.floor(self.playhead.moment))

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        for button, name in ((self._back, "previous"), (self._on, "next"), (self._dismiss, "remove")):
            button.setIcon(icon(name, theme.text, theme.faint_text))
        self._follow()

    def play(self, flaw: "wfexec.Flaw") -> None:
        if (draft := self._document.draft) is None:
            return
        narrator, recording = backstage.Narrator(draft.program, flaw.workflow), Recording()
        recording.extend([line_of(event, narrator) for step in flaw.trace for event in step.events])
        self.flaw, self.playhead.speed = flaw, max(1, len(flaw.trace) / _LONGEST_PLAY)
        self._outcome.setText(sentence(flaw.problem.message))
        self._document.go_to(Place(flaw.workflow))
        self.playhead.load(recording)
        self.playhead.play()
        self.show()
        self.changed.emit()

    def end(self) -> None:
        if self.flaw:
            self.flaw = None
            self.playhead.load(Recording())
            self.hide()
            self.changed.emit()

    def _arrange(self) -> None:
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(12, 6, 8, 7)
        column.setSpacing(2)
        for button in (self._back, self._play, self._on):
            row.addWidget(button)
        row.addWidget(self.words, stretch=1)
        row.addWidget(self._dismiss)
        column.addLayout(row)
        column.addWidget(self._outcome)

    def _go(self, steps: int) -> None:
        goal = max(0, self.step + steps)
        self.playhead.pause()
        self.playhead.seek(goal)

    def _follow(self) -> None:
        self._play.setIcon(icon("pause" if self.playhead.is_playing else "start", self._theme.text))
        if flaw := self.flaw:
            self.words.say(sentence(f"step {self.step + 1} of {len(flaw.trace)}: {flaw.trace[self.step].text}"))
            self._back.setEnabled(self.step > 0)
            self._on.setEnabled(self.step < len(flaw.trace) - 1)
