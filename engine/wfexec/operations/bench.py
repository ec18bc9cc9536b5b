"""Where one attempt after another is carried out, on any site, and where a pledge waits to be settled."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Faulty, Launch, Reached
from wfexec.operations import functions
from wfexec.operations.attempt import Report, report_of, with_log
from wfexec.operations.logs import Log
from wfexec.operations.programs import Program
from wfexec.operations.running_task import CURRENT, RunningTask
from wfexec.operations.secrets import Veil
from wfsl.model.faults import IN_DOUBT
from wfsl.values import Values

PROGRAMS = ("shell", "command")
_ORPHANS_GRACE = 10  # seconds


class Held(Protocol):
    """Each may raise `Faulty`, and may then be called again."""

    def commit(self, insists: bool) -> None: ...

    def abort(self) -> None: ...


class Bench:
    def __init__(self, inherited: dict[str, str], tell: Callable[[Reached], None]) -> None:
        """`inherited` is the environment that programs begin with."""
        self._inherited, self._tell = inherited, tell
        self._work: Program | RunningTask | None = None
        self._held: Held | None = None
        self._pledge: str | None = None

    def lay_out(self, launch: Launch, write_error: Callable[[bytes], object]) -> Callable[[], Report]:
        """Gives what carries the attempt out. It can be halted from now on."""
        self._work, self._pledge = None, None
        if launch.settles:
            return partial(self._report, launch, partial(self._settle, launch))
        if launch.kind == "python":
            self._work = task = RunningTask(launch, write_error, partial(self._reach, launch))
            return partial(self._report, launch, partial(self._call, launch, task))
        if launch.kind in PROGRAMS:
            log = Log(launch.folder, launch.secrets)
            self._work = program = Program(launch, log, self._inherited, partial(self._reach, launch))
            return lambda: with_log(self._report(launch, program.run), log)
        return partial(self._report, launch, partial(self._query if launch.kind == "sql" else _request, launch))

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
        elif interrupt := getattr(self._held, "interrupt", None):
            interrupt()
        return isinstance(work, Program)

    def orphan(self) -> None:
        """From any thread, when the engine is gone: no gate will open any more."""
        if isinstance(work := self._work, Program) and work.may_wait:
            work.halt(_ORPHANS_GRACE)

    def clear(self) -> None:
        """Nobody is left to settle what it holds."""
        held, self._held = self._held, None
        if held:
            with suppress(Faulty):
                held.abort()

    def _report(self, launch: Launch, operation: Callable[[], Values]) -> Report:
        report = report_of(launch.key, partial(_without_secrets, launch, operation) if launch.secrets else operation)
        if type(report) is Faulted and not launch.settles:
            self.clear()
        report.pledge = IN_WORKER if self._held else self._pledge
        return report

    def _reach(self, launch: Launch, state: str, outputs: Values) -> None:
        Veil(launch.secrets).refuse_in(outputs | {"state": state})
        self._tell(Reached(launch.key, state, outputs))

    def _call(self, launch: Launch, task: RunningTask) -> Values:
        token = CURRENT.set(task)
        try:
            return functions.call(launch, task)
        finally:
            CURRENT.reset(token)
            task.finish()
            self._held = _Hooks(launch, task) if task.commit_hooks or task.abort_hooks else None

    def _query(self, launch: Launch) -> Values:
        from wfexec.operations.databases import Transaction

        self._held = transaction = Transaction(launch)
        outputs = transaction.execute()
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
            raise Faulty(Fault(IN_DOUBT, "the process that held its work is gone, so it could not commit"))
        else:
            try:
                self._held.commit(launch.insists)
            except Faulty as faulty:
                if faulty.fault.kind == IN_DOUBT:
                    self.clear()
                raise
            self._held = None
        return {}


class _Hooks:
    def __init__(self, launch: Launch, task: RunningTask) -> None:
        self._guarded, self._task = partial(functions.guarded, launch, task.write_error), task

    def commit(self, insists: bool) -> None:
        hooks, has_begun = self._task.commit_hooks, False
        while hooks:
            try:
                self._guarded(hooks[0])
            except Faulty as faulty:
                if insists or not has_begun:
                    raise
                self._task.abort_hooks.clear()
                raise Faulty(
                    Fault(IN_DOUBT, f"only some of its commit hooks have run: {faulty.fault.message}")
                ) from None
            del hooks[0]
            has_begun = True

    def abort(self) -> None:
        """Every hook gets its turn, whatever the others raise."""
        hooks, failures = self._task.abort_hooks, []
        while hooks:
            try:
                self._guarded(hooks.pop())
            except Faulty as faulty:
                failures.append(faulty)
        if failures:
            raise failures[0]


def _request(launch: Launch) -> Values:
    from wfexec.operations.services import request

    return request(launch)


def _without_secrets(launch: Launch, operation: Callable[[], Values]) -> Values:
    veil, report = Veil(launch.secrets), report_of(launch.key, operation)
    try:
        if isinstance(report, Faulted):
            raise Faulty(report.fault)
        veil.refuse_in(report.outputs)
    except Faulty as faulty:
        fault = faulty.fault
        raise Faulty(replace(fault, message=veil.hide(fault.message), stderr=veil.hide(fault.stderr))) from None
    return report.outputs
