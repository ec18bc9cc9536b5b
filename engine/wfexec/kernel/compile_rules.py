"""Compiles a rule, and wires its leaves to the states that they name."""

from wfexec.kernel import quantities
from wfexec.kernel.chances import probability
from wfexec.kernel.expressions import Names
from wfexec.kernel.operators import truth
from wfexec.kernel.plan import BranchPlan, FlowPlan, Join, Leaf, RulePlan, TargetPlan, TaskPlan
from wfsl.model.rules import Branch, Gate, InState, Rule, Signal, Target, Trigger
from wfsl.model.structures import EMITTED, ENOUGH

_ORDERED = ("and", "times", "up to")
_WATCHFUL = ("of", "some of", "up to")


def add_rule(flow: FlowPlan, names: Names, source: Rule) -> None:
    rule = RulePlan(len(flow.rules), source, names.new_stream(source.trigger.at.text) if source.choice else "")
    flow.rules.append(rule)
    rule.roots = _wire(flow, names, rule, source.trigger, None, 0, (), is_ordered=False)
    rule.named = frozenset([leaf.task.name for leaf in rule.leaves if leaf.task])
    rule.branches = [_branch(flow, names, rule, index, branch) for index, branch in enumerate(source.branches)]
    if (guard := source.only_while) and guard.state:
        task, state = rule.only_while = flow.tasks[guard.task.name], guard.state.name
        task.has_resting_guard |= not task.shape.ahead[state]


def _wire(
    flow: FlowPlan,
    names: Names,
    rule: RulePlan,
    trigger: Trigger,
    parent: Join | None,
    slot: int,
    path: tuple[int, ...],
    is_ordered: bool,
) -> list[Leaf | Join]:
    """Gives the leaves and joins that feed this slot."""
    if isinstance(trigger, Gate) and trigger.kind in ("or", "once"):
        wired = [
            _wire(flow, names, rule, part, parent, slot, (*path, n), is_ordered)
            for n, part in enumerate(trigger.operands)
        ]
        return [fed for feeds in wired for fed in feeds]
    if isinstance(trigger, Gate):
        parts = trigger.operands
        kept = frozenset(index for index, part in enumerate(parts) if isinstance(part, Gate) and part.kind == "once")
        count = len(parts) if trigger.kind == "and" else trigger.count
        texts = [" ".join(part.at.text.split()) for part in parts]
        join = Join(rule, parent, slot, trigger.kind, count, texts, kept, path)
        is_ordered = is_ordered or trigger.kind in _ORDERED
        join.feeds = [_wire(flow, names, rule, part, join, n, (*path, n), is_ordered) for n, part in enumerate(parts)]
        rule.joins.append(join)
        if join.kind in _WATCHFUL:
            flow.watchful.append(join)
        return [join]
    leaf = Leaf(rule, parent, slot)
    rule.leaves.append(leaf)
    node: Leaf | Join = leaf
    while node.parent:
        leaf.is_kept |= node.slot in node.parent.kept
        node = node.parent
    if isinstance(trigger, InState):
        leaf.task, leaf.is_ordered = flow.tasks[trigger.task.name], is_ordered
        leaf.states = frozenset(names.tasks[trigger.task.name].states_of(trigger))
        for state in leaf.states:
            leaf.task.leaves.setdefault(state, []).append(leaf)
    elif isinstance(trigger, Signal):
        leaf.signal = names.compile(trigger.name, quantities.text)
        flow.signal_leaves.append(leaf)
    else:
        flow.start_leaves.append(leaf)
    return [leaf]


def _branch(flow: FlowPlan, names: Names, rule: RulePlan, index: int, branch: Branch) -> BranchPlan:
    return BranchPlan(
        index,
        [_target(flow, names, rule, target) for target in branch.targets],
        names.compile_if_given(branch.condition, truth),
        names.compile_if_given(branch.chance, probability),
        branch.is_else,
        names.compile_if_given(branch.after, quantities.duration),
        names.compile_if_given(branch.at_time, quantities.moment),
    )


def _target(flow: FlowPlan, names: Names, rule: RulePlan, target: Target) -> TargetPlan:
    finish = quantities.text if target.name == "fail" else None
    arguments = [(argument.name, names.compile(argument.value, finish)) for argument in target.arguments]
    if target.is_ending:
        return TargetPlan(target.name, None, "", arguments)
    task = flow.tasks[target.name]
    if rule.source.verb == "cancels":
        return TargetPlan("cancel", task, "", arguments)
    if rule not in task.targeted_by[-1:]:
        task.targeted_by.append(rule)
    if target.state is None or names.tasks[target.name].starts_at(target):
        return TargetPlan("task", task, "", arguments)
    if target.state.name == ENOUGH and task.shape.marks_enough:
        return TargetPlan("enough", task, ENOUGH, arguments)
    if target.state.name not in task.shape.failure:
        task.gated |= {target.state.name}
    return TargetPlan("state", task, target.state.name, arguments)


def find_downstream(flow: FlowPlan) -> None:
    for source in (task for task in flow.tasks.values() if EMITTED in task.leaves):
        found, frontier = dict[TaskPlan, None](), list(source.leaves[EMITTED])
        for leaf in frontier:
            for target in (target for branch in leaf.rule.branches for target in branch.targets):
                if target.kind == "task" and target.task and target.task not in (*found, source):
                    found[target.task] = None
                    frontier += (onward for leaves in target.task.leaves.values() for onward in leaves)
        source.downstream = tuple(found)
