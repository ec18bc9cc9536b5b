"""Lower bounds on what is still to pay, by the landmark cuts of Helmert and Domshlak (2009).

A landmark is a set of actions of which every plan needs one. Its price is taken off each of them before the next is
sought, so the prices add up to no more than any plan costs.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from heapq import heappop, heappush

from wfsl.composing.grounding import Ground

Landmark = tuple[float, frozenset[int]]
Prices = dict[int, float]  # of the actions that may still be chosen
SLACK = 1e-9  # a difference this small comes from rounding


class Relaxation:
    """The problem without placement, and without regard to which step feeds which."""

    def __init__(self, ground: Ground) -> None:
        taken = {need for action in ground.actions for need in action.inputs.values()}
        self.needs = [tuple(dict.fromkeys(action.inputs.values())) for action in ground.actions]
        self.gives = [tuple(need for need in action.gives if need in taken) for action in ground.actions]
        self._providers = ground.providers

    def useful(self, prices: Prices, free: Collection[int], wanted: Iterable[int]) -> Prices:
        """Those that lead to what is wanted and is not free."""
        todo, found = [need for need in wanted if need not in free], Prices()
        seen = {*todo}
        for need in todo:
            for action in self._providers[need]:
                if action in prices and action not in found:
                    found[action] = prices[action]
                    for earlier in self.needs[action]:
                        if earlier not in seen and earlier not in free:
                            seen.add(earlier)
                            todo.append(earlier)
        return found

    def cheapest_givers(self, prices: Prices) -> dict[int, int]:
        """For each need, as if no step were shared. They feed one another without a cycle."""
        takers, waiting = self._takers(prices, ())
        paid, givers = dict(prices), dict[int, int]()
        heap = sorted((price, action) for action, price in prices.items() if not waiting[action])
        while heap:
            price, giver = heappop(heap)
            for need in self.gives[giver]:
                if need not in givers:
                    givers[need] = giver
                    for action in takers.get(need, ()):
                        paid[action] += price
                        waiting[action] -= 1
                        if not waiting[action]:
                            heappush(heap, (paid[action], action))
        return givers

    def cut(self, prices: Prices, free: Collection[int], wanted: Sequence[int], enough: float) -> list[Landmark] | None:
        """Lowers the prices by what it finds. None if what is wanted is out of reach, or costs `enough` or more."""
        found, total = list[Landmark](), 0.0
        takers, waiting = self._takers(prices, free)
        wanted = [need for need in wanted if need not in free]
        while wanted:
            depths, hardest = self._depths(prices, takers, dict(waiting))
            deepest = max(wanted, key=lambda need: depths.get(need, math.inf))
            if total + depths.get(deepest, math.inf) >= enough:
                return None
            if not (more := list(self._cuts_behind(deepest, prices, hardest))):
                break
            found += more
            total += sum(price for price, _ in more)
        return found

    def _takers(self, prices: Prices, free: Collection[int]) -> tuple[dict[int, list[int]], dict[int, int]]:
        """By need, and how many needs each of them waits for."""
        takers: dict[int, list[int]] = {}
        waiting = dict.fromkeys(prices, 0)
        for action in prices:
            for need in self.needs[action]:
                if need not in free:
                    takers.setdefault(need, []).append(action)
                    waiting[action] += 1
        return takers, waiting

    def _depths(
        self, prices: Prices, takers: dict[int, list[int]], waiting: dict[int, int]
    ) -> tuple[dict[int, float], dict[int, int | None]]:
        """What the dearest chain behind each need costs at least, and the last need that each action waits for."""
        hardest: dict[int, int | None] = {action: None for action, count in waiting.items() if not count}
        heap, depths, gives = sorted((prices[action], action) for action in hardest), dict[int, float](), self.gives
        while heap:
            depth, giver = heappop(heap)
            for need in gives[giver]:
                if need not in depths:
                    depths[need] = depth
                    for action in takers.get(need, ()):
                        waiting[action] -= 1
                        if not waiting[action]:
                            hardest[action] = need
                            heappush(heap, (depth + prices[action], action))
        return depths, hardest

    def _cuts_behind(self, need: int, prices: Prices, hardest: dict[int, int | None]) -> Iterable[Landmark]:
        """A zone grows backwards through actions that have become free. Every plan must enter it from outside."""
        zone, todo, entering = {need}, [need], set[int]()
        while True:
            entering.update(action for inner in todo for action in self._providers[inner] if action in hardest)
            entering = {action for action in entering if hardest[action] not in zone}
            if (price := min(prices[action] for action in entering)) > SLACK:
                for action in entering:
                    prices[action] -= price
                yield price, frozenset(entering)
            behind = {hardest[action] for action in entering if prices[action] <= SLACK}
            todo = [earlier for earlier in behind if earlier is not None]
            if None in behind:
                return
            zone.update(todo)
