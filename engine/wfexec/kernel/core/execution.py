"""A started activation runs each state's operation, has the result validated, and moves on."""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledOperation
from wfexec.kernel.core import lifecycle, validation
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import Fault, FaultError
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.problems import listing
from wfsl.values import Value, Values


@steps.START.define
@inline
def start(kernel: KernelState, activation: Activation, works_at_once: bool = False) -> None:
    """It has passed its queues."""
    task = activation.task
    resumed_step = activation.resumes if activation.resumes and activation.has_started else None
    if activation.resumes:
        activation.resumes = None
    activation.has_started = True
    activation.set_status(ActivationStatus.WORKING)
    kernel.recorder.started(kernel, activation)
    lifecycle.cancel_alarm(kernel, activation)
    if task.keeps and not activation.has_kept:
        kernel.hooks.hand_to_case(kernel, activation)
    if resumed_step:
        activation.pending = schedule(kernel, resumed_step, activation)
        return
    if kernel.remembered_changes:
        kernel.hooks.recall_cures(kernel, activation)
    if not task.working_state:
        work(kernel, activation)
        return
    lifecycle.enter(kernel, activation, task.working_state)
    if task.starts_unobserved and activation.whole and not activation.whole.has_started:
        activation.whole.has_started = True
        lifecycle.enter(kernel, activation.whole, task.working_state)
    if works_at_once:
        work(kernel, activation)
    else:
        activation.pending = schedule(kernel, task.steps.work, activation)


@steps.WORK.define
@inline
def work(kernel: KernelState, activation: Activation) -> None:
    """Does what there is to do in its state."""
    stand_in, is_failing = activation.stand_in, activation.heading in activation.task.states.failure
    if activation.attempt:
        kernel.hooks.resume_attempt(kernel, activation)
    elif activation.transactions and is_failing:
        kernel.hooks.abort_last(kernel, activation, steps.WORK)
    elif stand_in:
        try:
            _meet_injections(kernel, activation, "")
            kernel.hooks.begin_stand_in(kernel, activation, stand_in)
        except FaultError as error:
            kernel.hooks.handle_fault(kernel, activation, error.fault)
    elif operation := activation.operation:
        perform(kernel, activation, operation)
    elif is_failing:
        lifecycle.wind_up(kernel, activation)
    else:
        proceed(kernel, activation)


@inline
def perform(kernel: KernelState, activation: Activation, operation: CompiledOperation) -> None:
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
    """Gives its outputs, if it takes no time. May raise `FaultError`."""
    scope, kind = activation.scope, operation.kind
    if not activation.stand_in:
        _meet_injections(kernel, activation, kind)
    if operation.assignments or (not activation.task.works_only_once and activation.outputs):
        scope = scope.with_local(activation.outputs | scope.local)
    kernel.recorder.note_reads(activation, scope, operation.reads)
    timeout = allowance(activation, "timeout", scope)
    if operation.is_external:
        kernel.hooks.launch(kernel, activation, operation, scope, timeout)
        return NOTHING
    value: Value = operation.value(scope) if operation.value else None
    if operation.is_instant:
        produced = assigned(operation.assignments, scope)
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
def assigned(assignments: list[tuple[str, Value, bool]], scope: Scope) -> Values:
    """Evaluates outputs in turn. Those that later ones may read are added to the scope, which must be a copy."""
    produced = {}
    for name, evaluate, is_read_later in assignments:
        value = evaluate(scope)
        produced[name] = value
        if is_read_later:
            scope.local[name] = value
    return produced


@inline
def allowance(activation: Activation, name: str, scope: Scope) -> Value:
    """Gives its `memory`, `cores` or `timeout`, as a remedy has set it or else as the task does."""
    if activation.repair and name in activation.repair.allowances:
        return activation.repair.allowances[name]
    own = activation.task.settings.get(name)
    return own(scope) if own else None


@inline
def passed_inputs(activation: Activation) -> Values:
    """The item of a use's `for each` is in scope, but it is passed on only as an input."""
    return _without_item(activation) if activation.task.each else activation.scope.local


def _without_item(activation: Activation) -> Values:
    inputs, each = activation.scope.local, activation.task.each
    if each and not each.is_input and all(one.name != each.variable for one in activation.task.inputs):
        return {name: value for name, value in inputs.items() if name != each.variable}
    return inputs


@inline
def _meet_injections(kernel: KernelState, activation: Activation, kind: str) -> None:
    if kernel.injections and not activation.heading:
        kernel.hooks.inject_fault(kernel, activation, kind)


# ---- Results


@steps.CONCLUDE.define
@inline
def conclude(kernel: KernelState, subject: tuple[Activation, Values]) -> None:
    """Its operation has given a result."""
    activation, produced = subject
    lifecycle.cancel_alarm(kernel, activation)
    activation.child = None
    if activation.taken:
        activation.taken = None
    _accept(kernel, activation, produced)


@inline
def _accept(kernel: KernelState, activation: Activation, produced: Values) -> None:
    if activation.heading in activation.task.states.failure:
        if activation.transactions:
            kernel.hooks.commit_first(kernel, activation, steps.WIND_UP)
        else:
            lifecycle.wind_up(kernel, activation)
        return
    try:
        outputs = validation.validate(kernel, activation, produced)
    except FaultError as error:
        kernel.hooks.handle_fault(kernel, activation, error.fault)
    else:
        go_on(kernel, activation, outputs, produced.get("next") if activation.task.states.is_drawn else None)


@inline
def go_on(kernel: KernelState, activation: Activation, outputs: Values, wanted: str | None) -> None:
    """Takes outputs that have passed every validator."""
    activation.outputs = outputs
    if activation.performing:
        activation.performing = None
    if activation.task.is_stateful:
        activation.call = activation.launch
    if activation.transactions:
        activation.transactions[-1].is_accepted = True
    if activation.repair and not activation.has_started:
        _skip_to_work(kernel, activation)
    if wanted and activation.task.states.is_drawn:
        activation.wanted = wanted
    if activation.repair and activation.repair.fault:
        activation.repair.has_result = True
    if activation.transactions:
        kernel.hooks.hand_over_transactions(activation)
    proceed(kernel, activation)


def _skip_to_work(kernel: KernelState, activation: Activation) -> None:
    """It gave up queueing, and has its result from elsewhere."""
    activation.has_started = True
    if not activation.has_work_in(activation.state):
        lifecycle.enter(kernel, activation, activation.task.states.onward[activation.state][0])


@steps.PROCEED.define
@inline
def proceed(kernel: KernelState, activation: Activation) -> None:
    """Takes it to its next state. What goes wrong here is no fault of the operation, so no planner hears of it."""
    try:
        success = _advance(kernel, activation)
    except FaultError as error:
        _fail_on_the_way(kernel, activation, error.fault)
    else:
        if success:
            lifecycle.end(kernel, activation, success, is_last=True)


def _fail_on_the_way(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    if activation.is_committing:
        lifecycle.stall(kernel, activation, replace(fault, task=activation.path))
    else:
        lifecycle.fail(kernel, activation, fault)


@inline
def _advance(kernel: KernelState, activation: Activation) -> str | None:
    """Gives the state of success in which it is to end, if it has come so far."""
    states = activation.task.states
    commits_now = activation.heading or not states.holds_pledges
    if activation.transactions and commits_now and activation.wanted not in states.failure:
        kernel.hooks.commit_first(kernel, activation, steps.PROCEED)
        return None
    target = activation.heading or _way_on(activation)
    if activation.transactions and target in states.success:
        activation.wanted = target
        activation.is_committing = True
        kernel.hooks.commit_first(kernel, activation, steps.PROCEED)
        return None
    if activation.repair and activation.repair.has_result:  # only now, since a commit may fault too
        kernel.hooks.note_cure(kernel, activation)
    if target is None:
        activation.set_status(ActivationStatus.AT_GATE)
        return None
    if activation.wanted or activation.launch:
        activation.wanted = activation.launch = None
    if target in states.failure:
        lifecycle.fail(kernel, activation, _fault_of_going(activation, target), target)
    elif target not in states.success:
        lifecycle.enter(kernel, activation, target)
        activation.pending = schedule(kernel, activation.task.steps.work, activation)
    elif activation.has_work_in(target) and not activation.heading:
        # A final state's operation runs on the way in, so that no rule sees a success that then fails.
        activation.heading = target
        activation.pending = schedule(kernel, activation.task.steps.work, activation)
    else:
        _prepare_success(kernel, activation)
        return target
    return None


@inline
def _way_on(activation: Activation) -> str | None:
    """Gives nothing while every way is behind a closed gate."""
    if activation.task.working_state and not activation.wanted:
        return activation.task.states.success[0]
    return _choose_way(activation)


def _choose_way(activation: Activation) -> str | None:
    task, state, wanted = activation.task, activation.state, activation.wanted
    choices = (wanted,) if wanted else task.states.onward[state] or task.states.successors[state][:1]
    if task.gated and not task.gated.isdisjoint(choices):
        return next((gate for gate in (activation.whole or activation).opened if gate in choices), None)
    if len(choices) > 1:
        raise FaultError(Fault("output", f"in `{state}` it must give `next`: {listing(choices, 'or')}"))
    return choices[0]


def _fault_of_going(activation: Activation, state: str) -> Fault:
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
        kernel.hooks.release_kept(kernel, activation.instance.case, name, count)


@inline
def _set_variables(activation: Activation) -> None:
    """All of a task's `set`s happen, or none."""
    instance, scope = activation.instance, activation.scope
    scope = scope.with_local(scope.local | activation.outputs)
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
