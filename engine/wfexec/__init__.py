"""The engine: it runs workflow files, and tells what became of their runs."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.api import open_run, run, runs, submit
    from wfexec.kernel.messages import Event, Fault
    from wfexec.monitoring.handle import Run
    from wfexec.monitoring.reports import Activation, Attempt, Status, TaskStatus
    from wfexec.monitoring.tally import Tally
    from wfexec.refusal import Refusal
    from wfexec.runtime.inputs import read_input

__all__ = [
    "Activation",
    "Attempt",
    "Event",
    "Fault",
    "Refusal",
    "Run",
    "Status",
    "Tally",
    "TaskStatus",
    "open_run",
    "read_input",
    "run",
    "runs",
    "submit",
]

__getattr__ = lazy_exports(
    {
        "wfexec.api": ["open_run", "run", "runs", "submit"],
        "wfexec.kernel.messages": ["Event", "Fault"],
        "wfexec.monitoring.handle": ["Run"],
        "wfexec.monitoring.reports": ["Activation", "Attempt", "Status", "TaskStatus"],
        "wfexec.monitoring.tally": ["Tally"],
        "wfexec.refusal": ["Refusal"],
        "wfexec.runtime.inputs": ["read_input"],
    }
)
