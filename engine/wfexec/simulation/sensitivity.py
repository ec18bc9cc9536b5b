"""Ranks a scenario's assumptions by how much a small change in each moves its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from wfexec.errors import Refusal
from wfexec.simulation.bottleneck import paths_by_resource
from wfexec.simulation.comparison import rows_of
from wfexec.simulation.experiment import Experiment, with_params
from wfexec.simulation.figures import Difference, Figure
from wfexec.simulation.results import UNSERVED, ScenarioResult, Sensitivity, SensitivityFactor
from wfexec.simulation.rounds import Rounds, replicated_if_possible, together, work_of
from wfexec.simulation.scalable_model import ScalableModel
from wfexec.simulation.settling import SettlingCheck
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.targets import UNKNOWN, figure_of
from wfexec.simulation.unserved_weights import UnservedWeights
from wfsl.check.expressions import type_of_param
from wfsl.edit.params import readings_of
from wfsl.model.expressions import Name
from wfsl.model.program import constant

_CHANGE = 0.1
_FEWEST_REPLICATIONS = 5
_USUAL_REPLICATIONS = 10
_MOST_WORK = 5_000_000  # activations; beyond this, fewer replications are used


@dataclass(frozen=True, slots=True)
class _Assumption:
    """Something to vary, with the experiments in which it is lower and higher. One that cannot be made is None."""

    kind: str
    name: str
    label: str
    lowered: Experiment | None
    raised: Experiment | None
    step: str = f"{_CHANGE:.0%}"


class _Trial(NamedTuple):
    figures: dict[str, Figure]
    is_overloaded: bool


def sensitivity_of(
    experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult
) -> Rounds[Sensitivity]:
    model = ScalableModel(experiment)
    assumptions = list(_assumptions(experiment, model, result))
    affordable = _MOST_WORK * len(tallies) // (work_of(tallies) * (2 * len(assumptions) + 1))
    count = max(_FEWEST_REPLICATIONS, min(affordable, max(_USUAL_REPLICATIONS, len(tallies))))
    variations = [model.experiment, *(side for one in assumptions for side in (one.lowered, one.raised))]
    trials = yield from together([_trial(variation, count) for variation in variations])
    # The figures of an overloaded trial only tell how long it ran. If the scenario is overloaded itself, it says so.
    overloads = [one.is_overloaded and not trials[0].is_overloaded for one in trials]
    base, *varied = ({} if is_overload else one.figures for one, is_overload in zip(trials, overloads, strict=True))
    if not any(UNSERVED in figures and figures[UNSERVED].mean for figures in (base, *varied)):
        base.pop(UNSERVED, None)
    factors = [
        SensitivityFactor(
            one.kind, one.name, one.label, f"-{one.step}", f"+{one.step}", _effects(low, base), _effects(high, base)
        )
        for one, low, high in zip(assumptions, varied[::2], varied[1::2], strict=True)
    ]
    for index, is_overload in enumerate(overloads[1:]):
        if is_overload:
            factor = factors[index // 2]
            factors[index // 2] = replace(factor, overloading=factor.raised_by if index % 2 else factor.lowered_by)
    weight_of_unserved = UnservedWeights(experiment, result, paths_by_resource(tallies, result)).at()
    factors.sort(key=lambda factor: -_largest_effect(factor, weight_of_unserved))
    conclusion = " ".join([_conclusion(factors), *overload_remarks(factors)])
    labels = {row.key: row.label for row in rows_of([result])} | {UNSERVED: "Went unserved"}
    return Sensitivity({key: labels.get(key, key) for key in base}, base, factors, count, conclusion)


def _assumptions(experiment: Experiment, model: ScalableModel, result: ScenarioResult) -> Iterator[_Assumption]:
    base = model.experiment
    factors = 1 - _CHANGE, 1 + _CHANGE
    params = experiment.new_evaluator().kernel.params
    for one in model.multipliers:
        share = params.get(one.share.name) if isinstance(one.share, Name) else constant(one.share)
        # A chance cannot pass 100%, so a high one is changed by less.
        change = min(_CHANGE, 1 / share - 1) if isinstance(share, float) and 0 < share < 1 else _CHANGE
        lowered, raised = (replace(base, params=base.params | {one.param: 1 + side * change}) for side in (-1, 1))
        yield _Assumption(one.kind, one.name, one.label, lowered, raised, f"{100 * change:.2g}%")
    for name, value in params.items():
        label = experiment.program.params[name].label or name
        is_varied_already = name in model.scaled_params and len(list(readings_of(experiment.program, name))) == 1
        if type(value) not in (int, float) or not value or is_varied_already:
            continue
        if type_of_param(experiment.program, name).base == "int":
            step = max(1, round(abs(value) * _CHANGE))
            lower, higher = (_with_param(base, name, value + change) for change in (-step, step))
            yield _Assumption("param", name, label, lower, higher, str(step))
        else:
            lower, higher = (_with_param(base, name, value * factor) for factor in factors)
            yield _Assumption("param", name, label, lower, higher)
    if experiment.scenario.arrivals:
        lowered, raised = (replace(base, demand=base.demand * factor) for factor in factors)
        yield _Assumption("demand", "demand", "Demand", lowered, raised)
    on_duty = experiment.week().on_duty
    for name, resource in result.resources.items():
        # With nobody left, cases would never end, and there would be no figure to compare.
        fewer = replace(base, added={name: -1}) if max(level for _, level in on_duty[name]) > 1 else None
        yield _Assumption("resource", name, resource.label, fewer, replace(base, added={name: 1}), "1")


def _with_param(base: Experiment, name: str, value: float) -> Experiment | None:
    try:
        return with_params(base, {name: value})
    except Refusal:
        return None


def _trial(experiment: Experiment | None, replications: int) -> Rounds[_Trial]:
    """Simulates a variation, for its cycle time and the figures of its targets and measures."""
    if not experiment or not (tallies := (yield from replicated_if_possible(experiment, range(replications)))):
        return _Trial({}, False)
    result = ResultBuilder(experiment, tallies).result()
    figures = {"cycle_time": result.cycle_time.mean, UNSERVED: result.unserved or UNKNOWN}
    figures |= {goal.key.removesuffix(".mean"): figure_of(goal, result) for goal in experiment.scenario.goals}
    figures |= {name: measure.overall.mean for name, measure in result.measures.items()}
    is_overloaded = yield from SettlingCheck(experiment, tallies, result).cannot_keep_up()
    return _Trial(figures, is_overloaded)


def overload_remarks(factors: list[SensitivityFactor]) -> list[str]:
    changes = [f"“{factor.label}” {factor.overloading}" for factor in factors if factor.overloading]
    return [f"The system cannot keep up with {' or '.join(changes)}."] if changes else []


def _effects(figures: dict[str, Figure], base: dict[str, Figure]) -> dict[str, Difference]:
    return {key: Difference.between(figure, base[key]) for key, figure in figures.items() if key in base}


def _largest_effect(factor: SensitivityFactor, weight_of_unserved: float) -> float:
    """Weighs the unserved in as the bottleneck does, since a case that leaves early shortens the cycle time."""
    weights = {"cycle_time": 1, UNSERVED: weight_of_unserved}
    sides = factor.lowered, factor.raised
    return max(abs(sum((side[key].mean or 0) * weights[key] for key in weights if key in side)) for side in sides)


def _conclusion(factors: list[SensitivityFactor]) -> str:
    for factor in factors:
        sides = [(factor.lowered_by, factor.lowered), (factor.raised_by, factor.raised)]
        if any(UNSERVED in side and side[UNSERVED].is_clear for _, side in sides):
            effects = "; ".join(
                f"{step} changes the share of cases that go unserved by {side[UNSERVED].amount}, "
                f"and the cycle time by {side['cycle_time'].amount}"
                for step, side in sides
                if side
            )
            return f"“{factor.label}” matters most: {effects}."
        clear = [(step, side["cycle_time"]) for step, side in sides if side and side["cycle_time"].is_clear]
        if clear:
            effects = ", and ".join(f"{step} changes it by {effect.amount}" for step, effect in clear)
            return f"“{factor.label}” matters most to the cycle time: {effects}."
    return "None of the changes has a clear effect on the cycle time."
