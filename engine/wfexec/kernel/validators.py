"""The end of every slip. What an operation gives is withheld until it has its types and has passed every check."""

from wfexec.kernel import planners, questions
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.plan import CheckPlan
from wfexec.kernel.state import NOTHING, Activation, Scope, World
from wfsl.problems import did_you_mean, listing
from wfsl.values import BadValue, Value, Values, conform, describe, show


def validate(world: World, activation: Activation, produced: Values, is_final: bool = True) -> Values:
    """Gives all of the activation's outputs so far, or raises `Faulty`. It changes nothing."""
    task, operation = activation.task, activation.operation
    folder = operation.folder if operation else activation.instance.flow.folder
    outputs = dict(activation.outputs) if task.outputs else NOTHING
    for name, held in task.outputs.items():
        if name in produced:
            try:
                outputs[name] = conform(produced[name], held, folder)
            except BadValue as error:
                raise Faulty(Fault("output", f"the output `{name}`: {error}")) from None
    if is_final:
        wanted = _way_on(activation, produced) if task.shape.is_drawn and not activation.heading else None
        if (operation is None or operation.is_last) and wanted not in task.shape.failure:
            require_all(activation, outputs, produced)
    if task.checks:
        _check(task.checks, activation.scope, outputs, produced)
    if world.policy.has_checks and (care := world.policy.care_of(task)).checks:
        _check(care.checks, planners.scope_of(world, activation, care), outputs, produced)
    return outputs


def require_all(activation: Activation, outputs: Values, produced: Values = NOTHING) -> None:
    task = activation.task
    if len(outputs) == len(task.outputs) or activation.is_stream or activation.is_covered:
        return
    if missing := [
        name for name in task.outputs if name not in outputs and not (name == "next" and task.shape.is_drawn)
    ]:
        others = produced.keys() - outputs.keys() - {"next"}
        instead = f"; it gave {listing(sorted(others))}" if others else ""
        raise Faulty(Fault("output", f"it did not give {listing(missing)}{instead}"))


def require_successor(activation: Activation, wanted: Value, what: str) -> None:
    ways = activation.task.shape.successors[activation.state]
    if wanted not in ways:
        fix = did_you_mean(str(wanted), ways)
        message = f"{what} {describe(wanted)}, but `{activation.state}` leads to {listing(ways, 'or')}"
        raise Faulty(Fault("output", f"{message}; {fix}" if fix else message))


def _way_on(activation: Activation, produced: Values) -> Value:
    wanted = produced.get("next", activation.wanted)
    if wanted is not None:
        require_successor(activation, wanted, "`next` is")
    elif questions.must_choose(activation):
        ways = activation.task.shape.onward[activation.state]
        raise Faulty(Fault("output", f"in `{activation.state}` it must give `next`: {listing(ways, 'or')}"))
    return wanted


def _check(checks: list[CheckPlan], scope: Scope, outputs: Values, produced: Values) -> None:
    scope = scope.with_local(local := scope.local | outputs)
    for check in checks:
        is_due = check.outputs <= outputs.keys() and not (check.outputs and check.outputs.isdisjoint(produced))
        if is_due and not check.holds(scope):
            facts = ", ".join(f"{name} = {show(local.get(name))}" for name in check.names)
            message = f"the check `{check.name}` failed: `{check.text}` is false"
            raise Faulty(Fault(check.name, f"{message}, with {facts}" if facts else message))
