"""Runs the kernel in virtual time: nothing is waited for, and the clock jumps to whatever is due next."""

import math
from collections.abc import Callable, Iterator
from heapq import heappop

from wfexec.kernel.compile.traits import all_workflows
from wfexec.kernel.compiled import CompiledWorkflow
from wfexec.kernel.core.agenda import next_timer, schedule
from wfexec.kernel.features import composition, monitors, reservations, standstills, system_metrics
from wfexec.kernel.features.plan_finder import PlanFinder
from wfexec.kernel.messages import FindPlan, MetricRead
from wfexec.kernel.state.kernel_state import KernelState
from wfsl import limits
from wfsl.values import Values

# A time, with the inputs of a case that then arrives, or with what else then happens, such as a change of shift.
OutsideEvent = tuple[float, Values | list[Callable[[], None]]]
_NO_MORE: OutsideEvent = (math.inf, {})
_FOR_EVER = 1e300


class SimulationLoop:
    """Takes the steps of a simulation's kernel, and feeds it arrivals and other outside events."""

    def __init__(self, kernel: KernelState, flow: CompiledWorkflow, outside_events: Iterator[OutsideEvent]) -> None:
        self._kernel = kernel
        self._flow = flow
        self._outside_events = outside_events
        self._plan_finder: PlanFinder | None = None
        self.next = next(outside_events, _NO_MORE)
        compiled = kernel.compiled
        # Only priorities and batches can tell whether the cases of one instant come together or one after another.
        # A case that looks at a resource must see what those before it have taken, so they are served first.
        self._ranks_arrivals = compiled.has_ranks and not kernel.policy.program.names_given_to("queue", "busy", "free")
        self._batches_arrivals = any(task.batch for one in all_workflows(compiled) for task in one.tasks.values())
        self._is_amid_arrivals = False
        kernel.expects_more = True

    def advance(self, until: float, steps: int, stops_with_events: bool = False) -> bool:
        """Takes at most this many steps, and returns False if nothing is left to do by the time `until`.

        Steps go in the order that `core/__init__.py` describes. Of all that is due at one time, capacities change
        first, then timers go off, and then cases arrive. Those cases all queue before any is served, and a batch
        waits for the last of them.
        """
        kernel = self._kernel
        flow = self._flow
        entries = kernel.entries
        reviews = kernel.reviews
        agenda = kernel.agenda
        timers = kernel.timers
        reserving = kernel.reserving
        preempting = kernel.preempting
        requests = kernel.open_requests
        monitor_states = kernel.monitor_states
        groups_arrivals = self._ranks_arrivals or self._batches_arrivals
        until = min(until, _FOR_EVER)
        time, payload = self.next
        cutoff = min(until, self._last_time_for_timers())
        for _ in range(steps):
            if entries:
                scheduled = entries.popleft()
            elif reviews:
                instance = reviews.popleft()
                instance.flow.steps.review.run(kernel, instance)
                continue
            elif agenda:
                scheduled = agenda.popleft()
            elif (reserving or preempting or requests or monitor_states) and self._serve_features(cutoff):
                continue
            elif timers and timers[0][0] <= cutoff:
                now, _, scheduled = heappop(timers)
                if scheduled.subject is None:
                    kernel.dead_timers -= 1
                    continue
                kernel.now = now
            elif time <= until:
                kernel.now = time
                if groups_arrivals:
                    self._take_grouped(payload)
                    time, payload = self.next
                    cutoff = min(until, self._last_time_for_timers())
                    if stops_with_events and time > until:
                        break
                    continue
                if isinstance(payload, list):
                    for happen in payload:
                        happen()
                else:
                    flow.steps.begin_case.run(kernel, (flow, payload))
                time, payload = self.next = next(self._outside_events, _NO_MORE)
                # This is `_last_time_for_timers`, written out to spare a call for each arrival.
                cutoff = math.nextafter(time, -1) if type(payload) is list else time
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
        """Sets the next outside event, once the iterator of events is exhausted."""
        self.next = event

    def expect_no_more(self) -> None:
        """Declares that no outside event will follow, so cases that can never go on now fail as stuck."""
        self._kernel.expects_more = False

    def _take_grouped(self, payload: Values | list[Callable[[], None]]) -> None:
        """Takes the next outside event in a model that can tell whether cases arrive together."""
        if not isinstance(payload, list):
            self._begin_cases_of_instant(payload)
            return
        for happen in payload:
            happen()
        self.next = next(self._outside_events, _NO_MORE)
        # The calls of time 0 begin the cases that are present at a task, which may share a batch with those that come.
        self._is_amid_arrivals = self.next[0] == 0

    def _begin_cases_of_instant(self, inputs: Values) -> None:
        """Begins the case that is due, and with it all others of this instant that may outrank it."""
        kernel = self._kernel
        flow = self._flow
        while True:
            time, following = self.next = next(self._outside_events, _NO_MORE)
            has_company = time == kernel.now and not isinstance(following, list)
            if has_company and self._ranks_arrivals and not kernel.agenda:
                # No task starts at once while a step is on the agenda. This one has no subject, and does nothing.
                schedule(kernel, kernel.compiled.steps.serve, None)
            flow.steps.begin_case.run(kernel, (flow, inputs))
            self._is_amid_arrivals = has_company
            if not (has_company and self._ranks_arrivals) or len(kernel.cases) > limits.CASES_INSIDE:
                return
            assert not isinstance(following, list)
            inputs = following

    def _last_time_for_timers(self) -> float:
        """Returns the time up to which timers go off before the next outside event."""
        time, payload = self.next
        return math.nextafter(time, -1) if type(payload) is list or self._is_amid_arrivals else time

    def _serve_features(self, cutoff: float) -> bool:
        """Tells whether reservations, pre-emption, monitors or planning had something to do before the next timer."""
        kernel = self._kernel
        if kernel.reserving and reservations.lift_lapsed(kernel):
            return True
        if kernel.preempting and kernel.hooks.preempt(kernel):
            return True
        if kernel.monitor_states and monitors.poll_if_due(kernel):
            return True
        if kernel.open_requests:
            self._answer_requests()
            return True
        return bool(kernel.monitor_states) and (self._break_standstill() or self._go_to_next_poll(cutoff))

    def _break_standstill(self) -> bool:
        kernel = self._kernel
        return not kernel.expects_more and next_timer(kernel) is None and standstills.break_standstill(kernel)

    def _answer_requests(self) -> None:
        kernel = self._kernel
        while requests := [effect for effect in kernel.effects if type(effect) is FindPlan]:
            kernel.effects.clear()
            self._plan_finder = self._plan_finder or PlanFinder(kernel.policy.program, kernel.site)
            for request in requests:
                composition.handle_plans(kernel, self._plan_finder.answer(request))
        for key in list(kernel.open_requests):  # there is no machine to ask
            system_metrics.handle_reading(kernel, MetricRead(key, None))
        kernel.effects.clear()

    def _go_to_next_poll(self, cutoff: float) -> bool:
        """Moves the clock to the next poll. Monitors alone keep a simulation going only if they can send a signal."""
        kernel = self._kernel
        before = min(cutoff, kernel.timers[0][0]) if kernel.timers else cutoff
        due = monitors.next_poll_time(kernel)
        if due is None or due > before or (before == _FOR_EVER and not kernel.policy.can_signal):
            return False
        kernel.now = max(kernel.now, due)
        return monitors.poll_if_due(kernel)
