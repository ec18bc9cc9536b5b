"""Turns the tallies of a scenario's replications into its result."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wfexec.kernel.expressions.operators import number, require
from wfexec.simulation import warnings
from wfexec.simulation.assumptions import assumptions_of
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import Figure, Unit
from wfexec.simulation.resource_tally import ResourceTally
from wfexec.simulation.results import (
    CaseCounts,
    DistributionSummary,
    MeasureResult,
    Occupancy,
    ResourceResult,
    ScenarioResult,
    TaskResult,
    TimeSeries,
)
from wfexec.simulation.samples import NO_SAMPLE, Sample, histogram_of, summarise
from wfexec.simulation.shares import ShareIntervals
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.time_weighted import Array, TimeWeightedStatistic, padded_sum
from wfsl.check.scenarios import type_of_measure
from wfsl.model.declarations import Task, Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import Measure
from wfsl.values import Value


class ResultBuilder:
    """Combines the tallies of one experiment's replications."""

    def __init__(self, experiment: Experiment, tallies: Sequence[ReplicationTally]) -> None:
        self._experiment = experiment
        self._scenario = experiment.scenario
        self._tallies = tallies
        self._shares = ShareIntervals(tallies)
        self._spans = [max(0.0, tally.end - tally.warmup) for tally in tallies]
        paths = {path for tally in tallies for path in tally.tasks}
        self._paths = _in_file_order(experiment.program, experiment.workflow, paths)
        self._waiting = {path: self._areas(lambda tally, path=path: _queue(tally, path)) for path in self._paths}  # type: ignore[misc]
        self._all_waiting = sum(map(sum, self._waiting.values()))

    def result(self) -> ScenarioResult:
        """Returns the scenario's result. The verdicts on it are left to `study.py`."""
        experiment = self._experiment
        tallies = self._tallies
        counts = sum((tally.cases for tally in tallies), Counter[str]())
        cycle_time = summarise("duration", [tally.cycle_time for tally in tallies])
        resources = {name: self._resource(name) for name in experiment.program.resources if self._matters(name)}
        cost, cost_per_case = self._costs(resources)
        ended = [tally.cycle_time.count + tally.cases["measured failed"] for tally in tallies]
        served = [tally.cycle_time.count - tally.cases["cut short"] for tally in tallies]
        off_duty = self._shares_of_waiting_off_duty()
        return ScenarioResult(
            name=experiment.name,
            label=self._scenario.label or experiment.name,
            workflow=experiment.workflow.name,
            assumptions=assumptions_of(experiment, len(tallies)),
            replications=len(tallies),
            length=sum(tally.end for tally in tallies) / len(tallies),
            warmup=max(tally.warmup for tally in tallies),
            first_weekday=experiment.first_weekday,
            cases=CaseCounts(
                counts["arrived"],
                counts["finished"],
                counts["failed"],
                counts["inside"],
                cycle_time.count,
                counts["measured failed"],
                counts["unfinished"],
            ),
            faults=self._faults(),
            finished=self._share_of_ended([tally.cycle_time.count for tally in tallies], ended),
            population=_ratios("number", self._areas(lambda tally: tally.inside), self._spans),
            cycle_time=cycle_time,
            wait=summarise("duration", [tally.wait for tally in tallies]),
            cost=cost,
            cost_per_case=cost_per_case,
            tasks={path: self._task(path) for path in self._paths},
            resources=resources,
            managers=self._managers(),
            measures={measure.name: self._measure(measure) for measure in self._scenario.measures},
            bottleneck=None,
            is_stable=True,
            targets=[],
            sweep=None,
            course=self._time_series(),
            cycle_times=histogram_of([tally.cycle_time for tally in tallies]),
            warnings=[
                *warnings.off_duty_warnings(experiment, off_duty),
                *warnings.replication_warnings(experiment, tallies),
            ],
            seed=experiment.seed,
            is_warmup_automatic=experiment.is_warmup_automatic,
            unserved=self._share_of_ended([tally.cases["unserved"] for tally in tallies], ended),
            waiting_off_duty=min(1.0, sum(off_duty.values())),
            served=self._share_of_ended(served, ended),
            is_cost_of_fixed_work=self._is_cost_of_fixed_work(),
            is_warmup_costed=True,
        )

    def _share_of_ended(self, parts: list[int], ended: list[int]) -> Figure:
        """Returns a share of the ended cases. Most models cannot lose any, so only a loss or a target raises doubt."""
        has_target = any(target.key == "finished" for target in self._scenario.goals)
        if has_target or 0 < sum(parts) < sum(ended):
            return self._shares.of(parts, ended)
        return _ratios("share", parts, ended)

    def _summary_of_measure(self, unit: Unit, samples: list[Sample]) -> DistributionSummary:
        summary = summarise(unit, samples)
        if unit != "share":
            return summary
        hits = [round((one.mean or 0) * one.count) for one in samples]
        return replace(summary, mean=self._shares.of(hits, [one.count for one in samples]))

    def _is_cost_of_fixed_work(self) -> bool:
        is_paid_by_time = any(price.per for price in self._scenario.prices)
        return self._experiment.length is None and not (self._scenario.arrivals and is_paid_by_time)

    def _costs(self, resources: dict[str, ResourceResult]) -> tuple[Figure | None, Figure | None]:
        """Returns the cost of a replication and the cost per case, or None for both if nothing has a price."""
        if not self._scenario.prices:
            return None, None
        costs = [sum(one.cost.values[n] or 0 for one in resources.values()) for n in range(len(self._tallies))]
        measured = [sum(self._cost_of(name, tally) for name in resources) for tally in self._tallies]
        served = [tally.cases["left"] - tally.cases["left unserved"] for tally in self._tallies]
        return Figure.of("money", costs), _ratios("money", measured, served)

    def _cost_of(self, name: str, tally: ReplicationTally, covers_warmup: bool = False) -> float:
        """Returns what a resource costs in one replication."""
        if not (prices := self._prices.get(name)):
            return 0.0
        own = tally.resources[name]
        paid = own.on_duty, own.overtime
        if covers_warmup and tally.warmup:
            paid_time = sum(one.by_period(tally.end, one.period_for(tally.end)).sum().round(3) for one in paid)
            uses = own.all_uses
        else:
            paid_time = sum(one.by_hour(tally.end).sum() for one in paid)
            uses = own.uses
        return float(sum(price * (paid_time / per if per else uses) for price, per in prices))

    @cached_property
    def _prices(self) -> dict[str, list[tuple[float, float | None]]]:
        """Each resource's prices, with the time that each is for, unless it is for a use."""
        found: dict[str, list[tuple[float, float | None]]] = {}
        for price in self._scenario.prices:
            name = price.resource.name
            value = self._experiment.new_evaluator().value(price.value, f"cost/{name}", _price)
            found.setdefault(name, []).append((value, price.per))
        return found

    def _faults(self) -> dict[str, int]:
        counts = (Counter({kind: count for kind, (count, _) in tally.faults.items()}) for tally in self._tallies)
        return dict(sum(counts, Counter[str]()))

    def _managers(self) -> dict[str, Figure]:
        return {
            name: _ratios("share", [tally.managers.get(name, 0.0) for tally in self._tallies], self._spans)
            for name in sorted({name for tally in self._tallies for name in tally.managers})
        }

    def _areas(self, statistic_in: Callable[[ReplicationTally], TimeWeightedStatistic | None]) -> list[float]:
        return [
            float(statistic.by_hour(tally.end).sum()) if (statistic := statistic_in(tally)) else 0.0
            for tally in self._tallies
        ]

    def _task(self, path: str) -> TaskResult:
        own = [tally.tasks.get(path) for tally in self._tallies]
        counts = sum((one.counts for one in own if one), Counter[str]())
        worked = [(one.time_at_work, one.counts["worked"]) if one else (0, 0) for one in own]
        return TaskResult(
            counts["worked"] + counts["unstarted"],
            failed=counts["failed"],
            abandoned=counts["abandoned"],
            late=counts["late"],
            wait=summarise("duration", [(one and one.wait) or NO_SAMPLE for one in own]),
            duration=_ratios("duration", *zip(*worked, strict=True)),
            queue=_ratios("number", self._waiting[path], self._spans),
            longest_queue=int(max(max(one.queue.peak, one.queue.value) for one in own if one)),
            share_of_waiting=self._share_of_waiting(sum(self._waiting[path])),
            turned_away=counts["turned_away"],
            interrupted=counts["interrupted"],
        )

    def _matters(self, resource: str) -> bool:
        """Tells whether a resource belongs in the result. One that only another workflow of the file uses does not."""
        scenario = self._scenario
        named = {claim.resource for layer in self._layers for claim in layer.claims}
        named |= {price.resource.name for price in scenario.prices}
        named |= {line.resource.name for line in scenario.breakdowns}
        return resource in named or any(tally.resources[resource].uses for tally in self._tallies)

    @cached_property
    def _layers(self) -> list[Task]:
        """The tasks of the scenario's workflow at every depth, and the top-level tasks that those use."""
        program = self._experiment.program
        tasks = (task for flow in program.workflows_used_by(self._experiment.workflow) for task in flow.tasks)
        return [layer for task in tasks for layer in program.define(task).layers]

    def _resource(self, name: str) -> ResourceResult:
        own: list[tuple[ResourceTally, float]] = [(tally.resources[name], tally.end) for tally in self._tallies]
        on_duty, in_use, overtime, queue, blocked, down = (
            np.array([getattr(one, statistic).by_hour(end) for one, end in own])
            for statistic in ("on_duty", "in_use", "overtime", "queue", "blocked", "down")
        )
        present = on_duty + overtime
        hours = np.sum([tally.clock.by_hour(tally.end) for tally in self._tallies], 0)
        # Costs are of the whole length, so that a warm-up changes no verdict on them.
        costs = [self._cost_of(name, tally, covers_warmup=True) for tally in self._tallies]
        return ResourceResult(
            _ratios("share", in_use.sum(1), present.sum(1)),
            _ratios("number", on_duty.sum(1), self._spans),
            Figure.of("duration", overtime.sum(1).tolist()),
            _ratios("number", queue.sum(1), self._spans),
            int(max(max(one.queue.peak, one.queue.value) for one, _ in own)),
            Figure.of("money", costs),
            _quotients(in_use.sum(0), present.sum(0)),
            _quotients(queue.sum(0), hours),
            label=self._experiment.program.resources[name].label or name,
            occupancy=_occupancy(padded_sum([one.time_at_each_level(end) for one, end in own])),
            blocked=_ratios("share", blocked.sum(1), present.sum(1)) if blocked.any() else None,
            down=_ratios("share", down.sum(1), present.sum(1)) if down.any() else None,
        )

    def _measure(self, measure: Measure) -> MeasureResult:
        own = [tally.measures[measure.name] for tally in self._tallies]
        is_duration = type_of_measure(self._experiment.program, measure, self._experiment.workflow).base == "duration"
        unit: Unit = "share" if any(one.is_share for one in own) else "duration" if is_duration else "number"
        names = sorted(
            {name for one in own for name in one.groups}, key=lambda name: (len(name) if name.isdigit() else 0, name)
        )
        return MeasureResult(
            measure.label or measure.name,
            self._summary_of_measure(unit, [one.overall for one in own]),
            0 if unit == "share" else sum(one.absent for one in own),
            measure.split.at.text if measure.split else None,
            {name: self._summary_of_measure(unit, [one.groups.get(name, NO_SAMPLE) for one in own]) for name in names},
            " if ".join("".join(part.at.text.split()) for part in (measure.value, measure.condition) if part),
        )

    def _shares_of_waiting_off_duty(self) -> dict[str, float]:
        """Returns, for each resource with shifts, the share of all waiting that is for it while it is off duty."""
        groups = (group for layer in self._layers for group in layer.claim_groups if len(group) > 1)
        with_deputies = {claim.resource for group in groups for claim in group}
        return {
            name: self._share_of_waiting(sum(tally.resources[name].waiting_off_duty for tally in self._tallies))
            for name in dict.fromkeys(shift.resource.name for shift in self._scenario.shifts if shift.kind != "break")
            if name not in with_deputies
        }

    def _share_of_waiting(self, seconds: float) -> float:
        return seconds / self._all_waiting if seconds and self._all_waiting else 0.0

    def _time_series(self) -> TimeSeries:
        tallies = self._tallies
        period = max(tally.clock.period_for(tally.end) for tally in tallies)

        def summed(statistic_in: Callable[[ReplicationTally], TimeWeightedStatistic | None]) -> Array:
            all_series = [
                statistic.by_period(tally.end, period) for tally in tallies if (statistic := statistic_in(tally))
            ]
            total = np.zeros(int(max(tally.end for tally in tallies) // period) + 1)
            for series in all_series:
                total[: len(series)] += series
            return total

        time = np.trim_zeros(summed(lambda tally: tally.clock), "b")

        def means(statistic_in: Callable[[ReplicationTally], TimeWeightedStatistic | None]) -> list[float]:
            return list(np.round(summed(statistic_in)[: len(time)] / time, 4).tolist())

        queues = {path: means(lambda tally, path=path: _queue(tally, path)) for path in self._paths}  # type: ignore[misc]
        return TimeSeries(
            period,
            means(lambda tally: tally.inside),
            {path: lengths for path, lengths in queues.items() if any(lengths)},
        )


def _queue(tally: ReplicationTally, path: str) -> TimeWeightedStatistic | None:
    return tally.tasks[path].queue if path in tally.tasks else None


def _occupancy(times: Array) -> Occupancy | None:
    """Makes a distribution of the time that was spent with 0, 1, 2 and so on in use."""
    if not times.sum():
        return None
    shares = np.trim_zeros(times.clip(0) / times.sum(), "b")
    p50, p90, p95, p99 = np.searchsorted(np.cumsum(shares), np.array([0.5, 0.9, 0.95, 0.99]) - 1e-9).tolist()
    return Occupancy(shares.tolist(), p50, p90, p95, p99)


def _quotients(parts: Iterable[float], wholes: Iterable[float]) -> list[float | None]:
    return [float(part / whole) if whole else None for part, whole in zip(parts, wholes, strict=True)]


def _ratios(unit: Unit, parts: Iterable[float], wholes: Iterable[float]) -> Figure:
    return Figure.of_ratio(unit, list(parts), list(wholes))


def _price(value: Value) -> float:
    require(number(value) >= 0, "a cost cannot be negative")
    return float(value)


def _in_file_order(program: Program, top: Workflow, paths: Iterable[str]) -> list[str]:
    """Sorts paths as their tasks stand in the file. What a remedy runs comes after the tasks of its level."""
    numbers = {
        flow.name: {task.name: n for n, task in enumerate(flow.tasks)} for flow in program.workflows_used_by(top)
    }

    def place_of(path: str) -> Iterator[tuple[int, str]]:
        workflow: Workflow | None = top
        for name in path.split("/"):
            known = numbers[workflow.name] if workflow else {}
            yield known.get(name, len(known)), name
            workflow = program.definitions_in(workflow)[name].workflow if workflow and name in known else None

    return sorted(paths, key=lambda path: list(place_of(path)))
