"""Defines the commands of the Edit and Arrange menus, and the canvas's context menu."""

import json
from dataclasses import asdict
from functools import partial

from PySide6.QtCore import QMimeData, QObject, QPoint, Qt
from PySide6.QtWidgets import QApplication

from wfdesigner.app.diagram_actions import DiagramActions
from wfdesigner.app.view_actions import ViewActions
from wfdesigner.canvas.canvas import Canvas
from wfdesigner.canvas.legend import STROKES
from wfdesigner.commands import Commands, Handler, command
from wfdesigner.document.document import Document
from wfdesigner.editing.editor_choice import current_editor, try_edit, try_workflow_edit
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfdesigner.features.composition.actions import CompositionActions
from wfdesigner.features.debugger.actions import DebuggerActions
from wfdesigner.features.runs.actions import RunActions
from wfdesigner.widgets.basic import one_off_menu
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Key
from wfsl.edit.copying import Clipping
from wfsl.edit.declaration_copying import CopiedDeclarations

_DETAILS = "application/x-wfstudio-tasks"  # what copied tasks bring along besides their text


class EditActions(QObject):
    def __init__(self, document: Document, canvas: Canvas, commands: Commands) -> None:
        super().__init__(canvas)
        self._document = document
        self._canvas = canvas
        self._commands = commands
        # These keys mean something else in a field or a list, so they work only on the canvas.
        for method in (
            EditActions.cut,
            EditActions.copy,
            EditActions.paste,
            EditActions.delete,
            EditActions.delete_and_mend,
            EditActions.select_all,
        ):
            commands[method].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            canvas.view.addAction(commands[method])
        canvas.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        canvas.view.customContextMenuRequested.connect(self._show_menu_at_pointer)
        canvas.view.menu_asked.connect(self._show_menu_at_selection)
        commands.register(self, document.revised, document.changed, document.selected)

    # ---- Conditions

    def _is_editable(self) -> bool:
        return current_editor(self._document) is not None

    def _is_workflow(self) -> bool:
        return isinstance(current_editor(self._document), WorkflowEditor)

    def _has_selection(self) -> bool:
        return self._is_editable() and bool(self._document.selection)

    def _has_tasks(self) -> bool:
        editor = current_editor(self._document)
        return isinstance(editor, WorkflowEditor) and bool(editor.tasks)

    def _can_rename(self) -> bool:
        editor = current_editor(self._document)
        return editor is not None and editor.caption(self._document.selected_key) is not None

    def _can_inline(self) -> bool:
        editor = current_editor(self._document)
        key = self._document.selected_key
        return bool(editor and isinstance(key, str) and editor.diagram.node(key).inner)

    def _can_align(self) -> bool:
        editor = current_editor(self._document)
        return editor is not None and len(editor.boxes) > 1

    def _can_distribute(self) -> bool:
        editor = current_editor(self._document)
        return editor is not None and len(editor.boxes) > 2

    # ---- The Edit menu

    @command("&Undo", "Ctrl+Z", icon="undo", enabled=lambda self: self._document.history.can_undo)
    def undo(self) -> None:
        self._document.undo()

    @command("&Redo", "Ctrl+Shift+Z", "Ctrl+Y", icon="redo", enabled=lambda self: self._document.history.can_redo)
    def redo(self) -> None:
        self._document.redo()

    @command("Cu&t", "Ctrl+X", enabled=_has_tasks)
    def cut(self) -> None:
        if try_workflow_edit(self._document, _copy):
            try_workflow_edit(self._document, WorkflowEditor.cut)

    @command("&Copy", "Ctrl+C", enabled=_has_tasks)
    def copy(self) -> None:
        try_workflow_edit(self._document, _copy)

    @command("&Paste", "Ctrl+V", enabled=_is_workflow)
    def paste(self) -> None:
        try_workflow_edit(self._document, self._paste)

    @command("Dup&licate", "Ctrl+D", enabled=_has_tasks)
    def duplicate(self) -> None:
        try_workflow_edit(self._document, WorkflowEditor.duplicate)

    @command("&Delete", "Delete", "Backspace", enabled=_has_selection)
    def delete(self) -> None:
        try_edit(self._document, lambda editor: editor.delete())

    @command("Delete and &Mend", "Ctrl+Delete", "Ctrl+Backspace", enabled=_has_selection)
    def delete_and_mend(self) -> None:
        try_edit(self._document, lambda editor: editor.delete(reconnects=True))

    @command("Select &All", "Ctrl+A", enabled=_is_editable)
    def select_all(self) -> None:
        self._document.select(self._document.page.layout.centres if self._document.page else ())

    @command("Add…\tTab", enabled=_is_editable)  # the canvas handles the key itself
    def add(self) -> None:
        self._canvas.view.tabbed.emit()

    @command("Re&name", "F2", enabled=_can_rename)
    def rename(self) -> None:
        self._canvas.prompts.rename()

    @command("&Extract as Subworkflow", "Ctrl+G", enabled=_has_tasks)
    def extract(self) -> None:
        if try_workflow_edit(self._document, WorkflowEditor.extract):
            self.rename()

    @command("&Inline Subworkflow", "Ctrl+Shift+G", enabled=_can_inline)
    def inline(self) -> None:
        try_workflow_edit(self._document, WorkflowEditor.inline)

    # ---- The Arrange menu

    @command("Align Left", args=("left",), enabled=_can_align)
    @command("Align Centres", args=("centre",), enabled=_can_align)
    @command("Align Right", args=("right",), enabled=_can_align)
    @command("Align Top", args=("top",), enabled=_can_align)
    @command("Align Middles", args=("middle",), enabled=_can_align)
    @command("Align Bottom", args=("bottom",), enabled=_can_align)
    def align(self, edge: str) -> None:
        try_edit(self._document, lambda editor: editor.align(edge))

    @command("Distribute Across", args=(0,), enabled=_can_distribute)
    @command("Distribute Down", args=(1,), enabled=_can_distribute)
    def distribute(self, axis: int) -> None:
        try_edit(self._document, lambda editor: editor.distribute(axis))

    @command("&Lay Out Again", "Ctrl+L", enabled=_is_editable)
    def lay_out(self) -> None:
        self._canvas.fit_next_layout()
        try_edit(self._document, lambda editor: editor.lay_out_again())

    def _paste(self, editor: WorkflowEditor) -> None:
        if data := QApplication.clipboard().mimeData():
            details = json.loads(bytes(data.data(_DETAILS).data()) or "{}")
            positions = {name: Point(*at) for name, at in details.pop("positions", {}).items()}
            annotations = details.pop("annotations", "")
            clipping = Clipping(data.text(), positions, CopiedDeclarations(**details), annotations)
            editor.paste(clipping, self._canvas.view.pointed)

    def _show_menu_at_pointer(self, pixel: QPoint) -> None:
        self._canvas.view.cancel_gesture()
        self._document.pending.flush()
        if (key := self._canvas.pointer.key_at(self._canvas.view.point_at(pixel))) not in self._document.selection:
            self._document.select([key] if key else [])
        self._show_context_menu(key, pixel)

    def _show_menu_at_selection(self) -> None:
        view = self._canvas.view
        view.cancel_gesture()
        self._document.pending.flush()
        key = self._document.selection[-1] if self._document.selection else None
        self._show_context_menu(key, (view.rect_of(key) if key else view.viewport().rect()).center())

    def _show_context_menu(self, key: Key | None, pixel: QPoint) -> None:
        view = self._canvas.view
        document = self._document
        at = view.point_at(pixel)
        menu = one_off_menu(self._canvas)
        document.changed.connect(menu.close)  # its entries are about this picture
        groups: list[list[Handler]]
        if key is None:
            menu.addAction("Add…", partial(self._canvas.prompts.ask_what_to_add, at))
            groups = [
                [CompositionActions.suggest_steps, EditActions.paste, EditActions.select_all],
                [DiagramActions.toggle_lanes, DiagramActions.add_lane, DiagramActions.add_note],
                [EditActions.lay_out, ViewActions.fit, ViewActions.go_out],
            ]
        elif isinstance(key, str):
            if (colours := self._commands.all_of(DiagramActions.colour))[0].isEnabled():
                menu.addMenu("Colour").addActions(colours)
            groups = [
                [EditActions.rename, ViewActions.go_inside, DiagramActions.toggle_open],
                [
                    RunActions.try_selected_task,
                    RunActions.run_up_to_here,
                    RunActions.run_again,
                    DebuggerActions.toggle_breakpoint,
                ],
                [
                    DiagramActions.connect_to,
                    DiagramActions.move_to_lane,
                    DiagramActions.add_note,
                    DiagramActions.add_frame,
                ],
                [EditActions.cut, EditActions.copy, EditActions.duplicate],
                [CompositionActions.suggest_steps, EditActions.extract, EditActions.inline],
                [EditActions.delete, EditActions.delete_and_mend],
            ]
        else:
            if self._is_workflow():
                for stroke, meaning in STROKES.items():
                    restyle = partial(WorkflowEditor.restyle, arrow=key, stroke=stroke)
                    menu.addAction(meaning, partial(try_workflow_edit, document, restyle))
            groups = [[EditActions.rename, DiagramActions.straighten], [EditActions.delete]]
        for group in groups:
            menu.addSeparator()
            menu.addActions([self._commands[method] for method in group if self._commands[method].isEnabled()])
        menu.popup(view.viewport().mapToGlobal(pixel))


def _copy(editor: WorkflowEditor) -> None:
    data = QMimeData()
    clipping = editor.copy()
    data.setText(clipping.text)
    details = asdict(clipping.declarations) | {"positions": clipping.positions, "annotations": clipping.annotations}
    data.setData(_DETAILS, json.dumps(details).encode())
    QApplication.clipboard().setMimeData(data)
