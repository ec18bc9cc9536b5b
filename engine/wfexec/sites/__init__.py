"""Where attempts run. These names are all that a package needs to add a kind of site."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.kernel.messages import Fault, Faulted, Finished, Launch, Lost, Reached, Started
    from wfexec.sites.exchange import Exchange, News
    from wfexec.sites.processes import Processes
    from wfexec.sites.site import Condition, Host, Site
    from wfsl.model.sites import SiteSpec

__all__ = [
    "Condition", "Exchange", "Fault", "Faulted", "Finished", "Host", "Launch", "Lost", "News", "Processes", "Reached",
    "Site", "SiteSpec", "Started",
]  # fmt: skip

__getattr__ = lazy_exports(
    {
        "wfexec.kernel.messages": ["Fault", "Faulted", "Finished", "Launch", "Lost", "Reached", "Started"],
        "wfexec.sites.exchange": ["Exchange", "News"],
        "wfexec.sites.processes": ["Processes"],
        "wfexec.sites.site": ["Condition", "Host", "Site"],
        "wfsl.model.sites": ["SiteSpec"],
    }
)
