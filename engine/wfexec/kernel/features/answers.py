"""Takes a person's answer. A wrong one is refused with the reason, and its question stays open."""

from wfexec.kernel.core import execution, lifecycle, validation
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import planners, questions, router
from wfexec.kernel.messages import A_PERSON, Answered, Event, Phase
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.repairs import RepairProgress
from wfsl.problems import did_you_mean, listing
from wfsl.values import Values


def handle_answer(kernel: KernelState, answer: Answered) -> None:
    """Carries out an answer, which supplies the result, fails the task or retries it."""
    activation = kernel.questions.get(answer.question)
    if activation is None:
        _refuse(kernel, answer, f"question {answer.question}", "the task no longer waits for it")
        return
    repair = activation.repair if activation.is_asked_to_repair else None
    try:
        if answer.action == "supply":
            _supply(kernel, activation, answer, repair)
        elif answer.action == "fail":
            _fail(kernel, activation, answer, repair)
        elif repair:
            _retry(kernel, activation, answer, repair)
        else:
            raise FaultError(Fault("output", "nothing has failed, so there is nothing to retry"))
    except FaultError as error:
        _refuse(kernel, answer, f"`{activation.address}`", error.fault.message)


def _refuse(kernel: KernelState, answer: Answered, subject: str, reason: str) -> None:
    """Refuses an answer. It warns too, since whoever gave the answer may have left long ago."""
    kernel.events.append(
        Event(kernel.now, "answer", data={"question": answer.question, "at": answer.at, "refused": reason})
    )
    kernel.warn_once(f"an answer to {subject} was refused: {reason}")


def _supply(kernel: KernelState, activation: Activation, answer: Answered, repair: RepairProgress | None) -> None:
    _require_known(
        answer.values,
        [*activation.task.outputs, *(["next"] if activation.task.states.is_user_defined else [])],
        "output",
    )
    outputs = validation.validate(kernel, activation, answer.values)
    if repaired := activation.substitutes_for:
        validation.validate(kernel, repaired, outputs, is_final=False)
    _close(kernel, activation, answer, Phase.EXECUTING)
    if repair and repair.slip:
        repair.slip.source = A_PERSON
    execution.accept_outputs(kernel, activation, outputs, answer.values.get("next"))


def _retry(kernel: KernelState, activation: Activation, answer: Answered, repair: RepairProgress) -> None:
    assert repair.slip
    task_policy = repair.slip.policy.for_task(activation.task)
    folder = activation.instance.flow.folder
    _require_known(answer.values, list(task_policy.settable), "input")
    changes = {name: planners.conformed(task_policy, name, value, folder) for name, value in answer.values.items()}
    _close(kernel, activation, answer, Phase.REPAIRING)
    planners.apply_changes(kernel, activation, repair.changes | changes)
    router.retry(kernel, activation)


def _fail(kernel: KernelState, activation: Activation, answer: Answered, repair: RepairProgress | None) -> None:
    _close(kernel, activation, answer, Phase.EXECUTING)
    if repair:
        router.close_without_result(activation, "a person failed the task")
        router.give_up(kernel, activation)
    else:
        router.handle_fault(kernel, activation, Fault("declined", f"{answer.by or A_PERSON} declined it"))


def _close(kernel: KernelState, activation: Activation, answer: Answered, phase: str) -> None:
    data = {"action": answer.action, "values": answer.values, "by": answer.by, "at": answer.at}
    questions.close(kernel, activation, data, phase)
    lifecycle.interrupt(kernel, activation)
    activation.set_status(ActivationStatus.WORKING)


def _require_known(values: Values, known: list[str], kind: str) -> None:
    for name in values:
        if name not in known:
            hint = did_you_mean(name, known) or (f"it has {listing(known)}" if known else "it has none")
            raise FaultError(Fault("output", f"the task has no {kind} `{name}`; {hint}"))
