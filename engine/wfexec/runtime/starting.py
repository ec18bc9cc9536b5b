"""Starts a run, finds it again by its key, or resumes it.

The result is a `RunContext` for an engine to drive, or a `StoredRun` if the run needs no new engine.
"""

import os
import time
from dataclasses import replace
from itertools import filterfalse

from wfexec.dependencies.targets import FileTarget
from wfexec.errors import Refusal
from wfexec.integrity.conflicts import require_undamaged
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.messages import StandIn
from wfexec.runtime.cancelling import cancel
from wfexec.runtime.request import RunOptions, RunRequest
from wfexec.runtime.run_context import RECOVERIES, NothingToResume, RunContext, StillRunning, new_run, reopen_run
from wfexec.store.replay import stored_program
from wfexec.store.run_repository import KeyTaken, RunRepository
from wfexec.store.stored_run import ENDED, StoredRun
from wfsl.loader.files import read_program, read_text
from wfsl.model.declarations import Declaration
from wfsl.model.layouts import Layout
from wfsl.model.program import Program, constant
from wfsl.problems import InvalidWorkflow, listing
from wfsl.values import Values, last_part, path_in, paths_in, plain, show, texts_in, with_paths_replaced

_POLL = 0.1  # seconds


def start(request: RunRequest, repository: RunRepository, waits: bool) -> RunContext | StoredRun:
    """Creates a run, unless one has the request's key already.

    If that run has lost its engine, it is resumed. If it is live and `waits` is set, this waits for it to stop.
    """
    if (key := request.options.key) is None:
        return new_run(request, repository)
    while (stored_run := repository.with_key(key)) is None:
        try:
            return new_run(request, repository)
        except KeyTaken:
            continue
    _require_same(request, stored_run, key)
    while (state := stored_run.state()) not in ENDED and (waits or state != "running"):
        if state == "running":
            time.sleep(_POLL)
            continue
        try:
            return reopen_run(stored_run, request.options.policy, retries=False)
        except (StillRunning, NothingToResume):  # another process with the same key was quicker
            continue
    if state == "done":
        require_undamaged(stored_run, list(stored_run.events(kinds=["end"]))[-1].data.get("outputs", {}))
    return stored_run


def resume(stored_run: StoredRun, policy: str | os.PathLike[str] | None, recovery: str) -> RunContext:
    if recovery not in RECOVERIES:
        raise Refusal(f"a recovery is {listing(RECOVERIES, 'or')}, not `{recovery}`")
    if recovery in ("restart", "redo"):
        return _restart(stored_run, policy, reuses=recovery == "redo")
    return reopen_run(stored_run, policy, recovery=recovery)


def _restart(stored_run: StoredRun, policy: str | os.PathLike[str] | None, reuses: bool) -> RunContext:
    """Begins a new journal under the run's id. The old one stays under a longer id, and its results may be reused."""
    if stored_run.has_engine():
        raise StillRunning(f"run {stored_run.id} is still going, so there is nothing to resume; cancel it first")
    setup = stored_run.setup()
    paths = [event.data["path"] for event in stored_run.events(kinds=["policy"])]
    policy_path = next(reversed(paths), None) if policy is None else os.fspath(policy)
    stand_in = stored_run.stand_in()
    options = RunOptions(stored_run.workflow, setup.jobs, setup.site, setup.seed, policy_path)
    old = stored_run.options()
    options = replace(options, stand_ins=stand_in.tasks, speed=stand_in.speed, python=old.interpreter)
    options = replace(options, keep_going=old.keeps_going, until=old.until_tasks, memory=old.memory or None)
    request = RunRequest.of_program(stored_program(stored_run), options)
    cancel(stored_run)
    earlier = [f"{stored_run.id}.{stored_run.number}", *(setup.reuses or ())] if reuses else None
    request = replace(request, setup=replace(request.setup, inputs=setup.inputs, reuses=earlier), asked_at=time.time())
    return new_run(request, RunRepository(stored_run.file, stored_run.database.location), replaces=stored_run)


def _require_same(request: RunRequest, stored_run: StoredRun, key: str) -> None:
    """Refuses a request that differs from the run that has its key, in its workflow, inputs or input files."""
    old_program = stored_program(stored_run)
    owner = f"the key `{key}` belongs to run {stored_run.id}"
    if stored_run.workflow != request.workflow.name or meaning_of(old_program) != meaning_of(request.program):
        raise Refusal(f"{owner}, which ran another workflow, or another text of this one; use a new key")
    old_stand_in = stored_run.stand_in()
    new_stand_in = request.stand_in or StandIn([])
    if (old_stand_in.paths, old_stand_in.speed) != (new_stand_in.paths, new_stand_in.speed):
        raise Refusal(f"{owner}, which has other stand-ins or another speed; use a new key")
    old_options = stored_run.options()
    new_options = request.kernel_options
    if (old_options.interpreter, old_options.until) != (new_options.interpreter, new_options.until):
        raise Refusal(f"{owner}, which has another --python or --until; use a new key")
    defaults: Values = {given.name: constant(given.value) for given in request.program.run_inputs(request.workflow)}
    old_inputs = defaults | stored_run.setup().inputs
    new_inputs = defaults | request.setup.inputs
    ledger = FileLedger.of(stored_run)
    input_digests = ledger.inputs or {}
    named = set(paths_in(old_inputs))
    for name in new_inputs:
        old_paths = list(paths_in(old_inputs[name]))
        new_paths = list(paths_in(new_inputs[name]))
        # A file may be elsewhere now, if it has the same name and content.
        moved = {old: new for old, new in zip(old_paths, new_paths, strict=False) if old in input_digests}
        with_new_paths = with_paths_replaced(old_inputs[name], lambda path: moved.get(path, path))  # noqa: B023
        if plain(with_new_paths) != plain(new_inputs[name]) or any(
            last_part(old) != last_part(new) for old, new in moved.items()
        ):
            raise Refusal(
                f"{owner}, which has other inputs: its `{name}` is {show(old_inputs[name])}, "
                f"not {show(new_inputs[name])}; use a new key"
            )
        for old, new in moved.items():
            _require_same_file(ledger, input_digests[old], old, new, owner)
    for path, digest in input_digests.items():
        if path not in named:  # a default names it
            _require_same_file(ledger, digest, path, path, owner)
    # A text is known to name a file only once a task has read it by that name.
    for text in filterfalse(os.path.isabs, texts_in(plain(new_inputs))):
        path = path_in(str(stored_run.file.parent), text)
        if version := ledger.used.get(path):
            _require_same_file(ledger, version.digest, path, path, owner)


def _require_same_file(ledger: FileLedger, digest: str, old: str, new: str, owner: str) -> None:
    was_written_by_run = old == new and old in ledger.written
    if not was_written_by_run and ledger.hasher.digest_path(new) != digest:
        raise Refusal(f"{owner}, and {FileTarget(new)} has changed since that began; use a new key")


def has_been_edited(stored_run: StoredRun) -> bool:
    """Tells whether the run's file, or one that it imports, now means something other than the stored text."""
    try:
        is_same_text = all(read_text(path) == text for path, text in stored_run.setup().sources.items())
        return not is_same_text and meaning_of(read_program(stored_run.file)) != meaning_of(stored_program(stored_run))
    except InvalidWorkflow:  # a file that is gone or broken cannot be run in its place
        return False


def meaning_of(program: Program) -> list[Declaration]:
    """Returns what a program means, which leaves out its comments, its spacing and its diagram's positions."""
    return [declaration for declaration in program.declarations if not isinstance(declaration, Layout)]
