"""Counts the successful calls of each stateful task's object. The object itself is kept or rebuilt by a site."""

from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import ReleaseActor, StoreCall
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.streams import Actor


def prepare_call(kernel: KernelState, activation: Activation, launch: Launch, scope: Scope) -> None:
    """Tells a launch which object it calls, how many calls that has served, and whether to checkpoint it."""
    task = activation.task
    every = task.settings["checkpoint every"](scope) if "checkpoint every" in task.settings else 0
    actor = activation.instance.actors.get(task) or activation.instance.actors.setdefault(
        task, Actor(kernel.next_serial())
    )
    actor.site = launch.site
    launch.actor = actor.id
    launch.calls = actor.calls
    launch.saves = bool(every) and (actor.calls + 1) % every == 0


def count_call(kernel: KernelState, activation: Activation) -> None:
    """Adds a call to its object's history, once its task has succeeded. After any other call, the object is rebuilt."""
    actor = activation.instance.actors[activation.task]
    launch = activation.call
    assert launch
    if actor.last_by:
        kernel.recorder.note_sources(activation, [["state", actor.last_by, ""]])
    actor.calls += 1
    actor.last_by = activation.id
    kernel.effects.append(StoreCall(launch.key, actor.id, actor.calls, launch.inputs, activation.outputs))


def release_all(kernel: KernelState, instance: Instance) -> None:
    kernel.effects += [ReleaseActor(actor.id) for actor in instance.actors.values()]
