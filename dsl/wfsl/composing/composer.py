"""The composer's face: a goal and a situation in, a recipe out."""

import time
from collections.abc import Callable

from wfsl import limits
from wfsl.composing.assembly import Assembly
from wfsl.composing.grounding import Ground, ground
from wfsl.composing.market import Market
from wfsl.composing.parts import parts_of
from wfsl.composing.recipes import Goal, NoPlan, Recipe, Situation
from wfsl.composing.search import search
from wfsl.composing.shortfall import why_no_plan
from wfsl.model.program import Program
from wfsl.model.terms import Terms


class Composer:
    """For runs whose own site or group is `home`."""

    def __init__(self, program: Program, home: str) -> None:
        self._program, self._terms, self._parts = program, Terms(program, home), parts_of(program)

    def compose(self, goal: Goal, situation: Situation, seconds: float = limits.PLANNING_SECONDS) -> Recipe:
        """Raises `NoPlan`. When the time is up it gives the best so far, which is then not proven."""
        is_late = _after(seconds)
        recipe = self._cheapest(goal, situation, *self._grounded(goal, situation), is_late)
        assert recipe
        return recipe

    def runners_up(
        self, goal: Goal, situation: Situation, best: Recipe, seconds: float = limits.PLANNING_SECONDS
    ) -> list[Recipe]:
        """For each task of the best plan, the best without it. Cheapest first, and each set of tasks only once."""
        is_late, grounded = _after(seconds), self._grounded(goal, situation)
        tasks = dict.fromkeys(step.task for step in best.steps)
        found = filter(None, (self._cheapest(goal, situation, *grounded, is_late, task) for task in tasks))
        distinct: dict[frozenset[str], Recipe] = {}
        for recipe in sorted(found, key=lambda recipe: recipe.cost):
            distinct.setdefault(frozenset(step.task for step in recipe.steps), recipe)
        return list(distinct.values())

    def _grounded(self, goal: Goal, situation: Situation) -> tuple[Ground, Market]:
        market = Market(self._program, self._terms, goal.place, situation)
        left_out = {part.name: why for part in self._parts if (why := market.objection(part))}
        grounded = ground(self._parts, left_out, goal, situation.kept)
        if grounded.unmet:
            raise NoPlan(why_no_plan(goal, grounded, self._parts, left_out))
        return grounded, market

    def _cheapest(
        self,
        goal: Goal,
        situation: Situation,
        grounded: Ground,
        market: Market,
        is_late: Callable[[], bool],
        *banned: str,
    ) -> Recipe | None:
        wiring, least = search(grounded, market.tariff(grounded, banned), is_late)
        without = (*situation.without, *banned)
        return Assembly(self._program, goal, grounded, market, wiring).recipe(least, without) if wiring else None


def _after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() >= deadline
