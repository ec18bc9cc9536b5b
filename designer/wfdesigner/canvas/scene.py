"""Keeps the items in step with a sheet by comparing, so that a small change to the file touches few of them."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsScene

from wfdesigner.canvas.arrows import ArrowItems
from wfdesigner.canvas.gauges import Gauge
from wfdesigner.canvas.ink import rect_of
from wfdesigner.canvas.nodes import NodeItem, item_for
from wfdesigner.running.loads import Whereabouts
from wfresources.themes import Theme
from wfsl import Problem
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.picture import Picture
from wfsl.diagram.progress import Progress


class Scene(QGraphicsScene):
    restyled = Signal()  # some node has a new place or colour

    def __init__(self, theme: Theme, parent: QObject | None = None, is_on_screen: bool = True) -> None:
        super().__init__(parent)
        self.theme = theme
        self.picture: Picture | None = None
        self.nodes: dict[str, NodeItem] = {}
        self.arrows: dict[ArrowKey, ArrowItems] = {}
        self._chosen: set[Key] = set()
        self._is_on_screen = is_on_screen
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # its upkeep costs more than it saves

    @property
    def bounds(self) -> QRectF:
        return rect_of(self.picture.bounds) if self.picture else QRectF()

    def show_picture(self, picture: Picture | None, theme: Theme) -> None:
        if theme is not self.theme:
            self._follow(None)
        self.picture, self.theme = picture, theme
        self._follow(picture)
        self.restyled.emit()

    def show_progress(self, progress: Mapping[str, Progress]) -> None:
        """By node."""
        for key, item in self.nodes.items():
            if (now := progress.get(key)) != item.progress:
                item.show_progress(now)
        self.restyled.emit()

    def show_gauges(self, gauges: Mapping[str, Gauge]) -> None:
        """By node."""
        for key, item in self.nodes.items():
            if (now := gauges.get(key)) != item.gauge:
                item.show_gauge(now)
        self.restyled.emit()

    def show_whereabouts(self, whereabouts: Mapping[str, Whereabouts]) -> None:
        """By node."""
        for key, item in self.nodes.items():
            if (now := whereabouts.get(key)) != item.whereabouts:
                item.show_whereabouts(now)

    def show_problems(self, problems: Mapping[str, list[Problem]]) -> None:
        for key, item in self.nodes.items():
            if item.problems or key in problems:
                item.show_problems(problems.get(key, []))

    def show_selection(self, selection: Collection[Key]) -> None:
        before, self._chosen = self._chosen, set(selection)
        for key in before | self._chosen:
            if item := self.nodes.get(key) if isinstance(key, str) else self.arrows.get(key):
                item.show_chosen(key in self._chosen)

    def shift(self, nodes: Collection[str], arrows: Collection[ArrowKey], by: QPointF) -> None:
        """Shows them away from where the picture has them."""
        across, down = by.x(), by.y()
        for item in map(self.nodes.__getitem__, nodes):
            x, y = item.box.centre
            item.setPos(x + across, y + down)
        for key in arrows:
            for part in self.arrows[key].items:
                part.setPos(by)

    def _follow(self, picture: Picture | None) -> None:
        nodes, boxes = (picture.diagram.nodes, picture.boxes) if picture else ({}, {})
        arrows, courses = ({a[:3]: a for a in picture.diagram.arrows}, picture.courses) if picture else ({}, {})
        for key in [key for key, item in self.nodes.items() if item.node != nodes.get(key) or item.box != boxes[key]]:
            self.removeItem(self.nodes.pop(key))
        for ends in [
            k for k, drawn in self.arrows.items() if drawn.arrow != arrows.get(k) or drawn.course != courses[k]
        ]:
            for part in self.arrows.pop(ends).items:
                self.removeItem(part)
        for key in [key for key in nodes if key not in self.nodes]:
            self.nodes[key] = item_for(nodes[key], boxes[key], self.theme)
            self._add(self.nodes[key])
        for ends in [ends for ends in arrows if ends not in self.arrows]:
            self.arrows[ends] = ArrowItems(arrows[ends], courses[ends], self.theme)
            for part in self.arrows[ends].items:
                self._add(part)

    def _add(self, item: QGraphicsItem) -> None:
        # What Python paints is kept as a pixmap, so that panning calls no Python. A file wants the strokes.
        if self._is_on_screen and isinstance(item, QGraphicsRectItem):
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.addItem(item)
