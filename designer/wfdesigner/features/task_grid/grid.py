"""Shows the table of tasks as a grid, which is worked like a spreadsheet."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QHeaderView,
    QTableView,
    QWidget,
)

from wfdesigner.document.document import Document
from wfdesigner.features.task_grid.pasting import plan_paste
from wfdesigner.features.task_grid.spreadsheet_text import format_cells, parse_cells
from wfdesigner.features.task_grid.task_table import HEADINGS, Column, RowChange, TaskTable
from wfdesigner.widgets.basic import plain_tip
from wfsl.edit.shared_steps import sharing_remark, tasks_that_run
from wfsl.edit.staffing import Staffing
from wfsl.edit.user_input import BadEdit
from wfsl.problems import counted, listing

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_Keys = QKeySequence.StandardKey
_Hint = QAbstractItemDelegate.EndEditHint
_ROOT = QModelIndex()


class TaskGridModel(QAbstractTableModel):
    """Keeps the rows in step with the document, to which every change goes at once."""

    told = Signal(str)
    refused = Signal(str)

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        assert document.parsed
        self.table = TaskTable(document.parsed.program)
        self.unit = "min"  # of times that have none
        self.is_refusing = False  # the last text that was typed in a cell
        self._document = document
        document.revised.connect(self._reload)

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(Column)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if role != _Role.DisplayRole:
            return None
        return HEADINGS[section] if orientation == Qt.Orientation.Horizontal else section + 1

    def flags(self, index: _Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags if index.column() == Column.TASK else flags | Qt.ItemFlag.ItemIsEditable

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> object:
        if role not in (_Role.DisplayRole, _Role.EditRole, _Role.ToolTipRole):
            return None
        text = self.table.cells_of(index.row())[index.column()]
        if index.column() == Column.WHO and role != _Role.EditRole:
            text = " ".join(filter(None, [text, self.table.kept_by(index.row())]))
        if role == _Role.ToolTipRole:
            return plain_tip(text) if len(text) > 20 else None
        return text

    def setData(self, index: _Index, value: object, role: int = _Role.EditRole) -> bool:
        self.is_refusing = not self.change([RowChange(index.row(), {Column(index.column()): str(value)})])
        return not self.is_refusing

    def change(self, changes: Sequence[RowChange], unit: str = "", remark: str = "", is_pasted: bool = False) -> bool:
        """Makes the changes as one step of undo, or none of them. Tells which, and emits what there is to say."""
        table = self.table
        text = self._document.text
        page = self._document.page
        own = [workflow.name for workflow in table.workflows]
        home = page.workflow.name if page and page.workflow and page.workflow.name in own else next(iter(own), None)
        try:
            self._document.revise(lambda transaction: table.apply(transaction, changes, unit or self.unit, home))
        except BadEdit as refusal:
            self.refused.emit(f"{refusal}. Nothing was changed.")
            return False
        news = [remark, *dict.fromkeys(table.remarks_on_old_numbers(changes, self.table.program))]
        if is_pasted:
            count = counted(len(changes), "row")
            news.insert(0, f"Pasted {count}." if self._document.text != text else f"Pasting {count} changed nothing.")
        if added := len(self.table.rows) - len(table.rows):
            news.append(f"Added {counted(added, 'task')} to `{home}`.")
        if resources := [name for name in self.table.program.resources if name not in table.program.resources]:
            news.append(f"Declared {listing(resources)}.")
        resized = {
            name
            for name, old in table.program.resources.items()
            if name in self.table.program.resources and self.table.program.resources[name].capacity != old.capacity
        }
        news.append(Staffing(self.table.program).overruled_by(resized))
        rows = (table.rows[change.row] for change in changes if change.row is not None)
        for name, workflow in {row.workflow.name: row.workflow for row in rows if row.workflow}.items():
            news.append(sharing_remark(tasks_that_run(table.program, workflow), f"the steps of `{name}`"))
        self.told.emit(" ".join(filter(None, news)))
        return True

    def _reload(self) -> None:
        parsed = self._document.parsed
        if parsed is None or parsed.is_broken:
            return
        table = TaskTable(parsed.program)
        if [row.key for row in table.rows] == [row.key for row in self.table.rows]:
            self.table = table
            self.dataChanged.emit(self.index(0, 0), self.index(len(table.rows) - 1, len(Column) - 1))
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()


class TaskGrid(QTableView):
    def __init__(self, document: Document) -> None:
        super().__init__(wordWrap=False)
        self._document = document
        self.tasks = TaskGridModel(document, self)
        self.has_dropped_text = False  # a cell refused its text just as the focus left the grid
        self.setAccessibleName("Tasks")
        self.setModel(self.tasks)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.verticalHeader().setDefaultSectionSize(28)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.tasks.modelReset.connect(self._go_to_first_label)
        self._go_to_first_label()

    def copy_all(self) -> None:
        table = self.tasks.table
        QApplication.clipboard().setText(format_cells([HEADINGS, *map(table.cells_of, range(len(table.rows)))]))
        self.tasks.told.emit(f"Copied {counted(len(table.rows), 'task')}, with the headings.")

    def copy(self) -> None:
        rows, columns = self._selected_block()
        if (len(rows), len(columns)) == (self.tasks.rowCount(), len(Column)):
            self.copy_all()
        elif rows:
            cells = (self.tasks.table.cells_of(row)[columns.start : columns.stop] for row in rows)
            QApplication.clipboard().setText(format_cells(cells))

    def paste(self) -> None:
        rows, columns = self._selected_block()
        try:
            cells = parse_cells(QApplication.clipboard().text())
            if not cells:
                raise BadEdit("the clipboard holds no text")
            if rows and len(cells) == len(cells[0]) == 1 and columns.start != Column.TASK:
                self._fill(cells[0][0])
                return
            paste = plan_paste(self.tasks.table, cells, rows.start, Column(columns.start if rows else Column.LABEL))
        except BadEdit as refusal:
            self.tasks.refused.emit(f"{refusal}. Nothing was changed.")
            return
        left_out = f"The grid has no column for {listing(paste.ignored, 'or')}." if paste.ignored else ""
        remark = " ".join(filter(None, [paste.remark, left_out]))
        self.tasks.change(paste.changes, paste.unit, remark, is_pasted=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        commands = {
            _Keys.Copy: self.copy,
            _Keys.Cut: self._cut,
            _Keys.Paste: self.paste,
            _Keys.Undo: self._document.undo,
            _Keys.Redo: self._document.redo,
        }
        if command := next((command for keys, command in commands.items() if event.matches(keys)), None):
            command()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._fill("")
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != QTableView.State.EditingState:
                self.edit(self.currentIndex(), QTableView.EditTrigger.AllEditTriggers, event)
        else:
            super().keyPressEvent(event)

    def focusNextPrevChild(self, is_forwards: bool) -> bool:
        """Lets Tab leave the grid at its last cell, and Shift+Tab at its first, where Qt would go round for ever."""
        edge = (self.tasks.rowCount() - 1, len(Column) - 1) if is_forwards else (0, 0)
        current = self.currentIndex()
        self.setTabKeyNavigation(current.isValid() and (current.row(), current.column()) != edge)
        has_moved = super().focusNextPrevChild(is_forwards)
        self.setTabKeyNavigation(True)
        return has_moved

    def closeEditor(self, editor: QWidget, hint: _Hint) -> None:
        """Moves down after Enter, as a spreadsheet does. A refused text stays in its cell, to be corrected."""
        is_refused = self.tasks.is_refusing and hint != _Hint.RevertModelCache
        self.tasks.is_refusing = False
        if is_refused and editor.hasFocus():
            return
        self.has_dropped_text = is_refused and not self.hasFocus()
        super().closeEditor(editor, hint)
        current = self.currentIndex()
        if hint == _Hint.SubmitModelCache and current.row() + 1 < self.tasks.rowCount():
            self.setCurrentIndex(current.siblingAtRow(current.row() + 1))

    def _cut(self) -> None:
        self.copy()
        self._fill("")

    def _fill(self, text: str) -> None:
        rows, columns = self._selected_block()
        cells = {Column(column): text for column in columns}
        self.tasks.change([RowChange(row, cells) for row in rows])

    def _selected_block(self) -> tuple[range, range]:
        selection = self.selectionModel().selection()
        blocks = [selection.at(index) for index in range(selection.count())]
        if not blocks:
            row = self.currentIndex().row()
            column = self.currentIndex().column()
            return (range(row, row + 1), range(column, column + 1)) if row >= 0 else (range(0), range(0))
        rows = range(min(block.top() for block in blocks), max(block.bottom() for block in blocks) + 1)
        return rows, range(min(block.left() for block in blocks), max(block.right() for block in blocks) + 1)

    def _go_to_first_label(self) -> None:
        self.setCurrentIndex(self.tasks.index(0, Column.LABEL))
