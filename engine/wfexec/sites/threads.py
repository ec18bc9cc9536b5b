"""Runs attempts in threads of the engine. A function that is halted can only be abandoned."""

import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TextIO

from wfexec.kernel.messages import Fault, Faulted, Launch, Started
from wfexec.operations.attempt import Report, with_log
from wfexec.operations.bench import Bench
from wfexec.operations.functions import forget_modules
from wfexec.operations.logs import Log
from wfexec.sites.adoption import Adoptions
from wfexec.sites.exchange import News
from wfexec.sites.site import Host
from wfexec.sites.stable import Stable

_current = threading.local()
_open_sites: set["Threads"] = set()


class Threads:
    def __init__(self, host: Host) -> None:
        self._host, self._exchange, self._adoptions = host, host.exchange, Adoptions(host.exchange)
        self._environment = dict(os.environ)
        self._search_path = list(sys.path)
        _open_sites.add(self)
        self._stable = Stable(self._new_thread)  # hooks and connections are used by the thread that made them
        self.attach, self.dismiss = self._adoptions.take_over, self._stable.dismiss
        self._running: dict[int, tuple[Launch, Log]] = {}
        self._has_abandoned = False
        self._streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = _Diverted(sys.stdout), _Diverted(sys.stderr)

    def submit(self, launch: Launch) -> None:
        if launch.calls and not self._stable.has_object(launch):
            launch = self._host.with_history(launch)
        log = Log(launch.folder, launch.secrets)
        thread, self._running[launch.key] = self._stable.take(launch), (launch, log)
        on_start = partial(self._tell, Started(launch.key)) if launch.is_timed else tuple
        thread.errands.put((launch, log, thread.bench.lay_out(launch, _write_error, on_start)))

    def proceed(self, key: int) -> None:
        if key in self._running:
            self._stable.busy[key].bench.proceed()

    def halt(self, key: int, grace: float) -> None:
        if key not in self._running:
            self._adoptions.halt(key, grace)
        elif not self._stable.busy[key].bench.halt(grace):
            launch, log = self._running.pop(key)
            self._stable.busy.pop(key).errands.put(None)
            self._has_abandoned = True
            self._exchange.post(with_log(_lost(launch, "its thread was abandoned"), log))

    def close(self) -> None:
        _open_sites.discard(self)
        if not _open_sites:
            sys.path[:] = self._search_path
            forget_modules()
        for thread in self._stable:
            thread.errands.put(None)
        # An abandoned thread may still print, and must not be heard.
        if not self._running and not self._has_abandoned:
            sys.stdout, sys.stderr = self._streams

    def _tell(self, news: News) -> None:
        self._exchange.call_soon(partial(self._exchange.post, news))

    def _new_thread(self) -> "_Thread":
        bench = Bench(self._environment, self._tell, is_alone=False)
        return _Thread(bench, lambda report: self._exchange.call_soon(partial(self._returned, report)))

    def _returned(self, report: Report) -> None:
        if report.key in self._running:
            launch, log = self._running.pop(report.key)
            self._stable.take_back(launch, report)
            self._exchange.post(with_log(report, log))


class _Thread:
    def __init__(self, bench: Bench, deliver: Callable[[Report], None]) -> None:
        self.bench, self._deliver = bench, deliver
        self.errands: SimpleQueue[tuple[Launch, Log, Callable[[], Report]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while errand := self.errands.get():
            launch, _current.log, carry_out = errand
            try:
                report = carry_out()
            except BaseException as error:  # what would end a worker process; the run would otherwise wait for ever
                self.bench.clear()
                report = _lost(launch, f"its thread broke down: {type(error).__name__}: {error}")
            self._deliver(report)
        self.bench.clear()


def _lost(launch: Launch, cause: str) -> Faulted:
    return Faulted(launch.key, Fault("lost", cause), launch.presumed_pledge)


def _write_error(chunk: bytes) -> None:
    _current.log.write_error(chunk)


class _Diverted:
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
        """The stream is the engine's."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
