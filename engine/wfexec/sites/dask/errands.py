"""The functions that Dask runs on its workers."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Event, Worker, get_worker, secede

from wfexec.kernel import wire
from wfexec.kernel.messages import Fault, Faulted, Launch, Reached
from wfexec.sites.dask.notes import Brief, Note, Word, seal
from wfexec.sites.dask.outpost import Outpost
from wfsl import tagged_json

_MOMENT = 0.2  # seconds
_LISTEN = 2  # seconds between looks at the engine's heartbeat
_outposts: dict[tuple[str, str], Outpost] = {}  # by worker and session
_lock = threading.Lock()


def carry_out(brief: Brief, name: str, bundle: str) -> str:
    """The one Dask task: some attempts, one after another. Those behind a slow one are returned."""
    worker, launches = get_worker(), list(map(wire.from_json, tagged_json.loads(bundle)))
    if (claim := Event(name)).is_set():  # Dask runs a task again when its worker or its result is lost
        return seal(worker.address, [Note(launch.key, Word.NEWS, stranded(launch)) for launch in launches])
    claim.set()
    outpost, moment, notes = _outpost(worker, brief), time.monotonic() + _MOMENT, list[Note]()
    has_seceded = False

    def tell(note: Note) -> None:
        nonlocal has_seceded
        notes.extend(Note(launch.key, Word.RETURNED) for launch in launches)
        worker.log_event(brief.session, seal(worker.address, [*notes, note]))
        del notes[:], launches[:]
        if isinstance(note.news, Reached) and not has_seceded:  # it may wait for another that needs its thread
            has_seceded = True
            secede()

    while launches:
        ending = outpost.attempt(launches.pop(0), tell, moment)
        notes.append(ending)
    return seal(worker.address, notes)


def stranded(launch: Launch, cause: str = "its Dask worker was lost") -> Faulted:
    return Faulted(launch.key, Fault("lost", cause), launch.presumed_pledge, is_stranded=True)


async def ask(session: str, errand: Callable[..., Any], *details: Any, dask_worker: Worker) -> Any:
    """For `Client.run`, so that it needs no free thread. None if this worker has no such outpost."""
    outpost = _outposts.get((dask_worker.address, session))
    return await asyncio.to_thread(errand, outpost, *details) if outpost else None


async def bar(brief: Brief, keys: list[int], grace: float, dask_worker: Worker) -> list[int]:
    """Unlike `ask`, it reaches a worker that has yet to get its first task."""
    return _outpost(dask_worker, brief).halt(keys, grace)


async def close_outposts(run: str, dask_worker: Worker) -> None:
    own = [key for key, one in list(_outposts.items()) if key[0] == dask_worker.address and one.brief.run == run]
    for outpost in filter(None, (_outposts.pop(key, None) for key in own)):
        await asyncio.to_thread(outpost.close)


def settle(outpost: Outpost, launch: str) -> list[Any]:
    return outpost.attempt(wire.from_json(tagged_json.loads(launch)), lambda _: None, 0).to_json()


def in_mirror(outpost: Outpost, work: Callable[..., Any], *details: Any) -> Any:
    return work(outpost.mirror, *details)


def _outpost(worker: Worker, brief: Brief) -> Outpost:
    with _lock:
        for key in [key for key, outpost in _outposts.items() if outpost.is_closed]:
            del _outposts[key]
        if (key := (worker.address, brief.session)) not in _outposts:
            _outposts[key] = outpost = Outpost(brief, str(Path(worker.local_directory, brief.session).resolve()))
            threading.Thread(target=_listen, args=(outpost, worker), daemon=True).start()
        return _outposts[key]


def _listen(outpost: Outpost, worker: Worker) -> None:
    """On a thread of its own, since a silent scheduler never answers."""
    last = None
    while not outpost.is_closed:
        with suppress(Exception):
            beat = worker.client.get_metadata([outpost.brief.session], None)
            if beat != last:
                last, outpost.heard_at = beat, time.monotonic()
        time.sleep(min(_LISTEN, outpost.brief.patience / 4))
