"""Turns the state that Slurm reports for a job into a fault."""

import re

from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted
from wfexec.operations.logs import end_of_log
from wfexec.sites.slurm.commands import JobState
from wfexec.sites.slurm.spool import JobFolder

_KILL_NOTICE = r"\*\*\* job \d+ on \S+ cancelled at"
# By state: the kind of fault, what happened, and a pattern for what Slurm writes to the job's output. Only that is
# left once Slurm has forgotten the job, and a cluster without cgroups reports a memory kill in no other way.
_KILLS = {
    "OUT_OF_MEMORY": ("out_of_memory", "was killed for its memory", "exceeded (job )?memory limit|oom[-_]kill"),
    "TIMEOUT": ("timeout", "reached its time limit", "due to time limit"),
    "DEADLINE": ("timeout", "could not end by its deadline", "due to deadline"),
    "NODE_FAIL": ("lost", "was lost with its node", "due to node failure"),
    "BOOT_FAIL": ("lost", "was lost with its node", "due to boot failure"),
    "PREEMPTED": ("lost", "was preempted", "due to preemption"),
    "CANCELLED": ("lost", "was cancelled from outside", _KILL_NOTICE),
}
_NODE_LOSSES = ("NODE_FAIL", "BOOT_FAIL", "PREEMPTED")
_KILLED = (-9, -15, 137, 143)  # by KILL or TERM, as Python and as a shell report it


def may_be_killed_by_slurm(report: Faulted) -> bool:
    """Tells whether Slurm may have killed the task. A job can see its task die before it is told why."""
    return report.fault.exit_code in _KILLED


def is_being_killed(folder: JobFolder) -> bool:
    """Tells whether Slurm has begun to kill the job. It says so in the job's output before it sends any signal."""
    return bool(re.search(_KILL_NOTICE, end_of_log(folder.log, 20), re.I))


def fault_of_stuck_job(launch: Launch, job_state: JobState) -> Faulted:
    message = f"Slurm would never start job {job_state.id}, for the reason {job_state.reason}"
    return Faulted(launch.key, Fault("rejected", message))


def fault_of_killed_job(launch: Launch, job_state: JobState | None, folder: JobFolder) -> Faulted | None:
    """Returns the fault for a job that Slurm has killed, or None if neither its state nor its output shows that."""
    printed = end_of_log(folder.log, 20)
    state = job_state.state if job_state else ""
    if state not in _KILLS or state == "CANCELLED":
        state = next((name for name, (_, _, pattern) in _KILLS.items() if re.search(pattern, printed, re.I)), state)
    if state not in _KILLS:
        return None
    kind, happened, _ = _KILLS[state]
    return _faulted(launch, kind, f"{_job_title(job_state)} {happened}", folder, is_stranded=state in _NODE_LOSSES)


def fault_of_silent_job(launch: Launch, job_state: JobState | None, folder: JobFolder, has_begun: bool) -> Faulted:
    """Returns the fault for a job that has ended without leaving a report."""
    if job_state and not has_begun:
        last_line = end_of_log(folder.log, 1) or "it left no output; is the run's folder shared with the nodes?"
        return _faulted(
            launch, "rejected", f"{_job_title(job_state)} ended before it began its task: {last_line}", folder
        )
    return _faulted(launch, "lost", f"{_job_title(job_state)} ended, and left no report", folder, is_stranded=True)


def _job_title(job_state: JobState | None) -> str:
    return f"Slurm job {job_state.id}" if job_state else "its Slurm job"


def _faulted(launch: Launch, kind: str, message: str, folder: JobFolder, is_stranded: bool = False) -> Faulted:
    fault = Fault(
        kind, message, stderr=end_of_log(folder.log, 20), log=str(folder.log) if folder.log.exists() else None
    )
    return Faulted(launch.key, fault, launch.presumed_transaction, is_stranded)
