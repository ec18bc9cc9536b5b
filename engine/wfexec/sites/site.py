"""The contract between the engine and a site."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from wfexec.kernel.messages import Health, Launch
from wfexec.sites.exchange import Exchange, News
from wfsl.model.sites import SiteSpec


class Site(Protocol):
    """Every call comes from the engine's thread, and must not wait for the site."""

    def submit(self, launch: Launch) -> None:
        """Exactly one `Finished` or `Faulted` follows, after a `Started` if the launch is timed and does start.

        One that settles a pledge goes to the worker that holds it.
        """

    def attach(self, launches: list[Launch]) -> list[News]:
        """Takes over what a dead engine had launched, and gives what is known of it at once.

        Each ends, now or later, in its report or else in a `Lost`. None is started again.
        """

    def proceed(self, key: int) -> None:
        """Lets an attempt go on after its `Reached`."""

    def halt(self, key: int, grace: float) -> None:
        """Ends an attempt, by force after `grace` seconds. Its report comes when nothing of it is left."""

    def dismiss(self, actor: int) -> None:
        """Drops the object of a stateful task, if it holds that."""

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Condition:
    """What a kind's `probe` finds, if it has one: a static method that is given a `SiteSpec`."""

    is_up: bool | None
    detail: str
    busy: int | None = None
    capacity: int | None = None


@dataclass(eq=False, slots=True)
class Host:
    """What the engine offers to one site."""

    site: SiteSpec
    exchange: Exchange
    folder: str = ""  # the run's
    history_for: Callable[[Launch], str] = lambda launch: launch.history
    is_up: bool = True
    is_retired: bool = False  # another site has taken its name, and this one only finishes what it has

    def with_history(self, launch: Launch) -> Launch:
        """For a stateful task whose object the site does not hold."""
        return replace(launch, history=self.history_for(launch)) if launch.calls and not launch.settles else launch

    def tell_health(self, is_up: bool, reason: str = "") -> None:
        """As often as the site likes, since only a change is news."""
        if is_up != self.is_up and not self.is_retired:
            self.exchange.post(Health(self.site.name, is_up, reason))
        self.is_up = is_up
