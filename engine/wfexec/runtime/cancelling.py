"""Cancels a run from outside, whether or not its engine is alive."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from filelock import Timeout

from wfexec import system, wire
from wfexec.kernel.messages import Cancel, Event, Faulted, Launch
from wfexec.operations.bench import PROGRAMS, Bench
from wfexec.refusal import Refusal
from wfexec.runtime.dispatch import GRACE
from wfexec.runtime.replay import Replay, stored_program
from wfexec.store.journal import Journal
from wfexec.store.record import ENDED, Record, lock_of

_PATIENCE = 60  # seconds for a live engine to let go


def cancel(record: Record) -> None:
    """Returns when no process of the run is left."""
    if record.state() in ENDED:
        return
    record.request(Cancel())
    with record.database.explained(), suppress(Timeout), lock_of(record.folder).acquire(timeout=_PATIENCE):
        events = [] if record.state() in ENDED else _cancel_without_engine(record)
        with closing(Journal(record)) as journal:
            journal.take_requests()
            journal.commit(events)
        return
    raise Refusal(f"the engine of run {record.id} has not stopped in {_PATIENCE} s; the request stays with it")


def _ignore(_: object) -> None:
    pass


def _cancel_without_engine(record: Record) -> list[Event]:
    replay = Replay(record, stored_program(record))
    replay.catch_up()
    # Programs outlive an engine that is killed.
    folders = [launch.folder for launch in replay.unanswered.values() if launch.kind in PROGRAMS]
    with ThreadPoolExecutor(len(folders) or 1) as pool:
        list(pool.map(lambda folder: system.end_tree(None, folder, GRACE), folders))
    now = max(replay.kernel.now, time.time() - record.started)
    events, effects = replay.kernel.step(now, Cancel())
    for launch in (effect for effect in effects if isinstance(effect, Launch)):  # prepared transactions are rolled back
        if isinstance(report := Bench({}, _ignore).lay_out(launch, _ignore)(), Faulted):
            message = f"the work of `{launch.task}` could not be undone: {report.fault.message}"
            events.insert(0, Event(now, "warning", data={"message": message}))
    # An engine that died at once never began the case.
    ending = events or [Event(now, "end", state="cancelled", data={"case": 0})]
    return [Event(now, "input", data=wire.to_json(Cancel())), *ending]
