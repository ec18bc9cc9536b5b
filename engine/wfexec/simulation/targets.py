"""Holds a result to its scenario's targets, and finds the cheapest of a sweep that meets them."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from wfexec.kernel.expressions.operators import number
from wfexec.refusal import Refusal
from wfexec.simulation.cautions import NOTABLE_SHARE_LEFT_OUT
from wfexec.simulation.figures import Figure
from wfexec.simulation.results import ScenarioResult, Sweep, Target, TaskResult, Trial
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
        if verdict == "met" and (not result.is_stable or _left_out(goal, result)):  # it might not be with the rest
            verdict = "unclear"
        found.append(Target(f"{goal.key} {goal.comparison} {goal.bound.at.text}", figure, verdict))
    return found


def doubts_of(study: Study, result: ScenarioResult) -> Iterator[str]:
    for goal in study.scenario.goals:
        if reason := _left_out(goal, result):
            yield f"the target for `{goal.key}` cannot count as met, since {reason}"


def _left_out(goal: Goal, result: ScenarioResult) -> str | None:
    """Those whom a figure leaves out are the ones who fared worst."""
    subject, _, part = goal.key.partition(".")
    if subject == "cost" or part in ("utilisation", "queue"):
        return None
    if part == "wait" and (task := _task(goal, result)) and task.abandoned > NOTABLE_SHARE_LEFT_OUT * task.count:
        return f"it leaves out those who gave up waiting; set it on a `measure` of `waited({subject})`"
    if result.cases.inside > NOTABLE_SHARE_LEFT_OUT * result.cases.arrived:
        return "it leaves out the cases that are still inside; try a longer `length`, or `cases`"
    return None


def trials_of(study: Study) -> list[Study]:
    sweeps = study.scenario.sweeps
    choices = [[(sweep.resource.name, (count, sweep.is_extra)) for count in sweep.counts] for sweep in sweeps]
    return [replace(study, swept=dict(chosen)) for chosen in product(*choices)] if sweeps else []


def sweep_of(tried: Sequence[tuple[Study, ScenarioResult]]) -> Sweep:
    trials = [_trial(study, result) for study, result in tried]
    ranked = sorted(trials, key=lambda trial: (trial.cost.mean or 0, sum(trial.capacities.values())))
    cheapest = next((trial for trial in ranked if trial.targets and trial.verdict == "met"), None)
    cheaper = ranked[: ranked.index(cheapest) if cheapest else None]
    partial = {one.label for one, found in zip(trials, tried, strict=True) if any(doubts_of(*found))}
    doubtful = [one.label for one in cheaper if one.verdict == "unclear" and one.label not in partial]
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


def _task(goal: Goal, result: ScenarioResult) -> TaskResult | None:
    name = goal.figure[0].name
    paths = [name] if name in result.tasks else [one for one in result.tasks if one.endswith(f"/{name}")]
    if len(paths) > 1:
        raise Refusal(f"the target `{goal.key}` could mean {listing(paths, 'or')}; use a `measure` of `waited(…)`")
    return result.tasks[paths[0]] if paths else None


def _figure(goal: Goal, result: ScenarioResult) -> Figure:
    subject, _, part = goal.key.partition(".")
    if part in ("utilisation", "queue"):
        return getattr(result.resources.get(subject), part, _UNKNOWN)
    if part == "wait":
        return task.wait.mean if (task := _task(goal, result)) else _UNKNOWN
    if subject in ("cost", "finished"):
        return getattr(result, subject) or _UNKNOWN
    spread = result.measures[subject].overall if subject in result.measures else getattr(result, subject)
    figure: Figure = getattr(spread, part or "mean")
    return figure
