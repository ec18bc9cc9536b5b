"""Sites and groups: as they are written, and as the engine takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wfsl.model.expressions import Element, Expression, Literal, Name

PROCESSES = "processes"
THREADS = "threads"
SLURM = "slurm"
DASK = "dask"
GROUP = "group"
FEDERATED = "federated"
COOPERATIVE = "cooperative"
ENGINE = ""  # as a site: where inputs come from, results go, and `compute` runs
PLUGINS = "wfstudio.sites"  # the entry points that add kinds
GIGABYTE = 10**9
_DEFAULT_SLOTS = {SLURM: 100, DASK: 256}


@dataclass(frozen=True, slots=True)
class OptionSyntax:
    """The values that may follow the name of a site's option."""

    type: str  # of a literal; or `count`, `name` or `nothing`
    example: str
    is_many: bool = False
    is_optional: bool = False


COMMON_OPTIONS = {
    "slots": OptionSyntax("count", "200"),
    "cost": OptionSyntax("number", "2"),
    "transfer": OptionSyntax("number", "0.1"),
    "patience": OptionSyntax("duration", "5min"),
}
_BARE = OptionSyntax("nothing", "", is_optional=True)
_PYTHON = OptionSyntax("text", '"env/bin/python"')
# The options of each kind of site. The first is the kind's own name.
OPTIONS: dict[str, dict[str, OptionSyntax]] = {
    PROCESSES: {PROCESSES: _BARE, "python": _PYTHON},
    THREADS: {THREADS: _BARE},
    SLURM: {
        SLURM: _BARE,
        "partition": OptionSyntax("text", '"debug"'),
        "account": OptionSyntax("text", '"physics"'),
        "cores": OptionSyntax("count", "4"),
        "memory": OptionSyntax("size", "8GB"),
        "timeout": OptionSyntax("duration", "2h"),
        "setup": OptionSyntax("text", '"module load gcc"', is_many=True),
        "flags": OptionSyntax("text", '"--gres=gpu:1"', is_many=True),
        "python": _PYTHON,
        "latency": OptionSyntax("duration", "2min"),
        "poll": OptionSyntax("duration", "30s"),
    },
    DASK: {
        DASK: OptionSyntax("text", '"tcp://127.0.0.1:8786"', is_optional=True),
        "workers": OptionSyntax("count", "4"),
        "ship": OptionSyntax("text", '"data/*.csv"', is_many=True),
        "shared": OptionSyntax("bool", "false"),
    },
}
GROUP_OPTIONS = {"members": OptionSyntax("name", "lab, cluster", is_many=True), FEDERATED: _BARE, COOPERATIVE: _BARE}


@dataclass(frozen=True, slots=True)
class SiteOption(Element):
    name: str
    values: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Offer(Element):
    """An `offers` line of a group. `until` is a date, or a duration from the run's start."""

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
    options: tuple[SiteOption, ...]
    offers: tuple[Offer, ...] = ()

    @property
    def is_cooperative(self) -> bool:
        return self.is_group and any(option.name == COOPERATIVE for option in self.options)

    @property
    def kind(self) -> str:
        """The kind of site. One that is not built in is named by the first option that is not common to all sites."""
        words = [option.name for option in self.options if option.name not in COMMON_OPTIONS]
        return GROUP if self.is_group else next((word for word in (*filter(OPTIONS.get, words), *words)), "")

    @property
    def members(self) -> list[Name]:
        named = (value for option in self.options if option.name == "members" for value in option.values)
        return [value for value in named if isinstance(value, Name)] if self.is_group else []


@dataclass(frozen=True, slots=True)
class SiteSpec:
    """A site with its options evaluated.

    Durations are in seconds, and sizes in bytes. An option with no value is True, and one with several is a list.
    """

    name: str
    kind: str
    options: Mapping[str, Any] = field(default_factory=dict)
    slots: int | None = None
    cost: float = 0  # of an attempt
    transfer: float = 0  # the cost of a gigabyte that enters or leaves it

    @property
    def own_slots(self) -> int | None:
        """The site's number of slots, or None if it shares the run's job slots."""
        return self.slots or _DEFAULT_SLOTS.get(self.kind)

    def reaches_the_same_as(self, other: "SiteSpec") -> bool:
        """Tells whether the two differ at most in slots and costs, which need no new connection."""
        return (self.kind, self.options) == (other.kind, other.options)


def cost_of_moving(size: float, source: str, target: str, sites: Mapping[str, SiteSpec]) -> float:
    ends = (sites[name] for name in (source, target) if name in sites)
    return 0 if source == target else size / GIGABYTE * sum(site.transfer for site in ends)


def plugin_kinds() -> list[str]:
    from importlib.metadata import entry_points  # slow, and seldom needed

    return sorted(entry_points(group=PLUGINS).names)
