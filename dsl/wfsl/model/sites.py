"""Sites and groups: as they are written, and as the engine takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wfsl.model.expressions import Element, Expression, Literal, Name

PROCESSES, THREADS, SLURM, DASK, GROUP = "processes", "threads", "slurm", "dask", "group"
FEDERATED, COOPERATIVE = "federated", "cooperative"
ENGINE = ""  # as a site: where inputs come from, results go, and `compute` runs
PLUGINS = "wfstudio.sites"  # the entry points that add kinds
GIGABYTE = 10**9
_DEFAULT_SLOTS = {SLURM: 100, DASK: 256}


@dataclass(frozen=True, slots=True)
class Takes:
    """What may follow an option's name."""

    type: str  # of a literal; or `count`, `name` or `nothing`
    example: str
    is_many: bool = False
    is_optional: bool = False


COMMON_OPTIONS = {
    "slots": Takes("count", "200"),
    "cost": Takes("number", "2"),
    "transfer": Takes("number", "0.1"),
    "patience": Takes("duration", "5min"),
}
_BARE = Takes("nothing", "", is_optional=True)
# By kind, whose own name is the first option.
OPTIONS: dict[str, dict[str, Takes]] = {
    PROCESSES: {PROCESSES: _BARE},
    THREADS: {THREADS: _BARE},
    SLURM: {
        SLURM: _BARE,
        "partition": Takes("text", '"debug"'),
        "account": Takes("text", '"physics"'),
        "cores": Takes("count", "4"),
        "memory": Takes("size", "8GB"),
        "timeout": Takes("duration", "2h"),
        "setup": Takes("text", '"module load gcc"', is_many=True),
        "flags": Takes("text", '"--gres=gpu:1"', is_many=True),
        "python": Takes("text", '"/opt/venv/bin/python"'),
        "latency": Takes("duration", "2min"),
        "poll": Takes("duration", "30s"),
    },
    DASK: {
        DASK: Takes("text", '"tcp://127.0.0.1:8786"', is_optional=True),
        "workers": Takes("count", "4"),
        "ship": Takes("text", '"data/*.csv"', is_many=True),
        "shared": Takes("bool", "false"),
    },
}
GROUP_OPTIONS = {"members": Takes("name", "lab, cluster", is_many=True), FEDERATED: _BARE, COOPERATIVE: _BARE}


@dataclass(frozen=True, slots=True)
class Option(Element):
    name: str
    values: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Offer(Element):
    """One of a group's terms. `until` is a date, or a duration from the run's start."""

    member: Name
    slots: int | None = None
    tasks: tuple[Name, ...] = ()
    has_everything: bool = False
    to: tuple[Name, ...] = ()  # with none, to anyone
    cost: float | None = None
    until: Literal | None = None
    is_exclusive: bool = False

    def __str__(self) -> str:
        return " ".join(self.at.text.split())


@dataclass(frozen=True, slots=True)
class SiteDeclaration(Element):
    name: str
    is_group: bool
    options: tuple[Option, ...]
    offers: tuple[Offer, ...] = ()

    @property
    def is_cooperative(self) -> bool:
        return self.is_group and any(option.name == COOPERATIVE for option in self.options)

    @property
    def kind(self) -> str:
        """A kind that is not built in is named by the first option that is not one of every site."""
        words = [option.name for option in self.options if option.name not in COMMON_OPTIONS]
        return GROUP if self.is_group else next((word for word in (*filter(OPTIONS.get, words), *words)), "")

    @property
    def members(self) -> list[Name]:
        named = (value for option in self.options if option.name == "members" for value in option.values)
        return [value for value in named if isinstance(value, Name)] if self.is_group else []


@dataclass(frozen=True, slots=True)
class SiteSpec:
    """Durations are in seconds, and sizes in bytes. An option with no value is True, and one with several a list."""

    name: str
    kind: str
    options: Mapping[str, Any] = field(default_factory=dict)
    slots: int | None = None
    cost: float = 0  # of an attempt
    transfer: float = 0  # the cost of a gigabyte that enters or leaves it

    @property
    def own_slots(self) -> int | None:
        """A site with none shares the run's jobs."""
        return self.slots or _DEFAULT_SLOTS.get(self.kind)

    def reaches_the_same_as(self, other: "SiteSpec") -> bool:
        """Slots and costs are the kernel's business, so a change to them leaves the site itself alone."""
        return (self.kind, self.options) == (other.kind, other.options)


def cost_of_moving(size: float, source: str, target: str, sites: Mapping[str, SiteSpec]) -> float:
    ends = (sites[name] for name in (source, target) if name in sites)
    return 0 if source == target else size / GIGABYTE * sum(site.transfer for site in ends)


def plugin_kinds() -> list[str]:
    from importlib.metadata import entry_points  # slow, and seldom needed

    return sorted(entry_points(group=PLUGINS).names)
