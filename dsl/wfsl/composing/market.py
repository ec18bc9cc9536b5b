"""Where each part may run just now, and at what price."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from wfsl.composing.grounding import Ground
from wfsl.composing.parts import Part
from wfsl.composing.recipes import PlannedStep, Situation
from wfsl.composing.search import Tariff
from wfsl.composing.siting import Costs
from wfsl.model.program import Program
from wfsl.model.sites import ENGINE, GIGABYTE
from wfsl.model.terms import Seat, Seating, Terms


class Market:
    def __init__(self, program: Program, terms: Terms, place: str, situation: Situation) -> None:
        self._terms, self._place, self._situation = terms, place, situation
        self.sites = [ENGINE, *program.sites]
        self._numbers = {name: number for number, name in enumerate(self.sites)}
        self._rates = np.array([0, *(site.transfer for site in program.sites.values())], float)
        self._closed = dict.fromkeys(situation.down, "is down")
        self._closed |= {site: "is left out" for name in situation.without for site in program.sites_within(name)}
        self._open, self._row = cache(self._find_open), cache(self._find_row)

    def objection(self, part: Part) -> str:
        """Why it cannot be used, if so."""
        if not part.runs.isdisjoint(self._situation.without):
            return "it is left out"
        seatings = [self._seating(part)] * bool(part.needs_a_site or part.place)
        seatings += (self._terms.seating(*inner, self._situation.lapsed) for inner in part.inner_places)
        return next(("; ".join(self._closures(one)[:3]) for one in seatings if not self._open(one)), "")

    def seat(self, part: Part, site: str) -> Seat:
        return self._open(self._seating(part))[site] if part.needs_a_site else Seat(ENGINE, 0)

    def why(self, part: Part, site: str) -> str:
        """The reasons for a step's site."""
        if not part.needs_a_site:
            return "it needs no site"
        seats, seat = self._open(self._seating(part)), self.seat(part, site)
        first = next(iter(seats.values()))
        if seat.cost > first.cost:
            reason = f"`{first.site}` is cheaper, but moving the data would cost more"
        else:
            reason = "the only site that may run it" if len(seats) == 1 else f"the cheapest of {len(seats):,} sites"
        return "; ".join([reason, *[f"by {seat.why}"] * bool(seat.why), *self._closures(self._seating(part))[:2]])

    def tariff(self, ground: Ground, banned: Sequence[str] = ()) -> Tariff:
        tariff, moves_cost = Tariff({}, {}, {}, self._rates), self._rates.any()
        for number, origin in enumerate(action.origin for action in ground.actions):
            if isinstance(origin, Part) and origin.name in banned:
                continue
            seating = self._seating(origin) if isinstance(origin, Part) and origin.needs_a_site else None
            least, row = self._row(seating or (origin.site if isinstance(origin, PlannedStep) else ENGINE))
            tariff.prices[number] = least + (origin.cost if isinstance(origin, Part) else 0)
            tariff.surcharges[number] = row
            if origin and origin.size and moves_cost:
                tariff.sizes[number] = origin.size / GIGABYTE
        return tariff

    def _seating(self, part: Part) -> Seating:
        return self._terms.seating(part.place or self._place, part.origins, self._situation.lapsed)

    def _closures(self, seating: Seating) -> list[str]:
        closed = {
            seat.site: f"`{seat.site}` {self._closed[seat.site]}" for seat in seating.seats if seat.site in self._closed
        }
        return [*closed.values(), *(f"`{site}` is closed: {why}" for site, why in seating.refusals.items())]

    def _find_open(self, seating: Seating) -> dict[str, Seat]:
        """The cheapest seat of each site, cheapest first."""
        found: dict[str, Seat] = {}
        for seat in seating.seats:
            if seat.site not in self._closed:
                found.setdefault(seat.site, seat)
        return found

    def _find_row(self, where: Seating | str) -> tuple[float, Costs]:
        row = np.full(len(self.sites), math.inf)
        if isinstance(where, str):
            row[self._numbers.get(where, 0)] = 0
        else:
            seats = self._open(where)
            row[[self._numbers[site] for site in seats]] = [seat.cost for seat in seats.values()]
        return (least := float(row.min())), row - least
