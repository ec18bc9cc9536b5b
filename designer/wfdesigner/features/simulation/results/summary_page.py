"""The Summary page gives the answer, then a tile for each scenario, and then any cautions."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QWidget

import wfexec
from wfdesigner.features.simulation.model.titles import scenario_title
from wfdesigner.widgets.basic import (
    Chip,
    ClippedLabel,
    Surface,
    add_to,
    hbox,
    plain_label,
    plain_tip,
    sentence,
    small_button,
    vbox,
)
from wfdesigner.widgets.box_grid import BoxGrid
from wfdesigner.widgets.result_marks import VERDICT_PHASES, colours_of, describe_difference, format_difference, swatch
from wfdesigner.widgets.style import icon
from wfexec import internal_api
from wfresources.themes import Theme
from wfsl.diagram.text_metrics import one_line
from wfsl.problems import counted, shortened

_TILE_WIDTH = 420
_NO_BREAK = "\N{NO-BREAK SPACE}"


class SummaryPage(BoxGrid):
    chosen = Signal(str)  # a scenario
    pin_toggled = Signal(str)

    def __init__(self) -> None:
        super().__init__(_TILE_WIDTH)
        self.tiles: dict[str, ScenarioTile] = {}
        self.pinned = ""  # the scenario that is pinned as the baseline

    def show_results(self, simulation: "wfexec.Simulation", chosen: str, theme: Theme) -> None:
        cautions = internal_api.merged_cautions(simulation)
        answer = [sentence(one_line(line)) for line in internal_api.answer_lines(simulation)]
        if cautions:
            answer[-1] += f" See the {counted(len(cautions), 'caution').removeprefix('1 ')} below."
        footers = [_statement(list(map(sentence, cautions)), "caution", "Cautions")] if cautions else []
        self._show_tiles(simulation, chosen, theme, [_statement(answer, "finding", "The answer")], footers)

    def show_interim(self, simulation: "wfexec.Simulation", theme: Theme) -> None:
        """Shows figures that will still move, and so are too early for an answer."""
        self._show_tiles(simulation, "", theme, [], [])

    def _show_tiles(
        self, simulation: "wfexec.Simulation", chosen: str, theme: Theme, headers: list[QWidget], footers: list[QWidget]
    ) -> None:
        self.tiles = {name: ScenarioTile(simulation, name, theme, name == self.pinned) for name in simulation.scenarios}
        for name, tile in self.tiles.items():
            tile.setProperty("chosen", name == chosen and len(self.tiles) > 1)
            tile.clicked.connect(self.chosen)
            tile.pin_toggled.connect(self.pin_toggled)
        self.show_boxes(headers, list(self.tiles.values()), footers)


class ScenarioTile(Surface):
    clicked = Signal(str)
    pin_toggled = Signal(str)

    def __init__(self, simulation: "wfexec.Simulation", name: str, theme: Theme, is_pinned: bool) -> None:
        super().__init__("tile")
        self._simulation = simulation
        self._result = result = simulation.scenarios[name]
        self._base = next(iter(simulation.scenarios.values()))
        self._comparison = internal_api.ComparisonRows(simulation)
        self._lines = QGridLayout()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"Results of {scenario_title(result)}")
        self.setToolTip(plain_tip(f"{internal_api.describe_design(result)}, and seed {result.seed}."))
        self._lines.setHorizontalSpacing(10)
        self._lines.setVerticalSpacing(6)
        self._lines.setColumnStretch(0, 1)
        column = vbox(self, margins=(14, 6, 10, 10), spacing=6)
        add_to(column, self._head(theme, is_pinned), self._lines)
        for row in simulation.headlines:
            if name in row.figures:
                self._add_figure(row)
        column.addStretch()
        for target in result.targets:
            column.addWidget(self._target(target))
        if bottleneck := internal_api.describe_bottleneck(simulation, result):
            column.addWidget(plain_label(one_line(f"Bottleneck: {bottleneck}"), "small", wraps=True))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(self._result.name)

    def _head(self, theme: Theme, is_pinned: bool) -> QHBoxLayout:
        result = self._result
        head = QHBoxLayout()
        head.addWidget(swatch(colours_of(self._simulation, theme)[result.name]))
        head.addWidget(ClippedLabel(scenario_title(result), "figure"), stretch=1)
        if not result.is_stable:
            head.addWidget(trouble := Chip())
            trouble.setParent(self)  # or it would show as a window of its own
            trouble.show_state(internal_api.SETTLING_WORDS[result.settling.state], "failed")
            trouble.setToolTip(plain_tip(sentence(result.settling.explanation)))
        if result is self._base and (is_pinned or len(self._simulation.scenarios) > 1):
            head.addWidget(plain_label("the pinned baseline" if is_pinned else "the baseline", "small"))
        elif result.sweep:
            head.addWidget(plain_label("as written, without the sweep", "small"))
        pin = small_button("Unpin the baseline" if is_pinned else "Pin as the baseline")
        pin.setIcon(icon("pinned", theme.accent) if is_pinned else icon("pin", theme.quiet_text))
        pin.clicked.connect(lambda: self.pin_toggled.emit(result.name))
        head.addWidget(pin)
        return head

    def _add_figure(self, row: "internal_api.ComparisonRow") -> None:
        result = self._result
        label = shortened(one_line(row.label), 60)
        if row.key == "cost":
            label += f" of {internal_api.describe_costed_time(result)}"
        if (covered := self._comparison.cases_covered(row, result.name)) is not None:
            label += f" ({counted(covered, 'case').replace(' ', _NO_BREAK)})"
        figure = self._comparison.text(row.figures[result.name])
        cells = [plain_label(label, "small", wraps=True), plain_label(figure, "name")]
        if change := row.differences.get(result.name):
            amount = self._comparison.text(change)
            cells.append(plain_label(format_difference(change, amount), "change" if change.is_clear else "small"))
            cells[-1].setToolTip(plain_tip(describe_difference(change, amount, scenario_title(self._base))))
        cells[0].setMinimumWidth(60)
        line = self._lines.rowCount()
        for column, cell in enumerate(cells):
            self._lines.addWidget(cell, line, column)

    def _target(self, target: "internal_api.TargetResult") -> QWidget:
        line = QWidget()
        chip = Chip()
        words = self._simulation.in_words(target) + (f", since {target.reason}" if target.reason else "")
        row = hbox(line, margins=(0, 0, 0, 0))
        row.addWidget(chip)
        row.addWidget(ClippedLabel(one_line(words).replace("`", ""), "small"), stretch=1)
        chip.show_state(f"Target {target.verdict}", VERDICT_PHASES[target.verdict])
        figure = self._comparison.text(target.figure)
        chip.setToolTip(plain_tip(f"{figure}. A target is met or missed only if the whole interval says so."))
        return line


def _statement(lines: list[str], role: str, name: str) -> QWidget:
    """Returns a box of sentences that can be selected and copied."""
    label = plain_label("\n".join(lines), role, wraps=True)
    label.setAccessibleName(name)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
