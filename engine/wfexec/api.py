"""What programs do with the engine. Each call raises `wfsl.InvalidWorkflow` or `Refusal` before anything runs."""

import signal
from collections.abc import Mapping
from os import PathLike

from wfexec.monitoring.handle import Run
from wfexec.monitoring.reports import Status
from wfexec.runtime.detached import detach
from wfexec.runtime.engine import Engine
from wfexec.runtime.request import Request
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
) -> Status:
    """Runs a workflow in this process. A run that fails raises nothing: its status has the fault."""
    engine = Engine(Request.of(path, workflow, jobs, site, seed).given(inputs or {}), Catalogue(path, store))
    engine.run()
    if engine.interrupted_by:
        signal.raise_signal(engine.interrupted_by)  # now that the run has stopped cleanly, it is the caller's
    return Run(engine.record).status()


def submit(
    path: Place,
    inputs: Mapping[str, object] | None = None,
    *,
    workflow: str | None = None,
    jobs: int | None = None,
    site: str | None = None,
    seed: int | None = None,
    store: Place | None = None,
    text: str | None = None,
) -> Run:
    """Starts a run in a process of its own, which outlives this one. `text` runs in place of what the file holds."""
    return Run(detach(Request.of(path, workflow, jobs, site, seed, text).given(inputs or {}), Catalogue(path, store)))


def open_run(path: Place, run: str | None = None, *, store: Place | None = None) -> Run:
    """The file's latest run, or the one with this id."""
    return Run(Catalogue(path, store).find(run))


def runs(path: Place, *, store: Place | None = None) -> list[Run]:
    """The file's runs, oldest first."""
    return [Run(record) for record in Catalogue(path, store).all()]
