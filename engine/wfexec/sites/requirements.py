"""What this machine needs in order to reach a site. Nothing is contacted to find out."""

import shutil
from importlib.util import find_spec

from wfsl.model.sites import DASK, SLURM, SiteSpec


def lack_of(site: SiteSpec) -> str | None:
    if site.kind == DASK and not find_spec("distributed"):
        return 'Dask is not installed; `pip install "wfstudio[dask]"` adds it'
    if site.kind == SLURM:
        missing = [command for command in ("sbatch", "squeue", "scancel") if not shutil.which(command)]
        return f"`{missing[0]}` is not on the PATH; run the workflow on a login node" if missing else None
    return None
