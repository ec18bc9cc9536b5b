"""The contract between the engine and a site."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Health
from wfexec.sites.exchange import Exchange, News
from wfexec.sites.job_end_times import PastNews
from wfsl.model.sites import SiteSpec


class Site(Protocol):
    """The methods that a kind of site implements. The engine calls them on its own thread, so none may block."""

    def submit(self, launch: Launch) -> None:
        """Starts an attempt. Exactly one `Finished` or `Faulted` must follow, on the host's `exchange`.

        A `Started` comes before that if the launch is timed and does start. A launch that commits or aborts a pending
        transaction must go to the worker that holds it.
        """

    def attach(self, launches: list[Launch]) -> list[News | PastNews]:
        """Adopts the attempts that a dead engine had launched, and returns what is known of them at once.

        Each must end, now or later, in its report or else in a `Lost`. None may be started again. News whose
        time is known should be a `PastNews`, since any other counts as older than every timer.
        """

    def proceed(self, key: int) -> None:
        """Lets an attempt go on after its `Reached`."""

    def halt(self, key: int, grace: float) -> None:
        """Ends an attempt, by force after `grace` seconds.

        Its report must come only when all its processes are gone.
        """

    def dismiss(self, actor: int) -> None:
        """Drops the object of a stateful task, if this site holds it."""

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Condition:
    """A site's health and load, as returned by its class's optional static method `probe(site: SiteSpec)`."""

    is_up: bool | None
    detail: str
    busy: int | None = None
    capacity: int | None = None


@dataclass(eq=False, slots=True)
class Host:
    """The engine's services to one site: its declaration, the event loop and the run's folder."""

    site: SiteSpec
    exchange: Exchange
    folder: str = ""  # the run's folder
    history_for: Callable[[Launch], str] = lambda launch: launch.history
    is_up: bool = True
    is_retired: bool = False  # a newer site has taken its name, and this one only finishes its attempts

    def with_history(self, launch: Launch) -> Launch:
        """Returns the launch with a file of earlier calls, from which a worker rebuilds a stateful task's object."""
        return replace(launch, history=self.history_for(launch)) if launch.calls and not launch.settles else launch

    def tell_health(self, is_up: bool, reason: str = "") -> None:
        """Reports whether the site is up. It may be called often, since only a change reaches the engine."""
        if is_up != self.is_up and not self.is_retired:
            self.exchange.post(Health(self.site.name, is_up, reason))
        self.is_up = is_up
