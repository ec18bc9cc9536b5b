"""Works out what a target's figure could be if the cases that it leaves out were counted as the worst.

They usually are: a case that never ends, fails, gives up, is turned away or is sent home has no time to report.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from wfexec.simulation.figures import Figure
from wfexec.simulation.results import ScenarioResult
from wfexec.simulation.samples import NO_SAMPLE, Sample, percentile_of
from wfexec.simulation.tally import ReplicationTally
from wfsl.model.scenarios import ScenarioTarget

_MOST_LEFT_OUT_OF_A_MEAN = 0.05
_AS_BAD_AS = 0.99  # the percentile that stands in for a case that is left out of a mean


@dataclass(frozen=True, slots=True)
class LeftOut:
    """The cases that a figure leaves out."""

    share: float
    shift: float  # how far the figure would move towards missing its target; infinite if there is no telling
    advice: str


def left_out_of(
    target: ScenarioTarget,
    figure: Figure,
    path: str | None,
    result: ScenarioResult,
    tallies: Sequence[ReplicationTally],
) -> LeftOut | None:
    """Returns what a target's figure leaves out, if anything. `path` is the task of a target on a task's wait."""
    subject, _, part = target.key.partition(".")
    if figure.mean is None or part in ("utilisation", "queue") or target.key == "cost":
        return None
    is_upper_bound = target.comparison.startswith("<")
    cases = result.cases
    advice = "set it on a `measure` that is a condition, such as `started(…) <= 1 h`, which counts those as misses"
    if figure.unit == "share":
        is_finished = target.key == "finished"
        counted = cases.measured + cases.measured_failed if is_finished else result.measures[subject].overall.count
        # A condition is false for a case that lacks what it reads, which flatters only a share that should be low.
        absent = sum(tally.measures[subject].absent for tally in tallies) if is_upper_bound and not is_finished else 0
        total = counted + cases.unfinished
        worst = (figure.mean * counted + (absent + cases.unfinished if is_upper_bound else 0)) / total
        missing = absent + cases.unfinished
        advice = "give every case a way to its end, and word the measure so that it holds for those that fare well"
        return LeftOut(missing / total, worst - figure.mean, advice) if missing else None
    cut_short = 0
    samples = samples_of(target, path, tallies)
    if path:
        # Whoever is turned away and tries again has a wait in the end.
        turned_away = min(result.tasks[path].turned_away, sum(tally.cases["unserved"] for tally in tallies))
        missing = result.tasks[path].abandoned + turned_away + cases.unfinished
    elif subject in result.measures:
        missing = result.measures[subject].left_out + cases.unfinished
    else:
        missing = cases.measured_failed + cases.unfinished
        # Those that went unserved and yet finished are in the figure, but with a time that is too short.
        cut_short = sum(tally.cases["cut short"] for tally in tallies)
    if not missing + cut_short:
        return None
    worst = _worst_value(samples, figure.mean, part, missing, cut_short, is_upper_bound)
    total = sum(sample.count for sample in samples) + missing
    return LeftOut((missing + cut_short) / total, worst - figure.mean, advice)


def samples_of(target: ScenarioTarget, path: str | None, tallies: Sequence[ReplicationTally]) -> list[Sample]:
    """Returns each replication's values of the time or the measure that a target is set on."""
    subject = target.key.partition(".")[0]
    if path:
        return [(path in tally.tasks and tally.tasks[path].wait) or NO_SAMPLE for tally in tallies]
    return [
        tally.measures[subject].overall if subject in tally.measures else getattr(tally, subject) for tally in tallies
    ]


def _worst_value(
    samples: list[Sample], value: float, statistic: str, missing: int, cut_short: int, is_upper_bound: bool
) -> float:
    count = sum(sample.count for sample in samples)
    total = count + missing
    unbounded = math.inf if is_upper_bound else -math.inf
    if statistic in ("p50", "p90", "p95"):
        rank = int(statistic[1:]) / 100 * total + (cut_short if is_upper_bound else -missing)
        return percentile_of(samples, rank / count) if 0 < rank <= count else unbounded
    if missing + cut_short > _MOST_LEFT_OUT_OF_A_MEAN * total:
        return unbounded
    stand_in = percentile_of(samples, _AS_BAD_AS if is_upper_bound else 1 - _AS_BAD_AS)
    return (value * count + stand_in * (missing + cut_short)) / total
