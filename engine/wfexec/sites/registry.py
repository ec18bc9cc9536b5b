"""What opens each kind of site."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import cast

from wfexec.sites.site import Host, Site
from wfsl.model.sites import DASK, PLUGINS, PROCESSES, SLURM, THREADS

DEFAULT_SITE = PROCESSES
_BUILT_IN = {
    PROCESSES: "wfexec.sites.processes:Processes",
    THREADS: "wfexec.sites.threads:Threads",
    SLURM: "wfexec.sites.slurm.site:Slurm",
    DASK: "wfexec.sites.dask.site:Dask",
}


def opener_of(kind: str) -> Callable[[Host], Site]:
    """May raise whatever another package's code does."""

    if kind in _BUILT_IN:
        found = resolve_name(_BUILT_IN[kind])
    else:
        from importlib.metadata import entry_points

        found = entry_points(group=PLUGINS)[kind].load()
    return cast(Callable[[Host], Site], found)
