"""Walks the states of one workflow, those with the fewest moves behind them first."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from wfexec.kernel import snapshot
from wfexec.kernel.messages import Event, Phase
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.soundness import moves
from wfexec.soundness.abstraction import Abstraction
from wfexec.soundness.moves import SIGNAL, Agent, Move, Restless, Subject, moves_in, open_instances
from wfexec.soundness.reduction import Reduction
from wfexec.soundness.states import Marking, Place, fingerprint, marking_of

FINISHED, STUCK, GROWING = "finished", "stuck", "growing"
_PUMPS = 3  # times that a stretch which has added to a state must add to it again


@dataclass(eq=False, slots=True)
class Node:
    parent: "Node | None"
    moves: tuple[Move, ...]  # from there
    length: int = 0
    kernel: KernelState | None = None
    marking: Marking = field(default_factory=Marking)
    outcome: str = ""
    edges: list[tuple["Node", tuple[Move, ...]]] = field(default_factory=list)
    ignored: list[Agent] = field(default_factory=list)  # they could move here, and the reduction has passed them over

    @property
    def trace(self) -> list[Move]:
        line = [self]
        while line[-1].parent:
            line.append(line[-1].parent)
        return [move for node in reversed(line) for move in node.moves]


@dataclass(frozen=True, slots=True)
class Mishap:
    kind: str  # deadlock, leftover or unbounded
    task: str | None  # the path of the compound task in which it happens
    detail: str | Place
    node: Node


class Exploration:
    def __init__(self, abstraction: Abstraction, is_over: Callable[[int], bool], reduces: bool = True) -> None:
        """`is_over` is asked with the number of states so far."""
        self._abstraction, self._is_over, self._reduces = abstraction, is_over, reduces
        self._reduction, self._order = Reduction(abstraction), count()
        self._known: dict[Hashable, Node] = {}
        self._frontier: list[tuple[int, int, Node]] = []
        self.root = Node(None, ())
        self.nodes, self.mishaps = [self.root], list[Mishap]()
        self.started: set[str] = set()  # the paths of tasks
        self.is_restless = False
        self._asked: tuple[bool, ...] = ()  # of the oracle, by the latest move

    def run(self) -> bool:
        """False if it was cut short."""
        try:
            for script in self._scripts():
                self._arrive(
                    self.root, [Move(moves.BEGIN, "", "", script=script)], *moves.beginning(self._abstraction, script)
                )
            while self._frontier or self._heed_the_ignored():
                if self._is_over(len(self.nodes)):
                    return False
                if self._frontier:
                    self._expand(heappop(self._frontier)[2])
        except Restless:
            self.is_restless = True
            return False
        except TimeoutError:
            return False
        return True

    def trapped(self) -> list[Node]:
        """The states from which nothing ends, well or badly. One that is not yet explored might."""
        return self.unable_to_reach([*(one for one in self.nodes if one.outcome), *(one for *_, one in self._frontier)])

    def unable_to_reach(self, goals: list[Node], is_open: Callable[[Move], bool] = lambda move: True) -> list[Node]:
        sources: dict[Node, list[Node]] = {}
        for node in self.nodes:
            for target, way in node.edges:
                if all(map(is_open, way)):
                    sources.setdefault(target, []).append(node)
        able, todo = set(goals), list(goals)
        for node in todo:
            todo += (fresh := {one for one in sources.get(node, ()) if one not in able})
            able |= fresh
        return [node for node in self.nodes if node not in able]

    def _scripts(self) -> Iterator[tuple[bool, ...]]:
        """Every way to answer the oracle. Between two, the move must have been made."""
        todo: list[tuple[bool, ...]] = [()]
        while todo:
            if self._is_over(len(self.nodes)):
                raise TimeoutError
            script = todo.pop()
            yield script
            todo += ((*self._asked[:at], True) for at in range(len(script), len(self._asked)))

    def _expand(self, node: Node) -> None:
        assert node.kernel
        possible = moves_in(self._abstraction, node.kernel)
        node.ignored = self._reduction.ranked({move.agent: None for move in possible})
        while node.ignored:
            ends = self._follow(node, node.ignored[0], possible)
            # An ending may hide what the others would have done first.
            is_heard = any(move.kind == SIGNAL for move in possible)
            if self._reduces and not (any(ends) if is_heard else all(ends)):
                break
        if not node.ignored:
            node.kernel = None

    def _follow(self, node: Node, first: Agent, possible: dict[Move, Subject]) -> list[bool]:
        """Makes the moves of a persistent set. Tells of each whether it has ended the workflow."""
        assert node.kernel
        agents = self._reduction.ranked({move.agent: None for move in possible})
        chosen = set(self._reduction.persistent(first, agents, open_instances(node.kernel))).intersection(node.ignored)
        node.ignored, ends = [agent for agent in node.ignored if agent not in chosen], []
        for move, subject in possible.items():
            for script in self._scripts() if move.agent in chosen else ():
                kernel, own = snapshot.copies(node.kernel, subject)
                events = moves.make(self._abstraction, kernel, scripted := move._replace(script=script), own)
                ends.append(_has_ended(kernel))
                self._arrive(node, [scripted], kernel, events)
        return ends

    def _arrive(self, parent: Node, way: list[Move], kernel: KernelState, events: list[Event]) -> None:
        """A move that is the only one worth making needs no copy of the state, so a run of them is one edge."""
        asked, movers = tuple(answer for _, answer in self._abstraction.oracle.asked), set[Agent]()
        troubles = self._note(events)
        while not ((is_stuck := any(kind == "deadlock" for kind, _, _ in troubles)) or _has_ended(kernel)):
            if not (possible := moves_in(self._abstraction, kernel)):
                is_failing = any(instance.fault for instance in open_instances(kernel))
                events = moves.give_up(self._abstraction, kernel)
                way.append(Move(moves.GIVE_UP, "", ""))
                troubles += [] if is_failing else self._note(events)
            elif not troubles and (move := self._only_move(kernel, possible)) and move.agent not in movers:
                movers.add(move.agent)
                way.append(move)
                troubles = self._note(moves.make(self._abstraction, kernel, move, possible[move]))
            else:
                break
        node = new = Node(parent, tuple(way), parent.length + len(way))
        self.mishaps += (Mishap(*trouble, node) for trouble in troubles)
        if is_stuck:
            node.outcome = STUCK
        elif _has_ended(kernel):
            node.outcome = FINISHED
        elif (node := self._known.setdefault(fingerprint(kernel), new)) is new:
            self._admit(node, kernel)
        self.nodes += [new] * (node is new)
        parent.edges.append((node, new.moves))
        self._asked = asked

    def _only_move(self, kernel: KernelState, possible: dict[Move, Subject]) -> Move | None:
        agents = {move.agent: None for move in possible}
        first = self._reduction.first(agents)
        footprint, own = self._reduction.footprint(first), [move for move in possible if move.agent is first]
        if len(own) > 1 or footprint.has_choice or own[0].kind == SIGNAL:
            return None
        if len(agents) == 1:
            return own[0]
        if not self._reduces or footprint.may_end_all or any(isinstance(agent, str) for agent in agents):
            return None
        return own[0] if len(self._reduction.persistent(first, agents, open_instances(kernel))) == 1 else None

    def _note(self, events: list[Event]) -> list[tuple[str, str | None, str]]:
        troubles = {}
        for event in events:
            if event.phase in (Phase.EXECUTING, Phase.SUCCEEDED) and event.task:
                self.started.add(event.task)
            elif event.kind == "warning" and event.data.get("leftover"):
                troubles[event.data["message"]] = "leftover", event.task, event.data["message"]
            elif (fault := event.data.get("fault")) and fault["kind"] == "stuck":
                troubles[fault["message"]] = "deadlock", fault["task"], fault["message"]
        return list(troubles.values())

    def _admit(self, node: Node, kernel: KernelState) -> None:
        node.marking = marking_of(kernel)
        if place := self._ever_growing(node, kernel):
            node.outcome = GROWING
            self.mishaps.append(Mishap("unbounded", None, place, node))
        else:
            node.kernel = kernel
            heappush(self._frontier, (node.length, next(self._order), node))

    def _ever_growing(self, node: Node, kernel: KernelState) -> Place | None:
        """More tokens can change what a gate does, so the stretch that has added them is tried again, and again."""
        crowded = [place for place, size in node.marking.items() if size > self._abstraction.longest_batch + 1]
        earlier, stretch = node.parent, node.moves
        while crowded and earlier and earlier.parent:
            if earlier.marking < node.marking and (
                grown := [p for p in crowded if earlier.marking[p] < node.marking[p]]
            ):
                return grown[0] if self._keeps_growing(kernel, stretch, grown[0]) else None
            earlier, stretch = earlier.parent, earlier.moves + stretch
        return None

    def _keeps_growing(self, kernel: KernelState, stretch: tuple[Move, ...], place: Place) -> bool:
        kernel, _ = snapshot.copies(kernel, None)
        for _ in range(_PUMPS):
            before = marking_of(kernel)
            for move in stretch:
                possible = {} if _has_ended(kernel) else moves_in(self._abstraction, kernel)
                if (plain := move._replace(script=())) not in possible:
                    return False
                moves.make(self._abstraction, kernel, move, possible[plain])
            if not (before < (after := marking_of(kernel)) and before[place] < after[place]):
                return False
        return True

    def _heed_the_ignored(self) -> bool:
        """A loop with no way out must not keep the other branches from ever moving: one of them may end it."""
        trapped = self.trapped()
        for node in reversed(trapped):
            reached = _reach(node)
            moved = {move.agent for one in reached for _, way in one.edges for move in way}
            if node.kernel and (agent := next((one for one in node.ignored if one not in moved), None)):
                self._follow(node, agent, moves_in(self._abstraction, node.kernel))
                return True
        return False


def _reach(node: Node) -> set[Node]:
    found, todo = {node}, [node]
    for one in todo:
        todo += (fresh := {target for target, _ in one.edges} - found)
        found |= fresh
    return found


def _has_ended(kernel: KernelState) -> bool:
    """A workflow that has failed as its author foresaw only lets its running tasks finish."""
    root = kernel.cases[0].root if kernel.cases else None
    return root is None or (root.fault is not None and root.fault.kind != "stuck")
