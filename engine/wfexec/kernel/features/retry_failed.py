"""Retries a failed case. What failed is tried as the same activation, so it keeps its place in every order."""

from wfexec.kernel import editions, steps
from wfexec.kernel.core import admission, joins, lifecycle, rules
from wfexec.kernel.core.agenda import schedule, schedule_at, schedule_first
from wfexec.kernel.features import kept_resources, monitors, signals, steering, streams
from wfexec.kernel.messages import MAIN, Event, Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.for_each import MultiInstance
from wfexec.kernel.state.instances import Case, Instance
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.repairs import RepairProgress
from wfsl.model.faults import IN_DOUBT


def can_retry(case: Case) -> bool:
    """Tells whether a failed case can be retried.

    It cannot if its own rules failed it: their tokens are spent, so a partial result could pass as complete.
    """
    main = case.main
    return main is not None and _is_retryable(main) and (main.parent is None or main.parent.child is main)


def retry_case(kernel: KernelState) -> None:
    if (case := kernel.last_failed) and case.root and can_retry(case):
        kernel.cases[case.number] = case
        kernel.last_failed = None
        kept_resources.take_kept(kernel, kept_resources.units_kept(case))
        retry_instance(kernel, case.root)
        monitors.start(kernel)


@steps.RETRY_INSTANCE.define
def retry_inside(kernel: KernelState, compound: Activation) -> None:
    assert compound.child
    retry_instance(kernel, compound.child)


def retry_instance(kernel: KernelState, instance: Instance) -> None:
    """Reopens a failed instance, and resumes its delays and all its unfinished activations."""
    failed = instance.failed
    instance.failed = ()
    if instance.outermost and instance.is_closed:
        instance.outermost.recursive_count += 1
    instance.is_closed = False
    instance.fault = None
    instance.first_failure = None
    signals.listen(kernel, instance)
    for delay in instance.delays.values():
        assert delay.timer and delay.timer.time is not None
        delay.timer = schedule_at(kernel, delay.timer.time, steps.DELAY_OVER, delay)
    stragglers = (one for one in instance.committing_copies if one.status != ActivationStatus.ENDED)
    for activation in sorted((*instance.activations(), *failed, *stragglers), key=lambda one: one.id):
        _resume_activation(kernel, activation)
    for activation in failed:
        ending = activation.missed_ending
        activation.missed_ending = None
        if ending and kernel.edition >= editions.RETRIES_OBEY_RULES:  # its work is only scheduled, so none of it begins
            steering.end_in(kernel, activation, ending)
    if (composition := instance.composition) and (composed_task := instance.parent):
        composition.culprit = ""
        composition.reason = "the run was resumed"
        composition.awaits_plans = True
        composed_task.pending = schedule_first(kernel, steps.FIND_PLAN, composed_task)
    instance.request_review()


def _is_retryable(instance: Instance) -> bool:
    is_stopped_for_good = instance.is_stopping and instance.kernel.edition < editions.RETRIES_OBEY_RULES
    return not (instance.cannot_retry or is_stopped_for_good)


def _resume_activation(kernel: KernelState, activation: Activation) -> None:
    has_ended = activation.status == ActivationStatus.ENDED
    if has_ended:
        _make_live_again(kernel, activation)
    if copies := activation.copies:
        _resume_copies(kernel, activation, copies, has_ended)
    elif has_ended:
        _try_again(kernel, activation)
    elif not activation.has_started:
        activation.next_stage = 0
        admission.restart(kernel, activation)
    elif (repair := activation.repair) and _is_in_doubt(activation, repair):  # only a remedy may do the work again
        repair.uses = {}
        repair.broken = ()
        admission.reacquire_resources(kernel, activation, steps.CHOOSE_REMEDY)
    elif activation.status != ActivationStatus.WORKING:
        is_at_gate = activation.status == ActivationStatus.AT_GATE
        if not is_at_gate:
            _forget_repairs(activation)
        admission.reacquire_resources(
            kernel, activation, activation.resume_step or (steps.PROCEED if is_at_gate else steps.WORK)
        )


def _is_in_doubt(activation: Activation, repair: RepairProgress) -> bool:
    """Tells whether an activation has stalled in its commit, or a person was being asked about that."""
    if activation.status == ActivationStatus.LISTENING:
        return repair.fault is not None and repair.fault.kind == IN_DOUBT
    return activation.status == ActivationStatus.HELD and activation.resume_step is None


def _make_live_again(kernel: KernelState, activation: Activation) -> None:
    instance = activation.instance
    task = activation.task
    kernel.live_count += 1
    activation.set_status(ActivationStatus.QUEUED)
    if activation.for_each_parent is None:
        instance.live[activation.id] = activation
        live = instance.live_by_task.get(task, {}) | {activation.id: activation}
        instance.live_by_task[task] = dict(sorted(live.items()))
        streams.hold(activation.scope.credits)
    if task.name and not activation.copies:
        data = {"path": activation.address}
        kernel.events.append(
            Event(kernel.now, "again", activation.path, activation.state, Phase.QUEUED, activation.id, data)
        )
    assert activation.before_failure
    activation.state, activation.outputs = activation.before_failure
    activation.fault = activation.requested_state = activation.resume_step = None


def _resume_copies(kernel: KernelState, parent: Activation, copies: MultiInstance, has_ended: bool) -> None:
    parent.set_status(ActivationStatus.FOLLOWING)
    if has_ended or parent.fault:
        parent.fault = parent.requested_state = None
        copies.live = dict(sorted((copies.live | copies.failed).items()))
        copies.failed = {}
    if has_ended:
        _enter_again(kernel, parent)
    for copy in list(copies.live.values()):
        if copy.state in copy.task.states.success:  # it succeeded after its parent had ended
            kernel.entries.append(ScheduledStep(steps.ENTERED, (copy, copy.state, copy.outputs)))
            continue
        if copy.status == ActivationStatus.ENDED:
            for passed in copies.passed.values():
                passed.pop(copy.index, None)
        _resume_activation(kernel, copy)


def _try_again(kernel: KernelState, activation: Activation) -> None:
    """Retries an activation in the state where it failed, or from the start if its earlier work has been undone."""
    states = activation.task.states
    was_undone = (
        (states.defers_commit and not states.is_simple) or activation.running_state or activation.entering_state
    )
    activation.entering_state = None
    activation.running_state = None
    activation.is_committing = False
    _forget_repairs(activation)
    if activation.child is None:  # its own check refused what its steps had made
        activation.composition = None
    elif not _is_retryable(activation.child):
        if composition := activation.composition:
            composition.without = ()
            composition.triggered_branches = ()
            composition.branch = MAIN
        lifecycle.cancel_inside(kernel, activation)
    if activation.has_started and not was_undone:
        admission.reacquire_resources(kernel, activation, steps.ENTER_AGAIN)
        return
    activation.notified_leaves = tuple(
        leaf for leaf in activation.notified_leaves if all(leaf is not taken for taken, _ in activation.withdrawn)
    )
    activation.state = activation.task.states.initial
    activation.outputs = NOTHING
    activation.withdrawn = ()
    activation.has_started = False
    activation.next_stage = 0
    kernel.entries.append(ScheduledStep(steps.ENTERED, (activation, activation.state, NOTHING)))
    admission.restart(kernel, activation)


@steps.ENTER_AGAIN.define
def enter_again(kernel: KernelState, activation: Activation) -> None:
    activation.pending = schedule(kernel, steps.WORK, activation)
    _enter_again(kernel, activation)


def _enter_again(kernel: KernelState, activation: Activation) -> None:
    """Re-enters a state, and returns the tokens that the failure took back. Rules that used theirs get no new ones."""
    lifecycle.enter(kernel, activation, activation.state)
    openings: joins.Openings = []
    for leaf, token in activation.withdrawn:
        joins.place(activation.instance, [leaf], token, openings)
    activation.withdrawn = ()
    rules.apply_all(kernel, activation.instance, openings)


def _forget_repairs(activation: Activation) -> None:
    """Resets the remedies' budgets and changes. Only the count of retries and the folders to carry from stay."""
    if repair := activation.repair:
        activation.scope = activation.scope.with_local(repair.given)
        activation.repair = RepairProgress(repair.given, retries=repair.retries + 1, folders=repair.folders)
