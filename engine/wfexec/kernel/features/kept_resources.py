"""Tracks the resources that a case `keeps` beyond the task that took them, until they are released or the case ends."""

from collections.abc import Callable

from wfexec.kernel import editions
from wfexec.kernel.core import resources
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance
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
        instance.case.kept += ((pool, amount, activation),)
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
            release(kernel, activation, name, amount)


def undo_keeping_inside(kernel: KernelState, instance: Instance) -> bool:
    """Gives back what the ended tasks of an abandoned instance have kept, and tells whether there was anything."""
    if instance.returns_to and instance.results is not None and not instance.fault:  # a step of a remedy has succeeded
        return False
    return _undo_keeping_within(kernel, instance.case, lambda outer: outer.instance is instance)


def undo_keeping_of_copies(kernel: KernelState, parent: Activation) -> None:
    """Gives back what the successful copies of a `for each` have kept, since the whole has not succeeded."""
    _undo_keeping_within(kernel, parent.instance.case, lambda outer: outer.for_each_parent is parent)


def undo_keeping_of_failure(kernel: KernelState, compound: Activation, state: str) -> None:
    """Gives back what was kept inside a failed compound task, if the workflow is meant to go on without that task.

    After any other failure the units stay with the case, so that a resumed run can go on where the task stopped.
    """
    task = compound.task
    is_foreseen = state in task.leaves or "enough" in task.settings or "at least" in task.settings
    if is_foreseen and compound.child and undo_keeping_inside(kernel, compound.child):
        compound.child.cannot_retry = True  # Its remaining tasks would work without the units.


def _undo_keeping_within(kernel: KernelState, case: Case, is_undone: Callable[[Activation], bool]) -> bool:
    if case.number not in kernel.cases or kernel.edition < editions.KEEPING_IS_NESTED:
        return False
    before = case.kept
    case.kept = ()
    for pool, amount, keeper in before:
        # One that is still live gives its units back itself if it is cancelled, and may be past its commit gate.
        if keeper and keeper.status == ActivationStatus.ENDED and any(map(is_undone, keeper.outwards())):
            give_back_kept(kernel, ((pool, amount),))
        else:
            case.kept += ((pool, amount, keeper),)
    return len(case.kept) < len(before)


@inline
def release(kernel: KernelState, releaser: Activation, name: str, count: int | None) -> None:
    """Releases this many kept units of a resource, or with no count all that its nearest `keeps` took."""
    case = releaser.instance.case
    if len(case.kept) > 1:
        _release_among_several(kernel, releaser, name, count)
        return
    for pool, amount, keeper in case.kept:
        if pool.name == name and count != 0:
            freed = amount if count is None else min(amount, count)
            give_back_kept(kernel, ((pool, freed),))
            case.kept = ((pool, amount - freed, keeper),) if freed < amount else ()


def _release_among_several(kernel: KernelState, releaser: Activation, name: str, count: int | None) -> None:
    """Releases first what was kept inside the same compound tasks as the releaser, and among equals the oldest."""
    case = releaser.instance.case
    kept = list(case.kept)
    around = set(releaser.outwards() if kernel.edition >= editions.KEEPING_IS_NESTED else ())
    positions = [position for position, (pool, _, _) in enumerate(kept) if pool.name == name]
    if len(positions) > 1:
        positions.sort(key=lambda position: -_shared_depth(kept[position][2], around))
    for position in positions:
        if count == 0:
            break
        pool, amount, keeper = kept[position]
        freed = amount if count is None else min(amount, count)
        count = 0 if count is None else count - freed
        give_back_kept(kernel, ((pool, freed),))
        kept[position] = pool, amount - freed, keeper
    case.kept = tuple(units for units in kept if units[1])


def _shared_depth(keeper: Activation | None, around: set[Activation]) -> int:
    return len(around.intersection(keeper.outwards())) if keeper else 0


@harmless
def units_kept(case: Case) -> Demands:
    return tuple([(pool, amount) for pool, amount, _ in case.kept])


@inline
def give_back_all(kernel: KernelState, case: Case) -> None:
    give_back_kept(kernel, units_kept(case))


@inline
def give_back_kept(kernel: KernelState, kept: Demands) -> None:
    for pool, amount in kept:
        pool.kept -= amount
    resources.give_back(kernel, kept)


def take_kept(kernel: KernelState, kept: Demands) -> None:
    for pool, amount in kept:
        pool.kept += amount
    resources.take(kernel, kept)
