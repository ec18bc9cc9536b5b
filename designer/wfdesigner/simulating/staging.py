"""Lays a simulation, or the stand-ins of a real run, over a sheet, by the names of its tasks."""

from collections import defaultdict
from collections.abc import Iterator

from wfdesigner.document.sheet import Sheet
from wfdesigner.running.pretence import Pretence, StandIn
from wfdesigner.simulating.heat import Heat, HeatMap
from wfdesigner.simulating.reel import Crowd, Reel
from wfsl.diagram.graph import Arrow, ArrowKey

_LATEST_MOVES = 60


class Staging:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self._around = sheet, "/".join(sheet.place.tasks)
        cards = [key for key, node in sheet.diagram.nodes.items() if node.shape == "card"]
        self._paths = {key: "/".join((*sheet.place.tasks, key)) for key in cards}
        self._outlets: dict[str, list[Arrow]] = defaultdict(list)
        for arrow in sheet.diagram.arrows:
            self._outlets[arrow.source].append(arrow)

    def heats(self, heat_map: HeatMap, is_stale: bool) -> dict[str, Heat]:
        """By node."""
        return {key: heat for key, path in self._paths.items() if (heat := heat_map.at(path, is_stale))}

    def crowds(self, reel: Reel, moment: float, case: int | None, is_stale: bool) -> dict[str, Crowd]:
        """By node."""
        places = {} if case is None else reel.places_of(case, moment)
        name = "" if case is None else f"Case {case + 1:,}"
        return {
            key: Crowd(*reel.crowd(path, moment), name * (path in places), places.get(path, False), is_stale)
            for key, path in self._paths.items()
        }

    def stand_ins(self, pretence: Pretence) -> dict[str, StandIn]:
        """By node."""
        return {key: mark for key, path in self._paths.items() if (mark := pretence.at(path))}

    def travelled(self, reel: Reel, since: float, until: float) -> Iterator[ArrowKey]:
        for source, target in {move[1:] for move in reel.moves(self._around, since, until)[-_LATEST_MOVES:]}:
            yield from self._way(source, target)

    def _way(self, source: str, target: str) -> tuple[ArrowKey, ...]:
        """The fewest arrows that lead there through nothing but gates."""
        nodes, seen = self.sheet.diagram.nodes, {source}
        ways: list[tuple[str, tuple[ArrowKey, ...]]] = [(source, ())]
        for node, way in ways:
            for arrow in self._outlets[node]:
                if target in (arrow.target, nodes[arrow.target].kind):
                    return (*way, arrow.key)
                if nodes[arrow.target].shape == "gate" and arrow.target not in seen:
                    seen.add(arrow.target)
                    ways.append((arrow.target, (*way, arrow.key)))
        return ()
