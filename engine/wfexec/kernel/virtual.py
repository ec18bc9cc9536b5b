"""The kernel in virtual time: nothing is waited for, and the clock jumps to whatever is due next."""

import math
from collections.abc import Iterator
from heapq import heappop

from wfexec.kernel import composing, express, gauges, instances, kernel, monitors, queues, stations
from wfexec.kernel.agenda import Step
from wfexec.kernel.devising import Deviser
from wfexec.kernel.messages import Devise, Faulty, Measured
from wfexec.kernel.plan import FlowPlan
from wfexec.kernel.state import Pool, World
from wfsl.values import Values

# What comes from outside at a time: the inputs of a new case, or some resources with their new capacities.
Happening = tuple[float, Values | list[tuple[Pool, int]]]
_NO_MORE: Happening = (math.inf, {})
_FOR_EVER = 1e300
_STOOD_IN = Step.STOOD_IN


class VirtualTime:
    def __init__(self, world: World, flow: FlowPlan, happenings: Iterator[Happening], counted: set[str] | None) -> None:
        """`counted` names the tasks that `runs` asks about. With None, no short cut is taken."""
        assert world.ledger
        self._world, self._flow, self._ledger, self._happenings = world, flow, world.ledger, happenings
        self._first = None if counted is None else stations.lay_out(world, world.ledger, flow, counted)
        self._deviser: Deviser | None = None
        self.next = next(happenings, _NO_MORE)
        world.horizon, world.expects_more = -1.0, True  # only `advance` takes timers

    def advance(self, until: float, steps: int, stops_with_happenings: bool = False) -> bool:
        """Takes at most so many steps. False if nothing is left to do by that time.

        Of what is due at one time, capacities change first, then timers go off, and then cases arrive.
        """
        world, ledger, first, happenings = self._world, self._ledger, self._first, self._happenings
        entries, reviews, agenda = world.entries, world.reviews, world.agenda
        until, (time, what), subject = min(until, _FOR_EVER), self.next, None
        cutoff = min(until, math.nextafter(time, -1) if type(what) is list else time)
        try:
            for _ in range(steps):
                timers = world.timers
                if agenda or reviews or entries:
                    self._settle()
                    if agenda or ledger.mistake:  # the first may be a loop of tasks that take no time
                        break
                elif world.watches and self._look(min(cutoff, timers[0][0] if timers else cutoff)):
                    continue
                elif timers and timers[0][0] <= cutoff:
                    now, _, appointment = heappop(timers)
                    if (subject := appointment.subject) is None:
                        world.dead_timers -= 1
                        continue
                    world.now, appointment.subject = now, None
                    station = subject.book.station if appointment.step is _STOOD_IN else None
                    if station and station.exit and subject.instance.fault is None:
                        express.pass_on(world, ledger, subject, station, station.exit)
                    else:
                        kernel.STEPS[appointment.step](world, subject)
                        self._settle()
                elif time <= until:
                    world.now = time
                    if type(what) is list:
                        for pool, capacity in what:
                            queues.resize(world, pool, capacity)
                    elif first:
                        express.begin_case(world, first)
                    else:
                        instances.begin_case(world, self._flow.name, what)  # type: ignore[arg-type]
                    time, what = self.next = next(happenings, _NO_MORE)
                    cutoff = math.nextafter(time, -1) if type(what) is list else time
                    if cutoff > until:
                        cutoff = until
                        if stops_with_happenings:
                            break
                else:
                    return False
        except Faulty as faulty:
            ledger.mistake = ledger.mistake or faulty.fault
        return True

    def expect(self, happening: Happening) -> None:
        """Once the happenings that it was given are over."""
        self.next = happening

    def expect_no_more(self) -> None:
        """From now on, cases that can never go on fail as stuck."""
        self._world.expects_more = False
        self._settle()

    def _settle(self) -> None:
        world = self._world
        kernel.run(world)
        while world.composers and (questions := [effect for effect in world.effects if type(effect) is Devise]):
            world.effects.clear()
            self._deviser = self._deviser or Deviser(world.policy.program, world.site)
            for question in questions:
                composing.take(world, self._deviser.answer(question))
        for key in list(world.inquiries):  # there is no machine to ask
            gauges.answered(world, Measured(key, None))
        world.effects.clear()

    def _look(self, before: float) -> bool:
        """Monitors alone keep nothing going, unless they can send a signal."""
        world = self._world
        if (due := monitors.next_look(world)) is None or due > before:
            return False
        if before == _FOR_EVER and not world.policy.can_signal:
            return False
        world.now = max(world.now, due)
        return monitors.look_if_due(world)
