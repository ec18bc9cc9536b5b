"""One connection to a Dask cluster, on a thread of its own. A broken one stays broken, and reports nothing more."""

import asyncio
import logging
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
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfexec.sites.dask import remote_calls
from wfexec.sites.dask.clusters import address_of, client_at, format_error
from wfexec.sites.dask.protocol import Message, MessageKind, SessionConfig, decode_messages
from wfexec.sites.dask.staging import FileStager
from wfexec.sites.dask.worker_agent import WorkerAgent
from wfexec.sites.site import Host
from wfsl import tagged_json

_log = logging.getLogger(__name__)
# In seconds:
_HEARTBEAT_INTERVAL = 1
_CLOSE_TIMEOUT = 5
_POLL = 0.2
_DISCONNECTION_ERRORS = (OSError, CancelledError)


class ConnectionListener(Protocol):
    """Receives a connection's events, always on the engine's thread."""

    def on_heartbeat(self, threads: dict[str, int]) -> None:
        """Receives the number of threads of each worker. The first call means that the connection is ready."""

    def on_messages(self, worker: str, messages: list[Message]) -> None: ...

    def on_bundle_ended(self, name: str) -> None: ...

    def on_disconnect(self, reason: str) -> None: ...


class DaskConnection:
    def __init__(self, host: Host, patience: float, listener: ConnectionListener) -> None:
        self._host = host
        self._listener = listener
        self._stager = FileStager(host.site, self._call_agent)
        session = f"wfexec-{os.urandom(8).hex()}"
        token = str(Path(host.folder, f".{session}"))
        self._config = SessionConfig(
            f"{host.folder}:{host.site.name}", session, token, host.site.options.get("shared"), patience
        )
        self._is_closed = False
        self._launches: dict[int, Launch] = {}
        self._futures: dict[Any, list[int]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self, name: str, bundle: list[Launch], worker: str | None) -> None:
        self._start(self._send, name, bundle, worker)

    def withdraw(self, keys: list[int]) -> None:
        self._start(self._withdraw, keys)

    def settle(self, worker: str, launch: Launch) -> None:
        self._start(self._settle, worker, launch)

    def proceed(self, worker: str, key: int) -> None:
        self._start(self._call_agent, worker, WorkerAgent.proceed, key)

    def dismiss(self, worker: str, actor: int) -> None:
        self._start(self._call_agent, worker, WorkerAgent.dismiss, actor)

    def halt(self, keys: list[int], grace: float, then: Callable[[list[int]], None]) -> None:
        """Stops attempts, and calls `then` with the keys of those that no worker is running."""
        self._start(self._halt, keys, grace, then)

    def close(self, waits: bool) -> None:
        self._is_closed = True
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(3 * _CLOSE_TIMEOUT if waits else 0)

    def _start(self, work: Callable[..., Coroutine[Any, Any, Any]], *arguments: Any) -> None:
        with suppress(RuntimeError):  # the loop has closed, and the listener is about to hear why
            self._loop.call_soon_threadsafe(lambda: self._spawn(work(*arguments)))

    # ---- On its own thread

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            # Silences the calls of Dask's that a disconnection cuts short.
            self._loop.set_exception_handler(lambda *_: None)
            runner.run(self._run_until_closed())

    def _call_on_engine_thread(self, call: Callable[..., None], *arguments: object) -> None:
        self._host.exchange.call_soon(lambda: None if self._is_closed else call(*arguments))

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        async def quietly() -> None:
            with suppress(Exception):  # a worker or the cluster has gone, which the next heartbeat shows
                await work

        task = asyncio.create_task(quietly())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run_until_closed(self) -> None:
        connecting = asyncio.create_task(self._connect())
        closing = asyncio.create_task(self._closing.wait())
        await asyncio.wait([connecting, closing], return_when=asyncio.FIRST_COMPLETED)
        connecting.cancel()
        await asyncio.wait([connecting])

    async def _connect(self) -> None:
        config = self._config
        token = Path(self._config.token)
        try:
            token.parent.mkdir(parents=True, exist_ok=True)
            token.write_text(config.session)
            async with address_of(self._host.site) as address, client_at(address, config.patience) as self._client:
                self._client.subscribe_topic(config.session, lambda event: self._receive(event[1]))
                await self._close_agents()  # an earlier engine or connection may have left agents there
                try:
                    await self._send_heartbeats()
                except asyncio.CancelledError:
                    await self._close_agents()
                    raise
                except Exception as error:
                    _log.debug("The connection to Dask is lost.", exc_info=True)
                    self._call_on_engine_thread(
                        self._listener.on_disconnect, f"the connection to {address} is lost: {format_error(error)}"
                    )
        except Exception as error:
            _log.debug("Dask could not be reached.", exc_info=True)
            self._call_on_engine_thread(self._listener.on_disconnect, format_error(error))
        finally:
            token.unlink(missing_ok=True)

    async def _close_agents(self) -> None:
        with suppress(TimeoutError):
            clearing = self._client.run(remote_calls.close_agents, self._config.run, on_error="ignore")
            await asyncio.wait_for(clearing, _CLOSE_TIMEOUT)

    async def _send_heartbeats(self) -> None:
        client = self._client
        comm = self._client.scheduler_comm
        for count_so_far in count():
            async with asyncio.timeout(self._config.patience):
                # Dask's client connects again by itself, though the scheduler has forgotten its tasks.
                asking = asyncio.gather(client.set_metadata([self._config.session], count_so_far), client.nthreads())
                while client.scheduler_comm is comm and not asking.done():
                    await asyncio.wait([asking], timeout=_POLL)
                if client.scheduler_comm is not comm:
                    asking.cancel()
                    raise ConnectionError("the scheduler has closed it")
            self._call_on_engine_thread(self._listener.on_heartbeat, asking.result()[1])
            await asyncio.sleep(min(_HEARTBEAT_INTERVAL, self._config.patience / 4))

    async def _call_agent(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Any:
        answers = await self._client.run(
            remote_calls.call_agent, self._config.session, function, *arguments, workers=[worker]
        )
        return answers[worker]

    async def _send(self, name: str, bundle: list[Launch], worker: str | None) -> None:
        self._launches |= {launch.key: launch for launch in bundle}
        text = tagged_json.dumps(list(map(wire.to_json, bundle)))
        key = f"{name}-{self._config.session[-8:]}"
        where = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self._client.submit(
            remote_calls.run_bundle, self._config, f"claim-{key}", text, key=key, retries=0, **where
        )
        self._futures[future] = [launch.key for launch in bundle]
        try:
            self._receive(await future)
        except Exception as error:
            _log.debug("A Dask task failed.", exc_info=True)
            # The task itself did not raise it.
            is_cut_off = future.status != "error" and isinstance(error, _DISCONNECTION_ERRORS)
            if is_cut_off:
                # If the connection is broken, that will be reported with a better reason.
                await asyncio.sleep(_HEARTBEAT_INTERVAL + _POLL)
            is_lost = is_cut_off or isinstance(error, KilledWorker)
            reports = [remote_calls.lost_report(launch) if is_lost else _refused(launch, error) for launch in bundle]
            self._call_on_engine_thread(
                self._listener.on_messages, "", [Message(news.key, MessageKind.NEWS, news) for news in reports]
            )
            return
        finally:
            del self._futures[future]
            self._call_on_engine_thread(self._listener.on_bundle_ended, name)
        await self._client.cancel(future)
        await Event(f"claim-{key}", self._client).clear()

    async def _withdraw(self, keys: list[int]) -> None:
        for key in keys:
            self._launches.pop(key, None)
        await self._client.cancel(
            [future for future, its_keys in self._futures.items() if self._launches.keys().isdisjoint(its_keys)]
        )

    def _receive(self, text: str) -> None:
        worker, messages = decode_messages(text)
        self._call_on_engine_thread(
            self._listener.on_messages, worker, [message for message in messages if not message.needs_staging]
        )
        for message in messages:
            if message.needs_staging:
                self._spawn(self._stage_and_forward(worker, message))
            elif isinstance(message.news, Finished | Faulted):
                self._launches.pop(message.key, None)

    async def _stage_and_forward(self, worker: str, message: Message) -> None:
        launch = self._launches[message.key]
        self._call_on_engine_thread(self._listener.on_messages, worker, [Message(message.key, MessageKind.RUNNING)])
        try:
            await self._stager.serve(worker, launch, message)
        except FaultError as error:
            self._spawn(self._call_agent(worker, WorkerAgent.halt, [message.key], 0))
            is_there = worker in await self._client.nthreads()
            report = Faulted(message.key, error.fault) if is_there else remote_calls.lost_report(launch)
            message = Message(message.key, MessageKind.NEWS, report)
        if message.news:
            self._call_on_engine_thread(self._listener.on_messages, worker, [message])
        if isinstance(message.news, Finished | Faulted):
            self._launches.pop(message.key, None)

    async def _settle(self, worker: str, launch: Launch) -> None:
        message = Message(launch.key, MessageKind.NEWS, remote_calls.lost_report(launch))
        with suppress(Exception):
            message = Message.from_json(
                await self._call_agent(worker, remote_calls.settle, tagged_json.dumps(wire.to_json(launch)))
            )
        self._launches[launch.key] = launch
        await self._stage_and_forward(worker, message)

    async def _halt(self, keys: list[int], grace: float, then: Callable[[list[int]], None]) -> None:
        answers = await self._client.run(remote_calls.halt_attempts, self._config, keys, grace, on_error="ignore")
        held = {key for some in answers.values() for key in some}
        self._call_on_engine_thread(then, [key for key in keys if key not in held])


def _refused(launch: Launch, error: Exception) -> Faulted:
    advice = "do its scheduler and its workers have this release of wfstudio?"
    return Faulted(launch.key, Fault("rejected", f"Dask could not run it: {format_error(error)}; {advice}"))
