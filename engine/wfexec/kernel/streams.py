"""How far a generator may run ahead. Each value that it emits counts until its tokens and their work are done."""

from wfexec.kernel.agenda import Step, post
from wfexec.kernel.state import Activation, Credit, Doing, Instance, World
from wfsl.limits import DEFAULT_BUFFER


def hold(credits: tuple[Credit, ...]) -> None:
    for credit in credits:
        credit.emitter.outstanding += not credit.holds
        credit.holds += 1


def release(world: World, credits: tuple[Credit, ...]) -> None:
    for credit in credits:
        credit.holds -= 1
        if not credit.holds:
            credit.emitter.outstanding -= 1
            wake(world, credit.emitter.instance)


def has_room(emitter: Activation) -> bool:
    """A backlog further down holds no credit, and pauses it too: memory must stay flat behind a quick stage."""
    instance = emitter.instance
    if emitter.outstanding >= emitter.buffer or instance.fault:
        return False
    backlog = sum([len(instance.live.get(task, ())) for task in emitter.task.downstream])
    return emitter.is_urged or backlog < emitter.buffer + DEFAULT_BUFFER


def wake(world: World, instance: Instance) -> None:
    for emitter in [one for one in instance.paused if one.doing == Doing.AT_GATE and has_room(one)]:
        emitter.set_doing(Doing.WORKING)
        emitter.pending = post(world, Step.WORK, emitter)


def urge(world: World, instance: Instance) -> bool:
    """At a standstill: a backlog may itself be waiting for more values. False if no generator can go on."""
    for emitter in instance.paused:
        emitter.is_urged = True
    wake(world, instance)
    return any(emitter.doing == Doing.WORKING for emitter in instance.paused)
