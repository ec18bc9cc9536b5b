"""What an engine begins with: a new run, or a stored one that goes on."""

import math
import os
from collections import deque
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from wfexec.integrity.conflicts import decision_to_keep, refusal_of, resume_command
from wfexec.integrity.guard import IntegrityGuard
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel import editions
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Begin, Cancel, Event, Input, Launch, Lost, Resumed, Tick, UpdatePolicy
from wfexec.operations.claims import is_claimed
from wfexec.refusal import Refusal
from wfexec.runtime.policy import PolicyFile, amendment_of, under_policy
from wfexec.runtime.readiness import obstacles
from wfexec.runtime.request import Request
from wfexec.store.catalogue import Catalogue
from wfexec.store.clock import RunClock
from wfexec.store.journal import Journal
from wfexec.store.locks import Lock
from wfexec.store.record import ENDED, Record, Setup
from wfexec.store.replay import Replay, new_kernel, stored_program
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.model.program import Program
from wfsl.reading.files import with_stored_policy

if TYPE_CHECKING:
    from wfexec.reuse.reuser import Reuser

RECOVERIES = ("checkpoint", "replay", "restart", "redo", "keep")
_LOCK_PATIENCE = 2  # seconds; whoever asks how a run stands holds its lock for a moment


class StillGoing(Refusal):
    pass


class NothingToResume(Refusal):
    """The run stays as it has ended."""


@dataclass(frozen=True, slots=True)
class Opening:
    record: Record
    lock: Lock
    kernel: Kernel
    governed: Program
    policy: PolicyFile | None
    reuser: "Reuser | None"
    guard: IntegrityGuard
    notes: list[Event] = field(default_factory=list)
    retries: bool = False
    uses_checkpoints: bool = True


def new_run(request: Request, catalogue: Catalogue, replaces: Record | None = None) -> Opening:
    plan, governed, setup = compile_program(request.program), request.governed, request.setup
    if request.options.reuse:
        setup = _reusing(request, catalogue)
    amendments = [amendment_of(governed)] if governed.policy_files else []
    first: list[Input] = [request.stand_in] if request.stand_in else []
    first += [*amendments, *request.injections, Begin(request.workflow.name, setup.inputs, editions.LATEST)]
    record, lock = catalogue.add(request.workflow.name, setup, first, request.options.key, replaces)
    named, files = request.stand_in.tasks if request.stand_in else [], governed.policy_files
    policy = PolicyFile(request.program, files[0], setup.site, named, amendments[0]) if files else None
    notes = [Event(0.0, "warning", data={"message": problem.in_one_line()}) for problem in request.warnings]
    reuser = _reuser(record, setup, request.program, request.asked_at)
    guard = IntegrityGuard(record, FileLedger(record), [], is_resumed=False)
    return Opening(record, lock, new_kernel(plan, record, setup), governed, policy, reuser, guard, notes)


def stored_run(
    record: Record, policy: str | os.PathLike[str] | None = None, *, retries: bool = True, recovery: str = "checkpoint"
) -> Opening:
    """Raises `Refusal`, or `InvalidWorkflow` for a policy that is named here and has errors."""
    with record.database.explained():
        if not (lock := record.lock()).acquire(_LOCK_PATIENCE):
            raise StillGoing(
                f"run {record.id} is still going, so there is nothing to resume; `wfexec status` shows how it stands"
            )
    try:
        return _reopen(record, lock, policy, retries, recovery)
    except BaseException:
        lock.release()
        raise


def _reopen(record: Record, lock: Lock, place: str | os.PathLike[str] | None, retries: bool, recovery: str) -> Opening:
    is_quick = recovery != "replay"
    if (state := record.stored_state()) == "done" and record.snapshot() is None and record.snapshot_seq():
        raise NothingToResume(f"run {record.id} has ended: it is done")  # and its engine saw it to the end
    program, setup = stored_program(record), record.setup()
    replay = Replay(record, program, from_start=not is_quick)
    deque(replay.verified_steps(), maxlen=0)
    kernel, retries = replay.kernel, retries and state == "failed"
    has_loose_ends = kernel.idle_until != math.inf  # such as a transaction that has yet to be rolled back
    if retries and not kernel.can_retry and not has_loose_ends:
        cause = "its own rules or expressions failed it or left it stuck, so there is no task to try again"
        advice = "edit the workflow, and run it with reuse (--reuse)"
        if kernel.has_begun and not kernel.has_failed:
            cause, advice = "one of its outputs has been damaged", f"`{resume_command(record, 'redo')}` makes it again"
        raise NothingToResume(f"run {record.id} cannot go on: {cause}; {advice}")
    if state in ENDED and not retries and not has_loose_ends:
        raise NothingToResume(f"run {record.id} has ended: it is {state}")
    in_force = kernel.policy_update or next(
        (first for first in record.requests() if isinstance(first, UpdatePolicy)), None
    )
    governed = with_stored_policy(program, in_force.path, in_force.sources) if in_force else program
    files, stand_ins = governed.policy_files, record.stand_in().tasks
    if place is not None:
        refuse_errors(check_program(named := under_policy(program, place)))
        refuse_errors(obstacles(named, None, setup.site, stand_ins))
        files = named.policy_files
    policy = PolicyFile(program, files[0], setup.site, stand_ins, in_force) if files else None
    # An engine that died just after it had resumed a failed run has yet to take that up.
    retries = retries or (state not in ENDED and kernel.can_retry)
    ledger, now = FileLedger.of(record), RunClock(record, kernel).now()
    kept = decision_to_keep(ledger, now) if recovery == "keep" else None
    if kept:
        ledger.add(kept)
    guard = IntegrityGuard(record, ledger, kernel.unanswered, is_resumed=True)
    if guard.changed_at_resume and not any(isinstance(request, Cancel) for request in record.requests()):
        _refuse_to_mix(record, guard, _next_launches(record, program, retries, now))
    if state not in ENDED or (retries and kernel.can_retry):
        with closing(Journal(record)) as journal:  # at once, so that whoever resumed it sees it running
            journal.commit([Event(now, "resume", state="running"), *filter(None, [kept])])
    reuser = _reuser(record, setup, program, record.started)
    return Opening(record, lock, kernel, governed, policy, reuser, guard, [], retries, is_quick)


def _next_launches(record: Record, program: Program, retries: bool, now: float) -> list[Launch]:
    """Gives what the run would launch first, as a kernel of its own tells it."""
    replay = Replay(record, program)
    replay.catch_up()
    # A job that has outlived its engine may have begun before the change, so its report will tell.
    lost = [Lost(launch.key) for launch in replay.kernel.unanswered if not is_claimed(launch)]
    inputs: list[Input] = [*lost, Resumed(retries, editions.LATEST), *record.requests(), Tick()]
    effects = (effect for message in inputs for effect in replay.kernel.step(now, message)[1])
    return [effect for effect in effects if isinstance(effect, Launch) and not effect.settles]


def _refuse_to_mix(record: Record, guard: IntegrityGuard, launches: list[Launch]) -> None:
    conflicts = [used for used in guard.ledger.conflicts if used in guard.changed_at_resume]
    conflicts += (used for launch in launches for used in guard.conflicts_with(guard.with_files(launch)))
    if conflicts:
        raise refusal_of(record, guard.ledger, list(dict.fromkeys(conflicts)))


def _reusing(request: Request, catalogue: Catalogue) -> Setup:
    """It keeps the seed of the run that is most like it, or every random value would count as a change."""
    from wfexec.reuse.earlier_runs import runs_to_reuse

    earlier = runs_to_reuse(catalogue.all(), request.workflow.name, request.setup.inputs)
    if not earlier and (notes := catalogue.runs_elsewhere(only_of_its_workflow=True)):
        # Without them, what they have changed in a database or a service would be done twice.
        raise Refusal(f"there is no run to reuse under this name, but {notes[0]}\nOtherwise, run it without --reuse.")
    # Of equal rows, the last takes the latest run, and so on backwards.
    alike = [record for record in earlier if record.started < request.asked_at][request.equal_rows_after :][:1]
    keeps_seed = alike and request.options.seed is None
    if keeps_seed and alike[0].setup().inputs != request.setup.inputs:
        siblings = (record for record in earlier if record.started >= request.asked_at)
        keeps_seed = all(record.setup().seed != alike[0].setup().seed for record in siblings)
    seed = alike[0].setup().seed if keeps_seed else request.setup.seed
    return replace(request.setup, seed=seed, reuses=[record.id for record in dict.fromkeys([*alike, *earlier])])


def _reuser(record: Record, setup: Setup, program: Program, asked_at: float) -> "Reuser | None":
    if setup.reuses is None:
        return None
    from wfexec.reuse.earlier_runs import EarlierRuns
    from wfexec.reuse.reuser import Reuser

    runs = Catalogue(record.file, record.database.place).all()
    if all(run.startswith(f"{record.id}.") for run in setup.reuses):  # it is only redone, and owes other runs nothing
        runs = [run for run in runs if run.id in setup.reuses]
    return Reuser(record, program, EarlierRuns(record, setup.reuses, runs, asked_at))
