"""What happens between a press of the mouse and its release. Each gesture is one object that Escape can cancel."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QApplication

from wfdesigner.canvas.ink import rect_of
from wfdesigner.canvas.scene import Scene
from wfdesigner.canvas.sketch import Sketch, elbow
from wfdesigner.editing import spacing
from wfsl.diagram.geometry import Point, between
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.picture import Picture

_SNAP = 7  # pixels
_MOST_ELBOWS = 60


class Gesture(Protocol):
    def move(self, pixel: QPoint, at: Point) -> None:
        """The pointer is at a pixel of the view, which shows that point of the picture."""

    def finish(self) -> None: ...

    def cancel(self) -> None: ...


class Press:
    """A click, unless the pointer goes far enough to begin a drag."""

    def __init__(self, pixel: QPoint, on_click: Callable[[], object], begin: Callable[[], Gesture | None]) -> None:
        self._start, self._on_click, self._begin = pixel, on_click, begin
        self._has_moved = False
        self._drag: Gesture | None = None

    def move(self, pixel: QPoint, at: Point) -> None:
        if not self._has_moved and (pixel - self._start).manhattanLength() >= QApplication.startDragDistance() / 2:
            self._has_moved, self._drag = True, self._begin()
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


class Pan:
    def __init__(self, start: QPoint, pan_by: Callable[[QPoint], None]) -> None:
        self._start = self._last = start
        self._pan_by = pan_by

    def move(self, pixel: QPoint, at: Point) -> None:
        self._pan_by(pixel - self._last)
        self._last = pixel

    def finish(self) -> None:
        """The view stays where it is."""

    def cancel(self) -> None:
        self._pan_by(self._start - self._last)


class Lasso:
    def __init__(
        self, scene: Scene, picture: Picture, start: Point, kept: tuple[Key, ...], select: Callable[[list[Key]], None]
    ) -> None:
        self._scene, self._picture, self._start, self._kept, self._select = scene, picture, start, kept, select
        self._caught: list[Key] = list(kept)
        self._sketch = Sketch(scene)

    def move(self, pixel: QPoint, at: Point) -> None:
        area = between(self._start, at)
        self._caught = [*self._kept, *(key for key, box in self._picture.boxes.items() if area.overlaps(box))]
        self._sketch.show_area(rect_of(area))
        self._scene.show_selection(self._caught)

    def finish(self) -> None:
        self._sketch.erase()
        self._select(self._caught)

    def cancel(self) -> None:
        self._sketch.erase()
        self._scene.show_selection(self._kept)


class Move:
    """Drags nodes by one of them. That one snaps to the grid and to the middles of the others, unless Alt is down."""

    def __init__(
        self,
        scene: Scene,
        picture: Picture,
        held: str,
        keys: set[str],
        start: Point,
        zoom: float,
        seeks_arrow: bool,
        drop: Callable[[dict[str, Point], ArrowKey | None], object],
    ) -> None:
        self._scene, self._picture, self._held, self._keys, self._start = scene, picture, held, keys, start
        self._reach, self._seeks_arrow, self._drop = _SNAP / zoom, seeks_arrow, drop
        self._others = [box.centre for key, box in picture.boxes.items() if key not in keys]
        self._columns, self._rows = (sorted({at[axis] for at in self._others}) for axis in (0, 1))
        self._carried = [key for key in picture.courses if key[0] in keys and key[1] in keys]
        self._stretched = [key for key in picture.courses if (key[0] in keys) != (key[1] in keys)]
        self._by, self._sketch = QPointF(), Sketch(scene)
        self._arrow: ArrowKey | None = None
        self._show_stretched(False)

    def move(self, pixel: QPoint, at: Point) -> None:
        home = self._picture.boxes[self._held].centre
        centre, guides = self._snapped(Point(home.x + at.x - self._start.x, home.y + at.y - self._start.y))
        self._by = QPointF(centre.x - home.x, centre.y - home.y)
        self._scene.shift(self._keys, self._carried, self._by)
        self._arrow = spacing.arrow_near(self._picture, centre, spacing.CARD.height / 2) if self._seeks_arrow else None
        lines = QPainterPath()
        for source, target, _ in self._stretched[:_MOST_ELBOWS]:
            lines.addPath(elbow(self._rect(source), self._rect(target)))
        self._sketch.show_lines(lines)
        self._sketch.show_guides(guides)
        self._sketch.show_target(self._arrow)

    def finish(self) -> None:
        self.cancel()
        centres = {key: box.centre for key, box in self._picture.boxes.items() if key in self._keys}
        if not self._by.isNull():
            self._drop({key: Point(x + self._by.x(), y + self._by.y()) for key, (x, y) in centres.items()}, self._arrow)

    def cancel(self) -> None:
        self._sketch.erase()
        self._scene.shift(self._keys, self._carried, QPointF())
        self._show_stretched(True)

    def _snapped(self, wish: Point) -> tuple[Point, QPainterPath]:
        guides = QPainterPath()
        if QApplication.keyboardModifiers() & Qt.KeyboardModifier.AltModifier:
            return wish, guides
        column = spacing.nearest_line(self._columns, wish.x, self._reach)
        row = spacing.nearest_line(self._rows, wish.y, self._reach)
        grid = spacing.on_grid(wish)
        centre = Point(grid.x if column is None else column, grid.y if row is None else row)
        for axis, line in enumerate((column, row)):
            if line is not None:
                guides.moveTo(*centre)
                guides.lineTo(*min((at for at in self._others if at[axis] == line), key=centre.distance))
        return centre, guides

    def _rect(self, key: str) -> QRectF:
        return rect_of(self._picture.boxes[key]).translated(self._by if key in self._keys else QPointF())

    def _show_stretched(self, are_shown: bool) -> None:
        for key in self._stretched:
            for item in self._scene.arrows[key].items:
                item.setVisible(are_shown)


class Connect:
    def __init__(
        self, scene: Scene, picture: Picture, source: str, drop: Callable[[str | None, Point], object]
    ) -> None:
        self._picture, self._source, self._drop = picture, source, drop
        self._at, self._sketch = picture.boxes[source].centre, Sketch(scene)
        self._target: str | None = None
        self._has_left = False  # an arrow may come back to its source, but a slip of the hand is no loop

    def move(self, pixel: QPoint, at: Point) -> None:
        source = self._picture.boxes[self._source]
        self._has_left |= not source.grown(30).overlaps(between(at, at))
        self._at, self._target = at, spacing.node_near(self._picture, at, 8)
        is_over_another = self._target and self._target != self._source
        end = rect_of(self._picture.boxes[self._target] if self._target and is_over_another else between(at, at))
        self._sketch.show_lines(elbow(rect_of(source), end))
        self._sketch.show_target(self._target if is_over_another or self._has_left else None)

    def finish(self) -> None:
        self._sketch.erase()
        if self._has_left or self._target not in (None, self._source):
            self._drop(self._target, self._at)

    def cancel(self) -> None:
        self._sketch.erase()


class Carry:
    """Brings something new from a panel."""

    def __init__(
        self,
        scene: Scene,
        picture: Picture,
        is_in_view: Callable[[QPoint], bool],
        drop: Callable[[Point, str | None, ArrowKey | None], object],
    ) -> None:
        self._picture, self._is_in_view, self._drop, self._sketch = picture, is_in_view, drop, Sketch(scene)
        self._landing: tuple[Point, str | None, ArrowKey | None] | None = None

    def move(self, pixel: QPoint, at: Point) -> None:
        node = spacing.node_near(self._picture, at)
        arrow = None if node else spacing.arrow_near(self._picture, at, 20)
        self._landing = (spacing.on_grid(at), node, arrow) if self._is_in_view(pixel) else None
        width, height = spacing.CARD
        self._sketch.show_area(
            QRectF(at.x - width / 2, at.y - height / 2, width, height) if self._landing else QRectF()
        )
        self._sketch.show_target((node or arrow) if self._landing else None)

    def finish(self) -> None:
        self._sketch.erase()
        if self._landing:
            self._drop(*self._landing)

    def cancel(self) -> None:
        self._sketch.erase()
