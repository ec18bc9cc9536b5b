"""Takes a person's answer. A wrong one is refused with the reason, and its question stays open."""

from wfexec.kernel import lifecycle, planners, questions, router, validators, working
from wfexec.kernel.messages import A_PERSON, Answered, Event, Fault, Faulty, Phase
from wfexec.kernel.state import Activation, Doing, Repair, World
from wfsl.problems import did_you_mean, listing
from wfsl.values import Values


def take(world: World, answer: Answered) -> None:
    activation = world.questions.get(answer.question)
    if activation is None:
        _refuse(world, answer, f"question {answer.question}", "the task no longer waits for it")
        return
    repair = activation.repair if activation.is_asked_to_repair else None
    try:
        if answer.action == "supply":
            _supply(world, activation, answer, repair)
        elif answer.action == "fail":
            _fail(world, activation, answer, repair)
        elif repair:
            _retry(world, activation, answer, repair)
        else:
            raise Faulty(Fault("output", "nothing has failed, so there is nothing to retry"))
    except Faulty as faulty:
        _refuse(world, answer, f"`{activation.address}`", faulty.fault.message)


def _refuse(world: World, answer: Answered, subject: str, reason: str) -> None:
    """With a warning, since whoever gave it may have left long ago."""
    world.events.append(
        Event(world.now, "answer", data={"question": answer.question, "at": answer.at, "refused": reason})
    )
    world.caution(f"an answer to {subject} was refused: {reason}")


def _supply(world: World, activation: Activation, answer: Answered, repair: Repair | None) -> None:
    _require_known(answer.values, [*activation.task.outputs, *["next"] * activation.task.shape.is_drawn], "output")
    outputs = validators.validate(world, activation, answer.values)
    if patient := activation.stands_in_for:
        validators.validate(world, patient, outputs, is_final=False)
    _close(world, activation, answer, Phase.EXECUTING)
    if repair and repair.slip:
        repair.slip.source = A_PERSON
    working.go_on(world, activation, outputs, answer.values.get("next"))


def _retry(world: World, activation: Activation, answer: Answered, repair: Repair) -> None:
    assert repair.slip
    care, folder = repair.slip.policy.care_of(activation.task), activation.instance.flow.folder
    _require_known(answer.values, list(care.settable), "input")
    changes = {name: planners.conformed(care, name, value, folder) for name, value in answer.values.items()}
    _close(world, activation, answer, Phase.REPAIRING)
    planners.apply(world, activation, repair.changes | changes)
    router.retry(world, activation)


def _fail(world: World, activation: Activation, answer: Answered, repair: Repair | None) -> None:
    _close(world, activation, answer, Phase.EXECUTING)
    if repair:
        router.close_without_result(activation, "a person failed the task")
        router.give_up(world, activation)
    else:
        router.detour(world, activation, Fault("declined", f"{answer.by or A_PERSON} declined it"))


def _close(world: World, activation: Activation, answer: Answered, phase: str) -> None:
    data = {"action": answer.action, "values": answer.values, "by": answer.by, "at": answer.at}
    questions.close(world, activation, data, phase)
    lifecycle.interrupt(world, activation)
    activation.set_doing(Doing.WORKING)


def _require_known(values: Values, known: list[str], kind: str) -> None:
    for name in values:
        if name not in known:
            hint = did_you_mean(name, known) or (f"it has {listing(known)}" if known else "it has none")
            raise Faulty(Fault("output", f"the task has no {kind} `{name}`; {hint}"))
