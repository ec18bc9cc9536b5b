"""Runs the operation of each state of a started activation, has the result validated, and moves it on."""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledOperation
from wfexec.kernel.core import lifecycle, validation
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import inline
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.problems import listing
from wfsl.values import Value, Values


@steps.START.define
@inline
def start(kernel: KernelState, activation: Activation, works_at_once: bool = False) -> None:
    """Starts an activation that has passed all its queues."""
    task = activation.task
    resumed_step = activation.resume_step if activation.resume_step and activation.has_started else None
    if activation.resume_step:
        activation.resume_step = None
    activation.has_started = True
    activation.set_status(ActivationStatus.WORKING)
    kernel.recorder.started(kernel, activation)
    lifecycle.cancel_alarm(kernel, activation)
    if task.keeps and not activation.has_kept:
        kernel.hooks.hand_to_case(kernel, activation)
    if activation.instance.case.blocks:
        kernel.hooks.unblock_before(kernel, activation)
    if resumed_step:
        activation.pending = schedule(kernel, resumed_step, activation)
        return
    if kernel.remembered_changes:
        kernel.hooks.apply_remembered(kernel, activation)
    if not task.working_state:
        work(kernel, activation)
        return
    lifecycle.enter(kernel, activation, task.working_state)
    if task.starts_unobserved and activation.for_each_parent and not activation.for_each_parent.has_started:
        activation.for_each_parent.has_started = True
        lifecycle.enter(kernel, activation.for_each_parent, task.working_state)
    if works_at_once:
        work(kernel, activation)
    else:
        activation.pending = schedule(kernel, task.steps.work, activation)


@steps.WORK.define
@inline
def work(kernel: KernelState, activation: Activation) -> None:
    """Runs the operation or the stand-in of the activation's state, or moves on if there is none."""
    stand_in = activation.stand_in
    is_failing = activation.entering_state in activation.task.states.failure
    if activation.attempt:
        kernel.hooks.resume_attempt(kernel, activation)
    elif activation.transactions and is_failing:
        kernel.hooks.abort_last(kernel, activation, steps.WORK)
    elif stand_in:
        try:
            _raise_injected_fault(kernel, activation, "")
            kernel.hooks.begin_stand_in(kernel, activation, stand_in)
        except FaultError as error:
            kernel.hooks.handle_fault(kernel, activation, error.fault)
    elif operation := activation.operation:
        perform(kernel, activation, operation)
    elif is_failing:
        lifecycle.finish_failing(kernel, activation)
    else:
        proceed(kernel, activation)


@inline
def perform(kernel: KernelState, activation: Activation, operation: CompiledOperation) -> None:
    """Begins an operation, after getting a job slot if it needs one, and accepts the result if it takes no time."""
    if operation.is_external and not activation.slot:
        kernel.hooks.seek_slot(kernel, activation)
        return
    try:
        produced = _begin_operation(kernel, activation, operation)
    except FaultError as error:
        kernel.hooks.handle_fault(kernel, activation, error.fault)
        return
    if operation.is_instant:
        _accept(kernel, activation, produced)


@inline
def _begin_operation(kernel: KernelState, activation: Activation, operation: CompiledOperation) -> Values:
    """Begins an operation, and returns its outputs if it takes no time. May raise `FaultError`."""
    scope = activation.scope
    kind = operation.kind
    if not activation.stand_in:
        _raise_injected_fault(kernel, activation, kind)
    if operation.assignments or (not activation.task.works_only_once and activation.outputs):
        scope = scope.with_local(activation.outputs | scope.local)
    kernel.recorder.note_reads(activation, scope, operation.reads)
    timeout = allowance(activation, "timeout", scope)
    if operation.is_external:
        kernel.hooks.launch(kernel, activation, operation, scope, timeout)
        return NOTHING
    value: Value = operation.value(scope) if operation.value else None
    if operation.is_instant:
        produced = evaluate_assignments(operation.assignments, scope)
        if kind == "send":
            kernel.hooks.send_signal(kernel, activation.instance.case, value, passed_inputs(activation))
        return produced
    if kind == "wait":
        conclusion = activation.task.steps.conclude
        activation.pending = schedule_at(kernel, kernel.after(value), conclusion, (activation, NOTHING))
    elif kind not in ("workflow", "compose"):
        kernel.hooks.waits[kind](kernel, activation, value)
    elif activation.child:
        activation.pending = schedule(kernel, steps.RETRY_INSTANCE, activation)
    else:
        beginning = activation.task.steps.descend if kind == "workflow" else steps.COMPOSE
        activation.pending = schedule(kernel, beginning, activation)
    if timeout is not None:
        activation.alarm = schedule_at(kernel, kernel.after(timeout), steps.TIME_OUT, (activation, timeout))
    return NOTHING


@inline
def evaluate_assignments(assignments: list[tuple[str, Value, bool]], scope: Scope) -> Values:
    """Evaluates outputs in turn. Those that later ones read are added to the scope, which must therefore be a copy."""
    produced = {}
    for name, evaluate, is_read_later in assignments:
        value = evaluate(scope)
        produced[name] = value
        if is_read_later:
            scope.local[name] = value
    return produced


@inline
def allowance(activation: Activation, name: str, scope: Scope) -> Value:
    """Returns an activation's `memory`, `cores` or `timeout`: a remedy's value, or else the task's own."""
    if activation.repair and name in activation.repair.allowances:
        return activation.repair.allowances[name]
    setting = activation.task.settings.get(name)
    return setting(scope) if setting else None


@inline
def passed_inputs(activation: Activation) -> Values:
    """Returns the inputs for the operation. A use's `for each` item is among them only if an input has its name."""
    return _without_item(activation) if activation.task.each else activation.scope.local


def _without_item(activation: Activation) -> Values:
    inputs = activation.scope.local
    each = activation.task.each
    if each and not each.is_input and all(one.name != each.variable for one in activation.task.inputs):
        return {name: value for name, value in inputs.items() if name != each.variable}
    return inputs


@inline
def _raise_injected_fault(kernel: KernelState, activation: Activation, kind: str) -> None:
    if kernel.injections and not activation.entering_state:
        kernel.hooks.inject_fault(kernel, activation, kind)


# ---- Results


@steps.CONCLUDE.define
@inline
def conclude(kernel: KernelState, subject: tuple[Activation, Values]) -> None:
    """Takes the result of an activation's operation."""
    activation, produced = subject
    lifecycle.cancel_alarm(kernel, activation)
    activation.child = None
    if activation.taken_signal:
        activation.taken_signal = None
    _accept(kernel, activation, produced)


@inline
def _accept(kernel: KernelState, activation: Activation, produced: Values) -> None:
    if activation.entering_state in activation.task.states.failure:
        if activation.transactions:
            kernel.hooks.commit_first(kernel, activation, steps.FINISH_FAILING)
        else:
            lifecycle.finish_failing(kernel, activation)
        return
    try:
        outputs = validation.validate(kernel, activation, produced)
    except FaultError as error:
        kernel.hooks.handle_fault(kernel, activation, error.fault)
    else:
        accept_outputs(
            kernel, activation, outputs, produced.get("next") if activation.task.states.is_user_defined else None
        )


@inline
def accept_outputs(kernel: KernelState, activation: Activation, outputs: Values, requested_state: str | None) -> None:
    """Stores outputs that have passed validation, and moves the activation on."""
    activation.outputs = outputs
    if activation.running_state:
        activation.running_state = None
    if activation.task.is_stateful:
        activation.call = activation.launch
    if activation.transactions:
        activation.transactions[-1].is_accepted = True
    if activation.repair and not activation.has_started:
        _skip_to_work(kernel, activation)
    if requested_state and activation.task.states.is_user_defined:
        activation.requested_state = requested_state
    if activation.repair and activation.repair.fault:
        activation.repair.has_result = True
    if activation.transactions:
        kernel.hooks.hand_over_transactions(activation)
    proceed(kernel, activation)


def _skip_to_work(kernel: KernelState, activation: Activation) -> None:
    """Moves to its working state an activation that gave up queueing, and has got its result from a remedy."""
    activation.has_started = True
    if not activation.has_work_in(activation.state):
        lifecycle.enter(kernel, activation, activation.task.states.onward[activation.state][0])


@steps.PROCEED.define
@inline
def proceed(kernel: KernelState, activation: Activation) -> None:
    """Moves an activation to its next state. A fault here is not the operation's, so no planner hears of it."""
    try:
        success = _advance(kernel, activation)
    except FaultError as error:
        _fail_in_transition(kernel, activation, error.fault)
    else:
        if success:
            lifecycle.end(kernel, activation, success, is_last=True)


def _fail_in_transition(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    if activation.is_committing:
        lifecycle.stall(kernel, activation, replace(fault, task=activation.path))
    else:
        lifecycle.fail(kernel, activation, fault)


@inline
def _advance(kernel: KernelState, activation: Activation) -> str | None:
    """Makes the next transition. If that leads to success, it returns the final state for the caller to enter."""
    states = activation.task.states
    commits_now = activation.entering_state or not states.defers_commit
    if activation.transactions and commits_now and activation.requested_state not in states.failure:
        kernel.hooks.commit_first(kernel, activation, steps.PROCEED)
        return None
    target = activation.entering_state or _next_state(activation)
    if activation.transactions and target in states.success:
        activation.requested_state = target
        activation.is_committing = True
        kernel.hooks.commit_first(kernel, activation, steps.PROCEED)
        return None
    if activation.repair and activation.repair.has_result:  # only now, since a commit may fault too
        kernel.hooks.note_cure(kernel, activation)
    if target is None:
        activation.set_status(ActivationStatus.AT_GATE)
        return None
    if activation.requested_state or activation.launch:
        activation.requested_state = activation.launch = None
    if target in states.failure:
        lifecycle.fail(kernel, activation, _fault_of_transition(activation, target), target)
    elif target not in states.success:
        lifecycle.enter(kernel, activation, target)
        activation.pending = schedule(kernel, activation.task.steps.work, activation)
    elif activation.has_work_in(target) and not activation.entering_state:
        # A final state's operation runs on the way in, so that no rule sees a success that then fails.
        activation.entering_state = target
        activation.pending = schedule(kernel, activation.task.steps.work, activation)
    else:
        _prepare_success(kernel, activation)
        return target
    return None


@inline
def _next_state(activation: Activation) -> str | None:
    """Returns the state to enter next, or None while all candidates are behind closed gates."""
    if activation.task.working_state and not activation.requested_state:
        return activation.task.states.success[0]
    return _choose_next_state(activation)


def _choose_next_state(activation: Activation) -> str | None:
    task = activation.task
    state = activation.state
    requested_state = activation.requested_state
    choices = (requested_state,) if requested_state else task.states.onward[state] or task.states.successors[state][:1]
    if task.gated and not task.gated.isdisjoint(choices):
        return next((gate for gate in (activation.for_each_parent or activation).opened_gates if gate in choices), None)
    if len(choices) > 1:
        raise FaultError(Fault("output", f"in `{state}` it must give `next`: {listing(choices, 'or')}"))
    return choices[0]


def _fault_of_transition(activation: Activation, state: str) -> Fault:
    return Fault(state, f"it went from `{activation.state}` to `{state}`")


@inline
def _prepare_success(kernel: KernelState, activation: Activation) -> None:
    task = activation.task
    validation.require_all(activation, activation.outputs)
    if task.sets:
        _set_variables(activation)
        kernel.recorder.note_assignments(activation)
    if activation.call:
        kernel.hooks.count_call(kernel, activation)
    for name, count in task.releases:
        kernel.hooks.release_kept(kernel, activation, name, count)


@inline
def _set_variables(activation: Activation) -> None:
    """Carries out a task's `set` lines, either all of them or none."""
    instance = activation.instance
    scope = activation.scope.with_local(activation.scope.local | activation.outputs)
    before = instance.values
    instance.values = before.copy()
    try:
        for name, evaluate in activation.task.sets:
            variable = instance.flow.variables[name]
            instance.values[name] = validation.checked(variable, evaluate(scope), variable.folder)
    except FaultError as error:
        instance.values = before
        raise FaultError(_fault_of_setting(error.fault)) from None


def _fault_of_setting(cause: Fault) -> Fault:
    return replace(cause, message=f"cannot `set`: {cause.message}")
