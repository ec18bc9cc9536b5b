"""Keeps widgets in step with a form by comparing, so that the one in use keeps its focus through every edit."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QApplication, QHBoxLayout, QScrollArea, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from wfdesigner.document.pending import PendingText
from wfdesigner.forms.cells import Button, Line, Script, widget_for
from wfdesigner.forms.rows import Cell, Form, Group, Row
from wfdesigner.look import icon
from wfdesigner.widgets import plain_caption, plain_label, plain_tip, sentence, small_button
from wfsl.edit.words import BadEdit

_LABEL_WIDTH, _INDENT = 86, 12
_OVERTAKEN = "what it was about has changed meanwhile"


class FormView(QScrollArea):
    typed = Signal()
    dropped = Signal(str, str)  # a text whose field has gone, and why it was not taken
    about_to_act = Signal()  # a row is about to edit the document, so the form must be up to date

    def __init__(self, folder: Callable[[], Path]) -> None:
        super().__init__(widgetResizable=True)
        self.rows: dict[Hashable, RowView] = {}
        self.committing: str | None = None  # the text that a field is handing to the document
        self.folder, self._form = folder, Form("")
        self._errors: Mapping[int, str] = {}
        self._headings: dict[str, QToolButton] = {}
        self._opened: dict[str, bool] = {}  # the user's own choices
        self._were_open: set[str] = set()  # for this subject, so that no group shuts as its last line is cleared
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(page := QWidget())
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(14, 2, 12, 14)
        self._column.setSpacing(5)
        self._column.addStretch()

    def show_form(self, form: Form, errors: Mapping[int, str]) -> None:
        """`errors` are by the `id` of their rows."""
        pending = self.pending_texts()
        self._form, self._errors = form, errors
        before, self.rows, seen = self.rows, {}, Counter[Hashable]()
        shown: list[QWidget] = []
        focused, known = self.focusWidget(), set(before)
        for group in form.groups:
            self._were_open.update([group.title] * group.is_open)
            is_open = self._opened.get(group.title, group.title in self._were_open)
            is_open = is_open or any(id(one) in errors for one in group.rows)
            shown += [self._heading(group, is_open)] if group.title else []
            for one in group.rows if is_open else ():
                cells = tuple((cell.kind, cell.name, cell.units, bool(cell.offers)) for cell in one.cells)
                seen[shape := (group.title, one.label, one.is_detail, bool(one.remove), cells)] += 1
                key = shape, seen[shape]
                view = self.rows[key] = before.pop(key) if key in before else RowView(one, self)
                view.show_row(one, errors.get(id(one), ""))
                shown.append(view)
        for view in before.values():
            view.forget_draft()  # or it would be committed as the row loses the focus, to what is no longer there
        for gone in (*before.values(), *(heading for heading in self._headings.values() if heading not in shown)):
            self._column.removeWidget(gone)
            gone.hide()
        for gone in before.values():
            gone.deleteLater()
        self._arrange(shown)
        self._report_dropped(pending)
        if isinstance(focused, Button) and focused.hasFocus() and focused.text().startswith("Add"):
            self._type_in(view for key, view in self.rows.items() if key not in known)

    def pending_texts(self) -> list[PendingText]:
        views = self.rows.values() if self._form.edits_document else ()
        return [pending for view in views for pending in view.pending_texts() if pending.text != self.committing]

    def flush(self) -> None:
        """Commits what is being typed."""
        if self._form.edits_document and self.committing is None:
            for view in list(self.rows.values()):
                view.flush()

    def forget_subject(self) -> None:
        pending = self.pending_texts()
        self._were_open.clear()
        for view in self.rows.values():
            view.forget_draft()
        self._report_dropped(pending)

    def restyle(self) -> None:
        """Rows take their colours when they are made."""
        self.flush()
        form, errors, place = self._form, self._errors, self.verticalScrollBar().value()
        self.show_form(Form(""), {})
        self.show_form(form, errors)
        self.verticalScrollBar().setValue(place)

    def put_cursor_in(self, field: Line) -> None:
        """What is typed next replaces its text."""
        field.setFocus()
        field.selectAll()
        self.ensureWidgetVisible(field)

    def _report_dropped(self, before: list[PendingText]) -> None:
        kept = [pending.text for pending in self.pending_texts()]
        for pending in before:
            if pending.text not in kept:
                self.dropped.emit(pending.text, pending.refusal or _OVERTAKEN)

    def _type_in(self, added: Iterable["RowView"]) -> None:
        fields = (cell.focusProxy() or cell for view in added for cell in view.cells)
        if field := next((one for one in fields if isinstance(one, Line)), None):
            self.put_cursor_in(field)

    def _arrange(self, shown: list[QWidget]) -> None:
        moved = [place for place, widget in enumerate(shown) if self._column.indexOf(widget) != place]
        for place in range(moved[0], len(shown)) if moved else ():
            if self._column.indexOf(shown[place]) != place:
                self._column.removeWidget(shown[place])
                self._column.insertWidget(place, shown[place])
                shown[place].show()
        stops = [stop for one in shown for stop in (one.stops if isinstance(one, RowView) else [one])] if moved else []
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)
        if moved:  # left to the next turn of the event loop, the rows would be squeezed into the old height until then
            self._column.activate()
            QApplication.sendEvent(self, QEvent(QEvent.Type.LayoutRequest))

    def _heading(self, group: Group, is_open: bool) -> QToolButton:
        if (heading := self._headings.get(group.title)) is None:
            heading = self._headings[group.title] = QToolButton(self.widget())
            heading.setCheckable(True)
            heading.setText(plain_caption(group.title))
            heading.setProperty("role", "heading")
            heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            heading.clicked.connect(lambda: self._toggle(group.title))
        heading.setChecked(is_open)
        heading.setIcon(icon("offers" if is_open else "next", self.palette().text().color().name()))
        return heading

    def _toggle(self, title: str) -> None:
        self._opened[title] = self._headings[title].isChecked()
        self.flush()
        self.show_form(self._form, self._errors)


class RowView(QWidget):
    def __init__(self, row: Row, form: FormView) -> None:
        super().__init__()
        self.cells = [widget_for(cell, self._commit, form.folder) for cell in row.cells]
        fields = (cell.focusProxy() or cell for cell in self.cells)
        self._editors = [field for field in fields if isinstance(field, Line | Script)]
        self._refusals: dict[str, str] = {}  # by the text that was refused
        self._form = form
        for editor in self._editors:
            editor.typed.connect(form.typed)
        self.error = plain_label(role="error", wraps=True)
        self.stops: list[QWidget] = [*self.cells]
        self._row, self._refusal, self._problem = row, "", ""
        column, line = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(_INDENT * row.is_detail, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(line)
        column.addWidget(self.error)
        self.error.setMinimumWidth(1)
        line.setSpacing(4)
        if row.label:
            line.addWidget(label := plain_label(role="small"))
            label.setFixedWidth(_LABEL_WIDTH - _INDENT * row.is_detail)
            label.setText(label.fontMetrics().elidedText(row.label, Qt.TextElideMode.ElideMiddle, label.width() + 6))
            label.setToolTip(plain_tip(row.label) * (label.text() != row.label))
        for cell, widget in zip(row.cells, self.cells, strict=True):
            line.addWidget(widget, cell.stretch)
        if not any(cell.stretch for cell in row.cells):
            line.addStretch()
        if row.remove:
            line.addWidget(remove := small_button("Remove"))
            remove.setIcon(icon("remove", self.palette().placeholderText().color().name()))
            remove.clicked.connect(self._remove)
            self.stops.append(remove)

    def show_row(self, row: Row, problem: str) -> None:
        if [cell.value for cell in row.cells] != [cell.value for cell in self._row.cells]:
            self._refusal = ""
            self._refusals.clear()
        self._row, self._problem = row, problem
        for cell, widget in zip(row.cells, self.cells, strict=True):
            widget.show_cell(cell)
        self._show_error()

    def pending_texts(self) -> list[PendingText]:
        return [
            PendingText(text, partial(self._commit_afresh, editor, text), self._refusals.get(text, ""))
            for editor in self._editors
            if (text := editor.pending) is not None
        ]

    def flush(self) -> None:
        for editor in self._editors:
            if editor.pending is not None and editor.pending not in self._refusals:
                editor.flush()

    def forget_draft(self) -> None:
        self._refusal = ""
        self._refusals.clear()
        for editor in self._editors:
            editor.revert()

    def _commit(self, cell: Cell, value: str) -> bool:
        if cell.kind in ("line", "script"):
            return self._commit_text(cell, value)
        place = self._row.cells.index(cell)
        return self._catch_up() and self._try(lambda: self._row.cells[place].commit(value))

    def _commit_text(self, cell: Cell, text: str) -> bool:
        """The edit asks for all pending texts before it begins, and must not be given this one again."""
        if self._form.committing is not None:
            return False
        editor = next(editor for editor in self._editors if editor.cell is cell)
        self._form.committing = text
        try:
            if not self._try(partial(self._commit_afresh, editor, text)):
                self._refusals[text] = self._refusal
        finally:
            self._form.committing = None
        return not self._refusal

    def _commit_afresh(self, editor: Line | Script, text: str) -> None:
        self._form.about_to_act.emit()
        if self not in self._form.rows.values():
            raise BadEdit(_OVERTAKEN)
        editor.cell.commit(text)

    def _remove(self) -> None:
        if self._catch_up() and self._row.remove:
            self._try(self._row.remove)

    def _catch_up(self) -> bool:
        """A row's deeds work from the text that it was made for. Tells whether this row is still in the form."""
        self._form.flush()
        self._form.about_to_act.emit()
        return self in self._form.rows.values()

    def _try(self, deed: Callable[[], object]) -> bool:
        try:
            deed()
            self._refusal = ""
        except BadEdit as refusal:
            self._refusal = str(refusal)
        self._show_error()
        return not self._refusal

    def _show_error(self) -> None:
        self.error.setText(sentence(self._refusal or self._problem))
        self.error.setVisible(bool(self.error.text()))
