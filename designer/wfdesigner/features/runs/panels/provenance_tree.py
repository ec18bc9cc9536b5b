"""The Provenance tab shows where a result came from. A click on a row goes to the task that gave or took the value."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

import wfexec
from wfdesigner.background import BackgroundRunner
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.widgets.basic import plain_tip, sentence
from wfsl.values import show

_COLUMNS = {"Result": 340, "Value": 280, "How it came about": 0}
_ROWS_OPENED = 40
_BRANCHES_AT_ONCE = 50
_LONGEST_VALUE = 600
_HOW_TO_ASK = "Select a task that has succeeded, and click “Where did this come from?” under “In the run”."


class _ProvenanceItem(QTreeWidgetItem):
    """Makes its children only when it is opened, since many results share sources and the tree can be vast."""

    def __init__(self, texts: list[str], task: str | None, unshown: list[int], is_more: bool = False) -> None:
        super().__init__(texts)
        self.task = task
        self.unshown = unshown
        self.is_more = is_more
        for column, text in enumerate(texts):
            self.setToolTip(column, plain_tip(text))
        if unshown and not is_more:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class ProvenanceTree(QTreeWidget):
    chosen = Signal(str)  # a task's path

    def __init__(self, follower: RunFollower) -> None:
        super().__init__()
        self.placeholder = _HOW_TO_ASK
        self._follower = follower
        self._lineage_runner = BackgroundRunner(self)
        self._origins: list[wfexec.Origin] = []
        self._is_asked = False
        self.setAccessibleName("Provenance")
        self.setHeaderLabels(list(_COLUMNS))
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        for column, width in enumerate(list(_COLUMNS.values())[:-1]):
            self.setColumnWidth(column, width)
        self.itemExpanded.connect(self._expand)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        follower.state_changed.connect(self._reset)

    def show_provenance(self, task: str) -> None:
        """Shows the provenance of the outputs of the task with this path, or of the run's if the path is empty."""
        if run := self._follower.run:
            self._is_asked = True
            self._show_placeholder("Tracing…")
            result = f"{task}." if task else None  # the dot tells a task from an output of the same name
            self._lineage_runner.submit(
                partial(run.lineage, result), self._show, lambda error: self._show_placeholder(sentence(str(error)))
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._show_run_outputs()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)

    def _reset(self) -> None:
        if self._follower.run is None:
            self._lineage_runner.cancel()
            self._is_asked = False
            self._show_placeholder(_HOW_TO_ASK)
        self._show_run_outputs()

    def _show_run_outputs(self) -> None:
        if self.isVisible() and not self._is_asked and (status := self._follower.status) and status.outputs:
            self.show_provenance("")

    def _show_placeholder(self, text: str) -> None:
        self.placeholder = text
        self._origins = []
        self.clear()
        self.viewport().update()

    def _show(self, lineage: "wfexec.Lineage") -> None:
        self._origins = lineage.origins
        rows = [self._item_for(index, None) for index in range(lineage.asked)]
        self.addTopLevelItems(rows)
        for row in rows:  # the nearest first, for as long as the whole is easy to take in
            if row.unshown and not row.is_more and len(rows) + len(row.unshown) <= _ROWS_OPENED:
                rows += self._expand(row)
                row.setExpanded(True)

    def _expand(self, parent: _ProvenanceItem) -> list[_ProvenanceItem]:
        indices = parent.unshown
        parent.unshown = []
        return self._add(parent, indices, parent.task)

    def _add(self, parent: QTreeWidgetItem, indices: list[int], task: str | None) -> list[_ProvenanceItem]:
        rows = [self._item_for(index, task) for index in indices[:_BRANCHES_AT_ONCE]]
        if rest := indices[_BRANCHES_AT_ONCE:]:
            rows.append(
                _ProvenanceItem([f"and {len(rest):,} more", "", "Click to show more"], task, rest, is_more=True)
            )
        parent.addChildren(rows)
        return rows

    def _item_for(self, index: int, user: str | None) -> _ProvenanceItem:
        """Returns the row of one origin. A value of the run's own, such as an input, leads to the task that used it."""
        origin = self._origins[index]
        value = show(origin.value, _LONGEST_VALUE) if origin.has_value else ""
        return _ProvenanceItem(
            [origin.title or origin.name, value, sentence(origin.story)], origin.task or user, origin.sources
        )

    def _choose(self, row: _ProvenanceItem) -> None:
        if row.is_more and not row.isHidden():
            row.setHidden(True)
            self._add(row.parent() or self.invisibleRootItem(), row.unshown, row.task)
        elif row.task:
            self.chosen.emit(row.task)
