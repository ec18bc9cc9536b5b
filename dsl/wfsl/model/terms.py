"""Which sites a run may use for a task, by the terms of the groups that hold them.

A run belongs to its own site and to the groups around that. To use another's site it must be let in by every group on
some way from that site upwards. Only groups with terms, and those inside them, make a way: merely listing a site in one
more group opens no door.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from wfsl import limits
from wfsl.model.program import Program
from wfsl.model.sites import Offer, SiteDeclaration
from wfsl.values import timestamp

Share = tuple[str, int]  # a name for some slots, and how many attempts may be in them at once
Lapsed = tuple[str, ...]  # the offers whose time is over


class Seat(NamedTuple):
    """One way in which an attempt may run at a site."""

    site: str
    cost: float
    shares: tuple[Share, ...] = ()
    why: str = ""  # the terms that allow it


@dataclass(frozen=True, slots=True, eq=False)
class Seating:
    seats: tuple[Seat, ...]  # cheapest first
    refusals: dict[str, str]  # why each other site of the place is closed


class _Leave(NamedTuple):
    """What the groups so far grant."""

    cost: float | None = None
    shares: tuple[Share, ...] = ()
    terms: tuple[str, ...] = ()
    is_assured: bool = True  # nothing in it is only as best effort

    def under(self, outer: "_Leave") -> "_Leave":
        cost = self.cost if outer.cost is None else outer.cost
        return _Leave(cost, self.shares + outer.shares, self.terms + outer.terms, self.is_assured and outer.is_assured)


class _Request(NamedTuple):
    """All that the terms can tell of a request, so that alike ones share an answer."""

    tasks: frozenset[str]  # those of its names that some offer has
    owners: frozenset[str]  # the places to which its top-level tasks are bound
    lapsed: Lapsed


_ANY_REQUEST = _Request(frozenset(), frozenset(), ())


class Terms:
    """For one run, whose own site or group is `home`."""

    def __init__(self, program: Program, home: str) -> None:
        self._program, self._home = program, home
        self._parents: dict[str, list[SiteDeclaration]] = defaultdict(list)
        self._offers: dict[tuple[str, str], list[Offer]] = defaultdict(list)
        self._ends: list[tuple[str, float, bool]] = []
        for group in program.site_declarations.values():
            for member in group.members:
                self._parents[member.name].append(group)
            for offer in group.offers:
                self._offers[group.name, offer.member.name].append(offer)
                if until := offer.until:
                    end = timestamp(until.value) if isinstance(until.value, str) else float(until.value or 0)
                    self._ends.append((_title(group, offer), end, until.type == "text"))
        self._named = frozenset(task.name for some in self._offers.values() for one in some for task in one.tasks)
        self._around, self._has_terms = cache(self._find_around), cache(self._find_terms)
        self._ways, self._seating = cache(self._find_ways), cache(self._find_seating)

    def lapsed(self, date: float, elapsed: float) -> Lapsed:
        """At so many seconds since 1970, and since the run began."""
        return tuple(title for title, end, is_date in self._ends if end <= (date if is_date else elapsed))

    def seating(self, place: str, origins: Sequence[str] = (), lapsed: Lapsed = ()) -> Seating:
        """`origins` are the top-level tasks that the work is or is inside of, closest first."""
        if not self._offers:
            return self._seating(place, _ANY_REQUEST)
        tasks = [task for name in origins if (task := self._program.tasks.get(name))]
        owners = frozenset(task.site.name for task in tasks if task.site)
        return self._seating(place, _Request(self._named.intersection(origins), owners, lapsed))

    def _find_seating(self, place: str, request: _Request) -> Seating:
        seats, refusals = list[tuple[bool, Seat]](), dict[str, str]()
        for site in self._program.members_of(place):
            ways, refusal = self._ways(site.name, request)
            for way in ways:
                cost = site.cost if way.cost is None else way.cost
                seats.append((way.is_assured, Seat(site.name, cost, way.shares, "; ".join(way.terms))))
            if not ways:
                refusals[site.name] = refusal
        seats.sort(key=lambda one: (one[1].cost, not one[0]))
        return Seating(tuple(seat for _, seat in seats), refusals)

    def _find_ways(self, member: str, request: _Request) -> tuple[list[_Leave], str]:
        groups = [group for group in self._parents.get(member, ()) if self._has_terms(group.name)]
        if not groups:
            return [_Leave()], ""
        ways, refusal = list[_Leave](), ""
        for group in groups:
            own, why_not = self._leaves(group, member, request)
            outer, why_not_above = self._ways(group.name, request)
            ways += [leave.under(above) for leave in own for above in outer]
            refusal = refusal or why_not or why_not_above
        ways.sort(key=lambda way: way.cost or 0)
        return ways[: limits.WAYS_TO_A_SITE], "" if ways else refusal

    def _leaves(self, group: SiteDeclaration, member: str, request: _Request) -> tuple[list[_Leave], str]:
        """What one group grants of one member, or else why nothing."""
        written, ours = self._offers.get((group.name, member), []), self._around(self._home)
        offers = [offer for offer in written if _title(group, offer) not in request.lapsed]
        for_us = [offer for offer in offers if not offer.to or any(one.name in ours for one in offer.to)]
        promised = [offer for offer in offers if offer.is_exclusive and offer not in for_us]
        for offer in promised:
            if _names(offer, request.tasks) or (offer.has_everything and not offer.slots):
                return [], f"it is promised to others: `{offer}`"
        rest: tuple[Share, ...] = ()
        if reserved := sum(offer.slots or 0 for offer in promised):
            rest = ((f"what `{member}` has not promised in `{group.name}`", self._slots_of(member) - reserved),)
        if member in ours or not (group.is_cooperative or written):
            leaves = [_Leave(shares=rest)]
        else:
            is_theirs = any(member in self._around(owner) for owner in request.owners)
            usable = [offer for offer in for_us if _covers(offer, request.tasks, is_theirs)]
            if not usable:
                ended = [one for one in written if one not in offers and _covers(one, request.tasks, is_theirs)]
                lack = f"this task to `{self._home}`" if is_theirs else f"slots to `{self._home}`"
                return (
                    [],
                    f"`{ended[-1]}` has ended" if ended else f"in `{group.name}`, `{member}` does not offer {lack}",
                )
            leaves = [_granted(group, offer, rest) for offer in usable]
        leaves = [leave for leave in leaves if all(size > 0 for _, size in leave.shares)]
        return leaves, "" if leaves else f"all the slots of `{member}` are promised to others"

    def _find_around(self, place: str) -> frozenset[str]:
        """With the place itself."""
        return frozenset([place]).union(*(self._around(group.name) for group in self._parents.get(place, ())))

    def _find_terms(self, name: str) -> bool:
        group = self._program.site_declarations[name]
        above = self._parents.get(name, ())
        return group.is_cooperative or bool(group.offers) or any(self._has_terms(one.name) for one in above)

    def _slots_of(self, member: str) -> int:
        return sum(site.own_slots or 0 for site in self._program.members_of(member))


def _title(group: SiteDeclaration, offer: Offer) -> str:
    return f"`{offer}` in `{group.name}`"


def _names(offer: Offer, tasks: frozenset[str]) -> bool:
    return any(named.name in tasks for named in offer.tasks)


def _covers(offer: Offer, tasks: frozenset[str], is_theirs: bool) -> bool:
    """Slots alone are for the run's own work, and not for a task that is bound to the member, such as its data."""
    return offer.has_everything or _names(offer, tasks) or (bool(offer.slots) and not is_theirs)


def _granted(group: SiteDeclaration, offer: Offer, rest: tuple[Share, ...]) -> _Leave:
    title = _title(group, offer)
    shares = ((title, offer.slots),) if offer.slots else ()
    return _Leave(offer.cost, shares + rest, (title,), offer.is_exclusive)
