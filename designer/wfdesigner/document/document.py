"""The one owner of the text, and of what is shown and selected. Widgets ask it for changes, and follow its signals."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from wfdesigner.background import Background
from wfdesigner.document.draft import Draft, Place
from wfdesigner.document.findings import Findings, findings_of
from wfdesigner.document.history import History, Spot
from wfdesigner.document.locating import shown_at
from wfdesigner.document.outlook import Outlook
from wfdesigner.document.pending import PendingTexts
from wfdesigner.document.sheet import Sheet, diagram_at, is_quick, lay_out, picture_of
from wfsl import Program
from wfsl.diagram.graph import Diagram, Key
from wfsl.diagram.picture import Picture
from wfsl.edit.planning import follow_tasks
from wfsl.edit.revision import Revision
from wfsl.edit.words import BadEdit
from wfsl.reading.files import with_text
from wfsl.syntax.splice import Splice

Edit = Callable[[Revision], Sequence[Key] | None]  # it may say what to select
_CHECK_AFTER_MS = 150


class _Rehearsed(Exception):
    """Ends a commit that is only being tried, so that nothing which would follow its edit happens."""

    def __init__(self, text: str) -> None:
        self.text = text


class Document(QObject):
    opened = Signal()  # another file than before
    revised = Signal()  # the text has changed; `changed` follows, unless it has a syntax error
    changed = Signal()  # there is a new sheet
    checked = Signal()
    selected = Signal()
    revealed = Signal(object)  # the key of something that should come into view
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.draft: Draft | None = None
        self.sheet: Sheet | None = None  # the last good picture; None if the draft has no workflow
        self.findings = Findings()
        self.selection: tuple[Key, ...] = ()
        self.history = History()
        self.pending = PendingTexts(self)
        self.shows_gates = False
        self.policy_sites: Sequence[str] = ()  # which the text may name, though it does not declare them
        self._place: Place | None = None
        self._proposed: Draft | None = None
        self._is_rehearsing = False
        self._finish_drawing: Callable[[], None] | None = None  # while a picture is laid out in the background
        self._laying_out, self._checking = Background(self), Background(self)
        self._check_timer = QTimer(self, singleShot=True, interval=_CHECK_AFTER_MS)
        self._check_timer.timeout.connect(self._check)

    @property
    def path(self) -> Path | None:
        return self.draft.program.path if self.draft else None

    @property
    def text(self) -> str:
        return self.draft.text if self.draft else ""

    @property
    def is_drawn(self) -> bool:
        """Whether the picture is that of today's text."""
        return bool(self.sheet and self.sheet.draft is self.draft and self.sheet.place == self._place)

    @property
    def is_being_laid_out(self) -> bool:
        return self._finish_drawing is not None

    @property
    def chosen(self) -> Key | None:
        """The selection, if it is one thing."""
        return self.selection[0] if len(self.selection) == 1 else None

    def load(self, program: Program | None) -> None:
        self.history, self.findings, self.selection = History(), Findings(), ()
        self.draft, self.sheet, self._place = Draft(program) if program else None, None, None
        self._stop_drawing()
        self._checking.drop()
        self.opened.emit()
        self.changed.emit()
        self.checked.emit()
        self.adopt(program) if program else self.revised.emit()

    def adopt(self, program: Program, spot: Spot | None = None) -> None:
        """Takes a new reading, without a step in the history."""
        before, self.draft = self.draft, Draft(program, dict(self.draft.outlooks) if self.draft else {})
        place, selection = spot or (self._place, None)
        self._place = self.draft.nearest(place, before) if not self.draft.is_broken or not self.sheet else self._place
        self.revised.emit()
        self._check_timer.start()
        if not (self.draft.is_broken and self.sheet):
            self._draw(selection)

    # ---- Changes

    def revise(self, edit: Edit) -> None:
        """One step in the history. Raises `BadEdit`, and then nothing has changed."""
        if not self._is_rehearsing:
            self.pending.flush()
        if self.draft is None or self.draft.is_broken:
            raise BadEdit("the source has a syntax error; put that right or undo it first")
        revision = Revision(self.draft.program)
        keys = edit(revision)
        if self.draft.program.planners:
            follow_tasks(revision, self.draft.program)
        program = revision.settle()
        if self._is_rehearsing:
            raise _Rehearsed(program.trees[program.path].text)
        self._commit(program, None if keys is None else Spot(self._place, tuple(keys)))

    def text_after(self, commit: Callable[[], object]) -> str:
        """The text that a field's commit would make. Nothing changes. Raises `BadEdit` if the commit does."""
        self._is_rehearsing = True
        try:
            commit()
        except _Rehearsed as rehearsed:
            return rehearsed.text
        finally:
            self._is_rehearsing = False
        return self.text

    def retype(self, splice: Splice, is_by_key: bool = True) -> None:
        if self.draft:
            self._commit(
                with_text(self.draft.program, splice.applied_to(self.text)), None, splice if is_by_key else None
            )

    def undo(self) -> None:
        self.pending.flush()
        if self.draft and self.history.can_undo:
            text, spot = self.history.undo(self.text)
            self.adopt(with_text(self.draft.program, text), spot)

    def redo(self) -> None:
        self.pending.flush()
        if self.draft and self.history.can_redo:
            text, spot = self.history.redo(self.text)
            self.adopt(with_text(self.draft.program, text), spot)

    def _commit(self, program: Program, spot: Spot | None, typed: Splice | None = None) -> None:
        here = Spot(self._place, self.selection)
        if (text := program.trees[program.path].text) != self.text:
            self.history.record(self.text, text, here, spot or here, typed)
            self.adopt(program, spot)
        elif spot:
            self.select(spot.selection)

    # ---- Pictures of more than the text

    @property
    def is_previewing(self) -> bool:
        return bool(self.sheet and self.sheet.draft is self._proposed)

    def preview(self, edit: Edit | None) -> None:
        """Draws what an edit would make, with what it adds selected. None goes back to the text."""
        if edit is None or self.draft is None or self._place is None:
            if self.is_previewing:
                self._draw(())
            return
        revision = Revision(self.draft.program)
        keys = edit(revision) or ()
        self._proposed = Draft(revision.settle())
        self._stop_drawing()
        self._show(lay_out(self._proposed, self._place), tuple(keys))

    def show_outlook(self, place: Place, outlook: Outlook) -> None:
        if self.draft and self.draft.outlooks.get(place) != outlook:
            self.draft.outlooks[place] = outlook
            if place == self._place and not self.draft.is_broken:
                self._draw(None)

    # ---- Moving about

    def go_to(self, place: Place, reveal: Key | None = None) -> None:
        self.pending.flush()
        if self.draft is None or (self.draft.is_broken and self.sheet and self.sheet.draft is not self.draft):
            return
        if place != self._place or not self.is_drawn:
            self._place = self.draft.nearest(place)
            self._draw(() if reveal is None else (reveal,), reveal)
        elif reveal is not None:
            self.select([reveal])
            if reveal in self.selection:  # a run or a list may name a task that the text no longer has
                self.revealed.emit(reveal)

    def go_to_text(self, path: Path, offset: int) -> None:
        if self.draft and self._place and self.is_drawn and (found := shown_at(self.draft, self._place, path, offset)):
            self.go_to(*found) if found[1] or found[0] != self._place else self.select(())

    def can_enter(self, key: Key | None) -> bool:
        return bool(isinstance(key, str) and self.sheet and self.sheet.draft.definition_at(self.sheet.place, key))

    def enter(self, key: Key | None) -> None:
        if isinstance(key, str) and self.sheet and self.can_enter(key):
            self.go_to(self.sheet.place.inside(key))

    def leave(self) -> None:
        if self.sheet and (place := self.sheet.place).tasks:
            self.go_to(place.at_depth(-1), reveal=place.tasks[-1])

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

    # ---- Following the text

    def count_on_sites(self, names: Sequence[str]) -> None:
        if list(names) != list(self.policy_sites):
            self.policy_sites, self.findings = names, replace(self.findings, program=None)
            self._checking.drop()
            self._check_timer.start()

    def check_now(self) -> Findings:
        if self.draft and self.findings.program is not self.draft.program:
            self._checking.drop()
            self._take_findings(findings_of(self.draft.program, self.policy_sites))
        return self.findings

    def draw_now(self) -> None:
        """For what cannot wait until a picture has been laid out in the background."""
        if self._finish_drawing:
            self._finish_drawing()

    def _check(self) -> None:
        if self.draft:
            work = partial(findings_of, self.draft.program, self.policy_sites)
            self._checking.ask(work, self._take_findings, self._fail)

    def _take_findings(self, findings: Findings) -> None:
        self.findings = findings
        self.checked.emit()

    def _draw(self, selection: tuple[Key, ...] | None, reveal: Key | None = None) -> None:
        draft, place = self.draft, self._place
        self._stop_drawing()
        if draft is None or place is None:
            self._show(None, ())
            return
        diagram = diagram_at(draft, place, self.shows_gates)
        before = self.sheet.picture if self.sheet and self.sheet.place == place else None

        def show(picture: Picture) -> None:
            self._stop_drawing()
            self._show(
                Sheet(draft, place, picture), self._carried_over(diagram, place) if selection is None else selection
            )
            if reveal is not None and reveal in self.selection:
                self.revealed.emit(reveal)

        if is_quick(diagram, before):
            show(picture_of(diagram, before))
        else:
            self._finish_drawing = lambda: show(picture_of(diagram, before))
            self._laying_out.ask(partial(picture_of, diagram, before), show, self._fail)

    def _stop_drawing(self) -> None:
        self._finish_drawing = None
        self._laying_out.drop()

    def _carried_over(self, diagram: Diagram, place: Place) -> tuple[Key, ...]:
        """An arrow or a gate whose ends were changed has a new key, and is found again by its place in its rule."""
        if self.sheet is None or self.sheet.place.tasks != place.tasks:
            return ()
        old = self.sheet.diagram.origins
        if self.chosen in old and self.chosen not in diagram.origins:
            was, is_node = old[self.chosen], isinstance(self.chosen, str)
            kin = [(key, at) for key, at in diagram.origins.items() if at.rule == was.rule]
            ranked = sorted(kin, key=lambda found: (found[1][2:] != was[2:], isinstance(found[0], str) != is_node))
            return tuple(key for key, _ in ranked[:1])
        return self.selection

    def _show(self, sheet: Sheet | None, selection: tuple[Key, ...]) -> None:
        before, self.sheet = self.selection, sheet
        self.selection = self._existing(selection)
        self.changed.emit()
        if self.selection != before:
            self.selected.emit()

    def _existing(self, keys: Iterable[Key]) -> tuple[Key, ...]:
        picture = self.sheet.picture if self.sheet else None
        return tuple(key for key in dict.fromkeys(keys) if picture and (key in picture.boxes or key in picture.courses))

    def _fail(self, error: Exception) -> None:
        self.failed.emit(f"the workflow could not be drawn: {error!r}")
