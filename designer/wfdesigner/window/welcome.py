"""What the window shows while no file is open: a fresh start, recent files, the samples and the tutorials."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from wfdesigner.document.recovery import Unsaved
from wfdesigner.look import icon, remembered
from wfdesigner.widgets import Surface, plain_label, plain_tip
from wfdesigner.window.filing import Filing
from wfresources.folders import TUTORIALS, sample_workflows
from wfresources.themes import Theme
from wfsl.reading.files import read_program

_Entry = tuple[str, str, str, Callable[[], object]]  # a title, a second line, an icon and a deed


class Welcome(Surface):
    def __init__(self, filing: Filing, theme: Theme) -> None:
        super().__init__("welcome")
        self._filing, self._theme = filing, theme
        self.recent, self.samples = _List(), _List()
        self.new, choose = QPushButton("New workflow"), QPushButton("Open…")
        self.new.setProperty("role", "primary")
        self.new.clicked.connect(filing.new)
        choose.clicked.connect(filing.choose)
        whole, column, buttons, lists = QHBoxLayout(self), QVBoxLayout(), QHBoxLayout(), QGridLayout()
        whole.addStretch()
        whole.addLayout(column)
        whole.addStretch()
        column.setSpacing(10)
        column.addStretch(2)
        column.addWidget(plain_label("wfstudio", "hero"))
        column.addWidget(plain_label("Draw a workflow, run it, and watch it work.", "quiet"))
        column.addSpacing(6)
        buttons.addWidget(self.new)
        buttons.addWidget(choose)
        buttons.addStretch()
        for subject, path in TUTORIALS.items():
            buttons.addWidget(tutorial := QPushButton(f"{subject} tutorial…"))
            tutorial.setToolTip("Copies an empty workflow, and the files that the manual's tutorial needs")
            tutorial.clicked.connect(partial(filing.copy_sample, path))
        column.addLayout(buttons)
        column.addSpacing(18)
        lists.setHorizontalSpacing(20)
        for place, (title, entries) in enumerate(
            {"Recent": self.recent, "Start from a copy of a sample": self.samples}.items()
        ):
            lists.addWidget(plain_label(title, "name"), 0, place)
            lists.addWidget(entries, 1, place)
        column.addLayout(lists)
        column.addStretch(3)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        if self._filing.keeper.is_opening:  # this page is about to go, unless that fails
            QTimer.singleShot(50, self, self._fill)
        elif self.isVisible():
            self.recent.fill(
                list(self._recent()) or [("Nothing yet", "The files that you open appear here.", "file", tuple)],
                self._theme,
            )
            self.samples.fill(list(map(self._sample, sample_workflows())), self._theme)

    def _recent(self) -> Iterator[_Entry]:
        for copy, unsaved in self._filing.keeper.locker.orphans().items():
            title = f"{Path(unsaved.path).name if unsaved.path else 'A new workflow'} with unsaved edits"
            yield (
                title,
                "Recover what you were doing when the window ended.",
                "restore",
                partial(self._recover, copy, unsaved),
            )
        for path in filter(Path.is_file, map(Path, remembered("recent"))):
            yield path.name, str(path.parent), "file", partial(self._filing.open, path)

    def _sample(self, path: Path) -> _Entry:
        return *_described(path), "workflow", partial(self._filing.copy_sample, path)

    def _recover(self, copy: Path, unsaved: Unsaved) -> None:
        if unsaved.path and Path(unsaved.path).is_file():
            self._filing.open(Path(unsaved.path))
        else:
            self._filing.keeper.new()
            self._filing.keeper.recover(copy, unsaved)


@cache
def _described(sample: Path) -> tuple[str, str]:
    """Its title, and its opening comment."""
    program = read_program(sample)
    title = program.main.label or program.main.name if program.main else sample.stem
    return title, program.trees[program.path].text.partition("\n")[0].lstrip("# ")


class _List(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(True)
        self._deeds: list[Callable[[], object]] = []
        self.setObjectName("offers")
        self.setFixedSize(380, 270)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)

    def fill(self, entries: list[_Entry], theme: Theme) -> None:
        self.clear()
        self._deeds = [deed for *_, deed in entries]
        for title, words, name, _ in entries:
            item, lines = QListWidgetItem(icon(name, theme.accent), "", self), QVBoxLayout(holder := QWidget())
            item.setData(Qt.ItemDataRole.AccessibleTextRole, title)
            item.setToolTip(plain_tip(words))
            item.setSizeHint(QSize(0, 74 if len(words) > 46 and " " in words else 56))
            lines.setContentsMargins(8, 0, 0, 0)
            lines.setSpacing(1)
            lines.addWidget(plain_label(title, "name"))
            brief = words if " " in words else self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, 310)
            lines.addWidget(plain_label(brief, "small", wraps=True))
            holder.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self.setItemWidget(item, holder)

    def _choose(self, item: QListWidgetItem) -> None:
        self._deeds[self.row(item)]()
