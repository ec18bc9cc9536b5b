"""The view with the controls that float over it, tied to a document."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QWidget

from wfdesigner.canvas.finder import Finder
from wfdesigner.canvas.legend import Legend
from wfdesigner.canvas.minimap import Minimap
from wfdesigner.canvas.scene import Scene
from wfdesigner.canvas.view import View, Viewpoint
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.widgets import Surface, button_for, plain_label
from wfresources.themes import Theme
from wfsl.diagram.progress import Progress

_Side = Qt.AlignmentFlag


class Canvas(QWidget):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document = document
        self._progress: Mapping[str, Progress] = {}
        self._viewpoints: dict[Place, Viewpoint | None] = {}
        self.scene = Scene(theme, self)
        self.view = View(self.scene)
        self.finder, self.legend, self.minimap = Finder(document), Legend(self.scene), Minimap(self.scene, self.view)
        self._nothing_to_draw = plain_label("This file has no workflow to draw.", "quiet")
        self._zoom = plain_label(role="small")
        self._toolbox = Surface("floating")
        self._controls = QHBoxLayout(self._toolbox)
        self._arrange()
        self.view.clicked.connect(document.select)
        self.view.double_clicked.connect(document.enter)
        self.view.moved.connect(self._show_zoom)
        self.finder.dismissed.connect(self._leave_finder)
        document.opened.connect(self._start_afresh)
        document.changed.connect(self._show_sheet)
        document.selected.connect(self._show_selection)
        document.revealed.connect(self.view.reveal)

    def offer(self, *actions: QAction) -> None:
        """Gives each action a floating button. The zoom stands after the first."""
        for action in actions:
            self._controls.addWidget(button_for(action))
        self._controls.insertWidget(1, self._zoom)

    def wear(self, theme: Theme) -> None:
        self.scene.show_sheet(self.scene.sheet, theme)
        self.show_progress(self._progress)
        self._show_selection()
        self.view.viewport().update()

    def show_progress(self, progress: Mapping[str, Progress]) -> None:
        self._progress = progress
        self.scene.show_progress(progress)

    def _arrange(self) -> None:
        self._zoom.setFixedWidth(40)
        self._zoom.setAlignment(_Side.AlignCenter)
        self._controls.setContentsMargins(4, 4, 4, 4)
        self._controls.setSpacing(2)
        whole, floating = QGridLayout(self), QGridLayout()
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(self.view, 0, 0)
        whole.addLayout(floating, 0, 0)
        floating.setContentsMargins(14, 14, 14, 14)
        floating.setRowStretch(0, 1)
        floating.addWidget(self._toolbox, 1, 0, _Side.AlignLeft)
        floating.addWidget(self.legend, 0, 0, _Side.AlignLeft | _Side.AlignBottom)
        floating.addWidget(self.minimap, 0, 0, 2, 1, _Side.AlignRight | _Side.AlignBottom)
        floating.addWidget(self.finder, 0, 0, _Side.AlignHCenter | _Side.AlignTop)
        floating.addWidget(self._nothing_to_draw, 0, 0, _Side.AlignCenter)
        for overlay in (self.legend, self.minimap, self.finder, self._nothing_to_draw):
            overlay.hide()
        self.view.lower()

    def _start_afresh(self) -> None:
        self._viewpoints.clear()
        self.scene.show_sheet(None, self.scene.theme)

    def _show_sheet(self) -> None:
        if self.scene.sheet:
            self._viewpoints[self.scene.sheet.place] = self.view.viewpoint
        sheet = self._document.sheet
        self.scene.show_sheet(sheet, self.scene.theme)
        self.show_progress(self._progress)
        self._show_selection()
        self._nothing_to_draw.setVisible(sheet is None)
        self.view.look_from(self._viewpoints.get(sheet.place) if sheet else None)

    def _show_selection(self) -> None:
        self.scene.show_selection(self._document.selection)

    def _show_zoom(self) -> None:
        self._zoom.setText(f"{max(0.01, self.view.zoom):.0%}")

    def _leave_finder(self) -> None:
        self.finder.hide()
        self.view.setFocus()
