"""Keeps track of whether a simulated case has left or avoided a queue, and has not been served anywhere instead."""

from functools import lru_cache

from wfexec.kernel.compiled import Baulking, CompiledTask, CompiledWorkflow
from wfexec.kernel.inlining import harmless
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Case
from wfsl.graphs import ancestors, descendants


def note_leaving(activation: Activation, now: float) -> None:
    case = activation.instance.case
    case.unserved_since = now
    case.unserved_at = activation


def note_branches(case: Case, baulking: dict[int, Baulking], taken: list[int], now: float) -> None:
    """Notes that a case has baulked if it does so by every one of the branches that it has taken."""
    if taken and all(index in baulking for index in taken):
        note_baulking(case, baulking[taken[0]], now)


def note_baulking(case: Case, baulking: Baulking, now: float) -> None:
    if case.unserved_since is None:  # Otherwise service here would make up for a queue that it left earlier.
        case.unserved_since = now
        case.baulked = baulking


@harmless
def note_service(activation: Activation) -> None:
    """Counts a case as served if this task stands in for the one that it left, as another ward does.

    A task that served cases pass as well, such as a check-out or parallel work, does not.
    """
    case = activation.instance.case
    if case.unserved_since is None or activation.enabled_at < case.unserved_since:
        return
    makes_up_for_baulking = case.baulked and _is_within(activation, case.baulked.served_by)
    if makes_up_for_baulking or (case.unserved_at and _replaces(activation, case.unserved_at)):
        case.unserved_since = case.unserved_at = case.baulked = None


def _is_within(activation: Activation | None, tasks: frozenset[CompiledTask]) -> bool:
    while activation and activation.task not in tasks:
        activation = activation.instance.parent
    return activation is not None


def _replaces(activation: Activation, left: Activation) -> bool:
    if (level := activation.common_level_with(left)) is None:
        return False
    own, earlier = level
    return own.task.name in _tasks_instead_of(own.instance.flow, earlier.task)


@lru_cache(maxsize=4096)
def _tasks_instead_of(flow: CompiledWorkflow, task: CompiledTask) -> frozenset[object]:
    """Returns the task itself, and those that follow from its failure or from what cancels it, but not its success."""
    graph = flow.graph.starting
    success = frozenset(task.states.success)
    before = set(ancestors(graph, [task.name]))
    if_served: list[object] = []
    if_not: list[object] = []
    for rule in flow.rules:
        cancels_it = rule.source.verb == "cancels" and any(one.name == task.name for one in rule.source.targets)
        for leaf in rule.leaves:
            if leaf.task is task:
                (if_served if leaf.states & success else if_not).append(rule.index)
            elif cancels_it and leaf.task and leaf.task.name not in before:
                if_not.append(leaf.task.name)
    served, unserved = (set(descendants(graph, nodes, avoiding=task.name)) for nodes in (if_served, if_not))
    return frozenset(unserved - served | {task.name})
