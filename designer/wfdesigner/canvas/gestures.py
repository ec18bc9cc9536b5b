"""Each gesture is an object that lives from a press of the mouse to its release, and that Escape can cancel."""

from collections.abc import Callable, Mapping
from typing import Protocol

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QApplication

from wfdesigner.canvas.arrows import line_along
from wfdesigner.canvas.gesture_feedback import GestureFeedback, elbow
from wfdesigner.canvas.scene import DiagramScene
from wfdesigner.editing import spacing
from wfdesigner.widgets.painting import rect_of
from wfsl.diagram.annotations import lane_key
from wfsl.diagram.bends import bent_route, with_leg_moved
from wfsl.diagram.geometry import Point, between
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.layout import DiagramLayout

_SNAP = 7  # pixels
_MOST_ELBOWS = 60


class Gesture(Protocol):
    def move(self, pixel: QPoint, at: Point) -> None:
        """Follows the pointer to a pixel of the view, which shows the point `at` of the diagram."""

    def finish(self) -> None: ...

    def cancel(self) -> None: ...


class PressGesture:
    """Acts as a click, unless the pointer goes far enough to begin a drag."""

    def __init__(self, pixel: QPoint, on_click: Callable[[], object], begin: Callable[[], Gesture | None]) -> None:
        self._start = pixel
        self._on_click = on_click
        self._begin = begin
        self._has_moved = False
        self._drag: Gesture | None = None

    def move(self, pixel: QPoint, at: Point) -> None:
        if not self._has_moved and (pixel - self._start).manhattanLength() >= QApplication.startDragDistance() / 2:
            self._has_moved = True
            self._drag = self._begin()
        if self._drag:
            self._drag.move(pixel, at)

    def finish(self) -> None:
        if self._drag:
            self._drag.finish()
        elif not self._has_moved:
            self._on_click()

    def cancel(self) -> None:
        if self._drag:
            self._drag.cancel()


class PanGesture:
    def __init__(self, start: QPoint, pan_by: Callable[[QPoint], None]) -> None:
        self._start = self._last = start
        self._pan_by = pan_by

    def move(self, pixel: QPoint, at: Point) -> None:
        self._pan_by(pixel - self._last)
        self._last = pixel

    def finish(self) -> None:
        """Leaves the view where it is."""

    def cancel(self) -> None:
        self._pan_by(self._start - self._last)


class LassoGesture:
    def __init__(
        self,
        scene: DiagramScene,
        layout: DiagramLayout,
        start: Point,
        kept: tuple[Key, ...],
        select: Callable[[list[Key]], None],
    ) -> None:
        self._scene = scene
        headers = {header.key for header in layout.diagram.lanes}
        self._boxes = {key: box for key, box in layout.boxes.items() if key not in headers}
        self._start = start
        self._kept = kept
        self._select = select
        self._enclosed: list[Key] = list(kept)
        self._feedback = GestureFeedback(scene)

    def move(self, pixel: QPoint, at: Point) -> None:
        area = between(self._start, at)
        self._enclosed = [*self._kept, *(key for key, box in self._boxes.items() if area.overlaps(box))]
        self._feedback.show_area(rect_of(area))
        self._scene.show_selection(self._enclosed)

    def finish(self) -> None:
        self._feedback.erase()
        self._select(self._enclosed)

    def cancel(self) -> None:
        self._feedback.erase()
        self._scene.show_selection(self._kept)


class MoveGesture:
    """Drags nodes by one of them. That one snaps to the grid and to the middles of the others, unless Alt is down."""

    def __init__(
        self,
        scene: DiagramScene,
        layout: DiagramLayout,
        dragged_key: str,
        keys: set[str],
        start: Point,
        zoom: float,
        seeks_arrow: bool,
        lanes_under: Callable[[dict[str, Point], Point], Mapping[str, str]],
        drop: Callable[[dict[str, Point], ArrowKey | None], object],
    ) -> None:
        self._scene = scene
        self._layout = layout
        self._dragged_key = dragged_key
        self._keys = keys
        self._start = start
        self._reach = _SNAP / zoom
        self._seeks_arrow = seeks_arrow
        self._drop = drop
        self._others = [box.centre for key, box in layout.boxes.items() if key not in keys]
        self._columns, self._rows = (sorted({at[axis] for at in self._others}) for axis in (0, 1))
        self._inner_arrows = [key for key in layout.edge_routes if key[0] in keys and key[1] in keys]
        self._stretched_arrows = [key for key in layout.edge_routes if (key[0] in keys) != (key[1] in keys)]
        opened = tuple(f"{key}/" for key in keys if key in layout.insides)
        if opened:  # what is drawn inside them goes along
            self._inner_arrows += [key for key in scene.arrows if key[0].startswith(opened)]
        self._shifted = keys | {key for key in scene.nodes if opened and key.startswith(opened)}
        self._lanes_under = lanes_under
        self._offset = QPointF()
        self._feedback = GestureFeedback(scene)
        self._arrow: ArrowKey | None = None
        self._show_stretched(False)

    def move(self, pixel: QPoint, at: Point) -> None:
        home = self._layout.boxes[self._dragged_key].centre
        centre, guides = self._snapped(Point(home.x + at.x - self._start.x, home.y + at.y - self._start.y))
        self._offset = QPointF(centre.x - home.x, centre.y - home.y)
        self._scene.shift(self._shifted, self._inner_arrows, self._offset)
        self._arrow = spacing.arrow_near(self._layout, centre, spacing.CARD.height / 2) if self._seeks_arrow else None
        lines = QPainterPath()
        for source, target, _ in self._stretched_arrows[:_MOST_ELBOWS]:
            lines.addPath(elbow(self._rect(source), self._rect(target)))
        self._feedback.show_lines(lines)
        self._feedback.show_guides(guides)
        self._feedback.show_target(self._arrow)
        if self._layout.areas:
            lane = self._lanes_under(self._positions(), self._start).get(self._dragged_key)
            self._feedback.show_area(QRectF() if lane is None else rect_of(self._layout.areas[lane_key(lane)]))

    def finish(self) -> None:
        self.cancel()
        if not self._offset.isNull():
            self._drop(self._positions(), self._arrow)

    def _positions(self) -> dict[str, Point]:
        step = Point(self._offset.x(), self._offset.y())
        return {key: box.centre.moved(step) for key, box in self._layout.boxes.items() if key in self._keys}

    def cancel(self) -> None:
        self._feedback.erase()
        self._scene.shift(self._shifted, self._inner_arrows, QPointF())
        self._show_stretched(True)

    def _snapped(self, wanted: Point) -> tuple[Point, QPainterPath]:
        guides = QPainterPath()
        if QApplication.keyboardModifiers() & Qt.KeyboardModifier.AltModifier:
            return wanted, guides
        column = spacing.nearest_line(self._columns, wanted.x, self._reach)
        row = spacing.nearest_line(self._rows, wanted.y, self._reach)
        grid = spacing.on_grid(wanted)
        centre = Point(grid.x if column is None else column, grid.y if row is None else row)
        for axis, line in enumerate((column, row)):
            if line is not None:
                guides.moveTo(*centre)
                guides.lineTo(*min((at for at in self._others if at[axis] == line), key=centre.distance))
        return centre, guides

    def _rect(self, key: str) -> QRectF:
        return rect_of(self._layout.boxes[key]).translated(self._offset if key in self._keys else QPointF())

    def _show_stretched(self, are_shown: bool) -> None:
        for key in self._stretched_arrows:
            for item in self._scene.arrows[key].items:
                item.setVisible(are_shown)


class BendGesture:
    """Drags one leg of an arrow across. Dragged back between the arrow's ends, it leaves the arrow without bends."""

    def __init__(
        self,
        scene: DiagramScene,
        layout: DiagramLayout,
        arrow: ArrowKey,
        start: Point,
        drop: Callable[[tuple[Point, ...]], object],
    ) -> None:
        self._route = layout.edge_routes[arrow].route
        self._ends = layout.boxes[arrow[0]], layout.boxes[arrow[1]]
        self._leg = spacing.nearest_leg(self._route, start)
        self._drop = drop
        self._points: tuple[Point, ...] = ()
        self._feedback = GestureFeedback(scene)

    def move(self, pixel: QPoint, at: Point) -> None:
        self._points = with_leg_moved(self._route, *self._ends, self._leg, spacing.on_grid(at))
        route = bent_route(*self._ends, self._points)
        self._feedback.show_lines(line_along(route) if route else elbow(*map(rect_of, self._ends)))

    def finish(self) -> None:
        self._feedback.erase()
        self._drop(self._points)

    def cancel(self) -> None:
        self._feedback.erase()


class LaneGesture:
    """Drags a lane by its header to the place of another."""

    def __init__(self, scene: DiagramScene, layout: DiagramLayout, drop: Callable[[int], object]) -> None:
        self._layout = layout
        self._drop = drop
        self._place = 0
        self._feedback = GestureFeedback(scene)

    def move(self, pixel: QPoint, at: Point) -> None:
        if header := self._layout.lane_at(at.y):
            self._place = self._layout.diagram.lanes.index(header)
            self._feedback.show_area(rect_of(self._layout.areas[header.key]))

    def finish(self) -> None:
        self._feedback.erase()
        self._drop(self._place)

    def cancel(self) -> None:
        self._feedback.erase()


class ConnectGesture:
    def __init__(
        self, scene: DiagramScene, layout: DiagramLayout, source: str, drop: Callable[[str | None, Point], object]
    ) -> None:
        self._layout = layout
        self._source = source
        self._drop = drop
        self._at = layout.boxes[source].centre
        self._feedback = GestureFeedback(scene)
        self._target: str | None = None
        self._has_left = False  # an arrow may come back to its source, but a slip of the hand is no loop

    def move(self, pixel: QPoint, at: Point) -> None:
        source = self._layout.boxes[self._source]
        self._has_left |= not source.grown(30).overlaps(between(at, at))
        self._at = at
        self._target = spacing.node_near(self._layout, at, 8)
        is_over_another = self._target and self._target != self._source
        end = rect_of(self._layout.boxes[self._target] if self._target and is_over_another else between(at, at))
        self._feedback.show_lines(elbow(rect_of(source), end))
        self._feedback.show_target(self._target if is_over_another or self._has_left else None)

    def finish(self) -> None:
        self._feedback.erase()
        if self._has_left or self._target not in (None, self._source):
            self._drop(self._target, self._at)

    def cancel(self) -> None:
        self._feedback.erase()


class PaletteDrag:
    """Drags a new item from the palette or the library onto the canvas."""

    def __init__(
        self,
        scene: DiagramScene,
        layout: DiagramLayout,
        is_in_view: Callable[[QPoint], bool],
        drop: Callable[[Point, str | None, ArrowKey | None], object],
    ) -> None:
        self._layout = layout
        self._is_in_view = is_in_view
        self._drop = drop
        self._feedback = GestureFeedback(scene)
        self._drop_target: tuple[Point, str | None, ArrowKey | None] | None = None

    def move(self, pixel: QPoint, at: Point) -> None:
        node = spacing.node_near(self._layout, at)
        node = node if node in self._layout.diagram.nodes else None
        arrow = None if node else spacing.arrow_near(self._layout, at, 20)
        self._drop_target = (spacing.on_grid(at), node, arrow) if self._is_in_view(pixel) else None
        width, height = spacing.CARD
        self._feedback.show_area(
            QRectF(at.x - width / 2, at.y - height / 2, width, height) if self._drop_target else QRectF()
        )
        self._feedback.show_target((node or arrow) if self._drop_target else None)

    def finish(self) -> None:
        self._feedback.erase()
        if self._drop_target:
            self._drop(*self._drop_target)

    def cancel(self) -> None:
        self._feedback.erase()
