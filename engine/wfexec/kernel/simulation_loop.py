"""The kernel in virtual time: nothing is waited for, and the clock jumps to whatever is due next."""

import math
from collections.abc import Iterator
from heapq import heappop

from wfexec.kernel.compiled import CompiledWorkflow
from wfexec.kernel.core import resources
from wfexec.kernel.core.agenda import next_timer
from wfexec.kernel.features import composition, monitors, reservations, standstills, system_metrics
from wfexec.kernel.features.plan_finder import PlanFinder
from wfexec.kernel.messages import FindPlan, MetricRead
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Pool
from wfsl.values import Values

# What comes from outside at a time: the inputs of a new case, or some resources with their new capacities.
OutsideEvent = tuple[float, Values | list[tuple[Pool, int]]]
_NO_MORE: OutsideEvent = (math.inf, {})
_FOR_EVER = 1e300


class SimulationLoop:
    def __init__(self, kernel: KernelState, flow: CompiledWorkflow, outside_events: Iterator[OutsideEvent]) -> None:
        self._kernel = kernel
        self._flow = flow
        self._outside_events = outside_events
        self._plan_finder: PlanFinder | None = None
        self.next = next(outside_events, _NO_MORE)
        kernel.expects_more = True

    def advance(self, until: float, steps: int, stops_with_events: bool = False) -> bool:
        """Takes at most so many steps. False if nothing is left to do by that time.

        Steps go in the order that the core describes. Of what is due at one time, capacities change first, then timers
        go off, and then cases arrive.
        """
        kernel, flow = self._kernel, self._flow
        entries, reviews, agenda, timers = kernel.entries, kernel.reviews, kernel.agenda, kernel.timers
        reserving, requests, monitor_states = kernel.reserving, kernel.open_requests, kernel.monitor_states
        until = min(until, _FOR_EVER)
        time, what = self.next
        cutoff = min(until, math.nextafter(time, -1) if type(what) is list else time)
        for _ in range(steps):
            if entries:
                scheduled = entries.popleft()
            elif reviews:
                instance = reviews.popleft()
                instance.flow.steps.review.run(kernel, instance)
                continue
            elif agenda:
                scheduled = agenda.popleft()
            elif (reserving or requests or monitor_states) and self._serve_features(cutoff):
                continue
            elif timers and timers[0][0] <= cutoff:
                now, _, scheduled = heappop(timers)
                if scheduled.subject is None:
                    kernel.dead_timers -= 1
                    continue
                kernel.now = now
            elif time <= until:
                kernel.now = time
                if isinstance(what, list):
                    for pool, capacity in what:
                        resources.resize(kernel, pool, capacity)
                else:
                    flow.steps.begin_case.run(kernel, (flow, what))
                time, what = self.next = next(self._outside_events, _NO_MORE)
                cutoff = math.nextafter(time, -1) if type(what) is list else time
                if cutoff > until:
                    cutoff = until
                    if stops_with_events:
                        break
                continue
            elif self._break_standstill():
                continue
            else:
                return False
            if (subject := scheduled.subject) is not None:
                scheduled.subject = None
                scheduled.step.run(kernel, subject)
        return True

    def expect(self, event: OutsideEvent) -> None:
        """Takes one more, once those that it was given are over."""
        self.next = event

    def expect_no_more(self) -> None:
        """From now on, cases that can never go on fail as stuck."""
        self._kernel.expects_more = False

    def _serve_features(self, cutoff: float) -> bool:
        """Tells whether reservations, monitors or the search for plans had something to do before the next timer."""
        kernel = self._kernel
        if kernel.reserving and reservations.lift_lapsed(kernel):
            return True
        if kernel.monitor_states and monitors.look_if_due(kernel):
            return True
        if kernel.open_requests:
            self._answer_requests()
            return True
        return bool(kernel.monitor_states) and (self._break_standstill() or self._go_to_next_look(cutoff))

    def _break_standstill(self) -> bool:
        kernel = self._kernel
        return not kernel.expects_more and next_timer(kernel) is None and standstills.break_standstill(kernel)

    def _answer_requests(self) -> None:
        kernel = self._kernel
        while questions := [effect for effect in kernel.effects if type(effect) is FindPlan]:
            kernel.effects.clear()
            self._plan_finder = self._plan_finder or PlanFinder(kernel.policy.program, kernel.site)
            for question in questions:
                composition.take(kernel, self._plan_finder.answer(question))
        for key in list(kernel.open_requests):  # there is no machine to ask
            system_metrics.answered(kernel, MetricRead(key, None))
        kernel.effects.clear()

    def _go_to_next_look(self, cutoff: float) -> bool:
        """Monitors alone keep nothing going, unless they can send a signal."""
        kernel = self._kernel
        before = min(cutoff, kernel.timers[0][0]) if kernel.timers else cutoff
        due = monitors.next_look(kernel)
        if due is None or due > before or (before == _FOR_EVER and not kernel.policy.can_signal):
            return False
        kernel.now = max(kernel.now, due)
        return monitors.look_if_due(kernel)
