"""The list of sites, with their health and load. A click opens a site's form in the inspector."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QShowEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from wfdesigner.background import Throttle
from wfdesigner.document.document import Document
from wfdesigner.look import icon
from wfdesigner.running.monitor import Monitor
from wfdesigner.sites.roster import Roster
from wfdesigner.sites.rows import COLUMNS, ROW_HEIGHT, RowPainter, texts_of
from wfdesigner.sites.standings import standings
from wfdesigner.sites.tester import Tester
from wfdesigner.sites.wording import kinds
from wfdesigner.widgets import ClippedLabel, Table, plain_caption, plain_tip
from wfresources.themes import Theme
from wfsl.edit.sites import add_site
from wfsl.edit.words import BadEdit
from wfsl.model.sites import GROUP

_HEADING_TIPS = {
    "In hand": "Attempts that the site has now, queued there or running, against its slots",
    "Lost": "Attempts that went with the site or the engine, and were repeated",
}


class Sites(QWidget):
    def __init__(self, document: Document, monitor: Monitor, theme: Theme) -> None:
        super().__init__()
        self._document, self._monitor = document, monitor
        self._roster, self._tester = Roster.of(document), Tester.of(document)
        self.rows, self._painter = QStandardItemModel(0, len(COLUMNS)), RowPainter(theme, self)
        self.table, self.menu = Table(self.rows, list(COLUMNS.values())), QMenu(self)
        self._add, self._test = QPushButton("Add a site"), QPushButton("Test all connections")
        self._hint = ClippedLabel(role="small")
        self._arrange()
        self.menu.aboutToShow.connect(self._offer_kinds)
        self._add.clicked.connect(lambda: self.menu.popup(self._add.mapToGlobal(self._add.rect().bottomLeft())))
        self._test.clicked.connect(self._test_all)
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        for signal in (self._roster.changed, self._roster.turned, self._tester.changed, monitor.state_changed):
            signal.connect(self._fill)
        monitor.playhead.moved.connect(Throttle(self, 150, self._fill).ask)

    def wear(self, theme: Theme) -> None:
        self._painter.theme = theme
        self._add.setIcon(icon("add", theme.accent))
        self._test.setIcon(icon("test", theme.accent))
        self.table.viewport().update()

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _arrange(self) -> None:
        self.table.setAccessibleName("Sites")
        self.table.setItemDelegate(self._painter)
        self.table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.table.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        for number, title in enumerate(COLUMNS):
            self.rows.setHorizontalHeaderItem(number, heading := QStandardItem(title))
            heading.setToolTip(_HEADING_TIPS.get(title, ""))
        column, head = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(4, 2, 4, 0)
        column.setSpacing(0)
        for button in (self._add, self._test):
            button.setProperty("role", "link")
            head.addWidget(button)
        head.addSpacing(14)
        head.addWidget(self._hint, stretch=1)
        column.addLayout(head)
        column.addWidget(self.table, stretch=1)

    def _fill(self) -> None:
        if not self.isVisible():
            return
        roster, painter = self._roster, self._painter
        painter.standings, painter.destination = standings(roster, self._tester, self._monitor), roster.destination
        self.rows.setRowCount(len(painter.standings))
        self.table.clearSelection()
        for row, standing in enumerate(painter.standings):
            tips = [standing.description, *[standing.health.detail] * (len(COLUMNS) - 1)]
            for column, (text, tip) in enumerate(zip(texts_of(standing), tips, strict=True)):
                self.rows.setItemData(
                    self.rows.index(row, column),
                    {Qt.ItemDataRole.DisplayRole: text, Qt.ItemDataRole.ToolTipRole: plain_tip(tip)},
                )
            if standing.name == roster.opened:
                selecting = self.table.selectionModel()
                selecting.select(self.rows.index(row, 0), selecting.SelectionFlag.Select | selecting.SelectionFlag.Rows)
        self.table.viewport().update()
        self._hint.say(
            "Click a site for its settings. Nothing is contacted until you test it or run."
            if roster.program.site_declarations
            else "A site is a place where work runs. Add a cluster, and the same workflow runs there."
        )

    def _open(self, index: QModelIndex) -> None:
        name = self._painter.standings[index.row()].name
        self._roster.open(None)  # so that its form comes to the front again
        self._roster.open(name if name in self._roster.program.site_names else None)

    def _test_all(self) -> None:
        sites = self._roster.program.sites
        self._tester.test(sites[one.name] for one in self._painter.standings if one.name in sites)

    def _offer_kinds(self) -> None:
        self.menu.clear()
        for kind, caption in kinds().items():
            self.menu.addAction(plain_caption(caption), partial(self._add_one, kind))
        self.menu.addSeparator()
        self.menu.addAction("Group of sites", partial(self._add_one, GROUP))

    def _add_one(self, kind: str) -> None:
        added, taken = list[str](), self._roster.program.site_names
        try:
            self._document.revise(lambda revision: added.append(add_site(revision, kind, taken)))
        except BadEdit as refusal:
            self._document.failed.emit(str(refusal))
        else:
            self._roster.open(added[0])
