"""What an engine begins with: a new run, or a stored one that goes on."""

import os
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, Timeout

from wfexec.kernel.compiler import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Begin, Event, Input
from wfexec.refusal import Refusal
from wfexec.runtime.policy import PolicyFile, amendment_of, under_policy
from wfexec.runtime.readiness import obstacles
from wfexec.runtime.replay import Replay, new_kernel, stored_program
from wfexec.runtime.request import Request
from wfexec.store.catalogue import Catalogue
from wfexec.store.journal import Journal
from wfexec.store.record import ENDED, Record, lock_of
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.model.program import Program
from wfsl.reading.files import with_policy

_LOCK_PATIENCE = 2  # seconds; whoever asks how a run stands holds its lock for a moment


@dataclass(frozen=True, slots=True)
class Opening:
    record: Record
    lock: BaseFileLock
    kernel: Kernel
    governed: Program
    policy: PolicyFile | None
    inputs: list[Input]
    notes: list[Event]


def new_run(request: Request, catalogue: Catalogue) -> Opening:
    plan, governed, setup = compile_program(request.program), request.governed, request.setup
    record, lock = catalogue.add(request.workflow.name, setup)
    amendments = [amendment_of(governed)] if governed.policy_files else []
    policy = PolicyFile(request.program, governed.policy_files[0], setup.site, amendments[0]) if amendments else None
    inputs: list[Input] = [*amendments, *request.injections, Begin(request.workflow.name, setup.inputs)]
    notes = [Event(0.0, "warning", data={"message": problem.in_one_line()}) for problem in request.warnings]
    return Opening(record, lock, new_kernel(plan, record, setup), governed, policy, inputs, notes)


def stored_run(record: Record, policy: str | os.PathLike[str] | None) -> Opening:
    """Raises `Refusal`, or `InvalidWorkflow` for a policy that is named here and has errors."""
    lock = lock_of(record.folder)
    with record.database.explained():
        try:
            lock.acquire(timeout=_LOCK_PATIENCE)
        except Timeout:
            raise Refusal(f"run {record.id} is still going, so there is nothing to resume") from None
    try:
        return _reopen(record, lock, policy)
    except BaseException:
        lock.release()
        raise


def _reopen(record: Record, lock: BaseFileLock, place: str | os.PathLike[str] | None) -> Opening:
    if (state := record.stored_state()) in ENDED:
        raise Refusal(f"run {record.id} has ended: it is {state}")
    program, setup = stored_program(record), record.setup()
    replay = Replay(record, program)
    replay.catch_up()
    kernel, in_force = replay.kernel, replay.kernel.amendment
    if not kernel.has_cases or kernel.has_work_outside:
        raise Refusal(
            f"run {record.id} was stopped in the middle of its work, and this release resumes only one that waits"
        )
    governed = (
        with_policy(program, Path(in_force.path), lambda path: in_force.sources[str(path)]) if in_force else program
    )
    if place is not None:
        refuse_errors(check_program(named := under_policy(program, place)))
        refuse_errors(obstacles(named, None, setup.site))
    files = (governed if place is None else named).policy_files
    policy = PolicyFile(program, files[0], setup.site, in_force) if files else None
    now = max(kernel.now, round(time.time() - record.started, 6))
    with closing(Journal(record)) as journal:  # at once, so that whoever resumed it sees it running
        journal.commit([Event(now, "resume", state="running")])
    return Opening(record, lock, kernel, governed, policy, [], [])
