"""The functions with which programs start, resume and open runs.

Each checks its request first, and raises `wfsl.InvalidWorkflow` or `Refusal` before anything runs.
"""

import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath

from wfexec.history.reports import Status
from wfexec.history.run import Run
from wfexec.runtime import starting
from wfexec.runtime.detached import detach
from wfexec.runtime.engine import Engine
from wfexec.runtime.request import RunOptions, RunRequest
from wfexec.runtime.run_context import NothingToResume, RunContext
from wfexec.store.run_repository import RunRepository

PathArgument = str | PathLike[str]


def run(
    path: PathArgument,
    inputs: Mapping[str, object] | None = None,
    *,
    workflow: str | None = None,
    jobs: int | None = None,
    site: str | None = None,
    seed: int | None = None,
    store: PathArgument | None = None,
    policy: PathArgument | None = None,
    inject: Sequence[str] = (),
    key: str | None = None,
    reuse: bool = False,
    stand_ins: Sequence[str] = (),
    speed: float = 1.0,
    debug: bool = False,
    python: PathArgument | None = None,
    keep_going: bool = False,
    until: Sequence[str] = (),
    force: Sequence[str] = (),
    memory: float | None = None,
) -> Status:
    """Runs a workflow in this process. A run that fails or waits raises nothing: its status says so."""
    policy_file = None if policy is None else fspath(policy)
    options = RunOptions(workflow, jobs, site, seed, policy_file, inject, None, key, reuse, stand_ins, speed, debug)
    options = replace(options, python=None if python is None else fspath(python), memory=memory)
    options = replace(options, keep_going=keep_going, until=until, force=force)
    request = RunRequest.of(path, options).given(inputs or {})
    context_or_run = starting.start(request, RunRepository(path, store), waits=True)
    return _run_engine(context_or_run) if isinstance(context_or_run, RunContext) else Run(context_or_run).status()


def resume(
    path: PathArgument,
    run: str | None = None,
    *,
    store: PathArgument | None = None,
    policy: PathArgument | None = None,
    recovery: str = "checkpoint",
) -> Status:
    """Resumes the file's latest run, or the one with this id, in this process.

    A run that cannot be resumed is left as it is, and its status is returned.
    """
    stored_run = RunRepository(path, store).find(run)
    try:
        return _run_engine(starting.resume(stored_run, policy, recovery))
    except NothingToResume:
        return Run(stored_run).status()


def submit(
    path: PathArgument,
    inputs: Mapping[str, object] | None = None,
    *,
    workflow: str | None = None,
    jobs: int | None = None,
    site: str | None = None,
    seed: int | None = None,
    store: PathArgument | None = None,
    policy: PathArgument | None = None,
    inject: Sequence[str] = (),
    key: str | None = None,
    reuse: bool = False,
    stand_ins: Sequence[str] = (),
    speed: float = 1.0,
    debug: bool = False,
    python: PathArgument | None = None,
    keep_going: bool = False,
    until: Sequence[str] = (),
    force: Sequence[str] = (),
    memory: float | None = None,
    text: str | None = None,
) -> Run:
    """Starts a run in a process of its own, which outlives this one.

    If `text` is given, it is run in place of the file's content. If a run has this `key` already, that run is returned,
    and is resumed if it has no engine.
    """
    policy_file = None if policy is None else fspath(policy)
    options = RunOptions(workflow, jobs, site, seed, policy_file, inject, text, key, reuse, stand_ins, speed, debug)
    options = replace(options, python=None if python is None else fspath(python), memory=memory)
    options = replace(options, keep_going=keep_going, until=until, force=force)
    return Run(detach(RunRequest.of(path, options).given(inputs or {}), RunRepository(path, store)))


def open_run(path: PathArgument, run: str | None = None, *, store: PathArgument | None = None) -> Run:
    """Returns the file's latest run, or the one with this id."""
    return Run(RunRepository(path, store).find(run))


def runs(path: PathArgument, *, store: PathArgument | None = None) -> list[Run]:
    """Returns the file's runs, oldest first."""
    return [Run(stored_run) for stored_run in RunRepository(path, store).all()]


def _run_engine(context: RunContext) -> Status:
    engine = Engine(context)
    engine.run()
    if engine.interrupted_by:
        signal.raise_signal(engine.interrupted_by)  # the run has stopped cleanly, so the caller may now handle it
    return Run(engine.stored_run).status()
