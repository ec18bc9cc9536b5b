"""The site that runs attempts in threads of the engine. A function cannot be stopped there, only abandoned."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TextIO

from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Started
from wfexec.operations.attempt_report import Report, with_log
from wfexec.operations.executor import AttemptExecutor
from wfexec.operations.logs import AttemptLog
from wfexec.operations.tracked_attempt import forget_modules
from wfexec.sites.adoption import OrphanedJobs
from wfexec.sites.exchange import News
from wfexec.sites.site import Host
from wfexec.sites.worker_pool import WorkerPool

_log = logging.getLogger(__name__)
_current = threading.local()
_open_sites: set["Threads"] = set()


class Threads:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._exchange = host.exchange
        self._orphans = OrphanedJobs(host.exchange)
        self._environment = dict(os.environ)
        self._search_path = list(sys.path)
        _open_sites.add(self)
        self._pool = WorkerPool(self._new_thread)  # hooks and connections are used by the thread that made them
        self.attach = self._orphans.adopt
        self.dismiss = self._pool.dismiss
        self._running: dict[int, tuple[Launch, AttemptLog]] = {}
        self._has_abandoned = False
        self._streams = sys.stdout, sys.stderr
        sys.stdout = _RedirectedOutput(sys.stdout)
        sys.stderr = _RedirectedOutput(sys.stderr)

    def submit(self, launch: Launch) -> None:
        if launch.calls and not self._pool.has_object(launch):
            launch = self._host.with_history(launch)
        log = AttemptLog(launch.folder, launch.secrets)
        thread = self._pool.acquire(launch)
        self._running[launch.key] = (launch, log)
        on_start = partial(self._post_from_thread, Started(launch.key)) if launch.is_timed else tuple
        thread.queue.put((launch, log, thread.executor.prepare(launch, _write_error, on_start)))

    def proceed(self, key: int) -> None:
        if key in self._running:
            self._pool.busy[key].executor.proceed()

    def halt(self, key: int, grace: float) -> None:
        if key not in self._running:
            self._orphans.halt(key, grace)
        elif not self._pool.busy[key].executor.halt(grace):
            launch, log = self._running.pop(key)
            self._pool.busy.pop(key).queue.put(None)
            self._has_abandoned = True
            self._exchange.post(with_log(_lost(launch, "its thread was abandoned"), log))

    def close(self) -> None:
        _open_sites.discard(self)
        if not _open_sites:
            sys.path[:] = self._search_path
            forget_modules()
        for thread in self._pool:
            thread.queue.put(None)
        # An abandoned thread may still print, which must not reach the engine's own output.
        if not self._running and not self._has_abandoned:
            sys.stdout, sys.stderr = self._streams

    def _post_from_thread(self, news: News) -> None:
        self._exchange.call_soon(partial(self._exchange.post, news))

    def _new_thread(self) -> "_AttemptThread":
        executor = AttemptExecutor(self._environment, self._post_from_thread, is_alone=False)
        return _AttemptThread(executor, lambda report: self._exchange.call_soon(partial(self._handle_report, report)))

    def _handle_report(self, report: Report) -> None:
        if report.key in self._running:
            launch, log = self._running.pop(report.key)
            self._pool.release(launch, report)
            self._exchange.post(with_log(report, log))


class _AttemptThread:
    def __init__(self, executor: AttemptExecutor, on_report: Callable[[Report], None]) -> None:
        self.executor = executor
        self._on_report = on_report
        self.queue: SimpleQueue[tuple[Launch, AttemptLog, Callable[[], Report]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while item := self.queue.get():
            launch, _current.log, run_attempt = item
            try:
                report = run_attempt()
            except BaseException as error:  # it would have ended a worker process, and the run must not wait for ever
                _log.debug("The thread of %s broke down.", launch.task, exc_info=True)
                self.executor.abort_transaction()
                report = _lost(launch, f"its thread broke down: {type(error).__name__}: {error}")
            self._on_report(report)
        self.executor.abort_transaction()


def _lost(launch: Launch, cause: str) -> Faulted:
    return Faulted(launch.key, Fault("lost", cause), launch.presumed_transaction)


def _write_error(chunk: bytes) -> None:
    _current.log.write_error(chunk)


class _RedirectedOutput:
    """Sends what an attempt's thread prints to that attempt's log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if not hasattr(_current, "log"):
            return self._stream.write(text)
        if text:
            _write_error(text.encode(errors="backslashreplace"))
        return len(text)

    def close(self) -> None:
        """Does nothing, since the stream belongs to the engine."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
