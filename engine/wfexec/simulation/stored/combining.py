"""Takes a simulation apart into results to store, and puts stored results side by side again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from wfexec.simulation import experiment
from wfexec.simulation.api import Simulation
from wfexec.simulation.comparison import rows_of
from wfexec.simulation.cost_spans import cost_warnings
from wfexec.simulation.results import ScenarioResult
from wfexec.simulation.stored.fingerprints import Fingerprints
from wfexec.simulation.stored.stored_result import StoredResult
from wfsl.model.program import Program

DEFAULT_SCENARIO = experiment.DEFAULT  # the name under which the result of a file without scenarios is stored


class ShownResult(NamedTuple):
    """A stored result, and how it stands to the text of today."""

    stored: StoredResult
    is_fresh: bool
    is_pinned: bool = False

    @property
    def name(self) -> str:
        """Its name among the results on show. An earlier baseline stands beside today's result of its scenario."""
        name = self.stored.result.name
        return f"{name} (pinned)" if self.is_pinned and not self.is_fresh else name

    @property
    def is_stale(self) -> bool:
        """Tells whether it should be simulated again. A baseline is meant to be of an earlier text, so it need not."""
        return not (self.is_fresh or self.is_pinned)


def separate_results(simulation: Simulation, fingerprints_before: Mapping[str, str]) -> list[StoredResult]:
    """Returns each scenario's result with all that made it.

    If a scenario's fingerprint is not what it was before the simulation, a file has changed meanwhile. Nobody can tell
    which version was read, so that result gets no fingerprint and is never fresh.
    """
    after = Fingerprints(simulation.program)
    base = next(iter(simulation.scenarios.values()))
    stored = []
    for name, result in simulation.scenarios.items():
        before = fingerprints_before[name]
        fingerprint = before if before == after.of(name, simulation.seed) else ""
        # What is said of a comparison does not hold once the result stands beside another baseline.
        of_comparison = list(cost_warnings([base, result]))
        alone = replace(result, warnings=[warning for warning in result.warnings if warning not in of_comparison])
        stored.append(StoredResult.of(alone, simulation.program, simulation.seed, fingerprint))
    return stored


def combine_results(shown: Sequence[ShownResult], program: Program) -> Simulation:
    """Compares results with the first of them. `program` is today's, whose labels the fresh ones take.

    Any other result says so in its label, so that it cannot be taken for fresh wherever it is shown or pasted.
    """
    results = [_relabelled(one.stored.result, program) if one.is_fresh else _marked(one) for one in shown]
    other_programs = {one.name: one.stored.program for one in shown if not one.is_fresh}
    results = [replace(one, warnings=[*one.warnings, *cost_warnings([results[0], one])]) for one in results]
    scenarios = {result.name: result for result in results}
    return Simulation(shown[-1].stored.seed, scenarios, rows_of(results), program, other_programs)


def _marked(shown: ShownResult) -> ScenarioResult:
    stored = shown.stored
    origin = f"{stored.file.name}, {stored.when}" if stored.is_borrowed else stored.when
    label = f"{stored.result.label} ({origin if shown.is_pinned else 'stale'})"
    return replace(stored.result, name=shown.name, label=label, seed=stored.seed)


def _relabelled(result: ScenarioResult, program: Program) -> ScenarioResult:
    resources = {
        name: replace(one, label=program.resources[name].label or name) for name, one in result.resources.items()
    }
    if (scenario := program.scenarios.get(result.name)) is None:
        return replace(result, resources=resources)
    labels = {measure.name: measure.label or measure.name for measure in program.scenario_in_full(scenario).measures}
    measures = {name: replace(measure, label=labels[name]) for name, measure in result.measures.items()}
    return replace(result, label=scenario.label or scenario.name, measures=measures, resources=resources)
