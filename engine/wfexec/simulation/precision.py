"""Decides when `replications until` has had enough replications."""

import math

from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import Figure
from wfexec.simulation.results import Precision, ScenarioResult
from wfexec.simulation.targets import figure_of
from wfsl import limits

_MOST_GROWTH = 4  # in one round, since the first estimates of the variance are rough
_FEWEST_MORE = 5


def precision_of(experiment: Experiment, result: ScenarioResult) -> Precision | None:
    """Returns how precise the least precise of the cycle time and the targets' figures is, if that was asked for."""
    if experiment.precision is None:
        return None
    figures = {"cycle_time": result.cycle_time.mean}
    figures |= {target.key: figure_of(target, result) for target in experiment.scenario.goals}
    shares = {key: _relative_margin(figure) for key, figure in figures.items()}
    known = {key: share for key, share in shares.items() if share is not None}
    if not known:
        return Precision(experiment.precision, None, "cycle_time", is_reached=False)
    worst = max(known, key=known.__getitem__)
    return Precision(experiment.precision, known[worst], worst, known[worst] <= experiment.precision)


def replications_wanted(precision: Precision | None, done: int) -> int:
    """Returns how many replications there should be in all. A margin shrinks with the root of their number."""
    if not precision or precision.is_reached or precision.reached is None:
        return done
    estimate = math.ceil(done * (precision.reached / precision.wanted) ** 2)
    return min(max(estimate, done + _FEWEST_MORE), _MOST_GROWTH * done, limits.REPLICATIONS_FOR_A_PRECISION)


def precision_warnings(precision: Precision | None) -> list[str]:
    if not precision or precision.is_reached or precision.reached is None:
        return []
    return [
        f"after the limit of {limits.REPLICATIONS_FOR_A_PRECISION:,} replications, `{precision.figure}` is known to "
        f"within {precision.reached:.1%}, and not the {precision.wanted * 100:g}% that was asked for; "
        "try a longer `length`"
    ]


def _relative_margin(figure: Figure) -> float | None:
    if figure.mean is None or figure.ci95 is None:
        return None
    return figure.margin / abs(figure.mean) if figure.mean else 0.0
