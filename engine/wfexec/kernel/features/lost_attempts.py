"""Recovers from the loss of attempts and pending transactions, when an engine or a site goes down."""

from wfexec.kernel import steps
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.faults import Fault
from wfexec.kernel.features import attempts, placement, planners, transactions
from wfexec.kernel.messages import BY_OPERATION, IN_WORKER, Faulted, Lost
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.attempts import AttemptInFlight
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.transactions import PendingTransaction

_LOST = Fault("lost", "it was lost with its engine")


def handle_lost(kernel: KernelState, report: Lost) -> None:
    """Handles an attempt that was lost with an earlier engine."""
    if (attempt := kernel.attempts.get(report.key)) and attempt.launch.settles:
        _settle_again(kernel, attempt, report.is_unstarted)
    elif attempt:
        repeat(kernel, attempt, None, report.is_unstarted)


def resume(kernel: KernelState) -> None:
    """Redoes what the last engine took with it: transactions in its workers, and requests that it had not answered."""
    for transaction in list(kernel.transactions.values()):
        if transaction.name == IN_WORKER and transaction.commits is None:
            _redo(kernel, transaction)
    for activation, _, again in kernel.open_requests.values():
        activation.metric_readings = None
        kernel.agenda.append(again)
    kernel.open_requests.clear()
    kernel.down.clear()  # a new engine asks the sites afresh


def repeat(kernel: KernelState, attempt: AttemptInFlight, reason: str | None, is_unstarted: bool = False) -> None:
    """Repeats a lost attempt, which spends no remedy's budget. With no reason, it was lost with its engine."""
    launch = attempt.launch
    activation = attempt.activation
    presumed = None if is_unstarted else launch.presumed_transaction
    if activation is None or attempt.stop_fault or may_have_committed(activation):
        attempts.handle_report(kernel, Faulted(launch.key, Fault("lost", reason) if reason else _LOST, presumed))
        return
    del kernel.attempts[launch.key]
    placement.give_back(kernel, attempt.slot)
    loss = "its stream goes on after the last recorded value" if activation.emitted else "its result was not recorded"
    replace_attempt(kernel, attempt, reason or ("it had not begun" if is_unstarted else loss))
    if presumed is not None:
        lifecycle.interrupt(kernel, activation)
        transactions.register(kernel, launch, presumed, activation)
        transactions.abort_last(kernel, activation, then=steps.WORK)


def may_have_committed(activation: Activation) -> bool:
    """Tells whether repeating an activation's work might commit it twice."""
    return activation.is_committing and not activation.entering_state


def replace_attempt(kernel: KernelState, attempt: AttemptInFlight, reason: str) -> None:
    """Gives up an attempt and schedules a new one. Whatever the old one may yet report is ignored."""
    launch = attempt.launch
    activation = attempt.activation
    assert activation
    kernel.parked.pop(launch.key, None)
    activation.instance.paused.pop(activation, None)
    attempt.activation = activation.attempt = activation.slot = None
    if activation.task.carry:
        repair = planners.repair_of(activation)
        repair.folders = (launch.folder, *repair.folders)
    _work_again(kernel, activation, launch.key, reason)


def _settle_again(kernel: KernelState, attempt: AttemptInFlight, is_unstarted: bool) -> None:
    del kernel.attempts[attempt.launch.key]
    transaction = kernel.transactions[attempt.launch.settles]
    if transaction.name == BY_OPERATION and not is_unstarted:
        kernel.warn_once(f"the `in aborted` of `{transaction.launch.task}` is repeated, as its result was not recorded")
    if transaction.name != IN_WORKER:
        transactions.settle(kernel, transaction)
    elif not transaction.commits:
        transactions.settled(kernel, transaction, None)  # it went with its worker
    elif is_unstarted:
        _redo(kernel, transaction)
    else:
        transactions.settled(kernel, transaction, _LOST)


def _redo(kernel: KernelState, transaction: PendingTransaction) -> None:
    """Repeats the work of an uncommitted transaction, which is safe since that was lost with its worker."""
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
        activation.running_state = transaction.made_in
        activation.outputs = transaction.outputs_before
        _work_again(kernel, activation, transaction.launch.key, "its work had not been committed")


def _work_again(kernel: KernelState, activation: Activation, key: int, reason: str) -> None:
    lifecycle.interrupt(kernel, activation)
    activation.record("lost", {"key": key, "path": activation.address, "reason": reason})
    activation.requested_state = None
    activation.set_status(ActivationStatus.WORKING)
    activation.pending = schedule(kernel, steps.WORK, activation)
