"""Runs the `in aborted` operation of a transactional task that is cancelled after it has begun its work.

A cancellation takes effect at once, and may close the whole instance. So the operation runs apart from its activation,
as the abort of a pending transaction does, and is retried in the same way.
"""

from wfexec.kernel import editions, steps
from wfexec.kernel.core.execution import allowance
from wfexec.kernel.faults import FaultError
from wfexec.kernel.features import attempts, placement, transactions
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import BY_OPERATION
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.transactions import PendingTransaction
from wfsl.model.structures import ABORTED


def undo(kernel: KernelState, activation: Activation) -> None:
    """Starts the operation, or has it start once the activation's running attempt has been stopped."""
    has_done_work = activation.has_started and not (activation.copies or activation.uses_stand_in)
    if not has_done_work or kernel.recorder.is_simulated or kernel.edition < editions.CANCELLED_WORK_IS_ABORTED:
        return
    is_under_way = activation.entering_state == ABORTED
    try:
        launch = _launch_of_abort(kernel, activation)
    except FaultError as error:
        kernel.warn_once(f"the work of `{activation.path}` could not be undone: {error.fault.message}")
        return
    if launch is None:
        kernel.warn_once(f"`{activation.path}` was cancelled, and its `in aborted` cannot run by itself; undo its work")
        return
    kernel.last_attempt_key = launch.key
    transaction = kernel.transactions[launch.key] = PendingTransaction(launch, BY_OPERATION, None, commits=False)
    if (attempt := activation.attempt) is None:
        transactions.settle(kernel, transaction)
        return
    attempt.then_settles = transaction
    if is_under_way and not attempt.stop_fault:  # It runs on, and is started again only if it fails.
        transaction.made_in = ABORTED
        attempts.detach(kernel, activation)


@steps.SEEK_SLOT.define
def seek_slot(kernel: KernelState, activation: Activation) -> None:
    """Lets an activation seek a job slot, once no earlier work of its task is being undone."""
    for transaction in kernel.transactions.values() if ABORTED in activation.task.operations else ():
        is_awaited = transaction.then and transaction.then.subject
        if transaction.name == BY_OPERATION and transaction.launch.task == activation.address and not is_awaited:
            activation.pending = transaction.then = ScheduledStep(steps.SEEK_SLOT, activation)
            return
    placement.seek_slot(kernel, activation)


def _launch_of_abort(kernel: KernelState, activation: Activation) -> Launch | None:
    """Returns nothing if the operation needs its activation, as a workflow or a question does, or has no site."""
    operation = activation.task.operations[ABORTED]
    if not operation.is_external or activation.task.is_stateful:
        return None
    if not (sites := placement.candidates(kernel, placement.request_of(kernel, activation))):
        return None
    activation.entering_state = ABORTED
    scope = activation.scope.with_local(activation.outputs | activation.scope.local)
    timeout = allowance(activation, "timeout", scope)
    launch = attempts.launch_for(kernel, activation, operation, scope, sites[0].site, timeout)
    activation.entering_state = None
    return launch
