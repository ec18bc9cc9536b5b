"""What follows when a state is entered: tokens are placed, rules open, and their targets are enabled or cancelled."""

from wfexec.kernel import copies, gates, lifecycle, lineage, starting, streams, working
from wfexec.kernel.agenda import Step, post_at
from wfexec.kernel.messages import Fault, Faulty, Phase
from wfexec.kernel.parcels import credits_of, origins_of, rounds_of, seen_in, tokens_in
from wfexec.kernel.plan import BranchPlan, Leaf, RulePlan, TargetPlan, TaskPlan
from wfexec.kernel.state import NOTHING, Activation, Credit, Delay, Failure, Instance, Parcel, Scope, Token, World
from wfsl.model.structures import CANCELLED, EMITTED
from wfsl.values import Values

Calls = list[tuple[TargetPlan, Values]]


def entered(world: World, subject: tuple[Activation, str, Values]) -> None:
    activation, state, values = subject
    if activation.whole:
        copies.follow(world, activation.whole, activation, state, values)
        return
    instance, task = activation.instance, activation.task
    if instance.is_closed:
        return
    leaves = [] if instance.is_stopping else task.leaves.get(state, [])
    token = Token(task.name, activation.id, values, activation.scope.rounds, None, state)
    openings: gates.Openings = []
    phase = task.shape.phases[state]
    if phase in (Phase.FAILED, Phase.CANCELLED):
        activation.withdrawn += tuple(gates.withdraw(instance, task, activation.id, openings))
    elif leaves and phase != Phase.SUCCEEDED:  # one that is tried again after a failure tells no rule twice
        leaves = [leaf for leaf in leaves if leaf.rule.only_while or leaf not in activation.told]
        activation.told += tuple(leaves)
    if phase == Phase.FAILED:
        instance.first_failure = instance.first_failure or activation.fault
        token.failure = Failure(activation, len(leaves))
        if not leaves:
            _unhandled(world, activation)
    gates.place(instance, leaves, token, openings)
    if task in instance.early:
        if phase == Phase.FAILED:  # younger tokens must go on waiting if no rule takes this failure up
            apply_all(world, instance, openings)
            openings = []
        if task in instance.early:
            gates.admit_early(instance, task, openings)
    apply_all(world, instance, openings)


def emitted(world: World, subject: tuple[Activation, int, Values]) -> None:
    emitter, number, values = subject
    instance, task, speaker = emitter.instance, emitter.task, emitter.whole or emitter
    if instance.is_closed or instance.is_stopping:
        return
    credit, openings = Credit(emitter), gates.Openings()
    for leaf in task.leaves.get(EMITTED, ()):
        held = () if leaf.is_kept else (credit,)
        streams.hold(held)
        token = Token(task.name, speaker.id, values, emitter.scope.rounds, None, EMITTED, number, *held)
        gates.place(instance, [leaf], token, openings)
    apply_all(world, instance, openings)


def heard(world: World, subject: tuple[Instance, list[Leaf], Values]) -> None:
    instance, leaves, fields = subject
    if not instance.is_closed:
        announce(world, instance, leaves, Token("signal", 0, fields))


def announce(world: World, instance: Instance, leaves: list[Leaf], token: Token) -> None:
    openings: gates.Openings = []
    gates.place(instance, leaves, token, openings)
    apply_all(world, instance, openings)
    instance.request_review()


def apply_all(world: World, instance: Instance, openings: gates.Openings) -> None:
    if len(openings) > 1:
        openings.sort(key=lambda opening: opening[0].index)
    for rule, parcel in openings:
        if instance.is_stopping:
            return
        try:
            is_applied = _apply(world, instance, rule, parcel)
        except Faulty as faulty:
            lifecycle.doom(world, instance, faulty.fault)
            continue
        for token in tokens_in(parcel):
            if failure := token.failure:
                _settle_failure(world, failure, is_applied)
            elif token.credit:
                streams.release(world, (token.credit,))


def delay_over(world: World, delay: Delay) -> None:
    lifecycle.drop_delay(world, delay)
    _carry_out(world, delay.scope, delay.calls)


def _settle_failure(world: World, failure: Failure, is_handled: bool) -> None:
    if is_handled:
        failure.claims = -1
        lifecycle.cancel_inside(world, failure.activation)
    else:
        failure.claims -= 1
        if failure.claims == 0:
            _unhandled(world, failure.activation)


def _unhandled(world: World, activation: Activation) -> None:
    activation.instance.failed += (activation,)
    if activation.fault:
        copies = activation.copies.failed.values() if activation.copies else ()
        can_resume = not any(one.is_unformed for one in (activation, *copies))
        lifecycle.doom(world, activation.instance, activation.fault, can_resume)


def _apply(world: World, instance: Instance, rule: RulePlan, parcel: Parcel) -> bool:
    """False if `if` or `while` drops the rule."""
    guard = _in_state(instance, *rule.only_while, parcel) if rule.only_while else None
    if rule.only_while and guard is None and not _rests_in(instance, *rule.only_while):
        return False
    origins = () if world.ledger else origins_of(parcel)
    scope = Scope(instance, rule, seen_in(parcel), rounds_of(parcel), NOTHING, origins, credits_of(parcel))
    branches = choose(world, rule, scope)
    if not branches:
        return False
    taken = [(_wake_time(world, branch, scope), _calls(branch, scope)) for branch in branches]
    if not world.ledger:
        world.record("rule", instance, {"rule": rule.index, "branches": [branch.index for branch in branches]})
    for time, calls in taken:
        if time is None:
            _carry_out(world, scope, calls)
        elif not instance.is_stopping:
            delay = Delay(world.next_serial(), rule, scope, calls)
            instance.delays[delay.id] = delay
            streams.hold(scope.credits)
            delay.timer = post_at(world, time, Step.DELAY_OVER, delay)
            world.record("delay", instance, {"rule": rule.index, "until": time})
            if guard:
                delay.guarded_in = guard.delays = guard.delays or {}
                guard.delays[delay.id] = delay
    return True


def _in_state(instance: Instance, task: TaskPlan, state: str, parcel: Parcel) -> Activation | None:
    """The activation that opened the rule if it is in that state, and otherwise the oldest that is."""
    live = instance.live.get(task, {})
    opened_it = [live[token.activation] for token in tokens_in(parcel) if token.activation in live]
    return next((one for among in (opened_it, live.values()) for one in among if one.state == state), None)


def _rests_in(instance: Instance, task: TaskPlan, state: str) -> bool:
    return task not in instance.live and instance.latest.get(task) == state


def choose(world: World, rule: RulePlan, scope: Scope) -> list[BranchPlan]:
    choice = rule.source.choice
    if choice is None:
        condition = rule.branches[0].condition
        return rule.branches if condition is None or condition(scope) else []
    taken, luck = [], None
    for branch in rule.branches:
        if branch.chance:
            # `one of` spends a single draw on its branches in turn, so that their chances add up.
            luck = world.stream(rule.stream).random() if luck is None or choice == "some" else luck
            luck -= branch.chance(scope)
            applies = luck < 1e-12
        else:
            applies = bool(branch.condition and branch.condition(scope))
        if applies:
            taken.append(branch)
            if choice == "one":
                break
    if taken := taken or [branch for branch in rule.branches if branch.is_else]:
        return taken
    line = scope.instance.flow.line_of(rule.source)
    raise Faulty(Fault("no_choice", f"no branch of the choice on line {line} applies, and it has no `else`"))


def first_by_chance(luck: float, chances: list[float]) -> int:
    """The branch that `choose` takes with this draw, where the one after these takes what is left."""
    index = 0
    for chance in chances:
        if (luck := luck - chance) < 1e-12:
            break
        index += 1
    return index


def _wake_time(world: World, branch: BranchPlan, scope: Scope) -> float | None:
    if branch.after:
        return world.after(float(branch.after(scope)))
    if branch.at_time:
        time, is_date = branch.at_time(scope)
        return max(world.now, float(time - world.epoch if is_date else time / world.speed))
    return None


def _calls(branch: BranchPlan, scope: Scope) -> Calls:
    return [(target, _arguments(target, scope) if target.arguments else NOTHING) for target in branch.targets]


def _arguments(target: TargetPlan, scope: Scope) -> Values:
    arguments = {name: value(scope) for name, value in target.arguments}
    if scope.instance.world.ledger:
        return arguments
    return arguments | {lineage.GIVEN: dict.fromkeys(arguments, ()) | lineage.by_name(scope, target.reads)}


def _carry_out(world: World, scope: Scope, calls: Calls) -> None:
    instance = scope.instance
    for target, arguments in calls:
        if instance.is_stopping:
            return
        task = target.task
        if task is None:
            reach_ending(world, instance, target.kind, arguments)
        elif target.kind == "task":
            if task.has_resting_guard and task in instance.latest:
                _drop_resting_guards(world, instance, task)
            starting.enable(world, task, scope, arguments)
        elif target.kind == "cancel":
            _cancel(world, instance, task, {other.task for other, _ in calls})
        elif target.kind == "enough":
            if task in instance.live:
                copies.make_do(world, next(iter(instance.live[task].values())))
        elif task in instance.live:
            _enable_state(world, next(iter(instance.live[task].values())), target.state)


def _drop_resting_guards(world: World, instance: Instance, task: TaskPlan) -> None:
    """A task leaves a final state by being enabled again."""
    for delay in list(instance.delays.values()):
        if delay.rule.only_while == (task, instance.latest[task]):
            lifecycle.drop_delay(world, delay)


def _enable_state(world: World, activation: Activation, state: str) -> None:
    failure = activation.task.shape.failure
    if state == CANCELLED:
        lifecycle.cancel(world, activation)
    elif state not in failure:
        working.open_gate(world, activation, state)
    elif not lifecycle.is_committed(activation) and activation.heading not in failure:
        lifecycle.fail(world, activation, Fault(state, f"a rule moved it to `{state}`"), state)
        lifecycle.cancel_inside(world, activation)


def _cancel(world: World, instance: Instance, task: TaskPlan, together: set[TaskPlan | None]) -> None:
    for activation in list(instance.live.get(task, {}).values()):
        lifecycle.cancel(world, activation)
    for delay in list(instance.delays.values()):
        delay.calls = [call for call in delay.calls if call[0].task is not task or call[0].kind == "cancel"]
        if not delay.calls:
            lifecycle.drop_delay(world, delay)
    for rule in task.targeted_by:
        if all(target.task in together for branch in rule.branches for target in branch.targets):
            gates.clear(instance, rule)
    instance.request_review()


def reach_ending(world: World, instance: Instance, kind: str, arguments: Values) -> None:
    if kind == "fail":
        reason = arguments.get("reason", "a rule enabled `fail`")
        lifecycle.doom(world, instance, Fault(arguments.get("kind", "failed"), reason))
    else:
        before = instance.results or NOTHING
        sources = before.get(lineage.GIVEN, NOTHING) | arguments.get(lineage.GIVEN, NOTHING)
        instance.results = before | arguments | {lineage.GIVEN: sources}
    if kind != "end":
        instance.is_stopping = True
        for activation in instance.activations():
            lifecycle.cancel(world, activation)
        lifecycle.drop_delays(world, instance.delays)
    instance.request_review()
