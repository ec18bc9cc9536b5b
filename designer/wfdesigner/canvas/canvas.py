"""The canvas ties the view, and the controls that float over it, to a document."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from wfdesigner.canvas.accessibility import accessible_for, announce_selection
from wfdesigner.canvas.context_pad import ContextPad
from wfdesigner.canvas.keyboard import KeyboardHandler
from wfdesigner.canvas.legend import Legend
from wfdesigner.canvas.minimap import Minimap
from wfdesigner.canvas.pointer import PointerHandler
from wfdesigner.canvas.prompts import CanvasPrompts
from wfdesigner.canvas.scene import DiagramScene
from wfdesigner.canvas.simulation_painting import Gauge
from wfdesigner.canvas.tokens import TokenAnimation
from wfdesigner.canvas.view import DiagramView, Viewpoint
from wfdesigner.document.diagram_page import DiagramPage
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import DiagramPath
from wfdesigner.widgets.basic import Surface, button_for, plain_label, sentence, show_or_hide
from wfdesigner.widgets.painting import ANY_PRINT_ZOOM
from wfresources.themes import Theme
from wfsl.diagram.graph import ArrowKey
from wfsl.diagram.layout import DiagramLayout
from wfsl.diagram.progress import TaskProgress

_Side = Qt.AlignmentFlag
QAccessible.installFactory(accessible_for)


class Canvas(QWidget):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document = document
        self._diagram_path: DiagramPath | None = None
        self._fits_next = False
        self._viewpoints: dict[DiagramPath, Viewpoint | None] = {}
        self.scene = DiagramScene(theme, self)
        self.view = DiagramView(self.scene)
        self.tokens = TokenAnimation(self.scene)
        self.context_pad = ContextPad(self.view)
        self.prompts = CanvasPrompts(document, self.view)
        self.pointer = self.view.handler = PointerHandler(document, self.scene, self.view, self.prompts)
        self.keyboard = KeyboardHandler(document, self.view)
        self.legend = Legend(self.scene)
        self.minimap = Minimap(self.scene, self.view)
        self.hint = plain_label(role="hint", wraps=True)
        self._zoom = plain_label(role="small")
        self._toolbox = Surface("floating")
        self._controls = QHBoxLayout(self._toolbox)
        self._column = QVBoxLayout(self)
        self._arrange()
        self.view.moved.connect(self._on_view_moved)
        self.view.busy.connect(self._move_context_pad)
        self.view.escaped.connect(lambda: document.select(()))
        self.view.tabbed.connect(
            lambda: self.prompts.ask_what_to_add(None if document.selected_key else self.view.pointed)
        )
        document.opened.connect(self._reset)
        document.revised.connect(self._on_text_changed)
        document.changed.connect(self._show_page)
        document.checked.connect(self._show_problems)
        document.selected.connect(self._show_selection)
        document.selected.connect(lambda: announce_selection(self.view, document.selected_key))
        document.revealed.connect(self.view.reveal)

    def add_buttons(self, *actions: QAction) -> None:
        """Gives each action a floating button. The zoom level stands after the first."""
        for action in actions:
            self._controls.addWidget(button_for(action))
        self._controls.insertWidget(1, self._zoom)

    def add_banner(self, banner: QWidget) -> None:
        """Puts a banner above the view, where it covers no card."""
        self._column.insertWidget(0, banner)

    def set_theme(self, theme: Theme) -> None:
        self.scene.show_layout(self.scene.layout, theme)
        self._show_problems()
        self._show_selection()
        self.view.viewport().update()

    def keep_selection_in_view(self) -> None:
        key = self._document.selected_key
        if isinstance(key, str) and self.view.viewpoint and self.isVisible():
            self.view.keep_in_view(key)

    def keep_whole_in_view(self) -> None:
        """Keeps a diagram that is wholly in view so, when panels take some of the room."""
        if self.view.visible.contains(self.scene.bounds):
            self.view.fit()

    def fit_next_layout(self) -> None:
        self._fits_next = True
        self.view.fit()

    def show_run(self, progress: Mapping[str, TaskProgress], travelled: Iterable[ArrowKey] = ()) -> None:
        self.scene.show_progress(progress)
        self._send_tokens(travelled, self.scene.theme.phases["executing"].line)

    def show_gauges(self, gauges: Mapping[str, Gauge], travelled: Iterable[ArrowKey] = ()) -> None:
        self.scene.show_gauges(gauges)
        self._send_tokens(travelled, self.scene.theme.accent)

    def _send_tokens(self, travelled: Iterable[ArrowKey], colour: str) -> None:
        if self.view.zoom >= ANY_PRINT_ZOOM:
            self.tokens.send(travelled, self.view.visible, colour)

    def _arrange(self) -> None:
        self._zoom.setFixedWidth(40)
        self._zoom.setAlignment(_Side.AlignCenter)
        self.hint.setAlignment(_Side.AlignCenter)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._controls.setContentsMargins(4, 4, 4, 4)
        self._controls.setSpacing(2)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        self._column.addWidget(self.view, stretch=1)
        floating = QGridLayout(self.view)
        floating.setSizeConstraint(QGridLayout.SizeConstraint.SetNoConstraint)
        floating.setContentsMargins(14, 14, 14, 14)
        floating.setRowStretch(0, 1)
        floating.addWidget(self._toolbox, 1, 0, _Side.AlignLeft)
        floating.addWidget(self.legend, 0, 0, _Side.AlignLeft | _Side.AlignBottom)
        floating.addWidget(self.minimap, 0, 0, 2, 1, _Side.AlignRight | _Side.AlignBottom)
        floating.addWidget(self.hint, 0, 0, _Side.AlignTop)
        for overlay in (self.legend, self.minimap, self.hint):
            overlay.hide()

    def _reset(self) -> None:
        self._viewpoints.clear()
        self._diagram_path = None

    def _show_page(self) -> None:
        page = self._document.page
        diagram_path = page.diagram_path if page else None
        self.view.cancel_gesture()
        if self._diagram_path and diagram_path != self._diagram_path:
            self._viewpoints[self._diagram_path] = self.view.viewpoint
        before = self.scene.layout
        was_all_in_view = self.view.visible.contains(self.scene.bounds)
        self.scene.show_layout(page.layout if page else None, self.scene.theme)
        if diagram_path == self._diagram_path:
            is_new = self._document.is_previewing or bool(page and page.plan_preview)
            is_rearranged = page and before and _is_rearranged(page, before)
            if self._fits_next or is_new or (is_rearranged and was_all_in_view):
                self.view.fit()
            else:
                self.view.hold_still()
        else:
            self._diagram_path = diagram_path
            self.tokens.clear()
            self.prompts.rename_field.conclude(is_accepted=False)
            if diagram_path and (earlier := self._viewpoints.get(diagram_path)):
                self.view.look_from(earlier)
            else:
                self.view.show_initial_view()
        self._fits_next = False
        self._show_problems()
        self._show_selection()
        self._show_hint()

    def _show_problems(self) -> None:
        workflow = self._document.page.workflow if self._document.page else None
        self.scene.show_problems(self._document.diagnostics.by_task.get(workflow.name, {}) if workflow else {})

    def _show_selection(self) -> None:
        self.scene.show_selection(self._document.selection)
        self.context_pad.show_options(self.prompts.context_pad_options(), self.scene.theme.text)
        self._move_context_pad()

    def _move_context_pad(self) -> None:
        key = self._document.selected_key
        is_wanted = isinstance(key, str) and key in self.scene.nodes and not self.view.is_dragging
        self.context_pad.move_beside(self.view.rect_of(key) if is_wanted and isinstance(key, str) else None)

    def _on_text_changed(self) -> None:
        if (parsed := self._document.parsed) and (parsed.is_broken or self._document.page is None):
            self._show_hint()
            self._show_selection()

    def _show_hint(self) -> None:
        parsed = self._document.parsed
        page = self._document.page
        text = ""
        if parsed and parsed.is_broken:
            shown = "the last good picture" if page and page.parsed is not parsed else "what could be read"
            line = parsed.program.reading_problems[0].location.line
            text = f"The source has a syntax error on line {line}, so this is {shown}."
        elif parsed and page is None:
            text = (
                "Laying it out…"
                if parsed.program.main
                else "This file has no workflow yet. Click a task in the palette to begin one."
            )
        elif self._document.is_previewing:
            text = "A preview of the suggested steps. Nothing has changed yet."
        elif page and (plan_preview := page.plan_preview):
            text = plan_preview.caption
        elif page and (workflow := page.workflow) and workflow.at.statement.path != self._document.path:
            text = f"This workflow is written in {workflow.at.statement.path.name}. Open that file to change it."
        elif page and (remark := page.sharing_remark):
            text = sentence(remark)
        elif page and workflow and not workflow.tasks:
            text = "Add your first step: drag a task from the palette onto the arrow, or click Start for its buttons."
        show_or_hide(self.hint, text)

    def _on_view_moved(self) -> None:
        self._zoom.setText(f"{max(0.01, self.view.zoom):.0%}")
        self._move_context_pad()


def _is_rearranged(page: DiagramPage, before: DiagramLayout) -> bool:
    """Tells whether an edit has moved nodes that the user did not move, so that the view should follow."""
    if page.layout.bounds == before.bounds:
        return False
    has_other_lanes = len(page.diagram.lanes) != len(before.diagram.lanes)
    return page.is_automatic or has_other_lanes or page.layout.insides.keys() != before.insides.keys()
