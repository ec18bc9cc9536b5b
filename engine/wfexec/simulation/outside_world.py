"""Makes all that happens to a replication from outside: arrivals, shifts, opening hours and breakdowns."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from heapq import merge
from itertools import chain, groupby
from operator import itemgetter

from wfexec.errors import Refusal
from wfexec.kernel.core import instances, resources
from wfexec.kernel.expressions import coercions
from wfexec.kernel.features import breakdowns, interruptions, kept_resources, queue_rules
from wfexec.kernel.features.overtime import Overtime
from wfexec.kernel.recording.statistics import PoolLog
from wfexec.kernel.simulation_loop import OutsideEvent
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.queue_rules import BrokenUnit
from wfexec.kernel.state.resources import Pool
from wfexec.simulation.arrivals import Arrival, ArrivalGenerator
from wfexec.simulation.calendars import changes_in, level_at, week_in
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.outages import Outages, outages_of
from wfexec.simulation.resources_kept_at_start import KeptClaim, kept_before
from wfexec.simulation.scenario_evaluator import ScenarioEvaluator
from wfexec.simulation.shift_changes import ShiftChange, resources_with_several_shifts, shift_changes
from wfsl import limits
from wfsl.model.weeks import DAY
from wfsl.values import Values

Change = tuple[float, list[Callable[[], None]]]  # a time, and what then happens
_NO_CHANGE: Change = (math.inf, [])
_DOOR = ""  # stands for the opening hours among the names of the resources


class OutsideWorld:
    """The surroundings of one replication. Creating it gives the kernel its shared resources."""

    def __init__(
        self, experiment: Experiment, evaluator: ScenarioEvaluator, kernel: KernelState, quiet: set[str]
    ) -> None:
        self._experiment = experiment
        self._scenario = scenario = experiment.scenario
        self._evaluator = evaluator
        self._kernel = kernel
        self.week = week = week_in(experiment.program, scenario, evaluator, experiment.swept, experiment.added)
        self._on_duty = {
            name: int(level_at(steps, experiment.first_weekday * DAY)) for name, steps in week.on_duty.items()
        }
        self._on_duty_at_closing: dict[str, int] = {}  # they stay on for the work that is left
        for name, capacity in self._on_duty.items():
            written = experiment.program.resources[name].queue_limit
            limit = evaluator.value(written, f"queue/{name}", coercions.capacity) if written else None
            log = PoolLog(capacities=[0.0, capacity])
            kernel.pools[name] = Pool(name, capacity, capacity, queue_limit=limit, log=log, is_quiet=name in quiet)
        self._overtime = {
            name: Overtime(kernel, kernel.pools[name]) for name in resources_with_several_shifts(scenario)
        }
        self._changes = merge(self._timetable(), *self._breakdowns(), key=itemgetter(0))
        self.next_change = next(self._changes, _NO_CHANGE)
        self.arrived: list[float] = []  # the times, until the tally takes them

    def events(self) -> Iterator[OutsideEvent]:
        """Merges the arrivals with all other changes, up to the last arrival."""
        generator = ArrivalGenerator(self._experiment, self._evaluator, self.week.is_open)
        under_way, waiting_to_begin = self._present_cases(generator)
        if under_way:
            yield 0.0, under_way
        note = self.arrived.append
        length = self._experiment.length
        for arrival in chain(waiting_to_begin, generator.arrivals()):
            time = arrival[0]
            if time == length:  # The measured time includes what ends at its last instant, but not who arrives then.
                time = math.nextafter(time, math.inf)
                arrival = time, arrival[1]
            while self.next_change[0] <= time:
                yield self.take_change()
            yield arrival
            note(time)

    def take_change(self) -> Change:
        change = self.next_change
        self.next_change = next(self._changes, _NO_CHANGE)
        return change

    def awaits_repair(self) -> bool:
        """Tells whether some work is paused by a breakdown, or lacks only units that are broken."""
        if any(pool.broken_at_work for pool in self._kernel.pools.values()):
            return True
        queues = (queue for pool in self._kernel.pools.values() if pool.down for queue in pool.queues)
        return any(all(pool.free + pool.down >= amount for pool, amount in queue.demands) for queue in queues)

    def _present_cases(self, generator: ArrivalGenerator) -> tuple[list[Callable[[], None]], list[Arrival]]:
        """Returns the calls that begin the cases which are at some task already, and the arrivals of the others."""
        experiment = self._experiment
        under_way: list[Callable[[], None]] = []
        waiting_to_begin: list[Arrival] = []
        for number, line in enumerate(self._scenario.present):
            count = self._evaluator.value(line.count, f"present {number}", coercions.capacity)
            if count > limits.CASES_INSIDE:
                raise Refusal(f"more cases would be present than the limit of {limits.CASES_INSIDE:,}")
            draw_inputs = generator.inputs_of(line.arguments, f"present {number}")
            kept = kept_before(experiment.program, experiment.workflow, line.task.name) if line.task else []
            for _ in range(count):
                if line.task:
                    under_way.append(partial(self._begin_case_at, line.task.name, draw_inputs(), kept))
                    self.arrived.append(0.0)
                else:
                    waiting_to_begin.append((0.0, draw_inputs()))
        return under_way, waiting_to_begin

    def _begin_case_at(self, task: str, inputs: Values, kept: list[KeptClaim]) -> None:
        """Begins a case at a task, with the resources that it would have kept on its way there."""
        kernel = self._kernel
        flow = kernel.flows[self._experiment.workflow.name]
        instance = instances.begin_case_at(kernel, flow, inputs, flow.tasks[task])
        pools = kernel.pools | instance.pools
        for options in kept:
            free = [(pools[name], units) for name, units in options if name in pools and pools[name].free >= units]
            if not free:
                raise Refusal(
                    f"the cases present at `{task}` each keep `{options[0][0]}`, and too few are on duty at time 0; "
                    "let the rest be present at the task that keeps it"
                )
            kept_resources.take_kept(kernel, (free[0],))
            instance.case.kept += ((*free[0], None),)

    # ---- Shifts and opening hours

    def _timetable(self) -> Iterator[Change]:
        """Yields what happens at each time as one change, so that no work starts before that in hand is noted."""
        changes = merge(self._changes_of_staff(), self._changes_of_levels(), key=itemgetter(0))
        for time, together in groupby(changes, key=itemgetter(0)):
            yield time, [happen for _, calls in together for happen in calls]

    def _changes_of_staff(self) -> Iterator[Change]:
        for time, changes in shift_changes(self._experiment, self._evaluator):
            yield time, [partial(self._note_overtime, change) for change in changes]

    def _note_overtime(self, change: ShiftChange) -> None:
        if change.remaining is None:
            self._overtime[change.resource].begin_shift(change.number)
        else:
            self._overtime[change.resource].end_shift(change.number, change.remaining)

    def _changes_of_levels(self) -> Iterator[Change]:
        for time, levels in changes_in(self.week.on_duty | {_DOOR: self.week.is_open}, self._experiment.first_weekday):
            yield time, [partial(self._change_shifts, levels)]

    def _change_shifts(self, levels: dict[str, int]) -> None:
        kernel = self._kernel
        is_closing = levels.get(_DOOR) == 0
        sends_home = is_closing and self._scenario.openings[0].sends_home
        if _DOOR in levels:
            kernel.is_closed = False
            self._on_duty_at_closing = self._on_duty.copy() if is_closing else {}
        for name in self._on_duty if _DOOR in levels else levels:
            self._on_duty[name] = on_duty = levels.get(name, self._on_duty[name])
            pool = kernel.pools[name]
            pool.staying = max(0, self._on_duty_at_closing.get(name, 0) - on_duty)
            resources.resize(kernel, pool, on_duty + pool.staying)
        if sends_home:
            queue_rules.close(kernel)
        self._hand_over()

    def _hand_over(self) -> None:
        for resource in self._scenario.handovers:
            interruptions.hand_over(self._kernel, self._kernel.pools[resource.name])

    # ---- Breakdowns

    def _breakdowns(self) -> Iterator[Iterator[Change]]:
        for outages in outages_of(self._scenario, self.week, self._evaluator):
            for unit in range(outages.units):
                yield self._life_of_unit(outages, unit)

    def _life_of_unit(self, outages: Outages, unit: int) -> Iterator[Change]:
        """Yields one unit's breakdowns and repairs. They follow the clock, whether or not the unit is in use."""
        kernel = self._kernel
        pool = kernel.pools[outages.line.resource.name]
        random = self._evaluator.kernel.random_stream(f"scenario/{outages.stream}/{unit}").random
        broken: list[BrokenUnit] = []  # empty while it works

        def break_down() -> None:
            if max(unit, pool.down) < breakdowns.units_present(pool):
                broken.append(breakdowns.break_down(kernel, pool, random()))

        def repair() -> None:
            if broken:
                breakdowns.repair(kernel, broken.pop())
                self._hand_over()

        for breaks, ends in outages.of_unit(unit):
            yield breaks, [break_down]
            yield ends, [repair]
