"""Puts a question to a person, and withdraws it."""

from wfexec.kernel.core.validation import must_choose
from wfexec.kernel.item_names import title_of
from wfexec.kernel.messages import Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.types import Type
from wfsl.values import Values


def ask(kernel: KernelState, activation: Activation, text: str, details: Values = NOTHING) -> None:
    """Asks a person for the outputs that an activation still lacks."""
    states = activation.task.states
    asked_for = {
        name: output_type for name, output_type in activation.task.outputs.items() if name not in activation.outputs
    }
    required = list(asked_for) if activation.operation and activation.operation.is_last else []
    if states.is_user_defined and not activation.entering_state and len(states.successors[activation.state]) > 1:
        asked_for["next"] = Type("text", choices=states.successors[activation.state])
        required = [name for name in required if name != "next"]
        if must_choose(activation):
            required.append("next")
    activation.question = number = kernel.next_serial()
    kernel.questions[number] = activation
    activation.set_status(ActivationStatus.LISTENING)
    data = {"question": number, "path": activation.address, "text": text, "inputs": activation.scope.local}
    data |= {"outputs": {name: output_type.to_json() for name, output_type in asked_for.items()}, "required": required}
    if title := title_of(activation):
        data["title"] = title
    activation.record("question", data | details, Phase.ASKING)


def close(kernel: KernelState, activation: Activation, answer: Values, phase: str) -> None:
    if activation.question is not None:
        del kernel.questions[activation.question]
        activation.record("answer", {"question": activation.question, **answer}, phase)
        activation.question = None
