"""Judges a result against its scenario's targets."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from wfexec.errors import Refusal
from wfexec.kernel.expressions.operators import number
from wfexec.kernel.recording.statistics import TIME_DIGITS
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import Difference, Figure, format_figure
from wfexec.simulation.left_out import left_out_of, samples_of
from wfexec.simulation.results import ScenarioResult, TargetResult
from wfexec.simulation.settling import SettlingVerdict
from wfexec.simulation.shares import ShareIntervals
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.timetable_coverage import WholeCycles
from wfexec.simulation.warnings import NOTABLE_SHARE_INSIDE
from wfsl.model.scenarios import ScenarioTarget
from wfsl.problems import listing

UNKNOWN = Figure("number", None, None, ())
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def judged(
    experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult, verdict: SettlingVerdict
) -> ScenarioResult:
    """Returns a result with its settling and its targets, and the warnings about both."""
    result = replace(result, settling=verdict.settling, is_stable=verdict.settling.state in ("settled", "terminating"))
    targets = [_judge(experiment, tallies, result, verdict, target) for target in experiment.scenario.goals]
    first = [text for text in (verdict.settling.explanation, verdict.warning) if text]
    last = _warnings(targets) if result.is_stable else ()
    return replace(result, targets=targets, warnings=[*first, *result.warnings, *last])


def _judge(
    experiment: Experiment,
    tallies: Sequence[ReplicationTally],
    result: ScenarioResult,
    verdict: SettlingVerdict,
    target: ScenarioTarget,
) -> TargetResult:
    figure = figure_of(target, result)
    bound = experiment.new_evaluator().value(target.bound, "target", number)
    text = f"{target.key} {target.comparison} {target.bound.at.text}"

    def holds(value: float) -> bool:
        exact = round(value, TIME_DIGITS) if figure.unit == "duration" else value
        return bool(_COMPARISONS[target.comparison](exact, bound))

    if figure.ci95 is None and figure.mean is not None and result.replications > 1:
        return TargetResult(text, figure, "unclear", "only one replication has a value for it; lengthen the `length`")
    ends = figure.ci95 or ([] if figure.mean is None else [figure.mean])
    if not ends:
        return TargetResult(text, figure, "unclear")
    if not verdict.covers_timetable and target.key != "cost":
        return TargetResult(text, figure, "unclear", "some hours of the timetable are not measured")
    passes = [holds(end) for end in ends]
    if target.key == "cost" and (reason := _unpaid_work(experiment, result, ends, holds)):
        return TargetResult(text, figure, "unclear", reason)
    shift, part_of_cycle = _shift_to_whole_cycles(target, figure, verdict.whole_cycles)
    if not any(passes):
        if result.settling.state == "unsettled" and _may_be_met_later(experiment, target):
            return TargetResult(text, figure, "unclear", "the system has not settled")
        if any(holds(end + shift) for end in ends):
            return TargetResult(text, figure, "unclear", part_of_cycle)
        return TargetResult(text, figure, "missed")
    if not result.is_stable:
        return TargetResult(text, figure, "unclear", "the system has not settled" if all(passes) else "")
    # An interval that straddles the bound gets a reason only if no narrower one could meet the target either.
    enough = all if all(passes) else any
    if not enough(holds(end + shift) for end in ends):
        return TargetResult(text, figure, "unclear", part_of_cycle)
    if verdict.later and target.key != "cost" and _fails_later(then := figure_of(target, verdict.later), figure, holds):
        fix = "lengthen the `warmup` and the `length`" if result.warmup else "add a `warmup`"
        return TargetResult(text, figure, "unclear", f"it comes to {then} if the run goes on; {fix}")
    left_out = left_out_of(target, figure, _task_path(target, result), result, tallies)
    if left_out and not enough(holds(end + shift + left_out.shift) for end in ends):
        who = "failed, gave up, were turned away, were sent home or never ended"
        reason = f"it leaves out the {left_out.share:.1%} of cases that {who}; {left_out.advice}"
        return TargetResult(text, figure, "unclear", reason)
    is_met = all(passes) and _has_cases_enough(target, tallies, holds)
    return TargetResult(text, figure, "met" if is_met else "unclear")


def _unpaid_work(
    experiment: Experiment,
    result: ScenarioResult,
    ends: Sequence[float],
    holds: Callable[[float], bool],
) -> str | None:
    """Explains that the work left when a scenario `closes` could change the verdict on its cost, if it could."""
    cases = result.cases
    if not (experiment.closes and cases.inside):
        return None
    share = cases.inside / cases.arrived
    # A few cases are taken to cost what the others did. Of more, there is no telling.
    is_few = share <= NOTABLE_SHARE_INSIDE
    if all(holds(end) == holds(end / (1 - share) if is_few else math.inf) for end in ends):
        return None
    fix = "end the arrivals with opening hours and lengthen the `length`"
    return f"it leaves out the work on the {share:.1%} of cases that end after the `length`; {fix}"


def _has_cases_enough(
    target: ScenarioTarget, tallies: Sequence[ReplicationTally], holds: Callable[[float], bool]
) -> bool:
    """Tells whether a percentile's target also holds as the share that it is, such as 95% within the bound."""
    statistic = target.key.partition(".")[2]
    if statistic not in ("p50", "p90", "p95"):
        return True
    rank = int(statistic[1:]) / 100
    samples = samples_of(target, None, tallies)
    within = [one.count * sum(map(holds, one.points.tolist())) / (len(one.points) or 1) for one in samples]
    interval = ShareIntervals(tallies).allowing_for_few_misses(within, [one.count for one in samples])
    return interval is None or interval[0] >= (rank if target.comparison.startswith("<") else 1 - rank)


def _shift_to_whole_cycles(target: ScenarioTarget, figure: Figure, cycles: WholeCycles | None) -> tuple[float, str]:
    """Returns how far a figure moves if whole days or weeks are measured, and a reason that says so."""
    if not cycles or target.key == "cost" or figure.mean is None:
        return 0.0, ""
    measured = figure_of(target, cycles.measured).mean
    whole = figure_of(target, cycles.whole).mean
    if measured is None or whole is None:
        return 0.0, ""
    then = format_figure(figure.mean + whole - measured, figure.unit)
    return whole - measured, f"it comes to about {then} over whole {cycles.name}s; {cycles.advice}"


def _may_be_met_later(experiment: Experiment, target: ScenarioTarget) -> bool:
    """Tells whether settling can move a figure towards its target: as resources fill, or as a first backlog goes."""
    is_least_load = target.key.endswith((".utilisation", ".queue")) and target.comparison.startswith(">")
    return is_least_load or bool(experiment.scenario.present)


def checked_against(result: ScenarioResult, several: ScenarioResult) -> ScenarioResult:
    """Returns the result of one replication without the verdicts that several replications do not bear out."""
    targets = []
    warnings = []
    for own, other in zip(result.targets, several.targets, strict=True):
        if own.verdict in ("unclear", other.verdict):
            targets.append(own)
        else:
            reason = (
                f"one replication may be chance, and {several.replications} give {other.figure}; add `replications`"
            )
            targets.append(replace(own, verdict="unclear", reason=reason))
            warnings.append(f"the target for `{own.text.split()[0]}` is unclear, since {reason}")
    return replace(result, targets=targets, warnings=[*result.warnings, *warnings])


def checked_on_fresh_seeds(result: ScenarioResult, confirmation: list[TargetResult]) -> ScenarioResult:
    """Returns a result in which no target counts as met that fresh seeds did not confirm."""
    targets = []
    for own, fresh in zip(result.targets, confirmation, strict=True):
        is_refuted = own.verdict == "met" and fresh.verdict != "met"
        reason = f"fresh seeds give {fresh.figure}, which does not confirm it; add `replications`"
        targets.append(replace(own, verdict="unclear", reason=reason) if is_refuted else own)
    refuted = [new for new, own in zip(targets, result.targets, strict=True) if new is not own]
    return replace(result, targets=targets, warnings=[*result.warnings, *_warnings(refuted)])


def _fails_later(later: Figure, measured: Figure, holds: Callable[[float], bool]) -> bool:
    """Tells whether the figure of later times misses a target, and not by chance."""
    if later.mean is None or later.ci95 is None or holds(later.mean):
        return False
    return not any(map(holds, later.ci95)) or Difference.between(later, measured, is_paired=False).is_clear


def _warnings(targets: list[TargetResult]) -> Iterator[str]:
    for target in targets:
        if target.reason:
            yield f"the target for `{target.text.split()[0]}` cannot count as met, since {target.reason}"


def figure_of(target: ScenarioTarget, result: ScenarioResult) -> Figure:
    subject, _, part = target.key.partition(".")
    if part in ("utilisation", "queue"):
        return getattr(result.resources.get(subject), part, UNKNOWN)
    if part == "wait":
        return result.tasks[path].wait.mean if (path := _task_path(target, result)) else UNKNOWN
    if subject == "cost":
        return result.cost or UNKNOWN
    if subject == "finished":
        return result.served or result.finished
    summary = result.measures[subject].overall if subject in result.measures else getattr(result, subject)
    figure: Figure = getattr(summary, part or "mean")
    return figure


def _task_path(target: ScenarioTarget, result: ScenarioResult) -> str | None:
    """Returns the path of the task whose wait a target is set on, if it is, and if any case came to that task."""
    name, _, part = target.key.partition(".")
    if part != "wait":
        return None
    paths = [name] if name in result.tasks else [one for one in result.tasks if one.endswith(f"/{name}")]
    if len(paths) > 1:
        raise Refusal(f"the target `{target.key}` could mean {listing(paths, 'or')}; use a `measure` of `waited(…)`")
    return next(iter(paths), None)
