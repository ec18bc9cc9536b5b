"""The default site, a pool of local worker processes. A task that harms its worker harms nothing else."""

import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from wfexec import system
from wfexec.kernel import wire
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Started
from wfexec.operations.attempt_report import Report, with_log
from wfexec.operations.job_lock import PROGRAMS
from wfexec.operations.logs import AttemptLog
from wfexec.operations.memory import MemoryGuard, is_run_by_worker, memory_of_trees
from wfexec.sites.adoption import OrphanedJobs
from wfexec.sites.exchange import Exchange
from wfexec.sites.site import Host
from wfexec.sites.spawning import spawn
from wfexec.sites.worker_pool import WorkerPool
from wfsl import tagged_json

_EXIT_TIMEOUT = 2  # seconds for an idle worker to exit by itself
_FIRST_MEASUREMENT = 0.2  # seconds after an attempt's start; earlier, it would mostly be starting up
_SHORTEST_MEASURED = 0.5  # seconds; of a shorter attempt, too few measurements are taken to find its peak
_SHORTEST_PAUSE = 0.05  # seconds between two measurements of memory
_LONGEST_PAUSE = 0.5
_SHARE_OF_MEASURING = 0.02  # the most of the engine's time that they take
_PIPE_CHUNKS = 16  # more than a pipe holds, so that a thread which prints for ever cannot keep the engine reading


class Processes:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._exchange = host.exchange
        self._orphans = OrphanedJobs(host.exchange)
        self._pool = WorkerPool(lambda: _WorkerHandle(host.exchange, self._handle_report, self._handle_loss))
        self._cores = system.usable_cores()
        self._is_measuring = False
        self.attach = self._orphans.adopt
        self.dismiss = self._pool.dismiss
        self.has_object = self._pool.has_object

    def submit(self, launch: Launch) -> None:
        if launch.calls and not self.has_object(launch):
            launch = self._host.with_history(launch)
        try:
            worker = self._pool.acquire(launch)
        except OSError as error:
            self._exchange.post(Faulted(launch.key, Fault("rejected", f"cannot start a worker process: {error}")))
        else:
            worker.send_launch(launch, may_stay_awake=len(self._pool.busy) < self._cores)
            if not self._is_measuring:
                self._is_measuring = True
                self._exchange.call_later(_FIRST_MEASUREMENT, self._measure_memory)

    def proceed(self, key: int) -> None:
        if worker := self._pool.busy.get(key):
            worker.send_order("proceed")

    def halt(self, key: int, grace: float) -> None:
        if worker := self._pool.busy.get(key):
            worker.halt(grace)
        else:
            self._orphans.halt(key, grace)

    def abort_transaction(self, key: int) -> None:
        """Ends the worker that holds this attempt's pending transaction, which it aborts as it exits."""
        if worker := self._pool.holding.get(key):
            self._pool.remove_dead(worker)
            worker.disconnect()
            worker.await_exit()

    def close(self) -> None:
        workers = list(self._pool)
        for worker in workers:
            worker.disconnect()
        for worker in workers:
            worker.await_exit()

    def _measure_memory(self) -> None:
        """Notes the memory of the attempts that have been running for a while, and looks again while any is."""
        began = time.monotonic()
        busy = self._pool.busy.values()
        if workers := [worker for worker in busy if began - worker.began >= _FIRST_MEASUREMENT]:
            import_module("psutil")  # once, and before the time that measuring takes is counted
            began = time.monotonic()
            roots = {worker.pid: bool(worker.launch and is_run_by_worker(worker.launch)) for worker in workers}
            totals = memory_of_trees(roots)
            for worker in workers:
                worker.peak_memory = max(worker.peak_memory, totals[worker.pid])
        self._is_measuring = bool(busy)
        if busy:
            youngest = began - max(worker.began for worker in busy)
            pause = max(
                _SHORTEST_PAUSE, min(youngest / 4, _LONGEST_PAUSE), (time.monotonic() - began) / _SHARE_OF_MEASURING
            )
            self._exchange.call_later(pause, self._measure_memory)

    def _handle_report(self, launch: Launch, report: Report) -> None:
        self._pool.release(launch, report)
        self._exchange.post(report)

    def _handle_loss(self, worker: "_WorkerHandle") -> None:
        for key in self._pool.remove_dead(worker):
            self._exchange.post(Faulted(key, Fault("lost", "the worker process that held its work has died")))


class _WorkerHandle:
    """The engine's end of one worker process."""

    def __init__(
        self,
        exchange: Exchange,
        on_report: Callable[[Launch, Report], None],
        on_loss: Callable[["_WorkerHandle"], None],
    ) -> None:
        """`on_report` receives each attempt's report, and `on_loss` is called when the worker can take no more."""
        self._exchange = exchange
        self._on_report = on_report
        self._on_loss = on_loss
        self._process, self._channel, self._mark = spawn()
        assert self._process.stdin and self._process.stdout
        self._orders = self._process.stdin
        self._output = system.NonBlockingPipe(self._process.stdout)
        self._received = bytearray()
        self.launch: Launch | None = None
        self._log: AttemptLog | None = None
        self._memory_guard: MemoryGuard | None = None
        self.is_ending = False
        self.pid = self._process.pid
        self.began = 0.0
        self.peak_memory = 0
        exchange.watch(self._channel, self._receive)
        exchange.watch(self._output.file, self._copy_output)

    def send_launch(self, launch: Launch, may_stay_awake: bool) -> None:
        """Sends a launch. `may_stay_awake` lets the worker spin for the next, which needs a core to spare."""
        self.launch = launch
        self.began = time.monotonic()
        self.peak_memory = 0
        with suppress(OSError):  # its death is noticed on reading
            self._channel.sendall(tagged_json.dumps([wire.to_json(launch), may_stay_awake]).encode() + b"\n")

    def send_order(self, order: str, grace: float = 0) -> None:
        if self.launch and not self.is_ending:
            with suppress(OSError):
                self._orders.write(f"{order} {self.launch.key} {grace}\n".encode())

    def halt(self, grace: float) -> None:
        if self.launch and self.launch.kind in PROGRAMS and not self.is_ending:
            self.send_order("halt", grace)
        else:
            self._end(grace)

    def disconnect(self) -> None:
        self._exchange.forget(self._channel)
        self._channel.close()

    def await_exit(self) -> None:
        """Waits for a disconnected worker to exit, and kills it if it does not. A busy one is left running."""
        if self.launch and not self.is_ending:  # it goes on as it would after a crash, and the next engine adopts it
            self._close_pipes()
            threading.Thread(target=self._process.wait, daemon=True).start()
            return
        try:
            self._process.wait(_EXIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            system.end_process_tree(self._process.pid, self._mark, 0)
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
            lines = self._received.splitlines()
            self._received = bytearray()
            for line in lines:
                news = wire.from_json(tagged_json.loads(line))
                if type(news) is Started:
                    self._guard_memory()
                if type(news) in (Finished, Faulted):
                    self._report(news)
                else:
                    self._exchange.post(news)

    def _guard_memory(self) -> None:
        """Starts to enforce a Python attempt's `memory` limit.

        The engine does this, since a function may block every other thread of its worker. Programs enforce their own.
        """
        launch = self.launch
        if launch and launch.memory and launch.kind not in PROGRAMS:

            def kill() -> None:
                if self.launch is launch:
                    self._end(0)

            self._memory_guard = MemoryGuard(
                self._process.pid, launch.memory, partial(self._exchange.call_soon, kill), counts_growth=True
            )
            with suppress(OSError):
                self._channel.sendall(b"\n")

    def _copy_output(self) -> bool:
        chunk = None if self._output.file.closed else self._output.read()
        if chunk == b"":
            self._exchange.forget(self._output.file)
        elif chunk and self.launch:
            self._log = self._log or AttemptLog(self.launch.folder, self.launch.secrets)
            self._log.write_error(chunk)
        return bool(chunk)

    def _report(self, report: Report) -> None:
        for _ in range(_PIPE_CHUNKS):
            if not self._copy_output():
                break
        if launch := self.launch:
            if self._memory_guard and (memory_fault := self._memory_guard.stop()):
                report = Faulted(report.key, memory_fault, report.transaction_name, details=report.details)
            if time.monotonic() - self.began >= _SHORTEST_MEASURED:
                report.peak_memory = max(report.peak_memory, self.peak_memory)
            if type(report) is Faulted and report.peak_memory and not report.seconds:  # its worker was killed
                report.seconds = round(time.monotonic() - self.began, 3)
            log = self._log
            self.launch = None
            self._log = None
            self._memory_guard = None
            self._on_report(launch, with_log(report, log) if log else report)

    def _end(self, grace: float, has_died: bool = False) -> None:
        """Ends the worker with all that it started, and then reports its attempt as lost."""
        launch = self.launch
        self.is_ending = True
        self.disconnect()
        self._on_loss(self)

        def end() -> None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.2 if has_died else 0)  # so that its own exit code is the one reported
            system.end_process_tree(self._process.pid, self._mark, grace)
            if launch and launch.kind in PROGRAMS:
                system.end_process_tree(None, launch.folder, grace)
            self._process.wait()
            self._exchange.call_soon(self._report_exit)

        threading.Thread(target=end, daemon=True).start()

    def _report_exit(self) -> None:
        code = self._process.returncode
        fault = Fault("lost", f"its worker process {system.describe_exit(code)}", exit_code=code)
        if launch := self.launch:
            self._report(Faulted(launch.key, fault, launch.presumed_transaction))
            self._on_loss(self)
        self._close_pipes()

    def _close_pipes(self) -> None:
        self._exchange.forget(self._output.file)
        self._output.file.close()
        self._orders.close()
