"""The file's errors and warnings. The panel is there only while it has some."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout

from wfdesigner.document.document import Document
from wfdesigner.document.draft import wording_of
from wfdesigner.look import icon
from wfdesigner.widgets import Surface, plain_label, plain_tip
from wfresources.themes import Theme
from wfsl import Problem

_MOST_ROWS = 500


class Problems(Surface):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__("problems")
        self._document, self._theme = document, theme
        self._heading, self.list = plain_label(role="name"), QListWidget()
        self.list.setWordWrap(True)
        self._heading.setIndent(8)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 10, 10, 4)
        column.addWidget(self._heading)
        column.addWidget(self.list)
        self.list.itemClicked.connect(self._reveal)
        self.list.itemActivated.connect(self._reveal)
        document.changed.connect(self._follow)
        self._problems: tuple[Problem, ...] = ()

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def _follow(self) -> None:
        if self._document.draft and self._document.draft.problems != self._problems:
            self._problems = self._document.draft.problems
            self._fill()

    def _fill(self) -> None:
        colours = {"error": self._theme.phases["failed"].line, "warning": self._theme.phases["queued"].line}
        icons = {severity: icon(severity, colour) for severity, colour in colours.items()}
        counts = {severity: sum(problem.severity == severity for problem in self._problems) for severity in colours}
        self._heading.setText(", ".join(f"{n:,} {severity}{'s' * (n > 1)}" for severity, n in counts.items() if n))
        self.list.clear()
        for problem in self._problems[:_MOST_ROWS]:
            at = problem.location
            where = f"Line {at.line}" if at.path == self._document.path else f"{at.path.name}, line {at.line}"
            item = QListWidgetItem(icons[problem.severity], f"{where}: {wording_of(problem)}", self.list)
            item.setToolTip(plain_tip(at.source_line.strip()))
        self.setVisible(bool(self._problems))

    def _reveal(self, item: QListWidgetItem) -> None:
        self._document.reveal_problem(self._problems[self.list.row(item)])
