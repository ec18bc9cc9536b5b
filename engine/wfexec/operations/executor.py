"""Carries out one attempt after another on any site, and holds a pending transaction until it is settled."""

import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from wfexec import system
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import BY_OPERATION, IN_WORKER, Faulted, Finished, Reached
from wfexec.operations.attempt_report import Report, report_of, with_log
from wfexec.operations.function_caller import FunctionCaller
from wfexec.operations.interpreters import activated, find_interpreter
from wfexec.operations.job_lock import PROGRAMS, JobLock, needs_job_lock
from wfexec.operations.logs import AttemptLog
from wfexec.operations.programs import ProgramProcess
from wfexec.operations.running_task import RunningTask
from wfexec.operations.secrets import SecretRedactor
from wfexec.operations.tracked_attempt import TrackedAttempt
from wfsl.model.faults import IN_DOUBT
from wfsl.model.structures import EMITTED
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.operations.interpreter_process import InterpreterProcess


_SHORTEST_REPORTED = 0.01  # seconds; the time and the memory of a quicker attempt are not worth an event


class OpenTransaction(Protocol):
    """A pending transaction that this process holds. Each method may raise `FaultError`, and may then be retried."""

    def commit(self, will_retry: bool) -> None: ...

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
        self._memory_record = 0
        self._known_code: set[str] = set()
        self._tracked: TrackedAttempt | None = None
        self._work: ProgramProcess | RunningTask | None = None
        self._transaction: OpenTransaction | None = None
        self._prepared_number: str | None = None  # the number of a transaction that is prepared in its database
        self._caller = FunctionCaller()
        self._interpreter: InterpreterProcess | None = None  # it takes the caller's place, for another Python

    def prepare(
        self, launch: Launch, write_error: Callable[[bytes], object], on_start: Callable[[], object]
    ) -> Callable[[], Report]:
        """Prepares an attempt, and returns the function that carries it out.

        The attempt can be halted from now on. `on_start` is called just before the operation begins.
        """
        if launch.transaction_name == BY_OPERATION:
            carry_out = self.prepare(replace(launch, settles=0, transaction_name=""), write_error, on_start)
            return lambda: self._committed_at_once(carry_out())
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

    def _committed_at_once(self, report: Report) -> Report:
        """Commits the work of an operation whose result nothing checks."""
        transaction = self._transaction
        self._transaction = None
        report.transaction_name = None
        try:
            if transaction:
                transaction.commit(False)
        except FaultError as error:
            return Faulted(report.key, error.fault)
        return report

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
            if interpreter := self._interpreter:
                interpreter.halt(grace)
                return True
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
        self._caller.drop_object()
        self._end_interpreter()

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
        began = math.inf

        def start() -> Values:
            nonlocal began
            if isinstance(task := self._work, RunningTask):
                (self._interpreter or self._caller).prepare(launch, task)
            on_start()
            began = time.monotonic()
            return operation()

        def perform() -> Values:
            if launch.settles:
                return start()
            inherited = self._inherited
            if launch.interpreter:
                inherited = activated(find_interpreter(launch.interpreter, inherited), inherited)
            tracked.begin(inherited)
            if launch.interpreter and isinstance(task := self._work, RunningTask):
                tracked.observe_in(self._use_interpreter(launch, inherited, task))
                return start()
            self._end_interpreter()
            if isinstance(self._work, ProgramProcess):
                self._work.inherited = inherited
            return tracked.observe(start) if launch.kind == "python" else start()

        report = report_of(launch.key, partial(_without_secrets, launch, perform) if launch.secrets else perform)
        if not launch.settles:
            seconds = time.monotonic() - began
            peak_memory = self._peak_memory(launch) if seconds >= _SHORTEST_REPORTED else 0
            report = self._completed(launch, tracked, report)
            if seconds >= _SHORTEST_REPORTED:
                report.seconds = round(seconds, 3)
                report.peak_memory = peak_memory
        report.transaction_name = IN_WORKER if self._transaction else self._prepared_number
        return with_log(report, log) if log else report

    def _completed(self, launch: Launch, tracked: TrackedAttempt, report: Report) -> Report:
        has_commit_hooks = False
        if isinstance(task := self._work, RunningTask):
            caller = self._interpreter or self._caller
            has_commit_hooks = caller.hooks is not None and caller.hooks.has_commit_hooks
            if type(report) is Finished:
                report.checkpoint = caller.checkpoint(launch, task)
                report.is_stream = task.is_stream
                report.warnings = task.warnings
        report = tracked.finish(report, has_commit_hooks or launch.prepares, self._inherited)
        if type(report) is Faulted:
            self.abort_transaction()
        elif self._interpreter and not (launch.actor or self._transaction):
            self._end_interpreter()
        return report

    def _peak_memory(self, launch: Launch) -> int:
        """Returns the attempt's peak, or 0 if the system has not kept it. The site measures long attempts as well."""
        if isinstance(self._work, ProgramProcess):
            return self._work.peak_memory
        if self._interpreter:
            return 0 if launch.calls else self._interpreter.peak_memory
        earlier_record = self._memory_record
        self._memory_record = system.memory_record() if self._is_alone else 0
        return self._memory_record if self._memory_record > earlier_record else 0

    def _report_state(self, launch: Launch, state: str | None, outputs: Values, digest: int = 0) -> None:
        state = EMITTED if state is None else state
        if launch.secrets:
            SecretRedactor(launch.secrets).refuse_secrets_in(outputs | {"state": state})
        reached = Reached(launch.key, state, outputs, digest)
        if outputs and self._tracked:
            self._tracked.seal_early(reached)
        with suppress(OSError):  # the engine is gone, and the attempt will hear of it
            self._send_state(reached)

    def _call(self, launch: Launch, task: RunningTask) -> Values:
        caller = self._interpreter or self._caller
        try:
            return caller.call(launch, task)
        finally:
            self._transaction = caller.hooks

    def _use_interpreter(self, launch: Launch, inherited: dict[str, str], task: RunningTask) -> "InterpreterProcess":
        """Returns the process that holds the stateful task's object, or else a new one."""
        from wfexec.operations.interpreter_process import InterpreterProcess

        if not (self._interpreter and self._interpreter.can_serve(launch)):
            self._end_interpreter()
            self._interpreter = InterpreterProcess(launch, inherited, task)
        return self._interpreter

    def _end_interpreter(self) -> None:
        interpreter = self._interpreter
        self._interpreter = None
        if interpreter:
            interpreter.close()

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
                self._transaction.commit(launch.will_retry)
            except FaultError as error:
                if error.fault.kind == IN_DOUBT:
                    self.abort_transaction()
                raise
            self._transaction = None
        return {}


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
