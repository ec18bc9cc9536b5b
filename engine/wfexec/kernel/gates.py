"""OR-AND gates. A token enters at a leaf and climbs as far as joins open; what reaches the top opens the rule."""

from collections import deque
from heapq import heapify, heappop, heappush
from itertools import islice

from wfexec.kernel import editions, streams
from wfexec.kernel.parcels import credits_of, rounds_of, tokens_in
from wfexec.kernel.plan import Join, Leaf, RulePlan, TaskPlan
from wfexec.kernel.reach import can_still_come
from wfexec.kernel.state import Bundle, Gate, Instance, Parcel, Token
from wfsl.model.structures import EMITTED

Openings = list[tuple[RulePlan, Parcel]]


def place(instance: Instance, leaves: list[Leaf], token: Token, openings: Openings) -> None:
    for leaf in leaves:
        if leaf.is_ordered and leaf.task and (leaf.task in instance.early or _must_wait(instance, leaf, token)):
            waiting = instance.early.setdefault(leaf.task, {}).setdefault(leaf, [])
            heappush(waiting, (token.activation, instance.world.next_serial(), token))
        else:
            _deliver(instance, leaf, token, openings)


def admit_early(instance: Instance, task: TaskPlan, openings: Openings) -> None:
    """Lets in the tokens that came before those of older activations, once their turn has come."""
    early, due = instance.early[task], []
    for leaf, waiting in list(early.items()):
        while waiting and not _must_wait(instance, leaf, waiting[0][2]):
            due.append((*heappop(waiting), leaf))
        if not waiting:
            del early[leaf]
    if not early:
        del instance.early[task]
    for *_, token, leaf in sorted(due):
        _deliver(instance, leaf, token, openings)


def reconsider(instance: Instance) -> Openings | None:
    """Moves the first join that waits for something which can no longer come. None if there is no such join."""
    for join in instance.flow.watchful:
        if (gate := instance.gates.get(join)) is None:
            continue
        openings: Openings = []
        if join.kind == "of":
            lost = [slot for slot, number in gate.owed.items() if not can_still_come(instance, join, slot, number)]
            if not lost:
                continue
            for slot in lost:
                del gate.owed[slot]
        elif join.kind == "up to":
            if can_still_come(instance, join, 0):
                continue
            _open(instance, join, gate, [0] * len(gate.inboxes[0]), openings)
        elif any(can_still_come(instance, join, slot) for slot in range(len(join.feeds)) if slot not in gate.inboxes):
            continue
        else:
            _open(instance, join, gate, sorted(gate.inboxes), openings)
        _open_while_ready(instance, join, gate, openings)
        return openings
    return None


def withdraw(instance: Instance, task: TaskPlan, activation: int, openings: Openings) -> list[tuple[Leaf, Token]]:
    """Takes back an activation's unspent tokens. Those that an inner join took along with one go back to it."""
    taken: list[tuple[Leaf, Token]] = []

    def is_its(token: Token) -> bool:
        return token.activation == activation and token.state != EMITTED

    def holds_it(parcel: Parcel) -> bool:
        return any(map(is_its, tokens_in(parcel)))

    def take_apart(parcel: Parcel, feeds: list[Leaf | Join]) -> None:
        if isinstance(parcel, Token):
            leaves = (one for one in feeds if isinstance(one, Leaf) and one.task is task and parcel.state in one.states)
            taken.append((next(leaves), parcel))
        else:
            gate = instance.gates.setdefault(parcel.join, Gate())
            gate.owed = {slot: number for slot, number in gate.owed.items() if number != parcel.round}
            for slot, part in reversed(parcel.parts):
                if holds_it(part):
                    take_apart(part, parcel.join.feeds[slot])
                elif slot not in parcel.join.kept:
                    gate.inboxes.setdefault(slot, deque()).appendleft(part)

    earlier = [leaves for state, leaves in task.leaves.items() if task.shape.ahead.get(state)]
    for leaf, waiting in instance.early.get(task, {}).items() if earlier else ():
        taken += [(leaf, token) for _, _, token in waiting if is_its(token)]
        waiting[:] = [entry for entry in waiting if not is_its(entry[2])]
        heapify(waiting)
    for rule in dict.fromkeys(leaf.rule for leaves in earlier for leaf in leaves):
        for join in rule.joins:
            inboxes = instance.gates[join].inboxes if join in instance.gates else {}
            for slot, inbox in list(inboxes.items()):
                for parcel in [parcel for parcel in inbox if holds_it(parcel)]:
                    inbox.remove(parcel)
                    take_apart(parcel, join.feeds[slot])
                if not inbox:
                    del inboxes[slot]
        for join in rule.joins:
            if join in instance.gates:
                _open_while_ready(instance, join, instance.gates[join], openings)
    return taken


def clear(instance: Instance, rule: RulePlan) -> None:
    """Drops the rule's tokens. An `n of` that has opened still awaits its stragglers, or they would open it again."""
    for join in rule.joins:
        if gate := instance.gates.pop(join, None):
            _discard(instance, *(parcel for inbox in gate.inboxes.values() for parcel in inbox))
            _report(instance, join, 0)
            if gate.owed and instance.world.edition >= editions.STRAGGLERS_OUTLAST_CANCELS:
                instance.gates[join] = Gate(owed=gate.owed)
    for leaf in rule.leaves:
        if leaf.task in instance.early:
            _discard(instance, *(token for _, _, token in instance.early[leaf.task].pop(leaf, ())))


def _discard(instance: Instance, *parcels: Parcel) -> None:
    for parcel in parcels:
        streams.release(instance.world, credits_of(parcel))


def _must_wait(instance: Instance, leaf: Leaf, token: Token) -> bool:
    if any(one.task is leaf.task and one.id < token.activation for one in instance.failed):  # it may be tried again
        return True
    for older in instance.live.get(leaf.task, {}).values():  # type: ignore[arg-type]
        if older.id >= token.activation:
            return False
        if older.may_enter(leaf.states):
            return True
    return False


def _deliver(instance: Instance, source: Leaf | Join, parcel: Parcel, openings: Openings) -> None:
    join = source.parent
    if join is None:
        openings.append((source.rule, parcel))
        return
    gate = instance.gates.get(join)
    if gate is None:
        gate = instance.gates[join] = Gate()
    gate.inboxes.setdefault(source.slot, deque()).append(parcel)
    _open_while_ready(instance, join, gate, openings)


def _open_while_ready(instance: Instance, join: Join, gate: Gate, openings: Openings) -> None:
    while slots := _ready_slots(instance, join, gate):
        _open(instance, join, gate, slots, openings)
    if not gate.inboxes and not gate.owed:
        del instance.gates[join]
    is_batch = join.kind in ("times", "up to") and gate.inboxes
    _report(instance, join, len(gate.inboxes[0]) if is_batch else len(gate.inboxes))


def _report(instance: Instance, join: Join, held: int) -> None:
    if instance.world.ledger:
        return
    needs = len(join.feeds) if join.kind == "some of" else join.count
    data = {"rule": join.rule.index, "path": list(join.path), "has": held, "needs": needs}
    instance.world.record("gate", instance, data)


def _ready_slots(instance: Instance, join: Join, gate: Gate) -> list[int]:
    """The slots to take from, if the join opens on its tokens alone."""
    inboxes = gate.inboxes
    if join.kind in ("times", "up to"):
        return [0] * join.count if inboxes and len(inboxes[0]) >= join.count else []
    if join.kind == "of":
        _absorb(instance, join, gate)
        return list(islice(inboxes, join.count)) if not gate.owed and len(inboxes) >= join.count else []
    return list(range(len(inboxes))) if len(inboxes) == len(join.feeds) else []


def _absorb(instance: Instance, join: Join, gate: Gate) -> None:
    for slot in gate.owed.keys() & gate.inboxes.keys():
        inbox = gate.inboxes[slot]
        if late := next((one for one in inbox if (rounds_of(one) or {}).get(join, 0) < gate.owed[slot]), None):
            inbox.remove(late)
            _discard(instance, late)
            del gate.owed[slot]
            if not inbox:
                del gate.inboxes[slot]


def _open(instance: Instance, join: Join, gate: Gate, slots: list[int], openings: Openings) -> None:
    bundle = Bundle(join, [])
    for slot in slots:
        inbox = gate.inboxes[slot]
        bundle.parts.append((slot, inbox[0] if slot in join.kept else inbox.popleft()))
        if not inbox:
            del gate.inboxes[slot]
    if join.kind == "of":
        bundle.round = instance.world.next_serial()
        gate.owed = dict.fromkeys(sorted(set(range(len(join.feeds))).difference(slots)), bundle.round)
    _deliver(instance, join, bundle, openings)
