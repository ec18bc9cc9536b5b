"""Carries the kernel's effects to the sites, and their news back."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace

from wfexec import system
from wfexec.kernel.messages import (
    Dismiss,
    Effect,
    Fault,
    Faulted,
    Finished,
    Halt,
    Input,
    Launch,
    Measure,
    Measured,
    Proceed,
    Started,
)
from wfexec.runtime.adoption import Adoptions
from wfexec.sites.registry import Opener
from wfexec.sites.site import Exchange, Site

GRACE = 10  # seconds from TERM to KILL
# Functions that began together and end within this many seconds share a commit, which costs about as much.
_GATHERING = 0.001
_QUICK = 0.0003  # seconds in which a function that does next to nothing answers
_ADOPTION_POLL = 0.05


class Dispatcher:
    def __init__(self, openers: dict[str, Opener], history_for: Callable[[Launch], str]) -> None:
        """`history_for` writes the file from which a stateful task's object is rebuilt."""
        self.openers, self.adoptions = openers, Adoptions(GRACE)
        self._exchange, self._history_for = Exchange(), history_for
        self._sites: dict[str, Site] = {}
        self._running: dict[int, Launch] = {}
        self._newest: set[int] = set()
        self._next_adoption_poll = 0.0

    @property
    def running(self) -> list[int]:
        return [*self._running, *self.adoptions.running]

    def act(self, effects: list[Effect]) -> None:
        self._newest.clear()
        halted = {effect.key for effect in effects if type(effect) is Halt}
        for effect in effects:
            match effect:
                case Launch() if effect.key in halted:
                    self._exchange.post(Faulted(effect.key, Fault("lost", "it was stopped before it began")))
                case Launch():
                    self._launch(effect)
                case Proceed() if effect.key in self._running:
                    self._newest.add(effect.key)
                    self._site(self._running[effect.key].site).proceed(effect.key)
                case Halt():
                    self._halt(effect.key, GRACE)
                case Measure():
                    self._exchange.post(Measured(effect.key, _measure(effect)))
                case Dismiss():
                    for site in self._sites.values():
                        site.objects.dismiss(effect.actor)

    def wait(self, timeout: float) -> list[Input]:
        """May come back early with nothing."""
        if len(self._newest) == 1:
            system.stay_awake_for(self._exchange.is_ready, min(timeout, _QUICK))
        news = self._collect(min(timeout, _ADOPTION_POLL) if self.adoptions.running else timeout)
        deadline = time.monotonic() + _GATHERING
        while news and self._newest and time.monotonic() < deadline:
            news += self._collect(_GATHERING)
        if self.adoptions.running and time.monotonic() >= self._next_adoption_poll:
            self._next_adoption_poll = time.monotonic() + _ADOPTION_POLL
            news += self.adoptions.poll()
        return news

    def halt_all(self, grace: float) -> None:
        """With any grace at all, a commit or an abort is left to finish."""
        for key in self.running:
            if not (grace and key in self._running and self._running[key].settles):
                self._halt(key, grace)

    def call_soon(self, call: Callable[[], object]) -> None:
        self._exchange.call_soon(call)

    def close(self) -> None:
        for site in reversed(self._sites.values()):
            site.close()
        self._exchange.close()

    def _launch(self, launch: Launch) -> None:
        site = self._site(launch.site)
        if launch.calls and not launch.settles and not site.objects.has_object(launch):
            launch = replace(launch, history=self._history_for(launch))
        self._running[launch.key] = launch
        if launch.kind == "python":
            self._newest.add(launch.key)
        site.submit(launch)

    def _halt(self, key: int, grace: float) -> None:
        if key in self._running:
            self._site(self._running[key].site).halt(key, grace)
        elif key in self.adoptions.running:
            self.adoptions.halt(key, grace)

    def _collect(self, timeout: float) -> list[Input]:
        news: list[Input] = []
        for report in self._exchange.wait(timeout):
            news.append(report)
            if type(report) is Finished or type(report) is Faulted:
                self._running.pop(report.key, None)
            if type(report) is not Started:
                self._newest.discard(report.key)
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
