"""Answers "can a token still come here?" for `some of`, `up to` and the stragglers of `n of`."""

from collections.abc import Iterator
from functools import lru_cache

from wfexec.kernel.parcels import rounds_of
from wfexec.kernel.plan import Join, Leaf, RulePlan, TaskPlan
from wfexec.kernel.state import Instance


def can_still_come(instance: Instance, join: Join, slot: int, before_round: int | None = None) -> bool:
    """Whether live work can reach the slot, other than through the join's own rule.

    With a round, work that follows from that opening of the join belongs to the next round, and does not count.
    """
    return any(
        before_round is None or not rounds or rounds.get(join, 0) < before_round
        for rounds in _work_upstream(instance, *_upstream(join, slot))
    )


def _work_upstream(
    instance: Instance, states: dict[TaskPlan, set[str]], rules: set[RulePlan]
) -> Iterator[dict[Join, int] | None]:
    for task in instance.live.keys() & states.keys():
        for activation in instance.live[task].values():
            if activation.may_enter(states[task]):
                yield activation.scope.rounds
    for delay in instance.delays.values():
        if any(target.kind == "task" and target.task in states for target, _ in delay.calls):
            yield delay.scope.rounds
    for other, gate in instance.gates.items():
        if other.rule in rules:
            for slot, inbox in gate.inboxes.items():
                if slot not in other.kept:
                    yield from map(rounds_of, inbox)


@lru_cache(maxsize=4096)
def _upstream(join: Join, slot: int) -> tuple[dict[TaskPlan, set[str]], set[RulePlan]]:
    """The states and the rules from which a path leads to the slot."""
    states: dict[TaskPlan, set[str]] = {}
    rules: set[RulePlan] = set()
    frontier = list(join.feeds[slot])
    for node in frontier:
        if not isinstance(node, Leaf):
            frontier += [feed for feeds in node.feeds for feed in feeds]
        elif task := node.task:
            for rule in task.targeted_by if task not in states else ():
                if rule is not join.rule and rule not in rules and _starts(rule, task):
                    rules.add(rule)
                    frontier += rule.leaves
            states.setdefault(task, set()).update(node.states)
    return states, rules


def _starts(rule: RulePlan, task: TaskPlan) -> bool:
    return any(target.kind == "task" and target.task is task for branch in rule.branches for target in branch.targets)
