"""Where one attempt after another is carried out, on any site, and where a pledge waits to be settled."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, FaultError, Finished, Launch, Reached
from wfexec.operations import functions
from wfexec.operations.attempt import Report, report_of, with_log
from wfexec.operations.claims import PROGRAMS, Claim, is_claimed
from wfexec.operations.logs import Log
from wfexec.operations.programs import Program
from wfexec.operations.running_task import RunningTask
from wfexec.operations.secrets import Veil
from wfexec.operations.tracked_attempt import TrackedAttempt
from wfsl.model.faults import IN_DOUBT
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.operations.objects import Inhabitant


class Held(Protocol):
    """Each may raise `FaultError`, and may then be called again."""

    def commit(self, insists: bool) -> None: ...

    def abort(self) -> None: ...


class Bench:
    def __init__(self, inherited: dict[str, str], tell: Callable[[Reached], None], is_alone: bool) -> None:
        """`inherited` is the environment that programs begin with. A bench `is_alone` in a worker process."""
        self._inherited = inherited
        self._tell = tell
        self._is_alone = is_alone
        self._known_code: set[str] = set()
        self._tracked: TrackedAttempt | None = None
        self._work: Program | RunningTask | None = None
        self._held: Held | None = None
        self._pledge: str | None = None
        self._inhabitant: Inhabitant | None = None

    def lay_out(
        self, launch: Launch, write_error: Callable[[bytes], object], on_start: Callable[[], object]
    ) -> Callable[[], Report]:
        """Gives what carries the attempt out. It can be halted from now on. `on_start` follows its preparations."""
        self._work, self._pledge, log = None, None, None
        self._tracked = tracked = TrackedAttempt(launch, self._is_alone, self._known_code)
        if launch.settles:
            operation = partial(self._settle, launch)
        elif launch.kind == "python":
            self._work = task = RunningTask(launch, write_error, partial(self._reach, launch), tracked.at_gate)
            operation = partial(self._call, launch, task)
        elif launch.kind in PROGRAMS:
            log = Log(launch.folder, launch.secrets)
            self._work = program = Program(launch, log, self._inherited, partial(self._reach, launch))
            operation = partial(program.run)
        else:
            operation = partial(self._query if launch.kind == "sql" else _request, launch)
        carry_out = partial(self._report, launch, tracked, operation, on_start, log)
        return partial(self._under_claim, launch, carry_out) if is_claimed(launch) else carry_out

    def proceed(self) -> None:
        """From any thread."""
        if isinstance(work := self._work, Program):
            work.proceed()
        elif work:
            work.wake()

    def halt(self, grace: float) -> bool:
        """From any thread. False if the attempt cannot be made to end from here."""
        if isinstance(work := self._work, Program):
            work.halt(grace)
        elif work:
            work.wake(is_stopped=True)
            if self._tracked and not self._is_alone:
                self._tracked.abandon()
        elif interrupt := getattr(self._held, "interrupt", None):
            interrupt()
        return isinstance(work, Program)

    def orphan(self) -> None:
        """From any thread, when the engine is gone."""
        if isinstance(work := self._work, Program):
            work.orphan()

    def clear(self) -> None:
        """Nobody is left to settle what it holds."""
        held, self._held = self._held, None
        if held:
            with suppress(FaultError):
                held.abort()

    def _under_claim(self, launch: Launch, carry_out: Callable[[], Report]) -> Report:
        try:
            with closing(Claim(launch)) as claim:
                if not claim.take():
                    return Faulted(launch.key, Fault("rejected", "this attempt has been begun or given up already"))
                report = carry_out()
                if not (isinstance(self._work, Program) and self._work.is_halted):  # that is neither done nor failed
                    claim.leave(report)
                return report
        except OSError as error:
            return Faulted(
                launch.key,
                Fault("rejected", f"this machine could not run it: {error}"),
                IN_WORKER if self._held else None,
            )

    def _report(
        self,
        launch: Launch,
        tracked: TrackedAttempt,
        operation: Callable[[], Values],
        on_start: Callable[[], object],
        log: Log | None,
    ) -> Report:
        def started() -> Values:
            if not launch.settles:
                self._house(launch)
            on_start()
            return operation()

        def perform() -> Values:
            if launch.settles:
                return started()
            tracked.begin(self._inherited)
            return tracked.observe(started) if launch.kind == "python" else started()

        report = report_of(launch.key, partial(_without_secrets, launch, perform) if launch.secrets else perform)
        if not launch.settles:
            if type(report) is Finished:
                self._add_notes(launch, report)
            has_commit_hooks = isinstance(self._work, RunningTask) and bool(self._work.commit_hooks)
            report = tracked.finish(report, has_commit_hooks or launch.prepares)
            if type(report) is Faulted:
                self.clear()
                self._inhabitant = None
        report.pledge = IN_WORKER if self._held else self._pledge
        return with_log(report, log) if log else report

    def _add_notes(self, launch: Launch, report: Finished) -> None:
        if isinstance(task := self._work, RunningTask):
            report.is_stream, report.warnings = task.is_stream, task.warnings
        if inhabitant := self._inhabitant:
            report.checkpoint = inhabitant.checkpoint(launch) if launch.saves else None
            report.warnings, inhabitant.warnings = report.warnings + inhabitant.warnings, []

    def _house(self, launch: Launch) -> None:
        now, self._inhabitant = self._inhabitant, None
        if launch.actor and isinstance(task := self._work, RunningTask):
            from wfexec.operations.objects import Inhabitant

            is_sound = (
                now is not None and (now.actor, now.served) == (launch.actor, launch.calls) and not launch.history
            )
            self._inhabitant = now if is_sound else Inhabitant(launch, task.write_error)

    def _reach(self, launch: Launch, state: str, outputs: Values, digest: int = 0) -> None:
        if launch.secrets:
            Veil(launch.secrets).refuse_in(outputs | {"state": state})
        reached = Reached(launch.key, state, outputs, digest)
        if outputs and self._tracked:
            self._tracked.seal_early(reached)
        with suppress(OSError):  # the engine is gone, and the attempt will hear of it
            self._tell(reached)

    def _call(self, launch: Launch, task: RunningTask) -> Values:
        if inhabitant := self._inhabitant:
            inhabitant.served += 1
        try:
            return functions.call(launch, task, inhabitant.object if inhabitant else None)
        finally:
            task.finish()
            self._held = _Hooks(launch, task) if task.commit_hooks or task.abort_hooks else None

    def _query(self, launch: Launch) -> Values:
        from wfexec.operations.databases import Transaction

        self._held = transaction = Transaction(launch)
        outputs = transaction.execute()
        if self._tracked and transaction.has_changed:
            self._tracked.note_change(transaction)
        if launch.prepares and transaction.can_prepare:
            self._pledge = transaction.number()  # first, since a broken connection may hide that it was prepared
            transaction.prepare()
            self._held = None
        return outputs

    def _settle(self, launch: Launch) -> Values:
        if launch.pledge != IN_WORKER:
            from wfexec.operations.databases import settle_prepared

            settle_prepared(launch)
        elif not launch.commits:
            held, self._held = self._held, None
            if held:
                held.abort()
        elif self._held is None:
            raise FaultError(Fault(IN_DOUBT, "the process that held its work is gone, so it could not commit"))
        else:
            try:
                self._held.commit(launch.insists)
            except FaultError as error:
                if error.fault.kind == IN_DOUBT:
                    self.clear()
                raise
            self._held = None
        return {}


class _Hooks:
    def __init__(self, launch: Launch, task: RunningTask) -> None:
        self._guarded, self._task = partial(functions.in_environment, launch, task.write_error), task

    def commit(self, insists: bool) -> None:
        hooks, has_begun = self._task.commit_hooks, False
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
        """Every hook gets its turn, whatever the others raise."""
        hooks, failures = self._task.abort_hooks, []
        while hooks:
            try:
                self._guarded(hooks.pop())
            except FaultError as error:
                failures.append(error)
        if failures:
            raise failures[0]


def _request(launch: Launch) -> Values:
    from wfexec.operations.services import request

    return request(launch)


def _without_secrets(launch: Launch, operation: Callable[[], Values]) -> Values:
    veil, report = Veil(launch.secrets), report_of(launch.key, operation)
    try:
        if isinstance(report, Faulted):
            raise FaultError(report.fault)
        veil.refuse_in(report.outputs)
    except FaultError as error:
        fault = error.fault
        raise FaultError(replace(fault, message=veil.hide(fault.message), stderr=veil.hide(fault.stderr))) from None
    return report.outputs
