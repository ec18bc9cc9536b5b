"""The page of charts."""

from PySide6.QtWidgets import QComboBox

import wfexec
from wfdesigner.results.grid import Grid
from wfdesigner.simulating.names import resource_title
from wfdesigner.simulating.plots import plots_of
from wfresources.themes import Theme

_CHART_WIDTH = 400


class Charts(Grid):
    """`resources` picks the one whose week is charted. It is for the owner to place."""

    def __init__(self) -> None:
        super().__init__(_CHART_WIDTH, stretches=True)
        self.resources = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.resources.setAccessibleName("Resource")
        self.resources.setToolTip("The resource whose week is charted")
        self.resources.setMaximumWidth(180)

    def show_results(self, simulation: "wfexec.Simulation", chosen: str, theme: Theme) -> None:
        from wfdesigner.results.chart import Chart  # pyqtgraph is slow to load

        names = list(dict.fromkeys(name for result in simulation.scenarios.values() for name in result.resources))
        neck = simulation.scenarios[chosen].bottleneck
        wishes = (self.resources.currentData(), neck and neck.resource, *names)
        resource = next((name for name in wishes if isinstance(name, str) and name in names), None)
        self.resources.clear()
        for name in names:
            self.resources.addItem(resource_title(simulation.program, name), name)
        self.resources.setCurrentIndex(self.resources.findData(resource))
        self.show_boxes([], [Chart(plot, theme) for plot in plots_of(simulation, chosen, resource)])
