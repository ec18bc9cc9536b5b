"""Work that awaits a commit or an abort: an open or prepared transaction, or a Python function's hooks.

Settling one is an attempt of its own. It takes no job slot, since the job in the slot may be waiting for its locks.
"""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.core.agenda import schedule, schedule_at
from wfexec.kernel.messages import IN_WORKER, Event, Fault, Launch
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.attempts import Attempt
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.transactions import PendingTransaction
from wfsl.model.faults import IN_DOUBT
from wfsl.model.sites import PROCESSES
from wfsl.model.structures import COMMITTED, PREPARED

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60  # seconds
_ABORT_TRIES = 8


def take(kernel: KernelState, launch: Launch, name: str, activation: Activation | None) -> None:
    """With no activation left to want it, it is aborted at once."""
    transaction = kernel.transactions[launch.key] = PendingTransaction(
        replace(launch, inputs=NOTHING, outputs={}), name, activation
    )
    if activation is None:
        _decide(kernel, transaction, commits=False)
        return
    activation.transactions += (transaction,)
    transaction.made_in, transaction.outputs_before = activation.performing or activation.state, activation.outputs
    if launch.prepares and name == IN_WORKER and launch.kind == "sql":
        cause = f"the database of `{activation.path}` has no prepared transactions, so an open one stands in"
        kernel.warn_once(f"{cause}; a crash between two commits would part them")


def hand_over(alternative: Activation) -> None:
    """An alternative's work commits with the task that it stands in for, after that task's checks and gates."""
    if (repaired := alternative.stands_in_for) is None:
        return
    state = repaired.performing or repaired.state
    if not (repaired.has_started or repaired.has_work_in(state)):  # it gave up queueing, and skips to its work
        state = repaired.task.states.onward[state][0]
    for transaction in alternative.transactions:
        transaction.activation, transaction.is_accepted = repaired, False
        transaction.made_in, transaction.outputs_before = state, repaired.outputs
    repaired.transactions, alternative.transactions = repaired.transactions + alternative.transactions, ()


def commit_first(kernel: KernelState, activation: Activation, then: steps.Step) -> None:
    transaction, *others = activation.transactions
    activation.transactions = tuple(others)
    activation.pending = transaction.then = ScheduledStep(then, activation)
    _decide(kernel, transaction, commits=True)


def abort_last(kernel: KernelState, activation: Activation, then: steps.Step | None) -> None:
    *others, transaction = activation.transactions
    activation.transactions = tuple(others)
    if then:
        activation.pending = transaction.then = ScheduledStep(then, activation)
    _decide(kernel, transaction, commits=False)


def must_commit(activation: Activation) -> bool:
    """Others may have committed on the strength of its word."""
    return activation.state == PREPARED or COMMITTED in (activation.whole or activation).opened


def is_bound(activation: Activation) -> bool:
    """It is too late to abort."""
    is_told = activation.state == PREPARED and COMMITTED in (activation.whole or activation).opened
    return is_told or activation.is_committing


def pause_after(tries: int) -> float:
    return min(_LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** min(tries - 1, 20))


def in_doubt(activation: Activation, cause: Fault) -> Fault:
    message = f"its commit may not have happened: {cause.message}"
    return replace(
        cause, kind=IN_DOUBT, message=cause.message if cause.kind == IN_DOUBT else message, task=activation.path
    )


@steps.SETTLE.define
def settle(kernel: KernelState, transaction: PendingTransaction) -> None:
    kernel.keys += 1
    transaction.tries += 1
    made = transaction.launch
    launch = replace(
        made, key=kernel.keys, settles=made.key, pledge=transaction.name, commits=bool(transaction.commits)
    )
    launch.timeout, launch.memory = None, 0
    if (
        made.site in kernel.down and transaction.name != IN_WORKER
    ):  # a prepared transaction can be settled from anywhere
        launch.site = PROCESSES
    launch.insists = bool(transaction.activation and must_commit(transaction.activation))
    kernel.attempts[launch.key] = Attempt(launch, None)
    kernel.effects.append(launch)
    data = {"key": launch.key, "settles": made.key, "commits": launch.commits, "site": launch.site}
    if transaction.activation:
        transaction.activation.record("settle", data)
    else:
        kernel.events.append(Event(kernel.now, "settle", data=data))


def settled(kernel: KernelState, transaction: PendingTransaction, fault: Fault | None) -> None:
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
        kernel.warn_once(f"the commit of `{activation.path}` is tried until it holds: {fault.message}")
        schedule_at(kernel, kernel.now + pause_after(transaction.tries), steps.SETTLE, transaction)
        return
    else:  # it is known not to have happened, and nobody relies on it
        activation.is_committing = False
        activation.transactions += (transaction,)
        transaction.is_accepted, transaction.commits, transaction.tries = False, None, 0
    is_awaited, transaction.then = transaction.then and transaction.then.subject, None
    if is_awaited:
        activation.performing, activation.outputs = transaction.made_in, transaction.outputs_before
        activation.pending = schedule(kernel, steps.FAULT, (activation, fault))
    elif transaction.commits is None:
        abort_last(kernel, activation, None)


def _abort_failed(kernel: KernelState, transaction: PendingTransaction, fault: Fault) -> None:
    """The task goes on after one try, since a database that is down would otherwise keep it from failing."""
    _go_on(kernel, transaction)
    if transaction.name != IN_WORKER and transaction.tries < (_ABORT_TRIES if transaction.name else 2):
        schedule_at(kernel, kernel.now + pause_after(transaction.tries), steps.SETTLE, transaction)
    else:
        del kernel.transactions[transaction.launch.key]
        work = "the work of" if transaction.name else "anything that may have been prepared by"
        kernel.warn_once(f"{work} `{transaction.launch.task}` could not be undone: {fault.message}")
