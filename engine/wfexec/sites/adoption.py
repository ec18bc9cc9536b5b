"""Finds out what became of a dead engine's attempts on this machine, and follows those that are still running."""

import threading
from contextlib import closing

from wfexec import system
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Lost, Started
from wfexec.operations.job_lock import PROGRAMS, JobLock, JobStatus, needs_job_lock
from wfexec.sites.exchange import Exchange, News

_POLL = 0.05  # seconds


class OrphanedJobs:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._running: dict[int, Launch] = {}

    def adopt(self, launches: list[Launch]) -> list[News]:
        """Adopts the jobs that are still running, and returns what is known at once of all the attempts."""
        lost = [Lost(launch.key) for launch in launches if not needs_job_lock(launch)]
        self._running = {launch.key: launch for launch in launches if needs_job_lock(launch)}
        return [
            *lost,
            *self._collect_ended(),
            *(Started(key) for key, launch in self._running.items() if launch.is_timed),
        ]

    def halt(self, key: int, grace: float) -> None:
        if (launch := self._running.get(key)) and launch.kind in PROGRAMS:
            with closing(JobLock(launch)) as lock:
                lock.mark_stopped()
            threading.Thread(target=system.end_process_tree, args=(None, launch.folder, grace), daemon=True).start()

    def _collect_ended(self) -> list[News]:
        """Returns the outcomes of the jobs that have ended, and schedules another check while any is running."""
        outcomes: list[News] = []
        for key, launch in list(self._running.items()):
            with closing(JobLock(launch)) as lock:
                status = lock.inspect()
            if status is JobStatus.RUNNING:
                continue
            del self._running[key]
            if status is JobStatus.LOST and launch.kind in PROGRAMS:  # nothing of it may run beside the next attempt
                system.end_process_tree(None, launch.folder, system.GRACE_SECONDS)
            outcomes.append(Lost(key, status is JobStatus.UNSTARTED) if isinstance(status, JobStatus) else status)
        if self._running:
            self._exchange.call_later(_POLL, self._poll)
        return outcomes

    def _poll(self) -> None:
        for outcome in self._collect_ended():
            self._exchange.post(outcome)
