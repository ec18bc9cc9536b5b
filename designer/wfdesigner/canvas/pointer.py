"""Decides what a press, a double click or a hover means at a place on the canvas."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt

from wfdesigner.canvas.gestures import Carry, Connect, Gesture, Lasso, Move, Press
from wfdesigner.canvas.prompts import Prompts
from wfdesigner.canvas.scene import Scene
from wfdesigner.canvas.sketch import Sketch
from wfdesigner.canvas.view import View
from wfdesigner.document.document import Document
from wfdesigner.editing import spacing
from wfdesigner.editing.choosing import attempt, hands_on
from wfdesigner.editing.hands import Landing
from wfdesigner.editing.parts import Part
from wfsl.diagram.geometry import Point, between
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.picture import Picture
from wfsl.edit.connecting import Link
from wfsl.model.rules import ENDINGS

_OUTSIDE, _INSIDE, _ARROW_REACH = 9, 6, 6  # pixels
_LEAST_ZOOM_TO_CONNECT = 0.25
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Pointer:
    def __init__(self, document: Document, scene: Scene, view: View, prompts: Prompts) -> None:
        self.stroke = "plain"  # of the next arrow
        self._document, self._scene, self._view, self._prompts = document, scene, view, prompts
        self._port = Sketch(scene)

    def key_at(self, at: Point) -> Key | None:
        if (picture := self._scene.picture) is None:
            return None
        return spacing.node_near(picture, at) or spacing.arrow_near(picture, at, _ARROW_REACH / self._view.zoom)

    def press(self, pixel: QPoint, at: Point, modifiers: Qt.KeyboardModifier) -> Gesture | None:
        if (picture := self._scene.picture) is None:
            return None
        self._port.erase()
        edge, key, adds = self._edge_at(picture, at), self.key_at(at), bool(modifiers & _ADDING)
        click = partial(self._click, key or edge, adds)
        if edge:
            return Press(pixel, click, lambda: Connect(self._scene, picture, edge, partial(self._connect, edge)))
        if isinstance(key, str):
            return Press(pixel, click, partial(self._begin_move, picture, key, at, adds))
        kept = self._document.selection if adds else ()
        return Press(pixel, click, lambda: Lasso(self._scene, picture, at, kept, self._document.select))

    def double_click(self, at: Point) -> None:
        if (key := self.key_at(at)) is None:
            self._prompts.ask_what_to_add(at)
        elif self._document.can_enter(key):
            self._document.enter(key)
        else:
            self._prompts.rename()

    def hover(self, at: Point | None) -> None:
        picture, viewport = self._scene.picture, self._view.viewport()
        if picture and at and (edge := self._edge_at(picture, at)):
            box = picture.boxes[edge]
            x, y = box.centre
            sides = [Point(box.right, y), Point(box.left, y), Point(x, box.top), Point(x, box.bottom)]
            self._port.show_port(QPointF(*min(sides, key=at.distance)), 5 / self._view.zoom)
            viewport.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self._port.erase()
            viewport.unsetCursor()

    def carry(self, part: Part) -> Gesture | None:
        def drop(at: Point, node: str | None, arrow: ArrowKey | None) -> None:
            self._prompts.add(part, Landing(None if node else at, node, arrow))

        picture = self._scene.picture
        return Carry(self._scene, picture, self._view.viewport().rect().contains, drop) if picture else None

    def _click(self, key: Key | None, adds: bool) -> None:
        chosen, keys = self._document.selection, [key] if key else []
        self._document.select([k for k in (*chosen, *keys) if (k in chosen) != (k in keys)] if adds else keys)

    def _edge_at(self, picture: Picture, at: Point) -> str | None:
        zoom = self._view.zoom
        if zoom < _LEAST_ZOOM_TO_CONNECT or (key := spacing.node_near(picture, at, _OUTSIDE / zoom)) is None:
            return None
        box, node = picture.boxes[key], picture.diagram.nodes[key]
        is_deep_inside = box.grown(-min(_INSIDE / zoom, box.height / 5)).overlaps(between(at, at))
        return None if is_deep_inside or node.is_fixed or node.kind in ENDINGS else key

    def _connect(self, source: str, target: str | None, at: Point) -> None:
        if target:
            self._prompts.connect(source, target, at, Link(self.stroke))
        else:
            self._prompts.ask_what_to_add(at, source, Link(self.stroke))

    def _begin_move(self, picture: Picture, key: str, at: Point, adds: bool) -> Gesture | None:
        document = self._document
        if key not in document.selection:
            document.select([*(document.selection if adds else ()), key])
        if (hands := hands_on(document)) is None or key not in (keys := set(hands.boxes)):
            return None

        def drop(positions: dict[str, Point], arrow: ArrowKey | None) -> None:
            attempt(
                document, lambda hands: hands.insert(key, positions[key], arrow) if arrow else hands.move(positions)
            )

        return Move(
            self._scene, picture, key, keys, at, self._view.zoom, len(keys) == 1 and hands.can_insert(key), drop
        )
