"""Decides what a press, a double click or a hover means at a place on the canvas."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt

from wfdesigner.canvas.gesture_feedback import GestureFeedback
from wfdesigner.canvas.gestures import (
    BendGesture,
    ConnectGesture,
    Gesture,
    LaneGesture,
    LassoGesture,
    MoveGesture,
    PaletteDrag,
    PressGesture,
)
from wfdesigner.canvas.nodes import MARK_LEFT
from wfdesigner.canvas.prompts import CanvasPrompts
from wfdesigner.canvas.scene import DiagramScene
from wfdesigner.canvas.view import DiagramView
from wfdesigner.document.document import Document
from wfdesigner.editing import spacing
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.editor_choice import current_editor, try_edit, try_workflow_edit
from wfdesigner.editing.lane_editor import LaneEditor
from wfdesigner.editing.open_tasks import toggle_open
from wfdesigner.editing.palette_items import PaletteItem
from wfsl.diagram.geometry import Point, between
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.layout import DiagramLayout
from wfsl.edit.connecting import ArrowStyle
from wfsl.model.rules import ENDINGS

_OUTSIDE = 9
_INSIDE = 6
_MARK_REACH = 10
_ARROW_REACH = 6  # pixels
_LEAST_ZOOM_TO_CONNECT = 0.25
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class PointerHandler:
    def __init__(self, document: Document, scene: DiagramScene, view: DiagramView, prompts: CanvasPrompts) -> None:
        self.stroke = "plain"  # of the next arrow
        self._document = document
        self._scene = scene
        self._view = view
        self._prompts = prompts
        self._port = GestureFeedback(scene)

    def key_at(self, at: Point) -> Key | None:
        if (layout := self._scene.layout) is None:
            return None
        return spacing.node_near(layout, at) or spacing.arrow_near(layout, at, _ARROW_REACH / self._view.zoom)

    def press(self, pixel: QPoint, at: Point, modifiers: Qt.KeyboardModifier) -> Gesture | None:
        if (layout := self._scene.layout) is None:
            return None
        self._port.erase()
        edge = self._edge_at(layout, at)
        key = self.key_at(at)
        adds = bool(modifiers & _ADDING)
        click = partial(self._click, key or edge, adds)
        if opener := self._open_mark_at(layout, at):
            return PressGesture(pixel, partial(self._toggle_open, opener), lambda: None)
        if edge:
            return PressGesture(
                pixel, click, lambda: ConnectGesture(self._scene, layout, edge, partial(self._connect, edge))
            )
        if isinstance(key, str):
            return PressGesture(pixel, click, partial(self._begin_move, layout, key, at, adds))
        if key:
            return PressGesture(pixel, click, partial(self._begin_bend, layout, key, at))
        kept = self._document.selection if adds else ()
        return PressGesture(pixel, click, lambda: LassoGesture(self._scene, layout, at, kept, self._document.select))

    def double_click(self, at: Point) -> None:
        if self._scene.layout and self._open_mark_at(self._scene.layout, at):
            return  # its first click has opened or closed the task
        if (key := self.key_at(at)) is None:
            self._prompts.ask_what_to_add(at)
        elif self._document.can_enter(key):
            self._document.enter(key)
        else:
            self._prompts.rename()

    def hover(self, at: Point | None) -> None:
        layout = self._scene.layout
        viewport = self._view.viewport()
        if layout and at and self._open_mark_at(layout, at):
            self._port.erase()
            viewport.setCursor(Qt.CursorShape.PointingHandCursor)
        elif layout and at and (edge := self._edge_at(layout, at)):
            box = layout.boxes[edge]
            x, y = box.centre
            sides = [Point(box.right, y), Point(box.left, y), Point(x, box.top), Point(x, box.bottom)]
            self._port.show_port(QPointF(*min(sides, key=at.distance)), 5 / self._view.zoom)
            viewport.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self._port.erase()
            viewport.unsetCursor()

    def palette_drag(self, item: PaletteItem) -> Gesture | None:
        def drop(at: Point, node: str | None, arrow: ArrowKey | None) -> None:
            self._prompts.add(item, DropTarget(None if node else at, node, arrow))

        layout = self._scene.layout
        return PaletteDrag(self._scene, layout, self._view.viewport().rect().contains, drop) if layout else None

    def _click(self, key: Key | None, adds: bool) -> None:
        selected = self._document.selection
        keys = [key] if key else []
        self._document.select([k for k in (*selected, *keys) if (k in selected) != (k in keys)] if adds else keys)

    def _edge_at(self, layout: DiagramLayout, at: Point) -> str | None:
        zoom = self._view.zoom
        if zoom < _LEAST_ZOOM_TO_CONNECT or (key := spacing.node_near(layout, at, _OUTSIDE / zoom)) is None:
            return None
        box = layout.boxes[key]
        if (node := layout.diagram.nodes.get(key)) is None or not box.grown(_OUTSIDE / zoom).overlaps(between(at, at)):
            return None
        is_deep_inside = box.grown(-min(_INSIDE / zoom, box.height / 5)).overlaps(between(at, at))
        return None if is_deep_inside or node.is_fixed or node.kind in ENDINGS else key

    def _open_mark_at(self, layout: DiagramLayout, at: Point) -> str | None:
        """Returns the task whose mark for opening or closing is at a point."""
        key = spacing.node_near(layout, at, _MARK_REACH)
        node = layout.diagram.nodes.get(key or "")
        if node is None or not (node.inner or node.kind == "compose" or node.key in layout.insides):
            return None
        box = layout.boxes[node.key]
        return node.key if max(abs(at.x - box.left - MARK_LEFT), abs(at.y - box.top)) <= _MARK_REACH else None

    def _toggle_open(self, key: str) -> None:
        page = self._document.page
        if page and page.diagram.nodes[key].kind == "compose" and key not in page.layout.insides:
            self._document.enter(key)  # its steps are a plan, which is made when it is entered
        else:
            try_workflow_edit(self._document, lambda editor: toggle_open(editor.document, editor.page, key))

    def _begin_bend(self, layout: DiagramLayout, arrow: ArrowKey, at: Point) -> Gesture | None:
        def drop(points: tuple[Point, ...]) -> None:
            try_edit(self._document, lambda editor: editor.annotations.bend(arrow, points))

        self._document.select([arrow])
        return BendGesture(self._scene, layout, arrow, at, drop) if current_editor(self._document) else None

    def _connect(self, source: str, target: str | None, at: Point) -> None:
        if target:
            self._prompts.connect(source, target, at, ArrowStyle(self.stroke))
        else:
            self._prompts.ask_what_to_add(at, source, ArrowStyle(self.stroke))

    def _begin_move(self, layout: DiagramLayout, key: str, at: Point, adds: bool) -> Gesture | None:
        document = self._document
        if key not in document.selection:
            document.select([*(document.selection if adds else ()), key])
        if (editor := current_editor(document)) is None:
            return None
        if _is_on_inner_step(layout, key, at):
            document.failed.emit(
                f"to move a step of `{key}`, double-click it to go inside; to move the whole task, drag its heading"
            )
            return None
        if layout.diagram.node(key).shape == "header":
            return LaneGesture(
                self._scene,
                layout,
                lambda place: try_workflow_edit(document, lambda editor: editor.lanes.move_lane(key, place)),
            )
        keys = {*editor.boxes, *(frame for frame in layout.diagram.frames if frame in document.selection)}
        if key not in keys:
            return None

        def drop(positions: dict[str, Point], arrow: ArrowKey | None) -> None:
            try_edit(
                document,
                lambda editor: editor.insert(key, positions[key], arrow) if arrow else editor.drop(positions, at),
            )

        seeks_arrow = len(keys) == 1 and editor.can_insert(key)
        lanes_under = LaneEditor(document, editor.page).lanes_under
        return MoveGesture(self._scene, layout, key, keys, at, self._view.zoom, seeks_arrow, lanes_under, drop)


def _is_on_inner_step(layout: DiagramLayout, key: str, at: Point) -> bool:
    """Tells whether a point is on something that is drawn inside an open task, and so is not meant for all of it."""
    if (inside := layout.insides.get(key)) is None:
        return False
    offset = layout.offset_of_inside(key)
    return spacing.node_near(inside, Point(at.x - offset.x, at.y - offset.y)) is not None
