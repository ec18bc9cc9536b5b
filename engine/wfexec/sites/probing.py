"""A connection test: whether a site would take work now, and how busy it is. It runs no task."""

import time
from dataclasses import asdict, dataclass
from pkgutil import resolve_name

from wfexec import system
from wfexec.sites.registry import opener_of
from wfexec.sites.requirements import lack_of
from wfexec.sites.site import Condition
from wfsl.model.sites import DASK, PROCESSES, SLURM, THREADS, SiteSpec
from wfsl.problems import counted
from wfsl.values import Values

_PROBES = {SLURM: "wfexec.sites.slurm.probe:probe", DASK: "wfexec.sites.dask.probe:probe"}


@dataclass(frozen=True, slots=True)
class Probe:
    site: str
    kind: str
    is_up: bool | None  # None for a kind that offers no test
    detail: str
    busy: int | None  # of its cores or threads, whoever is using them
    capacity: int | None
    seconds: float

    def to_json(self) -> Values:
        return asdict(self)


def probe_site(site: SiteSpec) -> Probe:
    """It may wait for a minute, and never raises."""
    began = time.monotonic()
    try:
        found = _condition_of(site)
    except Exception as error:  # another package's code may raise anything
        found = Condition(False, " ".join(str(error).split()) or type(error).__name__)
    seconds = round(time.monotonic() - began, 3)
    return Probe(site.name, site.kind, found.is_up, found.detail, found.busy, found.capacity, seconds)


def _condition_of(site: SiteSpec) -> Condition:
    if lack := lack_of(site):
        return Condition(False, lack)
    if site.kind in (PROCESSES, THREADS):
        import psutil

        cores = system.usable_cores()
        return Condition(
            True, f"this machine, with {counted(cores, 'core')}", round(psutil.cpu_percent(0.1) * cores / 100), cores
        )
    probe = resolve_name(_PROBES[site.kind]) if site.kind in _PROBES else getattr(opener_of(site.kind), "probe", None)
    return probe(site) if probe else Condition(None, "its kind offers no test")
