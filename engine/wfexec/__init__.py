"""The engine: it runs workflow files, and tells what became of their runs."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.api import open_run, resume, run, runs, submit
    from wfexec.kernel.messages import Event, Fault
    from wfexec.monitoring.handle import Run
    from wfexec.monitoring.inbox import Question
    from wfexec.monitoring.narration import Narrator
    from wfexec.monitoring.provenance import Lineage, Origin
    from wfexec.monitoring.reports import Activation, Attempt, Repair, Repeat, Reuse, Slip, Status, Stop, TaskStatus
    from wfexec.monitoring.tally import Tally
    from wfexec.operations.running_task import Aborted, RunningTask, this_task
    from wfexec.operations.signatures import Signature, functions_in, signature_of
    from wfexec.refusal import Refusal
    from wfexec.runtime.inputs import read_input

__all__ = [
    "Aborted",
    "Activation",
    "Attempt",
    "Event",
    "Fault",
    "Lineage",
    "Narrator",
    "Origin",
    "Question",
    "Refusal",
    "Repair",
    "Repeat",
    "Reuse",
    "Run",
    "RunningTask",
    "Signature",
    "Slip",
    "Status",
    "Stop",
    "Tally",
    "TaskStatus",
    "functions_in",
    "open_run",
    "read_input",
    "resume",
    "run",
    "runs",
    "signature_of",
    "submit",
    "this_task",
]

__getattr__ = lazy_exports(
    {
        "wfexec.api": ["open_run", "resume", "run", "runs", "submit"],
        "wfexec.kernel.messages": ["Event", "Fault"],
        "wfexec.monitoring.handle": ["Run"],
        "wfexec.monitoring.reports": [
            "Activation",
            "Attempt",
            "Repair",
            "Repeat",
            "Reuse",
            "Slip",
            "Status",
            "Stop",
            "TaskStatus",
        ],
        "wfexec.monitoring.provenance": ["Lineage", "Origin"],
        "wfexec.monitoring.inbox": ["Question"],
        "wfexec.operations.running_task": ["Aborted", "RunningTask", "this_task"],
        "wfexec.monitoring.tally": ["Tally"],
        "wfexec.monitoring.narration": ["Narrator"],
        "wfexec.operations.signatures": ["Signature", "functions_in", "signature_of"],
        "wfexec.refusal": ["Refusal"],
        "wfexec.runtime.inputs": ["read_input"],
    }
)
