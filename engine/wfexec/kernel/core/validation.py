"""The end of every slip. What an operation gives is withheld until it has its types and has passed every check."""

from wfexec.kernel.compiled import CompiledCheck, CompiledInput
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.messages import Fault, FaultError
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl import limits
from wfsl.problems import did_you_mean, listing
from wfsl.types import Type
from wfsl.values import BadValue, Value, Values, conform, describe, show

_TAME = 1e300  # a number below it is finite, and has few enough digits
_PLAIN_KINDS = {
    "any": (bool, int, float),
    "bool": (bool,),
    "int": (int,),
    "real": (float, int),
    "duration": (float, int),
    "text": (str,),
}


@inline
def validate(kernel: KernelState, activation: Activation, produced: Values, is_final: bool = True) -> Values:
    """Gives all of the activation's outputs so far, or raises `FaultError`. It changes nothing."""
    task, operation = activation.task, activation.operation
    folder = operation.folder if operation else activation.instance.flow.folder
    outputs = NOTHING
    if task.outputs:
        outputs = {} if task.works_only_once else activation.outputs.copy()
    for name, held in task.outputs.items():
        if name in produced:
            value = produced[name]
            outputs[name] = value if _is_plainly(value, held, folder) else _conformed_output(name, value, held, folder)
    if is_final:
        wanted = _way_on(activation, produced) if task.states.is_drawn and not activation.heading else None
        if (operation is None or operation.is_last) and wanted not in task.states.failure:
            require_all(activation, outputs, produced)
    if task.checks:
        _check(task.checks, activation.scope, outputs, produced)
    if kernel.policy.has_checks and kernel.policy.for_task(task).checks:
        checks, scope = kernel.hooks.planners_checks(kernel, activation)
        _check(checks, scope, outputs, produced)
    return outputs


@inline
def checked(declared: CompiledInput, value: Value, folder: str, fault_kind: str = "expression") -> Value:
    """Gives the value of an input, a variable or a workflow's output as its type holds it."""
    if _is_plainly(value, declared.type, folder):
        return value
    return _conformed(declared, value, folder, fault_kind)


@inline
def _is_plainly(value: Value, expected: Type, folder: str) -> bool:
    """Tells whether it is a number, a truth value or a text that `conform` would give back as it is."""
    if expected.choices is not None:
        return (
            expected.base == "text"
            and type(value) is str
            and value in expected.choices
            and not value.startswith(folder)
        )
    if expected.base not in _PLAIN_KINDS:
        return False
    if expected.base == "bool":
        return type(value) is bool
    if expected.base == "any" and type(value) is str:
        return len(value) <= limits.VALUE_SIZE
    if expected.base == "text":
        return type(value) is str and len(value) <= limits.VALUE_SIZE and not value.startswith(folder)
    return type(value) in _PLAIN_KINDS[expected.base] and -_TAME < value < _TAME


@harmless
def _conformed(declared: CompiledInput, value: Value, folder: str, fault_kind: str) -> Value:
    if value is None and declared.is_optional:
        return None
    try:
        return conform(value, declared.type, folder)
    except BadValue as error:
        raise FaultError(Fault(fault_kind, f"`{declared.name}`: {error}")) from None


@harmless
def _conformed_output(name: str, value: Value, held: Type, folder: str) -> Value:
    try:
        return conform(value, held, folder)
    except BadValue as error:
        raise FaultError(Fault("output", f"the output `{name}`: {error}")) from None


@inline
def require_all(activation: Activation, outputs: Values, produced: Values = NOTHING) -> None:
    if not activation.is_covered and len(outputs) != len(activation.task.outputs) and not activation.is_stream:
        _report_missing(activation, outputs, produced)


def _report_missing(activation: Activation, outputs: Values, produced: Values) -> None:
    task = activation.task
    owed = (name for name in task.outputs if not (name == "next" and task.states.is_drawn))
    if missing := [name for name in owed if name not in outputs]:
        others = produced.keys() - outputs.keys() - {"next"}
        instead = f"; it gave {listing(sorted(others))}" if others else ""
        raise FaultError(Fault("output", f"it did not give {listing(missing)}{instead}"))


def require_successor(activation: Activation, wanted: Value, what: str) -> None:
    ways = activation.task.states.successors[activation.state]
    if wanted not in ways:
        fix = did_you_mean(str(wanted), ways)
        message = f"{what} {describe(wanted)}, but `{activation.state}` leads to {listing(ways, 'or')}"
        raise FaultError(Fault("output", f"{message}; {fix}" if fix else message))


def must_choose(activation: Activation) -> bool:
    """Tells whether only `next` can say which way it goes."""
    ways = activation.task.states.onward[activation.state]
    return len(ways) > 1 and activation.task.gated.isdisjoint(ways)


def _way_on(activation: Activation, produced: Values) -> Value:
    wanted = produced.get("next", activation.wanted)
    if wanted is not None:
        require_successor(activation, wanted, "`next` is")
    elif must_choose(activation):
        ways = activation.task.states.onward[activation.state]
        raise FaultError(Fault("output", f"in `{activation.state}` it must give `next`: {listing(ways, 'or')}"))
    return wanted


@inline
def _check(checks: list[CompiledCheck], scope: Scope, outputs: Values, produced: Values) -> None:
    """A check is due once all the outputs that it reads are there, and one of them is new."""
    local = scope.local | outputs
    for check in checks:
        is_complete = True
        is_new = not check.outputs
        for name in check.outputs:
            is_complete = is_complete and name in outputs
            is_new = is_new or name in produced
        if is_complete and is_new and not check.holds(scope.with_local(local)):
            raise FaultError(_fault_of_check(check, local))


@harmless
def _fault_of_check(check: CompiledCheck, local: Values) -> Fault:
    facts = ", ".join(f"{name} = {show(local.get(name))}" for name in check.names)
    message = f"the check `{check.name}` failed: `{check.text}` is false"
    return Fault(check.name, f"{message}, with {facts}" if facts else message)
