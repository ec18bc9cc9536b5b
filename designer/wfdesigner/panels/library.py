"""The repository: what this file, the built-in library and the user's folders offer for reuse."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QPushButton, QVBoxLayout, QWidget

from wfdesigner.background import Background
from wfdesigner.canvas.canvas import Canvas
from wfdesigner.document.document import Document
from wfdesigner.editing.library import built_in_parts, parts_in_folder, parts_of
from wfdesigner.editing.parts import Part
from wfdesigner.look import remember, remembered
from wfdesigner.panels.shelf import Shelf
from wfdesigner.widgets import plain_caption


class Library(QWidget):
    def __init__(self, document: Document, canvas: Canvas) -> None:
        super().__init__()
        self._document, self._scanning = document, Background(self)
        self._found: dict[str, list[Part]] = {}
        self._is_scan_due = False
        self.query, self.shelf = QLineEdit(placeholderText="Search", clearButtonEnabled=True), Shelf(canvas)
        folders, self._menu = QPushButton("Your folders"), QMenu(self)
        folders.setProperty("role", "link")
        folders.clicked.connect(lambda: self._offer_folders(folders))
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 8, 6, 6)
        for widget in (self.query, self.shelf, folders):
            column.addWidget(widget)
        self.query.textChanged.connect(self.restock)
        document.checked.connect(self.restock)
        document.opened.connect(self._scan)
        document.changed.connect(lambda: self._scan() if self._is_scan_due else None)

    def offered(self) -> list[Part]:
        return [part for parts in self._groups().values() for part in parts]

    def set_folders(self, folders: list[str]) -> None:
        remember("library", list(dict.fromkeys(folders)))
        self._scan()

    def restock(self) -> None:
        if self.isVisible():
            words = self.query.text().casefold().split()
            groups = {
                title: [
                    part
                    for part in parts
                    if all(word in f"{part.title} {part.name} {part.hint}".casefold() for word in words)
                ]
                for title, parts in self._groups().items()
            }
            self.shelf.stock({title: parts for title, parts in groups.items() if parts} or {"Nothing matches": []})

    def showEvent(self, event: QShowEvent) -> None:
        self.restock()
        self._scan()

    def _groups(self) -> dict[str, list[Part]]:
        sheet = self._document.sheet
        own = [part for part in parts_of(sheet.draft.program) if part.name != sheet.place.workflow] if sheet else []
        others = {title: [p for p in parts if p.path != self._document.path] for title, parts in self._found.items()}
        return {"In this file": own} | others

    def _scan(self) -> None:
        self._is_scan_due = not self._document.is_drawn
        if self._is_scan_due:  # reading the library would slow the first picture
            return
        folders = [Path(folder) for folder in remembered("library")]
        names = [folder.name for folder in folders]
        titles = {str(f) if names.count(f.name) > 1 else f.name: f for f in folders}
        work = lambda: {title: parts_in_folder(folder) for title, folder in titles.items()} | built_in_parts()  # noqa: E731
        self._scanning.ask(
            work, self._take, lambda error: self._document.failed.emit(f"the library could not be read: {error}")
        )

    def _take(self, found: dict[str, list[Part]]) -> None:
        self._found = found
        self.restock()

    def _offer_folders(self, button: QWidget) -> None:
        folders = remembered("library")
        self._menu.clear()
        self._menu.addAction("Add a folder…", self._add_folder)
        for folder in folders:
            others = [other for other in folders if other != folder]
            self._menu.addAction(plain_caption(f"Forget {folder}"), partial(self.set_folders, others))
        self._menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder of .wfsl files"):
            self.set_folders([*remembered("library"), folder])
