"""How an expression asks the machine. The step that evaluates it stops, and begins again when the answer is in."""

from collections.abc import Callable

from wfexec.kernel.expressions.system_metrics import NotMeasured
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import MetricRead, ReadMetric
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.steps import Step

Stepper = Callable[[KernelState, Activation], None]


def able_to_ask(step: Step) -> Callable[[Stepper], Stepper]:
    """Decorates the function of a step, which must change nothing until it has evaluated all that it needs."""

    def decorate(take: Stepper) -> Stepper:
        @inline
        def asking(kernel: KernelState, activation: Activation) -> None:
            kernel.measured = activation.measured or NOTHING
            activation.measured = None
            try:
                take(kernel, activation)
            except NotMeasured as lacking:
                _ask(kernel, activation, step, lacking)
            kernel.measured = NOTHING

        return asking

    return decorate


def _ask(kernel: KernelState, activation: Activation, step: Step, lacking: NotMeasured) -> None:
    key = kernel.next_serial()
    activation.measured = dict(kernel.measured)
    activation.pending = ScheduledStep(step, activation)
    kernel.open_requests[key] = activation, lacking.gauge + lacking.path, activation.pending
    kernel.effects.append(ReadMetric(key, lacking.gauge, lacking.path))


def answered(kernel: KernelState, answer: MetricRead) -> None:
    if open_request := kernel.open_requests.pop(answer.key, None):
        activation, question, again = open_request
        activation.measured = (activation.measured or {}) | {question: answer.value} if again.subject else None
        kernel.agenda.append(again)
