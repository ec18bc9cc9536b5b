"""A pool of local worker processes. Whatever a step does to its worker, the engine and the other steps go on."""

import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from wfexec import system
from wfexec.kernel import wire
from wfexec.kernel.messages import Fault, Faulted, Finished, Launch, Started
from wfexec.operations.attempt import Report, with_log
from wfexec.operations.claims import PROGRAMS
from wfexec.operations.logs import Log
from wfexec.operations.memory import MemoryGuard
from wfexec.sites.adoption import Adoptions
from wfexec.sites.exchange import Exchange
from wfexec.sites.site import Host
from wfexec.sites.spawning import spawn
from wfexec.sites.stable import Stable
from wfsl import tagged_json

_FAREWELL = 2  # seconds for an idle worker to exit by itself
_PIPE_CHUNKS = 16  # more than a pipe holds, so that a thread which prints for ever cannot keep the engine reading


class Processes:
    def __init__(self, host: Host) -> None:
        self._host, self._exchange, self._adoptions = host, host.exchange, Adoptions(host.exchange)
        self._stable = Stable(lambda: _Worker(host.exchange, self._take_report, self._take_loss))
        self._cores = system.usable_cores()
        self.attach, self.dismiss, self.has_object = (
            self._adoptions.take_over,
            self._stable.dismiss,
            self._stable.has_object,
        )

    def submit(self, launch: Launch) -> None:
        if launch.calls and not self.has_object(launch):
            launch = self._host.with_history(launch)
        try:
            worker = self._stable.take(launch)
        except OSError as error:
            self._exchange.post(Faulted(launch.key, Fault("rejected", f"cannot start a worker process: {error}")))
        else:
            worker.take(launch, may_stay_awake=len(self._stable.busy) < self._cores)

    def proceed(self, key: int) -> None:
        if worker := self._stable.busy.get(key):
            worker.order("proceed")

    def halt(self, key: int, grace: float) -> None:
        if worker := self._stable.busy.get(key):
            worker.halt(grace)
        else:
            self._adoptions.halt(key, grace)

    def abandon_pledge(self, key: int) -> None:
        """Its worker aborts what it holds, and leaves."""
        if worker := self._stable.holding.get(key):
            self._stable.strike_off(worker)
            worker.dismiss()
            worker.see_off()

    def close(self) -> None:
        workers = list(self._stable)
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            worker.see_off()

    def _take_report(self, launch: Launch, report: Report) -> None:
        self._stable.take_back(launch, report)
        self._exchange.post(report)

    def _take_loss(self, worker: "_Worker") -> None:
        for key in self._stable.strike_off(worker):
            self._exchange.post(Faulted(key, Fault("lost", "the worker process that held its work has died")))


class _Worker:
    """The engine's end of one worker process."""

    def __init__(
        self, exchange: Exchange, deliver: Callable[[Launch, Report], None], mourn: Callable[["_Worker"], None]
    ) -> None:
        """`mourn` hears that it will take no more launches."""
        self._exchange, self._deliver, self._mourn = exchange, deliver, mourn
        self._process, self._channel, self._mark = spawn()
        assert self._process.stdin and self._process.stdout
        self._lifeline, self._output = self._process.stdin, system.Outflow(self._process.stdout)
        self._received = bytearray()
        self._launch: Launch | None = None
        self._log: Log | None = None
        self._guard: MemoryGuard | None = None
        self.is_ending = False
        exchange.watch(self._channel, self._receive)
        exchange.watch(self._output.file, self._copy_output)

    def take(self, launch: Launch, may_stay_awake: bool) -> None:
        """It may poll for its next launch only while that leaves a core to the engine."""
        self._launch = launch
        with suppress(OSError):  # its death is noticed on reading
            self._channel.sendall(tagged_json.dumps([wire.to_json(launch), may_stay_awake]).encode() + b"\n")

    def order(self, word: str, grace: float = 0) -> None:
        if self._launch and not self.is_ending:
            with suppress(OSError):
                self._lifeline.write(f"{word} {self._launch.key} {grace}\n".encode())

    def halt(self, grace: float) -> None:
        if self._launch and self._launch.kind in PROGRAMS and not self.is_ending:
            self.order("halt", grace)
        else:
            self._end(grace)

    def dismiss(self) -> None:
        self._exchange.forget(self._channel)
        self._channel.close()

    def see_off(self) -> None:
        if self._launch and not self.is_ending:  # it goes on as it would after a crash, and the next engine adopts it
            self._close_pipes()
            threading.Thread(target=self._process.wait, daemon=True).start()
            return
        try:
            self._process.wait(_FAREWELL)
        except subprocess.TimeoutExpired:
            system.end_tree(self._process.pid, self._mark, 0)
            self._process.wait()
        self._close_pipes()

    def _receive(self) -> None:
        if self.is_ending:
            return
        try:
            chunk = self._channel.recv(1 << 16)
        except OSError:
            chunk = b""
        if not chunk:
            self._end(0, has_died=True)
        self._received += chunk
        if chunk.endswith(b"\n"):
            lines, self._received = self._received.splitlines(), bytearray()
            for line in lines:
                news = wire.from_json(tagged_json.loads(line))
                if type(news) is Started:
                    self._guard_memory()
                self._report(news) if type(news) in (Finished, Faulted) else self._exchange.post(news)

    def _guard_memory(self) -> None:
        """From here, since a function may keep every other thread of its process waiting. Programs guard their own."""
        launch = self._launch
        if launch and launch.memory and launch.kind not in PROGRAMS:

            def kill() -> None:
                if self._launch is launch:
                    self._end(0)

            self._guard = MemoryGuard(
                self._process.pid, launch.memory, partial(self._exchange.call_soon, kill), counts_growth=True
            )
            with suppress(OSError):
                self._channel.sendall(b"\n")

    def _copy_output(self) -> bool:
        chunk = None if self._output.file.closed else self._output.read()
        if chunk == b"":
            self._exchange.forget(self._output.file)
        elif chunk and self._launch:
            self._log = self._log or Log(self._launch.folder, self._launch.secrets)
            self._log.write_error(chunk)
        return bool(chunk)

    def _report(self, report: Report) -> None:
        for _ in range(_PIPE_CHUNKS):
            if not self._copy_output():
                break
        if launch := self._launch:
            if self._guard and (outgrown := self._guard.stop()):
                report = Faulted(report.key, outgrown, report.pledge, details=report.details)
            log, self._launch, self._log, self._guard = self._log, None, None, None
            self._deliver(launch, with_log(report, log) if log else report)

    def _end(self, grace: float, has_died: bool = False) -> None:
        """Ends the worker with all that it started, and then reports its attempt as lost."""
        launch = self._launch
        self.is_ending = True
        self.dismiss()
        self._mourn(self)

        def end() -> None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.2 * has_died)  # so that its own exit code is the one reported
            system.end_tree(self._process.pid, self._mark, grace)
            if launch and launch.kind in PROGRAMS:
                system.end_tree(None, launch.folder, grace)
            self._process.wait()
            self._exchange.call_soon(self._ended)

        threading.Thread(target=end, daemon=True).start()

    def _ended(self) -> None:
        code = self._process.returncode
        fault = Fault("lost", f"its worker process {system.describe_exit(code)}", exit_code=code)
        if launch := self._launch:
            self._report(Faulted(launch.key, fault, launch.presumed_pledge))
            self._mourn(self)
        self._close_pipes()

    def _close_pipes(self) -> None:
        self._exchange.forget(self._output.file)
        self._output.file.close()
        self._lifeline.close()
