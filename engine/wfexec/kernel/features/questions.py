"""Puts a question to a person, and withdraws it."""

from wfexec.kernel.core.validation import must_choose
from wfexec.kernel.messages import Phase
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.types import Type
from wfsl.values import Values


def put(kernel: KernelState, activation: Activation, text: str, details: Values) -> None:
    task, states = activation.task, activation.task.states
    wanted = {name: held for name, held in task.outputs.items() if name not in activation.outputs}
    required = list(wanted) if activation.operation and activation.operation.is_last else []
    if states.is_drawn and not activation.heading and len(ways := states.successors[activation.state]) > 1:
        wanted["next"] = Type("text", choices=ways)
        required = [name for name in required if name != "next"] + ["next"] * must_choose(activation)
    activation.question = number = kernel.next_serial()
    kernel.questions[number] = activation
    activation.set_status(ActivationStatus.LISTENING)
    data = {"question": number, "path": activation.address, "text": text, "inputs": activation.scope.local}
    data |= {"outputs": {name: held.to_json() for name, held in wanted.items()}, "required": required}
    activation.record("question", data | details, Phase.ASKING)


def close(kernel: KernelState, activation: Activation, answer: Values, phase: str) -> None:
    if activation.question is not None:
        del kernel.questions[activation.question]
        activation.record("answer", {"question": activation.question, **answer}, phase)
        activation.question = None
