"""Every workflow of the file with its tasks and scenarios. A click goes there."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from wfdesigner.background import Throttle
from wfdesigner.document.document import Document
from wfdesigner.document.locating import place_of
from wfdesigner.forms.opened import OpenScenario
from wfdesigner.look import font, icon
from wfresources.themes import Theme
from wfsl import Program
from wfsl.diagram.cards import card
from wfsl.diagram.lettering import one_line
from wfsl.edit.scenarios import scenarios_of

_Entry = tuple[str, str | None, str, str]  # workflow, task or scenario, caption, icon
_SCENARIO = "simulate"  # its icon, which no task has
_AFTER_THE_CANVAS_MS = 150


class Outline(QListWidget):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document, self._theme = document, theme
        self._entries: list[_Entry] = []
        self._scenario = OpenScenario.of(document)
        self.setAccessibleName("Outline")
        self.setObjectName("shelf")
        self.setWordWrap(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._go)
        self.itemActivated.connect(self._go)
        document.opened.connect(self._fill)
        document.changed.connect(Throttle(self, _AFTER_THE_CANVAS_MS, self._fill).ask)
        document.selected.connect(self._mark)
        self._scenario.changed.connect(self._mark)

    def wear(self, theme: Theme) -> None:
        self._theme, self._entries = theme, []
        self.clear()
        self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        if not self.isVisible():
            return
        sheet = self._document.sheet
        entries = _entries_of(sheet.draft.program) if sheet else []
        if entries != self._entries:
            self._entries = entries
            self.clear()
            for _, task, caption, kind in entries:
                item = QListWidgetItem(caption, self)
                item.setIcon(icon(kind, self._theme.accent)) if task else item.setFont(font(13, QFont.Weight.DemiBold))
        self._mark()

    def _mark(self) -> None:
        sheet = self._document.sheet
        here = (sheet.diagram.name, self._document.chosen) if sheet and self.isVisible() else None
        marks = [
            name == self._scenario.name if kind == _SCENARIO else (flow, name) == here and not self._scenario.name
            for flow, name, _, kind in self._entries
        ]
        self.setCurrentRow(marks.index(True) if any(marks) else -1)

    def _go(self, item: QListWidgetItem) -> None:
        workflow, task, _, kind = self._entries[self.row(item)]
        self._scenario.open(task if kind == _SCENARIO else None)
        sheet = self._document.sheet if kind != _SCENARIO else None
        if sheet and (flow := sheet.draft.program.workflows.get(workflow)):
            self._document.select(())
            self._document.go_to(place_of(sheet.draft, sheet.place, flow), reveal=task)


def _entries_of(program: Program) -> list[_Entry]:
    entries: list[_Entry] = []
    for flow in program.workflows.values():
        entries.append((flow.name, None, one_line(flow.label or flow.name), ""))
        nodes = [card(program, task, frozenset()) for task in flow.tasks]
        entries += [(flow.name, node.key, node.description.partition("\n")[0], node.kind) for node in nodes]
        scenarios = scenarios_of(program, flow)
        entries += [(flow.name, one.name, one_line(one.label or one.name), _SCENARIO) for one in scenarios]
    return entries
