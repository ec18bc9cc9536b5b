"""The engine's side of staging, which sends an attempt its input files and fetches its output files."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfexec.sites.dask import files, remote_calls, staged_inputs
from wfexec.sites.dask.clusters import format_error
from wfexec.sites.dask.mirror import FileMirror
from wfexec.sites.dask.protocol import Message, MessageKind
from wfexec.sites.dask.worker_agent import WorkerAgent
from wfexec.sites.shared_files import LATENCY, fault_of_late_files, still_late
from wfsl.model.sites import SiteSpec

_log = logging.getLogger(__name__)
_POLL = 0.2  # seconds


class FileStager:
    def __init__(self, site: SiteSpec, call_agent: Callable[..., Awaitable[Any]]) -> None:
        """`call_agent` calls a function with the agent on a worker."""
        self._shipped = site.options.get("ship", ())
        self._call_agent = call_agent
        # So that a file is sent only once.
        self._worker_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def serve(self, worker: str, launch: Launch, message: Message) -> None:
        """Sends, fetches or waits for the files that a message names. May raise `FaultError`."""
        try:
            if message.kind in (MessageKind.WANTS_CODE, MessageKind.WANTS_FILES):
                await self._stage_in(worker, launch, message.kind == MessageKind.WANTS_CODE)
            elif message.files:
                await self._stage_out(worker, launch, message)
        except Exception as error:  # from either disk, or from the network
            _log.debug("The files of %s could not be staged.", launch.task, exc_info=True)
            kind = "output" if message.files else "rejected"
            raise FaultError(Fault(kind, f"its files could not be staged: {format_error(error)}")) from None
        deadline = time.monotonic() + LATENCY
        late = message.sizes
        while late := still_late(late):
            if time.monotonic() > deadline:
                raise FaultError(fault_of_late_files(late, LATENCY))
            await asyncio.sleep(_POLL)

    async def _stage_in(self, worker: str, launch: Launch, with_code: bool) -> None:
        tops = await asyncio.to_thread(list, staged_inputs.files_for(launch))
        code = await asyncio.to_thread(list, staged_inputs.code_in(launch.here, self._shipped)) if with_code else []
        manifest = await asyncio.to_thread(files.manifest_of, [*code, *tops])
        async with self._worker_locks[worker]:
            missing = await self._call_agent(worker, remote_calls.in_mirror, FileMirror.missing_from, manifest)
            for batch in files.in_batches(missing):
                contents = await asyncio.to_thread(files.read, batch)
                await self._call_agent(worker, remote_calls.in_mirror, FileMirror.write, batch, contents)
        await self._call_agent(worker, WorkerAgent.take_files, launch.key, tops)

    async def _stage_out(self, worker: str, launch: Launch, message: Message) -> None:
        for batch in files.in_batches(
            await asyncio.to_thread(files.missing_from, files.within(launch.folder, message.files))
        ):
            contents = await self._call_agent(worker, remote_calls.in_mirror, FileMirror.read, batch)
            await asyncio.to_thread(files.write, batch, contents)
        # A commit hook or an object may still want them there.
        if isinstance(message.news, Finished | Faulted) and message.news.transaction_name is None and not launch.actor:
            await self._call_agent(worker, remote_calls.in_mirror, FileMirror.remove, launch.folder)
