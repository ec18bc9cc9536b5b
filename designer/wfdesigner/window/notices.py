"""The strip in which the window speaks for itself."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy

from wfdesigner.widgets import Surface, plain_label, sentence

Offer = tuple[str, Callable[[], object]]


class Notice(Surface):
    def __init__(self) -> None:
        super().__init__("notice")
        self.label, self.offer, dismiss = plain_label(wraps=True), QPushButton(), QPushButton("Dismiss")
        self._deed: Callable[[], object] = tuple
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss.clicked.connect(self.hide)
        self.offer.clicked.connect(self._take_offer)
        row = QHBoxLayout(self)
        row.setContentsMargins(16, 6, 14, 6)
        row.addWidget(self.label, stretch=1)
        row.addWidget(self.offer)
        row.addWidget(dismiss)
        self.hide()

    def warn(self, message: str, offer: Offer | None = None) -> None:
        self._show(message, offer, is_alarm=True)

    def tell(self, message: str, offer: Offer | None = None) -> None:
        self._show(message, offer, is_alarm=False)

    def _show(self, message: str, offer: Offer | None, is_alarm: bool) -> None:
        self.label.setText("\n".join(sentence(message).splitlines()[:8]))
        caption, self._deed = offer or ("", tuple)
        self.offer.setText(caption)
        self.offer.setVisible(offer is not None)
        self.setProperty("alarm", is_alarm)
        self.style().polish(self)  # a style sheet does not watch properties
        self.show()

    def _take_offer(self) -> None:
        self.hide()
        self._deed()
