"""Which site a name stands for."""

from collections.abc import Callable

from wfexec.sites.processes import Processes
from wfexec.sites.site import Exchange, Site
from wfexec.sites.threads import Threads
from wfsl.model.program import Program

DEFAULT_SITE = "processes"
Opener = Callable[[Exchange], Site]
_BUILT_IN: dict[str, Opener] = {"processes": Processes, "threads": Threads}


def site_kinds(program: Program) -> dict[str, Opener]:
    """The built-in sites, and those of the file's own that are of a built-in kind."""
    declared = {
        section.name: _BUILT_IN[word]
        for section in program.sections
        for word in section.words
        if section.kind == "site" and word in _BUILT_IN
    }
    return _BUILT_IN | declared
