"""Keeps widgets in step with a form by comparing, so that the one in use keeps its focus through every edit."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QSizePolicy, QToolButton, QWidget

from wfdesigner.document.pending_text import PendingText
from wfdesigner.forms.field_widgets import ButtonWidget, LineWidget, QuantityWidget, ScriptWidget, widget_for
from wfdesigner.forms.rows import FieldSpec, Form, FormGroup, FormRow
from wfdesigner.forms.weekday_toggles import WeekdayToggles
from wfdesigner.widgets.basic import (
    add_to,
    hbox,
    plain_caption,
    plain_label,
    plain_tip,
    sentence,
    show_or_hide,
    small_button,
    vbox,
)
from wfdesigner.widgets.style import icon
from wfsl.edit.user_input import BadEdit

_LABEL_WIDTH = 90
_INDENT = 12
_ROW_GONE = "what it was about has changed meanwhile"


class FormView(QScrollArea):
    typed = Signal()
    dropped = Signal(str, str)  # a text whose field has gone, and why it was not accepted
    about_to_act = Signal()  # a row is about to edit the document, so the form must be up to date

    def __init__(self, folder: Callable[[], Path]) -> None:
        super().__init__(widgetResizable=True)
        self.rows: dict[Hashable, RowView] = {}
        self.committing: str | None = None  # the text that a field is handing to the document
        self.folder = folder
        self._form = Form("")
        self._errors: Mapping[int, str] = {}
        self._headings: dict[str, QToolButton] = {}
        self._opened: dict[str, bool] = {}  # the user's own choices
        self._were_open: set[str] = set()  # for this subject, so that no group shuts as its last line is cleared
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content = QWidget()
        self.setWidget(content)
        self._column = vbox(content, margins=(14, 2, 12, 14), spacing=5)
        self._column.addStretch()

    def show_form(self, form: Form, errors: Mapping[int, str]) -> None:
        """Shows a form, reusing the widgets of unchanged rows. `errors` are keyed by the `id` of their rows."""
        pending = self.pending_texts()
        self._form = form
        self._errors = errors
        before = self.rows
        focused = self.focusWidget()
        known = set(before)
        shown = self._show_rows(before)
        for view in before.values():
            view.discard_typing()  # or it would be committed as the row loses the focus, to what is no longer there
        for gone in (*before.values(), *(heading for heading in self._headings.values() if heading not in shown)):
            self._column.removeWidget(gone)
            gone.hide()
        for gone in before.values():
            gone.deleteLater()
        self._arrange(shown)
        self._report_dropped(pending)
        if isinstance(focused, ButtonWidget) and focused.hasFocus() and focused.text().startswith("Add"):
            self._focus_first_line(view for key, view in self.rows.items() if key not in known)

    def _show_rows(self, unused: dict[Hashable, "RowView"]) -> list[QWidget]:
        """Returns the headings and the rows of the open groups. Each view that it reuses is taken out of `unused`."""
        self.rows = {}
        seen = Counter[Hashable]()
        shown: list[QWidget] = []
        for group in self._form.groups:
            if group.is_open:
                self._were_open.add(group.title)
            is_open = self._opened.get(group.title, group.title in self._were_open)
            is_open = is_open or any(id(row) in self._errors for row in group.rows)
            if group.title:
                shown.append(self._heading(group, is_open))
            if not is_open:
                continue
            for row in group.rows:
                fields = tuple((field.kind, field.name, field.units, bool(field.suggestions)) for field in row.fields)
                shape = group.title, row.label, row.is_detail, bool(row.remove), fields
                seen[shape] += 1
                key = shape, seen[shape]
                view = self.rows[key] = unused.pop(key) if key in unused else RowView(row, self)
                view.show_row(row, self._errors.get(id(row), ""))
                shown.append(view)
        return shown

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
            view.discard_typing()
        self._report_dropped(pending)

    def restyle(self) -> None:
        """Makes all rows again, since they take their colours when they are made."""
        self.flush()
        form = self._form
        errors = self._errors
        position = self.verticalScrollBar().value()
        self.show_form(Form(""), {})
        self.show_form(form, errors)
        self.verticalScrollBar().setValue(position)

    def put_cursor_in(self, field: LineWidget) -> None:
        """Focuses a field, so that what is typed next replaces its text."""
        field.setFocus()
        field.selectAll()
        self.ensureWidgetVisible(field)

    def ask_for(self, name: str) -> None:
        """Puts the cursor in the first field of that name, if there is one."""
        widgets = (widget for view in self.rows.values() for widget in view.tab_stops)
        if line := next((one for one in widgets if isinstance(one, LineWidget) and one.field.name == name), None):
            self.put_cursor_in(line)

    def focusNextPrevChild(self, is_forwards: bool) -> bool:
        """Applies what has been typed before Tab moves on, since that may add the row that comes next."""
        if self.committing is None and self.pending_texts():
            self.flush()
            self.about_to_act.emit()
        return super().focusNextPrevChild(is_forwards)

    def _report_dropped(self, before: list[PendingText]) -> None:
        kept = [pending.text for pending in self.pending_texts()]
        for pending in before:
            if pending.text not in kept:
                self.dropped.emit(pending.text, pending.refusal or _ROW_GONE)

    def _focus_first_line(self, added: Iterable["RowView"]) -> None:
        widgets = (widget for view in added for widget in view.tab_stops)
        if line := next((one for one in widgets if isinstance(one, LineWidget)), None):
            self.put_cursor_in(line)

    def _arrange(self, shown: list[QWidget]) -> None:
        if all(self._column.indexOf(widget) == index for index, widget in enumerate(shown)):
            return
        for index, widget in enumerate(shown):
            if self._column.indexOf(widget) != index:
                self._column.removeWidget(widget)
                self._column.insertWidget(index, widget)
                widget.show()
        tab_stops = [stop for one in shown for stop in (one.tab_stops if isinstance(one, RowView) else [one])]
        for first, second in pairwise(tab_stops):
            QWidget.setTabOrder(first, second)
        # Left to the next turn of the event loop, the rows would be squeezed into the old height until then.
        self._column.activate()
        QApplication.sendEvent(self, QEvent(QEvent.Type.LayoutRequest))

    def _heading(self, group: FormGroup, is_open: bool) -> QToolButton:
        if (heading := self._headings.get(group.title)) is None:
            heading = self._headings[group.title] = QToolButton(self.widget())
            heading.setCheckable(True)
            heading.setText(plain_caption(group.title))
            heading.setAccessibleName(group.title)
            heading.setProperty("role", "heading")
            heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            heading.clicked.connect(lambda: self._toggle(group.title))
        heading.setChecked(is_open)
        heading.setIcon(icon("drop down" if is_open else "next", self.palette().text().color().name()))
        return heading

    def _toggle(self, title: str) -> None:
        self._opened[title] = self._headings[title].isChecked()
        self.flush()
        self.show_form(self._form, self._errors)


class RowView(QWidget):
    def __init__(self, row: FormRow, form: FormView) -> None:
        super().__init__()
        self.widgets = [widget_for(field, self._commit, form.folder) for field in row.fields]
        self.tab_stops = [stop for widget in self.widgets for stop in _tab_stops_of(widget)]
        self._editors = [widget for widget in self.tab_stops if isinstance(widget, LineWidget | ScriptWidget)]
        self._refusals: dict[str, str] = {}  # by the text that was refused
        self._form = form
        for editor in self._editors:
            editor.typed.connect(form.typed)
            editor.typed.connect(self._forget_withdrawn_refusal)
        self.error = plain_label(role="error", wraps=True)
        self._remove_button = small_button("Remove") if row.remove else None
        self._row = row
        self._refusal = ""
        self._problem = ""
        indent = _INDENT if row.is_detail else 0
        column = vbox(self, margins=(indent, 0, 0, 0), spacing=2)
        line = hbox(spacing=4)
        add_to(column, line, self.error)
        self.error.setMinimumWidth(1)
        if row.label:
            label = plain_label(role="small")
            line.addWidget(label)
            label.setFixedWidth(_LABEL_WIDTH - indent)
            _show_in_two_lines(label, row.label)
        for field, widget in zip(row.fields, self.widgets, strict=True):
            line.addWidget(widget, field.stretch)
        if not any(field.stretch for field in row.fields):
            line.addStretch()
        if remove := self._remove_button:
            line.addWidget(remove)
            remove.setIcon(icon("remove", self.palette().placeholderText().color().name()))
            remove.clicked.connect(self._remove)
            self.tab_stops.append(remove)

    def show_row(self, row: FormRow, problem: str) -> None:
        if [field.value for field in row.fields] != [field.value for field in self._row.fields]:
            self._refusal = ""
            self._refusals.clear()
        self._row = row
        self._problem = problem
        for field, widget in zip(row.fields, self.widgets, strict=True):
            widget.show_field(field)
        if self._remove_button:
            shown = (field.options.get(field.value, field.value) or field.name for field in row.fields)
            self._remove_button.setAccessibleDescription(" ".join([row.label, *shown]).strip()[:200])
        self._show_error()

    def pending_texts(self) -> list[PendingText]:
        return [
            PendingText(text, partial(self._commit_to_current_row, editor, text), self._refusals.get(text, ""))
            for editor in self._editors
            if (text := editor.pending) is not None
        ]

    def flush(self) -> None:
        for editor in self._editors:
            if editor.pending is not None and editor.pending not in self._refusals:
                editor.flush()

    def discard_typing(self) -> None:
        self._refusal = ""
        self._refusals.clear()
        for editor in self._editors:
            editor.revert()

    def _commit(self, field: FieldSpec, value: str) -> bool:
        if field.kind in ("line", "script"):
            return self._commit_text(field, value)
        index = self._row.fields.index(field)
        if not (self._catch_up() and self._try(lambda: self._row.fields[index].commit(value))):
            return False
        if leads_to := self._row.fields[index].leads_to:
            self._form.about_to_act.emit()
            self._form.ask_for(leads_to)
        return True

    def _commit_text(self, field: FieldSpec, text: str) -> bool:
        """Commits typed text. The edit first asks for all pending texts, and must not be given this one again."""
        if self._form.committing is not None:
            return False
        editor = next(editor for editor in self._editors if editor.field is field)
        self._form.committing = text
        try:
            if not self._try(partial(self._commit_to_current_row, editor, text)):
                self._refusals[text] = self._refusal
        finally:
            self._form.committing = None
        return not self._refusal

    def _commit_to_current_row(self, editor: LineWidget | ScriptWidget, text: str) -> None:
        self._form.about_to_act.emit()
        if self not in self._form.rows.values():
            raise BadEdit(_ROW_GONE)
        editor.field.commit(text)

    def _remove(self) -> None:
        if self._catch_up() and self._row.remove:
            self._try(self._row.remove)

    def _catch_up(self) -> bool:
        """Brings the form up to date before this row acts on it, and tells whether the row is still in the form."""
        self._form.flush()
        self._form.about_to_act.emit()
        return self in self._form.rows.values()

    def _try(self, callback: Callable[[], object]) -> bool:
        try:
            callback()
            self._refusal = ""
        except BadEdit as refusal:
            self._refusal = str(refusal)
        self._show_error()
        return not self._refusal

    def _forget_withdrawn_refusal(self) -> None:
        """Takes away the message about a refused text once the fields show the document's values again."""
        if self._refusal in self._refusals.values() and all(editor.pending is None for editor in self._editors):
            self._refusal = ""
            self._refusals.clear()
            self._show_error()

    def _show_error(self) -> None:
        show_or_hide(self.error, sentence(self._refusal or self._problem))


def _show_in_two_lines(label: QLabel, text: str) -> None:
    """Breaks a text that is too wide for its label. What two lines cannot hold is left to the tool tip."""
    label.ensurePolished()  # the style sheet sets its font
    metrics = label.fontMetrics()
    words = text.split(" ")
    count = len(words)
    while count > 1 and metrics.horizontalAdvance(" ".join(words[:count])) > label.width():
        count -= 1
    lines = [" ".join(part) for part in (words[:count], words[count:]) if part]
    shown = [metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, label.width()) for line in lines]
    label.setText("\n".join(shown))
    label.setToolTip("" if shown == lines else plain_tip(text))


def _tab_stops_of(widget: QWidget) -> list[QWidget]:
    if isinstance(widget, QuantityWidget):
        return [widget.line, widget.unit]
    if isinstance(widget, WeekdayToggles):
        return [*widget.toggles]
    return [] if widget.focusPolicy() == Qt.FocusPolicy.NoFocus else [widget]
