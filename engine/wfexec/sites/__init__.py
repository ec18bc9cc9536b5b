"""Where attempts run. These names are all that a package needs to add a kind of site."""

from wfexec.kernel.messages import Fault, Faulted, Finished, Launch, Lost, Reached, Started
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.processes import Processes
from wfexec.sites.site import Condition, Host, Site
from wfsl.model.sites import SiteSpec

__all__ = [
    "Condition", "Exchange", "Fault", "Faulted", "Finished", "Host", "Launch", "Lost", "News", "Processes", "Reached",
    "Site", "SiteSpec", "Started",
]  # fmt: skip
