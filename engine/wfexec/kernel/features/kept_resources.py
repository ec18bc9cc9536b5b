"""Tracks the resources that a case `keeps` beyond the task that took them, until they are released or the case ends."""

from wfexec.kernel import editions
from wfexec.kernel.core import resources
from wfexec.kernel.inlining import inline
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Case
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Demands


@inline
def hand_to_case(kernel: KernelState, activation: Activation) -> None:
    """Transfers the resources that a starting task `keeps` from its activation to its case."""
    activation.has_kept = True
    instance = activation.instance
    task = activation.task
    for name, amount in task.options[activation.option].keeps if len(task.options) > 1 else task.keeps:
        pool = instance.pools[name] if name in instance.pools else kernel.pools[name]
        pool.kept += amount
        instance.case.kept += ((pool, amount),)
        holds: Demands = ()
        for held, count in activation.holds:
            holds += ((held, count - amount if held is pool else count),)
        activation.holds = holds


def undo_keeping(kernel: KernelState, activation: Activation) -> None:
    """Gives back what an activation has kept, since it has failed or been cancelled."""
    case = activation.instance.case
    task = activation.task
    if activation.has_kept and case.number in kernel.cases and kernel.edition >= editions.ONLY_SUCCESS_KEEPS:
        activation.has_kept = False
        for name, amount in task.options[activation.option].keeps if len(task.options) > 1 else task.keeps:
            release(kernel, case, name, amount)


@inline
def release(kernel: KernelState, case: Case, name: str, count: int | None) -> None:
    """Releases this many kept units of a resource, or with no count all that its oldest `keeps` took."""
    remaining: Demands = ()
    for pool, amount in case.kept:
        freed = 0
        if pool.name == name and count != 0:
            freed = amount if count is None else min(amount, count)
            count = 0 if count is None else count - freed
            give_back_kept(kernel, ((pool, freed),))
        if freed < amount:
            remaining += ((pool, amount - freed),)
    case.kept = remaining


@inline
def give_back_kept(kernel: KernelState, kept: Demands) -> None:
    for pool, amount in kept:
        pool.kept -= amount
    resources.give_back(kernel, kept)


def take_kept(kernel: KernelState, kept: Demands) -> None:
    for pool, amount in kept:
        pool.kept += amount
    resources.take(kernel, kept)
