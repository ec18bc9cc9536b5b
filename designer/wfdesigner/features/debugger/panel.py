"""The Debugger tab has the controls, the values at the place of the pause, and the list of breakpoints."""

from itertools import islice

from PySide6.QtGui import QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QTreeWidget, QTreeWidgetItem, QWidget

import wfexec
from wfdesigner.background import Throttle
from wfdesigner.commands import Commands, key_of
from wfdesigner.document.document import Document
from wfdesigner.features.debugger.actions import DebuggerActions
from wfdesigner.features.debugger.breakpoints import place_of
from wfdesigner.features.debugger.debugger import DebuggerController
from wfdesigner.features.debugger.value_types import types_at
from wfdesigner.widgets.basic import ClippedLabel, add_to, button_for, hbox, sentence, vbox
from wfresources.themes import Theme
from wfsl.types import ANY, Type
from wfsl.values import Value, as_text, show

_MOST_ITEMS = 200  # of one list or record
_VALUE_WIDTH = 200
_REFRESH_MS = 30


class _ValueRow(QTreeWidgetItem):
    """Shows a name and its value. The items of a list or a record are added when the row is opened."""

    def __init__(self, name: str, value: Value, value_type: Type = ANY) -> None:
        is_duration = value_type.base == "duration" and type(value) in (int, float)
        super().__init__([name, show(value, _VALUE_WIDTH) + (" s" if is_duration else "")])
        self.value = value
        self._item_type = value_type.item or ANY
        if isinstance(value, list | dict) and value:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    def add_items(self) -> None:
        if self.childCount() or not isinstance(self.value, list | dict):
            return
        items = self.value.items() if isinstance(self.value, dict) else enumerate(self.value)
        self.addChildren([_ValueRow(str(name), item, self._item_type) for name, item in islice(items, _MOST_ITEMS)])
        if len(self.value) > _MOST_ITEMS:
            self.addChild(QTreeWidgetItem(["…", f"and {len(self.value) - _MOST_ITEMS:,} more"]))


class ValueTree(QTreeWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setHeaderLabels([title, ""])
        self.setColumnWidth(0, 130)
        self.setIndentation(14)
        self.itemExpanded.connect(_add_items)

    def show_values(self, values: dict[str, Value], types: dict[str, Type]) -> None:
        self.clear()
        self.addTopLevelItems([_ValueRow(name, value, types.get(name, ANY)) for name, value in values.items()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(row := self.currentItem(), _ValueRow):
            QApplication.clipboard().setText(as_text(row.value))  # whole, though the row shows only its start
        else:
            super().keyPressEvent(event)


class DebuggerPanel(QWidget):
    def __init__(self, document: Document, debugger: DebuggerController, commands: Commands) -> None:
        super().__init__()
        self.summary = ClippedLabel(role="name")
        self.tasks = QTreeWidget()
        self.inputs = ValueTree("Inputs")
        self.outputs = ValueTree("Outputs")
        self.variables = ValueTree("Variables")
        self.breakpoints = QTreeWidget()
        self._document = document
        self._debugger = debugger
        self._stops: list[wfexec.PausedTask] = []
        self._arrange(commands)
        self._throttle = Throttle(self, _REFRESH_MS, self._refresh)  # dragging the animation's slider changes much
        debugger.changed.connect(self._throttle.request)
        debugger.breakpoints_changed.connect(self._throttle.request)
        self.tasks.currentItemChanged.connect(self._show_values)
        for signal in (self.tasks.itemClicked, self.tasks.itemActivated):
            signal.connect(lambda: debugger.show_stop(self._stops[self.tasks.currentIndex().row()]))
        for signal in (self.breakpoints.itemClicked, self.breakpoints.itemActivated):
            signal.connect(self._go_to_breakpoint)

    def set_theme(self, theme: Theme) -> None:
        self.setStyleSheet(
            f"""
            QTreeWidget {{ background: transparent; border: none; outline: none; font-size: 12px; }}
            QTreeWidget::item {{ padding: 2px 0; }}
            QTreeWidget::item:selected {{ background: {theme.accent_fill}; color: {theme.text}; }}
            QHeaderView::section {{
                color: {theme.quiet_text}; background: {theme.panel}; font-size: 11px; padding: 3px 4px;
                border: none; border-bottom: 1px solid {theme.rule};
            }}
            """
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _arrange(self, commands: Commands) -> None:
        for tree, title in ((self.tasks, "Paused tasks"), (self.breakpoints, "Breakpoints")):
            tree.setAccessibleName(title)
            tree.setHeaderLabels([title])
            tree.setRootIsDecorated(False)
            tree.setFixedWidth(200)
        controls = hbox(spacing=6)
        for method in (DebuggerActions.go_on, DebuggerActions.step, DebuggerActions.pause, DebuggerActions.start):
            controls.addWidget(button_for(commands[method], "quiet"))
        controls.addSpacing(8)
        controls.addWidget(self.summary, stretch=1)
        lists = hbox(spacing=14)
        add_to(lists, self.tasks, self.inputs, self.outputs, self.variables, self.breakpoints)
        add_to(vbox(self, margins=(6, 2, 6, 0), spacing=2), controls, lists, stretch=lists)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        debugger = self._debugger
        hint = f" Select a card or a state, and press {key_of('DebuggerActions.toggle_breakpoint')} for a breakpoint."
        self.summary.show_text(
            sentence(debugger.summary) + ("" if debugger.is_paused or debugger.breakpoints else hint)
        )
        self.breakpoints.clear()
        self.breakpoints.addTopLevelItems([QTreeWidgetItem([one.caption]) for one in debugger.breakpoints])
        if (stops := debugger.stops) != self._stops:
            self.tasks.clear()
            self._stops = stops
            rows = [QTreeWidgetItem([stop.place.replace("`", "")]) for stop in stops]
            self.tasks.addTopLevelItems(rows)
            if rows:
                self.tasks.setCurrentItem(rows[0])

    def _show_values(self, row: QTreeWidgetItem | None) -> None:
        stop = self._stops[self.tasks.indexOfTopLevelItem(row)] if row else None
        types = types_at(self._document.parsed, self._debugger.workflow, stop.task if stop else "")
        self.inputs.show_values(stop.inputs if stop else {}, types.inputs)
        self.outputs.show_values(stop.outputs if stop else {}, types.outputs)
        self.variables.show_values(stop.variables if stop else {}, types.variables)

    def _go_to_breakpoint(self, row: QTreeWidgetItem) -> None:
        index = self.breakpoints.indexOfTopLevelItem(row)
        if (page := self._document.page) and index < len(self._debugger.breakpoints):
            diagram_path, key = place_of(page.parsed, page.diagram_path.workflow, self._debugger.breakpoints[index])
            self._document.go_to(diagram_path, reveal=key)


def _add_items(row: QTreeWidgetItem) -> None:
    if isinstance(row, _ValueRow):
        row.add_items()
