"""The answer at a glance: any warnings, and then a tile for each scenario."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QVBoxLayout, QWidget

import wfexec
from wfdesigner.results.grid import Grid
from wfdesigner.results.marks import VERDICT_PHASES, change_in_full, change_in_words, colours_of, swatch
from wfdesigner.simulating.names import resource_title, scenario_title, task_title, warnings_of
from wfdesigner.widgets import Chip, ClippedLabel, Surface, plain_label, plain_tip, sentence
from wfexec import backstage
from wfresources.themes import Theme
from wfsl.diagram.lettering import one_line
from wfsl.problems import shortened

_TILE_WIDTH = 420


class Summary(Grid):
    chosen = Signal(str)  # a scenario

    def __init__(self) -> None:
        super().__init__(_TILE_WIDTH)
        self.tiles: dict[str, Tile] = {}

    def show_results(self, simulation: "wfexec.Simulation", chosen: str, theme: Theme) -> None:
        heads = [plain_label(words, "caution", wraps=True) for words in warnings_of(simulation)]
        for result in simulation.scenarios.values():
            if result.sweep:
                words = f"{scenario_title(result)} · {sentence(result.sweep.conclusion)}"
                heads.append(plain_label(words, "finding", wraps=True))
        self.tiles = {name: Tile(simulation, name, colour) for name, colour in colours_of(simulation, theme).items()}
        for name, tile in self.tiles.items():
            tile.setProperty("chosen", name == chosen and len(self.tiles) > 1)
            tile.clicked.connect(self.chosen)
        self.show_boxes(heads, list(self.tiles.values()))


class Tile(Surface):
    clicked = Signal(str)

    def __init__(self, simulation: "wfexec.Simulation", name: str, colour: str) -> None:
        super().__init__("tile")
        self._name, result, base = name, simulation.scenarios[name], next(iter(simulation.scenarios.values()))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"Results of {scenario_title(result)}")
        column, head, self._lines = QVBoxLayout(self), QHBoxLayout(), QGridLayout()
        column.setContentsMargins(14, 10, 14, 10)
        column.setSpacing(7)
        head.addWidget(swatch(colour))
        head.addWidget(ClippedLabel(scenario_title(result), "figure"), stretch=1)
        if len(simulation.scenarios) > 1:
            head.addWidget(plain_label("the baseline" if result is base else "against the baseline", "small"))
        self._lines.setHorizontalSpacing(10)
        self._lines.setVerticalSpacing(8)
        self._lines.setColumnStretch(0, 1)
        column.addLayout(head)
        column.addLayout(self._lines)
        for row in (row for row in simulation.headlines if name in row.figures):
            span = f" of {backstage.spell_figure(result.length - result.warmup, 'duration')}" * (row.key == "cost")
            self._add_figure(row.label + span, row.figures[name], row.differences.get(name), scenario_title(base))
        column.addStretch()
        for target in result.targets:
            column.addWidget(_target(simulation.in_words(target), target.figure, target.verdict))
        if neck := result.bottleneck:
            resource = resource_title(simulation.program, neck.resource)
            task = task_title(simulation.program, result.workflow, neck.task)
            words = f"Bottleneck: {resource}, with {neck.share_of_waiting:.0%} of all waiting, most at {task}"
            column.addWidget(ClippedLabel(words, "small"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(self._name)

    def _add_figure(self, label: str, figure: "wfexec.Figure", change: "wfexec.Difference | None", base: str) -> None:
        cells: list[QWidget] = [
            plain_label(shortened(one_line(label), 60), "small", wraps=True),
            plain_label(str(figure), "name"),
        ]
        if change:
            cells.append(_change(change, base))
        cells[0].setMinimumWidth(60)
        line = self._lines.rowCount()
        for place, cell in enumerate(cells):
            self._lines.addWidget(cell, line, place)


def _change(difference: "wfexec.Difference", base: str) -> QLabel:
    label = plain_label(change_in_words(difference), "change" if difference.is_clear else "small")
    label.setToolTip(plain_tip(change_in_full(difference, base)))
    return label


def _target(words: str, figure: "wfexec.Figure", verdict: str) -> QWidget:
    row = QHBoxLayout(line := QWidget())
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(chip := Chip())
    row.addWidget(ClippedLabel(words, "small"), stretch=1)
    chip.show_state(f"Target {verdict}", VERDICT_PHASES[verdict])
    chip.setToolTip(plain_tip(f"{figure}. A target is met or missed only if the whole interval says so."))
    return line
