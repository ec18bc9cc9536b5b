"""Makes a recipe of the search's answer: steps in order, with each input fed by one named output."""

import json
from dataclasses import replace
from graphlib import TopologicalSorter
from hashlib import sha256

from wfsl.composing.grounding import FINISH, START, Ground
from wfsl.composing.market import Market
from wfsl.composing.parts import Part
from wfsl.composing.recipes import AT_HAND, Goal, PlannedStep, Port, Recipe, Source
from wfsl.composing.search import Wiring
from wfsl.model.program import Program
from wfsl.model.sites import ENGINE, cost_of_moving
from wfsl.problems import listing

_DIGITS = 9  # of a cost, so that sums of tenths read as they should


class Assembly:
    def __init__(self, program: Program, goal: Goal, ground: Ground, market: Market, wiring: Wiring) -> None:
        self._program, self._actions, self._market, self._wiring = program, ground.actions, market, wiring
        self._givers: dict[int, dict[str, int]] = {FINISH: {}}
        for taker, name, giver in wiring.wires:
            self._givers.setdefault(taker, {})[name] = giver
        self._steps = {START: PlannedStep(AT_HAND, "", {}, goal.have, ENGINE)}
        self._doubts: list[str] = []

    def recipe(self, least: float, without: tuple[str, ...]) -> Recipe:
        order = TopologicalSorter({taker: list(givers.values()) for taker, givers in self._givers.items()})
        for action in order.static_order():
            origin = self._actions[action].origin
            if isinstance(origin, Part):
                self._steps[action] = self._step(action, origin)
            elif origin:
                self._steps[action] = replace(origin, cost=0, site_cost=0, moving_cost=0, is_kept=True)
        outputs = self._sources(FINISH, "the goal's")
        steps = {step.key: step for action, step in self._steps.items() if action != START}
        costs = round(self._wiring.cost, _DIGITS), round(least, _DIGITS)
        return Recipe(tuple(steps.values()), outputs, *costs, without, tuple(self._doubts))

    def _step(self, action: int, part: Part) -> PlannedStep:
        inputs, site = self._sources(action, f"`{part.name}`'s"), self._market.sites[self._wiring.sites[action]]
        givers = [self._steps[self._givers[action][name]] for name in inputs]
        fed = [_port(giver, source).facts for giver, source in zip(givers, inputs.values(), strict=True)]
        moving = sum(cost_of_moving(giver.size, giver.site, site, self._program.sites) for giver in givers)
        identity = json.dumps([part.name, [[name, source.step, source.output] for name, source in inputs.items()]])
        return PlannedStep(
            sha256(identity.encode()).hexdigest()[:16],
            part.name,
            inputs,
            part.gives(fed),
            site,
            part.size,
            part.cost,
            self._market.seat(part, site).cost,
            round(moving, _DIGITS),
            self._market.why(part, site),
        )

    def _sources(self, action: int, owner: str) -> dict[str, Source]:
        """Of the outputs that would do, the one of the same name; or else the first that no other input has."""
        needs, sources = self._actions[action].inputs, dict[str, Source]()
        for name, need in needs.items():
            giver = self._givers[action][name]
            key, outputs = self._steps[giver].key, list(dict.fromkeys(self._actions[giver].gives[need]))
            spare = [one for one in outputs if one not in needs and Source(key, one) not in sources.values()]
            sources[name] = Source(key, name if name in outputs else (spare or outputs)[0])
            if name not in outputs and len(spare or outputs) > 1:
                doubt = f"{owner} `{name}` could be {listing(spare or outputs, 'or')}, and the first is taken"
                self._doubts.append(f"{doubt}; a name in common, a subtype or a fact would settle it")
        for source, names in _sharers(sources).items():
            doubt = f"{owner} {listing(names)} get the same value, `{source.output}`"
            self._doubts.append(f"{doubt}; a name in common, a subtype or a fact would tell them apart")
        return sources


def _sharers(sources: dict[str, Source]) -> dict[Source, list[str]]:
    takers = {source: [name for name in sources if sources[name] == source] for source in sources.values()}
    return {source: names for source, names in takers.items() if len(names) > 1}


def _port(step: PlannedStep, source: Source) -> Port:
    return next(port for port in step.gives if port.name == source.output)
