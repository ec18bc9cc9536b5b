"""The document owns the text, the diagram on show and the selection.

Widgets ask it for changes, and update themselves on its signals.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from wfdesigner.background import BackgroundRunner, make_timer
from wfdesigner.document.diagnostics import Diagnostics, diagnose
from wfdesigner.document.diagram_page import DiagramPage, compute_layout, diagram_at, is_quick, lay_out
from wfdesigner.document.parsed_document import DiagramPath, ParsedDocument
from wfdesigner.document.pending_text import PendingTexts
from wfdesigner.document.plan_preview import PlanPreview
from wfdesigner.document.source_map import shown_at
from wfdesigner.document.undo_history import UndoHistory, ViewState
from wfsl import Program
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Diagram, Key
from wfsl.diagram.layout import DiagramLayout
from wfsl.edit.layout_upkeep import follow_nodes
from wfsl.edit.lost_details import call_choices_by_name, warn_of_lost_details
from wfsl.edit.name_keeping import refuse_broken_policy, refuse_changed_meanings
from wfsl.edit.overlaps import keep_nodes_apart
from wfsl.edit.policies import follow_tasks
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.edit.what_ifs import follow_numbers
from wfsl.loader.files import with_text
from wfsl.syntax.splice import Splice

Edit = Callable[[EditTransaction], Sequence[Key] | None]  # it may say what to select
_CHECK_AFTER_MS = 150


class _DryRunEnded(Exception):
    """Ends an edit that is only being tried, so that nothing which would follow the edit happens."""

    def __init__(self, text: str) -> None:
        self.text = text


class Document(QObject):
    opened = Signal()  # another file than before
    revised = Signal()  # the text has changed; `changed` follows, unless it has a syntax error
    changed = Signal()  # there is a new page
    checked = Signal()
    selected = Signal()
    revealed = Signal(object)  # the key of something that should come into view
    failed = Signal(str)  # why something was refused, or what to know about an edit that was made

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.parsed: ParsedDocument | None = None
        self.page: DiagramPage | None = None  # the last one that could be drawn; None if there is no workflow
        self.diagnostics = Diagnostics()
        self.selection: tuple[Key, ...] = ()
        self.history = UndoHistory()
        self.pending = PendingTexts(self)
        self.shows_gates = False
        self.policy: Program | None = None  # the separate policy file that runs would use
        self.policy_sites: Sequence[str] = ()  # which the text may name, though it does not declare them
        self._diagram_path: DiagramPath | None = None
        self._previewed: ParsedDocument | None = None
        self._is_dry_run = False
        self._finish_drawing: Callable[[], None] | None = None  # while a picture is laid out in the background
        self._layout_runner = BackgroundRunner(self)
        self._check_runner = BackgroundRunner(self)
        self._check_timer = make_timer(self, _CHECK_AFTER_MS, self._check)

    @property
    def path(self) -> Path | None:
        return self.parsed.program.path if self.parsed else None

    @property
    def text(self) -> str:
        return self.parsed.text if self.parsed else ""

    @property
    def is_drawn(self) -> bool:
        """Tells whether the page on show was drawn from the current text."""
        return bool(self.page and self.page.parsed is self.parsed and self.page.diagram_path == self._diagram_path)

    @property
    def is_being_laid_out(self) -> bool:
        return self._finish_drawing is not None

    @property
    def selected_key(self) -> Key | None:
        """Returns the key of the selected node or arrow, or None unless exactly one is selected."""
        return self.selection[0] if len(self.selection) == 1 else None

    def load(self, program: Program | None) -> None:
        self.history = UndoHistory()
        self.diagnostics = Diagnostics()
        self.selection = ()
        self.parsed = ParsedDocument(program) if program else None
        self.page = None
        self._diagram_path = None
        self._stop_drawing()
        self._check_runner.cancel()
        self.opened.emit()
        self.changed.emit()
        self.checked.emit()
        if program:
            self.set_program(program)
        else:
            self.revised.emit()

    def set_program(self, program: Program, view_state: ViewState | None = None) -> None:
        """Replaces the program, without adding a step to the undo history."""
        before = self.parsed
        self.parsed = ParsedDocument(program, dict(self.parsed.plan_previews) if self.parsed else {})
        diagram_path, selection = view_state or (self._diagram_path, None)
        keeps_last_page = self.parsed.is_broken and self.page is not None
        if not keeps_last_page:
            self._diagram_path = self.parsed.nearest(diagram_path, before)
        self.revised.emit()
        self._check_timer.start()
        if not keeps_last_page:
            self._draw(selection)

    # ---- Changes

    def revise(self, edit: Edit) -> None:
        """Applies an edit as one step of undo. If it raises `BadEdit`, nothing has changed."""
        if not self._is_dry_run:
            self.pending.flush()
        if self.parsed is None or self.parsed.is_broken:
            raise BadEdit("the source has a syntax error; put that right or undo it first")
        transaction = EditTransaction(self.parsed.program)
        keys = edit(transaction)
        if self.parsed.program.planners:
            follow_tasks(transaction, self.parsed.program)
        if self.parsed.program.params:
            follow_numbers(transaction, self.parsed.program)
        shown = self._centres_on_show()
        keep_nodes_apart(transaction, self.parsed.program, shown)
        follow_nodes(transaction, self.parsed.program, shown)
        warn_of_lost_details(transaction, self.parsed.program)
        call_choices_by_name(transaction, self.parsed.program)
        program = transaction.apply()
        refuse_changed_meanings(self.parsed.program, program)
        if self.policy:
            refuse_broken_policy(self.parsed.program, program, self.policy)
        if self._is_dry_run:
            raise _DryRunEnded(program.trees[program.path].text)
        self._commit(program, None if keys is None else ViewState(self._diagram_path, tuple(keys)))
        if transaction.warnings:
            self.failed.emit("; ".join(dict.fromkeys(transaction.warnings)))

    def _centres_on_show(self) -> dict[str, dict[str, Point]]:
        if self.page is None or not self.is_drawn:
            return {}
        layout = self.page.layout
        notes = {key: layout.boxes[key].centre for key in self.page.diagram.notes}
        return {self.page.diagram.name: layout.centres | notes}

    def text_after(self, commit: Callable[[], object]) -> str:
        """Returns the text that a field's commit would make, and changes nothing.

        Raises `BadEdit` if the commit does.
        """
        self._is_dry_run = True
        try:
            commit()
        except _DryRunEnded as dry_run:
            return dry_run.text
        finally:
            self._is_dry_run = False
        return self.text

    def commit_typing(self, next_action: str) -> bool:
        """Applies the text that is being typed in fields. If a field refuses it, says so and returns False."""
        self.pending.flush()
        if refusal := self.pending.refusal:
            self.failed.emit(f"{refusal}. Correct that field, or press Escape in it, before {next_action}.")
        return not refusal

    def apply_splice(self, splice: Splice, is_by_key: bool = True) -> None:
        if self.parsed:
            self._commit(
                with_text(self.parsed.program, splice.applied_to(self.text)), None, splice if is_by_key else None
            )

    def undo(self) -> None:
        self.pending.flush()
        if self.parsed and self.history.can_undo:
            text, view_state = self.history.undo(self.text)
            self.set_program(with_text(self.parsed.program, text), view_state)

    def redo(self) -> None:
        self.pending.flush()
        if self.parsed and self.history.can_redo:
            text, view_state = self.history.redo(self.text)
            self.set_program(with_text(self.parsed.program, text), view_state)

    def _commit(self, program: Program, view_state: ViewState | None, typed: Splice | None = None) -> None:
        here = ViewState(self._diagram_path, self.selection)
        if (text := program.trees[program.path].text) != self.text:
            self.history.record(self.text, text, here, view_state or here, typed)
            self.set_program(program, view_state)
        elif view_state:
            self.select(view_state.selection)

    # ---- Previews

    @property
    def is_previewing(self) -> bool:
        return bool(self.page and self.page.parsed is self._previewed)

    def preview(self, edit: Edit | None) -> None:
        """Draws what an edit would make, with what it adds selected. None goes back to the text."""
        if edit is None or self.parsed is None or self._diagram_path is None:
            if self.is_previewing:
                self._draw(())
            return
        transaction = EditTransaction(self.parsed.program)
        keys = edit(transaction) or ()
        self._previewed = ParsedDocument(transaction.apply())
        self._stop_drawing()
        self._show(lay_out(self._previewed, self._diagram_path), tuple(keys))

    def show_plan_preview(self, diagram_path: DiagramPath, plan_preview: PlanPreview) -> None:
        if self.parsed and self.parsed.plan_previews.get(diagram_path) != plan_preview:
            self.parsed.plan_previews[diagram_path] = plan_preview
            if diagram_path == self._diagram_path and not self.parsed.is_broken:
                self._draw(None)

    # ---- Navigation and selection

    def go_to(self, diagram_path: DiagramPath, reveal: Key | None = None) -> None:
        self.pending.flush()
        if self.parsed is None or (self.parsed.is_broken and self.page and self.page.parsed is not self.parsed):
            return
        if diagram_path != self._diagram_path or not self.is_drawn:
            self._diagram_path = self.parsed.nearest(diagram_path)
            self._draw(() if reveal is None else (reveal,), reveal)
        elif reveal is not None:
            self.select([reveal])
            if reveal in self.selection:  # a run or a list may name a task that the text no longer has
                self.revealed.emit(reveal)

    def go_to_text(self, path: Path, offset: int) -> None:
        """Shows and selects what the statement at an offset of a file is drawn as."""
        if (
            self.parsed
            and self._diagram_path
            and self.is_drawn
            and (found := shown_at(self.parsed, self._diagram_path, path, offset))
        ):
            diagram_path, key = found
            if key or diagram_path != self._diagram_path:
                self.go_to(diagram_path, key)
            else:
                self.select(())

    def can_enter(self, key: Key | None) -> bool:
        return bool(isinstance(key, str) and self.page and self.page.parsed.definition_at(self.page.diagram_path, key))

    def enter(self, key: Key | None) -> None:
        if isinstance(key, str) and self.page and self.can_enter(key):
            self.go_to(self.page.diagram_path.inside(key))

    def leave(self) -> None:
        if self.page and (diagram_path := self.page.diagram_path).tasks:
            self.go_to(diagram_path.at_depth(-1), reveal=diagram_path.tasks[-1])

    def show_gates(self, are_shown: bool) -> None:
        self.shows_gates = are_shown
        if self.is_drawn:
            self._draw(None)

    def select(self, keys: Iterable[Key]) -> None:
        keys = tuple(keys)
        if keys != self.selection:
            self.pending.flush()
        if (selection := self._existing(keys)) != self.selection:
            self.selection = selection
            self.selected.emit()

    # ---- Checking and drawing

    def set_policy_sites(self, names: Sequence[str]) -> None:
        if list(names) != list(self.policy_sites):
            self.policy_sites = names
            self.diagnostics = replace(self.diagnostics, program=None)
            self._check_runner.cancel()
            self._check_timer.start()

    def check_now(self) -> Diagnostics:
        if self.parsed and self.diagnostics.program is not self.parsed.program:
            self._check_runner.cancel()
            self._set_diagnostics(diagnose(self.parsed.program, self.policy_sites))
        return self.diagnostics

    def draw_now(self) -> None:
        """Finishes at once any layout that is being computed in the background."""
        if self._finish_drawing:
            self._finish_drawing()

    def _check(self) -> None:
        if self.parsed:
            work = partial(diagnose, self.parsed.program, self.policy_sites)
            self._check_runner.submit(work, self._set_diagnostics, self._fail)

    def _set_diagnostics(self, diagnostics: Diagnostics) -> None:
        self.diagnostics = diagnostics
        self.checked.emit()

    def _draw(self, selection: tuple[Key, ...] | None, reveal: Key | None = None) -> None:
        parsed = self.parsed
        diagram_path = self._diagram_path
        self._stop_drawing()
        if parsed is None or diagram_path is None:
            self._show(None, ())
            return
        diagram = diagram_at(parsed, diagram_path, self.shows_gates)
        before = self.page.layout if self.page and self.page.diagram_path == diagram_path else None

        def show(layout: DiagramLayout) -> None:
            self._stop_drawing()
            self._show(
                DiagramPage(parsed, diagram_path, layout),
                self._selection_in(diagram, diagram_path) if selection is None else selection,
            )
            if reveal is not None and reveal in self.selection:
                self.revealed.emit(reveal)

        if is_quick(diagram, before):
            show(compute_layout(diagram, before))
        else:
            self._finish_drawing = lambda: show(compute_layout(diagram, before))
            self._layout_runner.submit(partial(compute_layout, diagram, before), show, self._fail)

    def _stop_drawing(self) -> None:
        self._finish_drawing = None
        self._layout_runner.cancel()

    def _selection_in(self, diagram: Diagram, diagram_path: DiagramPath) -> tuple[Key, ...]:
        """Returns the selection for a new diagram.

        An arrow or a gate whose ends were changed has a new key, and is found again by its position in its rule.
        """
        if self.page is None or self.page.diagram_path.tasks != diagram_path.tasks:
            return ()
        if self.selected_key in self.page.diagram.origins and self.selected_key not in diagram.origins:
            old_origin = self.page.diagram.origins[self.selected_key]
            is_node = isinstance(self.selected_key, str)
            same_rule = [(key, at) for key, at in diagram.origins.items() if at.rule == old_origin.rule]
            ranked = sorted(
                same_rule, key=lambda found: (found[1][2:] != old_origin[2:], isinstance(found[0], str) != is_node)
            )
            return tuple(key for key, _ in ranked[:1])
        return self.selection

    def _show(self, page: DiagramPage | None, selection: tuple[Key, ...]) -> None:
        before = self.selection
        self.page = page
        self.selection = self._existing(selection)
        self.changed.emit()
        if self.selection != before:
            self.selected.emit()

    def _existing(self, keys: Iterable[Key]) -> tuple[Key, ...]:
        layout = self.page.layout if self.page else None
        return tuple(
            key for key in dict.fromkeys(keys) if layout and (key in layout.boxes or key in layout.edge_routes)
        )

    def _fail(self, error: Exception) -> None:
        self.failed.emit(f"the workflow could not be drawn: {error!r}")
