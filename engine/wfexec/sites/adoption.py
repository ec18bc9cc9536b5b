"""Finds out what became of a dead engine's attempts on this machine, and follows those that are still running."""

import threading
from contextlib import closing

from wfexec import system
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Lost
from wfexec.operations.job_lock import PROGRAMS, JobLock, JobStatus, lock_path, needs_job_lock
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.job_end_times import PastNews, dated_outcome, dated_start

_POLL = 0.05  # seconds


class OrphanedJobs:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._running: dict[int, Launch] = {}

    def adopt(self, launches: list[Launch]) -> list[News | PastNews]:
        """Adopts the jobs that are still running, and returns what is known at once of all the attempts."""
        found: list[News | PastNews] = [Lost(launch.key) for launch in launches if not needs_job_lock(launch)]
        self._running = {launch.key: launch for launch in launches if needs_job_lock(launch)}
        for launch, outcome in self._collect_ended():
            found += [outcome] if type(outcome) is Lost else dated_outcome(launch, outcome, lock_path(launch))
        for launch in self._running.values():
            found += dated_start(launch, lock_path(launch))
        return found

    def halt(self, key: int, grace: float) -> None:
        if (launch := self._running.get(key)) and launch.kind in PROGRAMS:
            with closing(JobLock(launch)) as lock:
                lock.mark_stopped()
            threading.Thread(target=system.end_process_tree, args=(None, launch.folder, grace), daemon=True).start()

    def _collect_ended(self) -> list[tuple[Launch, News]]:
        """Returns the jobs that have ended with their outcomes, and schedules another check while any is running."""
        outcomes: list[tuple[Launch, News]] = []
        for key, launch in list(self._running.items()):
            with closing(JobLock(launch)) as lock:
                status = lock.inspect()
            if status is JobStatus.RUNNING:
                continue
            del self._running[key]
            if status is JobStatus.LOST and launch.kind in PROGRAMS:  # nothing of it may run beside the next attempt
                system.end_process_tree(None, launch.folder, system.GRACE_SECONDS)
            outcome = Lost(key, status is JobStatus.UNSTARTED) if isinstance(status, JobStatus) else status
            outcomes.append((launch, outcome))
        if self._running:
            self._exchange.call_later(_POLL, self._poll)
        return outcomes

    def _poll(self) -> None:
        for _, outcome in self._collect_ended():
            self._exchange.post(outcome)
