"""Branch and bound over wirings, backwards from what is wanted.

A draft feeds one open input at a time, depth first, from a step that it has already or from a new one. So every plan
is some draft's end, and only the steps on the path to the open input could make a cycle. No draft is dropped unless
its bound shows that it cannot beat the best plan so far.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import count

from wfsl.composing import siting
from wfsl.composing.grounding import FINISH, START, Ground
from wfsl.composing.landmarks import SLACK, Landmark, Prices, Relaxation
from wfsl.composing.siting import Costs, Flow

Wire = tuple[int, str, int]  # an action, its input, and the action that feeds it
_Opening = tuple[int, str, frozenset[int]]  # an action, its input, and all that it feeds, at any remove


@dataclass(frozen=True, slots=True)
class Tariff:
    """By action. One without a price cannot be used."""

    prices: Prices  # at its cheapest site
    surcharges: dict[int, Costs]  # of each site over that
    sizes: dict[int, float]  # of each output, in gigabytes; left out where moving costs nothing
    rates: Costs


@dataclass(frozen=True, slots=True)
class Wiring:
    wires: tuple[Wire, ...]
    sites: dict[int, int]
    cost: float


@dataclass(frozen=True, slots=True)
class _Draft:
    chosen: frozenset[int]
    wires: tuple[Wire, ...]
    open: tuple[_Opening, ...]  # the last is next
    paid: float  # the prices of the chosen
    siting: float  # the least that their sites and moves add
    landmarks: tuple[Landmark, ...]  # that none of the chosen is in
    prices: Prices  # what the landmarks leave of them

    @property
    def bound(self) -> float:
        return self.paid + self.siting + sum(price for price, _ in self.landmarks)


def search(ground: Ground, tariff: Tariff, is_late: Callable[[], bool]) -> tuple[Wiring | None, float]:
    """The best wiring that was found, and the least that any can cost."""
    return _Search(ground, tariff, is_late).run()


class _Search:
    def __init__(self, ground: Ground, tariff: Tariff, is_late: Callable[[], bool]) -> None:
        self._actions, self._providers, self._tariff, self._is_late = ground.actions, ground.providers, tariff, is_late
        self._relaxed = Relaxation(ground)
        self._best: Wiring | None = None
        self._untried = math.inf  # the least of the sitings that time left no room for

    def run(self) -> tuple[Wiring | None, float]:
        prices = self._tariff.prices
        givers = self._relaxed.cheapest_givers(prices)
        if any(need not in givers for need in self._relaxed.needs[FINISH]):
            return None, math.inf
        self._consider(self._wired_by(givers))
        rest = {action: price for action, price in prices.items() if action not in (START, FINISH)}
        root = _Draft(frozenset((START, FINISH)), (), self._openings(FINISH, frozenset()), 0, 0, (), rest)
        order = count()
        heap: list[tuple[float, int, _Draft, int | None]] = [(0, next(order), root, None)]
        while heap and heap[0][0] < self._ceiling and not self._is_late():
            _, _, parent, giver = heappop(heap)
            # It dives to a whole plan, since a good one that is found early prunes much.
            while (draft := self._tightened(parent if giver is None else self._fed(parent, giver))) and draft.open:
                children = sorted(self._children(draft))
                is_diving = bool(children) and not self._is_late()
                for bound, other in children[is_diving:]:
                    heappush(heap, (bound, next(order), draft, other))
                if not is_diving:
                    break
                parent, giver = draft, children[0][1]
            if draft and not draft.open:
                self._consider(draft.wires)
        assert self._best
        least = min(self._untried, heap[0][0] if heap else math.inf)
        return self._best, least if least < self._ceiling else self._best.cost

    @property
    def _ceiling(self) -> float:
        """What a plan must stay below to be better."""
        return self._best.cost - SLACK * max(1, self._best.cost) if self._best else math.inf

    def _wired_by(self, givers: dict[int, int]) -> tuple[Wire, ...]:
        actions, wires = [FINISH], []
        for action in actions:
            for name, need in self._actions[action].inputs.items():
                wires.append((action, name, givers[need]))
                actions += [givers[need]] * (givers[need] not in actions)
        return tuple(wires)

    def _consider(self, wires: tuple[Wire, ...]) -> None:
        tariff, actions = self._tariff, {FINISH, *(giver for _, _, giver in wires)}
        paid = sum(tariff.prices[action] for action in actions)
        costs = {action: tariff.surcharges[action] for action in sorted(actions)}
        found, untried = siting.cheapest(costs, self._flows(wires), tariff.rates, self._ceiling - paid, self._is_late)
        self._untried = min(self._untried, paid + untried)
        if found:
            self._best = Wiring(wires, found.sites, paid + found.cost)

    def _flows(self, wires: tuple[Wire, ...]) -> list[Flow]:
        sizes = self._tariff.sizes
        return [(giver, taker, sizes[giver]) for taker, _, giver in wires if giver in sizes]

    def _openings(self, action: int, path: frozenset[int]) -> tuple[_Opening, ...]:
        path |= {action}
        return tuple((action, name, path) for name in reversed(self._actions[action].inputs))

    def _children(self, draft: _Draft) -> Iterator[tuple[float, int]]:
        taker, name, path = draft.open[-1]
        givers, bound = self._providers[self._actions[taker].inputs[name]], draft.bound
        ready = [giver for giver in givers if giver in draft.chosen and giver not in path]
        if weightless := [giver for giver in ready if giver not in self._tariff.sizes]:
            yield bound, weightless[0]  # it adds nothing, so no other can do better
            return
        yield from ((bound, giver) for giver in ready)
        for giver in givers:
            if giver in draft.prices and bound + draft.prices[giver] < self._ceiling:
                yield bound + draft.prices[giver], giver

    def _fed(self, draft: _Draft, giver: int) -> _Draft:
        (taker, name, path), rest = draft.open[-1], draft.open[:-1]
        wires = (*draft.wires, (taker, name, giver))
        if giver in draft.chosen:
            return replace(draft, wires=wires, open=rest)
        prices, landmarks = dict(draft.prices), []
        for price, actions in draft.landmarks:
            if giver not in actions:
                landmarks.append((price, actions))
                continue
            for action in actions.intersection(prices):
                prices[action] += price
        del prices[giver]
        opened, paid = rest + self._openings(giver, path), draft.paid + self._tariff.prices[giver]
        return _Draft(draft.chosen | {giver}, wires, opened, paid, draft.siting, tuple(landmarks), prices)

    def _tightened(self, draft: _Draft) -> _Draft | None:
        """With a higher bound, and only the actions that a better plan could have. None if it leads to no such plan."""
        if draft.wires and draft.wires[-1][2] in self._tariff.sizes:
            flows = self._flows(draft.wires)
            costs = {action: self._tariff.surcharges[action] for flow in flows for action in flow[:2]}
            draft = replace(draft, siting=max(draft.siting, siting.least_cost(costs, flows, self._tariff.rates)))
        if (room := self._ceiling - draft.bound) <= 0:
            return None
        prices = {action: price for action, price in draft.prices.items() if price < room}
        free = {need for action in draft.chosen for need in self._relaxed.gives[action]}
        wanted = [self._actions[action].inputs[name] for action, name, _ in draft.open]
        useful = self._relaxed.useful(prices, free, wanted)
        found = self._relaxed.cut(useful, free, wanted, room)
        if found is None:
            return None
        return replace(draft, landmarks=(*draft.landmarks, *found), prices=prices | useful)
