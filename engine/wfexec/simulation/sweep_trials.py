"""Simulates and judges the single trials of a sweep."""

from dataclasses import dataclass, replace

from wfexec.simulation.experiment import Experiment, with_params
from wfexec.simulation.results import ScenarioResult, SweepTrial, TargetResult
from wfexec.simulation.rounds import Rounds, replicated
from wfexec.simulation.settling import SettlingCheck, SettlingVerdict
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.targets import UNKNOWN, judged
from wfsl.model.scenarios import SweepDeclaration
from wfsl.syntax.lexicon import SECONDS

Choice = tuple[SweepDeclaration, float]  # a sweep, and one of its values
_FEWEST_TO_CONFIRM = 3  # replications
_SECOND_CHANCE = 4  # times as many replications, if the first on fresh seeds leave it unclear


@dataclass(slots=True)
class Trial:
    """One combination of a sweep's values, and what came of it."""

    choices: list[Choice]
    experiment: Experiment
    result: ScenarioResult
    settling: SettlingVerdict
    confirmation: list[TargetResult] | None = None

    @property
    def label(self) -> str:
        return label_of(self.experiment, self.choices)

    @property
    def verdict(self) -> str:
        return _verdict_of(self.confirmation or self.result.targets) if self.result.is_stable else "unstable"

    @property
    def rank(self) -> tuple[float, int]:
        """Its place among the trials: by cost, and then by the number of units."""
        cost = (self.result.cost or UNKNOWN).mean or 0
        return float(f"{cost:.9g}"), sum(count for count, _ in self.experiment.swept.values())

    def confirm(self) -> Rounds[None]:
        """Judges the targets again on fresh seeds, since the best of many trials may only have been lucky."""
        fresh = self.experiment.on_fresh_seeds("confirmation")
        count = max(_FEWEST_TO_CONFIRM, fresh.replications)
        tallies = yield from replicated(fresh, range(count))
        targets = judged(fresh, tallies, ResultBuilder(fresh, tallies).result(), self.settling).targets
        if _verdict_of(targets) == "unclear":
            tallies += yield from replicated(fresh, range(count, _SECOND_CHANCE * count))
            targets = judged(fresh, tallies, ResultBuilder(fresh, tallies).result(), self.settling).targets
        self.confirmation = targets

    def as_result(self) -> SweepTrial:
        return SweepTrial(
            self.label,
            {name: count for name, (count, _) in self.experiment.swept.items()},
            self.result.cost or UNKNOWN,
            self.result.cycle_time.mean,
            self.result.targets,
            self.verdict,
            {sweep.subject.name: value for sweep, value in self.choices},
            self.confirmation,
            self.result.settling.state,
        )


def run_trial(base: Experiment, choices: list[Choice]) -> Rounds[Trial]:
    experiment = _experiment_for(base, choices)
    tallies = yield from replicated(experiment, range(experiment.replications))
    result = ResultBuilder(experiment, tallies).result()
    # A trial that misses anyway is not worth pilot replications.
    may_win = _verdict_of(judged(experiment, tallies, result, SettlingVerdict()).targets) != "missed"
    settling = yield from SettlingCheck(experiment, tallies, result).verdict(may_look_further=may_win)
    return Trial(choices, experiment, judged(experiment, tallies, result, settling), settling)


def _experiment_for(base: Experiment, choices: list[Choice]) -> Experiment:
    kind_of = base.program.swept_kind
    params = {sweep.subject.name: value for sweep, value in choices if kind_of(sweep) == "param"}
    experiment = with_params(base, params) if params else base
    swept = {one.subject.name: (int(value), one.is_extra) for one, value in choices if kind_of(one) == "resource"}
    demand = next((value for sweep, value in choices if kind_of(sweep) == "demand"), experiment.demand)
    return replace(experiment, swept=swept, demand=demand)


def label_of(experiment: Experiment, choices: list[Choice]) -> str:
    return ", ".join(_label_of_choice(experiment.program.swept_kind(sweep), sweep, value) for sweep, value in choices)


def _label_of_choice(kind: str, sweep: SweepDeclaration, value: float) -> str:
    name = sweep.subject.name
    if kind == "resource":
        return f"{value} {'extra ' if sweep.is_extra else ''}{name}"
    if kind == "demand":
        return f"demand {value * 100:g}%"
    if sweep.unit == "%":
        return f"{name} = {value * 100:g}%"
    return f"{name} = {value / SECONDS[sweep.unit]:g} {sweep.unit}" if sweep.unit in SECONDS else f"{name} = {value}"


def _verdict_of(targets: list[TargetResult]) -> str:
    verdicts = {target.verdict for target in targets}
    return next((one for one in ("missed", "unclear") if one in verdicts), "met")
