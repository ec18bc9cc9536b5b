"""Spells out BPMN's shorthands, until each node does one thing: works, sends, waits, asks, joins or passes on."""

from dataclasses import replace

from wfsl.diagram.geometry import Point
from wfsl.formats.bpmn.messages import answers_own_message
from wfsl.formats.bpmn.model import (
    BOUNDARY,
    BY_MACHINES,
    CALL,
    CATCH,
    END,
    EXCLUSIVE,
    GATEWAYS,
    INCLUSIVE,
    PARALLEL,
    RACE,
    RECEIVE,
    SEND,
    START,
    SUBPROCESS,
    TASK,
    THROW,
    Event,
    Model,
    Node,
    Scope,
    connect,
    hand_over,
)
from wfsl.formats.result import LeftOut, excerpt


def expand(model: Model) -> None:
    sending_first = {node for node in model.nodes if node.sends and node.awaits and answers_own_message(model, node)}
    for scope in model.scopes:
        _guard_with_handlers(model, scope)
    for scope in model.scopes:
        for node in list(scope.nodes):
            _separate_conditions(model, scope, node)
        for node in list(scope.nodes):
            is_entry = node.kind == START and scope in model.pools
            _separate_parts(scope, node, node in sending_first, is_entry)
    for scope in model.scopes:
        _merge_starts(scope, scope in model.pools)
        for node in list(scope.nodes):
            _simplify_gateway(model, scope, node)


def _guard_with_handlers(model: Model, scope: Scope) -> None:
    """An event subprocess acts as a boundary event would, if the rest of its scope were one activity."""
    handlers = [node for node in scope.nodes if node.is_handler]
    if not handlers:
        return
    body = Scope(f"{scope.label} main flow".strip(), scope.line, nodes=[n for n in scope.nodes if not n.is_handler])
    starts, scope.nodes = body.of_kind(START), list(handlers)
    whole = scope.add(Node(SUBPROCESS, "Main flow", scope.line, Point(300, 0), inner=body))
    if len(starts) == 1:
        start = scope.add(replace(starts[0], centre=Point(0, 0), outgoing=[], remarks=[], sends=[]))
        starts[0].label, starts[0].awaits, starts[0].event = "", "", Event()
        connect(start, whole)
    else:
        connect(scope.add(Node(START, centre=Point(0, 0))), whole)
        message = "beside other start events and an event subprocess, it is awaited once from the start of the case"
        model.left_out += [start.note(message) for start in starts if start.is_served]
    connect(whole, scope.add(Node(END, centre=Point(600, 0))))
    for row, handler in enumerate(handlers, 1):
        assert handler.inner
        handler.is_handler, handler.centre = False, Point(450, 100 * row)
        for start in handler.inner.of_kind(START):
            trigger = replace(start, kind=BOUNDARY, centre=Point(150, 100 * row), outgoing=[], remarks=[], sends=[])
            whole.attach(scope.add(trigger))
            connect(trigger, handler)
            handler.label = handler.inner.label = handler.label or (start.label and f"On {start.label}")
            start.awaits, start.event = "", Event()


def _separate_conditions(model: Model, scope: Scope, node: Node) -> None:
    """Conditions on the flows out of an activity are a gateway that was not drawn."""
    conditional = [flow for flow in node.outgoing if flow.condition is not None]
    if not conditional or node.kind in GATEWAYS:
        return
    options = [flow for flow in node.outgoing if flow.condition is not None or flow.is_default]
    if len(node.outgoing) == 1:
        if condition := conditional[0].condition:
            message = f"{excerpt(condition)} is on the only way out, so it is taken to hold"
            model.left_out.append(LeftOut(conditional[0].line, "conditionExpression", message))
        return
    has_default = len(options) > len(conditional)
    gateway = scope.add(node.beside(EXCLUSIVE if len(conditional) == 1 else INCLUSIVE, across=2))
    may_take_none = not has_default and len(options) < len(node.outgoing)
    hand_over(options, gateway)
    connect(node, gateway)
    if may_take_none:
        connect(gateway, scope.add(Node(END)), "Otherwise", is_default=True)


def _separate_parts(scope: Scope, node: Node, sends_first: bool, is_entry: bool) -> None:
    """A task has one operation, so further messages, and the test of a loop, become tasks beside it."""
    can_wait = node.kind in (CATCH, RECEIVE, BOUNDARY, START)
    has_copies = bool(node.loop and node.loop.kind in ("parallel", "sequential"))
    is_free = node.kind in (THROW, SEND) or (node.kind in (TASK, CALL, *BY_MACHINES) and not (node.inner or has_copies))
    can_send = is_free and len(node.sends) == 1
    is_repeated = bool(node.loop and node.loop.kind in ("while", "until"))
    extra_wait = node.awaits and (not can_wait or (node.kind == START and node.is_served and not is_entry))
    extra_sends = [] if can_send else node.sends
    if not (extra_wait or extra_sends or is_repeated):
        return
    if node.boundaries:
        scope = _enclose(node)
        node = scope.nodes[0]
    if is_repeated:
        _repeat(scope, node)
    last = node
    if extra_sends:
        node.sends, last = [], _add_sends(scope, node, extra_sends)
    if extra_wait:
        is_after = sends_first or node.kind == START
        waiter = node.beside(CATCH, f"Receive {node.awaits}", 1.5 if is_after else -1)
        waiter.event, waiter.awaits, waiter.is_served, node.awaits = Event("message"), node.awaits, node.is_served, ""
        if is_after:
            scope.put_after(last, waiter)
        else:
            scope.put_before(node, waiter)


def _enclose(node: Node) -> Scope:
    """Makes it a subprocess around itself, so that its boundary events watch over all of its parts."""
    own = replace(node, incoming=[], outgoing=[], boundaries=[], remarks=[])
    inner = Scope(node.label, node.line, nodes=[own])
    inner.put_before(own, own.beside(START, across=-5))
    inner.put_after(own, own.beside(END, across=5))
    node.kind, node.inner, node.loop, node.sends, node.awaits, node.event = SUBPROCESS, inner, None, [], "", Event()
    return inner


def _repeat(scope: Scope, node: Node) -> None:
    assert node.loop
    is_tested_first, condition = node.loop.kind == "while", node.loop.text or None
    verb, side = ("Do", -2) if is_tested_first else ("Repeat", 2)
    test = node.beside(EXCLUSIVE, f"{verb} {node.label or 'it'}?", side)
    onward = node.beside(PARALLEL)
    hand_over(node.outgoing, scope.add(onward))
    if is_tested_first:
        scope.put_before(node, test)
        again = test.outgoing[0]
    else:
        again = connect(scope.add(test), node)
    again.label, again.condition, node.loop = "Yes", condition, None
    connect(node, test)
    connect(test, onward, "No")


def _add_sends(scope: Scope, node: Node, signals: list[str]) -> Node:
    """Gives the node after which all of them are sent. They go side by side, since BPMN gives them no order."""
    senders = [
        node.beside(THROW, f"Send {signal}", -1.5 if node.kind == END else 1, 2 * row)
        for row, signal in enumerate(signals)
    ]
    for sender, signal in zip(senders, signals, strict=True):
        sender.sends = [signal]
    if node.kind == END:
        if len(senders) == 1 and node.label:
            senders[0].label, node.label = node.label, ""
        node = scope.put_before(node, node.beside(EXCLUSIVE))
    if len(senders) == 1:
        return scope.put_after(node, senders[0])
    join = scope.add(node.beside(PARALLEL, across=-0.7 if node.kind == EXCLUSIVE else 1.3))
    hand_over(node.outgoing, join)
    fork = scope.put_after(node, node.beside(PARALLEL))
    for sender in senders:
        connect(fork, scope.add(sender))
        connect(sender, join)
    return join


def _merge_starts(scope: Scope, is_pool: bool) -> None:
    """Several start events are alternatives, but for the plain ones of a subprocess, which all begin."""
    starts = scope.of_kind(START)
    if len(starts) < 2:
        return
    first = min(starts, key=lambda start: start.centre or Point(0, 0))
    begin_together = not is_pool and not any(start.event.kind for start in starts)
    gateway = scope.add(first.beside(PARALLEL if begin_together else EXCLUSIVE, "How did it begin?", across=-1))
    scope.put_before(gateway, first.beside(START, across=-4))
    for start in starts:
        connect(gateway, start, start.label or start.awaits)
        start.kind = PARALLEL
    if is_pool and any(start.is_served for start in starts):
        scope.dispatcher = gateway


def _simplify_gateway(model: Model, scope: Scope, node: Node) -> None:
    if node.kind == RACE and any(after.kind not in (CATCH, RECEIVE) for after in node.successors):
        model.left_out.append(node.note("not all of its paths begin with an event, so a person chooses"))
        node.kind = EXCLUSIVE
    if node.is_join and node.is_choice:
        scope.put_before(node, node.beside(node.kind, across=-2))
