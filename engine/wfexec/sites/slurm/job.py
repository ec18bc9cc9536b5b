"""What a Slurm job runs: one attempt, in a worker process like any local one.

It needs no engine until it waits for one, at a gate or with work to commit. If that engine goes, the job gives up.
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
from wfexec.kernel.messages import IN_WORKER, Faulted, Finished, Launch, Lost, Reached
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.processes import Processes
from wfexec.sites.site import Host
from wfexec.sites.sizes import LATENCY, await_files, sizes_in
from wfexec.sites.slurm.mail import Desk, Letter, Post, Ticket
from wfsl.model.sites import PROCESSES, SiteSpec

_LOOK, _EAGER_LOOK = 0.5, 0.05  # seconds between looks for orders


class Job:
    def __init__(self, desk: Desk, ticket: Ticket) -> None:
        self._desk, self._ticket, self._post = desk, ticket, Post(Path(ticket.post))
        self._exchange = Exchange()
        self._pool = Processes(Host(SiteSpec(PROCESSES, PROCESSES), self._exchange))
        self._launch: Launch | None = None
        self._awaited: tuple[tuple[str, int], float] | None = None  # an engine's last heartbeat, and when it was seen
        self._is_halted = self._is_killed = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._be_killed)
        with closing(self._pool):
            self._begin(self._ticket.launch)
            while self._launch or self._awaited:
                for news in self._exchange.wait(_EAGER_LOOK if self._awaited else _LOOK):
                    self._pass_on(news)
                for word, detail in self._desk.take_orders():
                    self._obey(word, detail)
                if self._awaited and self._is_forsaken(*self._awaited):
                    self._halt(system.GRACE)

    def _begin(self, launch: Launch) -> None:
        if Desk.of(launch.folder, launch.key).claim():
            await_files(launch, self._ticket.latency)
            self._launch = launch
            self._pool.submit(replace(launch, is_remote=True))

    def _obey(self, word: str, detail: object) -> None:
        self._awaited = None
        match word, detail:
            case "settle", dict(launch):
                self._begin(wire.from_json(launch))
            case "halt", float(grace) | int(grace):
                self._halt(grace)
            case "proceed", int(key):
                self._pool.proceed(key)

    def _halt(self, grace: float) -> None:
        self._awaited, self._is_halted = None, True
        if self._launch:
            self._pool.halt(self._launch.key, grace)

    def _be_killed(self, *_: object) -> None:
        """Slurm says why, so the job says nothing."""
        self._is_killed = True
        self._exchange.call_soon(lambda: self._halt(system.GRACE))

    def _pass_on(self, news: News) -> None:
        launch, is_report = self._launch, isinstance(news, Finished | Faulted)
        if is_report:
            self._launch = self._awaited = None
        if launch is None or self._is_killed:
            return
        letter = Letter(launch.key, news, sizes_in(news, launch))
        if self._is_halted and is_report:  # what was stopped is neither done nor failed
            letter = Letter(launch.key, Lost(launch.key))
        elif isinstance(news, Reached) or getattr(news, "pledge", None) == IN_WORKER:
            heartbeat = self._post.heartbeat() or ("", 0)
            letter, self._awaited = replace(letter, reader=heartbeat[0]), (heartbeat, time.monotonic())
        if is_report:
            lasting = letter if letter.reader is None else Letter(launch.key, Lost(launch.key))
            Desk.of(launch.folder, launch.key).leave_report(lasting)
        self._post.send(letter)

    def _is_forsaken(self, last: tuple[str, int], seen_at: float) -> bool:
        heartbeat = self._post.heartbeat() or last
        if heartbeat != last:
            self._awaited = heartbeat, time.monotonic()
            return heartbeat[0] != last[0]
        return time.monotonic() - seen_at > self._ticket.patience


def _search_path(ticket: Ticket) -> list[str]:
    """A step finds the modules that the engine would, but first those on a PYTHONPATH that `setup` has set."""
    python_path = os.environ.get("PYTHONPATH", "")
    from_setup = [] if python_path == ticket.python_path else python_path.split(os.pathsep)
    first = [str(Path(folder).absolute()) for folder in from_setup if folder]
    return list(dict.fromkeys([*first, *ticket.search_path, *sys.path]))


def main() -> None:
    desk, deadline = Desk(Path(sys.argv[1])), time.monotonic() + LATENCY
    while (ticket := desk.ticket()) is None:
        if time.monotonic() > deadline:
            sys.exit(f"this node cannot read {desk.path}; the run's folder must be on a shared file system")
        time.sleep(_LOOK)
    with suppress(OSError):
        os.chdir(ticket.cwd)
    sys.path[:] = _search_path(ticket)
    Job(desk, ticket).run()


if __name__ == "__main__":
    main()
