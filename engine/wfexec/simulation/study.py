"""Carries out all that one scenario asks for: its replications, the verdicts on them, its sweep and its sensitivity."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wfexec.simulation.bottleneck import BottleneckSearch
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.precision import precision_of, precision_warnings, replications_wanted
from wfexec.simulation.process_pool import PoolJob
from wfexec.simulation.results import ScenarioResult
from wfexec.simulation.rounds import Rounds, replicated_if_possible, together, work_of
from wfexec.simulation.sensitivity import sensitivity_of
from wfexec.simulation.settling import SettlingCheck
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.sweep_trials import Trial
from wfexec.simulation.sweeps import Sweep
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.targets import checked_against, checked_on_fresh_seeds, judged

ReplicationJob = Callable[[Experiment, int], PoolJob[ReplicationTally]]
_REPLICATIONS_FOR_A_VERDICT = 5
_WORK_OF_A_LONG_REPLICATION = 200_000  # activations; chance plays little part in one that long


def study(
    experiment: Experiment, tallies: list[ReplicationTally], job_for: ReplicationJob, wants_sensitivity: bool
) -> Rounds[ScenarioResult]:
    """Returns a scenario's whole result, given its first replications. `job_for` makes the job for a further one."""
    while True:
        result = ResultBuilder(experiment, tallies).result()
        precision = precision_of(experiment, result)
        if (wanted := replications_wanted(precision, len(tallies))) <= len(tallies):
            break
        tallies = tallies + (yield [job_for(experiment, number) for number in range(len(tallies), wanted)])
    experiment = replace(experiment, replications=len(tallies))
    parts: list[Rounds[Any]] = [
        SettlingCheck(experiment, tallies, result).verdict(),
        BottleneckSearch(experiment, tallies, result).bottleneck(),
    ]
    settling, bottleneck = yield from together(parts)
    result = replace(judged(experiment, tallies, result, settling), bottleneck=bottleneck, precision=precision)
    needs_more = len(tallies) == 1 and bool(result.targets) and work_of(tallies) < _WORK_OF_A_LONG_REPLICATION
    if needs_more and any(target.verdict != "unclear" for target in result.targets):
        several = tallies + (yield from replicated_if_possible(experiment, range(1, _REPLICATIONS_FOR_A_VERDICT)))
        result = checked_against(
            result, judged(experiment, several, ResultBuilder(experiment, several).result(), settling)
        )
    result.warnings.extend(precision_warnings(precision))
    if experiment.scenario.sweeps:
        count = _REPLICATIONS_FOR_A_VERDICT if needs_more else len(tallies)
        as_written = Trial([], replace(experiment, replications=count), result, settling)
        sweep, warnings = yield from Sweep(as_written).run()
        if as_written.confirmation:
            result = checked_on_fresh_seeds(result, as_written.confirmation)
        result = replace(result, sweep=sweep, warnings=[*result.warnings, *warnings])
    if wants_sensitivity:
        result = replace(result, sensitivity=(yield from sensitivity_of(experiment, tallies, result)))
    return result
