"""Puts a question to a person, and withdraws it."""

from wfexec.kernel.messages import Phase
from wfexec.kernel.state import Activation, Doing, World
from wfsl.types import Type
from wfsl.values import Values


def put(world: World, activation: Activation, text: str, details: Values) -> None:
    task, shape = activation.task, activation.task.shape
    wanted = {name: held for name, held in task.outputs.items() if name not in activation.outputs}
    required = list(wanted) if activation.operation and activation.operation.is_last else []
    if shape.is_drawn and not activation.heading and len(ways := shape.successors[activation.state]) > 1:
        wanted["next"] = Type("text", choices=ways)
        required = [name for name in required if name != "next"] + ["next"] * must_choose(activation)
    activation.question = number = world.next_serial()
    world.questions[number] = activation
    activation.set_doing(Doing.LISTENING)
    data = {"question": number, "path": activation.address, "text": text, "inputs": activation.scope.local}
    data |= {"outputs": {name: held.to_json() for name, held in wanted.items()}, "required": required}
    activation.record("question", data | details, Phase.ASKING)


def must_choose(activation: Activation) -> bool:
    """Whether only `next` can say which way it goes."""
    ways = activation.task.shape.onward[activation.state]
    return len(ways) > 1 and activation.task.gated.isdisjoint(ways)


def close(world: World, activation: Activation, answer: Values, phase: str) -> None:
    if activation.question is not None:
        del world.questions[activation.question]
        activation.record("answer", {"question": activation.question, **answer}, phase)
        activation.question = None
