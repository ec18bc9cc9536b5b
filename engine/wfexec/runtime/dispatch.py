"""Carries the kernel's effects to the sites, and their news back."""

import shutil
import time
from collections.abc import Callable

from wfexec import system
from wfexec.kernel.messages import Effect, Faulted, Finished, Halt, Launch, Measure, Measured
from wfexec.sites.registry import Opener
from wfexec.sites.site import Exchange, News, Site

GRACE = 10  # seconds from TERM to KILL
# Functions that began together and end within this many seconds share a commit, which costs about as much.
_GATHERING = 0.001
_QUICK = 0.0003  # seconds in which a function that does next to nothing answers


class Dispatcher:
    def __init__(self, openers: dict[str, Opener]) -> None:
        self.openers = openers
        self._exchange = Exchange()
        self._sites: dict[str, Site] = {}
        self._running: dict[int, str] = {}  # each attempt's site
        self._newest: set[int] = set()

    @property
    def running(self) -> list[int]:
        return list(self._running)

    def act(self, effects: list[Effect]) -> None:
        self._newest.clear()
        for effect in effects:
            if isinstance(effect, Launch):
                name = self._running[effect.key] = effect.site
                if effect.kind == "python":
                    self._newest.add(effect.key)
                self._site(name).submit(effect)
            elif isinstance(effect, Measure):
                self._exchange.post(Measured(effect.key, _measure(effect)))
            elif effect.key in self._running:
                site = self._site(self._running[effect.key])
                site.halt(effect.key, GRACE) if isinstance(effect, Halt) else site.proceed(effect.key)

    def wait(self, timeout: float) -> list[News]:
        """May come back early with nothing."""
        if len(self._newest) == 1:
            system.stay_awake_for(self._exchange.is_ready, min(timeout, _QUICK))
        news = self._collect(timeout)
        deadline = time.monotonic() + _GATHERING
        while news and self._newest and time.monotonic() < deadline:
            news += self._collect(_GATHERING)
        return news

    def halt_all(self, grace: float) -> None:
        for key, name in list(self._running.items()):
            self._site(name).halt(key, grace)

    def call_soon(self, call: Callable[[], object]) -> None:
        self._exchange.call_soon(call)

    def close(self) -> None:
        for site in reversed(self._sites.values()):
            site.close()
        self._exchange.close()

    def _collect(self, timeout: float) -> list[News]:
        news = self._exchange.wait(timeout)
        for report in news:
            if type(report) is Finished or type(report) is Faulted:
                self._newest.discard(report.key)
                self._running.pop(report.key, None)
        return news

    def _site(self, name: str) -> Site:
        if name not in self._sites:
            self._sites[name] = self.openers[name](self._exchange)
        return self._sites[name]


def _measure(question: Measure) -> int | None:
    if question.gauge == "memory_free":
        import psutil

        return int(psutil.virtual_memory().available)
    try:
        return shutil.disk_usage(question.path).free
    except OSError:
        return None
