"""The engine, which runs and simulates workflow files and reports on their runs.

Start with `api.py`, which holds `run`, `submit` and `resume`. `kernel/` applies the rules of a workflow, and `runtime/`
drives it in real time. `sites/` and `operations/` carry out the attempts, `store/` keeps each run, and `history/` reads
it back. `cli/` is the `wfexec` command.
"""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.api import open_run, resume, run, runs, submit
    from wfexec.composition.proposals import Proposal, plan
    from wfexec.errors import Cancelled, MixedVersions, Refusal
    from wfexec.fitting.fits import Fit, apply_fits, fit
    from wfexec.history.inbox import Question
    from wfexec.history.pauses import Pause, PausedTask
    from wfexec.history.plans import Composed
    from wfexec.history.provenance import Lineage, Origin
    from wfexec.history.reports import Activation, Attempt, Repair, Repeat, Reuse, Slip, Status, Stop, TaskStatus
    from wfexec.history.run import Run
    from wfexec.kernel.faults import Fault
    from wfexec.kernel.messages import Event
    from wfexec.operations.running_task import Aborted, RunningTask, this_task
    from wfexec.simulation.api import Simulation, simulate
    from wfexec.simulation.figures import Difference, Figure
    from wfexec.simulation.results import ScenarioResult
    from wfexec.soundness.verdicts import Flaw, Soundness, check_soundness

__all__, __getattr__ = lazy_exports(__file__)
