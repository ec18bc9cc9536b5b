"""Runs one engine's attempts on one Dask worker, in a pool of processes that lasts while its heartbeat does."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Started
from wfexec.sites.dask.mirror import FileMirror
from wfexec.sites.dask.protocol import Message, MessageKind, SessionConfig
from wfexec.sites.dask.staged_inputs import may_need_files
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.processes import Processes
from wfexec.sites.shared_files import LATENCY, await_files, sizes_in
from wfexec.sites.site import Host
from wfsl.model.sites import PROCESSES, SiteSpec

_POLL = 0.5  # seconds
_GRACE = 2  # seconds for what is running when the engine goes

# An attempt's queue receives its news, `RETURNED`, the list of its staged paths, or None when it is halted.
_QueueItem = News | MessageKind | list[str] | None


class WorkerAgent:
    """Runs attempts for one session. Any thread may call it, but only its own thread touches the pool."""

    def __init__(self, config: SessionConfig, root: str) -> None:
        self.config = config
        self.mirror = None if _shares_disk(config) else FileMirror(root)
        self.heard_at = time.monotonic()
        self.is_closed = False
        self._lock = threading.Lock()
        self._exchange = Exchange()
        self._pool = Processes(Host(SiteSpec(PROCESSES, PROCESSES), self._exchange))
        self._queues: dict[int, SimpleQueue[_QueueItem]] = {}  # by the key of each running attempt
        self._halted: set[int] = set()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def attempt(self, launch: Launch, send: Callable[[Message], None], slow_at: float) -> Message:
        """Runs an attempt, and returns its last message.

        `send` is given the messages before that, and a `RUNNING` if the attempt is still going at the time `slow_at`.
        """
        began = time.monotonic()
        key = launch.key
        with self._lock:
            if self.is_closed or key in self._halted:
                return Message(key, MessageKind.NEWS, self._stopped_report(launch))
            self._queues[key] = SimpleQueue()
        try:
            return replace(self._run_attempt(launch, send, slow_at), seconds=time.monotonic() - began)
        except OSError as error:
            self.halt([key], 0)
            return Message(
                key, MessageKind.NEWS, Faulted(key, Fault("rejected", f"its Dask worker could not run it: {error}"))
            )
        finally:
            del self._queues[key]

    def take_files(self, key: int, staged: list[str]) -> None:
        if queue := self._queues.get(key):
            queue.put(staged)

    def proceed(self, key: int) -> None:
        self._exchange.call_soon(partial(self._pool.proceed, key))

    def dismiss(self, actor: int) -> None:
        self._exchange.call_soon(partial(self._pool.dismiss, actor))

    def halt(self, keys: list[int], grace: float) -> list[int]:
        """Stops attempts, and returns the keys of those that were running here. The others will never start here."""
        with self._lock:
            self._halted.update(keys)
            for key in keys:
                self._exchange.call_soon(partial(self._halt, key, grace))
            return [key for key in keys if key in self._queues]

    def close(self) -> None:
        """Stops every attempt, and waits until all the agent's processes are gone."""
        self._exchange.call_soon(self._begin_closing)
        self._thread.join()

    def _run_attempt(self, launch: Launch, send: Callable[[Message], None], slow_at: float) -> Message:
        key = launch.key
        queue = self._queues[launch.key]
        mirror = self.mirror
        staged: list[str] = []
        if mirror and not launch.settles and (launch.here not in mirror.shipped or may_need_files(launch)):
            send(Message(key, MessageKind.WANTS_FILES if launch.here in mirror.shipped else MessageKind.WANTS_CODE))
            answer = queue.get()
            if not isinstance(answer, list):
                return Message(key, MessageKind.NEWS, self._stopped_report(launch))
            staged = answer
            mirror.shipped.add(launch.here)
        elif not mirror:
            await_files(launch, LATENCY)
        local = replace(mirror.to_worker_paths(launch, staged) if mirror else launch, is_remote=True)
        self._exchange.call_soon(partial(self._submit, local))
        return self._follow(local, staged, send, slow_at)

    def _follow(self, local: Launch, staged: list[str], send: Callable[[Message], None], slow_at: float) -> Message:
        queue = self._queues[local.key]
        while True:
            try:
                news = queue.get(timeout=max(0, slow_at - time.monotonic()) if slow_at else None)
            except Empty:
                send(Message(local.key, MessageKind.RUNNING))
                slow_at = 0
                continue
            if isinstance(news, MessageKind):
                return Message(local.key, news)
            if news is None or isinstance(news, list):
                continue
            message = self._message_for(news, local, staged)
            if isinstance(news, Finished | Faulted):
                return message
            send(message)

    def _message_for(self, news: News, local: Launch, staged: list[str]) -> Message:
        if self.is_closed and not isinstance(news, Started):
            news = self._stopped_report(local)
        if self.mirror is None:
            return Message(local.key, MessageKind.NEWS, news, sizes=sizes_in(news, local))
        news, files = self.mirror.to_engine_paths(news, local, staged)
        return Message(local.key, MessageKind.NEWS, news, files=files)

    def _stopped_report(self, launch: Launch) -> Faulted:
        cause = "its Dask worker had lost touch with the engine" if self.is_closed else "it was stopped before it began"
        return Faulted(launch.key, Fault("lost", cause), launch.presumed_transaction, is_stranded=self.is_closed)

    # ---- On its own thread

    def _serve(self) -> None:
        with closing(self._exchange), closing(self._pool):
            while self._queues or not self.is_closed:
                for news in self._exchange.wait(_POLL):
                    if queue := self._queues.get(getattr(news, "key", 0)):
                        queue.put(news)
                if not self.is_closed and time.monotonic() - self.heard_at > self.config.patience:
                    self._begin_closing()
        if self.mirror:
            self.mirror.remove()

    def _begin_closing(self) -> None:
        with self._lock:
            self.is_closed = True
        self.halt(list(self._queues), _GRACE)

    def _submit(self, launch: Launch) -> None:
        if launch.key in self._halted:
            self._exchange.post(self._stopped_report(launch))
        elif launch.calls and not (launch.settles or launch.history or self._pool.has_object(launch)):
            self._queues[launch.key].put(MessageKind.RETURNED)
        else:
            self._pool.submit(launch)

    def _halt(self, key: int, grace: float) -> None:
        self._pool.halt(key, grace)
        self._pool.abort_transaction(key)
        if queue := self._queues.get(key):
            queue.put(None)


def _shares_disk(config: SessionConfig) -> bool:
    if config.is_shared is None:
        with suppress(OSError):
            return Path(config.token).read_text() == config.session
    return bool(config.is_shared)
