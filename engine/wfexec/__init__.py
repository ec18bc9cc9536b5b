"""The engine: it runs workflow files, and tells what became of their runs."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.api import open_run, resume, run, runs, submit
    from wfexec.fitting.fits import Fit, apply_fits, fit
    from wfexec.kernel.messages import Event, Fault
    from wfexec.monitoring.handle import Run
    from wfexec.monitoring.inbox import Question
    from wfexec.monitoring.narration import Narrator
    from wfexec.monitoring.plans import Composed
    from wfexec.monitoring.provenance import Lineage, Origin
    from wfexec.monitoring.reports import Activation, Attempt, Repair, Repeat, Reuse, Slip, Status, Stop, TaskStatus
    from wfexec.monitoring.tally import Tally
    from wfexec.operations.running_task import Aborted, RunningTask, this_task
    from wfexec.operations.signatures import Signature, functions_in, signature_of
    from wfexec.planning.proposals import Proposal, plan
    from wfexec.refusal import Cancelled, Refusal
    from wfexec.runtime.inputs import read_input
    from wfexec.simulation.api import draws, film, simulate, week_of
    from wfexec.simulation.calendars import Week
    from wfexec.simulation.figures import Difference, Figure, scale_for, spell_figure
    from wfexec.simulation.film import Film, Journey, Stint
    from wfexec.simulation.results import ScenarioResult, Simulation
    from wfexec.sites.probing import Probe, probe_site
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
    "Film",
    "Fit",
    "Flaw",
    "Journey",
    "Lineage",
    "Narrator",
    "Origin",
    "Probe",
    "Proposal",
    "Question",
    "Refusal",
    "Repair",
    "Repeat",
    "Reuse",
    "Run",
    "RunningTask",
    "ScenarioResult",
    "Signature",
    "Simulation",
    "Slip",
    "Soundness",
    "Status",
    "Stint",
    "Stop",
    "Tally",
    "TaskStatus",
    "Week",
    "apply_fits",
    "check_soundness",
    "draws",
    "film",
    "fit",
    "functions_in",
    "open_run",
    "plan",
    "probe_site",
    "read_input",
    "resume",
    "run",
    "runs",
    "scale_for",
    "signature_of",
    "simulate",
    "spell_figure",
    "submit",
    "this_task",
    "week_of",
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
        "wfexec.monitoring.plans": ["Composed"],
        "wfexec.planning.proposals": ["Proposal", "plan"],
        "wfexec.refusal": ["Cancelled", "Refusal"],
        "wfexec.fitting.fits": ["Fit", "apply_fits", "fit"],
        "wfexec.simulation.api": ["draws", "film", "simulate", "week_of"],
        "wfexec.simulation.calendars": ["Week"],
        "wfexec.simulation.figures": ["Difference", "Figure", "scale_for", "spell_figure"],
        "wfexec.simulation.film": ["Film", "Journey", "Stint"],
        "wfexec.simulation.results": ["ScenarioResult", "Simulation"],
        "wfexec.runtime.inputs": ["read_input"],
        "wfexec.soundness.verdicts": ["Flaw", "Soundness", "check_soundness"],
        "wfexec.sites.probing": ["Probe", "probe_site"],
    }
)
