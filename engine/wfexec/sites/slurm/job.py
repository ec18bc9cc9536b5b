"""The main program of a Slurm job, which runs one attempt in a worker process like any local one.

It needs no engine until it waits for one, at a gate or with a transaction to commit. If that engine dies, the job gives
up.
"""

import os
import signal
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from wfexec import system
from wfexec.kernel import wire
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import IN_WORKER, Faulted, Finished, Lost, Reached
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.processes import Processes
from wfexec.sites.shared_files import LATENCY, await_files, sizes_in
from wfexec.sites.site import Host
from wfexec.sites.slurm.job_states import is_being_killed
from wfexec.sites.slurm.spool import JobFolder, JobMessage, JobSpec, Spool
from wfsl.model.sites import PROCESSES, SiteSpec

_POLL = 0.5
_EAGER_POLL = 0.05  # seconds between looks for orders


class SlurmJob:
    def __init__(self, folder: JobFolder, spec: JobSpec) -> None:
        self._folder = folder
        self._spec = spec
        self._spool = Spool(Path(spec.post))
        self._exchange = Exchange()
        self._pool = Processes(Host(SiteSpec(PROCESSES, PROCESSES), self._exchange))
        self._launch: Launch | None = None
        # An engine's last heartbeat, and when it was seen.
        self._awaited_engine: tuple[tuple[str, int], float] | None = None
        self._is_halted = False
        self._is_killed = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._handle_sigterm)
        with closing(self._pool):
            self._begin(self._spec.launch)
            while self._launch or self._awaited_engine:
                for news in self._exchange.wait(_EAGER_POLL if self._awaited_engine else _POLL):
                    self._send_news(news)
                for order, detail in self._folder.take_orders():
                    self._obey(order, detail)
                if self._awaited_engine and self._is_engine_gone(*self._awaited_engine):
                    self._halt(system.GRACE_SECONDS)

    def _begin(self, launch: Launch) -> None:
        if JobFolder.of(launch.folder, launch.key).claim():
            await_files(launch, self._spec.latency)
            self._launch = launch
            self._pool.submit(replace(launch, is_remote=True))

    def _obey(self, order: str, detail: object) -> None:
        self._awaited_engine = None
        match order, detail:
            case "settle", dict(launch):
                self._begin(wire.from_json(launch))
            case "halt", float(grace) | int(grace):
                self._halt(grace)
            case "proceed", int(key):
                self._pool.proceed(key)

    def _halt(self, grace: float) -> None:
        self._awaited_engine = None
        self._is_halted = True
        if self._launch:
            self._pool.halt(self._launch.key, grace)

    def _handle_sigterm(self, *_: object) -> None:
        """Stops the attempt on SIGTERM. The job sends no report, since Slurm itself says why it was killed."""
        self._is_killed = True
        self._exchange.call_soon(lambda: self._halt(system.GRACE_SECONDS))

    def _send_news(self, news: News) -> None:
        """Sends news to the engine, and also leaves a final report in the job's folder for any later engine."""
        launch = self._launch
        is_report = isinstance(news, Finished | Faulted)
        if is_report:
            self._launch = self._awaited_engine = None
        # Slurm signals one process after another, so a task that exits with 0 on SIGTERM may end before ours comes.
        if isinstance(news, Finished | Reached) and is_being_killed(self._folder):
            self._handle_sigterm()
        if launch is None or self._is_killed:
            return
        message = JobMessage(launch.key, news, sizes_in(news, launch))
        if self._is_halted and is_report:  # what was stopped is neither done nor failed
            message = JobMessage(launch.key, Lost(launch.key))
        elif isinstance(news, Reached) or getattr(news, "transaction_name", None) == IN_WORKER:
            heartbeat = self._spool.heartbeat() or ("", 0)
            message = replace(message, reader=heartbeat[0])
            self._awaited_engine = (heartbeat, time.monotonic())
        if is_report:
            for_any_engine = message if message.reader is None else JobMessage(launch.key, Lost(launch.key))
            JobFolder.of(launch.folder, launch.key).leave_report(for_any_engine)
        self._spool.send(message)

    def _is_engine_gone(self, last: tuple[str, int], seen_at: float) -> bool:
        """Tells whether the awaited engine has been replaced by another, or has been silent for too long."""
        heartbeat = self._spool.heartbeat() or last
        if heartbeat != last:
            self._awaited_engine = heartbeat, time.monotonic()
            return heartbeat[0] != last[0]
        return time.monotonic() - seen_at > self._spec.patience


def _search_path(spec: JobSpec) -> list[str]:
    """Returns the job's `sys.path`: any PYTHONPATH that the site's `setup` has set, and then the engine's path."""
    python_path = os.environ.get("PYTHONPATH", "")
    from_setup = [] if python_path == spec.python_path else python_path.split(os.pathsep)
    first = [str(Path(entry).absolute()) for entry in from_setup if entry]
    return list(dict.fromkeys([*first, *spec.search_path, *sys.path]))


def main() -> None:
    folder = JobFolder(Path(sys.argv[1]))
    deadline = time.monotonic() + LATENCY
    while (spec := folder.read_spec()) is None:
        if time.monotonic() > deadline:
            sys.exit(f"this node cannot read {folder.path}; the run's folder must be on a shared file system")
        time.sleep(_POLL)
    with suppress(OSError):
        os.chdir(spec.cwd)
    sys.path[:] = _search_path(spec)
    SlurmJob(folder, spec).run()


if __name__ == "__main__":
    main()
