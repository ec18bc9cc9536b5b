"""What must be put right when attempts and pledges are lost with an engine or a site."""

from wfexec.kernel import attempts, lifecycle, placing, planners, pledges
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Lost
from wfexec.kernel.state import Activation, Attempt, Doing, Pledge, World

_LOST = Fault("lost", "it was lost with its engine")


def lose(world: World, news: Lost) -> None:
    if (attempt := world.attempts.get(news.key)) and attempt.launch.settles:
        _settle_again(world, attempt, news.is_unstarted)
    elif attempt:
        repeat(world, attempt, None, news.is_unstarted)


def resume(world: World) -> None:
    for pledge in list(world.pledges.values()):
        if pledge.name == IN_WORKER and pledge.commits is None:
            _redo(world, pledge)
    for activation, _, again in world.inquiries.values():
        activation.measured = None
        world.agenda.append(again)
    world.inquiries.clear()
    world.down.clear()  # a new engine asks the sites afresh


def repeat(world: World, attempt: Attempt, reason: str | None, is_unstarted: bool = False) -> None:
    """It is no fault of the task's, so it spends no budget. With no reason, it was lost with its engine."""
    launch, activation = attempt.launch, attempt.activation
    presumed = None if is_unstarted else launch.presumed_pledge
    if activation is None or attempt.verdict or is_past_return(activation):
        attempts.reported(world, Faulted(launch.key, Fault("lost", reason) if reason else _LOST, presumed))
        return
    del world.attempts[launch.key]
    placing.give_back(attempt.slot)
    loss = "its stream goes on after the last recorded value" if activation.emitted else "its result was not recorded"
    leave_behind(world, attempt, reason or ("it had not begun" if is_unstarted else loss))
    if presumed is not None:
        lifecycle.interrupt(world, activation)
        pledges.take(world, launch, presumed, activation)
        pledges.abort_last(world, activation, then=Step.WORK)


def is_past_return(activation: Activation) -> bool:
    """To do its work again might be to commit it twice."""
    return activation.is_committing and not activation.heading


def leave_behind(world: World, attempt: Attempt, reason: str) -> None:
    """Its task goes on with a new attempt, and whatever this one may yet report counts for nothing."""
    launch, activation = attempt.launch, attempt.activation
    assert activation
    world.parked.pop(launch.key, None)
    activation.instance.paused.pop(activation, None)
    attempt.activation = activation.attempt = activation.slot = None
    if activation.task.carry:
        repair = planners.repair_of(activation)
        repair.folders = (launch.folder, *repair.folders)
    _work_again(world, activation, launch.key, reason)


def _settle_again(world: World, attempt: Attempt, is_unstarted: bool) -> None:
    del world.attempts[attempt.launch.key]
    pledge = world.pledges[attempt.launch.settles]
    if pledge.name != IN_WORKER:
        pledges.settle(world, pledge)
    elif not pledge.commits:
        pledges.settled(world, pledge, None)  # it went with its worker
    elif is_unstarted:
        _redo(world, pledge)
    else:
        pledges.settled(world, pledge, _LOST)


def _redo(world: World, pledge: Pledge) -> None:
    """Work that was never committed went with its worker, so it is safe to do again."""
    del world.pledges[pledge.launch.key]
    activation = pledge.activation
    if activation is None or activation.doing in (Doing.ENDED, Doing.HELD):
        return
    activation.pledges = tuple(other for other in activation.pledges if other is not pledge)
    activation.is_committing = False
    has_moved_on = activation.state != pledge.made_in and activation.state in activation.task.operations
    if has_moved_on or pledge.launch.task != activation.address:
        lifecycle.fail(world, activation, _LOST)
    else:
        activation.performing, activation.outputs = pledge.made_in, pledge.outputs_before
        _work_again(world, activation, pledge.launch.key, "its work had not been committed")


def _work_again(world: World, activation: Activation, key: int, reason: str) -> None:
    lifecycle.interrupt(world, activation)
    activation.record("lost", {"key": key, "path": activation.address, "reason": reason})
    activation.wanted = None
    activation.set_doing(Doing.WORKING)
    activation.pending = post(world, Step.WORK, activation)
