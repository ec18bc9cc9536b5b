"""Prepares what an engine starts with, either by creating a new run or by reopening a stored one."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sqlalchemy import select

from wfexec.errors import Refusal
from wfexec.integrity.conflicts import conflict_error, keep_changes_event, resume_command
from wfexec.integrity.guard import IntegrityGuard
from wfexec.integrity.ledger import TABLE_READER, FileLedger, format_used
from wfexec.integrity.shared_folders import require_own_folders
from wfexec.kernel import editions
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Cancel, Event, Input, Lost, Resumed, Tick, UpdatePolicy
from wfexec.operations.job_lock import needs_job_lock
from wfexec.runtime.policy import PolicyFile, with_policy_file
from wfexec.runtime.readiness import readiness_problems
from wfexec.runtime.request import RunRequest
from wfexec.store import schema
from wfexec.store.clock import RunClock
from wfexec.store.journal import Journal
from wfexec.store.locks import Lock
from wfexec.store.replay import JournalReplay, new_kernel, stored_program
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import ENDED, RunSetup, StoredRun
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.loader.files import with_stored_policy
from wfsl.model.program import Program
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.reuse.reuser import Reuser

RECOVERIES = ("checkpoint", "replay", "restart", "redo", "keep")
_LOCK_TIMEOUT = 2  # seconds; a process that only asks for a run's state holds its lock for a moment


class StillRunning(Refusal):
    """The run has a live engine, so another cannot be started."""


class NothingToResume(Refusal):
    """The run has ended, and resuming would not change that."""


@dataclass(frozen=True, slots=True)
class RunContext:
    """A locked run with its kernel, ready for an `Engine` to drive it."""

    stored_run: StoredRun
    lock: Lock
    kernel: Kernel
    program_with_policy: Program
    policy: PolicyFile | None
    reuser: "Reuser | None"
    guard: IntegrityGuard
    first_events: list[Event] = field(default_factory=list)  # such as warnings about the text
    retries: bool = False  # whether the tasks that failed the run are tried again
    uses_checkpoints: bool = True


def new_run(request: RunRequest, repository: RunRepository, replaces: StoredRun | None = None) -> RunContext:
    compiled = compile_program(request.program)
    program_with_policy = request.program_with_policy
    setup = request.setup
    if request.options.reuse:
        from wfexec.runtime.reusing import setup_for_reuse  # a run without reuse starts sooner without it

        setup = setup_for_reuse(request, repository)
    first_inputs = request.first_inputs
    policy_updates = [message for message in first_inputs if isinstance(message, UpdatePolicy)]
    stored_run, lock = repository.add(request.workflow.name, setup, first_inputs, request.options.key, replaces)
    stand_ins = request.stand_in.tasks if request.stand_in else []
    files = program_with_policy.policy_files
    policy = PolicyFile(request.program, files[0], setup.site, stand_ins, policy_updates[0]) if files else None
    warnings = [Event(0.0, "warning", data={"message": problem.in_one_line()}) for problem in request.warnings]
    reuser = _make_reuser(stored_run, setup, request.program, request.table)
    guard = IntegrityGuard(stored_run, FileLedger(stored_run), [], is_resumed=False)
    return RunContext(
        stored_run, lock, new_kernel(compiled, stored_run, setup), program_with_policy, policy, reuser, guard, warnings
    )


def reopen_run(
    stored_run: StoredRun,
    policy: str | os.PathLike[str] | None = None,
    *,
    retries: bool = True,
    recovery: str = "checkpoint",
) -> RunContext:
    """Locks a stored run, and rebuilds its kernel so that it can be resumed.

    Raises `Refusal`, or `InvalidWorkflow` if the `policy` that is given here has errors.
    """
    with stored_run.database.translating_errors():
        if not (lock := stored_run.lock()).acquire(_LOCK_TIMEOUT):
            raise StillRunning(
                f"run {stored_run.id} is still going, so there is nothing to resume; `wfexec status` shows its progress"
            )
    try:
        return _reopen(stored_run, lock, policy, retries, recovery)
    except BaseException:
        lock.release()
        raise


def _reopen(
    stored_run: StoredRun, lock: Lock, policy_path: str | os.PathLike[str] | None, retries: bool, recovery: str
) -> RunContext:
    uses_checkpoints = recovery != "replay"
    if (state := stored_run.stored_state()) == "done" and stored_run.snapshot() is None and stored_run.snapshot_seq():
        raise NothingToResume(f"run {stored_run.id} has ended: it is done")  # and its engine has left nothing to settle
    program = stored_program(stored_run)
    setup = stored_run.setup()
    replay = JournalReplay(stored_run, program, from_start=not uses_checkpoints)
    deque(replay.verified_steps(), maxlen=0)
    kernel = replay.kernel
    retries = retries and state == "failed"
    _require_resumable(stored_run, kernel, state, retries)
    program_with_policy, policy = _restore_policy(stored_run, program, setup, kernel, policy_path)
    # If an engine died just after it had resumed a failed run, the retry has yet to happen.
    retries = retries or (state not in ENDED and kernel.can_retry)
    ledger = FileLedger.of(stored_run)
    now = RunClock(stored_run, kernel).now()
    is_cancelled = any(isinstance(request, Cancel) for request in stored_run.pending_requests())
    if not is_cancelled:
        require_own_folders(stored_run, ledger, accepts_changes=recovery == "keep")
    kept = keep_changes_event(ledger, now) if recovery == "keep" else None
    if kept:
        ledger.add(kept)
    guard = IntegrityGuard(stored_run, ledger, kernel.attempts_in_flight, is_resumed=True)
    if guard.finder.changed_at_resume and not is_cancelled:
        _refuse_mixed_versions(stored_run, guard, _next_launches(stored_run, program, retries, now))
    if state not in ENDED or (retries and kernel.can_retry):
        with closing(Journal(stored_run)) as journal:  # at once, so that whoever resumed it sees it running
            journal.commit([Event(now, "resume", state="running"), *filter(None, [kept])])
    if setup.reuses is None and (successors := _runs_that_carried_on(stored_run, setup)):
        setup = replace(setup, reuses=successors)
    reuser = _make_reuser(stored_run, setup, program)
    warnings = [Event(now, "warning", data={"message": message}) for message in _notes_on_changed_tables(guard)]
    return RunContext(
        stored_run, lock, kernel, program_with_policy, policy, reuser, guard, warnings, retries, uses_checkpoints
    )


def _runs_that_carried_on(stored_run: StoredRun, setup: RunSetup) -> list[str]:
    """Returns the later runs with the same inputs that have reused this one, and have changed a database or a service.

    Each has done this run's job in its place, so their side effects must not be made again.
    """
    query = select(schema.changes.c.run).where(schema.changes.c.run > stored_run.number).distinct()
    if not (changers := {run for (run,) in stored_run.database.fetch_rows(query)}):
        return []
    runs = RunRepository(stored_run.file, stored_run.database.location).all()
    setups = {run.id: run.setup() for run in reversed(runs) if run.number in changers}
    return [
        run for run, later in setups.items() if stored_run.id in (later.reuses or ()) and later.inputs == setup.inputs
    ]


def _notes_on_changed_tables(guard: IntegrityGuard) -> Iterator[str]:
    """Yields a warning for each file that has been edited since `table(…)` read it."""
    for used in guard.finder.changed_at_resume:
        if (version := guard.ledger.used.get(used)) and version.task == TABLE_READER:
            advice = "to use the new ones, run the workflow with the same inputs and --reuse"
            yield f"{format_used(used)} has changed, and this run keeps the rows that it has read; {advice}"


def _require_resumable(stored_run: StoredRun, kernel: Kernel, state: str, retries: bool) -> None:
    """Raises `NothingToResume` if the run has ended, and has neither a task to retry nor anything to settle."""
    if kernel.idle_until != math.inf:  # work is left, such as a transaction that has yet to be rolled back
        return
    if retries and not kernel.can_retry:
        cause = "its own rules or expressions failed it or left it stuck, so there is no task to try again"
        advice = "edit the workflow, and run it with reuse (--reuse)"
        if kernel.has_begun and not kernel.has_failed:
            cause = "one of its outputs has been damaged"
            advice = f"`{resume_command(stored_run, 'redo')}` makes it again"
        raise NothingToResume(f"run {stored_run.id} cannot go on: {cause}; {advice}")
    if state in ENDED and not retries:
        raise NothingToResume(f"run {stored_run.id} has ended: it is {state}")


def _restore_policy(
    stored_run: StoredRun, program: Program, setup: RunSetup, kernel: Kernel, policy_path: str | os.PathLike[str] | None
) -> tuple[Program, PolicyFile | None]:
    """Returns the program with the policy that was last in force, and the policy file to watch from now on."""
    requested = (request for request in stored_run.pending_requests() if isinstance(request, UpdatePolicy))
    in_force = kernel.policy_update or next(requested, None)
    program_with_policy = with_stored_policy(program, in_force.path, in_force.sources) if in_force else program
    files = program_with_policy.policy_files
    stand_ins = stored_run.stand_in().tasks
    if policy_path is not None:
        with_new_policy = with_policy_file(program, policy_path)
        refuse_errors(check_program(with_new_policy))
        refuse_errors(readiness_problems(with_new_policy, None, setup.site, stand_ins))
        files = with_new_policy.policy_files
    return program_with_policy, PolicyFile(program, files[0], setup.site, stand_ins, in_force) if files else None


def _next_launches(stored_run: StoredRun, program: Program, retries: bool, now: float) -> list[Launch]:
    """Returns the attempts that the run would launch first, found by stepping a separate kernel."""
    replay = JournalReplay(stored_run, program)
    replay.catch_up()
    # A job that has outlived its engine may have begun before the change, so its report will tell.
    lost = [Lost(launch.key) for launch in replay.kernel.attempts_in_flight if not needs_job_lock(launch)]
    inputs: list[Input] = [*lost, Resumed(retries, editions.LATEST), *stored_run.pending_requests(), Tick()]
    effects = (effect for message in inputs for effect in replay.kernel.step(now, message)[1])
    return [effect for effect in effects if isinstance(effect, Launch) and not effect.settles]


def _refuse_mixed_versions(stored_run: StoredRun, guard: IntegrityGuard, launches: list[Launch]) -> None:
    """Raises `MixedVersions` if resuming would mix two versions of a file or of code."""
    conflicts = [used for used in guard.ledger.conflicts if used in guard.finder.changed_at_resume]
    conflicts += (used for launch in launches for used in guard.finder.conflicts_with(guard.with_files(launch)))
    if conflicts:
        raise conflict_error(stored_run, guard.ledger, list(dict.fromkeys(conflicts)))


def _make_reuser(
    stored_run: StoredRun, setup: RunSetup, program: Program, table: Sequence[Values] = ()
) -> "Reuser | None":
    if setup.reuses is None:
        return None
    from wfexec.runtime.reusing import make_reuser

    return make_reuser(stored_run, setup, program, table)
