"""Says why there is no plan: which type nothing gives, and what came closest."""

from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from itertools import count

from wfsl.composing.grounding import Ground, kinds_of
from wfsl.composing.parts import Part, meets
from wfsl.composing.recipes import Goal, Port, spell_facts
from wfsl.problems import listing

_Chain = tuple[tuple[Part, Port], ...]  # from the goal backwards, each part with an input that it lacks


def why_no_plan(goal: Goal, ground: Ground, parts: Sequence[Part], left_out: Mapping[str, str]) -> str:
    """`left_out` has the reason for each of the parts that may not be used."""
    inspector = _Inspector(goal, ground, parts, left_out)
    return "; and ".join(f"no plan gives `{port.name}`: {inspector.explain(port)}" for port in ground.unmet)


class _Inspector:
    def __init__(self, goal: Goal, ground: Ground, parts: Sequence[Part], left_out: Mapping[str, str]) -> None:
        self._goal, self._reached, self._parts, self._left_out = goal, ground.reached, parts, left_out
        self._inlets = ground.inlets

    def explain(self, wanted: Port) -> str:
        chain, lacking, cause = self._closest(wanted)
        links = [f"`{part.name}` needs {port} as `{port.name}`" for part, port in chain]
        return (cause or f"{lacking} comes only from tasks that need one another") + (
            f". The closest way: {', and for that '.join(links)}" if links else ""
        )

    def _closest(self, wanted: Port) -> tuple[_Chain, Port, str]:
        """The way back to a dead end on which the fewest inputs lack."""
        order, seen = count(), set[str]()
        heap: list[tuple[int, int, _Chain, Port]] = [(0, next(order), (), wanted)]
        last: tuple[_Chain, Port] = (), wanted
        while heap:
            lacks, _, chain, port = heappop(heap)
            if str(port) in seen:
                continue
            seen.add(str(port))
            last = chain, port
            givers = [part for part in self._parts if any(_could_be(outlet, port) for outlet in part.outlets)]
            if cause := self._dead_end(port, givers):
                return chain, port, cause
            for part in givers:
                lacking = [inlet for inlet in self._inlets[part.name] if not self._can_have(inlet)]
                for inlet in lacking:
                    heappush(heap, (lacks + len(lacking), next(order), (*chain, (part, inlet)), inlet))
        return *last, ""

    def _can_have(self, port: Port) -> bool:
        return any(meets(facts, port.facts) for facts in self._reached.get(port.types[0], ()))

    def _dead_end(self, port: Port, givers: list[Part]) -> str:
        if port.facts and port.types[0] in self._reached:
            return f"`{port.types[0]}` can be had, but not where {spell_facts(port.facts)}{self._facts_on_offer(port)}"
        if barred := [
            f"`{part.name}` would, but {self._left_out[part.name]}" for part in givers if part.name in self._left_out
        ]:
            return f"nothing that may be used gives {port} ({'; '.join(barred[:3])})"
        if givers:
            return ""
        if " named " in port.types[0]:
            return f"`{port.name}` has no type, and the composed task has no input of that name"
        wider = [kind for kind in port.types[1:-1] if kind in self._reached]
        return f"nothing gives {port}" + (f", and a `{wider[0]}` does not serve for it" if wider else "")

    def _facts_on_offer(self, port: Port) -> str:
        stating = [(one.name, one) for one in self._goal.have]
        stating += [(part.name, outlet) for part in self._parts for outlet in part.outlets]
        right = [name for name, one in stating if any(meets(one.facts, {k: v}) for k, v in port.facts.items())]
        if barred := [f"`{name}` states that, but {self._left_out[name]}" for name in right if name in self._left_out]:
            return f" ({'; '.join(barred[:3])})"
        if right:
            return f" (it is stated by {listing(dict.fromkeys(right))}, but no way from there keeps it)"
        values = {
            spell_facts({name: one.facts[name]}): None for _, one in stating for name in port.facts if name in one.facts
        }
        return f" (what is stated: {listing(values)})" if values else " (nothing states such a fact)"


def _could_be(outlet: Port, wanted: Port) -> bool:
    stated = {name: value for name, value in wanted.facts.items() if name in outlet.facts}
    return wanted.types[0] in kinds_of(outlet) and meets(outlet.facts, stated)
