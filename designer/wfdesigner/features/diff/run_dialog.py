"""Shows how two runs differ in their inputs, their code and their outputs, above the times of their tasks."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QDialog, QSplitter, QTreeWidget, QTreeWidgetItem, QWidget

from wfdesigner.widgets.basic import ReadOnlyTable, add_to, hbox, plain_label, plain_tip, push_button, vbox
from wfdesigner.widgets.style import icon
from wfexec import internal_api
from wfresources.themes import CHANGE_COLOURS, Theme
from wfsl.problems import counted

_MOST_ROWS = 2_000  # of each section
_NAME_WIDTH = 340


class RunDiffDialog(QDialog):
    def __init__(self, comparison: "internal_api.RunComparison", theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Changes between two runs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(880, 620)
        count = len(comparison.differences)
        found = counted(count, "difference") if count else "No differences"
        self.summary = plain_label(
            f"{found} from run {comparison.old} to run {comparison.new}. Times do not count.", wraps=True
        )
        self.tree = _tree_of_differences(comparison, theme)
        self.time_rows = QStandardItemModel(0, 3, self)
        self.time_rows.setHorizontalHeaderLabels(["Time at work", comparison.old, comparison.new])
        for row in comparison.time_rows():
            self.time_rows.appendRow(list(map(QStandardItem, row)))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.tree)
        splitter.addWidget(ReadOnlyTable(self.time_rows, [_NAME_WIDTH, 240, 0], "Times"))
        splitter.setSizes([400, 170])
        foot = hbox()
        foot.addStretch()
        foot.addWidget(push_button("Close", self.close))
        add_to(vbox(self), self.summary, splitter, foot, stretch=splitter)


def _tree_of_differences(comparison: "internal_api.RunComparison", theme: Theme) -> QTreeWidget:
    tree = QTreeWidget()
    tree.setAccessibleName("Differences")
    tree.setHeaderLabels(["What", "How"])
    tree.setColumnWidth(0, _NAME_WIDTH)
    for section in internal_api.SECTIONS:
        differences = comparison.in_section(section)
        heading = QTreeWidgetItem(tree, [section.capitalize(), "" if differences else "No differences"])
        font = heading.font(0)
        font.setBold(True)
        heading.setFont(0, font)
        for difference in differences[:_MOST_ROWS]:
            name = str(difference).replace("`", "")
            texts = [name[:1].upper() + name[1:], "\n".join(difference.details)]
            row = QTreeWidgetItem(heading, texts)
            row.setIcon(0, icon(difference.change, theme.colours[CHANGE_COLOURS[difference.change]].line))
            for column, text in enumerate(texts):
                row.setToolTip(column, plain_tip(text) if text else "")
        if len(differences) > _MOST_ROWS:
            QTreeWidgetItem(heading, [f"And {len(differences) - _MOST_ROWS:,} more", "wfexec diff --json lists all"])
    tree.expandAll()
    return tree
