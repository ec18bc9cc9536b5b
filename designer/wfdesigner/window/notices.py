"""The strip in which the window speaks for itself."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy

from wfdesigner.widgets import Surface, plain_label, sentence

Offer = tuple[str, Callable[[], object]]


class Notice(Surface):
    def __init__(self) -> None:
        super().__init__("notice")
        self.label = plain_label(wraps=True)
        self.offer = QPushButton()
        self.other_offer = QPushButton()
        dismiss = QPushButton("Dismiss")
        self._callbacks: dict[QPushButton, Callable[[], object]] = {}
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss.clicked.connect(self.hide)
        self.offer.clicked.connect(lambda: self._take(self.offer))
        self.other_offer.clicked.connect(lambda: self._take(self.other_offer))
        row = QHBoxLayout(self)
        row.setContentsMargins(16, 6, 14, 6)
        row.addWidget(self.label, stretch=1)
        row.addWidget(self.offer)
        row.addWidget(self.other_offer)
        row.addWidget(dismiss)
        self.hide()

    def warn(self, message: str, offer: Offer | None = None, other_offer: Offer | None = None) -> None:
        self._show(message, (offer, other_offer), is_alarm=True)

    def tell(self, message: str, offer: Offer | None = None) -> None:
        self._show(message, (offer, None), is_alarm=False)

    def _show(self, message: str, offers: tuple[Offer | None, Offer | None], is_alarm: bool) -> None:
        self.label.setText("\n".join(sentence(message).splitlines()[:8]))
        for button, offer in zip((self.offer, self.other_offer), offers, strict=True):
            caption, self._callbacks[button] = offer or ("", tuple)
            button.setText(caption)
            button.setVisible(offer is not None)
        self.setProperty("alarm", is_alarm)
        self.style().polish(self)  # a style sheet does not watch properties
        self.show()

    def _take(self, button: QPushButton) -> None:
        self.hide()
        self._callbacks[button]()
