"""Passes the kernel's effects on to the sites, and collects the sites' news for the kernel."""

import logging
import math
import shutil
import time
from collections.abc import Callable
from functools import partial

from wfexec import system
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    IN_WORKER,
    Effect,
    Faulted,
    FindPlan,
    Finished,
    Health,
    Input,
    Lost,
    MetricRead,
    Proceed,
    ReadMetric,
    ReleaseActor,
    Started,
    StopAttempt,
)
from wfexec.runtime.plan_worker import PlanWorker
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.job_end_times import PastNews
from wfexec.sites.registry import site_class_for
from wfexec.sites.site import Host, Site
from wfsl.model.program import Program

_log = logging.getLogger(__name__)

# Functions that began together and end within this many seconds share one commit, which takes about as long.
_BATCH_WINDOW = 0.001
_SPIN_SECONDS = 0.0003  # seconds in which a function that does next to nothing answers


class Dispatcher:
    """Routes attempts to their sites, and opens each site when it is first needed."""

    def __init__(self, program: Program, home: str, folder: str, history_for: Callable[[Launch], str]) -> None:
        """`history_for` writes the file from which a stateful task's object is rebuilt."""
        self._specs = dict(program.sites)
        self._folder = folder
        self._history_for = history_for
        self._exchange = exchange = Exchange()
        self._plan_worker = PlanWorker(program, home, lambda plans: exchange.call_soon(partial(exchange.post, plans)))
        self._hosts: dict[Site, Host] = {}
        self._sites_by_name: dict[str, Site] = {}
        self._running: dict[int, tuple[Launch, Site]] = {}
        # By the attempt whose pending transaction is in one of its workers.
        self._transaction_sites: dict[int, Site] = {}
        self._just_started: set[int] = set()  # the Python attempts of the latest effects, which may answer at once

    @property
    def running(self) -> list[int]:
        return list(self._running)

    def adopt(self, launches: list[Launch]) -> list[PastNews]:
        """Adopts a dead engine's attempts, and returns what is known of them at once. Undated news counts as oldest."""
        found: list[PastNews] = []
        for name in dict.fromkeys(launch.site for launch in launches):
            of_site = [launch for launch in launches if launch.site == name]
            try:
                site = self._site(name)
            except FaultError:
                found += (PastNews(Lost(launch.key), -math.inf) for launch in of_site)
            else:
                self._running |= {launch.key: (launch, site) for launch in of_site}
                found += (
                    one if isinstance(one, PastNews) else PastNews(one, -math.inf) for one in site.attach(of_site)
                )
        for past in found:
            self._track(past.news)
        return found

    def revise(self, program: Program) -> None:
        """Applies a changed policy. A site that has changed finishes its attempts, and new ones go to a new site."""
        self._specs |= program.sites
        self._plan_worker.revise(program)
        for name, site in list(self._sites_by_name.items()):
            if not (host := self._hosts[site]).site.reaches_the_same_as(self._specs[name]):
                host.is_retired = True
                del self._sites_by_name[name]

    def dispatch(self, effects: list[Effect]) -> None:
        self._just_started.clear()
        halted = {effect.key for effect in effects if type(effect) is StopAttempt}
        for effect in effects:
            match effect:
                case Launch() if effect.key in halted:
                    self._exchange.post(Faulted(effect.key, Fault("lost", "it was stopped before it began")))
                case Launch():
                    self._launch(effect)
                case Proceed() if effect.key in self._running:
                    self._just_started.add(effect.key)
                    self._running[effect.key][1].proceed(effect.key)
                case StopAttempt() if effect.key in self._running:
                    self._running[effect.key][1].halt(effect.key, system.GRACE_SECONDS)
                case ReadMetric():
                    self._exchange.post(MetricRead(effect.key, _read_metric(effect)))
                case FindPlan():
                    self._plan_worker.ask(effect)
                case ReleaseActor():
                    for site in self._hosts:
                        site.dismiss(effect.actor)

    def wait(self, timeout: float) -> list[Input]:
        """Waits up to `timeout` seconds for news from the sites. It may return early with none."""
        if len(self._just_started) == 1:
            system.spin_until(self._exchange.is_ready, min(timeout, _SPIN_SECONDS))
        news = list(map(self._track, self._exchange.wait(timeout)))
        deadline = time.monotonic() + _BATCH_WINDOW
        while news and self._just_started and time.monotonic() < deadline:
            news += map(self._track, self._exchange.wait(_BATCH_WINDOW))
        return news

    def halt_all(self, grace: float) -> None:
        """Stops every attempt. Unless `grace` is 0, commits and aborts are left to finish."""
        for key, (launch, site) in list(self._running.items()):
            if not (grace and launch.settles):
                site.halt(key, grace)

    def call_soon(self, call: Callable[[], object]) -> None:
        self._exchange.call_soon(call)

    def close(self) -> None:
        self._plan_worker.close()
        for site in reversed(self._hosts):
            site.close()
        self._exchange.close()

    def _launch(self, launch: Launch) -> None:
        try:
            site = self._transaction_sites.pop(launch.settles, None) or self._site(launch.site)
        except FaultError as error:
            self._exchange.post(Faulted(launch.key, error.fault))
            return
        if launch.actor:
            for other in self._hosts:
                if other is not site:  # its copy of the stateful object is out of date from now on
                    other.dismiss(launch.actor)
        self._running[launch.key] = launch, site
        if launch.kind == "python":
            self._just_started.add(launch.key)
        try:
            site.submit(launch)
        except Exception as error:  # another package's code may raise anything, and the run would wait for ever
            _log.debug("The site %s did not accept %s.", launch.site, launch.task, exc_info=True)
            cause = f"the site `{launch.site}` did not accept it: {type(error).__name__}: {error}"
            self._exchange.post(Faulted(launch.key, Fault("rejected", cause)))

    def _track(self, news: News) -> Input:
        """Updates the tables of running attempts with a piece of news, and returns that news."""
        if type(news) is Finished or type(news) is Faulted:
            if (ended := self._running.pop(news.key, None)) and news.transaction_name == IN_WORKER:
                self._transaction_sites[ended[0].settles or news.key] = ended[1]
        elif type(news) is Lost:
            self._running.pop(news.key, None)
        if not isinstance(news, Started | Health):
            self._just_started.discard(news.key)
        return news

    def _site(self, name: str) -> Site:
        if name not in self._sites_by_name:
            try:
                host = Host(self._specs[name], self._exchange, self._folder, self._history_for)
                site = site_class_for(host.site.kind)(host)
            except Exception as error:  # another package's code may raise anything
                _log.debug("The site %s could not be opened.", name, exc_info=True)
                cause = f"{type(error).__name__}: {error}" if name in self._specs else "it is no longer declared"
                raise FaultError(Fault("rejected", f"the site `{name}` cannot be opened: {cause}")) from None
            _log.info("The site %s is open.", name)
            self._sites_by_name[name] = site
            self._hosts[site] = host
        return self._sites_by_name[name]


def _read_metric(request: ReadMetric) -> int | None:
    if request.metric == "memory_free":
        import psutil

        return int(psutil.virtual_memory().available)
    try:
        return shutil.disk_usage(request.path).free
    except OSError:
        return None
