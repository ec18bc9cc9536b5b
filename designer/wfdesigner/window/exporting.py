"""Asks how the canvas's picture should leave the window."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QWidget,
)

from wfdesigner.canvas.printing import ExportError, Markings, export_picture, rendered, size_of
from wfdesigner.widgets import plain_label, sentence
from wfsl import Program
from wfsl.diagram.picture import Picture

_FORMATS = {"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF document", "dot": "Graphviz DOT"}
_SCALES = (0.5, 1, 2, 3, 4, 6)


def copy_picture(picture: Picture, markings: Markings, scale: float = 2) -> None:
    QApplication.clipboard().setImage(QImage.fromData(rendered(picture, markings, "png", scale)))


class ExportDialog(QDialog):
    exported = Signal(str)

    def __init__(self, picture: Picture, markings: Markings, program: Program, parent: QWidget) -> None:
        super().__init__(parent)
        self._picture, self._markings, self._program = picture, markings, program
        self.format, self.scale = QComboBox(), QComboBox()
        self._size, self.error = plain_label(role="small"), plain_label(role="error", wraps=True)
        self.format.addItems(list(_FORMATS.values()))
        self.scale.addItems([f"{scale:g}×" for scale in _SCALES])
        self.scale.setCurrentIndex(_SCALES.index(2))
        self.copy, cancel, save = QPushButton("Copy to Clipboard"), QPushButton("Cancel"), QPushButton("Save…")
        save.setProperty("role", "primary")
        form, buttons = QFormLayout(self), QHBoxLayout()
        form.setContentsMargins(22, 20, 20, 18)
        form.setSpacing(10)
        form.addRow(plain_label("Export the picture", "title"))
        form.addRow("Format", self.format)
        form.addRow("Scale", self.scale)
        form.addRow("", self._size)
        form.addRow(self.error)
        form.addRow(buttons)
        for button in (self.copy, cancel, save):
            buttons.addWidget(button)
        save.setDefault(True)
        self.setWindowTitle("Export")
        self.error.hide()
        self.copy.clicked.connect(self._copy)
        cancel.clicked.connect(self.reject)
        save.clicked.connect(self._choose)
        for box in (self.format, self.scale):
            box.currentIndexChanged.connect(self._follow)
        self._follow()

    @property
    def _ending(self) -> str:
        return list(_FORMATS)[self.format.currentIndex()]

    def write(self, path: Path) -> None:
        try:
            export_picture(self._picture, self._markings, path, self._program, _SCALES[self.scale.currentIndex()])
        except ExportError as error:
            self.error.setText(sentence(str(error)))
            self.error.show()
            self.resize(self.width(), self.heightForWidth(self.width()))  # the message may take several lines
        else:
            self.exported.emit(f"The picture is in {path}.")
            self.accept()

    def _follow(self) -> None:
        size = size_of(self._picture, self._markings, "png", _SCALES[self.scale.currentIndex()])
        self.scale.setEnabled(self._ending == "png")
        self._size.setText(
            f"{size.width():,} × {size.height():,} pixels" if self._ending == "png" else "Sharp at any size"
        )

    def _copy(self) -> None:
        copy_picture(self._picture, self._markings, _SCALES[self.scale.currentIndex()])
        self.exported.emit("The picture is on the clipboard.")
        self.accept()

    def _choose(self) -> None:
        proposal = self._program.path.with_suffix(f".{self._ending}")
        kind = f"{_FORMATS[self._ending]} (*.{self._ending})"
        dialog = QFileDialog(
            self, "Export the picture", str(proposal), kind, acceptMode=QFileDialog.AcceptMode.AcceptSave
        )
        dialog.setDefaultSuffix(self._ending)
        if dialog.exec():
            self.write(Path(dialog.selectedFiles()[0]))
