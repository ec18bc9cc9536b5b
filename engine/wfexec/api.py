"""What programs do with the engine. Each call raises `wfsl.InvalidWorkflow` or `Refusal` before anything runs."""

import signal
from collections.abc import Mapping, Sequence
from os import PathLike, fspath

from wfexec.monitoring.handle import Run
from wfexec.monitoring.reports import Status
from wfexec.runtime import starting
from wfexec.runtime.detached import detach
from wfexec.runtime.engine import Engine
from wfexec.runtime.opening import NothingToResume, Opening
from wfexec.runtime.request import Options, Request
from wfexec.store.catalogue import Catalogue

Place = str | PathLike[str]


def run(
    path: Place,
    inputs: Mapping[str, object] | None = None,
    *,
    workflow: str | None = None,
    jobs: int | None = None,
    site: str | None = None,
    seed: int | None = None,
    store: Place | None = None,
    policy: Place | None = None,
    inject: Sequence[str] = (),
    key: str | None = None,
    reuse: bool = False,
    stand_ins: Sequence[str] = (),
    speed: float = 1.0,
) -> Status:
    """Runs a workflow in this process. A run that fails or waits raises nothing: its status says so."""
    policy_file = None if policy is None else fspath(policy)
    options = Options(workflow, jobs, site, seed, policy_file, inject, None, key, reuse, stand_ins, speed)
    opening = starting.start(Request.of(path, options).given(inputs or {}), Catalogue(path, store), follows=True)
    return _carry_out(opening) if isinstance(opening, Opening) else Run(opening).status()


def resume(
    path: Place,
    run: str | None = None,
    *,
    store: Place | None = None,
    policy: Place | None = None,
    recovery: str = "checkpoint",
) -> Status:
    """Carries on the file's latest run, or the one with this id, in this process. One that cannot is left as it is."""
    record = Catalogue(path, store).find(run)
    try:
        return _carry_out(starting.resume(record, policy, recovery))
    except NothingToResume:
        return Run(record).status()


def submit(
    path: Place,
    inputs: Mapping[str, object] | None = None,
    *,
    workflow: str | None = None,
    jobs: int | None = None,
    site: str | None = None,
    seed: int | None = None,
    store: Place | None = None,
    policy: Place | None = None,
    inject: Sequence[str] = (),
    key: str | None = None,
    reuse: bool = False,
    stand_ins: Sequence[str] = (),
    speed: float = 1.0,
    text: str | None = None,
) -> Run:
    """Starts a run in a process of its own, which outlives this one. `text` runs in place of what the file holds.

    With a `key` that is known, it gives that run, and resumes it if it has no engine.
    """
    policy_file = None if policy is None else fspath(policy)
    options = Options(workflow, jobs, site, seed, policy_file, inject, text, key, reuse, stand_ins, speed)
    return Run(detach(Request.of(path, options).given(inputs or {}), Catalogue(path, store)))


def open_run(path: Place, run: str | None = None, *, store: Place | None = None) -> Run:
    """The file's latest run, or the one with this id."""
    return Run(Catalogue(path, store).find(run))


def runs(path: Place, *, store: Place | None = None) -> list[Run]:
    """The file's runs, oldest first."""
    return [Run(record) for record in Catalogue(path, store).all()]


def _carry_out(opening: Opening) -> Status:
    engine = Engine(opening)
    engine.run()
    if engine.interrupted_by:
        signal.raise_signal(engine.interrupted_by)  # now that the run has stopped cleanly, it is the caller's
    return Run(engine.record).status()
