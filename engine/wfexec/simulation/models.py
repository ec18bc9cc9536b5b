"""Compiles a program for simulation. A process keeps the result, with its specialised steps, for all replications."""

from dataclasses import dataclass

from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compile.traits import OutsideInfluences, find_traits, quiet_resources
from wfexec.kernel.recording.statistics import SimulationLog
from wfexec.kernel.specialisation import Specialisation
from wfexec.simulation.measures import MeasureReader
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import Measure


@dataclass(frozen=True, slots=True)
class ModelSettings:
    """The choices that decide how a program is compiled and specialised for simulation."""

    is_traced: bool
    runs_ahead: bool
    outside: OutsideInfluences
    notes_routes: bool  # a measure reads a task, which a case may never come to
    specialises_after: int  # this many calls of a step


class SimulationModel:
    """A compiled program with its traits found and its specialised steps installed."""

    def __init__(self, program: Program, settings: ModelSettings) -> None:
        self._settings = settings
        self._timed = program.names_given_to("started", "waited")
        self._counted = program.names_given_to("runs", "last")
        self.compiled = compile_program(program, is_simulated=True)
        find_traits(self.compiled, settings.runs_ahead, settings.outside)
        self.quiet_resources = quiet_resources(self.compiled)
        self._specialisation = Specialisation(
            self.compiled,
            self.new_log(),
            settings.runs_ahead,
            settings.outside.has_managers,
            settings.specialises_after,
        )
        self._specialisation.install()
        self._readers: dict[tuple[str, tuple[Measure, ...]], MeasureReader] = {}

    def new_log(self) -> SimulationLog:
        return SimulationLog(
            self._timed, self._counted, [] if self._settings.is_traced else None, self._settings.notes_routes
        )

    def reader_of(self, workflow: Workflow, measures: tuple[Measure, ...]) -> MeasureReader:
        """Returns the reader of these measures, which all scenarios with the same measures share."""
        key = workflow.name, measures
        if key not in self._readers:
            self._readers[key] = MeasureReader(self.compiled, workflow, measures, self._specialisation, self._timed)
        return self._readers[key]


_latest: list[tuple[Program, ModelSettings, SimulationModel]] = []


def model_of(program: Program, settings: ModelSettings) -> SimulationModel:
    """Returns the model of a program, and caches the latest one."""
    for known, its_settings, model in _latest:
        if known is program and its_settings == settings:
            return model
    model = SimulationModel(program, settings)
    _latest[:] = [(program, settings, model)]
    return model
