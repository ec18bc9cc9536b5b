"""Moves tokens through triggers. A token enters at a leaf, climbs as joins open, and at the top opens the rule."""

from collections import deque
from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import islice

from wfexec.kernel import editions
from wfexec.kernel.compiled import CompiledRule, CompiledTask, Join, Leaf
from wfexec.kernel.core.tokens import credits_of, rounds_of, tokens_in
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.tokens import GateState, JoinedTokens, Token, TokenTree
from wfsl.model.structures import CANCELLED, EMITTED

Openings = list[tuple[CompiledRule, TokenTree]]


@inline
def place(instance: Instance, leaves: Sequence[Leaf], token: Token, openings: Openings) -> None:
    """Places a token on these leaves, and adds the rules that it opens to `openings`."""
    for leaf in leaves:
        if leaf.is_ordered and _is_early(instance, leaf, token):
            _hold_back(instance, leaf, token)
        else:
            _deliver(instance, leaf, token, openings)


@inline
def _is_early(instance: Instance, leaf: Leaf, token: Token) -> bool:
    may_have_older = instance.failed or leaf.task in instance.live_by_task
    return leaf.task in instance.early or (_must_wait(instance, leaf, token) if may_have_older else False)


def _hold_back(instance: Instance, leaf: Leaf, token: Token) -> None:
    assert leaf.task
    waiting = instance.early.setdefault(leaf.task, {}).setdefault(leaf, [])
    heappush(waiting, (token.activation, instance.kernel.next_serial(), token))


def admit_early(instance: Instance, task: CompiledTask, openings: Openings) -> None:
    """Delivers the tokens that were waiting for those of older activations, once their turn has come."""
    early = instance.early[task]
    due = []
    for leaf, waiting in list(early.items()):
        while waiting and not _must_wait(instance, leaf, waiting[0][2]):
            due.append((*heappop(waiting), leaf))
        if not waiting:
            del early[leaf]
    if not early:
        del instance.early[task]
    for *_, token, leaf in sorted(due):
        _deliver(instance, leaf, token, openings)


def withdraw(instance: Instance, task: CompiledTask, activation: int, openings: Openings) -> list[tuple[Leaf, Token]]:
    """Takes back an activation's unspent tokens, and returns them with their leaves.

    Other tokens that an inner join took together with one of them go back to that join.
    """
    taken: list[tuple[Leaf, Token]] = []

    def holds_own(tokens: TokenTree) -> bool:
        return any(token.activation == activation and token.state != EMITTED for token in tokens_in(tokens))

    def take_apart(tokens: TokenTree, feeds: list[Leaf | Join]) -> None:
        if isinstance(tokens, Token):
            leaves = (one for one in feeds if isinstance(one, Leaf) and one.task is task and tokens.state in one.states)
            taken.append((next(leaves), tokens))
        else:
            gate = instance.gates.setdefault(tokens.join, GateState())
            gate.owed = {slot: number for slot, number in gate.owed.items() if number != tokens.round}
            for slot, part in reversed(tokens.parts):
                if holds_own(part):
                    take_apart(part, tokens.join.feeds[slot])
                elif slot not in tokens.join.kept:
                    gate.inboxes.setdefault(slot, deque()).appendleft(part)

    def take_from(join: Join) -> None:
        inboxes = instance.gates[join].inboxes if join in instance.gates else {}
        for slot, inbox in list(inboxes.items()):
            for tokens in list(filter(holds_own, inbox)):
                inbox.remove(tokens)
                take_apart(tokens, join.feeds[slot])
            if not inbox:
                del inboxes[slot]

    earlier = [leaves for state, leaves in task.leaves.items() if task.states.ahead.get(state)]
    if not earlier:
        return taken
    for leaf, waiting in instance.early.get(task, {}).items():
        taken += [(leaf, token) for _, _, token in waiting if holds_own(token)]
        waiting[:] = [entry for entry in waiting if not holds_own(entry[2])]
        heapify(waiting)
    for rule in dict.fromkeys(leaf.rule for leaves in earlier for leaf in leaves):
        for join in rule.joins:
            take_from(join)
        for join in rule.joins:
            if join in instance.gates:
                open_while_ready(instance, join, instance.gates[join], openings)
    return taken


def clear(instance: Instance, rule: CompiledRule) -> None:
    """Drops the rule's tokens. An `n of` that has opened still awaits its stragglers, or they would open it again."""
    for join in rule.joins:
        if gate := instance.gates.pop(join, None):
            _discard(instance, *(tokens for inbox in gate.inboxes.values() for tokens in inbox))
            instance.kernel.recorder.gate_changed(instance, join)
            if gate.owed and instance.kernel.edition >= editions.STRAGGLERS_OUTLAST_CANCELS:
                instance.gates[join] = GateState(owed=gate.owed)
    for leaf in rule.leaves:
        if leaf.task in instance.early:
            _discard(instance, *(token for _, _, token in instance.early[leaf.task].pop(leaf, ())))


def _discard(instance: Instance, *trees: TokenTree) -> None:
    for tokens in trees:
        if credits := credits_of(tokens):
            instance.kernel.hooks.release_credits(instance.kernel, credits)


@harmless
def _must_wait(instance: Instance, leaf: Leaf, token: Token) -> bool:
    """Tells whether an older activation of the same task may still send a token to this leaf."""
    retriable = (one for one in instance.failed if one.state != CANCELLED)
    if any(one.task is leaf.task and one.id < token.activation for one in retriable):
        return True
    for older in instance.live_by_task.get(leaf.task, {}).values():  # type: ignore[arg-type]
        if older.id >= token.activation:
            return False
        if older.may_enter(leaf.states):
            return True
    return False


@inline
def _deliver(instance: Instance, source: Leaf | Join, tokens: TokenTree, openings: Openings) -> None:
    join = source.parent
    if join is None:
        openings.append((source.rule, tokens))
        return
    if join in instance.gates:
        gate = instance.gates[join]
    else:
        gate = instance.gates[join] = GateState()
    if source.slot in gate.inboxes:
        gate.inboxes[source.slot].append(tokens)
    else:
        gate.inboxes[source.slot] = deque((tokens,))
    open_while_ready(instance, join, gate, openings)


@inline
def open_while_ready(instance: Instance, join: Join, gate: GateState, openings: Openings) -> None:
    while _is_ready(instance, join, gate):
        open_join(instance, join, gate, _slots_to_take(join, gate), openings)
    if not gate.inboxes and not gate.owed:
        del instance.gates[join]
    instance.kernel.recorder.gate_changed(instance, join)


@inline
def _is_ready(instance: Instance, join: Join, gate: GateState) -> bool:
    """Tells whether the join opens on its tokens alone."""
    inboxes = gate.inboxes
    if join.kind in ("times", "up to"):
        return 0 in inboxes and len(inboxes[0]) >= join.count
    if join.kind == "of":
        _absorb_stragglers(instance, join, gate)
        return not gate.owed and len(inboxes) >= join.count
    return len(inboxes) == len(join.feeds)


@inline
def _slots_to_take(join: Join, gate: GateState) -> Sequence[int]:
    if join.kind in ("times", "up to"):
        return (0,) * join.count
    return list(islice(gate.inboxes, join.count)) if join.kind == "of" else range(len(join.feeds))


def _absorb_stragglers(instance: Instance, join: Join, gate: GateState) -> None:
    """Discards the tokens that reach an `n of` late for a round in which it has opened already."""
    for slot in gate.owed.keys() & gate.inboxes.keys():
        inbox = gate.inboxes[slot]
        if late := next((one for one in inbox if (rounds_of(one) or {}).get(join, 0) < gate.owed[slot]), None):
            inbox.remove(late)
            _discard(instance, late)
            del gate.owed[slot]
            if not inbox:
                del gate.inboxes[slot]


@inline
def open_join(instance: Instance, join: Join, gate: GateState, slots: Sequence[int], openings: Openings) -> None:
    """Takes a token from each of these slots, and passes them on together."""
    joined = JoinedTokens(join, [])
    for slot in slots:
        inbox = gate.inboxes[slot]
        joined.parts.append((slot, inbox[0] if slot in join.kept else inbox.popleft()))
        if not inbox:
            del gate.inboxes[slot]
    if join.kind == "of":
        _await_stragglers(instance, joined, gate, slots)
    _deliver(instance, join, joined, openings)


def _await_stragglers(instance: Instance, joined: JoinedTokens, gate: GateState, slots: Sequence[int]) -> None:
    joined.round = instance.kernel.next_serial()
    gate.owed = {slot: joined.round for slot in range(len(joined.join.feeds)) if slot not in slots}
