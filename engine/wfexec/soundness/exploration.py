"""Searches the states of one workflow, taking first those that the fewest moves lead to."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from wfexec.kernel import snapshot
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Event, Phase
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.soundness import moves
from wfexec.soundness.abstraction import Abstraction
from wfexec.soundness.moves import SIGNAL, Agent, LivelockError, Move, Subject, moves_in, open_instances
from wfexec.soundness.reduction import PartialOrderReduction
from wfexec.soundness.states import Marking, Place, fingerprint, marking_of
from wfsl.graphs import breadth_first

FINISHED = "finished"
STUCK = "stuck"
GROWING = "growing"
# With no data, only the rules can cause these faults.
_FLAWS_BY_FAULT = {"output": "missing-output", "not_enough": "not-enough"}
_GROWTH_REPEATS = 3  # how often a sequence of moves that added tokens must do so again to count as unbounded


@dataclass(eq=False, slots=True)
class SearchNode:
    parent: "SearchNode | None"
    moves: tuple[Move, ...]  # from the parent to this state
    length: int = 0
    kernel: KernelState | None = None
    marking: Marking = field(default_factory=Marking)
    outcome: str = ""
    edges: list[tuple["SearchNode", tuple[Move, ...]]] = field(default_factory=list)
    ignored: list[Agent] = field(default_factory=list)  # they could move here, and the reduction has passed them over

    @property
    def moves_from_start(self) -> list[Move]:
        ancestors = [self]
        while ancestors[-1].parent:
            ancestors.append(ancestors[-1].parent)
        return [move for node in reversed(ancestors) for move in node.moves]


@dataclass(frozen=True, slots=True)
class Violation:
    kind: str  # deadlock, leftover, unbounded, or a value of `_FLAWS_BY_FAULT`
    task: str | None  # the path of the compound task in which it happens
    detail: str | Place
    node: SearchNode


class Exploration:
    def __init__(self, abstraction: Abstraction, is_over: Callable[[int], bool], reduces: bool = True) -> None:
        """`is_over` is called with the number of states so far, and ends the search when it returns True."""
        self._abstraction = abstraction
        self._is_over = is_over
        self._reduces = reduces
        self._reduction = PartialOrderReduction(abstraction)
        self._order = count()
        self._known: dict[Hashable, SearchNode] = {}
        self._frontier: list[tuple[int, int, SearchNode]] = []
        self.root = SearchNode(None, ())
        self.nodes = [self.root]
        self.violations = list[Violation]()
        self.started: set[str] = set()  # the paths of tasks
        self.is_livelocked = False
        self._asked: tuple[bool, ...] = ()  # the answers to the conditions that the latest move met

    def run(self) -> bool:
        """Runs the search, and returns False if it was cut short."""
        try:
            for script in self._scripts():
                self._arrive(
                    self.root,
                    [Move(moves.BEGIN, "", "", script=script)],
                    *moves.initial_state(self._abstraction, script),
                )
            while self._frontier or self._follow_ignored():
                if self._is_over(len(self.nodes)):
                    return False
                if self._frontier:
                    self._expand(heappop(self._frontier)[2])
        except LivelockError:
            self.is_livelocked = True
            return False
        except TimeoutError:
            return False
        return True

    def trapped(self) -> list[SearchNode]:
        """Returns the states from which no ending, good or bad, can be reached. Unexplored states count as endings."""
        return self.unable_to_reach(
            [*(node for node in self.nodes if node.outcome), *(node for *_, node in self._frontier)]
        )

    def unable_to_reach(
        self, goals: list[SearchNode], is_open: Callable[[Move], bool] = lambda move: True
    ) -> list[SearchNode]:
        sources: dict[SearchNode, list[SearchNode]] = {}
        for node in self.nodes:
            for target, way in node.edges:
                if all(map(is_open, way)):
                    sources.setdefault(target, []).append(node)
        able = set(breadth_first(goals, lambda node: sources.get(node, ())))
        return [node for node in self.nodes if node not in able]

    def _scripts(self) -> Iterator[tuple[bool, ...]]:
        """Yields every way to answer a move's conditions. The caller must make the move before asking for the next."""
        todo: list[tuple[bool, ...]] = [()]
        while todo:
            if self._is_over(len(self.nodes)):
                raise TimeoutError
            script = todo.pop()
            yield script
            todo += ((*self._asked[:at], True) for at in range(len(script), len(self._asked)))

    def _expand(self, node: SearchNode) -> None:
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

    def _follow(self, node: SearchNode, first: Agent, possible: dict[Move, Subject]) -> list[bool]:
        """Makes the moves of a persistent set, and returns for each whether it ended the workflow."""
        assert node.kernel
        agents = self._reduction.ranked({move.agent: None for move in possible})
        chosen = set(self._reduction.persistent(first, agents, open_instances(node.kernel))).intersection(node.ignored)
        node.ignored = [agent for agent in node.ignored if agent not in chosen]
        ends = []
        for move in (move for move in possible if move.agent in chosen):
            for script in self._scripts():
                kernel, own = snapshot.copies(node.kernel, possible[move])
                scripted = move._replace(script=script)
                events = moves.make(self._abstraction, kernel, scripted, own)
                ends.append(_has_ended(kernel))
                self._arrive(node, [scripted], kernel, events)
        return ends

    def _arrive(self, parent: SearchNode, way: list[Move], kernel: KernelState, events: list[Event]) -> None:
        """Records the state after a move, and goes on for as long as only one move is worth making.

        Such moves need no copy of the state, so a series of them becomes one edge.
        """
        asked = tuple(answer for _, answer in self._abstraction.conditions.asked)
        movers = set[Agent]()
        violations = self._note(events)
        while not ((is_stuck := any(kind == "deadlock" for kind, _, _ in violations)) or _has_ended(kernel)):
            if not (possible := moves_in(self._abstraction, kernel)):
                is_failing = any(instance.fault for instance in open_instances(kernel))
                events = moves.give_up(self._abstraction, kernel)
                way.append(Move(moves.GIVE_UP, "", ""))
                if not is_failing:
                    violations += self._note(events)
            elif not violations and (move := self._only_move(kernel, possible)) and move.agent not in movers:
                movers.add(move.agent)
                way.append(move)
                violations = self._note(moves.make(self._abstraction, kernel, move, possible[move]))
            else:
                break
        if (fault := _fault_of_case(kernel)) and fault.kind in _FLAWS_BY_FAULT:
            violations.append((_FLAWS_BY_FAULT[fault.kind], fault.task, _message_of(fault)))
        node = new = SearchNode(parent, tuple(way), parent.length + len(way))
        self.violations += (Violation(*violation, node) for violation in violations)
        if is_stuck:
            node.outcome = STUCK
        elif _has_ended(kernel):
            node.outcome = FINISHED
        elif (node := self._known.setdefault(fingerprint(kernel), new)) is new:
            self._admit(node, kernel)
        if node is new:
            self.nodes.append(new)
        parent.edges.append((node, new.moves))
        self._asked = asked

    def _only_move(self, kernel: KernelState, possible: dict[Move, Subject]) -> Move | None:
        agents = {move.agent: None for move in possible}
        first = self._reduction.first(agents)
        footprint = self._reduction.footprint(first)
        own = [move for move in possible if move.agent is first]
        if len(own) > 1 or footprint.has_choice or own[0].kind == SIGNAL:
            return None
        if len(agents) == 1:
            return own[0]
        if not self._reduces or footprint.may_end_all or any(isinstance(agent, str) for agent in agents):
            return None
        return own[0] if len(self._reduction.persistent(first, agents, open_instances(kernel))) == 1 else None

    def _note(self, events: list[Event]) -> list[tuple[str, str | None, str]]:
        violations = {}
        for event in events:
            if event.phase in (Phase.EXECUTING, Phase.SUCCEEDED) and event.task:
                self.started.add(event.task)
            elif event.kind == "warning" and event.data.get("leftover"):
                violations[event.data["message"]] = "leftover", event.task, event.data["message"]
            elif (fault := event.data.get("fault")) and fault["kind"] == "stuck":
                violations[fault["message"]] = "deadlock", fault["task"], fault["message"]
        return list(violations.values())

    def _admit(self, node: SearchNode, kernel: KernelState) -> None:
        node.marking = marking_of(kernel)
        if place := self._ever_growing(node, kernel):
            node.outcome = GROWING
            self.violations.append(Violation("unbounded", None, place, node))
        else:
            node.kernel = kernel
            heappush(self._frontier, (node.length, next(self._order), node))

    def _ever_growing(self, node: SearchNode, kernel: KernelState) -> Place | None:
        """Returns a place whose tokens grow without bound, if the moves that led to this state show one.

        More tokens can change what a gate does, so the moves that added them are repeated several times to be sure.
        """
        crowded = [place for place, size in node.marking.items() if size > self._abstraction.longest_batch + 1]
        earlier = node.parent
        sequence = node.moves
        while crowded and earlier and earlier.parent:
            grown = [place for place in crowded if earlier.marking[place] < node.marking[place]]
            if grown and earlier.marking < node.marking:
                return grown[0] if self._keeps_growing(kernel, sequence, grown[0]) else None
            sequence = earlier.moves + sequence
            earlier = earlier.parent
        return None

    def _keeps_growing(self, kernel: KernelState, sequence: tuple[Move, ...], place: Place) -> bool:
        kernel, _ = snapshot.copies(kernel, None)
        for _ in range(_GROWTH_REPEATS):
            before = marking_of(kernel)
            for move in sequence:
                possible = {} if _has_ended(kernel) else moves_in(self._abstraction, kernel)
                if (plain := move._replace(script=())) not in possible:
                    return False
                moves.make(self._abstraction, kernel, move, possible[plain])
            after = marking_of(kernel)
            if not (before < after and before[place] < after[place]):
                return False
        return True

    def _follow_ignored(self) -> bool:
        """Follows a move that the reduction passed over in a loop with no way out, since that move may end it.

        Returns False if there is no such move.
        """
        trapped = self.trapped()
        for node in reversed(trapped):
            reached = breadth_first([node], lambda other: [target for target, _ in other.edges])
            moved = {move.agent for other in reached for _, way in other.edges for move in way}
            if node.kernel and (agent := next((other for other in node.ignored if other not in moved), None)):
                self._follow(node, agent, moves_in(self._abstraction, node.kernel))
                return True
        return False


def _fault_of_case(kernel: KernelState) -> Fault | None:
    case = kernel.cases.get(0) or kernel.last_failed
    return case.root.fault if case and case.root else None


def _message_of(fault: Fault) -> str:
    if fault.kind == "not_enough":  # The kernel's message counts the search's copies, which are not the real ones.
        return f"a rule can end `{fault.task}` before as many copies have succeeded as its `at least` asks for"
    return fault.message.replace(" ended without ", " can end without ")


def _has_ended(kernel: KernelState) -> bool:
    """Tells whether the case has ended. One that failed as its author foresaw counts, though tasks may still run."""
    root = kernel.cases[0].root if kernel.cases else None
    return root is None or (root.fault is not None and root.fault.kind != "stuck")
