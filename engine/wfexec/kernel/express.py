"""A short cut for the commonest step of a simulation: a plain task ends, and the next one starts or queues.

It leaves the state that `lifecycle`, `rules`, `starting` and `queues` would leave, so either can take the next step.
tests/simulation/test_express.py holds the two to the same figures. `stations.py` decides which tasks are plain.
"""

from dataclasses import replace
from heapq import heappop, heappush

from wfexec.kernel import queues, rules, stand_ins, validators
from wfexec.kernel.agenda import Step
from wfexec.kernel.messages import Faulty
from wfexec.kernel.state import (
    NO_DEADLINE,
    NOTHING,
    Activation,
    Appointment,
    Case,
    Doing,
    Instance,
    Ledger,
    Scope,
    World,
)
from wfexec.kernel.stations import Exit, Station

_WORKING, _QUEUED, _ENDED, _STOOD_IN = Doing.WORKING, Doing.QUEUED, Doing.ENDED, Step.STOOD_IN


def begin_case(world: World, first: Station) -> None:
    """Of a workflow that has no inputs, variables or resources."""
    case = world.cases[world.case_count] = Case(world.case_count)
    case.began = world.now
    world.case_count += 1
    world.live_count += 1
    instance = case.root = case.main = Instance(world, first.flow, case, None, "", "", 0, NOTHING, [0] * (_ENDED + 1))
    scope = Scope(instance, first.flow.start_leaves[0].rule, NOTHING, None, NOTHING)
    _enable(world, Activation(0, first.task, instance, scope, "", NOTHING), first)


def pass_on(world: World, ledger: Ledger, activation: Activation, station: Station, exit: Exit) -> None:
    """May raise `Faulty`, which is always a mistake in the model."""
    instance, task, outputs = activation.instance, station.task, NOTHING
    if station.stand_in.gives:
        try:
            outputs = validators.validate(world, activation, stand_ins.given_by(station.stand_in, activation.scope))
        except Faulty as faulty:
            raise _of(station, faulty) from None
    station.book.ended += (world.now, activation.started_at)  # type: ignore[arg-type]
    instance.last[task.name] = outputs
    instance.counts[_WORKING] -= 1
    live = instance.live.pop(task)
    if len(live) > 1:
        del live[activation.id]
        instance.live[task] = live
    if exit.is_read:
        activation.scope = Scope(instance, exit.rule, {task.name: outputs}, None, NOTHING)
    if exit.is_certain:
        following = exit.stations[0]
    elif exit.luck:
        following = exit.stations[rules.first_by_chance(exit.luck(), exit.chances)]
    else:
        following = exit.stations[rules.choose(world, exit.rule, activation.scope)[0].index]
    if following:
        _enable(world, activation, following)  # the same object serves again, since nothing else holds it
    else:
        _reach_end(world, ledger, instance)
    if pool := station.pool:
        lane = pool.lanes.get(station.demands) if len(pool.lanes) == 1 and not pool.free else None
        if lane and (theirs := (waiter := lane.heap[0][4]).book.station):  # type: ignore[union-attr]
            heap = lane.heap
            heappop(heap)
            while heap and heap[0][3] != heap[0][4].ticket:
                heappop(heap)
            if not heap:
                pool.lanes.clear()
            waiter.lane, waiter.ticket = None, 0
            waiter.instance.counts[_QUEUED] -= 1
            waiter.instance.case.waited += world.now - waiter.enabled_at
            _start(world, waiter, theirs)
        elif pool.lanes:
            queues.give_back(world, station.demands)
        else:
            pool.free += 1
            station.log += (world.now, pool.capacity, pool.free)


def _enable(world: World, activation: Activation, station: Station) -> None:
    instance, task, pool = activation.instance, station.task, station.pool
    activation.id = world.serial = id = world.serial + 1
    activation.task, activation.book = task, station.book
    activation.enabled_at = now = world.now
    station.book.joined.append(now)
    if task in instance.live:
        instance.live[task][id] = activation
    else:
        instance.live[task] = {id: activation}
    if pool is None:
        _start(world, activation, station)
    elif pool.free > 0 and not pool.lanes:
        pool.free -= 1
        station.log += (now, pool.capacity, pool.free)
        _start(world, activation, station)
    else:
        activation.state, activation.doing, activation.holds, activation.stage = "initial", _QUEUED, (), station.stage
        activation.has_started, activation.is_covered, activation.started_at = False, True, None
        instance.counts[_QUEUED] += 1
        if pool.free > 0:
            queues.join_queue(world, activation, station.demands)
        else:
            activation.lane = lane = pool.lanes.setdefault(station.demands, station.lane)
            activation.ticket = id
            heappush(lane.heap, (0, NO_DEADLINE, id, id, activation))


def _start(world: World, activation: Activation, station: Station) -> None:
    activation.state, activation.doing, activation.holds = "executing", _WORKING, station.demands
    activation.has_started = activation.is_covered = True
    activation.started_at = now = world.now
    activation.instance.counts[_WORKING] += 1
    station.book.started += (now, activation.enabled_at)
    try:
        now += station.draw(station.random) if station.random else station.takes(activation.scope)
    except Faulty as faulty:
        raise _of(station, faulty) from None
    activation.pending = appointment = Appointment(_STOOD_IN, activation, now)
    heappush(world.timers, (now, activation.id, appointment))


def _of(station: Station, faulty: Faulty) -> Faulty:
    return Faulty(replace(faulty.fault, task=station.task.name))


def _reach_end(world: World, ledger: Ledger, instance: Instance) -> None:
    case = instance.case
    world.live_count -= 1
    if instance.live or instance.delays or instance.flow.outputs or case.kept or ledger.endings is not None:
        instance.results = instance.results or NOTHING
        instance.request_review()
    else:
        del world.cases[case.number]
        ledger.finished += (world.now, case.began, case.waited)
        case.root = case.main = None  # so that it is freed at once
