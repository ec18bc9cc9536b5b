"""How an expression asks the machine. The step that evaluates it stops, and begins again when the answer is in."""

from collections.abc import Callable

from wfexec.kernel.messages import Measure, Measured
from wfexec.kernel.state import NOTHING, Activation, Appointment, World
from wfsl.values import BadValue

Stepper = Callable[[World, Activation], None]


class _Unmeasured(Exception):
    def __init__(self, gauge: str, path: str) -> None:
        self.gauge, self.path = gauge, path


def read(world: World, gauge: str, path: str) -> int:
    if gauge + path not in world.measured:
        raise _Unmeasured(gauge, path)
    value: int | None = world.measured[gauge + path]
    if value is None:
        raise BadValue(
            f"`{gauge}` " + ("has no machine to ask in a simulation" if world.ledger else f"cannot look at {path}")
        )
    return value


def able_to_ask(step: str, take: Stepper) -> Stepper:
    """`take` must change nothing until it has evaluated all that it needs."""

    def asking(world: World, activation: Activation) -> None:
        world.measured, activation.measured = activation.measured or NOTHING, None
        try:
            take(world, activation)
        except _Unmeasured as lacking:
            key, activation.measured = world.next_serial(), dict(world.measured)
            activation.pending = Appointment(step, activation)
            world.inquiries[key] = activation, lacking.gauge + lacking.path, activation.pending
            world.effects.append(Measure(key, lacking.gauge, lacking.path))
        world.measured = NOTHING

    return asking


def answered(world: World, answer: Measured) -> None:
    if inquiry := world.inquiries.pop(answer.key, None):
        activation, question, again = inquiry
        activation.measured = (activation.measured or {}) | {question: answer.value} if again.subject else None
        world.agenda.append(again)
