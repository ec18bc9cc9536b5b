"""The view with the controls that float over it, tied to a document."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from wfdesigner.canvas.gauges import Gauge
from wfdesigner.canvas.ink import ANY_PRINT_ZOOM
from wfdesigner.canvas.legend import Legend
from wfdesigner.canvas.minimap import Minimap
from wfdesigner.canvas.pad import Pad
from wfdesigner.canvas.pointer import Pointer
from wfdesigner.canvas.prompts import Prompts
from wfdesigner.canvas.scene import Scene
from wfdesigner.canvas.tokens import Tokens
from wfdesigner.canvas.view import View, Viewpoint
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.editing.choosing import attempt
from wfdesigner.widgets import Surface, button_for, plain_label
from wfresources.themes import Theme
from wfsl.diagram.graph import ArrowKey
from wfsl.diagram.progress import Progress

_Side = Qt.AlignmentFlag


class Canvas(QWidget):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document = document
        self._place: Place | None = None
        self._fits_next = False
        self._viewpoints: dict[Place, Viewpoint | None] = {}
        self.scene = Scene(theme, self)
        self.view = View(self.scene)
        self.tokens, self.pad, self.prompts = Tokens(self.scene), Pad(self.view), Prompts(document, self.view)
        self.pointer = self.view.handler = Pointer(document, self.scene, self.view, self.prompts)
        self.legend, self.minimap = Legend(self.scene), Minimap(self.scene, self.view)
        self.hint, self._zoom = plain_label(role="hint", wraps=True), plain_label(role="small")
        self._toolbox = Surface("floating")
        self._controls, self._whole = QHBoxLayout(self._toolbox), QVBoxLayout(self)
        self._arrange()
        self.view.moved.connect(self._follow_view)
        self.view.busy.connect(self._place_pad)
        self.view.escaped.connect(lambda: document.select(()))
        self.view.tabbed.connect(lambda: self.prompts.ask_what_to_add(None if document.chosen else self.view.pointed))
        self.view.nudged.connect(self._nudge)
        document.opened.connect(self._start_afresh)
        document.revised.connect(self._follow_text)
        document.changed.connect(self._show_sheet)
        document.checked.connect(self._show_problems)
        document.selected.connect(self._show_selection)
        document.revealed.connect(self.view.reveal)

    def offer(self, *actions: QAction) -> None:
        """Gives each action a floating button. The zoom stands after the first."""
        for action in actions:
            self._controls.addWidget(button_for(action))
        self._controls.insertWidget(1, self._zoom)

    def crown(self, banner: QWidget) -> None:
        """Puts it above the view, where it covers no card."""
        self._whole.insertWidget(0, banner)

    def wear(self, theme: Theme) -> None:
        self.scene.show_picture(self.scene.picture, theme)
        self._show_problems()
        self._show_selection()
        self.view.viewport().update()

    def keep_selection_in_view(self) -> None:
        if isinstance(key := self._document.chosen, str) and self.view.viewpoint and self.isVisible():
            self.view.keep_in_view(key)

    def keep_whole_in_view(self) -> None:
        """If all can be seen now, it stays so when panels take some of the room."""
        if self.view.visible.contains(self.scene.bounds):
            self.view.fit()

    def fit_next_picture(self) -> None:
        self._fits_next = True
        self.view.fit()

    def show_run(self, progress: Mapping[str, Progress], travelled: Iterable[ArrowKey] = ()) -> None:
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
        self._whole.setContentsMargins(0, 0, 0, 0)
        self._whole.setSpacing(0)
        self._whole.addWidget(self.view, stretch=1)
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

    def _start_afresh(self) -> None:
        self._viewpoints.clear()
        self._place = None

    def _show_sheet(self) -> None:
        sheet = self._document.sheet
        place = sheet.place if sheet else None
        self.view.cancel_gesture()
        if self._place and place != self._place:
            self._viewpoints[self._place] = self.view.viewpoint
        self.scene.show_picture(sheet.picture if sheet else None, self.scene.theme)
        if place == self._place:
            is_new = self._document.is_previewing or bool(sheet and sheet.outlook)
            self.view.fit() if self._fits_next or is_new else self.view.hold_still()
        else:
            self._place = place
            self.tokens.clear()
            self.prompts.namer.conclude(is_accepted=False)
            earlier = self._viewpoints.get(place) if place else None
            self.view.look_from(earlier) if earlier else self.view.look_for_the_first_time()
        self._fits_next = False
        self._show_problems()
        self._show_selection()
        self._show_hint()

    def _show_problems(self) -> None:
        workflow = self._document.sheet.workflow if self._document.sheet else None
        self.scene.show_problems(self._document.findings.blame.get(workflow.name, {}) if workflow else {})

    def _show_selection(self) -> None:
        self.scene.show_selection(self._document.selection)
        self.pad.offer(self.prompts.pad_options(), self.scene.theme.text)
        self._place_pad()

    def _place_pad(self) -> None:
        key = self._document.chosen
        is_wanted = isinstance(key, str) and key in self.scene.nodes and not self.view.is_dragging
        self.pad.stand_by(self.view.rect_of(key) if is_wanted and isinstance(key, str) else None)

    def _follow_text(self) -> None:
        if (draft := self._document.draft) and (draft.is_broken or self._document.sheet is None):
            self._show_hint()
            self._show_selection()

    def _show_hint(self) -> None:
        draft, sheet, words = self._document.draft, self._document.sheet, ""
        if draft and draft.is_broken:
            shown = "the last good picture" if sheet and sheet.draft is not draft else "what could be read"
            line = draft.program.reading_problems[0].location.line
            words = f"The source has a syntax error on line {line}, so this is {shown}."
        elif draft and sheet is None:
            words = (
                "Laying it out…"
                if draft.program.main
                else "This file has no workflow yet. Click a task in the palette to begin one."
            )
        elif self._document.is_previewing:
            words = "A preview of the suggested steps. Nothing has changed yet."
        elif sheet and (outlook := sheet.outlook):
            words = outlook.caption
        elif sheet and (flow := sheet.workflow) and flow.at.statement.path != self._document.path:
            words = f"This workflow is written in {flow.at.statement.path.name}. Open that file to change it."
        elif sheet and flow and not flow.tasks:
            words = "Add your first step: drag a task from the palette onto the arrow, or click Start and use its pad."
        self.hint.setText(words)
        self.hint.setVisible(bool(words))

    def _follow_view(self) -> None:
        self._zoom.setText(f"{max(0.01, self.view.zoom):.0%}")
        self._place_pad()

    def _nudge(self, across: int, down: int) -> None:
        if any(isinstance(key, str) for key in self._document.selection):
            attempt(self._document, lambda hands: hands.nudge(across, down))
        else:
            self.view.pan_by(QPoint(-across, -down) * 6)
