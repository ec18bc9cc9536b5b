"""Retries a failed case. What failed is tried as the same activation, so it keeps its place in every order."""

from wfexec.kernel import editions, steps
from wfexec.kernel.core import admission, joins, lifecycle, rules
from wfexec.kernel.core.agenda import schedule, schedule_first
from wfexec.kernel.core.instances import workers
from wfexec.kernel.features import kept_resources, monitors, steering, streams, suspensions
from wfexec.kernel.features.failing_work import needs_resources
from wfexec.kernel.messages import MAIN, Event, Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.for_each import MultiInstance
from wfexec.kernel.state.instances import Case, Instance
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.repairs import RepairProgress
from wfsl.model.faults import IN_DOUBT
from wfsl.model.structures import CANCELLED


def can_retry(case: Case) -> bool:
    """Tells whether a failed case can be retried.

    It cannot if its own rules failed it: their tokens are spent, so a partial result could pass as complete.
    """
    main = case.main
    return main is not None and _is_retryable(main) and (main.parent is None or main.parent.child is main)


def fails_for_good_inside(main: Instance) -> bool:
    """Tells whether a retry would have to begin a compound task's workflow anew, and so repeat its finished work."""
    if main.kernel.edition < editions.INNER_FAILURES_CAN_BE_FINAL:
        return False
    found = [main]
    for instance in found:
        for activation in (*instance.activations(), *instance.failed):
            if activation.missed_ending:  # a rule has ended it, so it does not run again
                continue
            copies = activation.copies
            failed_copies = copies.failed.values() if copies and activation.fault else ()
            for worker in (*copies.live.values(), *failed_copies) if copies else (activation,):
                if (child := worker.child) and not child.returns_to:
                    # A composed task keeps the results of its steps, even if it has to plan anew.
                    if worker.status == ActivationStatus.ENDED and child.cannot_retry and not child.composition:
                        return True
                    found.append(child)
    return False


def retry_case(kernel: KernelState) -> None:
    """Reopens the failed case. If the run is retracing its absence, the retry itself waits for the present."""
    if (case := kernel.last_failed) and case.root and can_retry(case):
        kernel.cases[case.number] = case
        kernel.last_failed = None
        kept_resources.take_kept(kernel, kept_resources.units_kept(case))
        if kernel.serial_before_absence is None:
            retry_instance(kernel, case.root)
            monitors.start(kernel)
        else:
            suspensions.reopen(kernel, case.root)


def retry_reopened(kernel: KernelState) -> None:
    """Retries the cases that were reopened, now that the run has caught up with the present.

    One in which another task has failed meanwhile ends with that fault, since a retry would undo a missed deadline.
    """
    new_fault = kernel.fault_in_absence
    kernel.fault_in_absence = None
    for case in list(kernel.cases.values()):
        if case.root and case.root.awaits_retry and new_fault and not case.root.cannot_retry:
            case.root.fault = new_fault
            case.root.awaits_retry = False
            case.root.request_review()
        elif case.root and case.root.awaits_retry:
            retry_instance(kernel, case.root)
            monitors.start(kernel)


@steps.RETRY_INSTANCE.define
def retry_inside(kernel: KernelState, compound: Activation) -> None:
    assert compound.child
    retry_instance(kernel, compound.child)


def retry_instance(kernel: KernelState, failed: Instance) -> None:
    """Resumes all that is unfinished in a failed instance, and in the workflows that were suspended with it."""
    if failed.is_closed and kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK:
        suspensions.reopen(kernel, failed)
    elif failed.is_closed:
        suspensions.open_rules(kernel, failed)
    found = [failed]
    for instance in found:
        was_reopened = instance.awaits_retry
        instance.awaits_retry = False
        working = (one for one in workers(instance) if one.status == ActivationStatus.WORKING)
        found += (one.child for one in working if one.child and one.child.awaits_retry and not one.child.is_closed)
        if was_reopened and instance.cannot_retry:  # its own rules have failed it meanwhile
            instance.request_review()
        else:
            _resume_instance(kernel, instance)


def drop_spent_failure(kernel: KernelState, instance: Instance) -> None:
    """Takes up the compound task around a reopened instance, once rules have cancelled all that had failed in it.

    Nothing is left to try again there, so the instance can come to its end at the time when it would have.
    """
    compound = instance.parent
    is_spent = all(one.state == CANCELLED for one in instance.failed) and not instance.counts[ActivationStatus.HELD]
    if compound is None or not is_spent or instance.cannot_retry or kernel.recorder.is_simulated:
        return
    task = compound.task
    outer = compound.instance
    is_plain = task.working_state and not (compound.entering_state or needs_resources(task) or "limit" in task.settings)
    if compound in outer.failed and is_plain:
        _forget_failure(kernel, instance)
        outer.failed = tuple(one for one in outer.failed if one is not compound)
        _make_live_again(kernel, compound)
        _forget_repairs(compound)
        compound.began_after_failure = True
        compound.set_status(ActivationStatus.WORKING)
        _enter_again(kernel, compound)
        instance.request_review()
        outer.request_review()


def _forget_failure(kernel: KernelState, instance: Instance) -> None:
    for activation in instance.failed:
        if activation.state == CANCELLED and not kernel.recorder.is_simulated:  # only the journal has yet to hear of it
            _note_retry(kernel, activation)
            kernel.recorder.ended(kernel, activation, CANCELLED)
    instance.failed = ()
    instance.fault = None
    instance.first_failure = None


def _resume_instance(kernel: KernelState, instance: Instance) -> None:
    failed = [one for one in instance.failed if one.state != CANCELLED]
    _forget_failure(kernel, instance)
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
    activation.began_after_failure = False
    if has_ended:
        _make_live_again(kernel, activation)
    elif _is_going_on(kernel, activation):
        return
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


def _is_going_on(kernel: KernelState, activation: Activation) -> bool:
    """Tells whether an activation is under way already, since it does no work or has no copies to run."""
    if kernel.edition < editions.FAILURES_HOLD_ONLY_WORK:
        return False
    is_awaiting_signal = activation.signal is not None or bool(activation.pending and activation.pending.subject)
    return is_awaiting_signal or activation.status in (ActivationStatus.QUEUED, ActivationStatus.AT_GATE)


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
    _note_retry(kernel, activation)
    assert activation.before_failure
    if kernel.edition >= editions.RETRIES_COUNT_ONCE:
        steering.uncount_failure(activation)
        activation.counted_states = activation.counted_states[:-1]
        activation.repeated_states = tuple(dict.fromkeys((*activation.counted_states, activation.before_failure[0])))
    activation.state, activation.outputs = activation.before_failure
    activation.fault = activation.requested_state = activation.resume_step = None


def _note_retry(kernel: KernelState, activation: Activation) -> None:
    if activation.task.name and not activation.copies:
        data = {"path": activation.address}
        kernel.events.append(
            Event(kernel.now, "again", activation.path, activation.state, Phase.QUEUED, activation.id, data)
        )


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
    is_finishing = (
        activation.entering_state in states.success
        and not activation.running_state
        and kernel.edition >= editions.FINAL_OPERATIONS_ARE_RETRIED_ALONE
    )
    is_transactional = states.defers_commit and not states.is_simple
    was_undone = not is_finishing and (is_transactional or activation.running_state or activation.entering_state)
    activation.entering_state = activation.entering_state if is_finishing else None
    activation.running_state = None
    activation.is_committing = False
    _forget_repairs(activation)
    if activation.child is None:  # its own check refused what its steps had made
        activation.composition = None
    elif not (_is_retryable(activation.child) or activation.child.awaits_retry):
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
    delays = activation.delays  # They began while it lay failed, and it is not leaving their state now.
    activation.delays = None
    lifecycle.enter(kernel, activation, activation.state)
    activation.delays = delays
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
