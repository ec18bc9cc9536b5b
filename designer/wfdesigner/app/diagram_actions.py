"""Defines the Diagram menu's commands: lanes, notes, frames, colours, bends, and tasks that are open in place."""

from PySide6.QtCore import QObject

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.commands import Commands, command
from wfdesigner.document.document import Document
from wfdesigner.editing import palette_items
from wfdesigner.editing.editor_choice import current_editor, try_edit, try_workflow_edit
from wfdesigner.editing.open_tasks import toggle_open
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfsl.diagram.graph import DiagramNode
from wfsl.edit.connecting import ArrowStyle
from wfsl.model.rules import ENDINGS


class DiagramActions(QObject):
    def __init__(self, document: Document, canvas: Canvas, commands: Commands) -> None:
        super().__init__(canvas)
        self._document = document
        self._canvas = canvas
        commands.register(self, document.revised, document.changed, document.selected)

    # ---- Conditions

    def _is_workflow(self) -> bool:
        return isinstance(current_editor(self._document), WorkflowEditor)

    def _has_tasks(self) -> bool:
        editor = current_editor(self._document)
        return isinstance(editor, WorkflowEditor) and bool(editor.tasks)

    def _has_nodes(self) -> bool:
        editor = current_editor(self._document)
        return editor is not None and bool(editor.boxes)

    def _selected_node(self) -> DiagramNode | None:
        editor = current_editor(self._document)
        key = self._document.selected_key
        return editor.diagram.nodes.get(key) if editor and isinstance(key, str) else None

    def _can_connect(self) -> bool:
        node = self._selected_node()
        return node is not None and not node.is_fixed and node.kind not in ENDINGS

    def _can_open(self) -> bool:
        node = self._selected_node()
        return node is not None and node.shape == "card" and node.kind != "missing"

    def _is_open(self) -> bool:
        return bool(self._document.page and self._document.selected_key in self._document.page.layout.insides)

    def _has_lanes(self) -> bool:
        return bool(self._document.page and self._document.page.diagram.lanes)

    def _is_bent(self) -> bool:
        editor = current_editor(self._document)
        key = self._document.selected_key
        return bool(editor and isinstance(key, tuple) and any(a.bends and a.key == key for a in editor.diagram.arrows))

    # ---- Commands

    @command("&Connect To…", "Ctrl+K", enabled=_can_connect)
    def connect_to(self) -> None:
        if node := self._selected_node():
            self._canvas.prompts.ask_where_to_connect(node.key, ArrowStyle(self._canvas.pointer.stroke))

    @command("Show &Lanes", "Ctrl+Shift+L", icon="lane", enabled=_is_workflow, checked=_has_lanes)
    def toggle_lanes(self) -> None:
        are_shown = not self._has_lanes()
        self._canvas.fit_next_layout()
        try_workflow_edit(self._document, lambda editor: editor.lanes.show_lanes(are_shown))

    @command("&Add Lane…", enabled=_is_workflow)
    def add_lane(self) -> None:
        def add(label: str) -> None:
            try_workflow_edit(self._document, lambda editor: editor.lanes.add_lane(label))

        self._canvas.prompts.ask_for_lane("Who works in the new lane?", add, offers_none=False)

    @command("&Move to Lane…", "Ctrl+Shift+M", enabled=_has_tasks)
    def move_to_lane(self) -> None:
        def assign(label: str) -> None:
            try_workflow_edit(self._document, lambda editor: editor.lanes.assign(sorted(editor.tasks), label))

        self._canvas.prompts.ask_for_lane("Who does it?", assign, offers_none=True)

    @command("Add &Note", "Ctrl+Shift+N", enabled=_is_workflow)
    def add_note(self) -> None:
        self._canvas.prompts.append(palette_items.NOTE)

    @command("&Frame Selection", "Ctrl+Shift+F", enabled=_has_tasks)
    def add_frame(self) -> None:
        self._canvas.prompts.append(palette_items.FRAME)

    @command("&None", args=("",), enabled=_has_nodes)
    @command("&Blue", args=("blue",), enabled=_has_nodes)
    @command("&Green", args=("green",), enabled=_has_nodes)
    @command("&Yellow", args=("yellow",), enabled=_has_nodes)
    @command("&Orange", args=("orange",), enabled=_has_nodes)
    @command("&Red", args=("red",), enabled=_has_nodes)
    @command("&Purple", args=("purple",), enabled=_has_nodes)
    @command("Gr&ey", args=("grey",), enabled=_has_nodes)
    def colour(self, colour: str) -> None:
        try_edit(self._document, lambda editor: editor.annotations.colour(self._document.selection, colour))

    @command(
        "&Open in Place",
        "Ctrl+I",
        tip="Show its steps or its states on this canvas",
        enabled=_can_open,
        checked=_is_open,
    )
    def toggle_open(self) -> None:
        if node := self._selected_node():
            try_workflow_edit(self._document, lambda editor: toggle_open(editor.document, editor.page, node.key))

    @command("&Straighten Arrow", enabled=_is_bent)
    def straighten(self) -> None:
        if isinstance(key := self._document.selected_key, tuple):
            try_edit(self._document, lambda editor: editor.annotations.bend(key, ()))
