"""What must be put right when attempts and pledges are lost with an engine or a site."""

from wfexec.kernel import steps
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.features import attempts, placement, planners, transactions
from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Lost
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.attempts import Attempt
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.transactions import PendingTransaction

_LOST = Fault("lost", "it was lost with its engine")


def lose(kernel: KernelState, news: Lost) -> None:
    if (attempt := kernel.attempts.get(news.key)) and attempt.launch.settles:
        _settle_again(kernel, attempt, news.is_unstarted)
    elif attempt:
        repeat(kernel, attempt, None, news.is_unstarted)


def resume(kernel: KernelState) -> None:
    for transaction in list(kernel.transactions.values()):
        if transaction.name == IN_WORKER and transaction.commits is None:
            _redo(kernel, transaction)
    for activation, _, again in kernel.open_requests.values():
        activation.measured = None
        kernel.agenda.append(again)
    kernel.open_requests.clear()
    kernel.down.clear()  # a new engine asks the sites afresh


def repeat(kernel: KernelState, attempt: Attempt, reason: str | None, is_unstarted: bool = False) -> None:
    """It is no fault of the task's, so it spends no budget. With no reason, it was lost with its engine."""
    launch, activation = attempt.launch, attempt.activation
    presumed = None if is_unstarted else launch.presumed_pledge
    if activation is None or attempt.verdict or is_past_return(activation):
        attempts.reported(kernel, Faulted(launch.key, Fault("lost", reason) if reason else _LOST, presumed))
        return
    del kernel.attempts[launch.key]
    placement.give_back(attempt.slot)
    loss = "its stream goes on after the last recorded value" if activation.emitted else "its result was not recorded"
    leave_behind(kernel, attempt, reason or ("it had not begun" if is_unstarted else loss))
    if presumed is not None:
        lifecycle.interrupt(kernel, activation)
        transactions.take(kernel, launch, presumed, activation)
        transactions.abort_last(kernel, activation, then=steps.WORK)


def is_past_return(activation: Activation) -> bool:
    """To do its work again might be to commit it twice."""
    return activation.is_committing and not activation.heading


def leave_behind(kernel: KernelState, attempt: Attempt, reason: str) -> None:
    """Its task goes on with a new attempt, and whatever this one may yet report counts for nothing."""
    launch, activation = attempt.launch, attempt.activation
    assert activation
    kernel.parked.pop(launch.key, None)
    activation.instance.paused.pop(activation, None)
    attempt.activation = activation.attempt = activation.slot = None
    if activation.task.carry:
        repair = planners.repair_of(activation)
        repair.folders = (launch.folder, *repair.folders)
    _work_again(kernel, activation, launch.key, reason)


def _settle_again(kernel: KernelState, attempt: Attempt, is_unstarted: bool) -> None:
    del kernel.attempts[attempt.launch.key]
    transaction = kernel.transactions[attempt.launch.settles]
    if transaction.name != IN_WORKER:
        transactions.settle(kernel, transaction)
    elif not transaction.commits:
        transactions.settled(kernel, transaction, None)  # it went with its worker
    elif is_unstarted:
        _redo(kernel, transaction)
    else:
        transactions.settled(kernel, transaction, _LOST)


def _redo(kernel: KernelState, transaction: PendingTransaction) -> None:
    """Work that was never committed went with its worker, so it is safe to do again."""
    del kernel.transactions[transaction.launch.key]
    activation = transaction.activation
    if activation is None or activation.status in (ActivationStatus.ENDED, ActivationStatus.HELD):
        return
    activation.transactions = tuple(other for other in activation.transactions if other is not transaction)
    activation.is_committing = False
    has_moved_on = activation.state != transaction.made_in and activation.state in activation.task.operations
    if has_moved_on or transaction.launch.task != activation.address:
        lifecycle.fail(kernel, activation, _LOST)
    else:
        activation.performing, activation.outputs = transaction.made_in, transaction.outputs_before
        _work_again(kernel, activation, transaction.launch.key, "its work had not been committed")


def _work_again(kernel: KernelState, activation: Activation, key: int, reason: str) -> None:
    lifecycle.interrupt(kernel, activation)
    activation.record("lost", {"key": key, "path": activation.address, "reason": reason})
    activation.wanted = None
    activation.set_status(ActivationStatus.WORKING)
    activation.pending = schedule(kernel, steps.WORK, activation)
