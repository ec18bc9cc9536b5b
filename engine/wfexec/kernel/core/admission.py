"""Takes an activation from being enabled to starting: evaluates its inputs, ranks it, and passes its three queues."""

from collections import Counter

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import ClaimOption, Claims, CompiledInput, CompiledTask
from wfexec.kernel.core import execution, lifecycle, resources
from wfexec.kernel.core.agenda import schedule, schedule_at, schedule_first
from wfexec.kernel.core.validation import checked
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import always_true, harmless, inline
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.composition import PlanStepState
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.resources import Demands, Pool, WaitQueue
from wfsl import limits
from wfsl.values import Values

# An activation passes these queues in turn, and keeps what it got from each.
_LIMIT, _RESOURCES, _SLOT, _READY = range(4)
PAST_RESOURCES = _SLOT


@inline
def enable(
    kernel: KernelState,
    task: CompiledTask,
    scope: Scope,
    given: Values,
    is_last: bool = False,
    plan_step: PlanStepState | None = None,
) -> None:
    """Creates an activation of the task, and lets it queue. The values in `given` override its inputs."""
    if kernel.options and kernel.hooks.is_left_out(scope.instance, task):
        return
    sources = kernel.recorder.sources_of_inputs(scope, task, given)
    try:
        own_scope = (
            scope.with_local(evaluate_inputs(_shared_inputs(task, given), scope, given, {})) if task.inputs else scope
        )
    except FaultError as error:
        arrive_and_fail(kernel, _register(kernel, task, scope, plan_step), NOTHING, error.fault)
        return
    activation = _register(kernel, task, own_scope, plan_step)
    if task.each:
        kernel.hooks.make_copies(kernel, activation, sources, is_last)
    else:
        arrive(kernel, activation, own_scope.local, sources)
        admit(kernel, activation, own_scope, is_last)


@steps.ENABLE.define
@inline
def enable_as_a_step(kernel: KernelState, subject: tuple[CompiledTask, Scope, Values]) -> None:
    task, scope, given = subject
    enable(kernel, task, scope, given)


@inline
def _shared_inputs(task: CompiledTask, given: Values) -> list[CompiledInput]:
    if not task.each:
        return task.inputs
    return _inputs_for_all_copies(task, given)


@harmless
def _inputs_for_all_copies(task: CompiledTask, given: Values) -> list[CompiledInput]:
    return [one for one in task.inputs if not one.is_per_copy or one.name in given]


@inline
def evaluate_inputs(declarations: list[CompiledInput], scope: Scope, given: Values, inputs: Values) -> Values:
    """Adds each input to `inputs`, taking its value from `given` or else from its own expression."""
    for declared in declarations:
        evaluate_input(declared, scope, given, inputs)
    return inputs


@inline
def evaluate_input(declared: CompiledInput, scope: Scope, given: Values, inputs: Values) -> None:
    if declared.name in given:
        inputs[declared.name] = checked(declared, given[declared.name], scope.instance.flow.folder)
    else:
        own_scope = scope.with_local(inputs) if declared.reads_inputs else scope
        value = declared.value(own_scope) if declared.value else None
        inputs[declared.name] = value if declared.is_checked_already else checked(declared, value, declared.folder)


@inline
def new_activation(kernel: KernelState, task: CompiledTask, scope: Scope) -> Activation:
    """Creates an activation and counts it as queued. The caller adds it to the live ones."""
    instance = scope.instance
    uses_stand_in = kernel.stand_ins is not None and kernel.hooks.uses_stand_in(kernel, instance, task)
    kernel.live_count += 1
    instance.counts[ActivationStatus.QUEUED] += 1
    kept_scope = scope if task.keeps_its_scope else kernel.blank_scope
    assert kept_scope
    return Activation(
        kernel.next_serial(),
        task,
        instance,
        kept_scope,
        task.states.initial,
        NOTHING,
        ActivationStatus.QUEUED,
        uses_stand_in,
    )


@inline
def _register(kernel: KernelState, task: CompiledTask, scope: Scope, plan_step: PlanStepState | None) -> Activation:
    instance = scope.instance
    activation = new_activation(kernel, task, scope)
    if plan_step and instance.composition:
        activation.plan_step = plan_step
        plan_step.activation = activation.id
        instance.composition.running.append(activation)
    instance.live[activation.id] = activation
    if task.is_looked_up:
        instance.live_by_task.setdefault(task, {})[activation.id] = activation
    if scope.credits:
        kernel.hooks.hold_credits(scope.credits)
    return activation


@inline
def arrive(kernel: KernelState, activation: Activation, inputs: Values, sources: Values = NOTHING) -> None:
    """Puts a new activation into its initial state."""
    task = activation.task
    lifecycle.set_state(kernel, activation, task.states.initial)
    kernel.recorder.enabled(kernel, activation, inputs, sources)
    if not task.starts_unobserved:
        lifecycle.announce_state(kernel, activation, task.states.initial)


def arrive_and_fail(kernel: KernelState, activation: Activation, inputs: Values, fault: Fault) -> None:
    """Fails an activation whose inputs could not be evaluated. It arrives first, so that its history has a start."""
    arrive(kernel, activation, inputs)
    fail_in_setup(kernel, activation, fault)


def fail_in_setup(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    activation.failed_in_setup = True
    lifecycle.fail(kernel, activation, fault)


@harmless
def too_many_tasks() -> Fault:
    return Fault("limit", f"more tasks would be live at once than the limit of {limits.LIVE_ACTIVATIONS:,}")


@inline
def admit(kernel: KernelState, activation: Activation, scope: Scope, is_last: bool = False) -> None:
    """Sets the priority and the deadline of an activation that has arrived, and lets it queue."""
    try:
        if kernel.live_count > limits.LIVE_ACTIVATIONS:
            raise FaultError(too_many_tasks())
        _rank(kernel, activation, scope)
        seek_start(kernel, activation, scope, is_last)
    except FaultError as error:
        fail_in_setup(kernel, activation, error.fault)


@inline
def _rank(kernel: KernelState, activation: Activation, scope: Scope) -> None:
    task = activation.task
    parent = activation.instance.parent
    if kernel.compiled.has_ranks and parent:
        activation.priority = parent.priority
        activation.deadline = parent.deadline
        activation.escalations = parent.escalations
    if "priority" in task.settings:
        activation.priority = task.settings["priority"](scope)
    if "deadline" in task.settings:
        activation.deadline = kernel.after(task.settings["deadline"](scope))
    for within, priority in task.escalations:
        activation.escalations += ((kernel.scaled(within(scope)), priority(scope)),)


@inline
def seek_start(kernel: KernelState, activation: Activation, scope: Scope, is_last: bool = False) -> None:
    """Lets an activation join its first queue, or starts it at once when running ahead. May raise `FaultError`."""
    task = activation.task
    instance = activation.instance
    parent = activation.for_each_parent
    is_held = (instance.fault or instance.awaits_retry) and not kernel.hooks.lets_start(kernel, activation)
    if is_held or (parent and parent.fault and not (kernel.options and kernel.options.keeps_going)):
        activation.set_status(ActivationStatus.HELD)
        kernel.recorder.set_aside(kernel, activation)
        if "patience" in task.settings and kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK:
            set_patience(kernel, activation, task.settings["patience"](scope))
        return
    if task.gated and _is_behind_closed_gates(activation):
        activation.set_status(ActivationStatus.AT_GATE)
        kernel.recorder.set_aside(kernel, activation)
        return
    patience = task.settings["patience"](scope) if "patience" in task.settings else None
    if "limit" in task.settings and task not in instance.pools:
        set_patience(kernel, activation, patience)
        patience = None
        instance.pools[task] = _pool_for_limit(task.settings["limit"](scope))
    may_run_ahead = is_last and task.starts_unobserved and "limit" not in task.settings and not instance.case.blocks
    if task.has_queue_rules and kernel.is_closed:  # Free units may be there only for the work in hand.
        may_run_ahead = False
    queue = _queue_for_claims(kernel, activation) if may_run_ahead and task.claims else None
    if may_run_ahead and (not queue or resources.is_uncontested(kernel, queue)) and _would_start_next(kernel, task):
        if queue:
            activation.next_stage = _SLOT
            resources.acquire(kernel, activation, queue)
        execution.start(kernel, activation, works_at_once=True)
    else:
        set_patience(kernel, activation, patience)
        if join_next_queue(kernel, activation):
            activation.pending = schedule(kernel, task.steps.start, activation)


@inline
def set_patience(kernel: KernelState, activation: Activation, patience: float | None) -> None:
    if "patience" in activation.task.settings and patience is not None:
        activation.alarm = schedule_at(kernel, kernel.after(patience), steps.GIVE_UP, activation)


def _is_behind_closed_gates(activation: Activation) -> bool:
    task = activation.task
    opened_gates = (activation.for_each_parent or activation).opened_gates
    return not activation.has_work_in(activation.state) and all(
        state in task.gated and state not in opened_gates for state in task.states.onward[activation.state]
    )


@harmless
def _pool_for_limit(limit: int) -> Pool:
    return Pool(f"its limit of {limit}", limit, limit)


@inline
def _would_start_next(kernel: KernelState, task: CompiledTask) -> bool:
    """Tells whether the task's start would be the next step, or is quiet and would follow only other quiet ones."""
    return not kernel.entries and not kernel.reviews and _is_agenda_clear_for(kernel, task)


@inline
def _is_agenda_clear_for(kernel: KernelState, task: CompiledTask) -> bool:
    return not kernel.agenda or (task.starts_quietly and len(kernel.agenda) == kernel.quiet_steps)


@inline
def join_next_queue(kernel: KernelState, activation: Activation) -> bool:
    """Lets an activation join the next queue that it must pass. Returns True if none is left."""
    task = activation.task
    if "limit" in task.settings and activation.next_stage <= _LIMIT and not _pass_limit(kernel, activation):
        return False
    if task.has_queue_rules:
        if activation.next_stage <= _RESOURCES and (not activation.has_kept or claims_besides_keeps(task.options[0])):
            activation.next_stage = _SLOT
            kernel.hooks.request_by_rules(kernel, activation)
            return False
    elif (
        task.claims
        and activation.next_stage <= _RESOURCES
        and (not activation.has_kept or claims_besides_keeps(task.options[0]))
    ):
        activation.next_stage = _SLOT
        resources.request(kernel, activation, _queue_for_claims(kernel, activation))
        return False
    if task.starts_externally and not activation.uses_stand_in and not activation.has_started:  # noqa: SIM102
        if activation.next_stage <= _SLOT:
            activation.next_stage = _READY
            kernel.hooks.seek_slot(kernel, activation)
            return False
    return True


def _pass_limit(kernel: KernelState, activation: Activation) -> bool:
    pool = activation.instance.pools[activation.task]
    if pool.queues or not pool.free:
        activation.next_stage = _RESOURCES
        resources.request(kernel, activation, resources.queue_for(((pool, 1),)), by_arrival=True)
        return False
    pool.free -= 1
    activation.holds += ((pool, 1),)
    return True


@inline
def _queue_for_claims(kernel: KernelState, activation: Activation) -> WaitQueue:
    if activation.instance.flow.resources or activation.has_kept:
        return always_true(_find_queue(kernel, activation))
    try:
        queue = kernel.queue_of_task[activation.task]
    except KeyError:
        queue = kernel.queue_of_task.setdefault(activation.task, _find_queue(kernel, activation))
    return always_true(queue)


@harmless
def _find_queue(kernel: KernelState, activation: Activation) -> WaitQueue:
    task = activation.task
    claims = claims_besides_keeps(task.options[0]) if activation.has_kept else task.claims
    return resources.queue_for(demands_for(kernel, activation, claims))


def demands_for(kernel: KernelState, activation: Activation, claims: Claims) -> Demands:
    own_pools = activation.instance.pools
    return tuple([(own_pools.get(name) or kernel.pools[name], amount) for name, amount in claims])


def claims_besides_keeps(option: ClaimOption) -> Claims:
    """Returns what an activation must ask for again, if its case has taken over what it keeps."""
    claims = Counter(dict(option.claims))
    for name, amount in option.keeps:
        claims -= Counter({name: amount})
    return tuple(claims.items())


@steps.GRANTED.define
@inline
def granted(kernel: KernelState, activation: Activation) -> None:
    """Moves on an activation that has got what it queued for.

    Serving resumes once the rules have heard of its start.
    """
    is_ready = join_next_queue(kernel, activation)
    if activation.task.starts_unobserved and not resources.has_more_to_serve(kernel):
        resources.end_serving(kernel)
    else:
        kernel.agenda.appendleft(ScheduledStep(kernel.compiled.steps.serve, kernel))
    if is_ready:
        works_at_once = activation.task.starts_unobserved and _is_agenda_clear_for(kernel, activation.task)
        execution.start(kernel, activation, works_at_once)


@steps.GIVE_UP.define
def give_up(kernel: KernelState, activation: Activation) -> None:
    """Raises the fault `abandoned` in an activation that has run out of patience."""
    queue = activation.queue
    if activation.status == ActivationStatus.HELD and not (queue := kernel.hooks.queue_if_not_held(kernel, activation)):
        activation.alarm = None  # Only a failure has kept it from starting.
        return
    names = [pool.name for pool, _ in queue.demands] if queue else []
    awaited = " and ".join(names) or "its batch"
    leave_unserved(kernel, activation, Fault("abandoned", f"it ran out of patience waiting for {awaited}"))


def leave_unserved(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    """Takes an activation out of its queues, and raises the fault that says why."""
    lifecycle.interrupt(kernel, activation)
    lifecycle.release(kernel, activation)
    activation.next_stage = _LIMIT
    kernel.recorder.left_unserved(kernel, activation, fault)
    activation.pending = schedule_first(kernel, activation.task.steps.fault, (activation, fault))


def reacquire_resources(kernel: KernelState, activation: Activation, then: steps.Step) -> None:
    """Lets a started activation queue again for the resources that it gave back when its workflow failed."""
    activation.resume_step = then
    activation.next_stage = _LIMIT
    activation.set_status(ActivationStatus.QUEUED)
    if join_next_queue(kernel, activation):
        activation.pending = schedule(kernel, steps.START, activation)


@steps.RESTART.define
def restart(kernel: KernelState, activation: Activation) -> None:
    """Lets an activation that has not started queue again, or queue for the first time once its gate has opened."""
    lifecycle.cancel_alarm(kernel, activation)
    activation.set_status(ActivationStatus.QUEUED)
    kernel.recorder.queued_again(kernel, activation)
    try:
        seek_start(kernel, activation, activation.scope)
    except FaultError as error:
        lifecycle.fail(kernel, activation, error.fault)
