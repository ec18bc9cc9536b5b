"""Where a result came from, as a tree. A click on a row goes to the card of the task that gave or took the value."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

import wfexec
from wfdesigner.background import Background
from wfdesigner.running.monitor import Monitor
from wfdesigner.widgets import plain_tip, sentence
from wfsl.values import show

_COLUMNS = {"Result": 340, "Value": 280, "How it came about": 0}
_ROWS_OPENED, _BRANCHES_AT_ONCE, _LONGEST_VALUE = 40, 50, 600
_HOW_TO_ASK = "Select a task that has succeeded, and click “Where did this come from?” under “In the run”."


class _Branch(QTreeWidgetItem):
    """Its children are made when it is opened, since many results share sources and the full tree can be vast."""

    def __init__(self, texts: list[str], task: str | None, unshown: list[int], is_more: bool = False) -> None:
        super().__init__(texts)
        self.task, self.unshown, self.is_more = task, unshown, is_more
        for column, text in enumerate(texts):
            self.setToolTip(column, plain_tip(text))
        if unshown and not is_more:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class Origins(QTreeWidget):
    chosen = Signal(str)  # a task's path

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.placeholder = _HOW_TO_ASK
        self._monitor, self._tracing = monitor, Background(self)
        self._origins: list[wfexec.Origin] = []
        self._is_asked = False
        self.setAccessibleName("Origins")
        self.setHeaderLabels(list(_COLUMNS))
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        for column, width in enumerate(list(_COLUMNS.values())[:-1]):
            self.setColumnWidth(column, width)
        self.itemExpanded.connect(self._grow)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        monitor.state_changed.connect(self._start_afresh)

    def trace(self, task: str) -> None:
        """The outputs of the task with this path, or with none those of the run."""
        if run := self._monitor.run:
            self._is_asked = True
            self._say("Tracing…")
            result = f"{task}." if task else None  # the dot tells a task from an output of the same name
            self._tracing.ask(partial(run.lineage, result), self._show, lambda error: self._say(sentence(str(error))))

    def showEvent(self, event: QShowEvent) -> None:
        self._offer_outputs()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)

    def _start_afresh(self) -> None:
        if self._monitor.run is None:
            self._tracing.drop()
            self._is_asked = False
            self._say(_HOW_TO_ASK)
        self._offer_outputs()

    def _offer_outputs(self) -> None:
        if self.isVisible() and not self._is_asked and (status := self._monitor.status) and status.outputs:
            self.trace("")

    def _say(self, words: str) -> None:
        self.placeholder, self._origins = words, []
        self.clear()
        self.viewport().update()

    def _show(self, lineage: "wfexec.Lineage") -> None:
        self._origins = lineage.origins
        rows = [self._branch(place, None) for place in range(lineage.asked)]
        self.addTopLevelItems(rows)
        for row in rows:  # the nearest first, for as long as the whole is easy to take in
            if row.unshown and not row.is_more and len(rows) + len(row.unshown) <= _ROWS_OPENED:
                rows += self._grow(row)
                row.setExpanded(True)

    def _grow(self, parent: _Branch) -> list[_Branch]:
        places, parent.unshown = parent.unshown, []
        return self._add(parent, places, parent.task)

    def _add(self, parent: QTreeWidgetItem, places: list[int], task: str | None) -> list[_Branch]:
        rows = [self._branch(place, task) for place in places[:_BRANCHES_AT_ONCE]]
        if rest := places[_BRANCHES_AT_ONCE:]:
            rows.append(_Branch([f"and {len(rest):,} more", "", "Click to show more"], task, rest, is_more=True))
        parent.addChildren(rows)
        return rows

    def _branch(self, place: int, user: str | None) -> _Branch:
        """What is the run's own, such as its input, belongs to the task that used it."""
        origin = self._origins[place]
        value = show(origin.value, _LONGEST_VALUE) if origin.has_value else ""
        return _Branch([origin.name, value, sentence(origin.story)], origin.task or user, origin.sources)

    def _choose(self, row: _Branch) -> None:
        if row.is_more and not row.isHidden():
            row.setHidden(True)
            self._add(row.parent() or self.invisibleRootItem(), row.unshown, row.task)
        elif row.task:
            self.chosen.emit(row.task)
