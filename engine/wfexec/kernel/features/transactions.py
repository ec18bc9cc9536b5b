"""Commits and aborts pending transactions: open or prepared ones in a database, or a Python function's hooks.

To settle a transaction is to commit or abort it. That is an attempt of its own, which takes no job slot, since the job
in the slot may be waiting for the transaction's locks.
"""

from dataclasses import replace

from wfexec.kernel import editions, steps
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import BY_OPERATION, IN_WORKER, Event
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.attempts import AttemptInFlight
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.transactions import PendingTransaction
from wfsl.model.faults import IN_DOUBT
from wfsl.model.sites import PROCESSES
from wfsl.model.structures import ABORTED, COMMITTED, PREPARED

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 60  # seconds
_ABORT_TRIES = 8


def register(kernel: KernelState, launch: Launch, name: str, activation: Activation | None) -> None:
    """Registers the transaction that an attempt has left pending.

    If its activation has ended, it is aborted at once.
    """
    transaction = kernel.transactions[launch.key] = PendingTransaction(
        replace(launch, inputs=NOTHING, outputs={}), name, activation
    )
    if activation is None:
        _decide(kernel, transaction, commits=False)
        return
    activation.transactions += (transaction,)
    transaction.made_in = activation.running_state or activation.state
    transaction.outputs_before = activation.outputs
    if launch.prepares and name == IN_WORKER and launch.kind == "sql":
        cause = (
            f"the database of `{activation.path}` has no prepared transactions, so an open transaction is used instead"
        )
        kernel.warn_once(f"{cause}; a crash during the commit could leave some databases changed and others not")


def hand_over(alternative: Activation) -> None:
    """Passes the transactions of a `use` step's task to the task under repair.

    They then commit with that task, after its checks and gates.
    """
    if (repaired := alternative.substitutes_for) is None:
        return
    state = repaired.running_state or repaired.state
    if not (repaired.has_started or repaired.has_work_in(state)):  # it gave up queueing, and skips to its work
        state = repaired.task.states.onward[state][0]
    for transaction in alternative.transactions:
        transaction.activation = repaired
        transaction.is_accepted = False
        transaction.made_in = state
        transaction.outputs_before = repaired.outputs
    repaired.transactions += alternative.transactions
    alternative.transactions = ()


def commit_first(kernel: KernelState, activation: Activation, then: steps.Step) -> None:
    """Commits an activation's oldest pending transaction, and takes the step `then` afterwards."""
    transaction, *others = activation.transactions
    activation.transactions = tuple(others)
    activation.pending = transaction.then = ScheduledStep(then, activation)
    _decide(kernel, transaction, commits=True)


def abort_last(kernel: KernelState, activation: Activation, then: steps.Step | None) -> None:
    """Aborts an activation's newest pending transaction, and takes the step `then`, if any, afterwards."""
    *others, transaction = activation.transactions
    activation.transactions = tuple(others)
    if then:
        activation.pending = transaction.then = ScheduledStep(then, activation)
    _decide(kernel, transaction, commits=False)


def has_work_to_undo(activation: Activation) -> bool:
    """Tells whether a waiting activation has done work that stands until it is committed or aborted."""
    if activation.transactions or activation.state == PREPARED:
        return True
    task = activation.task
    is_undone_by_operation = task.states.defers_commit and ABORTED in task.operations and activation.has_started
    return is_undone_by_operation and activation.instance.kernel.edition >= editions.CANCELLED_WORK_IS_ABORTED


def must_commit(activation: Activation) -> bool:
    """Tells whether other tasks may have committed already, relying on this one to do so too."""
    return activation.state == PREPARED or COMMITTED in (activation.for_each_parent or activation).opened_gates


def is_bound(activation: Activation) -> bool:
    """Tells whether it is too late to abort an activation."""
    is_told = activation.state == PREPARED and COMMITTED in (activation.for_each_parent or activation).opened_gates
    return is_told or activation.is_committing


def pause_after(tries: int) -> float:
    return min(_LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** min(tries - 1, 20))


def in_doubt(activation: Activation, cause: Fault) -> Fault:
    """Turns a fault into one that says that the commit may or may not have happened."""
    message = f"its commit may not have happened: {cause.message}"
    return replace(
        cause, kind=IN_DOUBT, message=cause.message if cause.kind == IN_DOUBT else message, task=activation.path
    )


@steps.SETTLE.define
def settle(kernel: KernelState, transaction: PendingTransaction) -> None:
    """Launches the attempt that commits or aborts a transaction."""
    kernel.last_attempt_key += 1
    transaction.tries += 1
    original = transaction.launch
    launch = replace(
        original,
        key=kernel.last_attempt_key,
        settles=original.key,
        transaction_name=transaction.name,
        commits=bool(transaction.commits),
        will_retry=bool(transaction.activation and must_commit(transaction.activation)),
        timeout=None,
        memory=0,
    )
    if transaction.name == BY_OPERATION:  # Each attempt of an operation needs a folder of its own.
        launch.folder = f"{kernel.workspace}{launch.key}-{ABORTED}"
    elif original.site in kernel.down and transaction.name != IN_WORKER:
        launch.site = PROCESSES  # a prepared transaction can be settled from anywhere
    kernel.attempts[launch.key] = AttemptInFlight(launch, None)
    kernel.effects.append(launch)
    data = {"key": launch.key, "settles": original.key, "commits": launch.commits, "site": launch.site}
    if transaction.activation:
        transaction.activation.record("settle", data)
    else:
        kernel.events.append(Event(kernel.now, "settle", data=data))


def settled(kernel: KernelState, transaction: PendingTransaction, fault: Fault | None) -> None:
    """Handles the outcome of a commit or an abort."""
    if fault is None:
        del kernel.transactions[transaction.launch.key]
        _go_on(kernel, transaction)
    elif transaction.commits:
        _commit_failed(kernel, transaction, fault)
    else:
        _abort_failed(kernel, transaction, fault)


def _decide(kernel: KernelState, transaction: PendingTransaction, commits: bool) -> None:
    transaction.commits = commits
    settle(kernel, transaction)


def _go_on(kernel: KernelState, transaction: PendingTransaction) -> None:
    if transaction.then:
        kernel.agenda.append(transaction.then)
        transaction.then = None


def _commit_failed(kernel: KernelState, transaction: PendingTransaction, fault: Fault) -> None:
    activation = transaction.activation
    assert activation
    is_volatile = transaction.name == IN_WORKER
    if fault.kind == IN_DOUBT or (is_volatile and fault.kind == "lost"):
        del kernel.transactions[transaction.launch.key]
        fault = in_doubt(activation, fault)
    elif must_commit(activation) or not is_volatile:
        kernel.warn_once(f"the commit of `{activation.path}` is retried until it succeeds: {fault.message}")
        schedule_at(kernel, kernel.now + pause_after(transaction.tries), steps.SETTLE, transaction)
        return
    else:  # it is known not to have happened, and nobody relies on it
        activation.is_committing = False
        activation.transactions += (transaction,)
        transaction.is_accepted = False
        transaction.commits = None
        transaction.tries = 0
    is_awaited = transaction.then and transaction.then.subject
    transaction.then = None
    if is_awaited:
        activation.running_state = transaction.made_in
        activation.outputs = transaction.outputs_before
        activation.pending = schedule(kernel, steps.FAULT, (activation, fault))
    elif transaction.commits is None:
        abort_last(kernel, activation, None)


def _abort_failed(kernel: KernelState, transaction: PendingTransaction, fault: Fault) -> None:
    """Retries an abort in the background. The task goes on, or a database that is down would keep it from failing."""
    has_tries_left = transaction.name != IN_WORKER and transaction.tries < (_ABORT_TRIES if transaction.name else 2)
    if not (has_tries_left and transaction.name == BY_OPERATION):  # New work must not be undone by a later try.
        _go_on(kernel, transaction)
    if has_tries_left:
        schedule_at(kernel, kernel.now + pause_after(transaction.tries), steps.SETTLE, transaction)
    else:
        del kernel.transactions[transaction.launch.key]
        work = "the work of" if transaction.name else "anything that may have been prepared by"
        kernel.warn_once(f"{work} `{transaction.launch.task}` could not be undone: {fault.message}")
