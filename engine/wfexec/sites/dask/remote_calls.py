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
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Reached
from wfexec.sites.dask.protocol import Message, MessageKind, SessionConfig, encode_messages
from wfexec.sites.dask.worker_agent import WorkerAgent
from wfsl import tagged_json

_SLOW_AFTER = 0.2  # seconds
_HEARTBEAT_POLL = 2  # seconds between looks at the engine's heartbeat
_agents: dict[tuple[str, str], WorkerAgent] = {}  # by worker and session
_lock = threading.Lock()


def run_bundle(config: SessionConfig, name: str, bundle: str) -> str:
    """Runs a bundle of attempts, one after another. This is the only function that is submitted as a Dask task.

    If an attempt turns out to be slow, those behind it are returned to the engine.
    """
    worker = get_worker()
    launches = list(map(wire.from_json, tagged_json.loads(bundle)))
    if (claim := Event(name)).is_set():  # Dask runs a task again when its worker or its result is lost
        return encode_messages(
            worker.address, [Message(launch.key, MessageKind.NEWS, lost_report(launch)) for launch in launches]
        )
    claim.set()
    agent = _agent_for(worker, config)
    slow_at = time.monotonic() + _SLOW_AFTER
    messages = list[Message]()
    has_seceded = False

    def send(message: Message) -> None:
        nonlocal has_seceded
        messages.extend(Message(launch.key, MessageKind.RETURNED) for launch in launches)
        worker.log_event(config.session, encode_messages(worker.address, [*messages, message]))
        del messages[:], launches[:]
        if isinstance(message.news, Reached) and not has_seceded:  # it may wait for an attempt that needs its thread
            has_seceded = True
            secede()

    while launches:
        final_message = agent.attempt(launches.pop(0), send, slow_at)
        messages.append(final_message)
    return encode_messages(worker.address, messages)


def lost_report(launch: Launch, cause: str = "its Dask worker was lost") -> Faulted:
    """Returns the report for an attempt that was lost with its worker."""
    return Faulted(launch.key, Fault("lost", cause), launch.presumed_transaction, is_stranded=True)


async def call_agent(session: str, function: Callable[..., Any], *arguments: Any, dask_worker: Worker) -> Any:
    """Calls a function with the session's agent on this worker, or returns None if there is no such agent.

    It is meant for `Client.run`, so that it needs no free thread.
    """
    agent = _agents.get((dask_worker.address, session))
    return await asyncio.to_thread(function, agent, *arguments) if agent else None


async def halt_attempts(config: SessionConfig, keys: list[int], grace: float, dask_worker: Worker) -> list[int]:
    """Halts attempts, even on a worker that has yet to get its first task, which `call_agent` would not reach."""
    return _agent_for(dask_worker, config).halt(keys, grace)


async def close_agents(run: str, dask_worker: Worker) -> None:
    keys = [
        key for key, candidate in list(_agents.items()) if key[0] == dask_worker.address and candidate.config.run == run
    ]
    for agent in filter(None, (_agents.pop(key, None) for key in keys)):
        await asyncio.to_thread(agent.close)


def settle(agent: WorkerAgent, launch: str) -> list[Any]:
    return agent.attempt(wire.from_json(tagged_json.loads(launch)), lambda _: None, 0).to_json()


def in_mirror(agent: WorkerAgent, function: Callable[..., Any], *arguments: Any) -> Any:
    return function(agent.mirror, *arguments)


def _agent_for(worker: Worker, config: SessionConfig) -> WorkerAgent:
    with _lock:
        for key in [key for key, agent in _agents.items() if agent.is_closed]:
            del _agents[key]
        if (key := (worker.address, config.session)) not in _agents:
            _agents[key] = agent = WorkerAgent(config, str(Path(worker.local_directory, config.session).resolve()))
            threading.Thread(target=_follow_heartbeat, args=(agent, worker), daemon=True).start()
        return _agents[key]


def _follow_heartbeat(agent: WorkerAgent, worker: Worker) -> None:
    """Follows the engine's heartbeat. It needs a thread of its own, since a silent scheduler never answers."""
    last = None
    while not agent.is_closed:
        with suppress(Exception):
            beat = worker.client.get_metadata([agent.config.session], None)
            if beat != last:
                last = beat
                agent.heard_at = time.monotonic()
        time.sleep(min(_HEARTBEAT_POLL, agent.config.patience / 4))
