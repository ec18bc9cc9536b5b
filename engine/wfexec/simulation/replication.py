"""Runs one replication of a scenario."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from wfexec.errors import Refusal
from wfexec.kernel.compile.traits import OutsideInfluences
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.expressions import coercions
from wfexec.kernel.faults import Fault
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.recording.statistics import CaseEnding, SimulationLog
from wfexec.kernel.simulation_loop import SimulationLoop
from wfexec.kernel.specialisation import CALLS_BEFORE_SPECIALISING
from wfexec.kernel.state.attempts import TaskManagers
from wfexec.kernel.state.instances import Case
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.simulation.arrivals import ArrivalGenerator, too_many_cases
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.follow_up import FollowUp
from wfexec.simulation.measures import MeasureTally, Reading
from wfexec.simulation.models import ModelSettings, model_of
from wfexec.simulation.outside_world import OutsideWorld
from wfexec.simulation.routes import tasks_read_by
from wfexec.simulation.scenario_evaluator import blank_scope
from wfexec.simulation.shift_changes import resources_with_several_shifts
from wfexec.simulation.tally import ReplicationTally
from wfsl import limits
from wfsl.model.weeks import WEEK
from wfsl.syntax.literals import format_duration
from wfsl.values import Values

Progress = Callable[[float], None]  # is told what share of the work is done
_STEPS_AT_ONCE = 40_000
_STEPS_WHILE_FOLLOWING = 50
_STEPS_PER_TASK_BETWEEN_TALLIES = 20  # a tally costs time for each task, so a large model takes one less often
_MOST_STEPS_IN_AN_INSTANT = 200_000  # plus the following for each task that is live
_STEPS_FOR_A_LIVE_TASK = 50
_MOST_STEPS_WITHOUT_AN_ENDING = 2_000_000


class ReplicationObserver(Protocol):
    """Receives every event of a replication, to write a trace or CSV tables."""

    def see(self, kernel: KernelState, log: SimulationLog, ended: list[tuple[CaseEnding, Values]]) -> bool:
        """Takes the events since the last call, and the ended cases with their measures.

        Returns False to stop early.
        """


class _CutShort(Exception):
    """A replication stops early. The arguments are warnings that say why."""


class Replication:
    """Simulates a scenario once, with random numbers of its own."""

    def __init__(
        self,
        experiment: Experiment,
        number: int,
        observer: ReplicationObserver | None = None,
        specialises_after: int = CALLS_BEFORE_SPECIALISING,
        runs_ahead: bool = True,
    ) -> None:
        """Sets a replication up. Neither `specialises_after` nor `runs_ahead` changes its result.

        With an observer it never runs ahead, since a trace names each activation.
        """
        scenario = experiment.scenario
        evaluator = experiment.new_evaluator(number)
        interrupted = (*scenario.handovers, *(line.resource for line in scenario.breakdowns))
        outside = OutsideInfluences(
            has_managers=bool(scenario.managers),
            interrupted=frozenset(resource.name for resource in interrupted),
            sends_home=any(line.sends_home for line in scenario.openings),
            follows_overtime=bool(resources_with_several_shifts(scenario)),
        )
        notes_routes = any(tasks_read_by(experiment.program, experiment.workflow, one) for one in scenario.measures)
        settings = ModelSettings(bool(observer), runs_ahead and not observer, outside, notes_routes, specialises_after)
        model = model_of(experiment.program, settings)
        self._experiment = experiment
        self._observer = observer
        self._evaluator = evaluator
        self._reader = model.reader_of(experiment.workflow, scenario.measures)
        self._measures = [MeasureTally(measure) for measure in self._reader.measures]
        self._readings: list[list[Reading | None]] = []  # for the cases after the warm-up
        self._endings: list[tuple[CaseEnding, Values]] = []  # for the observer
        self._log = model.new_log()
        self._log.on_ending = self._note_ending if observer or scenario.measures else None
        self.kernel = kernel = new_kernel_state(
            model.compiled, evaluator.kernel.seed, epoch=experiment.epoch, recorder=self._log
        )
        kernel.stand_ins = evaluator.kernel.stand_ins
        kernel.params = evaluator.kernel.params
        kernel.table_reader = evaluator.kernel.table_reader
        kernel.runs_ahead = settings.runs_ahead
        kernel.blank_scope = blank_scope(kernel)
        for managers in scenario.managers:
            takes = evaluator.compile(managers.takes, "managers", coercions.duration)
            kernel.managers = TaskManagers(takes, managers.is_by_site)
        self._world = OutsideWorld(experiment, evaluator, kernel, model.quiet_resources)
        self._tally = ReplicationTally(experiment.warmup, experiment.first_weekday, list(kernel.pools))
        if experiment.length is None and experiment.warmup:
            self._drop_warmup_that_holds_every_case(number)
        self._loop = SimulationLoop(kernel, kernel.flows[experiment.workflow.name], self._world.events())
        self._follow_up: FollowUp | None = None
        self._instant = (0.0, 0, 0)  # the time and the count of cases, and the serial when these last changed
        self._last_turnover = (0, 0)  # the count of arrivals and endings, and the serial when it last changed
        self._most_live = 0

    @property
    def warmup(self) -> float:
        return self._tally.warmup

    def run(self, progress: Progress = lambda share: None, follows_cases: bool = True) -> ReplicationTally:
        """Simulates the stated length. With `follows_cases`, it then goes on until those still inside have ended."""
        kernel = self.kernel
        tally = self._tally
        length = self._experiment.length
        self._progress = progress
        with _rare_collections():
            is_whole = self._try_to_reach(math.inf if length is None else length)
            tally.end_measured_time(kernel, length if is_whole and length is not None else kernel.now)
            self._log.end_measured_time(kernel)
            if is_whole and follows_cases and length is not None and kernel.cases:
                self._follow_up = FollowUp(kernel)
                self._try_to_reach(math.inf)
        unfinished = [case for case in kernel.cases.values() if case.number < self._log.followed_cases]
        tally.cases["unfinished"] = sum(case.began >= tally.warmup for case in unfinished)
        if kernel.questions or any(case.waiters or case.listeners for case in unfinished):
            tally.warnings["some cases wait for a signal, or for the person whom a remedy asks, and none comes"] = None
        tally.has_chance = any(_has_drawn(one, self._experiment.compiled) for one in (kernel, self._evaluator.kernel))
        tally.close()
        tally.measures = {measure.name: measure.result() for measure in self._measures}
        return tally

    def _try_to_reach(self, end: float) -> bool:
        """Simulates up to this time, and tells whether it got there without being cut short."""
        try:
            self._go_on_until(end)
            is_reached = True
        except _CutShort as cause:
            self._tally.warnings |= dict.fromkeys(cause.args)
            is_reached = False
        self._update_tally()
        return is_reached

    def _go_on_until(self, end: float) -> None:
        kernel = self.kernel
        loop = self._loop
        world = self._world
        while loop.next[0] <= end and loop.next[0] < math.inf:
            self._advance(end, stops_with_events=True)
        # After the last arrival, shifts and breakdowns go on until a whole week has brought no work.
        idle_since = kernel.now
        activity = self._activity()
        while loop.next[0] == math.inf and (time := world.next_change[0]) < math.inf:
            self._finish(min(end, math.nextafter(time, 0)))
            self._require_turnover()
            if activity != self._activity() or len(kernel.timers) > kernel.dead_timers or world.awaits_repair():
                idle_since = time
                activity = self._activity()
            if time > end or (end == math.inf and (not kernel.cases or time > idle_since + WEEK)):
                break
            loop.expect(world.take_change())
            self._finish(time)
        if end == math.inf:
            loop.expect_no_more()
        self._finish(end)

    def _activity(self) -> int:
        """Returns a number that changes when cases get on. A monitor's own tasks would also change the serial."""
        return len(self.kernel.cases) if self.kernel.monitor_states else self.kernel.serial

    def _finish(self, until: float) -> None:
        while self._advance(until):
            pass

    def _advance(self, until: float, stops_with_events: bool = False) -> bool:
        steps = max(_STEPS_AT_ONCE, _STEPS_PER_TASK_BETWEEN_TALLIES * len(self._tally.tasks))
        if self._follow_up:
            has_more = self._follow(self._follow_up, until, steps, stops_with_events)
        else:
            has_more = self._loop.advance(until, steps, stops_with_events)
        if has_more:
            if not self._update_tally():
                raise _CutShort
            self._require_progress()
            self._progress(self._share_done())
        return has_more

    def _follow(self, follow_up: FollowUp, until: float, steps: int, stops_with_events: bool) -> bool:
        """Advances a few steps at a time, so as to stop soon after the last measured case has ended."""
        for _ in range(steps // _STEPS_WHILE_FOLLOWING):
            if follow_up.is_over():
                raise _CutShort
            if not self._loop.advance(until, _STEPS_WHILE_FOLLOWING, stops_with_events):
                return False
            if stops_with_events and self._loop.next[0] == math.inf:
                break
        return True

    def _share_done(self) -> float:
        experiment = self._experiment
        kernel = self.kernel
        if experiment.length:
            return min(1.0, kernel.now / experiment.length)
        cases = experiment.cases or (len(experiment.replay.times) if experiment.replay else math.inf)
        return min(1.0, (kernel.case_count - len(kernel.cases)) / cases)

    def _note_ending(self, case: Case, outputs: Values, fault: Fault | None) -> None:
        """Reads the measures of a case that has ended. They count only if it arrived within the measured time."""
        if self._follow_up and case.number >= self._log.followed_cases:
            return
        readings = self._reader.step.run(self._reader.measures, self.kernel, case, outputs, fault)
        if case.began >= self._tally.warmup:
            self._readings.append(readings)
        if self._observer:
            shown = {one.name: one.shown(reading) for one, reading in zip(self._measures, readings, strict=True)}
            self._endings.append((CaseEnding(case, self.kernel.now, outputs, fault), shown))

    def _update_tally(self) -> bool:
        """Empties the log into the tally, and tells whether the observer wants more. Refuses a model that is wrong."""
        kernel = self.kernel
        log = self._log
        failures = (ending.fault for ending in log.failed if ending.fault and ending.fault.kind == "expression")
        if error := log.model_error or next(failures, None):
            raise Refusal(f"`{error.task}`: {error.message}" if error.task else error.message)
        for measure, readings in zip(self._measures, zip(*self._readings, strict=True), strict=False):
            measure.add(readings)
        wants_more = self._observer is None or self._observer.see(kernel, log, self._endings)
        self._readings = []
        self._endings = []
        take = self._tally.take_followed if self._follow_up else self._tally.take
        take(kernel, log, self._world.arrived)
        kernel.effects.clear()
        return wants_more

    def _require_progress(self) -> None:
        """Stops a replication that piles cases up, or that is caught in a loop."""
        kernel = self.kernel
        self._most_live = max(self._most_live, self.kernel.live_count)
        if kernel.case_count > limits.CASES and not self._follow_up:
            raise too_many_cases()
        if len(kernel.cases) > limits.CASES_INSIDE:
            cause = f"more cases were inside at once than the limit of {limits.CASES_INSIDE:,}"
            raise _CutShort(f"a replication was stopped early, since {cause}")
        if self._instant[:2] != (kernel.now, kernel.case_count):
            self._instant = kernel.now, kernel.case_count, kernel.serial
        elif kernel.serial - self._instant[2] > _MOST_STEPS_IN_AN_INSTANT + _STEPS_FOR_A_LIVE_TASK * self._most_live:
            busiest = max(self._tally.tasks, key=lambda path: sum(map(len, self._tally.tasks[path].waits[-3:])))
            raise Refusal(
                f"`{busiest}` is in a loop that takes no time and does not end; give it `takes`, or a way out"
            )
        self._require_turnover()

    def _require_turnover(self) -> None:
        kernel = self.kernel
        if self._last_turnover[0] != (changed := 2 * kernel.case_count - len(kernel.cases)):
            self._last_turnover = changed, kernel.serial
        elif self._experiment.length is None and kernel.serial - self._last_turnover[1] > _MOST_STEPS_WITHOUT_AN_ENDING:
            raise _CutShort("a replication was stopped early, since its last cases are in a loop that does not end")

    def _drop_warmup_that_holds_every_case(self, number: int) -> None:
        experiment = self._experiment
        generator = ArrivalGenerator(experiment, experiment.new_evaluator(number), self._world.week.is_open)
        if not any(time >= experiment.warmup for time, _ in generator.arrivals()):
            self._tally = ReplicationTally(0.0, experiment.first_weekday, list(self.kernel.pools))
            warmup = format_duration(experiment.warmup)
            self._tally.warnings[f"every case arrives within the warm-up of {warmup}, so none was left out"] = None


def _has_drawn(kernel: KernelState, compiled: CompiledProgram) -> bool:
    """Tells whether any random number was drawn. A stream may be made and never used, as for a `demand` of 100%."""
    untouched = new_kernel_state(compiled, kernel.seed)
    streams = kernel.random_streams.items()
    return any(stream.getstate() != untouched.random_stream(name).getstate() for name, stream in streams)


@contextmanager
def _rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
