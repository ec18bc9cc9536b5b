"""Carries the kernel's effects to the sites, and their news back."""

import shutil
import time
from collections.abc import Callable
from functools import partial

from wfexec import system
from wfexec.kernel.messages import (
    IN_WORKER,
    Effect,
    Fault,
    Faulted,
    FaultError,
    FindPlan,
    Finished,
    Health,
    Input,
    Launch,
    Lost,
    MetricRead,
    Proceed,
    ReadMetric,
    ReleaseActor,
    Started,
    StopAttempt,
)
from wfexec.runtime.devising import Drafter
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.registry import opener_of
from wfexec.sites.site import Host, Site
from wfsl.model.program import Program

# Functions that began together and end within this many seconds share a commit, which costs about as much.
_GATHERING = 0.001
_QUICK = 0.0003  # seconds in which a function that does next to nothing answers


class Dispatcher:
    """It opens a site when that is first needed."""

    def __init__(self, program: Program, home: str, folder: str, history_for: Callable[[Launch], str]) -> None:
        """`history_for` writes the file from which a stateful task's object is rebuilt."""
        self._specs, self._folder, self._history_for = dict(program.sites), folder, history_for
        self._exchange = exchange = Exchange()
        self._drafter = Drafter(program, home, lambda plans: exchange.call_soon(partial(exchange.post, plans)))
        self._opened: dict[Site, Host] = {}
        self._by_name: dict[str, Site] = {}
        self._running: dict[int, tuple[Launch, Site]] = {}
        self._holders: dict[int, Site] = {}  # by the attempt whose pledge is in one of its workers
        self._newest: set[int] = set()

    @property
    def running(self) -> list[int]:
        return list(self._running)

    def take_over(self, launches: list[Launch]) -> list[Input]:
        """What is known at once of a dead engine's attempts."""
        found: list[Input] = []
        for name in dict.fromkeys(launch.site for launch in launches):
            own = [launch for launch in launches if launch.site == name]
            try:
                site = self._site(name)
            except FaultError:
                found += (Lost(launch.key) for launch in own)
            else:
                self._running |= {launch.key: (launch, site) for launch in own}
                found += map(self._noted, site.attach(own))
        return found

    def revise(self, program: Program) -> None:
        """A site that has changed finishes what it has, and new work goes to a new one."""
        self._specs |= program.sites
        self._drafter.revise(program)
        for name, site in list(self._by_name.items()):
            if not (host := self._opened[site]).site.reaches_the_same_as(self._specs[name]):
                host.is_retired = True
                del self._by_name[name]

    def act(self, effects: list[Effect]) -> None:
        self._newest.clear()
        halted = {effect.key for effect in effects if type(effect) is StopAttempt}
        for effect in effects:
            match effect:
                case Launch() if effect.key in halted:
                    self._exchange.post(Faulted(effect.key, Fault("lost", "it was stopped before it began")))
                case Launch():
                    self._launch(effect)
                case Proceed() if effect.key in self._running:
                    self._newest.add(effect.key)
                    self._running[effect.key][1].proceed(effect.key)
                case StopAttempt() if effect.key in self._running:
                    self._running[effect.key][1].halt(effect.key, system.GRACE)
                case ReadMetric():
                    self._exchange.post(MetricRead(effect.key, _measure(effect)))
                case FindPlan():
                    self._drafter.ask(effect)
                case ReleaseActor():
                    for site in self._opened:
                        site.dismiss(effect.actor)

    def wait(self, timeout: float) -> list[Input]:
        """May come back early with nothing."""
        if len(self._newest) == 1:
            system.stay_awake_for(self._exchange.is_ready, min(timeout, _QUICK))
        news = list(map(self._noted, self._exchange.wait(timeout)))
        deadline = time.monotonic() + _GATHERING
        while news and self._newest and time.monotonic() < deadline:
            news += map(self._noted, self._exchange.wait(_GATHERING))
        return news

    def halt_all(self, grace: float) -> None:
        """With any grace at all, a commit or an abort is left to finish."""
        for key, (launch, site) in list(self._running.items()):
            if not (grace and launch.settles):
                site.halt(key, grace)

    def call_soon(self, call: Callable[[], object]) -> None:
        self._exchange.call_soon(call)

    def close(self) -> None:
        self._drafter.close()
        for site in reversed(self._opened):
            site.close()
        self._exchange.close()

    def _launch(self, launch: Launch) -> None:
        try:
            site = self._holders.pop(launch.settles, None) or self._site(launch.site)
        except FaultError as error:
            self._exchange.post(Faulted(launch.key, error.fault))
            return
        for other in self._opened if launch.actor else ():
            if other is not site:  # what it holds is out of date from now on
                other.dismiss(launch.actor)
        self._running[launch.key] = launch, site
        if launch.kind == "python":
            self._newest.add(launch.key)
        site.submit(launch)

    def _noted(self, news: News) -> Input:
        if type(news) is Finished or type(news) is Faulted:
            if (ended := self._running.pop(news.key, None)) and news.pledge == IN_WORKER:
                self._holders[ended[0].settles or news.key] = ended[1]
        elif type(news) is Lost:
            self._running.pop(news.key, None)
        if not isinstance(news, Started | Health):
            self._newest.discard(news.key)
        return news

    def _site(self, name: str) -> Site:
        if name not in self._by_name:
            try:
                host = Host(self._specs[name], self._exchange, self._folder, self._history_for)
                site = opener_of(host.site.kind)(host)
            except Exception as error:  # another package's code may raise anything
                cause = f"{type(error).__name__}: {error}" if name in self._specs else "it is no longer declared"
                raise FaultError(Fault("rejected", f"the site `{name}` cannot be opened: {cause}")) from None
            self._by_name[name], self._opened[site] = site, host
        return self._by_name[name]


def _measure(question: ReadMetric) -> int | None:
    if question.gauge == "memory_free":
        import psutil

        return int(psutil.virtual_memory().available)
    try:
        return shutil.disk_usage(question.path).free
    except OSError:
        return None
