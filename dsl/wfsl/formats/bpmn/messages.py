"""Decides which signal each node sends or awaits.

A workflow's signal is taken by one waiting task. So each receiver gets a name of its own, and a sender sends one
signal for each receiver that it reaches.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from wfsl.formats.bpmn.model import BOUNDARY, CATCH, END, RECEIVE, SEND, START, THROW, Model, Node, scopes_within

_SIGNALLED = ("message", "signal", "escalation")


def assign_signals(model: Model) -> None:
    nodes = list(model.nodes)
    senders: dict[Node, list[Node]] = defaultdict(list)
    titles: dict[Node | None, str] = {}
    for flow in model.message_flows:
        titles[flow.target] = titles.get(flow.target) or flow.label
        if flow.target:
            senders[flow.target] += [flow.source] if flow.source else []
    throwers = [node for node in nodes if node.kind in (THROW, END, SEND) and node.event.kind in _SIGNALLED]
    drawn = {flow.source for flow in model.message_flows}
    by_name: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in throwers:
        if node.event.kind != "message" or node not in drawn:
            by_name[_subject(node)].append(node)
    for node in nodes:
        if node.kind in (START, CATCH, BOUNDARY, RECEIVE) and node.event.kind in (*_SIGNALLED, "conditional"):
            if node.event.kind == "escalation":
                senders[node] += _escalating_to(node, model)
            elif node not in senders:
                senders[node] += by_name[_subject(node)] if _subject(node)[1] else []

    names = _Names()
    first_nodes = {start for pool in model.pools for start in pool.of_kind(START)}
    broadcasts: dict[tuple[str, str], str] = {}
    for receiver in [node for node in nodes if node in senders]:
        sources = senders[receiver]
        titled = [titles.get(receiver), receiver.event.name, *(one.event.name for one in sources), receiver.label]
        wish = next(filter(None, titled), None) or next((one.label for one in sources if one.label), None)
        if receiver in first_nodes and receiver.event.kind == "signal":  # every rule that listens hears it
            subject = _subject(receiver)
            receiver.awaits = broadcasts[subject] = broadcasts.get(subject) or names.take(wish or "signal")
        else:
            receiver.awaits = names.take(wish or receiver.event.kind or "message")
        receiver.is_served = bool(sources)
        for source in sources:
            source.sends += [receiver.awaits] * (receiver.awaits not in source.sends)
    for flow in model.message_flows:
        if flow.source and not flow.target:
            flow.source.sends.append(names.take(flow.label or flow.source.event.name or flow.source.label or "message"))
    for node in throwers:
        node.sends = node.sends or [names.take(node.event.name or node.label or node.event.kind)]


def answers_own_message(model: Model, node: Node) -> bool:
    """Whether what the node awaits may follow from what it sends, so that it has to send first."""
    receivers: dict[str, list[Node]] = defaultdict(list)
    after_inner: dict[Node, list[Node]] = defaultdict(list)
    for one in model.nodes:
        receivers[one.awaits].append(one)
        for inner in one.inner.nodes if one.inner else ():
            after_inner[inner].append(one)
    found = [receiver for name in node.sends for receiver in receivers[name]]
    seen = {node, *found}
    for one in found:
        if node.awaits in one.sends:
            return True
        heard = [receiver for name in one.sends for receiver in receivers[name]]
        onward = {*one.successors, *one.boundaries, *heard, *after_inner[one], *(one.inner.nodes if one.inner else ())}
        found += onward - seen
        seen |= onward
    return False


def _subject(node: Node) -> tuple[str, str]:
    """Models that only illustrate name no signal, and give both ends one label instead."""
    return node.event.kind, (node.event.name or node.label * (node.event.kind == "signal")).casefold()


def _escalating_to(catcher: Node, model: Model) -> Iterator[Node]:
    """An escalation rises from within the activity, or from within the scope of the event subprocess."""
    if catcher.host:
        around = [catcher.host.inner] if catcher.host.inner else []
    else:
        handlers = ((scope, node.inner) for scope in model.scopes for node in scope.nodes if node.is_handler)
        around = [scope for scope, inner in handlers if inner and catcher in inner.nodes]
    for scope in scopes_within(around):
        for node in scope.of_kind(THROW, END) if catcher not in scope.nodes else ():
            is_meant = not (catcher.event.name and node.event.name) or catcher.event.name == node.event.name
            if node.event.kind == "escalation" and is_meant:
                yield node


class _Names:
    def __init__(self) -> None:
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        self._taken: set[str] = set()

    def take(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            name = f"{wish} ({next(self._numbers[wish])})"
        self._taken.add(name)
        return name
