"""Holds the state of placement, which decides at which site each attempt runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.state.resources import Pool, WaitQueue


@dataclass(frozen=True, slots=True)
class PlacementRequest:
    """Says where an attempt may run."""

    place: str  # a site or a group
    origins: tuple[str, ...] = ()  # its top-level tasks, which a group's terms may name
    prefers: str = ""  # a site to choose whenever it is available
    without: tuple[str, ...] = ()
    is_under_way: bool = False  # it only waited at a gate, and must go on where it is

    @property
    def key(self) -> str:
        return repr(self) if self.origins or self.prefers or self.without or self.is_under_way else self.place


@dataclass(eq=False, slots=True)
class Slot:
    """The permission to run one attempt at a site."""

    site: str
    pool: Pool
    request: PlacementRequest | None = None
    shares: tuple[Pool, ...] = ()  # the pools of the offers that allow it
    cost: float = 0
    why: str = ""  # why this site was chosen; or, if `site` is empty, why none could be
    cores: int = 1  # how many units of `pool` it holds
    memory: int = 0  # how many bytes of the machine's budget it holds


@dataclass(eq=False, kw_only=True)
class PlacementState:
    """The kernel's fields for sites, job slots and costs."""

    jobs: Pool  # shared by the sites that have no slots of their own
    site: str  # for the tasks that name none
    slots: dict[str, Slot] = field(default_factory=dict)  # by site
    shares: dict[str, Pool] = field(default_factory=dict)
    slot_queues: dict[str, WaitQueue] = field(default_factory=dict)  # by request, and only where something waits
    memory_taken: int = 0  # by the slots on this machine
    down: dict[str, None] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)  # by site

    def charge(self, site: str, cost: float) -> None:
        if cost:
            self.costs[site] = self.costs.get(site, 0) + cost

    @property
    def reported_costs(self) -> dict[str, float]:
        """The costs so far, rounded and named as events report them."""
        return {site or "(engine)": due for site, cost in self.costs.items() if (due := round(cost, 9))}
