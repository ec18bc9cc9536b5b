"""One connection to a cluster, on a thread of its own. Once broken it stays so, and nothing more is heard from it."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from distributed import Event, KilledWorker

from wfexec.kernel import wire
from wfexec.kernel.messages import Fault, Faulted, FaultError, Finished, Launch
from wfexec.sites.dask import errands
from wfexec.sites.dask.clusters import address_of, client_at, in_words
from wfexec.sites.dask.notes import Brief, Note, Word, unseal
from wfexec.sites.dask.outpost import Outpost
from wfexec.sites.dask.porter import Porter
from wfexec.sites.site import Host
from wfsl import tagged_json

_BEAT, _FAREWELL, _LOOK = 1, 5, 0.2  # seconds
_CUT_OFF = (OSError, CancelledError)


class Listener(Protocol):
    """It is called on the engine's thread."""

    def take_census(self, threads: dict[str, int]) -> None:
        """By worker. The first says that the link is ready."""

    def take_notes(self, worker: str, notes: list[Note]) -> None: ...

    def take_bundle_back(self, name: str) -> None: ...

    def take_break(self, reason: str) -> None: ...


class Link:
    def __init__(self, host: Host, patience: float, listener: Listener) -> None:
        self._host, self._listener, self._porter = host, listener, Porter(host.site, self._ask)
        session = f"wfexec-{os.urandom(8).hex()}"
        token = str(Path(host.folder, f".{session}"))
        self._brief = Brief(
            f"{host.folder}:{host.site.name}", session, token, host.site.options.get("shared"), patience
        )
        self._is_closed = False
        self._launches: dict[int, Launch] = {}
        self._futures: dict[Any, list[int]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self, name: str, bundle: list[Launch], worker: str | None) -> None:
        self._start(self._send, name, bundle, worker)

    def withdraw(self, keys: list[int]) -> None:
        self._start(self._withdraw, keys)

    def settle(self, worker: str, launch: Launch) -> None:
        self._start(self._settle, worker, launch)

    def proceed(self, worker: str, key: int) -> None:
        self._start(self._ask, worker, Outpost.proceed, key)

    def dismiss(self, worker: str, actor: int) -> None:
        self._start(self._ask, worker, Outpost.dismiss, actor)

    def halt(self, keys: list[int], grace: float, then: Callable[[list[int]], None]) -> None:
        """`then` hears of those that no worker has in hand."""
        self._start(self._halt, keys, grace, then)

    def close(self, waits: bool) -> None:
        self._is_closed = True
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(3 * _FAREWELL * waits)

    def _start(self, work: Callable[..., Coroutine[Any, Any, Any]], *details: Any) -> None:
        with suppress(RuntimeError):  # its break is on the way
            self._loop.call_soon_threadsafe(lambda: self._spawn(work(*details)))

    # ---- On its own thread

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            self._loop.set_exception_handler(lambda *_: None)  # of Dask's calls that a break has cut short
            runner.run(self._live())

    def _tell(self, call: Callable[..., None], *details: object) -> None:
        self._host.exchange.call_soon(lambda: None if self._is_closed else call(*details))

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        async def quietly() -> None:
            with suppress(Exception):  # a worker or the cluster has gone, which the census shows
                await work

        self._tasks.add(task := asyncio.create_task(quietly()))
        task.add_done_callback(self._tasks.discard)

    async def _live(self) -> None:
        living, closing = asyncio.create_task(self._connect()), asyncio.create_task(self._closing.wait())
        await asyncio.wait([living, closing], return_when=asyncio.FIRST_COMPLETED)
        living.cancel()
        await asyncio.wait([living])

    async def _connect(self) -> None:
        brief, token = self._brief, Path(self._brief.token)
        try:
            token.parent.mkdir(parents=True, exist_ok=True)
            token.write_text(brief.session)
            async with address_of(self._host.site) as address, client_at(address, brief.patience) as self._client:
                self._client.subscribe_topic(brief.session, lambda event: self._open(event[1]))
                await self._clear_workers()  # of what an earlier engine or link has left
                try:
                    await self._beat()
                except asyncio.CancelledError:
                    await self._clear_workers()
                    raise
                except Exception as error:
                    self._tell(self._listener.take_break, f"the connection to {address} is lost: {in_words(error)}")
        except Exception as error:
            self._tell(self._listener.take_break, in_words(error))
        finally:
            token.unlink(missing_ok=True)

    async def _clear_workers(self) -> None:
        with suppress(TimeoutError):
            clearing = self._client.run(errands.close_outposts, self._brief.run, on_error="ignore")
            await asyncio.wait_for(clearing, _FAREWELL)

    async def _beat(self) -> None:
        client, comm = self._client, self._client.scheduler_comm
        for beat in count():
            async with asyncio.timeout(self._brief.patience):
                # Dask's client connects again by itself, though the scheduler has forgotten its tasks.
                asking = asyncio.gather(client.set_metadata([self._brief.session], beat), client.nthreads())
                while client.scheduler_comm is comm and not asking.done():
                    await asyncio.wait([asking], timeout=_LOOK)
                if client.scheduler_comm is not comm:
                    asking.cancel()
                    raise ConnectionError("the scheduler has closed it")
            self._tell(self._listener.take_census, asking.result()[1])
            await asyncio.sleep(min(_BEAT, self._brief.patience / 4))

    async def _ask(self, worker: str, errand: Callable[..., Any], *details: Any) -> Any:
        answers = await self._client.run(errands.ask, self._brief.session, errand, *details, workers=[worker])
        return answers[worker]

    async def _send(self, name: str, bundle: list[Launch], worker: str | None) -> None:
        self._launches |= {launch.key: launch for launch in bundle}
        text, key = tagged_json.dumps(list(map(wire.to_json, bundle))), f"{name}-{self._brief.session[-8:]}"
        where = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self._client.submit(errands.carry_out, self._brief, f"claim-{key}", text, key=key, retries=0, **where)
        self._futures[future] = [launch.key for launch in bundle]
        try:
            self._open(await future)
        except Exception as error:
            is_cut_off = future.status != "error" and isinstance(error, _CUT_OFF)  # which the task has not raised
            if is_cut_off:
                await asyncio.sleep(_BEAT + _LOOK)  # a break, if it is one, says more
            is_lost = is_cut_off or isinstance(error, KilledWorker)
            reports = [errands.stranded(launch) if is_lost else _refused(launch, error) for launch in bundle]
            self._tell(self._listener.take_notes, "", [Note(one.key, Word.NEWS, one) for one in reports])
            return
        finally:
            del self._futures[future]
            self._tell(self._listener.take_bundle_back, name)
        await self._client.cancel(future)
        await Event(f"claim-{key}", self._client).clear()

    async def _withdraw(self, keys: list[int]) -> None:
        for key in keys:
            self._launches.pop(key, None)
        await self._client.cancel([one for one, own in self._futures.items() if self._launches.keys().isdisjoint(own)])

    def _open(self, envelope: str) -> None:
        worker, notes = unseal(envelope)
        self._tell(self._listener.take_notes, worker, [note for note in notes if not note.needs_porter])
        for note in notes:
            if note.needs_porter:
                self._spawn(self._pass_on(worker, note))
            elif isinstance(note.news, Finished | Faulted):
                self._launches.pop(note.key, None)

    async def _pass_on(self, worker: str, note: Note) -> None:
        launch = self._launches[note.key]
        self._tell(self._listener.take_notes, worker, [Note(note.key, Word.RUNNING)])
        try:
            await self._porter.serve(worker, launch, note)
        except FaultError as error:
            self._spawn(self._ask(worker, Outpost.halt, [note.key], 0))
            is_there = worker in await self._client.nthreads()
            note = Note(note.key, Word.NEWS, Faulted(note.key, error.fault) if is_there else errands.stranded(launch))
        if note.news:
            self._tell(self._listener.take_notes, worker, [note])
        if isinstance(note.news, Finished | Faulted):
            self._launches.pop(note.key, None)

    async def _settle(self, worker: str, launch: Launch) -> None:
        note = Note(launch.key, Word.NEWS, errands.stranded(launch))
        with suppress(Exception):
            note = Note.from_json(await self._ask(worker, errands.settle, tagged_json.dumps(wire.to_json(launch))))
        self._launches[launch.key] = launch
        await self._pass_on(worker, note)

    async def _halt(self, keys: list[int], grace: float, then: Callable[[list[int]], None]) -> None:
        answers = await self._client.run(errands.bar, self._brief, keys, grace, on_error="ignore")
        held = {key for some in answers.values() for key in some}
        self._tell(then, [key for key in keys if key not in held])


def _refused(launch: Launch, error: Exception) -> Faulted:
    advice = "do its scheduler and its workers have this release of wfstudio?"
    return Faulted(launch.key, Fault("rejected", f"Dask could not run it: {in_words(error)}; {advice}"))
