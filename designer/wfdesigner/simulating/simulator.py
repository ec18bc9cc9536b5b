"""Simulates the text on show, off the interface thread, and knows what of the results is to be seen."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal

import wfexec
from wfdesigner.background import Background
from wfdesigner.document.document import Document
from wfdesigner.simulating.heat import HeatMap
from wfdesigner.simulating.meaning import means_the_same
from wfdesigner.simulating.projector import Projector
from wfdesigner.simulating.reel import Reel
from wfexec import backstage
from wfsl import InvalidWorkflow, Program
from wfsl.model.scenarios import Scenario

Layer = Literal["heat", "film"]
_PROGRESS_MS = 80
_TABLES_MS = 1_000


@dataclass(slots=True)
class Order:
    """All that a worker needs to simulate, and all that it shares with the interface."""

    path: Path
    text: str
    scenarios: tuple[str, ...]
    seed: int
    csv: Path | None = None
    tables: dict[Path, tuple[int, int] | None] = field(default_factory=dict)  # as they were when it was ordered
    progress: float = field(default=0, init=False)
    interim: "wfexec.Simulation | None" = field(default=None, init=False)
    cancel: Event = field(default_factory=Event, init=False)

    def simulate(self) -> "wfexec.Simulation":
        return wfexec.simulate(
            self.path,
            self.scenarios,
            seed=self.seed,
            csv=self.csv,
            text=self.text,
            progress=partial(setattr, self, "progress"),
            cancel=self.cancel,
            interim=None if self.csv else partial(setattr, self, "interim"),
        )

    def film(self) -> Reel:
        scenario = next(iter(self.scenarios), None)
        return Reel(backstage.film(self.path, scenario, seed=self.seed, text=self.text, cancel=self.cancel))


class Simulator(QObject):
    progressed = Signal()  # also when it begins and ends
    found = Signal()  # there are other results, or none
    changed = Signal()  # so too, or another scenario or layer is chosen, or the results have gone stale or fresh
    failed = Signal(str)
    saved = Signal(object, bool)  # the folder with the CSV files, and whether they agree with the results

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.simulation: wfexec.Simulation | None = None
        self.chosen = ""  # the scenario whose results are in front
        self.layer: Layer | None = None  # what lies over the diagram, in place of any real run
        self.heat_map: HeatMap | None = None  # of the chosen scenario
        self.is_stale = False
        self.seed = 0
        self.ticks: dict[str, bool] = {}  # only those that the user has set
        self.projector = Projector(self)
        self._document = document
        self._going: Order | None = None
        self._done: Order | None = None
        self._being_filmed: Order | None = None
        self._simulating, self._filming = Background(self), Background(self)
        self._timer = QTimer(self, interval=_PROGRESS_MS)
        self._timer.timeout.connect(self.progressed)
        self._table_timer = QTimer(self, interval=_TABLES_MS)
        self._table_timer.timeout.connect(self._follow_tables)
        self._table_timer.start()
        document.opened.connect(self.forget)
        document.revised.connect(self._follow_text)

    @property
    def result(self) -> "wfexec.ScenarioResult | None":
        return self.simulation.scenarios[self.chosen] if self.simulation else None

    @property
    def progress(self) -> float | None:
        """None unless a simulation is going."""
        return self._going.progress if self._going else None

    @property
    def interim(self) -> "wfexec.Simulation | None":
        """The figures so far of the simulation that is going."""
        return self._going.interim if self._going else None

    @property
    def is_writing(self) -> bool:
        """Whether what is going is for the CSV files."""
        return bool(self._going and self._going.csv)

    def is_ticked(self, scenario: Scenario) -> bool:
        """A sweep is slow, so it waits to be asked for, unless there is nothing else."""
        others = self._document.draft.program.scenarios.values() if self._document.draft else ()
        return self.ticks.get(scenario.name, not scenario.sweeps or all(one.sweeps for one in others))

    def start(self, program: Program) -> None:
        ticked = tuple(name for name, scenario in program.scenarios.items() if self.is_ticked(scenario))
        if program.scenarios and not ticked:
            self.failed.emit("tick at least one scenario under Results.")
            return
        tables = {path: _size_and_time(path) for path in backstage.tables_named_by(program)}
        order = self._begin(Order(program.path, program.trees[program.path].text, ticked, self.seed, tables=tables))
        self._simulating.ask(order.simulate, partial(self._take, order), self._fail)

    def save_tables(self, folder: Path) -> None:
        """Cases and events are too many to keep, so the same text is simulated again with the same seed."""
        if done := self._done:
            order = self._begin(Order(done.path, done.text, done.scenarios, done.seed, folder))
            self._simulating.ask(order.simulate, partial(self._announce, folder), self._fail)

    def stop(self) -> None:
        """Earlier results stay."""
        if self._going:
            self._going.cancel.set()
        self._going = None
        self._simulating.drop()
        self._timer.stop()
        self.progressed.emit()

    def forget(self) -> None:
        self.stop()
        self._drop_film()
        self.simulation, self.chosen, self.layer, self.is_stale, self._done = None, "", None, False, None
        self.heat_map, self.ticks = None, {}
        self.found.emit()
        self.changed.emit()

    def choose(self, scenario: str) -> None:
        if scenario != self.chosen:
            self.chosen = scenario
            self._drop_film()
            self.show(self.layer)

    def show(self, layer: Layer | None) -> None:
        self.layer = layer if self.simulation else None
        self.heat_map = HeatMap(self.simulation, self.chosen) if self.simulation else None
        if self.layer != "film":
            self.projector.pause()
        elif self.projector.reel:
            self.projector.play()
        elif (done := self._done) and not self._being_filmed:
            scenarios = (self.chosen,) if done.scenarios else ()
            self._being_filmed = Order(done.path, done.text, scenarios, done.seed)
            self._filming.ask(self._being_filmed.film, self._take_film, self._fail_to_film)
        self.changed.emit()

    def _begin(self, order: Order) -> Order:
        self.stop()
        self._going = order
        self._timer.start()
        self.progressed.emit()
        return order

    def _take(self, order: Order, simulation: "wfexec.Simulation") -> None:
        self.stop()
        self._drop_film()
        self.simulation = simulation
        self._done = order
        self.is_stale = self._differs_from(simulation.program)
        if self.chosen not in simulation.scenarios:
            self.chosen = next(iter(simulation.scenarios))
        self.layer = self.layer or "heat"
        self.found.emit()
        self.show(self.layer)

    def _announce(self, folder: Path, again: "wfexec.Simulation") -> None:
        self.stop()
        self.saved.emit(folder, self.simulation is not None and again.rows == self.simulation.rows)

    def _take_film(self, reel: Reel) -> None:
        self._being_filmed = None
        self.projector.load(reel)
        self.show(self.layer)

    def _drop_film(self) -> None:
        if self._being_filmed:
            self._being_filmed.cancel.set()
        self._being_filmed = None
        self._filming.drop()
        self.projector.load(None)

    def _follow_text(self) -> None:
        if self.simulation and self._differs_from(self.simulation.program) != self.is_stale:
            self.is_stale = not self.is_stale
            self.changed.emit()

    def _follow_tables(self) -> None:
        if not self.is_stale and self._has_table_changed():
            self._follow_text()

    def _has_table_changed(self) -> bool:
        return bool(self._done and any(_size_and_time(path) != then for path, then in self._done.tables.items()))

    def _differs_from(self, simulated: Program) -> bool:
        draft = self._document.draft
        return self._has_table_changed() or not (draft and means_the_same(draft.program, simulated))

    def _fail(self, error: Exception) -> None:
        self.stop()
        self.failed.emit(_wording_of(error))

    def _fail_to_film(self, error: Exception) -> None:
        self._being_filmed = None
        self.show("heat" if self.layer else None)
        self.failed.emit(_wording_of(error))


def _size_and_time(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _wording_of(error: Exception) -> str:
    is_explained = isinstance(error, wfexec.Refusal | InvalidWorkflow)
    return str(error) if is_explained else f"the simulation broke off: {error!r}"
