"""Settles where tokens begin and jump, and takes out what a workflow cannot have."""

from wfsl.formats.bpmn.model import (
    BOUNDARY,
    CATCH,
    END,
    EXCLUSIVE,
    PARALLEL,
    RACE,
    RECEIVE,
    START,
    TASK,
    THROW,
    Event,
    Model,
    Node,
    Scope,
    connect,
    disconnect,
)

_AWAITED = ("message", "signal", "timer", "conditional")
_THROWN = ("", "message", "signal", "escalation")
_POSSIBLE = {
    START: ("", *_AWAITED, "escalation", "error"),
    CATCH: ("", *_AWAITED, "link"),
    BOUNDARY: (*_AWAITED, "escalation", "error", "cancel"),
    THROW: (*_THROWN, "link"),
    END: (*_THROWN, "error", "cancel", "terminate"),
}


def prune(model: Model) -> None:
    for scope in model.scopes:
        _drop_compensation(model, scope)
        _mend_events(model, scope)
        _mend_handlers(model, scope)
    for scope in model.scopes:
        _follow_links(model, scope)
        if scope in model.pools:
            _start_on_messages(scope)
        _provide_start(model, scope)
    for node in list(model.nodes):
        if node.inner and all(inner.kind in (START, END) and not inner.event.kind for inner in node.inner.nodes):
            node.remarks += node.inner.remarks
            node.kind, node.inner = TASK, None
    kept = {None, *model.nodes}
    model.message_flows = [flow for flow in model.message_flows if flow.source in kept and flow.target in kept]


def _drop_compensation(model: Model, scope: Scope) -> None:
    for node in list(scope.nodes):
        starts = node.inner.of_kind(START) if node.inner and node.is_handler else []
        if any(one.event.kind == "compensate" for one in (node, *starts)) and node in scope.nodes:
            model.left_out.append(node.note("compensation is not carried over, so nothing is undone"))
            if node.kind in (THROW, END):
                node.event = Event()
            else:
                scope.remove(node)


def _mend_events(model: Model, scope: Scope) -> None:
    for node in scope.of_kind(*_POSSIBLE):
        if node.event.kind not in _POSSIBLE[node.kind]:
            instead = "waits for a signal from outside" if node.host else "is a plain event"
            model.left_out.append(node.note(f"BPMN has no {node.event.kind or 'plain'} event here, so it {instead}"))
            node.event = Event("message") if node.host else Event()


def _mend_handlers(model: Model, scope: Scope) -> None:
    for node in [node for node in scope.nodes if node.is_handler]:
        starts = node.inner.of_kind(START) if node.inner else []
        if node.incoming or node.outgoing or node.boundaries:
            model.left_out.append(node.note("it is wired into its process, so it is taken as a plain subprocess"))
            node.is_handler = False
        elif not starts:
            model.left_out.append(node.note("an event subprocess without a start event never runs"))
            scope.remove(node)
        else:
            for start in starts:
                start.event = start.event if start.event.kind else Event("message")


def _follow_links(model: Model, scope: Scope) -> None:
    links = [node for node in scope.of_kind(THROW, CATCH) if node.event.kind == "link"]
    catches = [node for node in links if node.kind == CATCH]
    landings = {node.event.name.casefold(): node for node in catches}
    for node in links:
        if node.kind == THROW:
            # Where there is only one way to pair them, their names need not agree.
            if landing := landings.get(node.event.name.casefold()) or (catches[0] if len(catches) == 1 else None):
                connect(node, landing)
            else:
                model.left_out.append(node.note("no link event of its name catches it, so its path ends here"))
        node.kind, node.event = EXCLUSIVE, Event()


def _start_on_messages(pool: Scope) -> None:
    """A receive task or an event-based gateway that nothing leads to makes an instance, as a start event does."""
    for gateway in [node for node in pool.of_kind(RACE) if not node.incoming]:
        for flow in list(gateway.outgoing):
            disconnect(flow)
            flow.target.kind = START if not (flow.target.incoming or flow.target.boundaries) else flow.target.kind
        pool.remove(gateway)
    sources = [node for node in pool.nodes if not node.incoming and node.kind != BOUNDARY and not node.is_handler]
    if len(sources) == 1 and sources[0].kind == RECEIVE and not (sources[0].boundaries or sources[0].loop):
        sources[0].kind = START


def _provide_start(model: Model, scope: Scope) -> None:
    """Without start events, all that nothing leads to begins at once. With them, it never runs."""
    flowing = [node for node in scope.nodes if node.kind not in (START, BOUNDARY) and not node.is_handler]
    sources = [node for node in flowing if not node.incoming]
    if scope.of_kind(START):
        model.left_out += [node.note("no flow leads to it, so it never runs") for node in sources]
        return
    first = sources or flowing[:1]
    start = scope.add(first[0].beside(START, across=-3) if first else Node(START))
    for node in first:
        # A flow from the start would be one more for a parallel gateway to wait for.
        connect(start, scope.put_before(node, node.beside(EXCLUSIVE)) if node.kind == PARALLEL else node)
