"""The engine's side of staging: it brings an attempt its files, and passes its news on when its own have arrived."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from wfexec.kernel.messages import Fault, Faulted, FaultError, Finished, Launch
from wfexec.sites.dask import errands, files, luggage
from wfexec.sites.dask.clusters import in_words
from wfexec.sites.dask.mirror import Mirror
from wfexec.sites.dask.notes import Note, Word
from wfexec.sites.dask.outpost import Outpost
from wfexec.sites.sizes import LATENCY, lateness, still_late
from wfsl.model.sites import SiteSpec

_LOOK = 0.2  # seconds


class Porter:
    def __init__(self, site: SiteSpec, ask: Callable[..., Awaitable[Any]]) -> None:
        """`ask` runs a function on a worker's outpost."""
        self._shipped, self._ask = site.options.get("ship", ()), ask
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # so that a file is sent only once

    async def serve(self, worker: str, launch: Launch, note: Note) -> None:
        """Does what the note asks. May raise `FaultError`."""
        try:
            if note.word in (Word.WANTS_CODE, Word.WANTS_FILES):
                await self._stage_in(worker, launch, note.word == Word.WANTS_CODE)
            elif note.files:
                await self._stage_out(worker, launch, note)
        except Exception as error:  # from either disk, or from the way between
            kind = "output" if note.files else "rejected"
            raise FaultError(Fault(kind, f"its files could not be staged: {in_words(error)}")) from None
        deadline, late = time.monotonic() + LATENCY, note.sizes
        while late := still_late(late):
            if time.monotonic() > deadline:
                raise FaultError(lateness(late, LATENCY))
            await asyncio.sleep(_LOOK)

    async def _stage_in(self, worker: str, launch: Launch, with_code: bool) -> None:
        tops = await asyncio.to_thread(list, luggage.files_for(launch))
        code = await asyncio.to_thread(list, luggage.code_in(launch.here, self._shipped)) if with_code else []
        manifest = await asyncio.to_thread(files.manifest_of, [*code, *tops])
        async with self._turns[worker]:
            for batch in files.in_batches(await self._ask(worker, errands.in_mirror, Mirror.lacking, manifest)):
                contents = await asyncio.to_thread(files.read, batch)
                await self._ask(worker, errands.in_mirror, Mirror.write, batch, contents)
        await self._ask(worker, Outpost.take_files, launch.key, tops)

    async def _stage_out(self, worker: str, launch: Launch, note: Note) -> None:
        for batch in files.in_batches(await asyncio.to_thread(files.lacking, files.within(launch.folder, note.files))):
            contents = await self._ask(worker, errands.in_mirror, Mirror.read, batch)
            await asyncio.to_thread(files.write, batch, contents)
        # A commit hook or an object may still want them there.
        if isinstance(note.news, Finished | Faulted) and note.news.pledge is None and not launch.actor:
            await self._ask(worker, errands.in_mirror, Mirror.remove, launch.folder)
