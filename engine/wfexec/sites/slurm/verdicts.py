"""What Slurm says of a job, as a fault."""

import re

from wfexec.kernel.messages import Fault, Faulted, Launch
from wfexec.operations.logs import end_of_log
from wfexec.sites.slurm.commands import Standing
from wfexec.sites.slurm.mail import Desk

# By state: the kind of fault, what happened, and what Slurm writes to the job's output. Only that is left once the
# controller has forgotten the job, and a cluster without cgroups tells of a memory kill in no other way.
_KILLS = {
    "OUT_OF_MEMORY": ("out_of_memory", "was killed for its memory", "exceeded (job )?memory limit|oom[-_]kill"),
    "TIMEOUT": ("timeout", "reached its time limit", "due to time limit"),
    "DEADLINE": ("timeout", "could not end by its deadline", "due to deadline"),
    "NODE_FAIL": ("lost", "was lost with its node", "due to node failure"),
    "BOOT_FAIL": ("lost", "was lost with its node", "due to boot failure"),
    "PREEMPTED": ("lost", "was preempted", "due to preemption"),
    "CANCELLED": ("lost", "was cancelled from outside", r"\*\*\* job \d+ on \S+ cancelled at"),
}
_STRANDINGS = ("NODE_FAIL", "BOOT_FAIL", "PREEMPTED")
_KILLED = (-9, -15, 137, 143)  # by KILL or TERM, as Python and as a shell report it


def may_be_slurms_doing(report: Faulted) -> bool:
    """A job may see its task die before it hears why."""
    return report.fault.exit_code in _KILLED


def never_starting(launch: Launch, standing: Standing) -> Faulted:
    message = f"Slurm would never start job {standing.id}, for the reason {standing.reason}"
    return Faulted(launch.key, Fault("rejected", message))


def kill_of(launch: Launch, standing: Standing | None, desk: Desk) -> Faulted | None:
    printed, state = end_of_log(desk.log, 20), standing.state if standing else ""
    if state not in _KILLS or state == "CANCELLED":
        state = next((name for name, (_, _, words) in _KILLS.items() if re.search(words, printed, re.I)), state)
    if state not in _KILLS:
        return None
    kind, happened, _ = _KILLS[state]
    return _faulted(launch, kind, f"{_job(standing)} {happened}", desk, is_stranded=state in _STRANDINGS)


def without_report(launch: Launch, standing: Standing | None, desk: Desk, has_begun: bool) -> Faulted:
    if standing and not has_begun:
        said = end_of_log(desk.log, 1) or "it left no output; is the run's folder shared with the nodes?"
        return _faulted(launch, "rejected", f"{_job(standing)} ended before it began its task: {said}", desk)
    return _faulted(launch, "lost", f"{_job(standing)} ended, and left no report", desk, is_stranded=True)


def _job(standing: Standing | None) -> str:
    return f"Slurm job {standing.id}" if standing else "its Slurm job"


def _faulted(launch: Launch, kind: str, message: str, desk: Desk, is_stranded: bool = False) -> Faulted:
    fault = Fault(kind, message, stderr=end_of_log(desk.log, 20), log=str(desk.log) if desk.log.exists() else None)
    return Faulted(launch.key, fault, launch.presumed_pledge, is_stranded)
