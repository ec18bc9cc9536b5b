"""Validates results. An operation's outputs are withheld until they have their types and have passed every check."""

from wfexec.kernel.compiled import CompiledCheck, CompiledInput
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl import limits
from wfsl.problems import did_you_mean, listing
from wfsl.types import Type
from wfsl.values import BadValue, Value, Values, conform, describe, show

_SAFE_MAGNITUDE = 1e300  # a number below it is finite, and has few enough digits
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
    """Returns all of the activation's outputs so far, including `produced`, or raises `FaultError`.

    It does not change the activation.
    """
    task = activation.task
    operation = activation.operation
    folder = operation.folder if operation else activation.instance.flow.folder
    outputs = NOTHING
    if task.outputs:
        outputs = {} if task.works_only_once else activation.outputs.copy()
    for name, output_type in task.outputs.items():
        if name in produced:
            value = produced[name]
            outputs[name] = (
                value
                if _needs_no_conversion(value, output_type, folder)
                else _conformed_output(name, value, output_type, folder)
            )
    if is_final:
        requested_state = (
            _requested_state(activation, produced)
            if task.states.is_user_defined and not activation.entering_state
            else None
        )
        if (operation is None or operation.is_last) and requested_state not in task.states.failure:
            require_all(activation, outputs, produced)
    if task.checks:
        _check(task.checks, activation.scope, outputs, produced)
    if kernel.policy.has_checks and kernel.policy.for_task(task).checks:
        checks, scope = kernel.hooks.planners_checks(kernel, activation)
        _check(checks, scope, outputs, produced)
    return outputs


@inline
def checked(declared: CompiledInput, value: Value, folder: str, fault_kind: str = "expression") -> Value:
    """Returns the value of an input, a variable or a workflow's output, converted to its declared type."""
    if _needs_no_conversion(value, declared.type, folder):
        return value
    return _conformed(declared, value, folder, fault_kind)


@inline
def _needs_no_conversion(value: Value, expected: Type, folder: str) -> bool:
    """Tells whether a value is a number, a truth value or a text that `conform` would return unchanged."""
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
    return type(value) in _PLAIN_KINDS[expected.base] and -_SAFE_MAGNITUDE < value < _SAFE_MAGNITUDE


@harmless
def _conformed(declared: CompiledInput, value: Value, folder: str, fault_kind: str) -> Value:
    if value is None and declared.is_optional:
        return None
    try:
        return conform(value, declared.type, folder)
    except BadValue as error:
        raise FaultError(Fault(fault_kind, f"`{declared.name}`: {error}")) from None


@harmless
def _conformed_output(name: str, value: Value, output_type: Type, folder: str) -> Value:
    try:
        return conform(value, output_type, folder)
    except BadValue as error:
        raise FaultError(Fault("output", f"the output `{name}`: {error}")) from None


@inline
def require_all(activation: Activation, outputs: Values, produced: Values = NOTHING) -> None:
    """Raises `FaultError` if an output is missing, unless the task is a generator or uses its stand-in."""
    if not activation.uses_stand_in and len(outputs) != len(activation.task.outputs) and not activation.is_stream:
        _report_missing(activation, outputs, produced)


def _report_missing(activation: Activation, outputs: Values, produced: Values) -> None:
    owed = (name for name in activation.task.outputs if not (name == "next" and activation.task.states.is_user_defined))
    if missing := [name for name in owed if name not in outputs]:
        others = produced.keys() - outputs.keys() - {"next"}
        instead = f"; it gave {listing(sorted(others))}" if others else ""
        raise FaultError(Fault("output", f"it did not give {listing(missing)}{instead}"))


def require_successor(activation: Activation, requested_state: Value, what: str) -> None:
    """Raises `FaultError` unless the activation's state has a transition to this one."""
    next_states = activation.task.states.successors[activation.state]
    if requested_state not in next_states:
        fix = did_you_mean(str(requested_state), next_states)
        message = f"{what} {describe(requested_state)}, but `{activation.state}` leads to {listing(next_states, 'or')}"
        raise FaultError(Fault("output", f"{message}; {fix}" if fix else message))


def must_choose(activation: Activation) -> bool:
    """Tells whether only an output `next` can decide the activation's next state."""
    next_states = activation.task.states.onward[activation.state]
    return len(next_states) > 1 and activation.task.gated.isdisjoint(next_states)


def _requested_state(activation: Activation, produced: Values) -> Value:
    requested_state = produced.get("next", activation.requested_state)
    if requested_state is not None:
        require_successor(activation, requested_state, "`next` is")
    elif must_choose(activation):
        next_states = activation.task.states.onward[activation.state]
        raise FaultError(Fault("output", f"in `{activation.state}` it must give `next`: {listing(next_states, 'or')}"))
    return requested_state


@inline
def _check(checks: list[CompiledCheck], scope: Scope, outputs: Values, produced: Values) -> None:
    """Tests each check whose outputs are all present, if one of them is new or it reads none."""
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
