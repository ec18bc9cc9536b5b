"""The Results tab: the scenarios, and pages of what a simulation has found."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QStackedWidget, QVBoxLayout, QWidget

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Place
from wfdesigner.look import icon
from wfdesigner.results.charts import Charts
from wfdesigner.results.comparison import Comparison
from wfdesigner.results.offers import Offers
from wfdesigner.results.scenarios import Scenarios
from wfdesigner.results.summary import Summary
from wfdesigner.results.sweeps import Sweeps
from wfdesigner.simulating.simulator import Simulator
from wfdesigner.widgets import Chip, ClippedLabel, button_for, plain_label, segments_for, small_button
from wfexec import backstage
from wfresources.themes import Theme
from wfsl.problems import counted

_Page = Summary | Comparison | Charts | Sweeps
_CENTRE = Qt.AlignmentFlag.AlignCenter
_INVITATION = (
    "Many cases go through each ticked scenario in virtual time, and the figures are compared. Nothing really runs."
)
_NO_SCENARIO = "Add a scenario to say who arrives and who is on duty. Without one, a single case is simulated."
_PATIENCE = "You can go on working meanwhile."


class Results(QWidget):
    def __init__(self, document: Document, simulator: Simulator, offers: Offers, theme: Theme) -> None:
        super().__init__()
        self._document, self._simulator, self._theme = document, simulator, theme
        self.scenarios = Scenarios(document, simulator, offers, theme)
        self.summary, self.comparison, self.charts, self.sweeps = Summary(), Comparison(), Charts(), Sweeps()
        pages: dict[str, _Page] = {
            "Summary": self.summary,
            "Table": self.comparison,
            "Charts": self.charts,
            "Sweep": self.sweeps,
        }
        self._turning, self._pages = QActionGroup(self), list(pages.values())
        for title in pages:
            self._turning.addAction(title).setCheckable(True)
        self._turning.actions()[0].setChecked(True)
        self._filled: dict[_Page, str] = {}  # each with the scenario that was chosen then
        self.stale, self.enlarge = Chip(), small_button("Fill the window with the results")
        self._basis, self._stack, self._head = ClippedLabel(role="small"), QStackedWidget(), QWidget()
        self._question, self._hint = plain_label(role="title"), plain_label(role="quiet", wraps=True)
        self._start, self._segments = button_for(offers.simulate, "secondary"), segments_for(self._turning.actions())
        self._interim: wfexec.Simulation | None = None  # as it is on show
        self._interim_note = plain_label(role="small")
        self._arrange(offers)
        self._turning.triggered.connect(self._follow)
        self.enlarge.toggled.connect(self._show_size)
        self.summary.chosen.connect(self._show_on_canvas)
        self.comparison.task_chosen.connect(self._go_to_task)
        self.charts.resources.activated.connect(self._refill)
        simulator.found.connect(self._refill)
        simulator.changed.connect(self._follow)
        simulator.progressed.connect(self._follow_progress)
        document.changed.connect(self._invite)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self.scenarios.wear(theme)
        self._show_size()
        self._refill()

    def shrink(self) -> None:
        self.enlarge.setChecked(False)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _arrange(self, offers: Offers) -> None:
        self.enlarge.setCheckable(True)
        self.stale.setToolTip("These figures are of the workflow and its tables as they were before your edits.")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # other tabs need less room
        whole, column, head = QHBoxLayout(self), QVBoxLayout(), QHBoxLayout(self._head)
        for layout in (whole, head):
            layout.setContentsMargins(0, 0, 0, 0)
        column.setContentsMargins(6, 6, 8, 0)
        whole.addWidget(self.scenarios)
        whole.addLayout(column, stretch=1)
        for part in (self._segments, self.charts.resources, self.stale):
            head.addWidget(part)
        head.addWidget(self._basis, stretch=1)
        for action in (offers.heat, offers.film, offers.save_report, offers.save_tables):
            head.addWidget(button_for(action, "quiet"))
        head.addWidget(self.enlarge)
        column.addWidget(self._head)
        column.addWidget(self._interim_note)
        column.addWidget(self._stack, stretch=1)
        invitation = QVBoxLayout(empty := QWidget())
        invitation.addStretch()
        for label in (self._question, self._hint):
            label.setAlignment(_CENTRE)
            invitation.addWidget(label)
        invitation.addSpacing(6)
        invitation.addWidget(self._start, alignment=_CENTRE)
        invitation.addStretch()
        for page in (empty, *self._pages):
            self._stack.addWidget(page)

    def _refill(self) -> None:
        self._filled.clear()
        self._follow()

    def _follow(self) -> None:
        """A page is filled only when it is looked at."""
        if not self.isVisible():
            return
        simulator, simulation = self._simulator, self._simulator.simulation
        self._head.setVisible(simulation is not None and simulator.interim is None)
        self._interim_note.setVisible(simulator.interim is not None)
        self._pages[0].setEnabled(simulator.interim is None)  # its rows lead to the canvas, which has yet to follow
        if simulator.interim:
            self._show_interim(simulator.interim)
            return
        if simulation is None:
            self._stack.setCurrentIndex(0)
            self._invite()
            return
        first, *_, sweep = turns = self._turning.actions()
        has_sweep = any(result.sweep for result in simulation.scenarios.values())
        if sweep.isChecked() and not has_sweep:
            first.setChecked(True)
        for button in sweep.associatedObjects():
            button.setProperty("visible", has_sweep)
        page = self._pages[turns.index(self._turning.checkedAction())]
        self._stack.setCurrentWidget(page)
        if self._filled.get(page) != simulator.chosen:
            self._filled[page] = simulator.chosen
            page.show_results(simulation, simulator.chosen, self._theme)
        self.charts.resources.setVisible(page is self.charts and self.charts.resources.count() > 1)
        self.stale.show_state("Stale: press F6", "queued" if simulator.is_stale else None)
        self._basis.say(_basis_of(simulation, simulator.chosen))

    def _follow_progress(self) -> None:
        if self._simulator.interim is not self._interim:
            self._interim = self._simulator.interim
            self._refill()
        self._invite()

    def _show_interim(self, interim: "wfexec.Simulation") -> None:
        first = next(iter(interim.scenarios.values()))
        done = "1 replication" if first.replications == 1 else f"{first.replications} replications"
        self._interim_note.setText(f"First figures, from {done} so far. They will still move.")
        self._stack.setCurrentWidget(self._pages[0])
        self._pages[0].show_results(interim, first.name, self._theme)

    def _invite(self) -> None:
        draft, is_going = self._document.draft, self._simulator.progress is not None
        self._question.setText("Simulating…" if is_going else "What if?")
        self._hint.setText(
            _PATIENCE if is_going else _INVITATION if draft and draft.program.scenarios else _NO_SCENARIO
        )
        self._start.setVisible(not is_going)

    def _show_size(self) -> None:
        self.enlarge.setIcon(icon("shrink" if self.enlarge.isChecked() else "enlarge", self._theme.quiet_text))

    def _show_on_canvas(self, scenario: str) -> None:
        self._simulator.choose(scenario)
        if self._simulator.layer is None:
            self._simulator.show("heat")

    def _go_to_task(self, workflow: str, path: str) -> None:
        *outer, task = path.split("/")
        self._document.go_to(Place(workflow, tuple(outer)), reveal=task)


def _basis_of(simulation: "wfexec.Simulation", scenario: str) -> str:
    result = simulation.scenarios[scenario]
    extent = f"{counted(result.replications, 'replication')} of {backstage.spell_figure(result.length, 'duration')}"
    return f"{extent} · seed {simulation.seed}" + " · ± is half of a 95% interval" * (result.replications > 1)
