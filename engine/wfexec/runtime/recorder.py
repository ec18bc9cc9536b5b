"""Keeps what recovery needs: the journal, the calls and checkpoints of stateful objects, and the kernel's snapshots."""

from functools import partial

from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Event, Finished, Input, StoreCall
from wfexec.runtime.store_access import StoreAccess
from wfexec.store.journal import Journal
from wfexec.store.record import Record

_FEWEST_EVENTS = 5_000  # between two snapshots, and so the most that a small run replays when it is resumed
_EVENTS_PER_PART = 100  # of the kernel, so that snapshots stay a small share of the work however large it is


class Recorder:
    def __init__(self, record: Record, kernel: Kernel, access: StoreAccess) -> None:
        self._kernel = kernel
        self._access = access
        self._saved_at = access.call(record.snapshot_seq)
        self.journal = access.call(partial(Journal, record))
        self._rows = 0
        self._checkpoints: dict[int, str] = {}  # by attempt, until its call is known to count
        self._changers: list[Finished] = []  # since the last commit

    def take_requests(self) -> list[Input]:
        return self._access.call(self.journal.take_requests)

    def set_aside(self, report: Finished) -> None:
        if report.checkpoint is not None:
            self._checkpoints[report.key], report.checkpoint = report.checkpoint, None
        if report.change:
            self._changers.append(report)

    def commit(self, events: list[Event], calls: list[StoreCall]) -> None:
        kept = [(call, self._checkpoints.pop(call.key, None)) for call in calls]
        self._access.call(partial(self.journal.commit, events, kept, self._changers))
        self._changers.clear()
        if self._checkpoints:  # those of results that were withheld; without one, recovery only replays further
            self._checkpoints = {
                key: text for key, text in self._checkpoints.items() if self._kernel.has_transaction(key)
            }

    def snapshot_if_due(self) -> None:
        since = self.journal.seq - self._saved_at
        if since >= _FEWEST_EVENTS and since >= max(_EVENTS_PER_PART * self._kernel.size, 10 * self._rows):
            self._snapshot()

    def leave(self) -> None:
        """A run that may go on gets a snapshot, from which a later release need decide nothing again."""
        if not (self._kernel.has_cases or self._kernel.can_retry):
            if self.journal.seq > _FEWEST_EVENTS:
                self._access.call(partial(self.journal.save_snapshot, None))
        elif self._kernel.size < _FEWEST_EVENTS:
            self._snapshot()

    def _snapshot(self) -> None:
        snapshot = self._kernel.snapshot()
        self._access.call(partial(self.journal.save_snapshot, snapshot))
        self._saved_at, self._rows = self.journal.seq, len(snapshot["rows"])
