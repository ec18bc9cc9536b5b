"""The context pad is the row of buttons beside the selected node, which append the likely next steps."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QGraphicsView, QToolButton

from wfdesigner.canvas.nodes import NodeItem
from wfdesigner.canvas.picker import PickerOption
from wfdesigner.widgets.basic import Surface, hbox, small_button
from wfdesigner.widgets.style import icon

_GAP = 16
_MARGIN = 4


class ContextPad(Surface):
    def __init__(self, view: QGraphicsView) -> None:
        super().__init__("floating")
        self.setParent(view)
        self._view = view
        self.buttons: list[QToolButton] = []
        self._options: Sequence[PickerOption] = ()
        self._row = hbox(self, margins=(3, 3, 3, 3), spacing=0)
        self.hide()

    def show_options(self, options: Sequence[PickerOption], colour: str) -> None:
        self._options = options
        while len(self.buttons) < len(options):
            button = small_button("")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(lambda *_, pressed=button: self._options[self.buttons.index(pressed)].callback())
            self._row.addWidget(button)
            self.buttons.append(button)
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(options))
        for button, option in zip(self.buttons, options, strict=False):
            button.setIcon(icon(option.icon, colour))
            button.setToolTip(option.caption)
            button.setAccessibleName(option.caption)
        self._row.activate()
        self.adjustSize()

    def move_beside(self, node: QRect | None) -> None:
        """Moves to the first place round a node at which it covers no other, or else the least. None hides the pad."""
        self.setVisible(bool(node and self._options and self._view.rect().intersects(node)))
        if node:
            self.move(min(self._places_around(node), key=self._area_of_nodes_under).topLeft())

    def _places_around(self, node: QRect) -> list[QRect]:
        """Returns the places that are within the view, with the preferred ones first."""
        room = self._view.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        centred = max(room.left(), min(node.center().x() - self.width() // 2, room.right() - self.width()))
        level = node.center().y() - self.height() // 2
        above = QPoint(centred, node.top() - self.height() - _GAP)
        below = QPoint(centred, node.bottom() + _GAP)
        right = QPoint(node.right() + _GAP, level)
        left = QPoint(node.left() - self.width() - _GAP, level)
        places = [QRect(corner, self.size()) for corner in (above, below, right, left)]
        return [place for place in places if room.contains(place)] or [QRect(below, self.size())]

    def _area_of_nodes_under(self, place: QRect) -> int:
        nodes = (item for item in self._view.items(place) if isinstance(item, NodeItem))
        boxes = (item.mapRectToScene(item.body) for item in nodes)
        covered = (place & self._view.mapFromScene(box).boundingRect() for box in boxes)
        return sum(part.width() * part.height() for part in covered)
