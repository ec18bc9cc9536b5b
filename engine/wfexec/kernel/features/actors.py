"""Stateful tasks. The kernel counts the calls that each object has served well; a site keeps or rebuilds the object."""

from wfexec.kernel.messages import Launch, ReleaseActor, StoreCall
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.streams import Actor


def address(kernel: KernelState, activation: Activation, launch: Launch, scope: Scope) -> None:
    task, actors = activation.task, activation.instance.actors
    every = task.settings["checkpoint every"](scope) if "checkpoint every" in task.settings else 0
    actor = actors.get(task) or actors.setdefault(task, Actor(kernel.next_serial()))
    actor.site = launch.site
    launch.actor, launch.calls, launch.saves = actor.id, actor.calls, bool(every) and (actor.calls + 1) % every == 0


def count_call(kernel: KernelState, activation: Activation) -> None:
    """Only a call whose task succeeds is part of the object's history. After any other, the object is rebuilt."""
    actor, launch = activation.instance.actors[activation.task], activation.call
    assert launch
    if actor.last_by:
        kernel.recorder.note_sources(activation, [["state", actor.last_by, ""]])
    actor.calls, actor.last_by = actor.calls + 1, activation.id
    kernel.effects.append(StoreCall(launch.key, actor.id, actor.calls, launch.inputs, activation.outputs))


def release_all(kernel: KernelState, instance: Instance) -> None:
    kernel.effects += [ReleaseActor(actor.id) for actor in instance.actors.values()]
