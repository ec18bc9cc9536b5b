"""A BPMN model as a graph that can be rewritten. Kinds are the names of BPMN's own elements."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from wfsl.diagram.geometry import Point
from wfsl.formats.result import LeftOut, excerpt

START, END, BOUNDARY = "startEvent", "endEvent", "boundaryEvent"
CATCH, THROW = "intermediateCatchEvent", "intermediateThrowEvent"
EXCLUSIVE, INCLUSIVE, PARALLEL = "exclusiveGateway", "inclusiveGateway", "parallelGateway"
RACE, COMPLEX = "eventBasedGateway", "complexGateway"
TASK, SEND, RECEIVE, SUBPROCESS, CALL = "task", "sendTask", "receiveTask", "subProcess", "callActivity"

BY_PEOPLE = ("userTask", "manualTask")
BY_MACHINES = ("serviceTask", "scriptTask", "businessRuleTask")
CONTAINERS = (SUBPROCESS, "transaction", "adHocSubProcess")
ACTIVITIES = (TASK, SEND, RECEIVE, CALL, *BY_PEOPLE, *BY_MACHINES, *CONTAINERS)
EVENTS = (START, END, BOUNDARY, CATCH, THROW)
GATEWAYS = (EXCLUSIVE, INCLUSIVE, PARALLEL, RACE, COMPLEX)

_BESIDE = 40  # how far a node that the author did not draw stands from the one that it serves


@dataclass(frozen=True, slots=True)
class Event:
    """`kind` is an event definition's, such as `timer`. `name` is that of its message, signal, error or link."""

    kind: str = ""
    name: str = ""
    seconds: float | None = None
    date: str = ""
    times: int | None = 1  # how often a timer goes off; None is without end


@dataclass(frozen=True, slots=True)
class Loop:
    """`kind` is `parallel` or `sequential` for several instances, and `while` or `until` for a test first or last."""

    kind: str
    count: int | None = None
    text: str = ""  # the condition, or what gives the instances


@dataclass(eq=False, slots=True)
class Flow:
    source: "Node"
    target: "Node"
    label: str = ""
    condition: str | None = None
    is_default: bool = False
    line: int = 0


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    label: str = ""
    line: int = 0
    centre: Point | None = None
    lane: str = ""
    remarks: list[str] = field(default_factory=list)
    event: Event = field(default_factory=Event)
    loop: Loop | None = None
    inner: "Scope | None" = None  # what a subprocess holds, or a call activity calls
    host: "Node | None" = None  # of a boundary event
    boundaries: "list[Node]" = field(default_factory=list)
    interrupts: bool = True
    is_handler: bool = False  # an event subprocess
    incoming: list[Flow] = field(default_factory=list)
    outgoing: list[Flow] = field(default_factory=list)
    sends: list[str] = field(default_factory=list)  # the workflow's signals
    awaits: str = ""
    is_served: bool = False  # whether something in the file sends what it awaits

    @property
    def successors(self) -> "list[Node]":
        return [flow.target for flow in self.outgoing]

    @property
    def is_choice(self) -> bool:
        return self.kind in (EXCLUSIVE, INCLUSIVE) and len(self.outgoing) > 1

    @property
    def is_join(self) -> bool:
        return self.kind in (PARALLEL, INCLUSIVE) and len(self.incoming) > 1

    def beside(self, kind: str, label: str = "", across: float = 0, down: float = 0) -> "Node":
        """A new node that serves this one."""
        centre = self.centre and Point(self.centre.x + across * _BESIDE, self.centre.y + down * _BESIDE)
        return Node(kind, label, self.line, centre, self.lane)

    def attach(self, boundary: "Node") -> None:
        boundary.host = self
        self.boundaries.append(boundary)

    def note(self, message: str) -> LeftOut:
        return LeftOut(self.line, f"{self.kind} {excerpt(self.label)}" if self.label else self.kind, message)


@dataclass(eq=False, slots=True)
class Scope:
    """A process, or the inside of a subprocess."""

    label: str
    line: int = 0
    remarks: list[str] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    dispatcher: Node | None = None  # leads to a pool's several start events, where the message tells which is meant

    def add(self, node: Node) -> Node:
        self.nodes.append(node)
        return node

    def of_kind(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes if node.kind in kinds]

    def remove(self, node: Node) -> None:
        for flow in {*node.incoming, *node.outgoing}:
            disconnect(flow)
        for boundary in list(node.boundaries):
            self.remove(boundary)
        if node.host:
            node.host.boundaries.remove(node)
        self.nodes.remove(node)

    def put_before(self, node: Node, new: Node) -> Node:
        for flow in list(node.incoming):
            redirect(flow, new)
        connect(self.add(new), node)
        return new

    def put_after(self, node: Node, new: Node) -> Node:
        hand_over(node.outgoing, new)
        connect(node, self.add(new))
        return new


@dataclass(frozen=True, slots=True)
class MessageFlow:
    """An end that is None is a whole pool, or lies outside the file."""

    source: Node | None
    target: Node | None
    label: str = ""


@dataclass(slots=True)
class Model:
    label: str
    pools: list[Scope] = field(default_factory=list)  # the processes that run without being called
    message_flows: list[MessageFlow] = field(default_factory=list)
    lanes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def scopes(self) -> list[Scope]:
        return scopes_within(self.pools)

    @property
    def nodes(self) -> Iterator[Node]:
        return (node for scope in self.scopes for node in scope.nodes)


def scopes_within(outermost: list[Scope]) -> list[Scope]:
    """These, then all that they hold or call."""
    found, seen = list(outermost), set(outermost)
    for scope in found:
        for node in scope.nodes:
            if node.inner and node.inner not in seen:
                seen.add(node.inner)
                found.append(node.inner)
    return found


def connect(
    source: Node, target: Node, label: str = "", condition: str | None = None, is_default: bool = False
) -> Flow:
    flow = Flow(source, target, label, condition, is_default, source.line)
    source.outgoing.append(flow)
    target.incoming.append(flow)
    return flow


def disconnect(flow: Flow) -> None:
    flow.source.outgoing.remove(flow)
    flow.target.incoming.remove(flow)


def redirect(flow: Flow, target: Node) -> None:
    flow.target.incoming.remove(flow)
    flow.target = target
    target.incoming.append(flow)


def hand_over(flows: list[Flow], source: Node) -> None:
    for flow in list(flows):
        flow.source.outgoing.remove(flow)
        flow.source = source
        source.outgoing.append(flow)


def in_flow_order(scope: Scope) -> list[Node]:
    """Each node after those that lead to it, loops aside, and a branch in one piece."""
    seen: set[Node] = set()
    ordered: list[Node] = []
    for root in [*scope.of_kind(START), *(node for node in scope.nodes if not node.incoming), *scope.nodes]:
        finished: list[Node] = []
        stack = [(root, False)]
        while stack:
            node, is_finished = stack.pop()
            if is_finished:
                finished.append(node)
            elif node not in seen:
                seen.add(node)
                stack += [(node, True), *((after, False) for after in (*node.successors, *node.boundaries))]
        ordered += reversed(finished)
    return ordered
