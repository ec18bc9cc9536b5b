"""Carries out a scenario's sweeps, and says which values meet its targets and which is the cheapest."""

import math
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby, product

from wfexec.kernel.expressions.operators import number
from wfexec.simulation.calendars import spans_of
from wfexec.simulation.cost_spans import are_costs_comparable, cost_warnings
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.results import SweepResult, TargetResult
from wfexec.simulation.rounds import Rounds, together
from wfexec.simulation.staffing_search import Point, StaffingSearch
from wfexec.simulation.sweep_trials import Choice, Trial, label_of, run_trial
from wfsl import limits
from wfsl.model.expressions import Call, walk
from wfsl.model.scenarios import ScenarioTarget, SweepDeclaration
from wfsl.model.weeks import Steps
from wfsl.problems import listing

_NOTABLE_DIFFERENCE_IN_COST = 0.01
_MOST_NAMED = 3
_MOST_SEARCHES = 5  # a search is repeated when its winner fails on fresh seeds


def expected_trials(experiment: Experiment) -> int:
    """Estimates how many trials the sweeps of a scenario take."""
    sweeps = experiment.scenario.sweeps
    return min(math.prod(sweep.count for sweep in sweeps), limits.SWEEP_POINTS_IN_FULL) + 1 if sweeps else 0


class Sweep:
    """The sweeps of one scenario. A *setting* is a value for each swept param and for the demand."""

    def __init__(self, as_written: Trial) -> None:
        """`as_written` is the scenario itself, which need not be among the trials. It may get a confirmation."""
        self._as_written = as_written
        self._experiment = experiment = as_written.experiment
        self._sweeps = sweeps = experiment.scenario.sweeps
        kinds = [experiment.program.swept_kind(sweep) for sweep in sweeps]
        self._resources = [sweep for sweep, kind in zip(sweeps, kinds, strict=True) if kind == "resource"]
        others = [sweep for sweep, kind in zip(sweeps, kinds, strict=True) if kind != "resource"]
        self._settings: list[list[Choice]] = [
            list(zip(others, values, strict=True)) for values in product(*(sweep.values for sweep in others))
        ]
        self._sweeps_demand = "demand" in kinds
        self._combinations = math.prod(sweep.count for sweep in sweeps)
        self._has_targets = bool(experiment.scenario.goals)
        self._is_search = bool(self._resources) and self._has_targets
        self._is_search &= self._combinations > limits.SWEEP_POINTS_IN_FULL
        self._is_proven = True
        self._tried: list[dict[Point, Trial]] = [{} for _ in self._settings]

    def run(self) -> Rounds[tuple[SweepResult, list[str]]]:
        """Returns the result, and any warnings."""
        winners = yield from together([self._sweep_staffing(setting) for setting in range(len(self._settings))])
        trials = [tried[point] for tried in self._tried for point in sorted(tried)]
        trials.sort(key=lambda trial: [value for _, value in trial.choices])
        has_one_winner = len(self._settings) == 1 and bool(self._resources)
        has_one_winner |= not self._sweeps_demand and _costs_differ(trials)
        cheapest = (yield from self._confirmed(trials)) if has_one_winner else None
        # The scenario itself may have been as lucky as any trial, and may be the very one that fresh seeds rejected.
        has_rejection = any(trial.confirmation and trial.verdict != "met" for trial in trials)
        if has_rejection or (has_one_winner and self._remarks_on_own_staffing(cheapest)):
            yield from self._confirmed([self._as_written])
        results = [trial.as_result() for trial in trials]
        conclusion = self._conclusion(trials, cheapest, winners, has_one_winner)
        chosen = next((result for trial, result in zip(trials, results, strict=True) if trial is cheapest), None)
        warnings = cost_warnings([trial.result for trial in trials])
        return (
            SweepResult(results, chosen, conclusion, self._combinations, self._is_search),
            [f"in the sweep, {warning}" for warning in warnings],
        )

    def _sweep_staffing(self, setting: int) -> Rounds[Trial | None]:
        """Tries the staffings under one setting, and returns the cheapest that meets the targets."""
        sizes = [sweep.count for sweep in self._resources]
        tried = self._tried[setting]
        if not self._is_search:
            yield from together([self._trial(setting, point) for point in product(*map(range, sizes))])
            return (yield from self._confirmed(list(tried.values()))) if self._resources else None
        step_costs = list(map(self._cost_of_a_step, self._resources))
        for _ in range(_MOST_SEARCHES):
            search = StaffingSearch(sizes, step_costs, partial(self._is_enough, setting))
            self._is_proven &= yield from search.run()
            if not self._is_orderly:
                yield from self._look_around(setting, search)
            if (best := _cheapest_in(tried)) is None:
                return None
            if (yield from self._confirmed([tried[best]])):
                return tried[best]
        self._is_proven = False
        return (yield from self._confirmed(list(tried.values())))

    def _look_around(self, setting: int, search: StaffingSearch) -> Rounds[None]:
        """Goes on from a search's result by simulated costs, until no neighbour is cheaper and meets the targets."""
        tried = self._tried[setting]
        if _cheapest_in(tried) is None and self._misses_only_at_a_task(tried[max(tried)]):
            for point in search.cheapest_first():
                if (yield from self._trial(setting, point)).verdict == "met":
                    break
            else:
                self._is_proven = False
        visited = None
        while (best := _cheapest_in(tried)) not in (None, visited):
            assert best
            yield from together([self._trial(setting, point) for point in search.neighbours_of(best)])
            visited = best

    @cached_property
    def _is_orderly(self) -> bool:
        """Tells whether more staff never do worse, and whether each step always costs the same, as a search assumes."""
        scenario = self._experiment.scenario
        is_paid_by_time = any(price.per for price in scenario.prices)
        has_fixed_hours = self._experiment.length is not None and not scenario.shifts
        return (has_fixed_hours or not is_paid_by_time) and not any(map(self._is_of_one_task, scenario.goals))

    def _is_of_one_task(self, target: ScenarioTarget) -> bool:
        """Tells whether a target is on one queue, which more staff before it can lengthen."""
        name, _, part = target.key.partition(".")
        values = (measure.value for measure in self._experiment.scenario.measures if measure.name == name)
        calls = (call.function for value in values for call in walk(value) if isinstance(call, Call))
        return part in ("wait", "queue", "utilisation") or "waited" in calls

    def _misses_only_at_a_task(self, trial: Trial) -> bool:
        targets = zip(self._experiment.scenario.goals, trial.result.targets, strict=True)
        missed = [goal for goal, one in targets if one.verdict != "met"]
        return trial.result.is_stable and len(self._resources) > 1 and all(map(self._is_of_one_task, missed))

    def _trial(self, setting: int, point: Point) -> Rounds[Trial]:
        tried = self._tried[setting]
        if point not in tried:
            staffing = [(one, one.low + index * one.step) for one, index in zip(self._resources, point, strict=True)]
            values = {sweep.subject.name: value for sweep, value in (*staffing, *self._settings[setting])}
            tried[point] = yield from run_trial(
                self._experiment, [(sweep, values[sweep.subject.name]) for sweep in self._sweeps]
            )
        return tried[point]

    def _is_enough(self, setting: int, point: Point) -> Rounds[bool]:
        """Tells whether a staffing meets those targets that more staff can help with."""
        trial = yield from self._trial(setting, point)
        targets = zip(self._experiment.scenario.goals, trial.confirmation or trial.result.targets, strict=True)
        return trial.result.is_stable and all(one.verdict == "met" for goal, one in targets if _wants_more_staff(goal))

    def _cost_of_a_step(self, sweep: SweepDeclaration) -> float:
        """Returns what one step of a sweep costs in a week. A price for each use is the same with any staffing."""
        evaluator = self._experiment.new_evaluator()
        name = sweep.subject.name
        fewer, more = (
            _area_of(replace(self._experiment, swept={name: (int(count), sweep.is_extra)}).week().on_duty[name])
            for count in (sweep.values[-1], sweep.values[-1] + sweep.step)
        )
        prices = [price for price in self._experiment.scenario.prices if price.resource.name == name]
        rates = [evaluator.value(price.value, f"cost/{name}", number) / price.per for price in prices if price.per]
        return float((more - fewer) * sum(rates))

    def _confirmed(self, trials: list[Trial]) -> Rounds[Trial | None]:
        """Returns the cheapest of these that meets the targets, and does so again on fresh seeds."""
        for trial in sorted(trials, key=lambda trial: trial.rank) if self._has_targets else ():
            if trial.verdict == "met" and trial.confirmation is None:
                yield from trial.confirm()
            if trial.verdict == "met":
                return trial
        return None

    # ---- The conclusion

    def _conclusion(
        self, trials: list[Trial], cheapest: Trial | None, winners: list[Trial | None], has_one_winner: bool
    ) -> str:
        if not self._has_targets:
            return "The scenario has no target, so the sweep cannot choose the cheapest."
        targets = listing(target.text for target in trials[0].result.targets)
        best = "cheapest" if trials[0].result.cost else "smallest"
        if not any(trial.verdict == "met" for trial in trials):
            sentences = [f"None of the {len(trials)} that were tried clearly meets {targets}."]
        elif cheapest:
            sentences = [f"The {best} that meets {targets} is {_with_cost(cheapest)}.", "Fresh seeds confirm it."]
        elif self._resources:
            each = [
                _with_cost(winner) if winner else f"none for {label_of(self._experiment, setting)}"
                for setting, winner in zip(self._settings, winners, strict=True)
            ]
            sentences = [f"The {best} that meet {targets} are: {'; '.join(each)}.", "Fresh seeds confirm each."]
        else:
            sentences = [f"These meet {targets}: {self._ranges_that_meet(trials)}."]
        if has_one_winner:
            sentences += self._remarks_on_own_staffing(cheapest)
        if self._is_search:
            sentences.append(f"A search tried {len(trials):,} of the {self._combinations:,} combinations.")
        if not self._is_proven:
            sentences.append("It stopped at its limit, so a cheaper one may exist; narrow the ranges.")
        elif self._is_search and not self._is_orderly and any(winners):
            sentences.append("No staffing close to it is cheaper, but a very different one might be.")
        rivals = [trial for trial in trials if not cheapest or trial.rank < cheapest.rank]
        if self._resources and not has_one_winner:
            rivals = [
                trial
                for tried, winner in zip(self._tried, winners, strict=True)
                for trial in tried.values()
                if not winner or trial.rank < winner.rank
            ]
        return " ".join([*sentences, *_doubts(sorted(rivals, key=lambda trial: trial.rank))])

    def _remarks_on_own_staffing(self, cheapest: Trial | None) -> list[str]:
        """Says so if the scenario itself beats every trial, as its shifts can, which a sweep staffs evenly."""
        own = self._as_written.result
        if self._as_written.verdict != "met":
            return []
        if cheapest is None:
            return [f"But the scenario as it is written does{f', at a cost of {own.cost}' if own.cost else ''}."]
        if not (own.cost and cheapest.result.cost and are_costs_comparable([own, cheapest.result])):
            return []
        is_the_same = cheapest.experiment.week() == self._experiment.week() and len(self._settings) == 1
        if is_the_same or cheapest.rank[0] <= (1 + _NOTABLE_DIFFERENCE_IN_COST) * (own.cost.mean or 0):
            return []
        return [f"But the scenario as it is written does so for less, at a cost of {own.cost}."]

    def _ranges_that_meet(self, trials: list[Trial]) -> str:
        """Names the trials that meet the targets. Neighbours along the last sweep are given as a range."""
        ranges = []
        for (_, is_met), run in groupby(trials, lambda trial: (trial.choices[:-1], trial.verdict == "met")):
            first, *rest = run
            if is_met:
                last = label_of(self._experiment, rest[-1].choices[-1:]).split(" ", 1)[1] if rest else ""
                ranges.append(f"{first.label} to {last.removeprefix('= ')}" if rest else first.label)
        return "; ".join(ranges)


def _cheapest_in(tried: dict[Point, Trial]) -> Point | None:
    met = (point for point, trial in tried.items() if trial.verdict == "met")
    return min(met, key=lambda point: tried[point].rank, default=None)


def _area_of(steps: Steps) -> float:
    return sum(level * (end - begin) for (begin, end), level in spans_of(steps))


def _doubts(rivals: list[Trial]) -> list[str]:
    """Returns sentences about the trials that might yet beat the winner."""
    unlucky = [one for one in rivals if one.confirmation and one.verdict != "met"]
    unclear = [
        one
        for one in rivals
        if one.verdict == "unclear" and not one.confirmation and all(map(_only_lacks_precision, one.result.targets))
    ]
    unsettled = [
        one
        for one in rivals
        if one.result.settling.state == "unsettled" and all(own.verdict != "missed" for own in one.result.targets)
    ]
    wordings = (
        ("Fresh seeds did not confirm {}.", unlucky),
        ("More replications may show that {} would do.", unclear),
        ("The run is too short to judge {}; lengthen the `length` and the `warmup`.", unsettled),
    )
    return [text.format(" or ".join(one.label for one in some[:_MOST_NAMED])) for text, some in wordings if some]


def _only_lacks_precision(target: TargetResult) -> bool:
    return target.figure.mean is not None and not target.reason


def _with_cost(trial: Trial) -> str:
    return f"{trial.label}, at a cost of {trial.result.cost}" if trial.result.cost else trial.label


def _costs_differ(trials: list[Trial]) -> bool:
    costs = [trial.rank[0] for trial in trials]
    return max(costs) > (1 + _NOTABLE_DIFFERENCE_IN_COST) * min(costs)


def _wants_more_staff(target: ScenarioTarget) -> bool:
    """Tells whether more staff can help to meet a target. They cannot with a budget, or with a least utilisation."""
    is_least_utilisation = target.key.endswith(".utilisation") and target.comparison.startswith(">")
    return target.key != "cost" and not is_least_utilisation
