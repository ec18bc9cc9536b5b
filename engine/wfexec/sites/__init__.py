"""The sites on which attempts run. The names exported here are all that a package needs to add a kind of site.

Start with `site.py`, the contract between the engine and a site. `processes.py` is the default site, and `threads.py`,
`slurm/` and `dask/` are the others. Sites send their news to the engine through `exchange.py`.
"""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.kernel.faults import Fault
    from wfexec.kernel.launch import Launch
    from wfexec.kernel.messages import Faulted, Finished, Lost, Reached, Started
    from wfexec.sites.exchange import Exchange, News
    from wfexec.sites.job_end_times import PastNews
    from wfexec.sites.processes import Processes
    from wfexec.sites.site import Condition, Host, Site
    from wfsl.model.sites import SiteSpec

__all__, __getattr__ = lazy_exports(__file__)
