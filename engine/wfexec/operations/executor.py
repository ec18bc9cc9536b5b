"""Carries out one attempt after another on any site, and holds a pending transaction until it is settled."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import IN_WORKER, Faulted, Finished, Reached
from wfexec.operations import python
from wfexec.operations.attempt_report import Report, report_of, with_log
from wfexec.operations.job_lock import PROGRAMS, JobLock, needs_job_lock
from wfexec.operations.logs import AttemptLog
from wfexec.operations.programs import ProgramProcess
from wfexec.operations.running_task import RunningTask
from wfexec.operations.secrets import SecretRedactor
from wfexec.operations.tracked_attempt import TrackedAttempt
from wfsl.model.faults import IN_DOUBT
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.operations.actors import ActorInstance


class OpenTransaction(Protocol):
    """A pending transaction that this process holds. Each method may raise `FaultError`, and may then be retried."""

    def commit(self, insists: bool) -> None: ...

    def abort(self) -> None: ...


class AttemptExecutor:
    """Runs the attempts of one worker. `proceed`, `halt` and `orphan` may be called from any thread."""

    def __init__(self, inherited: dict[str, str], send_state: Callable[[Reached], None], is_alone: bool) -> None:
        """Takes the `inherited` environment that programs begin with, and a function that sends on reported states.

        An executor `is_alone` if it has a worker process to itself.
        """
        self._inherited = inherited
        self._send_state = send_state
        self._is_alone = is_alone
        self._known_code: set[str] = set()
        self._tracked: TrackedAttempt | None = None
        self._work: ProgramProcess | RunningTask | None = None
        self._transaction: OpenTransaction | None = None
        self._prepared_number: str | None = None  # the number of a transaction that is prepared in its database
        self._actor: ActorInstance | None = None

    def prepare(
        self, launch: Launch, write_error: Callable[[bytes], object], on_start: Callable[[], object]
    ) -> Callable[[], Report]:
        """Prepares an attempt, and returns the function that carries it out.

        The attempt can be halted from now on. `on_start` is called just before the operation begins.
        """
        self._work = None
        self._prepared_number = None
        log = None
        self._tracked = tracked = TrackedAttempt(launch, self._is_alone, self._known_code)
        if launch.settles:
            operation = partial(self._settle, launch)
        elif launch.kind == "python":
            self._work = task = RunningTask(launch, write_error, partial(self._report_state, launch), tracked.at_gate)
            operation = partial(self._call, launch, task)
        elif launch.kind in PROGRAMS:
            log = AttemptLog(launch.folder, launch.secrets)
            self._work = program = ProgramProcess(launch, log, self._inherited, partial(self._report_state, launch))
            operation = partial(program.run)
        else:
            operation = partial(self._query if launch.kind == "sql" else _request, launch)
        carry_out = partial(self._run, launch, tracked, operation, on_start, log)
        return partial(self._run_under_lock, launch, carry_out) if needs_job_lock(launch) else carry_out

    def proceed(self) -> None:
        """Lets the attempt go on from the gate at which it waits."""
        if isinstance(work := self._work, ProgramProcess):
            work.proceed()
        elif work:
            work.wake()

    def halt(self, grace: float) -> bool:
        """Asks the attempt to stop. Returns False if only the caller can force it to end."""
        if isinstance(work := self._work, ProgramProcess):
            work.halt(grace)
        elif work:
            work.wake(is_stopped=True)
            if self._tracked and not self._is_alone:
                self._tracked.abandon()
        elif interrupt := getattr(self._transaction, "interrupt", None):
            interrupt()
        return isinstance(work, ProgramProcess)

    def orphan(self) -> None:
        """Tells the attempt that its engine is gone."""
        if isinstance(work := self._work, ProgramProcess):
            work.orphan()

    def abort_transaction(self) -> None:
        """Aborts the pending transaction, if there is one, since nobody is left to settle it."""
        with suppress(FaultError):
            self._abort()

    def _abort(self) -> None:
        transaction = self._transaction
        self._transaction = None
        if transaction:
            transaction.abort()

    def _run_under_lock(self, launch: Launch, carry_out: Callable[[], Report]) -> Report:
        try:
            with closing(JobLock(launch)) as lock:
                if not lock.take():
                    return Faulted(launch.key, Fault("rejected", "this attempt has already been started or abandoned"))
                report = carry_out()
                is_halted = isinstance(self._work, ProgramProcess) and self._work.is_halted
                if not is_halted:  # a halted program has neither succeeded nor failed
                    lock.leave_report(report)
                return report
        except OSError as error:
            return Faulted(
                launch.key,
                Fault("rejected", f"this machine could not run it: {error}"),
                IN_WORKER if self._transaction else None,
            )

    def _run(
        self,
        launch: Launch,
        tracked: TrackedAttempt,
        operation: Callable[[], Values],
        on_start: Callable[[], object],
        log: AttemptLog | None,
    ) -> Report:
        def start() -> Values:
            if not launch.settles:
                self._prepare_actor(launch)
            on_start()
            return operation()

        def perform() -> Values:
            if launch.settles:
                return start()
            tracked.begin(self._inherited)
            return tracked.observe(start) if launch.kind == "python" else start()

        report = report_of(launch.key, partial(_without_secrets, launch, perform) if launch.secrets else perform)
        if not launch.settles:
            if type(report) is Finished:
                self._complete_report(launch, report)
            has_commit_hooks = isinstance(self._work, RunningTask) and bool(self._work.commit_hooks)
            report = tracked.finish(report, has_commit_hooks or launch.prepares)
            if type(report) is Faulted:
                self.abort_transaction()
                self._actor = None
        report.transaction_name = IN_WORKER if self._transaction else self._prepared_number
        return with_log(report, log) if log else report

    def _complete_report(self, launch: Launch, report: Finished) -> None:
        if isinstance(task := self._work, RunningTask):
            report.is_stream = task.is_stream
            report.warnings = task.warnings
        if actor := self._actor:
            report.checkpoint = actor.checkpoint(launch) if launch.saves else None
            report.warnings = report.warnings + actor.warnings
            actor.warnings = []

    def _prepare_actor(self, launch: Launch) -> None:
        """Keeps the stateful task's object if it has served exactly the earlier calls, and otherwise rebuilds it."""
        current = self._actor
        self._actor = None
        if launch.actor and isinstance(task := self._work, RunningTask):
            from wfexec.operations.actors import ActorInstance

            is_up_to_date = current is not None and (current.actor, current.call_count) == (launch.actor, launch.calls)
            self._actor = current if is_up_to_date and not launch.history else ActorInstance(launch, task.write_error)

    def _report_state(self, launch: Launch, state: str, outputs: Values, digest: int = 0) -> None:
        if launch.secrets:
            SecretRedactor(launch.secrets).refuse_secrets_in(outputs | {"state": state})
        reached = Reached(launch.key, state, outputs, digest)
        if outputs and self._tracked:
            self._tracked.seal_early(reached)
        with suppress(OSError):  # the engine is gone, and the attempt will hear of it
            self._send_state(reached)

    def _call(self, launch: Launch, task: RunningTask) -> Values:
        if actor := self._actor:
            actor.call_count += 1
        try:
            return python.call(launch, task, actor.object if actor else None)
        finally:
            task.finish()
            self._transaction = _CommitHooks(launch, task) if task.commit_hooks or task.abort_hooks else None

    def _query(self, launch: Launch) -> Values:
        from wfexec.operations.sql import SqlTransaction

        self._transaction = transaction = SqlTransaction(launch)
        outputs = transaction.execute()
        if self._tracked:
            self._tracked.note_query(transaction)
        if self._tracked and transaction.has_changed:
            self._tracked.note_change(transaction)
        if launch.prepares and transaction.can_prepare:
            # The number comes first, since a broken connection may hide that the transaction was prepared.
            self._prepared_number = transaction.number()
            transaction.prepare()
            self._transaction = None
        return outputs

    def _settle(self, launch: Launch) -> Values:
        """Commits or aborts a pending transaction, as the launch says."""
        if launch.transaction_name != IN_WORKER:
            from wfexec.operations.sql import settle_prepared

            settle_prepared(launch)
        elif not launch.commits:
            self._abort()
        elif self._transaction is None:
            raise FaultError(
                Fault(IN_DOUBT, "the process that held its pending transaction is gone, so it could not commit")
            )
        else:
            try:
                self._transaction.commit(launch.insists)
            except FaultError as error:
                if error.fault.kind == IN_DOUBT:
                    self.abort_transaction()
                raise
            self._transaction = None
        return {}


class _CommitHooks:
    """The commit and abort hooks of a Python function, which together are its pending transaction."""

    def __init__(self, launch: Launch, task: RunningTask) -> None:
        self._guarded = partial(python.in_environment, launch, task.write_error)
        self._task = task

    def commit(self, insists: bool) -> None:
        hooks = self._task.commit_hooks
        has_begun = False
        while hooks:
            try:
                self._guarded(hooks[0])
            except FaultError as error:
                if insists or not has_begun:
                    raise
                self._task.abort_hooks.clear()
                raise FaultError(
                    Fault(IN_DOUBT, f"only some of its commit hooks have run: {error.fault.message}")
                ) from None
            del hooks[0]
            has_begun = True

    def abort(self) -> None:
        """Calls every abort hook, even if some raise, and then raises the first failure."""
        hooks = self._task.abort_hooks
        failures = []
        while hooks:
            try:
                self._guarded(hooks.pop())
            except FaultError as error:
                failures.append(error)
        if failures:
            raise failures[0]


def _request(launch: Launch) -> Values:
    from wfexec.operations.http import request

    return request(launch)


def _without_secrets(launch: Launch, operation: Callable[[], Values]) -> Values:
    """Runs the operation. It refuses outputs that hold a secret, and redacts the secrets in a fault."""
    redactor = SecretRedactor(launch.secrets)
    report = report_of(launch.key, operation)
    try:
        if isinstance(report, Faulted):
            raise FaultError(report.fault)
        redactor.refuse_secrets_in(report.outputs)
    except FaultError as error:
        message = redactor.redact_message(error.fault.message)
        raise FaultError(
            replace(error.fault, message=message, stderr=redactor.redact_message(error.fault.stderr))
        ) from None
    return report.outputs
