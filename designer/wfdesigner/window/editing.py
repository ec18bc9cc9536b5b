"""Joins the commands of the Edit and Arrange menus to the canvas, and keeps them enabled only where they act."""

import json
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMimeData, QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.legend import STROKES
from wfdesigner.document.document import Document
from wfdesigner.editing.choosing import attempt, attempt_in_flow, hands_on
from wfdesigner.editing.flow_hands import FlowHands
from wfdesigner.editing.hands import Hands
from wfdesigner.planning.suggester import Suggester
from wfdesigner.widgets import one_off_menu
from wfdesigner.window.commands import Commands
from wfsl.diagram.geometry import Point

_POSITIONS = "application/x-wfstudio-positions"


class Editing(QObject):
    def __init__(self, document: Document, canvas: Canvas, commands: Commands) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._commands = document, canvas, commands
        self._bind()
        # Their keys mean something else in a field or a list.
        for action in (
            commands.cut,
            commands.copy,
            commands.paste,
            commands.delete,
            commands.mend,
            commands.select_all,
        ):
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            canvas.view.addAction(action)
        canvas.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        canvas.view.customContextMenuRequested.connect(self._offer_menu)
        for signal in (document.revised, document.changed, document.selected):
            signal.connect(self._enable)
        canvas.view.escaped.connect(Suggester.of(document).close)
        self._enable()

    def _bind(self) -> None:
        commands, document, prompts = self._commands, self._document, self._canvas.prompts
        anywhere, in_flow = partial(partial, attempt, document), partial(partial, attempt_in_flow, document)
        deeds: dict[QAction, Callable[[], object]] = {
            commands.undo: document.undo,
            commands.redo: document.redo,
            commands.cut: in_flow(_cut),
            commands.copy: in_flow(_copy),
            commands.paste: in_flow(self._paste),
            commands.duplicate: in_flow(FlowHands.duplicate),
            commands.delete: anywhere(lambda hands: hands.delete()),
            commands.mend: anywhere(lambda hands: hands.delete(mends=True)),
            commands.select_all: lambda: document.select(document.sheet.picture.centres if document.sheet else ()),
            commands.add: self._canvas.view.tabbed.emit,
            commands.rename: prompts.rename,
            commands.extract: lambda: prompts.rename() if attempt_in_flow(document, FlowHands.extract) else None,
            commands.inline: in_flow(FlowHands.inline),
            commands.suggest: Suggester.of(document).open,
            commands.lay_out: self._lay_out,
        }
        deeds |= {action: anywhere(partial(Hands.align, edge=edge)) for edge, action in commands.align.items()}
        deeds |= {action: anywhere(partial(Hands.distribute, axis=n)) for n, action in enumerate(commands.distribute)}
        for action, deed in deeds.items():
            action.triggered.connect(lambda *_, deed=deed: deed())

    def _enable(self) -> None:
        commands, document, hands = self._commands, self._document, hands_on(self._document)
        key, nodes = document.chosen, len(hands.boxes) if hands else 0
        in_flow, has_tasks = isinstance(hands, FlowHands), isinstance(hands, FlowHands) and bool(hands.tasks)
        able: dict[tuple[QAction, ...], object] = {
            (commands.undo,): document.history.can_undo,
            (commands.redo,): document.history.can_redo,
            (commands.cut, commands.copy, commands.duplicate, commands.extract): has_tasks,
            (commands.paste, commands.suggest): in_flow,
            (commands.delete, commands.mend): hands and document.selection,
            (commands.select_all, commands.add, commands.lay_out): hands,
            (commands.rename,): hands and hands.caption(key) is not None,
            (commands.try_task,): has_tasks and key,
            (commands.inline,): hands and isinstance(key, str) and hands.diagram.nodes[key].inner,
            (commands.enter,): document.can_enter(key),
            (commands.leave,): document.sheet and document.sheet.place.tasks,
            (commands.gates,): hands and not in_flow,
            (*commands.align.values(),): nodes > 1,
            (*commands.distribute,): nodes > 2,
        }
        for actions, is_able in able.items():
            for action in actions:
                action.setEnabled(bool(is_able))

    def _paste(self, hands: FlowHands) -> None:
        if data := QApplication.clipboard().mimeData():
            positions = json.loads(bytes(data.data(_POSITIONS).data()) or "{}")
            hands.paste(data.text(), {name: Point(*at) for name, at in positions.items()}, self._canvas.view.pointed)

    def _lay_out(self) -> None:
        self._canvas.fit_next_picture()
        attempt(self._document, lambda hands: hands.lay_out_again())

    def _offer_menu(self, pixel: QPoint) -> None:
        view, document, c = self._canvas.view, self._document, self._commands
        view.cancel_gesture()
        document.pending.flush()
        at = view.point_at(pixel)
        if (key := self._canvas.pointer.key_at(at)) not in document.selection:
            document.select([key] if key else [])
        menu = one_off_menu(self._canvas)
        document.changed.connect(menu.close)  # its entries are about this picture
        if key is None:
            menu.addAction("Add…", partial(self._canvas.prompts.ask_what_to_add, at))
            groups = [[c.suggest, c.paste, c.select_all], [c.lay_out, c.fit, c.leave]]
        elif isinstance(key, str):
            groups = [
                [c.rename, c.enter, c.try_task],
                [c.cut, c.copy, c.duplicate],
                [c.suggest, c.extract, c.inline],
                [c.delete, c.mend],
            ]
        else:
            for stroke, meaning in STROKES.items() if isinstance(hands_on(document), FlowHands) else ():
                menu.addAction(
                    meaning, partial(attempt_in_flow, document, partial(FlowHands.restyle, arrow=key, stroke=stroke))
                )
            groups = [[c.delete]]
        for group in groups:
            menu.addSeparator()
            menu.addActions([action for action in group if action.isEnabled()])
        menu.popup(view.viewport().mapToGlobal(pixel))


def _cut(hands: FlowHands) -> None:
    _copy(hands)
    hands.delete()


def _copy(hands: FlowHands) -> None:
    data, (text, positions) = QMimeData(), hands.copy()
    data.setText(text)
    data.setData(_POSITIONS, json.dumps(positions).encode())
    QApplication.clipboard().setMimeData(data)
