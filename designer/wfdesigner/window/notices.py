"""What the window says for itself: a welcome while no file is open, and a strip for what has gone wrong."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout

from wfdesigner.widgets import Surface, plain_label


class Welcome(Surface):
    def __init__(self, open_a_file: QAction) -> None:
        super().__init__("welcome")
        button = QPushButton("Open a workflow…")
        button.setProperty("role", "primary")
        button.clicked.connect(open_a_file.trigger)
        column = QVBoxLayout(self)
        column.setSpacing(14)
        column.addStretch(2)
        words = plain_label("Open a .wfsl file to see its workflow, run it, and watch it work.", "quiet")
        for widget in (plain_label("wfstudio", "hero"), words, button):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch(3)


class Notice(Surface):
    def __init__(self) -> None:
        super().__init__("notice")
        self.label, dismiss = plain_label(wraps=True), QPushButton("Dismiss")
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.setContentsMargins(16, 7, 14, 7)
        row.addWidget(self.label, stretch=1)
        row.addWidget(dismiss)
        self.hide()

    def say(self, message: str) -> None:
        self.label.setText("\n".join((message[:1].upper() + message[1:1500]).splitlines()[:8]))
        self.show()
