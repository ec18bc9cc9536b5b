"""Cancels a run from outside, whether or not its engine is alive."""

import time
from contextlib import closing

from wfexec.kernel.messages import Cancel, Event
from wfexec.refusal import Refusal
from wfexec.runtime.engine import Engine
from wfexec.runtime.opening import NothingToResume, StillGoing, stored_run
from wfexec.store.journal import Journal
from wfexec.store.record import ENDED, Record
from wfexec.store.replay import Divergence

_PATIENCE = 60  # seconds for a live engine to let go


def cancel(record: Record) -> None:
    """Returns when no process of the run is left, and what it had prepared is settled."""
    if record.state() in ENDED:
        return
    record.request(Cancel())
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            Engine(stored_run(record, retries=False)).run()
        except StillGoing:
            continue
        except Divergence:
            _write_off(record)
        except NothingToResume:
            pass
        return
    raise Refusal(f"the engine of run {record.id} has not stopped in {_PATIENCE} s; the request stays with it")


def _write_off(record: Record) -> None:
    """For a run that this release cannot follow."""
    now, message = (
        time.time() - record.started,
        "it could not be replayed, so jobs or prepared transactions may be left",
    )
    if (lock := record.lock()).acquire(_PATIENCE):
        try:
            with closing(Journal(record)) as journal:
                journal.commit([Event(now, "warning", data={"message": message}), Event(now, "end", state="cancelled")])
        finally:
            lock.release()
