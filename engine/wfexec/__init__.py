"""The engine: it runs workflow files, and tells what became of their runs."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.api import open_run, resume, run, runs, submit
    from wfexec.fitting.fits import Fit, apply_fits, fit
    from wfexec.kernel.messages import Event, Fault
    from wfexec.monitoring.handle import Run
    from wfexec.monitoring.inbox import Question
    from wfexec.monitoring.plans import Composed
    from wfexec.monitoring.provenance import Lineage, Origin
    from wfexec.monitoring.reports import Activation, Attempt, Repair, Repeat, Reuse, Slip, Status, Stop, TaskStatus
    from wfexec.operations.running_task import Aborted, RunningTask, this_task
    from wfexec.planning.proposals import Proposal, plan
    from wfexec.refusal import Cancelled, MixedVersions, Refusal
    from wfexec.simulation.api import Simulation, simulate
    from wfexec.simulation.figures import Difference, Figure
    from wfexec.simulation.results import ScenarioResult
    from wfexec.soundness.verdicts import Flaw, Soundness, check_soundness

__all__ = [
    "Aborted",
    "Activation",
    "Attempt",
    "Cancelled",
    "Composed",
    "Difference",
    "Event",
    "Fault",
    "Figure",
    "Fit",
    "Flaw",
    "Lineage",
    "MixedVersions",
    "Origin",
    "Proposal",
    "Question",
    "Refusal",
    "Repair",
    "Repeat",
    "Reuse",
    "Run",
    "RunningTask",
    "ScenarioResult",
    "Simulation",
    "Slip",
    "Soundness",
    "Status",
    "Stop",
    "TaskStatus",
    "apply_fits",
    "check_soundness",
    "fit",
    "open_run",
    "plan",
    "resume",
    "run",
    "runs",
    "simulate",
    "submit",
    "this_task",
]

__getattr__ = lazy_exports(
    {
        "wfexec.api": ["open_run", "resume", "run", "runs", "submit"],
        "wfexec.fitting.fits": ["Fit", "apply_fits", "fit"],
        "wfexec.kernel.messages": ["Event", "Fault"],
        "wfexec.monitoring.handle": ["Run"],
        "wfexec.monitoring.inbox": ["Question"],
        "wfexec.monitoring.plans": ["Composed"],
        "wfexec.monitoring.provenance": ["Lineage", "Origin"],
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
        "wfexec.operations.running_task": ["Aborted", "RunningTask", "this_task"],
        "wfexec.planning.proposals": ["Proposal", "plan"],
        "wfexec.refusal": ["Cancelled", "MixedVersions", "Refusal"],
        "wfexec.simulation.api": ["Simulation", "simulate"],
        "wfexec.simulation.figures": ["Difference", "Figure"],
        "wfexec.simulation.results": ["ScenarioResult"],
        "wfexec.soundness.verdicts": ["Flaw", "Soundness", "check_soundness"],
    }
)
