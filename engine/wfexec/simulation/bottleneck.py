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
from wfexec.simulation.results import Bottleneck, ScenarioResult
from wfexec.simulation.rounds import Rounds, replicated_if_possible, together, work_of
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.time_weighted import Array
from wfexec.simulation.timeline import Row, Window
from wfexec.simulation.unserved_weights import UnservedWeights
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
_BATCHES = 8
_FEWEST_BATCHES = 5


@dataclass(frozen=True, slots=True)
class _OneMore:
    """What one more of a resource does."""

    cycle_time: Difference
    unserved: Difference  # as a share of the cases
    benefits: Array  # of each batch: both together, as a share of the cycle time

    @property
    def benefit(self) -> float:
        return float(self.benefits.mean())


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
        # One more of a resource can hardly save more than all the waiting for it, unless that holds up others too.
        best = max((one.benefit for one in tried.values()), default=0.0)
        best /= _KNOCK_ON if self._experiment.program.has_blocking or self._has_keeping() else 1
        tried |= yield from self._try([name for name in others if self._harms[name] > best][:_MOST_CANDIDATES], work)
        close = _too_close_to_call(tried)
        if len(close) > 1 and work < min(work_of(self._tallies), _WORK_OF_A_SECOND_LOOK / len(close) / 2):
            tried |= yield from self._try(close, _WORK_OF_A_SECOND_LOOK / len(close))
        tried = dict(sorted(tried.items(), key=lambda item: -item[1].benefit))
        return self._described(next(iter(tried), worst), tried)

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
        base = _sums(self._tallies[: trial.replications], windows)
        compared = {
            name: _compared(_sums(own, windows), base, self._weight_of_unserved(self._paths[name]))
            for name, own in zip(names, found, strict=True)
            if own
        }
        return {name: one for name, one in compared.items() if one}

    def _trial(self, work: float) -> tuple[Experiment, list[Window]]:
        """Returns the first replications, or the start of the first, with the windows that serve as its batches."""
        experiment = self._experiment
        affordable = work / work_of(self._tallies) * len(self._tallies)
        trial = replace(experiment, replications=min(len(self._tallies), max(1, round(affordable))))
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
        return Bottleneck(
            name,
            max(paths, key=self._harm_at),
            sum(self._result.tasks[path].share_of_waiting for path in paths),
            gain=best.cycle_time if best else None,
            gains={other: one.cycle_time for other, one in tried.items()},
            unserved=best.unserved if best and best.unserved.mean else None,
            conclusion=self._conclusion(name, tried),
            unserved_changes={other: one.unserved for other, one in tried.items() if one.unserved.mean},
        )

    def _conclusion(self, name: str, tried: dict[str, _OneMore]) -> str:
        if name not in tried:
            only = "most" if len(self._harms) > 1 else "only"
            return f"Cases are held up {only} by `{name}`. The gain of one more was not measured."
        best = tried[name]
        changes = f"the cycle time by {best.cycle_time.amount}"
        if best.unserved.mean:
            changes += f", and the share of cases that go unserved by {best.unserved.amount}"
        if best.benefit <= _NEGLIGIBLE:
            return f"One more of any single resource hardly helps. One more `{name}` changes {changes}."
        rivals = [other for other in _too_close_to_call(tried) if other != name]
        doubt = f" One more {listing(rivals, 'or')} may help as much." if rivals else ""
        return f"One more `{name}` helps most: it changes {changes}.{doubt}"


def paths_by_resource(tallies: Sequence[ReplicationTally], result: ScenarioResult) -> dict[str, list[str]]:
    """Returns the tasks that ask for each resource."""
    paths: dict[str, list[str]] = {}
    for path in result.tasks:
        for name in next(tally.tasks[path].resources for tally in tallies if path in tally.tasks):
            paths.setdefault(name, []).append(path)
    return paths


def _sums(tallies: Sequence[ReplicationTally], windows: list[Window]) -> dict[Row, Array]:
    rows = Row.FINISHED, Row.CYCLE_TIME, Row.UNSERVED, Row.ARRIVED
    return {row: np.concatenate([tally.timeline.totals(row, windows) for tally in tallies]) for row in rows}


def _compared(more: dict[Row, Array], base: dict[Row, Array], weight_of_unserved: float) -> _OneMore | None:
    if not (more[Row.FINISHED].sum() and base[Row.CYCLE_TIME].sum()):
        return None
    cycle_times = _ratios(base, Row.CYCLE_TIME, Row.FINISHED)
    time = _ratios(more, Row.CYCLE_TIME, Row.FINISHED) - cycle_times
    unserved = _ratios(more, Row.UNSERVED, Row.ARRIVED) - _ratios(base, Row.UNSERVED, Row.ARRIVED)
    benefits = -time / cycle_times.mean() - weight_of_unserved * unserved
    return _OneMore(Difference.of("duration", time.tolist()), Difference.of("share", unserved.tolist()), benefits)


def _ratios(sums: dict[Row, Array], part: Row, whole: Row) -> Array:
    """Returns a value for each batch, such that their mean is the ratio of the totals, however the batches differ."""
    figure = Figure.of_ratio("number", sums[part].tolist(), sums[whole].tolist())
    return np.array([figure.mean if value is None else value for value in figure.values], np.float64)


def _too_close_to_call(tried: dict[str, _OneMore]) -> list[str]:
    """Returns the best, and those that fall short of it by less than two standard errors."""
    best = max(tried.values(), key=lambda one: one.benefit, default=None)
    if not best or best.benefit <= _NEGLIGIBLE:
        return []

    def is_close(one: _OneMore) -> bool:
        if len(one.benefits) != len(best.benefits):
            return False
        gaps = best.benefits - one.benefits
        return bool(gaps.mean() <= 2 * gaps.std() / math.sqrt(max(1, len(gaps) - 1)))

    return [name for name, one in tried.items() if is_close(one)]
