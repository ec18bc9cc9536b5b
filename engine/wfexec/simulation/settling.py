"""Judges whether a scenario's figures are those of its long run.

Only like is compared with like: whole days or weeks of the timetable, or the same hours of each. If the run itself
leaves a doubt, a few pilot replications go on for longer, to see whether later times differ from the measured ones.
Each resource is looked at by itself too, since a large part of a system hides the filling of a small one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from wfexec.simulation.calendars import spans_of
from wfexec.simulation.cycles import cycle_of, horizon_of
from wfexec.simulation.drift import NOTABLE_DRIFT, Drift, Stretch, drifts_between, resource_drifts_between
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.figures import format_figure
from wfexec.simulation.outages import misrepresented_breakdown
from wfexec.simulation.results import ScenarioResult, Settling
from wfexec.simulation.rounds import Rounds, replicated_if_possible, work_of
from wfexec.simulation.slow_resources import Shortfalls, shortfalls_in
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.timeline import Window
from wfexec.simulation.timetable_coverage import WholeCycles, over_whole_cycles, uncovered_timetable
from wfsl.model.weeks import DAY, WEEK

_BUSY = 0.9  # above this utilisation, a queue changes so slowly that a run can look flat by chance
_NEAR_THE_LIMIT = 0.93  # a short run that begins empty may show no more than this at a load of 100%
_NEARLY_SATURATED = 0.97
_SATURATED = 0.985
_NEVER_IDLE = 0.999
_LONG_QUEUE = 5
_STEADY_GROWTH = 1.6  # from the second quarter to the second half; a straight line gives 2

# The work of the pilots is counted in activations.
_SHARE_OF_WORK = 0.1
_WORK_OF_A_FIRST_LOOK = 25_000
_WORK_OF_A_SECOND_LOOK = 150_000
_SHORTEST_PILOT = 3  # times the length of the run
_LONGEST_PILOT = 16
_CYCLE_TIMES_IN_A_PILOT = 8
_LONGEST_STAYS_IN_A_PILOT = 3
_FEWEST_PILOTS = 3
_USUAL_PILOTS = 8
_MOST_PILOTS = 60

_FIX_FOR_A_SHORT_RUN = (
    "lengthen the `length` and the `warmup`, or add `closes` if the work really starts afresh and ends"
)


@dataclass(frozen=True, slots=True)
class SettlingVerdict:
    """Whether a scenario has settled, with what else was seen on the way."""

    settling: Settling = field(default_factory=Settling)
    later: ScenarioResult | None = None  # the figures of later times, if the targets must hold for those too
    warning: str = ""  # of a scenario that has settled, but for its first day or week
    covers_timetable: bool = True  # if not, its figures may be too bad as well as too good
    whole_cycles: WholeCycles | None = None  # if the measured time ends within a day or a week of the timetable


@dataclass(frozen=True, slots=True)
class _Drifts:
    """What differs between earlier and later times."""

    overall: list[Drift] = field(default_factory=list)
    of_resources: list[Drift] = field(default_factory=list)


class SettlingCheck:
    """Judges one scenario, or one trial of a sweep."""

    def __init__(self, experiment: Experiment, tallies: Sequence[ReplicationTally], result: ScenarioResult) -> None:
        self._experiment = experiment
        self._tallies = tallies
        self._result = result
        self._cycle = cycle_of(experiment)
        self._horizon = horizon_of(experiment, tallies)
        self._measured = self._whole_cycles_of((result.warmup, self._horizon))

    def verdict(self, may_look_further: bool = True) -> Rounds[SettlingVerdict]:
        verdict = yield from self._verdict_on_levels(may_look_further)
        if verdict.settling.state == "overloaded":
            return verdict
        if explanation := uncovered_timetable(self._experiment, self._tallies, self._result):
            return SettlingVerdict(Settling("unsettled", explanation), covers_timetable=False)
        is_terminating = verdict.settling.state == "terminating"
        if explanation := misrepresented_breakdown(self._experiment, self._tallies, self._result, is_terminating):
            return SettlingVerdict(Settling("unsettled", explanation))
        if verdict.settling.state != "settled" or not may_look_further:
            return verdict
        whole_cycles = yield from over_whole_cycles(self._experiment, self._tallies, self._result)
        if whole_cycles and (explanation := whole_cycles.distortion):
            return SettlingVerdict(Settling("unsettled", explanation), whole_cycles=whole_cycles)
        return replace(verdict, whole_cycles=whole_cycles)

    def cannot_keep_up(self) -> Rounds[bool]:
        """Tells whether a trial's waits only show how long it ran, with no more work than that question needs.

        At a load of just 100%, a queue grows so unevenly that the run alone often looks settled, or merely short.
        """
        is_near_limit = _highest_utilisation(self._result) >= _NEAR_THE_LIMIT
        verdict = yield from self._verdict_on_levels(may_look_further=False)
        if is_near_limit and verdict.settling.state not in ("overloaded", "terminating"):
            further, _ = yield from self._look_further(_WORK_OF_A_SECOND_LOOK)
            verdict = further or verdict
        return verdict.settling.state == "overloaded"

    def _verdict_on_levels(self, may_look_further: bool) -> Rounds[SettlingVerdict]:
        if self._experiment.is_terminating or self._horizon <= self._result.warmup:
            return SettlingVerdict(Settling("terminating"))
        shortfalls = self._shortfalls(self._tallies, self._result)
        drifts = self._drifts_within_the_run(shortfalls)
        has_slow_part = bool(shortfalls) or self._longest_stay() > self._horizon / 2
        if drifts.overall and not has_slow_part and self._is_plainly_settled(drifts):
            return SettlingVerdict()
        # A run of two or three cycles cannot tell growth from a first cycle that began empty.
        is_long = not self._cycle or self._horizon >= 4 * self._cycle
        own = self._judged(drifts, self._result, self._tallies, self._horizon)
        can_tell = bool(drifts.overall) and (is_long or own.state == "settled")
        least_work = _FEWEST_PILOTS * _SHORTEST_PILOT * work_of(self._tallies) / len(self._tallies)
        is_costly = least_work > max(_WORK_OF_A_SECOND_LOOK, _SHARE_OF_WORK * work_of(self._tallies))
        needs_pilots = has_slow_part and own.state == "settled"
        # A busy resource and a noisy run can look like overload, which is not said of a trial without clear growth.
        may_look_further |= can_tell and own.state == "overloaded" and not any(one.is_clear for one in drifts.overall)
        if not may_look_further or (can_tell and is_costly and not needs_pilots):
            return SettlingVerdict(own if can_tell else Settling())
        if can_tell and own.state == "unsettled" and self._is_filling_as_expected(drifts, shortfalls):
            return SettlingVerdict(own)
        verdict, is_sure = yield from self._look_further(_WORK_OF_A_FIRST_LOOK)
        if (
            not is_sure
            and not (can_tell and is_costly)
            and _SHARE_OF_WORK * work_of(self._tallies) < _WORK_OF_A_SECOND_LOOK
        ):
            verdict, _ = yield from self._look_further(_WORK_OF_A_SECOND_LOOK)
        return verdict or SettlingVerdict(own)

    # ---- Within the run

    def _drifts_within_the_run(self, shortfalls: Shortfalls) -> _Drifts:
        """Compares the second quarter, and the measured time, with the second half. That takes two cycles."""
        if self._cycle and self._horizon < 2 * self._cycle:
            return _Drifts()
        second_quarter, second_half = self._second_quarter_and_half(self._horizon)
        windows = [second_quarter, self._measured] if self._measured[0] < second_half[0] else [second_quarter]
        earlier = [self._stretch(self._tallies, window) for window in windows]
        return _drifts_to(self._stretch(self._tallies, second_half), earlier, shortfalls)

    def _is_plainly_settled(self, drifts: _Drifts) -> bool:
        if self._experiment.scenario.goals and any(drift.is_beyond_chance for drift in drifts.overall):
            return False  # Even a small drift can carry a figure across its target.
        if any(drift.is_clear for drift in drifts.of_resources):
            return False
        return all(drift.is_flat for drift in drifts.overall) and _highest_utilisation(self._result) < _BUSY

    def _is_filling_as_expected(self, drifts: _Drifts, shortfalls: Shortfalls) -> bool:
        """Tells whether theory and the run agree that a resource with room to spare is filling, which spares pilots."""
        is_filling = any(drift.is_clear and drift.quantity == "in use" for drift in self._suspects(drifts, shortfalls))
        return is_filling and _highest_utilisation(self._result) < _BUSY

    # ---- Slow parts

    def _shortfalls(self, tallies: Sequence[ReplicationTally], result: ScenarioResult) -> Shortfalls:
        """Returns what theory expects the measured time to lack, given the loads and the stays in some run."""
        excused = self._first_cycle_to_excuse() or 0
        begin, end = self._measured
        return shortfalls_in((begin + excused, end + excused), self._experiment, tallies, result)

    def _suspects(self, drifts: _Drifts, shortfalls: Shortfalls) -> list[Drift]:
        """Returns the rises that theory expects, and that the simulation does not rule out."""
        # Cases that are present at the start may fill a resource, but its queue builds up as slowly as ever.
        starts_empty = not self._experiment.scenario.present
        return [
            drift
            for drift in drifts.of_resources
            if starts_empty or drift.quantity == "queue"
            if shortfalls.get((drift.resource, drift.quantity), 0) > NOTABLE_DRIFT and drift.may_be_a_rise
        ]

    def _longest_stay(self) -> float:
        """Returns how long the slowest case of a usual replication took. Until then, some part may lack its load."""
        return median(float(tally.cycle_time.points.max(initial=0)) for tally in self._tallies)

    # ---- Beyond the run

    def _look_further(self, least_work: int) -> Rounds[tuple[SettlingVerdict | None, bool]]:
        """Returns what pilot replications show, and whether that is beyond doubt."""
        pilot = self._pilot(max(least_work, _SHARE_OF_WORK * work_of(self._tallies)))
        pilots = yield from replicated_if_possible(pilot, range(pilot.replications))
        if not pilots or horizon_of(pilot, pilots) != pilot.length:
            return None, True
        later_result = ResultBuilder(pilot, pilots).result()
        later = Stretch.of(pilots, self._like_measured_in((pilot.warmup, later_result.length)), self._cycle)
        shortfalls = self._shortfalls(pilots, later_result)
        measured = _drifts_to(later, [self._stretch([*self._tallies, *pilots], self._measured)], shortfalls)
        drifts = measured
        if cycle := self._first_cycle_to_excuse():
            begin, end = self._measured
            drifts = _drifts_to(later, [self._stretch(pilots, (begin + cycle, end + cycle))], shortfalls)
        suspects = self._suspects(drifts, shortfalls)
        settling = self._judged(drifts, later_result, pilots, later_result.length, suspects)
        is_sure = _is_beyond_doubt(drifts, shortfalls, later_result)
        first_cycle = next((drift for drift in measured.overall if drift.is_clear and drift.change > 0), None)
        warning = self._first_cycle_warning(first_cycle) if first_cycle and settling.state == "settled" else ""
        is_comparable = not self._cycle or self._horizon - self._result.warmup >= self._cycle
        return SettlingVerdict(settling, later_result if warning or is_comparable else None, warning), is_sure

    def _pilot(self, work: float) -> Experiment:
        """Returns a longer experiment that takes about this much work. Its second half is measured."""
        horizon = self._horizon
        work_of_one = work_of(self._tallies) / len(self._tallies)
        factor = min(_LONGEST_PILOT, max(_SHORTEST_PILOT, work / _USUAL_PILOTS / work_of_one))
        cycle_time = min(self._result.cycle_time.mean.mean or 0, _LONGEST_PILOT * horizon)
        longest = min(_LONGEST_STAYS_IN_A_PILOT * self._longest_stay(), _LONGEST_PILOT * horizon)
        half = max(factor * horizon, _CYCLE_TIMES_IN_A_PILOT * cycle_time, longest) / 2
        if self._cycle:
            half = max(2, math.ceil(half / self._cycle)) * self._cycle
        count = min(_MOST_PILOTS, max(_FEWEST_PILOTS, int(work / (work_of_one * 2 * half / horizon))))
        fresh = self._experiment.on_fresh_seeds("settling")
        # It closes, so that an overloaded pilot need not go on for long while its last cases are followed.
        return replace(fresh, length=2 * half, warmup=half, cases=None, closes=True, replications=count)

    def _first_cycle_to_excuse(self) -> int | None:
        """Returns the cycle, if the first is measured and cases are short. It lacks only the night's leftovers."""
        cycle_time = self._result.cycle_time.mean.mean
        if not self._cycle or cycle_time is None or self._experiment.scenario.present:
            return None
        return self._cycle if self._measured[0] < self._cycle and cycle_time < self._cycle / 4 else None

    # ---- Windows of time

    def _stretch(self, tallies: Sequence[ReplicationTally], window: Window) -> Stretch:
        return Stretch.of(tallies, [window], self._cycle)

    def _whole_cycles_of(self, window: Window) -> Window:
        begin, end = window
        cycles = (end - begin) // self._cycle if self._cycle else 0
        return (begin, begin + cycles * self._cycle) if self._cycle and cycles else window

    def _second_quarter_and_half(self, horizon: float) -> tuple[Window, Window]:
        if not self._cycle:
            return (horizon / 4, horizon / 2), (horizon / 2, horizon)
        cycles, rest = divmod(horizon, self._cycle)
        quarter, half = (rest + cycles // parts * self._cycle for parts in (4, 2))
        return (quarter, half), (half, horizon)

    def _like_measured_in(self, window: Window) -> list[Window]:
        """Returns the parts of a window of whole cycles that have the same hours as the measured time."""
        begin, end = self._measured
        if not self._cycle or end - begin >= self._cycle:
            return [window]
        starts = range(round(window[0]), round(window[1]), self._cycle)
        shifted = [(start + begin % self._cycle, start + begin % self._cycle + end - begin) for start in starts]
        return [one for one in shifted if one[1] <= window[1]]

    # ---- Conclusions

    def _judged(
        self,
        drifts: _Drifts,
        result: ScenarioResult,
        tallies: Sequence[ReplicationTally],
        horizon: float,
        suspects: Sequence[Drift] = (),
    ) -> Settling:
        """Draws the conclusion from some drifts. The result and the tallies are of the longest run looked at."""
        # A system that starts empty can only fill, so a fall is chance, however clear it looks.
        may_fall = bool(self._experiment.scenario.present)
        candidates = (*drifts.overall, *drifts.of_resources)
        clear = next((drift for drift in candidates if drift.is_clear and (drift.change > 0 or may_fall)), None)
        longest = max(result.tasks, key=lambda path: result.tasks[path].queue.mean or 0, default=None)
        if longest and (result.tasks[longest].queue.mean or 0) >= 1 and drifts.overall:
            growth = drifts_between(*(self._stretch(tallies, one) for one in self._second_quarter_and_half(horizon)))
            if _is_overloaded(result, longest, drifts, growth) and not self._empties_while_closed(tallies):
                return Settling("overloaded", _overload_in_words(result, longest))
        if not clear and suspects:
            cause = f"`{suspects[0].resource}` fills too slowly, for its load and the time that it is held"
            return Settling("unsettled", f"the run is too short to settle: {cause}; {_FIX_FOR_A_SHORT_RUN}")
        if not clear:
            return Settling()
        if longest and self._result.cases.unfinished > self._result.cases.measured:
            fix = "look for cases that block one another, or for a batch that cannot fill"
            return Settling("overloaded", f"most cases get stuck for good, and pile up at `{longest}`; {fix}")
        return Settling("unsettled", f"the run is too short to settle: {_in_words(clear)}; {_FIX_FOR_A_SHORT_RUN}")

    def _empties_while_closed(self, tallies: Sequence[ReplicationTally]) -> bool:
        """Tells whether even the slowest cases are gone before the doors open again, so that no backlog can grow."""
        hours = [span for span, _ in spans_of(self._experiment.week().is_open)]
        if not hours or any(tally.cases["unfinished"] for tally in tallies):
            return False
        next_openings = [*(begin for begin, _ in hours[1:]), hours[0][0] + WEEK]
        closed = max(opening - closing for (_, closing), opening in zip(hours, next_openings, strict=True))
        return median(float(tally.cycle_time.points.max(initial=0)) for tally in tallies) < closed

    def _first_cycle_warning(self, drift: Drift) -> str:
        name, warmup = ("day", "1 d") if self._cycle == DAY else ("week", "7 d")
        cause = f"the first {name} has no work left over from the {name} before"
        verb = "make it" if self._result.warmup else "add"
        return f"{cause}: {_in_words(drift)}; to leave it out, {verb} `warmup {warmup}` and lengthen the `length`"


def _drifts_to(later: Stretch, earlier: list[Stretch], shortfalls: Shortfalls) -> _Drifts:
    slow = {name for name, _ in shortfalls}
    return _Drifts(
        [drift for stretch in earlier for drift in drifts_between(stretch, later)],
        [drift for stretch in earlier for drift in resource_drifts_between(stretch, later, slow)],
    )


def _is_beyond_doubt(drifts: _Drifts, shortfalls: Shortfalls, later_result: ScenarioResult) -> bool:
    """Tells whether more pilots would be unlikely to change what these drifts show."""
    if any(drift.is_clear for drift in drifts.overall):
        return True
    for drift in drifts.of_resources:
        if drift.may_be_a_rise if (drift.resource, drift.quantity) in shortfalls else drift.is_clear:
            return False
    if all(drift.is_flat for drift in drifts.overall):
        return True
    is_small = not any(drift.is_notable for drift in drifts.overall)
    return is_small and _highest_utilisation(later_result) < _NEARLY_SATURATED


def _is_overloaded(result: ScenarioResult, path: str, drifts: _Drifts, growth: list[Drift]) -> bool:
    """Tells whether the queue at a task has no level to settle at. `growth` is the drift within the longest run."""
    task = result.tasks[path]
    population, wait = growth
    if any(drift.is_clear and drift.change < 0 for drift in (*drifts.overall, population)):
        return False
    is_steady = population.is_clear and wait.after.mean >= _STEADY_GROWTH * wait.before.mean and wait.is_notable
    is_saturated = _highest_utilisation(result) >= _SATURATED
    if task.abandoned or task.turned_away:
        return False  # Those who leave bound the queue, however high the load.
    is_long = (task.queue.mean or 0) >= _LONG_QUEUE
    has_growing_queue = any(one.quantity == "queue" and one.is_clear and one.change > 0 for one in drifts.of_resources)
    is_moving = has_growing_queue or not all(drift.is_flat for drift in drifts.overall)
    return is_long and (is_steady or (is_saturated and is_moving))


def _highest_utilisation(result: ScenarioResult) -> float:
    """Of the resources that are waited for, returns the largest share of time in which one can take no more work."""
    shares = [
        1.0 if one.utilisation.mean is None else one.utilisation.mean + ((one.down and one.down.mean) or 0)
        for one in result.resources.values()
        if one.queue.mean and one.on_duty.mean is not None
    ]
    return max(shares, default=0.0)


def _overload_in_words(result: ScenarioResult, path: str) -> str:
    consequence = "so the waits depend on the length of the run"
    utilisation = _highest_utilisation(result)
    if _SATURATED <= utilisation < _NEVER_IDLE:
        cause = f"a resource is busy for {utilisation:.1%} of its time"
        return f"the queue at `{path}` grows without bound, or settles only in a far longer run: {cause}, {consequence}"
    return f"the queue at `{path}` grows without bound: work comes as fast as it can be done, or faster, {consequence}"


def _in_words(drift: Drift) -> str:
    if drift.quantity == "wait":
        before, after = (format_figure(level.mean, "duration") for level in (drift.before, drift.after))
        return f"cases wait {before} at first, and {after} later on"
    before, after = (format_figure(level.mean, "number") for level in (drift.before, drift.after))
    if drift.quantity == "in use":
        return f"{before} of `{drift.resource}` are in use at first, and {after} later on"
    if drift.quantity == "queue":
        return f"{before} wait for `{drift.resource}` at first, and {after} later on"
    return f"{before} cases are inside at first, and {after} later on"
