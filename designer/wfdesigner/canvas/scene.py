"""Keeps the items in step with a sheet by comparing, so that a small change to the file touches few of them."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsScene

from wfdesigner.canvas.arrows import Track, items_for
from wfdesigner.canvas.ink import rect_of
from wfdesigner.canvas.nodes import Figure, NodeItem, item_for
from wfdesigner.document.sheet import Sheet
from wfresources.themes import Theme
from wfsl.diagram.progress import Progress


class Scene(QGraphicsScene):
    restyled = Signal()  # some node has a new place or colour

    def __init__(self, theme: Theme, parent: QObject | None = None, is_on_screen: bool = True) -> None:
        super().__init__(parent)
        self.theme = theme
        self.sheet: Sheet | None = None
        self.nodes: dict[str, NodeItem] = {}
        self._tracks: dict[Track, list[QGraphicsItem]] = {}
        self._cards_by_path: dict[str, NodeItem] = {}
        self._is_on_screen = is_on_screen
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # its upkeep costs more than it saves

    @property
    def bounds(self) -> QRectF:
        return rect_of(self.sheet.picture.bounds) if self.sheet else QRectF()

    def show_sheet(self, sheet: Sheet | None, theme: Theme) -> None:
        if theme is not self.theme:
            self._follow({}, [])
        self.sheet, self.theme = sheet, theme
        self._follow(_figures(sheet) if sheet else {}, _tracks(sheet) if sheet else [])
        cards = {key: item for key, item in self.nodes.items() if item.node.shape == "card"}
        self._cards_by_path = {sheet.place.path_of(key): item for key, item in cards.items()} if sheet else {}
        self.restyled.emit()

    def show_progress(self, progress: Mapping[str, Progress]) -> None:
        """`progress` is by task path."""
        for path, card in self._cards_by_path.items():
            card.show_progress(progress.get(path))
        self.restyled.emit()

    def show_selection(self, selection: str | None) -> None:
        for key, item in self.nodes.items():
            if item.is_chosen != (key == selection):
                item.show_chosen(key == selection)

    def _follow(self, figures: dict[str, Figure], tracks: list[Track]) -> None:
        for key in [key for key, item in self.nodes.items() if figures.get(key) != item.figure]:
            self.removeItem(self.nodes.pop(key))
        for track in self._tracks.keys() - tracks:
            for item in self._tracks.pop(track):
                self.removeItem(item)
        for key, figure in figures.items():
            if key not in self.nodes:
                self.nodes[key] = item_for(figure, self.theme)
                self._add(self.nodes[key])
        for track in tracks:
            if track not in self._tracks:
                self._tracks[track] = items_for(track, self.theme)
                for item in self._tracks[track]:
                    self._add(item)

    def _add(self, item: QGraphicsItem) -> None:
        # What Python paints is kept as a pixmap, so that panning calls no Python. A file wants the strokes.
        if self._is_on_screen and isinstance(item, QGraphicsRectItem):
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.addItem(item)


def _figures(sheet: Sheet) -> dict[str, Figure]:
    nodes, boxes = sheet.picture.diagram.nodes, sheet.picture.boxes
    return {key: Figure(node, boxes[key], tuple(sheet.problems.get(key, ()))) for key, node in nodes.items()}


def _tracks(sheet: Sheet) -> list[Track]:
    picture = sheet.picture
    return [Track(arrow, *picture.courses[arrow.key][:2]) for arrow in picture.diagram.arrows]
