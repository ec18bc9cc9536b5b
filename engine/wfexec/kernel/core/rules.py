"""Applies the rules when a state is entered: places tokens, opens rules, and enables or cancels their targets."""

from collections.abc import Sequence

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import CompiledBranch, CompiledRule, CompiledTarget, CompiledTask, Leaf
from wfexec.kernel.core import admission, joins, lifecycle
from wfexec.kernel.core.tokens import credits_of, outputs_in, rounds_of, tokens_in
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import harmless, inline, pure
from wfexec.kernel.messages import Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Calls, Failure, Token, TokenTree
from wfsl.values import Values

_ROUNDING = 1e-12  # allows for rounding errors in chances that add up to 100%


# ---- Tokens are placed


@steps.SUCCEEDED.define
@inline
def succeeded(kernel: KernelState, subject: tuple[Activation, bool]) -> None:
    """Tells the rules that a plain task has succeeded. The subject also says whether its instance needs a review."""
    activation, owes_review = subject
    instance = activation.instance
    task = activation.task
    state = task.states.success[0]
    if activation.for_each_parent:
        kernel.hooks.follow_copy(kernel, activation, state, activation.outputs)
    elif not instance.is_closed:
        token = Token(task.name, activation.id, activation.outputs, activation.scope.rounds, None, state)
        _place(kernel, instance, task, task.leaves.get(state, ()), token)
    if owes_review:
        review_unless_busy(kernel, instance)


@steps.ENTERED.define
@inline
def entered(kernel: KernelState, subject: tuple[Activation, str, Values]) -> None:
    """Tells the rules, or a copy's `for each` parent, that an activation has entered a state."""
    activation, state, values = subject
    if activation.for_each_parent:
        kernel.hooks.follow_copy(kernel, activation, state, values)
    elif not activation.instance.is_closed:
        _tell_rules(kernel, activation, state, values)


def _tell_rules(kernel: KernelState, activation: Activation, state: str, values: Values) -> None:
    instance = activation.instance
    task = activation.task
    leaves = [] if instance.is_stopping else task.leaves.get(state, [])
    openings: joins.Openings = []
    phase = task.states.phases[state]
    failure = None
    if phase in (Phase.FAILED, Phase.CANCELLED):
        if taken_back := joins.withdraw(instance, task, activation.id, openings):
            activation.withdrawn += tuple(taken_back)
    elif leaves and phase != Phase.SUCCEEDED:  # one that is tried again after a failure tells no rule twice
        leaves = [
            leaf
            for leaf in leaves
            if leaf not in activation.notified_leaves
            or (leaf.rule.only_while and kernel.hooks.takes_back_withdrawal(kernel, activation, leaf.rule))
        ]
        activation.notified_leaves += tuple(leaves)
    if phase == Phase.FAILED:
        leaves = [] if leaves and _is_left_for_a_retry(kernel, activation) else leaves
        instance.first_failure = instance.first_failure or activation.fault
        failure = Failure(activation, claims=len(leaves))
        if not leaves:
            _fail_unhandled(kernel, activation)
    token = Token(task.name, activation.id, values, activation.scope.rounds, failure, state)
    joins.place(instance, leaves, token, openings)
    if task in instance.early and failure:  # younger tokens must go on waiting if no rule takes this failure up
        apply_all(kernel, instance, openings)
        openings = []
    if task in instance.early:
        joins.admit_early(instance, task, openings)
    apply_all(kernel, instance, openings, is_last=True)


@inline
def begin(kernel: KernelState, instance: Instance) -> None:
    """Places the `start` token of a new instance."""
    _place(kernel, instance, None, instance.flow.start_leaves, Token("start", 0, NOTHING))
    review_unless_busy(kernel, instance)


@inline
def review_unless_busy(kernel: KernelState, instance: Instance) -> None:
    counts = instance.counts
    is_busy = kernel.runs_ahead and (counts[ActivationStatus.WORKING] or counts[ActivationStatus.QUEUED])
    if not is_busy or instance.fault or kernel.entries or (instance.flow.lookahead_joins and instance.gates):
        instance.request_review()


@inline
def _place(
    kernel: KernelState, instance: Instance, task: CompiledTask | None, leaves: Sequence[Leaf], token: Token
) -> None:
    """Places a token that carries no failure, and applies the rules that open. The caller's step must end here."""
    if not _feed_a_join(leaves) and not (task and task.is_ordered):
        for position, leaf in enumerate(leaves):
            if not instance.is_stopping:
                apply(kernel, (leaf.rule, instance, token, position == len(leaves) - 1))
        return
    openings: joins.Openings = []
    if not instance.is_stopping:
        joins.place(instance, leaves, token, openings)
    if task and task.is_ordered and task in instance.early:
        joins.admit_early(instance, task, openings)
    if openings:
        apply_all(kernel, instance, openings, is_last=not instance.flow.lookahead_joins)


@pure
def _feed_a_join(leaves: Sequence[Leaf]) -> bool:
    return any(leaf.parent for leaf in leaves)


# ---- Rules open


@inline
def apply_all(kernel: KernelState, instance: Instance, openings: joins.Openings, is_last: bool = False) -> None:
    """Applies the rules that have opened, in the order of the file."""
    if len(openings) > 1:
        openings.sort(key=_position_in_file)
    for opening in openings:
        if not instance.is_stopping:
            rule, tokens = opening
            if is_last and opening is openings[-1]:
                rule.steps.apply_last.run(kernel, (rule, instance, tokens, True))
            else:
                rule.steps.apply.run(kernel, (rule, instance, tokens, False))


def _position_in_file(opening: tuple[CompiledRule, TokenTree]) -> int:
    return opening[0].index


@steps.APPLY.define
@inline
def apply(kernel: KernelState, subject: tuple[CompiledRule, Instance, TokenTree, bool]) -> None:
    """Applies a rule that these tokens have opened."""
    rule, instance, tokens, is_last = subject
    try:
        is_applied = _try_rule(kernel, instance, rule, tokens, not rule.takes_failures_or_streams and is_last)
    except FaultError as error:
        lifecycle.fail_instance(kernel, instance, error.fault)
    else:
        if rule.takes_failures_or_streams:
            _release_tokens(kernel, tokens, is_applied)


@inline
def _try_rule(kernel: KernelState, instance: Instance, rule: CompiledRule, tokens: TokenTree, is_last: bool) -> bool:
    """Tests a rule's guard and conditions, carries out the chosen branches, and tells whether the rule applied."""
    guard = kernel.hooks.in_guarding_state(instance, rule, tokens) if rule.only_while else None
    if rule.only_while and guard is None and not kernel.hooks.rests_in_guarding_state(instance, rule):
        return False
    token_outputs = outputs_in(tokens) if rule.carries_values else None
    rounds = rounds_of(tokens) if instance.flow.has_rounds else None
    credits = credits_of(tokens) if instance.flow.has_streams else ()
    scope = Scope(instance, NOTHING, rule, token_outputs, rounds, kernel.recorder.origins_of(tokens), credits)
    chosen = choose(kernel, rule, scope)
    if rule.source.choice is None and not chosen:
        kernel.recorder.rule_passed_over(kernel, instance, rule)
        return False
    has_one_branch = rule.source.choice != "some"
    for branch in rule.branches:
        if (has_one_branch and branch is rule.branches[-1]) or chosen == 1 << branch.index:
            _take_branch(kernel, rule, branch, scope, guard, is_last)
            return True
    _take_branches(kernel, rule, chosen, scope, guard)
    return True


@inline
def choose(kernel: KernelState, rule: CompiledRule, scope: Scope) -> int:
    """Returns the branches that apply, as a bit mask of their indices."""
    choice = rule.source.choice
    if choice is None:
        condition = rule.branches[0].condition
        return 1 if condition is None or condition(scope) else 0
    chosen = 0
    draw = 0.0
    has_drawn = False
    for branch in rule.branches:
        if branch.chance:
            # `one of` spends a single draw on its branches in turn, so that their chances add up.
            if choice == "some" or not has_drawn:
                draw = kernel.random_stream(rule.stream).random()
                has_drawn = True
            draw -= branch.chance(scope)
            applies = draw < _ROUNDING
        else:
            applies = branch.condition is not None and branch.condition(scope)
        if choice == "one" and applies:
            return 1 << branch.index
        if choice == "some" and applies:
            chosen |= 1 << branch.index
    chosen = chosen or _fallback_of(rule)
    if not chosen:
        raise FaultError(_no_choice_fault(scope.instance, rule))
    return chosen


@pure
def _fallback_of(rule: CompiledRule) -> int:
    return sum(1 << branch.index for branch in rule.branches if branch.is_else)


@harmless
def _no_choice_fault(instance: Instance, rule: CompiledRule) -> Fault:
    line = instance.flow.line_of(rule.source)
    return Fault("no_choice", f"no branch of the choice on line {line} applies, and it has no `else`")


@inline
def _take_branch(
    kernel: KernelState,
    rule: CompiledRule,
    branch: CompiledBranch,
    scope: Scope,
    guard: Activation | None,
    is_last: bool,
) -> None:
    time = _wake_time(kernel, branch, scope)
    calls = _calls_of(kernel, branch, scope)
    kernel.recorder.rule_applied(kernel, scope.instance, rule, [branch.index])
    if branch.after or branch.at_time:
        kernel.hooks.begin_delay(kernel, rule, scope, calls, time, guard)
        return
    for position, (target, arguments) in enumerate(calls):
        if position == 0 or not scope.instance.is_stopping:
            _carry_out(kernel, scope, target, arguments, calls, is_last and position == len(calls) - 1)


def _take_branches(
    kernel: KernelState, rule: CompiledRule, chosen: int, scope: Scope, guard: Activation | None
) -> None:
    """Carries out several branches, after evaluating the times and the arguments of all of them."""
    branches = [branch for branch in rule.branches if chosen & 1 << branch.index]
    taken = [(branch, _wake_time(kernel, branch, scope), _calls_of(kernel, branch, scope)) for branch in branches]
    kernel.recorder.rule_applied(kernel, scope.instance, rule, [branch.index for branch in branches])
    for branch, time, calls in taken:
        if branch.after or branch.at_time:
            kernel.hooks.begin_delay(kernel, rule, scope, calls, time, guard)
        else:
            carry_out_all(kernel, scope, calls)


@inline
def _wake_time(kernel: KernelState, branch: CompiledBranch, scope: Scope) -> float:
    if branch.after:
        return kernel.after(float(branch.after(scope)))
    if branch.at_time:
        time, is_date = branch.at_time(scope)
        return max(kernel.now, float(time - kernel.epoch if is_date else time / kernel.speed))
    return 0.0


@inline
def _calls_of(kernel: KernelState, branch: CompiledBranch, scope: Scope) -> Calls:
    return [
        (target, _arguments_of(kernel, target, scope) if target.arguments else NOTHING) for target in branch.targets
    ]


@inline
def _arguments_of(kernel: KernelState, target: CompiledTarget, scope: Scope) -> Values:
    arguments = {}
    for name, evaluate in target.arguments:
        arguments[name] = evaluate(scope)
    return kernel.recorder.with_sources(arguments, scope, target)


def _release_tokens(kernel: KernelState, tokens: TokenTree, is_applied: bool) -> None:
    """Lets go of the failures and emitted values in these tokens, now that a rule has taken or dropped them."""
    for token in tokens_in(tokens):
        if (failure := token.failure) and is_applied:
            failure.claims = -1
            lifecycle.discard(kernel, failure.activation)
        elif failure:
            failure.claims -= 1
            if failure.claims == 0:
                _fail_unhandled(kernel, failure.activation)
        elif token.credit:
            kernel.hooks.release_credits(kernel, (token.credit,))


def _is_left_for_a_retry(kernel: KernelState, failed: Activation) -> bool:
    """Tells whether a task was ended only because of another's failure, which the rules must not take for its own."""
    is_secondary = failed.fault is not None and failed.fault.is_secondary
    return is_secondary and not failed.instance.cannot_retry and kernel.edition >= editions.SECONDARY_FAULTS_ARE_RETRIED


def _fail_unhandled(kernel: KernelState, activation: Activation) -> None:
    activation.instance.failed += (activation,)
    if activation.fault:
        copies = activation.copies.failed.values() if activation.copies else ()
        can_resume = not any(one.failed_in_setup for one in (activation, *copies))
        if kernel.options and kernel.options.keeps_going:  # the instance fails once it has come to rest
            activation.instance.cannot_retry |= not can_resume
            activation.instance.request_review()
        else:
            lifecycle.fail_instance(kernel, activation.instance, activation.fault, can_resume)
            if (activation.child or activation.copies) and not activation.instance.cannot_retry:
                kernel.hooks.reopen_inside(kernel, activation)


# ---- Targets


def carry_out_all(kernel: KernelState, scope: Scope, calls: Calls) -> None:
    for target, arguments in calls:
        if scope.instance.is_stopping:
            return
        if target.kind == "task" and target.task and not target.task.has_resting_guard:
            target.task.steps.enable.run(kernel, (target.task, scope, arguments))
        else:
            _carry_out(kernel, scope, target, arguments, calls, is_last=False)


@inline
def _carry_out(
    kernel: KernelState, scope: Scope, target: CompiledTarget, arguments: Values, calls: Calls, is_last: bool
) -> None:
    instance = scope.instance
    task = target.task
    if task is None:
        reach_ending(kernel, instance, target.kind, arguments)
    elif target.kind == "task":
        if task.has_resting_guard:
            kernel.hooks.drop_resting_guards(kernel, instance, task)
        admission.enable(kernel, task, scope, arguments, is_last)
    elif target.kind == "cancel":
        kernel.hooks.cancel_task(kernel, instance, task, calls, scope.rule)
    else:
        kernel.hooks.enable_state(kernel, instance, task, target)


@inline
def reach_ending(kernel: KernelState, instance: Instance, kind: str, arguments: Values) -> None:
    """Carries out a target `end`, `stop` or `fail`."""
    if kind == "fail":
        fault = Fault(arguments.get("kind", "failed"), arguments.get("reason", "a rule enabled `fail`"))
        lifecycle.fail_instance(kernel, instance, fault)
    elif instance.results is None:
        instance.results = arguments
    else:
        instance.results = kernel.recorder.merged(instance.results, arguments)
    if kind != "end":
        kernel.hooks.stop_instance(kernel, instance)
    instance.request_review()
