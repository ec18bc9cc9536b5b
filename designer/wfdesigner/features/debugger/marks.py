"""Draws a dot on each node that has a breakpoint, and a frame round those at which the debugger has stopped."""

from PySide6.QtCore import QObject, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsItem, QGraphicsPathItem

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.document.diagram_page import DiagramPage
from wfdesigner.document.document import Document
from wfdesigner.features.debugger.breakpoints import marked_nodes
from wfdesigner.features.debugger.debugger import DebuggerController
from wfdesigner.widgets.painting import rect_of
from wfdesigner.widgets.style import outline_of_icon
from wfresources.themes import Theme
from wfsl.model.paths import without_indices

_DOT = 7  # its radius
_BADGE = 11
_GAP = 6  # between a node and its frame
_ABOVE_NODES = 2.8


class DebuggerMarks(QObject):
    def __init__(self, document: Document, debugger: DebuggerController, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.dots: dict[str, bool] = {}  # by node, whether the breakpoint is its own and not on one of its states
        self.frames: set[str] = set()  # the nodes that have one
        self._document = document
        self._debugger = debugger
        self._scene = canvas.scene
        self._items: list[QGraphicsItem] = []
        self._drawn_on: tuple[object, object] = None, None  # the layout and the theme
        self._scene.restyled.connect(self._follow_scene)
        debugger.changed.connect(self._draw)
        debugger.breakpoints_changed.connect(self._draw)

    def _follow_scene(self) -> None:
        if self._drawn_on[0] is not self._scene.layout or self._drawn_on[1] is not self._scene.theme:
            self._draw()

    def _draw(self) -> None:
        layout = self._scene.layout
        theme = self._scene.theme
        page = self._document.page
        self._drawn_on = layout, theme
        for item in self._items:
            self._scene.removeItem(item)
        boxes = {key: item.box for key, item in self._scene.nodes.items()}
        dots = marked_nodes(page, self._debugger.breakpoints) if page else {}
        self.dots = {key: is_own for key, is_own in dots.items() if key in boxes}
        self.frames = {key for key in self._stopped_nodes(page) if key in boxes} if page else set()
        self._items = [item for key in self.frames for item in _frame(rect_of(boxes[key]), theme)]
        self._items += [_dot(rect_of(boxes[key]), is_own, theme) for key, is_own in self.dots.items()]
        for item in self._items:
            item.setZValue(_ABOVE_NODES)
            item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
            self._scene.addItem(item)

    def _stopped_nodes(self, page: DiagramPage) -> list[str]:
        """Returns the cards at or inside which the debugger has stopped, or the states in which it has."""
        debugger = self._debugger
        if not debugger.is_at_a_stop or debugger.workflow != page.diagram_path.workflow:
            return []
        paths = [(*without_indices(stop.task).split("/"), stop.state) for stop in debugger.stops]
        return [
            prefix + path[len(tasks)]
            for prefix, tasks in ((prefix, level.diagram_path.tasks) for prefix, level in page.levels.items())
            for path in paths
            if len(path) > len(tasks) and path[: len(tasks)] == tasks
        ]


def _dot(box: QRectF, is_own: bool, theme: Theme) -> QGraphicsItem:
    """Returns a dot on the bottom left corner. It is hollow if the breakpoint is on one of the task's states."""
    colour = QColor(theme.phases["failed"].line)
    dot = QGraphicsEllipseItem(-_DOT, -_DOT, 2 * _DOT, 2 * _DOT)
    dot.setPos(box.left() + 3, box.bottom() - 3)
    dot.setPen(QPen(QColor(theme.card), 1.5) if is_own else QPen(colour, 2.5))
    dot.setBrush(colour if is_own else QColor(theme.card))
    return dot


def _frame(box: QRectF, theme: Theme) -> list[QGraphicsItem]:
    """Returns a frame with the symbol of a pause on it, so that it does not rest on its colour alone."""
    colour = QColor(theme.followed)
    outline = QPainterPath()
    outline.addRoundedRect(box.adjusted(-_GAP, -_GAP, _GAP, _GAP), 13, 13)
    frame = QGraphicsPathItem(outline)
    frame.setPen(QPen(colour, 3))
    badge = QGraphicsEllipseItem(-_BADGE, -_BADGE, 2 * _BADGE, 2 * _BADGE)
    symbol = QGraphicsPathItem(outline_of_icon("pause", 16))
    for item, fill in ((badge, colour), (symbol, QColor(theme.card))):
        item.setPos(box.left() + 2.5 * _BADGE, box.bottom() + _GAP)  # clear of a card's counts
        item.setPen(Qt.PenStyle.NoPen)
        item.setBrush(fill)
    return [frame, badge, symbol]
