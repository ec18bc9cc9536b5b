"""Decides which signal each node sends or awaits.

A workflow's signal is taken by one waiting task. So each receiver gets a name of its own, and a sender sends one
signal for each receiver that it reaches.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import count

from wfsl.formats.bpmn.model import BOUNDARY, CATCH, END, RECEIVE, SEND, START, THROW, Model, Node, scopes_within

_SIGNALLED = ("message", "signal", "escalation")
_MADE_UP = re.compile(r"\d{6}|[0-9a-f]{8}-|_\d[0-9a-z]{6}$")  # by a tool, for a message that nobody named


def assign_signals(model: Model) -> None:
    senders, names = _senders_by_receiver(model), _Names()
    titles = {flow.target: flow.label for flow in reversed(model.message_flows) if flow.label}
    entries = {start for pool in model.pools for start in pool.of_kind(START)}
    for receiver in sorted((node for node in model.nodes if node in senders), key=lambda node: not senders[node]):
        sources = senders[receiver]
        labels = [receiver.label, *(source.label for source in sources)][:: 1 if receiver.event.kind else -1]
        wishes = [titles.get(receiver, ""), receiver.event.name, *(source.event.name for source in sources), *labels]
        wish = min(filter(None, wishes), key=lambda wish: bool(_MADE_UP.search(wish)), default=receiver.event.kind)
        if not sources:
            sharers: Hashable = "from outside"
        else:  # every rule that listens hears a signal, so pools that begin together can share one
            sharers = frozenset(sources) if receiver in entries else receiver
        receiver.awaits, receiver.is_served = names.take(wish or "message", sharers), bool(sources)
        for source in sources:
            source.sends += [receiver.awaits] * (receiver.awaits not in source.sends)
    for flow in model.message_flows:
        if (sender := flow.source) and not flow.target:
            sender.sends.append(names.take(flow.label or sender.event.name or sender.label or "message", "to outside"))
    for node in filter(_throws, model.nodes):
        node.sends = node.sends or [names.take(node.event.name or node.label or node.event.kind, "to outside")]


def _senders_by_receiver(model: Model) -> dict[Node, list[Node]]:
    """A message goes where its flows lead. One without flows, and a signal, reach all that name it."""
    senders: dict[Node, list[Node]] = defaultdict(list)
    for flow in model.message_flows:
        if flow.target:
            senders[flow.target] += [flow.source] if flow.source else []
    drawn = {flow.source for flow in model.message_flows}
    by_name: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in filter(_throws, model.nodes):
        if _subject(node)[1] and (node.event.kind != "message" or node not in drawn):
            by_name[_subject(node)].append(node)
    for node in model.nodes:
        if node.kind in (START, CATCH, BOUNDARY, RECEIVE) and node.event.kind in (*_SIGNALLED, "conditional"):
            senders[node] += _escalating_to(node, model) if node.event.kind == "escalation" else by_name[_subject(node)]
    return dict(senders)


def _throws(node: Node) -> bool:
    return node.kind in (THROW, END, SEND) and node.event.kind in _SIGNALLED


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
        self._given: dict[tuple[str, Hashable], str] = {}
        self._taken: set[str] = set()

    def take(self, wish: str, sharers: Hashable) -> str:
        """Those with the same wish get the same name only if they are of the same sharers."""
        if (wish, sharers) not in self._given:
            name = wish
            while name in self._taken:
                name = f"{wish} ({next(self._numbers[wish])})"
            self._taken.add(name)
            self._given[wish, sharers] = name
        return self._given[wish, sharers]
