"""Holds a result to its scenario's targets, and finds the cheapest of a sweep that meets them."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from wfexec.kernel.operators import number
from wfexec.refusal import Refusal
from wfexec.simulation.figures import Figure
from wfexec.simulation.results import ScenarioResult, Sweep, Target, Trial
from wfexec.simulation.study import Study
from wfsl.model.scenarios import Goal
from wfsl.problems import listing

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_UNKNOWN = Figure("number", None, None, ())


def targets_of(study: Study, result: ScenarioResult) -> list[Target]:
    found = []
    for goal in study.scenario.goals:
        figure, bound = _figure(goal, result), study.outside().value(goal.bound, "target", number)
        ends = figure.ci95 or ([] if figure.mean is None else [figure.mean])
        holds = {_COMPARISONS[goal.comparison](end, bound) for end in ends}
        verdict = "met" if holds == {True} else "missed" if holds == {False} else "unclear"
        if verdict == "met" and not result.is_stable:  # it might not be in a longer run
            verdict = "unclear"
        found.append(Target(f"{goal.key} {goal.comparison} {goal.bound.at.text}", figure, verdict))
    return found


def trials_of(study: Study) -> list[Study]:
    sweeps = study.scenario.sweeps
    choices = [[(sweep.resource.name, (count, sweep.is_extra)) for count in sweep.counts] for sweep in sweeps]
    return [replace(study, swept=dict(chosen)) for chosen in product(*choices)] if sweeps else []


def sweep_of(tried: Sequence[tuple[Study, ScenarioResult]]) -> Sweep:
    trials = [_trial(study, result) for study, result in tried]
    ranked = sorted(trials, key=lambda trial: (trial.cost.mean or 0, sum(trial.capacities.values())))
    cheapest = next((trial for trial in ranked if trial.targets and trial.verdict == "met"), None)
    doubtful = [one.label for one in ranked[: ranked.index(cheapest) if cheapest else None] if one.verdict == "unclear"]
    has_costs, goals = tried[0][1].cost is not None, listing(target.text for target in trials[0].targets)
    if not trials[0].targets:
        conclusion = "The scenario has no target, so none is named the cheapest."
    elif cheapest:
        cost = f", at a cost of {cheapest.cost}" if has_costs else ""
        conclusion = f"The {'cheapest' if has_costs else 'smallest'} that meets {goals} is {cheapest.label}{cost}."
    else:
        conclusion = f"None of the {len(trials)} that were tried clearly meets {goals}."
    if doubtful:
        conclusion += f" More replications may show that {' or '.join(doubtful[:3])} would do."
    return Sweep(trials, cheapest, conclusion)


def _trial(study: Study, result: ScenarioResult) -> Trial:
    label = ", ".join(f"{count} {'extra ' * is_extra}{name}" for name, (count, is_extra) in study.swept.items())
    verdicts = {target.verdict for target in result.targets}
    verdict = next((one for one in ("missed", "unclear") if one in verdicts), "met") if result.is_stable else "unstable"
    capacities = {name: count for name, (count, _) in study.swept.items()}
    return Trial(label, capacities, result.cost or _UNKNOWN, result.cycle_time.mean, result.targets, verdict)


def _figure(goal: Goal, result: ScenarioResult) -> Figure:
    subject, _, part = goal.key.partition(".")
    if part in ("utilisation", "queue"):
        return getattr(result.resources.get(subject), part, _UNKNOWN)
    if part == "wait":
        paths = [subject] if subject in result.tasks else [one for one in result.tasks if one.endswith(f"/{subject}")]
        if len(paths) > 1:
            raise Refusal(f"the target `{goal.key}` could mean {listing(paths, 'or')}; use a `measure` of `waited(…)`")
        return result.tasks[paths[0]].wait.mean if paths else _UNKNOWN
    if subject in ("cost", "finished"):
        return getattr(result, subject) or _UNKNOWN
    spread = result.measures[subject].overall if subject in result.measures else getattr(result, subject)
    figure: Figure = getattr(spread, part or "mean")
    return figure
