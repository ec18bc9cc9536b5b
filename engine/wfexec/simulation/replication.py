"""Runs a scenario once."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from wfexec.kernel.expressions import coercions
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.messages import Fault
from wfexec.kernel.recording.statistics import CaseEnding, PoolLog, SimulationLog
from wfexec.kernel.simulation_loop import OutsideEvent, SimulationLoop
from wfexec.kernel.specialisation import CALLS_BEFORE_SPECIALISING
from wfexec.kernel.state.attempts import TaskManagers
from wfexec.kernel.state.instances import Case
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Pool
from wfexec.refusal import Refusal
from wfexec.simulation.arrivals import arrivals
from wfexec.simulation.calendars import changes, level_at, week_in
from wfexec.simulation.evaluating import blank_scope
from wfexec.simulation.measures import MeasureTally, Reading
from wfexec.simulation.models import ModelSettings, model_of
from wfexec.simulation.study import Study
from wfexec.simulation.tally import Tally
from wfsl import limits
from wfsl.model.weeks import DAY, WEEK
from wfsl.syntax.literals import spell_duration
from wfsl.values import Values

Progress = Callable[[float], None]  # hears what share of the work is done
_STEPS_AT_ONCE = 40_000
_STEPS_FOR_A_TALLY = 20  # taking stock costs something for each task, so a large model does it less often
_MOST_STEPS_IN_AN_INSTANT = 200_000  # besides so many for each task that is live
_STEPS_FOR_A_LIVE_TASK = 50
_MOST_STEPS_WITHOUT_AN_ENDING = 2_000_000


class Witness(Protocol):
    """Follows a replication in full."""

    def see(self, kernel: KernelState, log: SimulationLog, ended: list[tuple[CaseEnding, Values]]) -> bool:
        """Each ending comes with its measures. False once it has seen enough."""


class _CutShort(Exception):
    pass


class Replication:
    def __init__(
        self,
        study: Study,
        number: int,
        witness: Witness | None = None,
        specialises_after: int = CALLS_BEFORE_SPECIALISING,
        runs_ahead: bool = True,
    ) -> None:
        """Neither of the last two changes the result. A trace names activations, so it never runs ahead."""
        program, scenario, outside = study.program, study.scenario, study.outside(number)
        settings = ModelSettings(bool(witness), runs_ahead and not witness, bool(scenario.managers), specialises_after)
        model = model_of(program, settings)
        self._study = study
        self._witness = witness
        self._week = week_in(program, scenario, outside, study.swept)
        self._reader = model.reader_of(study.workflow, scenario.measures)
        self._measures = [MeasureTally(measure) for measure in self._reader.measures]
        self._readings: list[list[Reading | None]] = []  # of the cases that count
        self._endings: list[tuple[CaseEnding, Values]] = []  # for the witness
        self._log = model.new_log()
        self._log.on_ending = self._note_ending if witness or scenario.measures else None
        self.kernel = kernel = new_kernel_state(model.plan, outside.kernel.seed, epoch=study.epoch, recorder=self._log)
        kernel.stand_ins = outside.kernel.stand_ins
        kernel.runs_ahead = settings.runs_ahead
        kernel.blank_scope = blank_scope(kernel)
        for managers in scenario.managers:
            takes = outside.compiled(managers.takes, "managers", coercions.duration)
            kernel.managers = TaskManagers(takes, managers.is_by_site)
        for name, steps in self._week.on_duty.items():
            capacity = int(level_at(steps, study.first_weekday * DAY))
            log = PoolLog(capacities=[0.0, capacity])
            kernel.pools[name] = Pool(name, capacity, capacity, log=log, is_quiet=name in model.quiet_resources)
        self._arrived: list[float] = []
        self._tally = Tally(study.warmup, study.first_weekday, list(kernel.pools))
        if study.length is None and study.warmup:
            self._drop_warmup_that_holds_every_case(number)
        events = self._outside_events(arrivals(study, outside, self._week.arrivals))
        self._time = SimulationLoop(kernel, kernel.flows[study.workflow.name], events)
        self._instant, self._ending, self._most_live = (0.0, 0, 0), (0, 0), 0

    @property
    def warmup(self) -> float:
        return self._tally.warmup

    def run(self, progress: Progress = lambda share: None) -> Tally:
        kernel, tally, length = self.kernel, self._tally, self._study.length
        self._progress = progress
        try:
            with _rare_collections():
                self._to_the_end(math.inf if length is None else length)
        except _CutShort as cause:
            tally.warnings |= dict.fromkeys(cause.args)
            length = None
        self._take_stock()
        if kernel.questions or (
            length is None and any(case.waiters or case.listeners for case in kernel.cases.values())
        ):
            tally.warnings["some cases wait for a signal, or for the person whom a remedy asks, and none comes"] = None
        tally.cases["inside"] = len(kernel.cases)
        tally.close(kernel, kernel.now if length is None else length)
        tally.measures = {measure.name: measure.result() for measure in self._measures}
        return tally

    def _to_the_end(self, end: float) -> None:
        kernel, time = self.kernel, self._time
        while time.next[0] < math.inf:
            self._advance(end, stops_with_events=True)
        # Shifts go on until a whole week has brought no work.
        idle_since, serial = kernel.now, kernel.serial
        for change in self._changes(kernel.now):
            self._finish(min(end, math.nextafter(change[0], 0)))
            if serial != kernel.serial or len(kernel.timers) > kernel.dead_timers:
                idle_since, serial = change[0], kernel.serial
            if change[0] > end or (end == math.inf and (not kernel.cases or change[0] > idle_since + WEEK)):
                break
            time.expect(change)
            self._finish(change[0])
        if end == math.inf:
            time.expect_no_more()
        self._finish(end)

    def _finish(self, until: float) -> None:
        while self._advance(until):
            pass

    def _advance(self, until: float, stops_with_events: bool = False) -> bool:
        steps = max(_STEPS_AT_ONCE, _STEPS_FOR_A_TALLY * len(self._tally.tasks))
        has_more = self._time.advance(until, steps, stops_with_events)
        if has_more:
            if not self._take_stock():
                raise _CutShort
            self._require_headway()
            study, kernel = self._study, self.kernel
            cases = study.cases or (len(study.replay.times) if study.replay else math.inf)
            self._progress(
                kernel.now / study.length if study.length else (kernel.case_count - len(kernel.cases)) / cases
            )
        return has_more

    def _note_ending(self, case: Case, outputs: Values, fault: Fault | None) -> None:
        """A case of the warm-up does not count."""
        readings = self._reader.step.run(self._reader.measures, self.kernel, case, outputs, fault)
        if case.began >= self._tally.warmup:
            self._readings.append(readings)
        if self._witness:
            shown = {one.name: one.shown(reading) for one, reading in zip(self._measures, readings, strict=True)}
            self._endings.append((CaseEnding(case, self.kernel.now, outputs, fault), shown))

    def _take_stock(self) -> bool:
        kernel, log = self.kernel, self._log
        failures = (ending.fault for ending in log.failed if ending.fault and ending.fault.kind == "expression")
        if mistake := log.mistake or next(failures, None):
            raise Refusal(f"`{mistake.task}`: {mistake.message}" if mistake.task else mistake.message)
        for measure, readings in zip(self._measures, zip(*self._readings, strict=True), strict=False):
            measure.add(readings)
        wants_more = self._witness is None or self._witness.see(kernel, log, self._endings)
        self._readings = []
        self._endings = []
        self._tally.take(kernel, log, self._arrived)
        kernel.effects.clear()
        return wants_more

    def _require_headway(self) -> None:
        kernel, self._most_live = self.kernel, max(self._most_live, self.kernel.live_count)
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
        if self._ending[0] != (changed := 2 * kernel.case_count - len(kernel.cases)):
            self._ending = changed, kernel.serial
        elif self._study.length is None and kernel.serial - self._ending[1] > _MOST_STEPS_WITHOUT_AN_ENDING:
            raise _CutShort("a replication was stopped early, since its last cases go round without ending")

    def _outside_events(self, coming: Iterator[tuple[float, Values]]) -> Iterator[OutsideEvent]:
        """Until the last arrival."""
        shifts, note = self._changes(0.0), self._arrived.append
        change = next(shifts, (math.inf, []))
        for arrival in coming:
            while change[0] <= arrival[0]:
                yield change
                change = next(shifts)
            yield arrival
            note(arrival[0])

    def _changes(self, after: float) -> Iterator[tuple[float, list[tuple[Pool, int]]]]:
        for time, capacities in changes(self._week.on_duty, self._study.first_weekday, after):
            yield time, [(self.kernel.pools[name], capacity) for name, capacity in capacities.items()]

    def _drop_warmup_that_holds_every_case(self, number: int) -> None:
        study = self._study
        if not any(time >= study.warmup for time, _ in arrivals(study, study.outside(number), self._week.arrivals)):
            self._tally = Tally(0.0, study.first_weekday, list(self.kernel.pools))
            warmup = spell_duration(study.warmup)
            self._tally.warnings[f"every case arrives within the warm-up of {warmup}, so none was left out"] = None


@contextmanager
def _rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
