"""Takes a failed case up again. What failed is tried as the same activation, so it keeps its place in every order."""

from wfexec.kernel import steps
from wfexec.kernel.core import admission, joins, lifecycle, rules
from wfexec.kernel.core.agenda import schedule, schedule_at, schedule_first
from wfexec.kernel.features import kept_resources, monitors, signals, streams
from wfexec.kernel.messages import MAIN, Event, Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.for_each import MultiInstance
from wfexec.kernel.state.instances import Case, Instance
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.repairs import Repair
from wfsl.model.faults import IN_DOUBT


def can_retry(case: Case) -> bool:
    """Not if its own rules failed or ended it: their tokens are spent, so a part could pass for the whole."""
    main = case.main
    return main is not None and _is_whole(main) and (main.parent is None or main.parent.child is main)


def retry_case(kernel: KernelState) -> None:
    if (case := kernel.last_failed) and case.root and can_retry(case):
        kernel.cases[case.number], kernel.last_failed = case, None
        kept_resources.take_kept(kernel, case.kept)
        retry_instance(kernel, case.root)
        monitors.start(kernel)


@steps.RETRY_INSTANCE.define
def retry_inside(kernel: KernelState, compound: Activation) -> None:
    assert compound.child
    retry_instance(kernel, compound.child)


def retry_instance(kernel: KernelState, instance: Instance) -> None:
    failed, instance.failed = instance.failed, ()
    if instance.outermost and instance.is_closed:
        instance.outermost.recursive += 1
    instance.is_closed, instance.fault, instance.first_failure = False, None, None
    signals.listen(kernel, instance)
    for delay in instance.delays.values():
        assert delay.timer and delay.timer.time is not None
        delay.timer = schedule_at(kernel, delay.timer.time, steps.DELAY_OVER, delay)
    stragglers = (one for one in instance.stragglers if one.status != ActivationStatus.ENDED)
    for activation in sorted((*instance.activations(), *failed, *stragglers), key=lambda one: one.id):
        _take_up(kernel, activation)
    if (composition := instance.composition) and (composer := instance.parent):
        composition.culprit, composition.reason, composition.awaits_plans = "", "the run was resumed", True
        composer.pending = schedule_first(kernel, steps.FIND_PLAN, composer)
    instance.request_review()


def _is_whole(instance: Instance) -> bool:
    return not (instance.is_broken or instance.is_stopping)


def _take_up(kernel: KernelState, activation: Activation) -> None:
    has_ended = activation.status == ActivationStatus.ENDED
    if has_ended:
        _bring_back(kernel, activation)
    if copies := activation.copies:
        _take_up_copies(kernel, activation, copies, has_ended)
    elif has_ended:
        _try_again(kernel, activation)
    elif not activation.has_started:
        activation.next_stage = 0
        admission.restart(kernel, activation)
    elif (repair := activation.repair) and _is_in_doubt(activation, repair):  # only a remedy may do the work again
        repair.uses, repair.broken = {}, ()
        admission.regain(kernel, activation, steps.PLAN)
    elif activation.status != ActivationStatus.WORKING:
        is_at_gate = activation.status == ActivationStatus.AT_GATE
        if not is_at_gate:
            _forget_repairs(activation)
        admission.regain(kernel, activation, activation.resumes or (steps.PROCEED if is_at_gate else steps.WORK))


def _is_in_doubt(activation: Activation, repair: Repair) -> bool:
    """It has stalled, or a person was being asked about its commit."""
    if activation.status == ActivationStatus.LISTENING:
        return repair.fault is not None and repair.fault.kind == IN_DOUBT
    return activation.status == ActivationStatus.HELD and activation.resumes is None


def _bring_back(kernel: KernelState, activation: Activation) -> None:
    instance, task = activation.instance, activation.task
    kernel.live_count += 1
    activation.set_status(ActivationStatus.QUEUED)
    if activation.whole is None:
        instance.live[activation.id] = activation
        live = instance.live_by_task.get(task, {}) | {activation.id: activation}
        instance.live_by_task[task] = dict(sorted(live.items()))
        streams.hold(activation.scope.credits)
    if task.name and not activation.copies:
        data = {"path": activation.address}
        kernel.events.append(
            Event(kernel.now, "again", activation.path, activation.state, Phase.QUEUED, activation.id, data)
        )
    assert activation.before
    activation.state, activation.outputs = activation.before
    activation.fault = activation.wanted = activation.resumes = None


def _take_up_copies(kernel: KernelState, whole: Activation, copies: MultiInstance, has_ended: bool) -> None:
    whole.set_status(ActivationStatus.FOLLOWING)
    if has_ended or whole.fault:
        whole.fault = whole.wanted = None
        copies.live, copies.failed = dict(sorted((copies.live | copies.failed).items())), {}
    if has_ended:
        _enter_again(kernel, whole)
    for copy in list(copies.live.values()):
        if copy.state in copy.task.states.success:  # after its whole had ended
            kernel.entries.append(ScheduledStep(steps.ENTERED, (copy, copy.state, copy.outputs)))
            continue
        for passed in copies.passed.values() if copy.status == ActivationStatus.ENDED else ():
            passed.pop(copy.index, None)
        _take_up(kernel, copy)


def _try_again(kernel: KernelState, activation: Activation) -> None:
    """In the state where it failed, unless what it did before that has been undone."""
    task, states = activation.task, activation.task.states
    was_undone = (states.holds_pledges and not states.is_simple) or activation.performing or activation.heading
    activation.heading, activation.performing, activation.is_committing = None, None, False
    _forget_repairs(activation)
    if activation.child is None:  # its own check refused what its steps had made
        activation.composition = None
    elif not _is_whole(activation.child):
        if composition := activation.composition:
            composition.without, composition.fired, composition.branch = (), (), MAIN
        lifecycle.cancel_inside(kernel, activation)
    if activation.has_started and not was_undone:
        admission.regain(kernel, activation, steps.ENTER_AGAIN)
        return
    activation.told = tuple(
        leaf for leaf in activation.told if all(leaf is not taken for taken, _ in activation.withdrawn)
    )
    activation.state, activation.outputs, activation.withdrawn = task.states.initial, NOTHING, ()
    activation.has_started, activation.next_stage = False, 0
    kernel.entries.append(ScheduledStep(steps.ENTERED, (activation, activation.state, NOTHING)))
    admission.restart(kernel, activation)


@steps.ENTER_AGAIN.define
def enter_again(kernel: KernelState, activation: Activation) -> None:
    activation.pending = schedule(kernel, steps.WORK, activation)
    _enter_again(kernel, activation)


def _enter_again(kernel: KernelState, activation: Activation) -> None:
    """The tokens that its failure took back return. Rules that have used theirs hear nothing more."""
    lifecycle.enter(kernel, activation, activation.state)
    openings: joins.Openings = []
    for leaf, token in activation.withdrawn:
        joins.place(activation.instance, [leaf], token, openings)
    activation.withdrawn = ()
    rules.apply_all(kernel, activation.instance, openings)


def _forget_repairs(activation: Activation) -> None:
    """Budgets are fresh, and the request is as it was given. Only the folders to carry from stay."""
    if repair := activation.repair:
        activation.scope = activation.scope.with_local(repair.given)
        activation.repair = Repair(repair.given, retries=repair.retries + 1, folders=repair.folders)
