"""Turns the tallies of a scenario's replications into its result."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from wfexec.kernel.expressions.operators import number, require
from wfexec.simulation import cautions
from wfexec.simulation.figures import Figure, Unit
from wfexec.simulation.levels import Array, Level
from wfexec.simulation.results import (
    Bottleneck,
    Cases,
    Course,
    MeasureResult,
    ResourceResult,
    ScenarioResult,
    TaskResult,
)
from wfexec.simulation.samples import NO_SAMPLE, histogram_of, spread_of
from wfexec.simulation.study import Study
from wfexec.simulation.tally import ResourceTally, Tally
from wfsl.check.scenarios import type_of_measure
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import Measure
from wfsl.values import Value


class Summary:
    def __init__(self, study: Study, tallies: Sequence[Tally]) -> None:
        self._study, self._scenario, self._tallies = study, study.scenario, tallies
        self._spans = [max(0.0, tally.end - tally.warmup) for tally in tallies]
        paths = {path for tally in tallies for path in tally.tasks}
        self._paths = _in_file_order(study.program, study.workflow, paths)
        self._waiting = {path: self._areas(lambda tally, path=path: _queue(tally, path)) for path in self._paths}  # type: ignore[misc]
        self._all_waiting = sum(map(sum, self._waiting.values()))

    def result(self) -> ScenarioResult:
        """Its targets and its sweep are still to be judged."""
        study, tallies = self._study, self._tallies
        counts = sum((tally.cases for tally in tallies), Counter[str]())
        cycle_time = spread_of("duration", [tally.cycle_time for tally in tallies])
        resources = {name: self._resource(name) for name in study.program.resources if self._matters(name)}
        costs = [sum(one.cost.values[n] or 0 for one in resources.values()) for n in range(len(tallies))]
        ended = [tally.cycle_time.count + tally.cases["measured failed"] for tally in tallies]
        course = self._course()
        growing = cautions.growing_queues(course, min(tally.last_arrival for tally in tallies))
        return ScenarioResult(
            name=study.name,
            label=self._scenario.label or study.name,
            workflow=study.workflow.name,
            assumptions=_assumptions(study),
            replications=len(tallies),
            length=sum(tally.end for tally in tallies) / len(tallies),
            warmup=max(tally.warmup for tally in tallies),
            first_weekday=study.first_weekday,
            cases=Cases(counts["arrived"], counts["finished"], counts["failed"], counts["inside"], cycle_time.count),
            faults=dict(
                sum((Counter({kind: n for kind, (n, _) in t.faults.items()}) for t in tallies), Counter[str]())
            ),
            finished=_ratios("share", [tally.cycle_time.count for tally in tallies], ended),
            population=_ratios("number", self._areas(lambda tally: tally.inside), self._spans),
            cycle_time=cycle_time,
            wait=spread_of("duration", [tally.wait for tally in tallies]),
            cost=Figure.of("money", costs) if self._scenario.prices else None,
            cost_per_case=_ratios("money", costs, [t.cases["left"] for t in tallies])
            if self._scenario.prices
            else None,
            tasks={path: self._task(path) for path in self._paths},
            resources=resources,
            managers={
                name: _ratios("share", [tally.managers.get(name, 0.0) for tally in tallies], self._spans)
                for name in sorted({name for tally in tallies for name in tally.managers})
            },
            measures={measure.name: self._measure(measure) for measure in self._scenario.measures},
            bottleneck=self._bottleneck(resources),
            is_stable=not growing,
            targets=[],
            sweep=None,
            course=course,
            cycle_times=histogram_of([tally.cycle_time for tally in tallies]),
            warnings=[*growing, *cautions.of_replications(study, tallies, course, is_stable=not growing)],
        )

    def _areas(self, level_in: Callable[[Tally], Level | None]) -> list[float]:
        return [float(level.by_hour(t.end).sum()) if (level := level_in(t)) else 0.0 for t in self._tallies]

    def _task(self, path: str) -> TaskResult:
        own = [tally.tasks.get(path) for tally in self._tallies]
        counts = sum((one.counts for one in own if one), Counter[str]())
        worked = [(one.time_at_work, one.counts["worked"]) if one else (0, 0) for one in own]
        return TaskResult(
            counts["worked"] + counts["unstarted"],
            failed=counts["failed"],
            abandoned=counts["abandoned"],
            late=counts["late"],
            wait=spread_of("duration", [(one and one.wait) or NO_SAMPLE for one in own]),
            duration=_ratios("duration", *zip(*worked, strict=True)),
            queue=_ratios("number", self._waiting[path], self._spans),
            longest_queue=int(max(max(one.queue.peak, one.queue.value) for one in own if one)),
            share_of_waiting=self._share_of_waiting(sum(self._waiting[path])),
        )

    def _matters(self, resource: str) -> bool:
        """One that only another workflow of the file uses does not."""
        program = self._study.program
        tasks = [task for flow in program.workflows_used_by(self._study.workflow) for task in flow.tasks]
        named = {claim.resource for task in tasks for layer in program.define(task).layers for claim in layer.claims}
        named |= {price.resource.name for price in self._scenario.prices}
        return resource in named or any(tally.resources[resource].uses for tally in self._tallies)

    def _resource(self, name: str) -> ResourceResult:
        own: list[tuple[ResourceTally, float]] = [(tally.resources[name], tally.end) for tally in self._tallies]
        on_duty, in_use, overtime, queue = (
            np.array([getattr(one, level).by_hour(end) for one, end in own])
            for level in ("on_duty", "in_use", "overtime", "queue")
        )
        present, hours = on_duty + overtime, np.sum([tally.clock.by_hour(tally.end) for tally in self._tallies], 0)
        costs = np.zeros(len(own))
        for price in (price for price in self._scenario.prices if price.resource.name == name):
            amounts = present.sum(1) / price.per if price.per else np.array([one.uses for one, _ in own])
            costs += amounts * self._study.outside().value(price.value, f"cost/{name}", _price)
        return ResourceResult(
            _ratios("share", in_use.sum(1), present.sum(1)),
            _ratios("number", on_duty.sum(1), self._spans),
            Figure.of("duration", overtime.sum(1).tolist()),
            _ratios("number", queue.sum(1), self._spans),
            int(max(max(one.queue.peak, one.queue.value) for one, _ in own)),
            Figure.of("money", costs.tolist()),
            _quotients(in_use.sum(0), present.sum(0)),
            _quotients(queue.sum(0), hours),
        )

    def _measure(self, measure: Measure) -> MeasureResult:
        own = [tally.measures[measure.name] for tally in self._tallies]
        is_duration = type_of_measure(self._study.program, measure, self._study.workflow).base == "duration"
        unit: Unit = "share" if any(one.is_share for one in own) else "duration" if is_duration else "number"
        names = sorted(
            {name for one in own for name in one.groups}, key=lambda name: (len(name) * name.isdigit(), name)
        )
        return MeasureResult(
            measure.label or measure.name,
            spread_of(unit, [one.overall for one in own]),
            0 if unit == "share" else sum(one.absent for one in own),
            measure.split.at.text if measure.split else None,
            {name: spread_of(unit, [one.groups.get(name, NO_SAMPLE) for one in own]) for name in names},
        )

    def _bottleneck(self, resources: dict[str, ResourceResult]) -> Bottleneck | None:
        """A task that needs several resources is taken to wait for the busiest."""
        waited: dict[str, dict[str, float]] = {}
        for path, areas in self._waiting.items():
            needed = next(tally.tasks[path].resources for tally in self._tallies if path in tally.tasks)
            if (known := [name for name in needed if name in resources]) and sum(areas):
                busiest = max(known, key=lambda name: 2 if (mean := resources[name].utilisation.mean) is None else mean)
                waited.setdefault(busiest, {})[path] = sum(areas)
        if not waited:
            return None
        name, tasks = max(waited.items(), key=lambda item: sum(item[1].values()))
        return Bottleneck(name, max(tasks, key=tasks.__getitem__), self._share_of_waiting(sum(tasks.values())))

    def _share_of_waiting(self, seconds: float) -> float:
        return seconds and seconds / self._all_waiting

    def _course(self) -> Course:
        tallies = self._tallies
        period = max(tally.clock.period_for(tally.end) for tally in tallies)

        def summed(level_in: Callable[[Tally], Level | None]) -> Array:
            courses = [level.course(tally.end, period) for tally in tallies if (level := level_in(tally))]
            total = np.zeros(int(max(tally.end for tally in tallies) // period) + 1)
            for course in courses:
                total[: len(course)] += course
            return total

        time = np.trim_zeros(summed(lambda tally: tally.clock), "b")

        def means(level_in: Callable[[Tally], Level | None]) -> list[float]:
            return list(np.round(summed(level_in)[: len(time)] / time, 4).tolist())

        queues = {path: means(lambda tally, path=path: _queue(tally, path)) for path in self._paths}  # type: ignore[misc]
        return Course(period, means(lambda tally: tally.inside), {path: q for path, q in queues.items() if any(q)})


def _queue(tally: Tally, path: str) -> Level | None:
    return tally.tasks[path].queue if path in tally.tasks else None


def _quotients(parts: Iterable[float], wholes: Iterable[float]) -> list[float | None]:
    return [float(part / whole) if whole else None for part, whole in zip(parts, wholes, strict=True)]


def _ratios(unit: Unit, parts: Iterable[float], wholes: Iterable[float]) -> Figure:
    return Figure.of(unit, _quotients(parts, wholes))


def _price(value: Value) -> float:
    require(number(value) >= 0, "a cost cannot be negative")
    return float(value)


def _in_file_order(program: Program, top: Workflow, paths: Iterable[str]) -> list[str]:
    """What a remedy runs comes after the tasks of its level."""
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


def _assumptions(study: Study) -> list[str]:
    one = study.scenario
    lines = [f"{given.name} = {given.value.at.text}" for given in one.arguments]
    lines += [line.at.text for line in one.arrivals]
    lines += [f"capacity {given.name} = {given.value.at.text}" for given in one.capacities]
    lines += [line.at.text for line in (*one.shifts, *one.prices, *one.managers)]
    lines += [f"measure {measure.at.statement.text[measure.at.start : _end_of(measure)]}" for measure in one.measures]
    lines += [line.at.text for line in (*one.goals, *one.sweeps)]
    for name in ("length", "warmup"):
        lines += [f"{name} {value.at.text}"] if (value := one.setting(name)) and getattr(study, name) else []
    lines += [f"cases {study.cases}"] * bool(study.cases) + [f"replications {study.replications}"]
    return lines


def _end_of(measure: Measure) -> int:
    return next(part for part in (measure.split, measure.condition, measure.value) if part).at.end
