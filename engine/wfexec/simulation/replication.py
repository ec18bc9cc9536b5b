"""Runs a scenario once."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from wfexec.kernel import quantities
from wfexec.kernel.kernel import new_world
from wfexec.kernel.state import Ending, Ledger, Managers, Pool, World
from wfexec.kernel.virtual import Happening, VirtualTime
from wfexec.refusal import Refusal
from wfexec.simulation.arrivals import arrivals
from wfexec.simulation.calendars import changes, level_at, week_in
from wfexec.simulation.measures import Gauge
from wfexec.simulation.study import Study
from wfexec.simulation.tally import Tally
from wfsl import limits
from wfsl.model.program import Program
from wfsl.model.weeks import DAY, WEEK
from wfsl.reading.expressions import identifier
from wfsl.syntax.literals import spell_duration
from wfsl.syntax.tree import Node, Statement
from wfsl.values import Values

Progress = Callable[[float], None]  # hears what share of the work is done
_STEPS_AT_ONCE = 10_000
_STEPS_FOR_A_TALLY = 20  # taking stock costs something for each task, so a large model does it less often
_MOST_STEPS_IN_AN_INSTANT = 200_000  # besides so many for each task that is live
_STEPS_FOR_A_LIVE_TASK = 50
_MOST_STEPS_WITHOUT_AN_ENDING = 2_000_000


class Witness(Protocol):
    """Follows a replication in full."""

    def see(self, world: World, ledger: Ledger, ended: list[tuple[Ending, Values]]) -> bool:
        """Each ending comes with its measures. False once it has seen enough."""


class _CutShort(Exception):
    pass


class Replication:
    def __init__(
        self, study: Study, number: int, witness: Witness | None = None, takes_short_cuts: bool = True
    ) -> None:
        program, scenario, outside = study.program, study.scenario, study.outside(number)
        self._study, self._witness = study, witness
        self._week = week_in(program, scenario, outside, study.swept)
        self._gauges = [Gauge(program, study.workflow, measure) for measure in scenario.measures]
        self.world = world = new_world(study.plan, outside.world.seed, epoch=study.epoch)
        self._ledger = world.ledger = Ledger(frozenset(_named_in_calls(program, "started", "waited")))
        self._ledger.trace, self._ledger.endings = [] if witness else None, [] if witness or self._gauges else None
        world.stand_ins = outside.world.stand_ins
        for managers in scenario.managers:
            world.managers = Managers(
                outside.compiled(managers.takes, "managers", quantities.duration), managers.is_by_site
            )
        for name, steps in self._week.on_duty.items():
            capacity = int(level_at(steps, study.first_weekday * DAY))
            world.pools[name] = Pool(name, capacity, capacity, log=[0.0, capacity, capacity])
        self._arrived: list[float] = []
        self._tally = Tally(study.warmup, study.first_weekday, list(world.pools))
        if study.length is None and study.warmup:
            self._drop_warmup_that_holds_every_case(number)
        happenings = self._happenings(arrivals(study, outside, self._week.arrivals))
        counted = _named_in_calls(program, "runs") if takes_short_cuts else None
        self._time = VirtualTime(world, world.flows[study.workflow.name], happenings, counted)
        self._instant, self._ending, self._most_live = (0.0, 0, 0), (0, 0), 0

    @property
    def warmup(self) -> float:
        return self._tally.warmup

    def run(self, progress: Progress = lambda share: None) -> Tally:
        world, tally, length = self.world, self._tally, self._study.length
        self._progress = progress
        try:
            with _rare_collections():
                self._to_the_end(math.inf if length is None else length)
        except _CutShort as cause:
            tally.warnings |= dict.fromkeys(cause.args)
            length = None
        self._take_stock()
        if world.questions or (length is None and any(case.waiters or case.listeners for case in world.cases.values())):
            tally.warnings["some cases wait for a signal, or for the person whom a remedy asks, and none comes"] = None
        tally.cases["inside"] = len(world.cases)
        tally.close(world, world.now if length is None else length)
        tally.measures = {gauge.name: gauge.result() for gauge in self._gauges}
        return tally

    def _to_the_end(self, end: float) -> None:
        world, time = self.world, self._time
        while time.next[0] < math.inf:
            self._advance(end, stops_with_happenings=True)
        # Shifts go on until a whole week has brought no work.
        idle_since, serial = world.now, world.serial
        for change in self._changes(world.now):
            self._finish(min(end, math.nextafter(change[0], 0)))
            if serial != world.serial or len(world.timers) > world.dead_timers:
                idle_since, serial = change[0], world.serial
            if change[0] > end or (end == math.inf and (not world.cases or change[0] > idle_since + WEEK)):
                break
            time.expect(change)
            self._finish(change[0])
        if end == math.inf:
            time.expect_no_more()
        self._finish(end)

    def _finish(self, until: float) -> None:
        while self._advance(until):
            pass

    def _advance(self, until: float, stops_with_happenings: bool = False) -> bool:
        steps = max(_STEPS_AT_ONCE, _STEPS_FOR_A_TALLY * len(self._tally.tasks))
        has_more = self._time.advance(until, steps, stops_with_happenings)
        if has_more:
            if not self._take_stock():
                raise _CutShort
            self._require_headway()
            study, world = self._study, self.world
            cases = study.cases or (len(study.replay.times) if study.replay else math.inf)
            self._progress(world.now / study.length if study.length else (world.case_count - len(world.cases)) / cases)
        return has_more

    def _take_stock(self) -> bool:
        world, ledger, ended = self.world, self._ledger, []
        failures = (ending.fault for ending in ledger.failed if ending.fault and ending.fault.kind == "expression")
        if mistake := ledger.mistake or next(failures, None):
            raise Refusal(f"`{mistake.task}`: " * bool(mistake.task) + mistake.message)
        for ending in ledger.endings or ():
            counts = ending.case.began >= self._tally.warmup
            ended.append((ending, {gauge.name: gauge.read(ending, counts) for gauge in self._gauges}))
        if ledger.endings:
            ledger.endings.clear()
        wants_more = self._witness is None or self._witness.see(world, ledger, ended)
        self._tally.take(world, ledger, self._arrived)
        return wants_more

    def _require_headway(self) -> None:
        world, self._most_live = self.world, max(self._most_live, self.world.live_count)
        if len(world.cases) > limits.CASES_INSIDE:
            cause = f"more cases were inside at once than the limit of {limits.CASES_INSIDE:,}"
            raise _CutShort(f"a replication was stopped early, since {cause}")
        if self._instant[:2] != (world.now, world.case_count):
            self._instant = world.now, world.case_count, world.serial
        elif world.serial - self._instant[2] > _MOST_STEPS_IN_AN_INSTANT + _STEPS_FOR_A_LIVE_TASK * self._most_live:
            busiest = max(self._tally.tasks, key=lambda path: sum(map(len, self._tally.tasks[path].waits[-3:])))
            raise Refusal(
                f"`{busiest}` is in a loop that takes no time and does not end; give it `takes`, or a way out"
            )
        if self._ending[0] != (changed := 2 * world.case_count - len(world.cases)):
            self._ending = changed, world.serial
        elif self._study.length is None and world.serial - self._ending[1] > _MOST_STEPS_WITHOUT_AN_ENDING:
            raise _CutShort("a replication was stopped early, since its last cases go round without ending")

    def _happenings(self, coming: Iterator[tuple[float, Values]]) -> Iterator[Happening]:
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
            yield time, [(self.world.pools[name], capacity) for name, capacity in capacities.items()]

    def _drop_warmup_that_holds_every_case(self, number: int) -> None:
        study = self._study
        if not any(time >= study.warmup for time, _ in arrivals(study, study.outside(number), self._week.arrivals)):
            self._tally = Tally(0.0, study.first_weekday, list(self.world.pools))
            warmup = spell_duration(study.warmup)
            self._tally.warnings[f"every case arrives within the warm-up of {warmup}, so none was left out"] = None


def _named_in_calls(program: Program, *functions: str) -> set[str]:
    statements = [one for tree in program.trees.values() for one in tree.pieces() if isinstance(one, Statement)]
    calling = [one.node for one in statements if one.node and any(name in one.text.lower() for name in functions)]
    calls = [part for node in calling for _, part in node.walk() if isinstance(part, Node) and part.kind == "call"]
    return {identifier(call.nodes()[0].first) for call in calls if call.first.keyword in functions}


@contextmanager
def _rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
