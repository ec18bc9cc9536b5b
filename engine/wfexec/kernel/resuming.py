"""What a new engine must put right: the attempts and the pledges that were lost with the old one."""

from wfexec.kernel import attempts, lifecycle, planners, pledges, queues
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Lost
from wfexec.kernel.state import Activation, Attempt, Doing, Pledge, World

_LOST = Fault("lost", "it was lost with its engine")


def lose(world: World, news: Lost) -> None:
    if attempt := world.attempts.get(news.key):
        (_settle_again if attempt.launch.settles else _repeat)(world, attempt, news.is_unstarted)


def resume(world: World) -> None:
    for pledge in list(world.pledges.values()):
        if pledge.name == IN_WORKER and pledge.commits is None:
            _redo(world, pledge)
    for activation, _, again in world.inquiries.values():
        activation.measured = None
        world.agenda.append(again)
    world.inquiries.clear()


def _repeat(world: World, attempt: Attempt, is_unstarted: bool) -> None:
    """It is no fault of the task's, so it spends no budget."""
    launch, activation = attempt.launch, attempt.activation
    presumed = None if is_unstarted else launch.presumed_pledge
    if activation is None or attempt.verdict or (activation.is_committing and not activation.heading):
        attempts.reported(world, Faulted(launch.key, _LOST, presumed))
        return
    del world.attempts[launch.key]
    world.parked.pop(launch.key, None)
    activation.instance.paused.pop(activation, None)
    queues.give_back(world, world.slots.demands if attempt.has_slot else ())
    activation.attempt, activation.has_slot = None, False
    if activation.task.carry:
        repair = planners.repair_of(activation)
        repair.folders = (launch.folder, *repair.folders)
    loss = "its stream goes on after the last recorded value" if activation.emitted else "its result was not recorded"
    _work_again(world, activation, launch.key, "it had not begun" if is_unstarted else loss)
    if presumed is not None:
        lifecycle.interrupt(world, activation)
        pledges.take(world, launch, presumed, activation)
        pledges.abort_last(world, activation, then=Step.WORK)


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
