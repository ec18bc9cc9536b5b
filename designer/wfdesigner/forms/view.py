"""Keeps widgets in step with a form by comparing, so that the one in use keeps its focus through every edit."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QHBoxLayout, QScrollArea, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from wfdesigner.forms.cells import Button, Line, Script, widget_for
from wfdesigner.forms.rows import Cell, Form, Group, Row
from wfdesigner.look import icon
from wfdesigner.widgets import plain_caption, plain_label, plain_tip, sentence, small_button
from wfsl.edit.words import BadEdit

_LABEL_WIDTH, _INDENT = 86, 12


class FormView(QScrollArea):
    def __init__(self, folder: Callable[[], Path]) -> None:
        super().__init__(widgetResizable=True)
        self.rows: dict[Hashable, RowView] = {}
        self._folder, self._form = folder, Form("")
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
                view = self.rows[key] = before.pop(key) if key in before else RowView(one, self._folder)
                view.show_row(one, errors.get(id(one), ""))
                shown.append(view)
        for gone in (*before.values(), *(heading for heading in self._headings.values() if heading not in shown)):
            self._column.removeWidget(gone)
            gone.hide()
        for gone in before.values():
            gone.deleteLater()
        self._arrange(shown)
        if isinstance(focused, Button) and focused.hasFocus() and focused.text().startswith("Add"):
            self._type_in(view for key, view in self.rows.items() if key not in known)

    def flush(self) -> None:
        """Commits what is being typed."""
        if isinstance(editor := self.focusWidget(), Line | Script):
            editor.flush()

    @property
    def refusal(self) -> str:
        """About text that stands in a field and is not in the document."""
        return next(filter(None, (view.refused_draft for view in self.rows.values())), "")

    def forget_subject(self) -> None:
        self._were_open.clear()
        for view in self.rows.values():
            view.forget_draft()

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
        self.show_form(self._form, self._errors)


class RowView(QWidget):
    def __init__(self, row: Row, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.cells = [widget_for(cell, self._commit, folder) for cell in row.cells]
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
            remove.clicked.connect(lambda: self._try(self._row.remove or tuple))
            self.stops.append(remove)

    def show_row(self, row: Row, problem: str) -> None:
        if [cell.value for cell in row.cells] != [cell.value for cell in self._row.cells]:
            self._refusal = ""
        self._row, self._problem = row, problem
        for cell, widget in zip(row.cells, self.cells, strict=True):
            widget.show_cell(cell)
        self._show_error()

    @property
    def refused_draft(self) -> str:
        editors = (cell.focusProxy() or cell for cell in self.cells if self._refusal)
        typed = next((editor.text() for editor in editors if isinstance(editor, Line) and editor.isModified()), None)
        return "" if typed is None else f"“{typed}” was not taken: {self._refusal}"

    def forget_draft(self) -> None:
        self._refusal = ""
        for cell in self.cells:
            if isinstance(editor := cell.focusProxy() or cell, Line | Script):
                editor.revert()

    def _commit(self, cell: Cell, value: str) -> bool:
        return self._try(lambda: cell.commit(value))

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
