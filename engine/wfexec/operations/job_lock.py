"""Makes sure that a job, which may outlive its engine, starts at most once and leaves its report for the next engine.

The lock is a file in the attempt's folder. The worker locks the file, marks it as begun, and at the end appends the
report.
"""

import json
from contextlib import closing, suppress
from enum import Enum
from pathlib import Path

from wfexec import system
from wfexec.kernel import wire
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import BY_OPERATION, IN_WORKER
from wfexec.operations.attempt_report import Report
from wfsl import tagged_json

PROGRAMS = ("shell", "command")
_BEGUN = b"begun\n"
_BARRED = b"barred\n"


class JobStatus(Enum):
    RUNNING = "it is still running"
    UNSTARTED = "it never began, and now cannot"
    LOST = "it began, and left no report"


def needs_job_lock(launch: Launch) -> bool:
    """Tells whether an attempt needs a `JobLock`, as local programs do, and commits that could not be repeated."""
    if launch.is_remote:
        return False
    if launch.settles and launch.transaction_name != BY_OPERATION:
        return launch.commits and launch.transaction_name == IN_WORKER
    return launch.kind in PROGRAMS


def orphan_status(launch: Launch) -> "Report | JobStatus":
    """Returns the report or the status of a job whose engine has died, and leaves one that has not begun as it is."""
    try:
        if not lock_path(launch).stat().st_size:
            return JobStatus.UNSTARTED
        with closing(JobLock(launch)) as lock:
            return lock.inspect()
    except OSError:
        return JobStatus.UNSTARTED


def lock_path(launch: Launch) -> Path:
    return Path(launch.folder, f".claim-{launch.key}")


class JobLock:
    def __init__(self, launch: Launch) -> None:
        Path(launch.folder).mkdir(exist_ok=True)
        self._folder = launch.folder
        self._file = lock_path(launch).open("a+b", buffering=0)

    def close(self) -> None:
        self._file.close()

    def take(self) -> bool:
        """Takes the lock. Returns False if the job has already been begun or barred."""
        is_ours = system.try_to_lock(self._file) and not self._content()
        if is_ours:
            self._file.write(_BEGUN)
        return is_ours

    def leave_report(self, report: Report) -> None:
        """Appends the report, for an engine that may adopt the job."""
        # If the folder has moved, the job's paths led nowhere, so it must run again.
        if not Path(self._file.name).exists():
            return
        with suppress(OSError):  # if the disk is full, a live engine still gets the report
            self._file.write(tagged_json.dumps([self._folder, wire.to_json(report)]).encode() + b"\n")

    def mark_stopped(self) -> None:
        """Marks the job as stopped by the engine, so that any report which follows is ignored."""
        self._file.write(_BARRED)

    def inspect(self) -> Report | JobStatus:
        """Returns the report or the status of a job, for a new engine.

        A job that has not begun is barred from beginning.
        """
        if not system.try_to_lock(self._file):
            return JobStatus.RUNNING
        content = self._content()
        if not content.startswith(_BEGUN):
            if not content:
                self._file.write(_BARRED)
            return JobStatus.UNSTARTED
        try:
            text = content.removeprefix(_BEGUN).decode()
            old, new = (json.dumps(folder)[1:-1] for folder in (json.loads(text)[0], self._folder))
            report: Report = wire.from_json(tagged_json.loads(text.replace(old, new))[1])  # the folder may have moved
        except ValueError:
            return JobStatus.LOST
        return report

    def _content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()
