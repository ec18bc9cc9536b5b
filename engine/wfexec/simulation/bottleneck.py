"""Finds the resource of which one more helps most, by simulating one more of each with the same random numbers.

The longest queue does not tell. One more clerk may only move it on to the next task, and cases may queue for cubicles
only because those in the cubicles wait for a doctor.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wfexec.simulation.cycles import cycle_of, horizon_of
from wfexec.simulation.drift import cut
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import Difference, Figure
from wfexec.simulation.gain_estimates import Control, GainEstimate
from wfexec.simulation.results import Bottleneck, ScenarioResult
from wfexec.simulation.rounds import Rounds, replicated_if_possible, together, work_of
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.time_weighted import Array
from wfexec.simulation.timeline import Row, Window
from wfexec.simulation.unserved_weights import UnservedWeights
from wfsl.model.declarations import ResourceClaim, Task
from wfsl.model.weeks import DAY
from wfsl.problems import listing

# The work of the extra runs, for all candidates together, is counted in activations.
_SHARE_OF_WORK = 0.15
_WORK_OF_A_FIRST_LOOK = 40_000
_WORK_OF_A_SECOND_LOOK = 150_000
_MOST_CANDIDATES = 6
_LIKELY_SHARE = 0.25  # a resource is tried at once if it causes this much of the harm of the worst
_NEARLY_AS_BUSY = 0.9
_KNOCK_ON = 10  # how many times its own length a wait may cost, if the case occupies something else meanwhile
_NEGLIGIBLE = 0.002  # as a share of the cycle time
_SLIGHT_SHARE = 0.1  # of the harm at a task
_MOST_OF_THE_WAITING = 0.5
_BATCHES = 8
_FEWEST_BATCHES = 5


@dataclass(frozen=True, slots=True)
class _OneMore:
    """What one more of a resource does."""

    cycle_time: Difference
    unserved: Difference  # as a share of the cases
    benefit: GainEstimate  # both together, as a share of the cycle time


@dataclass(frozen=True, slots=True)
class _Batches:
    """Some windows of time in each of some replications."""

    tallies: Sequence[ReplicationTally]
    windows: list[Window]

    def totals(self, row: Row) -> Array:
        return np.concatenate([tally.timeline.totals(row, self.windows) for tally in self.tallies])

    def cycle_times(self) -> Array:
        return _ratios(self.totals(Row.CYCLE_TIME), self.totals(Row.FINISHED))

    def shares_unserved(self) -> Array:
        return _ratios(self.totals(Row.UNSERVED), self.totals(Row.ARRIVED))

    def waits_for(self, resource: str) -> Array:
        areas = [tally.resources[resource].queue.areas_in(self.windows, tally.end) for tally in self.tallies]
        return _ratios(np.concatenate(areas), self.totals(Row.ARRIVED))


class BottleneckSearch:
    """Looks for the bottleneck of one scenario."""

    def __init__(self, experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult) -> None:
        self._experiment = experiment
        self._tallies = tallies
        self._result = result
        self._paths = paths_by_resource(tallies, result)
        self._unserved = UnservedWeights(experiment, result, self._paths)
        harms = {name: sum(map(self._harm_at, paths)) for name, paths in self._paths.items()}
        ranked = sorted(filter(harms.get, harms), key=lambda name: (-harms[name], -self._utilisation(name)))
        self._harms = {name: harms[name] for name in ranked}

    def bottleneck(self) -> Rounds[Bottleneck | None]:
        if not self._harms:
            return None
        worst = next(iter(self._harms))
        likely = self._likely_candidates()
        others = [name for name, harm in self._harms.items() if name not in likely and harm > _NEGLIGIBLE]
        # Cases may wait for their batch to fill, and not for its resource.
        has_batches = any(task.batch for task in self._experiment.program.all_tasks)
        if (len(likely) + len(others) == 1 and not has_batches) or not self._result.cycle_time.mean.mean:
            return self._described(worst, {})
        work = max(_WORK_OF_A_FIRST_LOOK, _SHARE_OF_WORK * work_of(self._tallies)) / max(2, len(likely))
        tried = yield from self._try(likely, work)
        tried |= yield from self._try(self._untried_rivals(tried)[:_MOST_CANDIDATES], work)
        close = _too_close_to_call(tried)
        if len(close) > 1 and work < min(work_of(self._tallies), _WORK_OF_A_SECOND_LOOK / len(close) / 2):
            tried |= yield from self._try(close, _WORK_OF_A_SECOND_LOOK / len(close))
        tried = dict(sorted(tried.items(), key=lambda item: -item[1].benefit.mean))
        return self._described(next(iter(tried), worst), tried)

    def _untried_rivals(self, tried: dict[str, _OneMore]) -> list[str]:
        """Returns the resources that have not been tried, and that might help as much as the best that has."""
        # One more of a resource can hardly save more than all the waiting for it, unless that holds up others too.
        least = max((one.benefit.mean - one.benefit.margin for one in tried.values()), default=0.0)
        least /= _KNOCK_ON if self._experiment.program.has_blocking or self._has_keeping() else 1
        return [name for name, harm in self._harms.items() if name not in tried and harm > max(least, _NEGLIGIBLE)]

    def _has_keeping(self) -> bool:
        return any(claim.verb == "keeps" for task in self._experiment.program.all_tasks for claim in task.claims)

    def _harm_at(self, path: str) -> float:
        """Returns the waiting and the unserved cases at a task, as a share of all the time that cases are inside."""
        result = self._result
        task = result.tasks[path]
        cases = result.cases.measured + result.cases.measured_failed + result.cases.unfinished
        waiting = (task.queue.mean or 0) / (result.population.mean or 1)
        # The queue leaves out what the last cases wait after the length.
        inside = (result.cycle_time.mean.mean or 0) * result.cycle_time.count
        waiting = max(waiting, (task.wait.mean.mean or 0) * task.wait.count / inside if inside else 0)
        lost = self._unserved.lost[path]
        return waiting + (self._weight_of_unserved([path]) * lost / max(1, cases) if lost else 0)

    def _weight_of_unserved(self, paths: list[str]) -> float:
        """Returns the weight of a case that is lost at these tasks, in mean cycle times."""
        cycle_time = self._result.cycle_time.mean.mean
        return self._unserved.at(paths) / cycle_time if cycle_time else 1.0

    def _utilisation(self, name: str) -> float:
        resource = self._result.resources[name]
        if resource.utilisation.mean is None:
            return math.inf
        blocked, down = ((share and share.mean) or 0 for share in (resource.blocked, resource.down))
        return resource.utilisation.mean - blocked + down

    def _likely_candidates(self) -> list[str]:
        """Returns those with much waiting, and those as busy, whose queue may stand before something that is kept."""
        worst, most_harm = next(iter(self._harms.items()))
        busy = _NEARLY_AS_BUSY * min(1.0, self._utilisation(worst))
        likely = [
            name
            for name, harm in self._harms.items()
            if harm >= _LIKELY_SHARE * most_harm or (harm > _NEGLIGIBLE and self._utilisation(name) >= busy)
        ]
        return likely[:_MOST_CANDIDATES]

    def _try(self, names: list[str], work: float) -> Rounds[dict[str, _OneMore]]:
        """Simulates one more of each of these, for about this much work each."""
        trial, windows = self._trial(work)
        numbers = range(trial.replications)
        found = yield from together([replicated_if_possible(replace(trial, added={one: 1}), numbers) for one in names])
        compared = {
            name: self._compared(name, _Batches(own, windows)) for name, own in zip(names, found, strict=True) if own
        }
        return {name: one for name, one in compared.items() if one}

    def _compared(self, name: str, more: _Batches) -> _OneMore | None:
        """Works out what one more of a resource does to the whole run, from the batches that were tried with it."""
        base = _Batches(self._tallies[: len(more.tallies)], more.windows)
        if not (more.totals(Row.FINISHED).sum() and base.totals(Row.CYCLE_TIME).sum()):
            return None
        run = _Batches(self._tallies, self._trial(math.inf)[1])
        waits = Control(base.waits_for(name), run.waits_for(name))
        cycle_times = Control(base.cycle_times(), run.cycle_times())
        losses = Control(base.shares_unserved(), run.shares_unserved())

        def estimate(changes: Array, *controls: Control) -> GainEstimate:
            is_whole_run = len(base.tallies) == len(run.tallies) and base.windows == run.windows
            return GainEstimate(changes) if is_whole_run else GainEstimate.fitted(changes, controls)

        time = more.cycle_times() - cycle_times.in_trial
        unserved = more.shares_unserved() - losses.in_trial
        benefits = -time / cycle_times.in_run.mean() - self._weight_of_unserved(self._paths[name]) * unserved
        return _OneMore(
            estimate(time, waits, cycle_times).as_difference("duration"),
            estimate(unserved, losses).as_difference("share"),
            estimate(benefits, waits, cycle_times, losses),
        )

    def _trial(self, work: float) -> tuple[Experiment, list[Window]]:
        """Returns the first replications, or the start of the first, with the windows that serve as its batches."""
        experiment = self._experiment
        affordable = min(1.0, work / work_of(self._tallies)) * len(self._tallies)
        trial = replace(experiment, replications=max(1, round(affordable)))
        tallies = self._tallies[: trial.replications]
        begin = self._result.warmup
        end = horizon_of(experiment, tallies)
        if experiment.is_terminating or end <= begin:
            return trial, [(begin, 2 * max(tally.end for tally in tallies) + 1)]
        # A batch is made of a timeline's periods, and of whole days if there is a timetable.
        cycle = cycle_of(experiment)
        unit = max(DAY if cycle else 0, *(tally.timeline.period for tally in tallies))
        if affordable < 0.5:
            span = max(affordable * (end - begin), _FEWEST_BATCHES * unit, cycle or 0)
            begin = math.ceil(begin / unit) * unit if begin + unit + span < end else begin
            end = min(end, begin + round(span / unit) * unit)
            trial = replace(trial, length=end)
        return trial, cut((begin, end), math.ceil(_BATCHES / trial.replications), unit)

    def _described(self, name: str, tried: dict[str, _OneMore]) -> Bottleneck:
        paths = self._paths[name]
        best = tried.get(name)
        is_of_help = not best or best.benefit.mean > _NEGLIGIBLE
        candidates = [*_too_close_to_call(tried), *self._untried_rivals(tried)] if is_of_help else []
        rivals = [other for other in candidates if other != name]
        remark = self._remark_on_joint_needs(tried)
        return Bottleneck(
            name,
            max(paths, key=self._harm_at),
            sum(self._result.tasks[path].share_of_waiting for path in paths),
            gain=best.cycle_time if best else None,
            gains={other: one.cycle_time for other, one in tried.items()},
            unserved=best.unserved if best and best.unserved.mean else None,
            conclusion=f"{self._conclusion(name, tried, rivals)} {remark}".strip(),
            unserved_changes={other: one.unserved for other, one in tried.items() if one.unserved.mean},
            rivals=rivals,
            remark=remark,
        )

    def _remark_on_joint_needs(self, tried: dict[str, _OneMore]) -> str:
        """Points to a task with most of the waiting that needs several units at once, so that one more is no help."""
        path, task = max(self._result.tasks.items(), key=lambda item: item[1].share_of_waiting)
        names = [name for name, paths in self._paths.items() if path in paths]
        harm = self._harm_at(path)
        is_in_vain = all(name in tried and tried[name].benefit.mean < _SLIGHT_SHARE * harm for name in names)
        is_joint = any(
            len(groups := _needs_of(one)) > 1 or any((claim.count or 1) > 1 for group in groups for claim in group)
            for one in self._experiment.program.all_tasks
            if any(claim.resource in names for claim in one.claims)
        )
        if task.share_of_waiting < _MOST_OF_THE_WAITING or not (is_in_vain and is_joint):
            return ""
        return (
            f"But {task.share_of_waiting:.0%} of all waiting is for {listing(names)}. Several units are needed at once "
            "there, so one more does little; try a scenario that adds them together."
        )

    def _conclusion(self, name: str, tried: dict[str, _OneMore], rivals: list[str]) -> str:
        doubt = f" One more {listing(rivals, 'or')} may help as much." if rivals else ""
        if name not in tried:
            only = "most" if len(self._harms) > 1 else "only"
            return f"Cases are held up {only} by `{name}`. The gain of one more was not measured.{doubt}"
        best = tried[name]
        changes = f"the cycle time by {best.cycle_time.amount}"
        if best.unserved.mean:
            changes += f", and the share of cases that go unserved by {best.unserved.amount}"
        if best.benefit.mean <= _NEGLIGIBLE:
            return f"One more of any single resource hardly helps. One more `{name}` changes {changes}."
        return f"One more `{name}` {'seems to help' if rivals else 'helps'} most: it changes {changes}.{doubt}"


def paths_by_resource(tallies: Sequence[ReplicationTally], result: ScenarioResult) -> dict[str, list[str]]:
    """Returns the tasks that ask for each resource."""
    paths: dict[str, list[str]] = {}
    for path in result.tasks:
        for name in next(tally.tasks[path].resources for tally in tallies if path in tally.tasks):
            paths.setdefault(name, []).append(path)
    return paths


def _needs_of(task: Task) -> list[list[ResourceClaim]]:
    return [group for group in task.claim_groups if group[0].verb != "releases"]


def _ratios(parts: Array, wholes: Array) -> Array:
    """Returns a value for each batch, such that their mean is the ratio of the totals, however the batches differ."""
    figure = Figure.of_ratio("number", parts.tolist(), wholes.tolist())
    return np.array([(figure.mean or 0) if value is None else value for value in figure.values], np.float64)


def _too_close_to_call(tried: dict[str, _OneMore]) -> list[str]:
    """Returns the best, and those that are not clearly worse."""
    best = max((one.benefit for one in tried.values()), key=lambda benefit: benefit.mean, default=None)
    if not best or best.mean <= _NEGLIGIBLE:
        return []
    return [name for name, one in tried.items() if not best.is_clearly_above(one.benefit)]
