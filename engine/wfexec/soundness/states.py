"""Tells states apart by all that affects their future, and by nothing else."""

from collections import Counter
from collections.abc import Hashable, Iterator

from wfexec.kernel.compiled import CompiledRule, CompiledTask, Join
from wfexec.kernel.core.instances import instances_of, workers
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import JoinedTokens, TokenTree
from wfexec.soundness.moves import open_instances

# Where tokens can pile up: in a task, a rule's delays, a gate's slot, or a signal's mailbox.
Place = CompiledTask | CompiledRule | tuple[Join, int] | str
Marking = Counter[Place]


def marking_of(kernel: KernelState) -> Marking:
    marking = Marking(
        {name: len(kept) for case in kernel.cases.values() for name, kept in case.mailbox.items() if kept}
    )
    for instance in open_instances(kernel):
        marking.update({task: len(live) for task, live in instance.live_by_task.items()})
        marking.update(delay.rule for delay in instance.delays.values())
        for join, gate in instance.gates.items():
            marking.update({(join, slot): len(inbox) for slot, inbox in gate.inboxes.items() if slot not in join.kept})
        for leaf, waiting in (item for early in instance.early.values() for item in early.items()):
            if leaf.parent and waiting:
                marking[leaf.parent, leaf.slot] += len(waiting)
    return marking


def fingerprint(kernel: KernelState) -> Hashable:
    case = kernel.cases[0]
    assert case.root
    keys = _StateKeyBuilder(kernel)
    mail = sorted((name, len(kept)) for name, kept in case.mailbox.items() if kept)
    waiters = sorted((name, *map(keys.name, waiting.values())) for name, waiting in case.waiters.items())
    kept = tuple((pool.name, amount, keys.keeper(keeper)) for pool, amount, keeper in case.kept)
    queued = sorted(
        (activation for activation in keys.workers if activation.queue), key=lambda activation: activation.id
    )
    return keys.instance(case.root), tuple(mail), tuple(waiters), kept, tuple(map(keys.name, queued))


class _StateKeyBuilder:
    """Builds a state's key. Serial numbers grow for ever, so it uses ranks among activations or rounds instead."""

    def __init__(self, kernel: KernelState) -> None:
        instances = list(instances_of(kernel.cases[0]))
        self.workers = [one for instance in instances for one in workers(instance)]
        self._ranks: dict[int, int] = {}
        for instance in instances:
            for task in instance.live_by_task.keys() | instance.early.keys():
                early = (id for some in instance.early.get(task, {}).values() for id, _, _ in some)
                self._ranks |= {
                    id: rank for rank, id in enumerate(sorted({*instance.live_by_task.get(task, ()), *early}))
                }
        self._owed = {
            join: sorted({number for one in instances if join in one.gates for number in one.gates[join].owed.values()})
            for instance in instances
            for join, gate in instance.gates.items()
            if gate.owed
        }

    def name(self, activation: Activation) -> tuple[str, int]:
        return activation.address, self._ranks.get(activation.id, -1)

    def keeper(self, activation: Activation | None) -> Hashable:
        """Returns the key of a task that has kept units: the live activations whose failure would give them back."""
        around = activation.outwards() if activation else ()
        return tuple(self.name(outer) for outer in around if outer.status != ActivationStatus.ENDED)

    def instance(self, instance: Instance) -> Hashable:
        tasks = frozenset((task, *map(self._activation, live.values())) for task, live in instance.live_by_task.items())
        delays = Counter(
            (
                delay.rule,
                tuple(target for target, _ in delay.calls),
                self._rounds(delay.scope.rounds),
                self._guard(delay.id, instance),
            )
            for delay in instance.delays.values()
        )
        early = frozenset(
            (leaf, *(self._token(token) for _, _, token in sorted(waiting, key=lambda entry: entry[:2])))
            for by_leaf in instance.early.values()
            for leaf, waiting in by_leaf.items()
        )
        resting = frozenset((task, state) for task, state in instance.latest.items() if task.has_resting_guard)
        outputs = None if instance.results is None else frozenset(instance.results)
        flags = outputs, instance.fault and instance.fault.kind, instance.is_stopping, instance.is_closed
        gates = frozenset(self._gates(instance))
        return tasks, frozenset(delays.items()), gates, early, resting, flags, frozenset(instance.values)

    def _activation(self, activation: Activation) -> Hashable:
        copies = activation.copies
        inside: Hashable = self.instance(activation.child) if activation.child else None
        if copies:
            passed = frozenset((state, len(passers)) for state, passers in copies.passed.items())
            inside = tuple(map(self._activation, copies.live.values())), len(copies.failed), passed, copies.has_enough
        progress = (
            activation.state,
            activation.status,
            activation.opened_gates,
            activation.requested_state,
            activation.entering_state,
            activation.has_kept,
            activation.fault is not None,
        )
        return self._ranks.get(activation.id), progress, self._rounds(activation.scope.rounds), inside

    def _gates(self, instance: Instance) -> Iterator[Hashable]:
        for join, gate in instance.gates.items():
            slots = gate.inboxes if join.kind == "of" else sorted(gate.inboxes)  # the first to come are taken first
            held = tuple(
                (slot, *map(self._token, list(gate.inboxes[slot])[: 1 if slot in join.kept else None]))
                for slot in slots
            )
            owed = frozenset((slot, self._owed[join].index(number)) for slot, number in gate.owed.items())
            yield join, held, owed

    def _token(self, tokens: TokenTree) -> Hashable:
        """Returns a token's key. Its source matters only while that may still take it back, or if it is a failure."""
        if isinstance(tokens, JoinedTokens):
            parts = tuple(self._token(part) for _, part in tokens.parts)
            rounds = self._rounds({tokens.join: tokens.round})
            return (tokens.join, rounds, parts) if rounds or any(parts) else None
        owner = (
            (tokens.source, tokens.state, rank) if (rank := self._ranks.get(tokens.activation)) is not None else None
        )
        traits = owner, self._rounds(tokens.rounds), tokens.failure and tokens.failure.claims
        return traits if any(traits) else None

    def _rounds(self, rounds: dict[Join, int] | None) -> Hashable:
        """Returns the key of a token's rounds. A round matters only in comparison with those that stragglers owe."""
        later = (
            (join, sum(number >= owed for owed in self._owed.get(join, ()))) for join, number in (rounds or {}).items()
        )
        return frozenset(entry for entry in later if entry[1]) or None

    def _guard(self, delay: int, instance: Instance) -> Hashable:
        guards = (
            activation
            for live in instance.live_by_task.values()
            for activation in live.values()
            if activation.delays and delay in activation.delays
        )
        return next(map(self.name, guards), None)
