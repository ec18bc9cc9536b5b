"""Stateful tasks. The kernel counts the calls that each object has served well; a site keeps or rebuilds the object."""

from wfexec.kernel.messages import Dismiss, Keep, Launch
from wfexec.kernel.state import Activation, Actor, Instance, Scope, World


def address(world: World, activation: Activation, launch: Launch, scope: Scope) -> None:
    task, actors = activation.task, activation.instance.actors
    every = task.settings["checkpoint every"](scope) if "checkpoint every" in task.settings else 0
    actor = actors.get(task) or actors.setdefault(task, Actor(world.next_serial()))
    actor.site = launch.site
    launch.actor, launch.calls, launch.saves = actor.id, actor.calls, bool(every) and (actor.calls + 1) % every == 0


def count_call(world: World, activation: Activation, launch: Launch) -> None:
    """Only a call whose task succeeds is part of the object's history. After any other, the object is rebuilt."""
    actor = activation.instance.actors[activation.task]
    if actor.last_by:
        activation.note_sources([["state", actor.last_by, ""]])
    actor.calls, actor.last_by = actor.calls + 1, activation.id
    world.effects.append(Keep(launch.key, actor.id, actor.calls, launch.inputs, activation.outputs))


def dismiss(world: World, instance: Instance) -> None:
    world.effects += [Dismiss(actor.id) for actor in instance.actors.values()]
