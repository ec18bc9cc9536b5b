"""Takes a failed case up again. What failed is tried as the same activation, so it keeps its place in every order."""

from wfexec.kernel import gates, lifecycle, monitors, queues, rules, signals, starting, streams
from wfexec.kernel.agenda import Step, post, post_at, post_first
from wfexec.kernel.messages import MAIN, Event, Phase
from wfexec.kernel.state import NOTHING, Activation, Appointment, Case, Copies, Doing, Instance, Repair, World
from wfsl.model.faults import IN_DOUBT


def can_revive(case: Case) -> bool:
    """Not if its own rules failed or ended it: their tokens are spent, so a part could pass for the whole."""
    main = case.main
    return main is not None and _is_whole(main) and (main.parent is None or main.parent.child is main)


def revive_case(world: World) -> None:
    if (case := world.last_failed) and case.root and can_revive(case):
        world.cases[case.number], world.last_failed = case, None
        queues.take_kept(world, tuple(case.kept))
        revive(world, case.root)
        monitors.take_up(world)


def revive(world: World, instance: Instance) -> None:
    failed, instance.failed = instance.failed, ()
    if instance.outermost and instance.is_closed:
        instance.outermost.recursive += 1
    instance.is_closed, instance.fault, instance.first_failure = False, None, None
    signals.listen(world, instance)
    for delay in instance.delays.values():
        assert delay.timer and delay.timer.time is not None
        delay.timer = post_at(world, delay.timer.time, Step.DELAY_OVER, delay)
    stragglers = (one for one in instance.stragglers if one.doing != Doing.ENDED)
    for activation in sorted((*instance.activations(), *failed, *stragglers), key=lambda one: one.id):
        _take_up(world, activation)
    if (composition := instance.composition) and (composer := instance.parent):
        composition.culprit, composition.reason, composition.is_devising = "", "the run was resumed", True
        composer.pending = post_first(world, Step.DEVISE, composer)
    instance.request_review()


def _is_whole(instance: Instance) -> bool:
    return not (instance.is_broken or instance.is_stopping)


def _take_up(world: World, activation: Activation) -> None:
    has_ended = activation.doing == Doing.ENDED
    if has_ended:
        _bring_back(world, activation)
    if copies := activation.copies:
        _take_up_copies(world, activation, copies, has_ended)
    elif has_ended:
        _try_again(world, activation)
    elif not activation.has_started:
        activation.stage = 0
        starting.restart(world, activation)
    elif (repair := activation.repair) and _is_in_doubt(activation, repair):  # only a remedy may do the work again
        repair.uses, repair.broken = {}, ()
        starting.regain(world, activation, Step.PLAN)
    elif activation.doing != Doing.WORKING:
        is_at_gate = activation.doing == Doing.AT_GATE
        if not is_at_gate:
            _forget_repairs(activation)
        starting.regain(world, activation, activation.resumes or (Step.PROCEED if is_at_gate else Step.WORK))


def _is_in_doubt(activation: Activation, repair: Repair) -> bool:
    """It has stalled, or a person was being asked about its commit."""
    if activation.doing == Doing.LISTENING:
        return repair.fault is not None and repair.fault.kind == IN_DOUBT
    return activation.doing == Doing.HELD and activation.resumes is None


def _bring_back(world: World, activation: Activation) -> None:
    instance, task = activation.instance, activation.task
    world.live_count += 1
    activation.set_doing(Doing.QUEUED)
    if activation.whole is None:
        live = instance.live.get(task, {}) | {activation.id: activation}
        instance.live[task] = dict(sorted(live.items()))
        streams.hold(activation.scope.credits)
    if task.name and not activation.copies:
        data = {"path": activation.address}
        world.events.append(
            Event(world.now, "again", activation.path, activation.state, Phase.QUEUED, activation.id, data)
        )
    assert activation.before
    activation.state, activation.outputs = activation.before
    activation.fault = activation.wanted = activation.resumes = None


def _take_up_copies(world: World, whole: Activation, copies: Copies, has_ended: bool) -> None:
    whole.set_doing(Doing.FOLLOWING)
    if has_ended or whole.fault:
        whole.fault = whole.wanted = None
        copies.live, copies.failed = dict(sorted((copies.live | copies.failed).items())), {}
    if has_ended:
        _enter_again(world, whole)
    for copy in list(copies.live.values()):
        if copy.state in copy.task.shape.success:  # after its whole had ended
            world.entries.append(Appointment(Step.ENTERED, (copy, copy.state, copy.outputs)))
            continue
        for passed in copies.passed.values() if copy.doing == Doing.ENDED else ():
            passed.pop(copy.index, None)
        _take_up(world, copy)


def _try_again(world: World, activation: Activation) -> None:
    """In the state where it failed, unless what it did before that has been undone."""
    task, shape = activation.task, activation.task.shape
    was_undone = (shape.holds_pledges and not shape.is_simple) or activation.performing or activation.heading
    activation.heading, activation.performing, activation.is_committing = None, None, False
    _forget_repairs(activation)
    if activation.child is None:  # its own check refused what its steps had made
        activation.composition = None
    elif not _is_whole(activation.child):
        if composition := activation.composition:
            composition.without, composition.fired, composition.branch = (), (), MAIN
        lifecycle.cancel_inside(world, activation)
    if activation.has_started and not was_undone:
        starting.regain(world, activation, Step.ENTER_AGAIN)
        return
    activation.told = tuple(
        leaf for leaf in activation.told if all(leaf is not taken for taken, _ in activation.withdrawn)
    )
    activation.state, activation.outputs, activation.withdrawn = task.shape.initial, NOTHING, ()
    activation.has_started, activation.stage = False, 0
    world.entries.append(Appointment(Step.ENTERED, (activation, activation.state, NOTHING)))
    starting.restart(world, activation)


def enter_again(world: World, activation: Activation) -> None:
    activation.pending = post(world, Step.WORK, activation)
    _enter_again(world, activation)


def _enter_again(world: World, activation: Activation) -> None:
    """The tokens that its failure took back return. Rules that have used theirs hear nothing more."""
    lifecycle.enter(world, activation, activation.state)
    openings: gates.Openings = []
    for leaf, token in activation.withdrawn:
        gates.place(activation.instance, [leaf], token, openings)
    activation.withdrawn = ()
    rules.apply_all(world, activation.instance, openings)


def _forget_repairs(activation: Activation) -> None:
    """Budgets are fresh, and the request is as it was given. Only the folders to carry from stay."""
    if repair := activation.repair:
        activation.scope = activation.scope.with_local(repair.given)
        activation.repair = Repair(repair.given, retries=repair.retries + 1, folders=repair.folders)
