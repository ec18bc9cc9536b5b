"""Keeps the items in step with a layout by comparing, so that a small change to the file touches few of them.

What is drawn inside an open task has the key of that task and a slash before its own, as in `diagnosis/examine`.
"""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsScene

from wfdesigner.canvas.annotations import FrameTitleItem, LaneHeaderItem, NoteItem, backdrop_of
from wfdesigner.canvas.arrows import ArrowItems
from wfdesigner.canvas.card_overlays import Forecast, SiteBadge
from wfdesigner.canvas.nodes import CardItem, ChipItem, GateItem, NodeItem, OpenCardItem, PillItem
from wfdesigner.canvas.simulation_painting import Gauge
from wfdesigner.widgets.painting import rect_of
from wfresources.themes import Theme
from wfsl import Problem
from wfsl.diagram.geometry import Rect, SpatialIndex
from wfsl.diagram.graph import Arrow, ArrowKey, DiagramNode, Key, inner_arrow_key
from wfsl.diagram.layout import DiagramLayout
from wfsl.diagram.progress import TaskProgress
from wfsl.diagram.routing import EdgeRoute

_ITEMS: dict[str, type[NodeItem]] = {
    "card": CardItem,
    "pill": PillItem,
    "gate": GateItem,
    "chip": ChipItem,
    "note": NoteItem,
    "tag": FrameTitleItem,
    "header": LaneHeaderItem,
}
_BOTTOM = -100  # the depth of the outermost lanes; each level inside an open task lies above the one around it


class DiagramScene(QGraphicsScene):
    restyled = Signal()  # some node has a new position or colour

    def __init__(self, theme: Theme, parent: QObject | None = None, is_on_screen: bool = True) -> None:
        super().__init__(parent)
        self.theme = theme
        self.layout: DiagramLayout | None = None
        self.nodes: dict[str, NodeItem] = {}
        self.arrows: dict[ArrowKey, ArrowItems] = {}
        self._backdrop: list[tuple[QGraphicsItem, tuple[str, ...], QPointF]] = []  # with its level and its place
        self.selection: set[Key] = set()
        self._is_on_screen = is_on_screen
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # its upkeep costs more than it saves

    @property
    def bounds(self) -> QRectF:
        return rect_of(self.layout.bounds) if self.layout else QRectF()

    def show_layout(self, layout: DiagramLayout | None, theme: Theme) -> None:
        if theme is not self.theme:
            self._sync_items(None)
        self.layout = layout
        self.theme = theme
        self._sync_items(layout)
        self.restyled.emit()

    def show_progress(self, progress: Mapping[str, TaskProgress]) -> None:
        """Shows a run's progress, which is given by the keys of the nodes."""
        for key, item in self.nodes.items():
            if (now := progress.get(key)) != item.progress:
                item.show_progress(now)
        self.restyled.emit()

    def show_gauges(self, gauges: Mapping[str, Gauge]) -> None:
        """Shows a simulation's gauges, which are given by the keys of the nodes."""
        for key, item in self.nodes.items():
            if (now := gauges.get(key)) != item.gauge:
                item.show_gauge(now)
        self.restyled.emit()

    def show_site_badges(self, site_badges: Mapping[str, SiteBadge]) -> None:
        """Shows where the tasks ran, which is given by the keys of the nodes."""
        for key, item in self.nodes.items():
            if (now := site_badges.get(key)) != item.site_badge:
                item.show_site_badge(now)

    def show_forecasts(self, forecasts: Mapping[str, Forecast]) -> None:
        """Shows what Run with Reuse would do, which is given by the keys of the nodes."""
        for key, item in self.nodes.items():
            if (now := forecasts.get(key)) != item.forecast:
                item.show_forecast(now)
        self.restyled.emit()

    def show_problems(self, problems: Mapping[str, list[Problem]]) -> None:
        for key, item in self.nodes.items():
            if item.problems or key in problems:
                item.show_problems(problems.get(key, []))

    def show_selection(self, selection: Collection[Key]) -> None:
        before = self.selection
        self.selection = set(selection)
        for key in before | self.selection:
            if item := self.nodes.get(key) if isinstance(key, str) else self.arrows.get(key):
                item.show_selected(key in self.selection)

    def shift(self, nodes: Collection[str], arrows: Collection[ArrowKey], by: QPointF) -> None:
        """Shows nodes and arrows at an offset from their positions in the layout, while they are dragged."""
        across, down = by.x(), by.y()
        for item in map(self.nodes.__getitem__, nodes):
            x, y = item.box.centre
            item.setPos(x + across, y + down)
        for key in arrows:
            for part in self.arrows[key].items:
                part.setPos(by)
        for part, tasks, home in self._backdrop:
            if tasks and tasks[0] in nodes:
                part.setPos(home + by)

    def _sync_items(self, layout: DiagramLayout | None) -> None:
        nodes: dict[str, DiagramNode] = {}
        boxes: dict[str, Rect] = {}
        depths: dict[str, float] = {}  # of the open cards
        arrows: dict[ArrowKey, Arrow] = {}
        routes: dict[ArrowKey, EdgeRoute] = {}
        for item, _, _ in self._backdrop:
            self.removeItem(item)
        self._backdrop = []
        for tasks, offset, level in layout.levels() if layout else ():
            prefix = "".join(f"{task}/" for task in tasks)
            own_nodes = level.diagram.nodes | level.diagram.annotations
            own_arrows = {arrow[:3]: arrow for arrow in level.diagram.arrows}
            if tasks:
                nodes |= {prefix + key: node for key, node in own_nodes.items()}
                boxes |= {prefix + key: box.moved(offset) for key, box in level.boxes.items()}
                arrows |= {inner_arrow_key(prefix, key): arrow for key, arrow in own_arrows.items()}
                routes |= {inner_arrow_key(prefix, key): way.moved(offset) for key, way in level.edge_routes.items()}
            else:
                nodes |= own_nodes
                boxes |= level.boxes
                arrows |= own_arrows
                routes |= level.edge_routes
            depth = _BOTTOM + 2 * len(tasks)
            depths |= {prefix + key: depth + 1 for key in level.insides}
            for item in backdrop_of(level, self.theme, depth):
                item.setPos(*offset)
                self._backdrop.append((item, tasks, QPointF(*offset)))
                self._add(item)
        self._sync_nodes(nodes, boxes, depths)
        self._sync_arrows(arrows, routes)

    def _sync_nodes(
        self, nodes: Mapping[str, DiagramNode], boxes: Mapping[str, Rect], depths: Mapping[str, float]
    ) -> None:
        for key in [key for key, item in self.nodes.items() if item.node != nodes.get(key) or item.box != boxes[key]]:
            self.removeItem(self.nodes.pop(key))
        on_top: SpatialIndex[None] = SpatialIndex()
        for key in nodes:
            if key not in self.nodes:
                kind = OpenCardItem if key in depths else _ITEMS[nodes[key].shape]
                self.nodes[key] = kind(nodes[key], boxes[key], self.theme)
                if key in depths:
                    self.nodes[key].setZValue(depths[key])
            elif on_top.within(boxes[key]):
                # Qt paints the newest item on top, but exports and clicks go by the order of the layout.
                self.removeItem(self.nodes[key])
            else:
                continue
            self._add(self.nodes[key])
            on_top.add(boxes[key], None)

    def _sync_arrows(self, arrows: Mapping[ArrowKey, Arrow], routes: Mapping[ArrowKey, EdgeRoute]) -> None:
        stale = [k for k, drawn in self.arrows.items() if drawn.arrow != arrows.get(k) or drawn.edge_route != routes[k]]
        for key in stale:
            for item in self.arrows.pop(key).items:
                self.removeItem(item)
        for key in [key for key in arrows if key not in self.arrows]:
            self.arrows[key] = ArrowItems(arrows[key], routes[key], self.theme)
            for item in self.arrows[key].items:
                self._add(item)

    def _add(self, item: QGraphicsItem) -> None:
        # What Python paints is kept as a pixmap, so that panning calls no Python. A file wants the strokes.
        if self._is_on_screen and isinstance(item, QGraphicsRectItem):
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.addItem(item)
