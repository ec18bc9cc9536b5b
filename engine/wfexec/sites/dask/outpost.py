"""One engine's presence on one Dask worker: a pool of processes, which lasts while that engine is heard from."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from wfexec.kernel.messages import Fault, Faulted, Finished, Launch, Started
from wfexec.sites.dask.luggage import may_need_files
from wfexec.sites.dask.mirror import Mirror
from wfexec.sites.dask.notes import Brief, Note, Word
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.processes import Processes
from wfexec.sites.site import Host
from wfexec.sites.sizes import LATENCY, await_files, sizes_in
from wfsl.model.sites import PROCESSES, SiteSpec

_LOOK = 0.5  # seconds
_GRACE = 2  # seconds for what is running when the engine goes

_Mail = News | Word | list[str] | None  # or what has been staged, or that it is halted


class Outpost:
    """Any thread may call it. Only its own touches the pool."""

    def __init__(self, brief: Brief, root: str) -> None:
        self.brief, self.mirror = brief, None if _shares_disk(brief) else Mirror(root)
        self.heard_at = time.monotonic()
        self.is_closed = False
        self._lock = threading.Lock()
        self._exchange = Exchange()
        self._pool = Processes(Host(SiteSpec(PROCESSES, PROCESSES), self._exchange))
        self._inboxes: dict[int, SimpleQueue[_Mail]] = {}  # of the attempts in hand
        self._halted: set[int] = set()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def attempt(self, launch: Launch, tell: Callable[[Note], None], moment: float) -> Note:
        """Waits for its end. `tell` hears what comes before that, and that it is running if it outlasts `moment`."""
        began, key = time.monotonic(), launch.key
        with self._lock:
            if self.is_closed or key in self._halted:
                return Note(key, Word.NEWS, self._stopped(launch))
            self._inboxes[key] = SimpleQueue()
        try:
            return replace(self._carry_out(launch, tell, moment), seconds=time.monotonic() - began)
        except OSError as error:
            self.halt([key], 0)
            return Note(key, Word.NEWS, Faulted(key, Fault("rejected", f"its Dask worker could not run it: {error}")))
        finally:
            del self._inboxes[key]

    def take_files(self, key: int, staged: list[str]) -> None:
        if inbox := self._inboxes.get(key):
            inbox.put(staged)

    def proceed(self, key: int) -> None:
        self._exchange.call_soon(partial(self._pool.proceed, key))

    def dismiss(self, actor: int) -> None:
        self._exchange.call_soon(partial(self._pool.dismiss, actor))

    def halt(self, keys: list[int], grace: float) -> list[int]:
        """Gives those that it has in hand. The others will never start here."""
        with self._lock:
            self._halted.update(keys)
            for key in keys:
                self._exchange.call_soon(partial(self._halt, key, grace))
            return [key for key in keys if key in self._inboxes]

    def close(self) -> None:
        """Waits until nothing of it is left."""
        self._exchange.call_soon(self._shut)
        self._thread.join()

    def _carry_out(self, launch: Launch, tell: Callable[[Note], None], moment: float) -> Note:
        key, inbox, mirror = launch.key, self._inboxes[launch.key], self.mirror
        staged: list[str] = []
        if mirror and not launch.settles and (launch.here not in mirror.shipped or may_need_files(launch)):
            tell(Note(key, Word.WANTS_FILES if launch.here in mirror.shipped else Word.WANTS_CODE))
            if not isinstance(answer := inbox.get(), list):
                return Note(key, Word.NEWS, self._stopped(launch))
            staged = answer
            mirror.shipped.add(launch.here)
        elif not mirror:
            await_files(launch, LATENCY)
        local = replace(mirror.inward(launch, staged) if mirror else launch, is_remote=True)
        self._exchange.call_soon(partial(self._submit, local))
        return self._follow(local, staged, tell, moment)

    def _follow(self, local: Launch, staged: list[str], tell: Callable[[Note], None], moment: float) -> Note:
        key, inbox = local.key, self._inboxes[local.key]
        while True:
            try:
                news = inbox.get(timeout=max(0, moment - time.monotonic()) if moment else None)
            except Empty:
                tell(Note(key, Word.RUNNING))
                moment = 0
                continue
            if isinstance(news, Word):
                return Note(key, news)
            if news is None or isinstance(news, list):
                continue
            note = self._note_of(news, local, staged)
            if isinstance(news, Finished | Faulted):
                return note
            tell(note)

    def _note_of(self, news: News, local: Launch, staged: list[str]) -> Note:
        if self.is_closed and not isinstance(news, Started):
            news = self._stopped(local)
        if self.mirror is None:
            return Note(local.key, Word.NEWS, news, sizes=sizes_in(news, local))
        news, files = self.mirror.outward(news, local, staged)
        return Note(local.key, Word.NEWS, news, files=files)

    def _stopped(self, launch: Launch) -> Faulted:
        cause = "its Dask worker had lost touch with the engine" if self.is_closed else "it was stopped before it began"
        return Faulted(launch.key, Fault("lost", cause), launch.presumed_pledge, is_stranded=self.is_closed)

    # ---- On its own thread

    def _serve(self) -> None:
        with closing(self._exchange), closing(self._pool):
            while self._inboxes or not self.is_closed:
                for news in self._exchange.wait(_LOOK):
                    if inbox := self._inboxes.get(getattr(news, "key", 0)):
                        inbox.put(news)
                if not self.is_closed and time.monotonic() - self.heard_at > self.brief.patience:
                    self._shut()
        if self.mirror:
            self.mirror.remove()

    def _shut(self) -> None:
        with self._lock:
            self.is_closed = True
        self.halt(list(self._inboxes), _GRACE)

    def _submit(self, launch: Launch) -> None:
        if launch.key in self._halted:
            self._exchange.post(self._stopped(launch))
        elif launch.calls and not (launch.settles or launch.history or self._pool.has_object(launch)):
            self._inboxes[launch.key].put(Word.RETURNED)
        else:
            self._pool.submit(launch)

    def _halt(self, key: int, grace: float) -> None:
        self._pool.halt(key, grace)
        self._pool.abandon_pledge(key)
        if inbox := self._inboxes.get(key):
            inbox.put(None)


def _shares_disk(brief: Brief) -> bool:
    if brief.is_shared is None:
        with suppress(OSError):
            return Path(brief.token).read_text() == brief.session
    return bool(brief.is_shared)
