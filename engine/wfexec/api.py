"""What programs do with the engine. Each call raises `wfsl.InvalidWorkflow` or `Refusal` before anything runs."""

import signal
from collections.abc import Mapping, Sequence
from os import PathLike, fspath

from wfexec.monitoring.handle import Run
from wfexec.monitoring.reports import Status
from wfexec.runtime.detached import detach
from wfexec.runtime.engine import Engine
from wfexec.runtime.opening import Opening, new_run, stored_run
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
) -> Status:
    """Runs a workflow in this process. A run that fails or waits raises nothing: its status says so."""
    options = Options(workflow, jobs, site, seed, None if policy is None else fspath(policy), inject)
    return _carry_out(new_run(Request.of(path, options).given(inputs or {}), Catalogue(path, store)))


def resume(path: Place, run: str | None = None, *, store: Place | None = None, policy: Place | None = None) -> Status:
    """Carries the file's latest run on in this process, or the one with this id. One that is done stays as it is."""
    record = Catalogue(path, store).find(run)
    return Run(record).status() if record.state() == "done" else _carry_out(stored_run(record, policy))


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
    text: str | None = None,
) -> Run:
    """Starts a run in a process of its own, which outlives this one. `text` runs in place of what the file holds."""
    options = Options(workflow, jobs, site, seed, None if policy is None else fspath(policy), inject, text)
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
