"""Finds the tasks that `express.py` can take: those of the simulated workflow that only queue and take time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from wfexec.kernel import bookkeeping, starting
from wfexec.kernel.books import Book
from wfexec.kernel.chances import Sampler
from wfexec.kernel.plan import Evaluator, FlowPlan, Leaf, RulePlan, StandInPlan, TaskPlan
from wfexec.kernel.state import Demands, Lane, Ledger, Pool, World
from wfsl.model.expressions import Call, Expression
from wfsl.model.program import constant

_NEVER_NEGATIVE = ("exponential", "lognormal", "gamma", "uniform", "triangular")  # if their arguments are not


@dataclass(eq=False, slots=True)
class Station:
    flow: FlowPlan
    task: TaskPlan
    stand_in: StandInPlan
    book: Book
    pool: Pool | None
    demands: Demands
    lane: Lane  # for when the pool has none
    log: list[float]  # the pool's
    takes: Evaluator
    draw: Sampler  # the same, with `random`, if it reads nothing and cannot fault
    random: Random | None
    exit: Exit | None = None
    stage: int = starting.PAST_RESOURCES


@dataclass(eq=False, slots=True)
class Exit:
    """The only rule that a task's success opens, if each of its branches leads to one station or to `end`."""

    rule: RulePlan
    stations: list[Station | None]
    is_certain: bool
    is_read: bool  # by an expression, which then needs its scope
    luck: Callable[[], float] | None = None
    chances: list[float] = field(default_factory=list)  # of each branch but the last, which is `else`


def lay_out(world: World, ledger: Ledger, flow: FlowPlan, counted: set[str]) -> Station | None:
    """Gives the station at which every case begins, if cases need nothing else. `runs` asks about the `counted`."""
    policy = world.policy
    is_watched = policy.has_checks or policy.watchers or policy.wrappers or world.managers or ledger.trace is not None
    if is_watched or flow.resources or flow.signal_leaves or any(one.joins or one.only_while for one in flow.rules):
        return None
    plain = [task for task in flow.tasks.values() if _is_plain(task) and task.name not in counted | ledger.timed]
    stations = {task: _station(world, flow, bookkeeping.open_book(ledger, "", task, [])) for task in plain}
    for task, station in stations.items():
        station.book.station, station.exit = station, _exit(world, task.leaves.get("done", []), stations)
        if station.exit and station.stand_in.gives:
            station.exit.is_read = True
    first = _exit(world, flow.start_leaves, stations)
    return first.stations[0] if first and first.is_certain and not (flow.inputs or flow.variables) else None


def _is_plain(task: TaskPlan) -> bool:
    stand_in = task.stand_ins.get("executing")
    if stand_in is None or len(task.stand_ins) > 1 or task.operations.keys() != {"executing"}:
        return False
    extras = (task.inputs, task.each, task.settings, task.checks, task.sets, task.keeps, task.releases, task.gated)
    twists = (task.escalations, stand_in.fails, stand_in.emits, stand_in.holds, stand_in.goes_on)
    is_heard_once = task.leaves.keys() <= {"done", "failed", "cancelled"}
    return task.shape.is_simple and is_heard_once and not any(extras + twists) and sum(dict(task.claims).values()) <= 1


def _station(world: World, flow: FlowPlan, book: Book) -> Station:
    task, stand_in = book.task, book.task.stand_ins["executing"]
    pool = world.pools[task.claims[0][0]] if task.claims else None
    demands = ((pool, 1),) if pool else ()
    written = [part.value for _, part in task.ward.definition.stand_ins.get("executing", ()) if part.kind == "takes"]
    stream, draw = getattr(stand_in.takes, "source", ("", Random.random))
    random = world.stream(stream) if stream and _is_never_negative(written[0]) else None
    log, takes = pool.log if pool and pool.log is not None else [], stand_in.takes or (lambda scope: 0)
    return Station(flow, task, stand_in, book, pool, demands, Lane(demands, []), log, takes, draw, random)


def _is_never_negative(takes: Expression | None) -> bool:
    if not (isinstance(takes, Call) and takes.function in _NEVER_NEGATIVE):
        return False
    return all(isinstance(value := constant(argument), int | float) and value >= 0 for argument in takes.arguments)


def _exit(world: World, leaves: list[Leaf], stations: dict[TaskPlan, Station]) -> Exit | None:
    if len(leaves) != 1 or (rule := leaves[0].rule).source.choice == "some":
        return None
    onward: list[Station | None] = []
    for branch in rule.branches:
        target = branch.targets[0]
        is_plain = target.kind == "end" or (target.kind == "task" and target.task in stations)
        if not is_plain or len(branch.targets) > 1 or target.arguments or branch.after or branch.at_time:
            return None
        onward.append(stations[target.task] if target.task else None)
    is_read = any(one and (one.stand_in.gives or not one.random) for one in onward)
    if rule.source.choice is None:
        return None if rule.branches[0].condition else Exit(rule, onward, True, is_read)
    chances = [constant(branch.chance) for branch in rule.source.branches[:-1]]
    shares = [share for share in chances if isinstance(share, int | float) and 0 <= share <= 1]
    last = constant(rule.source.branches[-1].chance)
    is_complete = rule.branches[-1].is_else or (isinstance(last, float) and abs(sum(shares) + last - 1) < 1e-12)
    if shares and len(shares) == len(chances) and is_complete:
        return Exit(rule, onward, False, is_read, world.stream(rule.stream).random, shares)
    return Exit(rule, onward, False, True) if any(branch.is_else for branch in rule.branches) else None
