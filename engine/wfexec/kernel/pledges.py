"""Work that awaits a commit or an abort: an open or prepared transaction, or a Python function's hooks.

Settling one is an attempt of its own. It takes no job slot, since the job in the slot may be waiting for its locks.
"""

from dataclasses import replace

from wfexec.kernel.agenda import Step, post, post_at
from wfexec.kernel.messages import IN_WORKER, Event, Fault, Launch
from wfexec.kernel.state import NOTHING, Activation, Appointment, Attempt, Pledge, World
from wfsl.model.faults import IN_DOUBT
from wfsl.model.sites import PROCESSES
from wfsl.model.structures import COMMITTED, PREPARED

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60  # seconds
_ABORT_TRIES = 8


def take(world: World, launch: Launch, name: str, activation: Activation | None) -> None:
    """With no activation left to want it, it is aborted at once."""
    pledge = world.pledges[launch.key] = Pledge(replace(launch, inputs=NOTHING, outputs={}), name, activation)
    if activation is None:
        _decide(world, pledge, commits=False)
        return
    activation.pledges += (pledge,)
    pledge.made_in, pledge.outputs_before = activation.performing or activation.state, activation.outputs
    if launch.prepares and name == IN_WORKER and launch.kind == "sql":
        cause = f"the database of `{activation.path}` has no prepared transactions, so an open one stands in"
        world.caution(f"{cause}; a crash between two commits would part them")


def hand_over(alternative: Activation, patient: Activation) -> None:
    """An alternative's work commits with the task that it stands in for, after that task's checks and gates."""
    for pledge in alternative.pledges:
        pledge.activation, pledge.is_accepted = patient, False
        pledge.made_in, pledge.outputs_before = patient.performing or patient.state, patient.outputs
    patient.pledges, alternative.pledges = patient.pledges + alternative.pledges, ()


def commit_first(world: World, activation: Activation, then: str) -> None:
    pledge, *others = activation.pledges
    activation.pledges = tuple(others)
    activation.pending = pledge.then = Appointment(then, activation)
    _decide(world, pledge, commits=True)


def abort_last(world: World, activation: Activation, then: str | None = None) -> None:
    *others, pledge = activation.pledges
    activation.pledges = tuple(others)
    if then:
        activation.pending = pledge.then = Appointment(then, activation)
    _decide(world, pledge, commits=False)


def must_commit(activation: Activation) -> bool:
    """Others may have committed on the strength of its word."""
    return activation.state == PREPARED or COMMITTED in (activation.whole or activation).opened


def is_bound(activation: Activation) -> bool:
    """It is too late to abort."""
    is_told = activation.state == PREPARED and COMMITTED in (activation.whole or activation).opened
    return is_told or activation.is_committing


def pause_after(tries: int) -> float:
    return min(_LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** min(tries - 1, 20))


def in_doubt(activation: Activation, cause: Fault) -> Fault:
    message = f"its commit may not have happened: {cause.message}"
    return replace(
        cause, kind=IN_DOUBT, message=cause.message if cause.kind == IN_DOUBT else message, task=activation.path
    )


def settle(world: World, pledge: Pledge) -> None:
    world.keys += 1
    pledge.tries += 1
    made = pledge.launch
    launch = replace(made, key=world.keys, settles=made.key, pledge=pledge.name, commits=bool(pledge.commits))
    launch.timeout, launch.memory = None, 0
    if made.site in world.down and pledge.name != IN_WORKER:  # a prepared transaction can be settled from anywhere
        launch.site = PROCESSES
    launch.insists = bool(pledge.activation and must_commit(pledge.activation))
    world.attempts[launch.key] = Attempt(launch, None)
    world.effects.append(launch)
    data = {"key": launch.key, "settles": made.key, "commits": launch.commits, "site": launch.site}
    if pledge.activation:
        pledge.activation.record("settle", data)
    else:
        world.events.append(Event(world.now, "settle", data=data))


def settled(world: World, pledge: Pledge, fault: Fault | None) -> None:
    if fault is None:
        del world.pledges[pledge.launch.key]
        _go_on(world, pledge)
    elif pledge.commits:
        _commit_failed(world, pledge, fault)
    else:
        _abort_failed(world, pledge, fault)


def _decide(world: World, pledge: Pledge, commits: bool) -> None:
    pledge.commits = commits
    settle(world, pledge)


def _go_on(world: World, pledge: Pledge) -> None:
    if pledge.then:
        world.agenda.append(pledge.then)
        pledge.then = None


def _commit_failed(world: World, pledge: Pledge, fault: Fault) -> None:
    activation = pledge.activation
    assert activation
    is_volatile = pledge.name == IN_WORKER
    if fault.kind == IN_DOUBT or (is_volatile and fault.kind == "lost"):
        del world.pledges[pledge.launch.key]
        fault = in_doubt(activation, fault)
    elif must_commit(activation) or not is_volatile:
        world.caution(f"the commit of `{activation.path}` is tried until it holds: {fault.message}")
        post_at(world, world.now + pause_after(pledge.tries), Step.SETTLE, pledge)
        return
    else:  # it is known not to have happened, and nobody relies on it
        activation.is_committing = False
        activation.pledges += (pledge,)
        pledge.is_accepted, pledge.commits, pledge.tries = False, None, 0
    is_awaited, pledge.then = pledge.then and pledge.then.subject, None
    if is_awaited:
        activation.performing, activation.outputs = pledge.made_in, pledge.outputs_before
        activation.pending = post(world, Step.FAULT, (activation, fault))
    elif pledge.commits is None:
        abort_last(world, activation)


def _abort_failed(world: World, pledge: Pledge, fault: Fault) -> None:
    """The task goes on after one try, since a database that is down would otherwise keep it from failing."""
    _go_on(world, pledge)
    if pledge.name != IN_WORKER and pledge.tries < (_ABORT_TRIES if pledge.name else 2):
        post_at(world, world.now + pause_after(pledge.tries), Step.SETTLE, pledge)
    else:
        del world.pledges[pledge.launch.key]
        work = "the work of" if pledge.name else "anything that may have been prepared by"
        world.caution(f"{work} `{pledge.launch.task}` could not be undone: {fault.message}")
