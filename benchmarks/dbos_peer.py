"""The same work in DBOS, on its default SQLite store: dbos_peer.py chain|gather COUNT."""

import asyncio
import sys

from dbos import DBOS

DBOS(config={"name": "peer", "system_database_url": "sqlite:///peer.sqlite", "log_level": "ERROR"})


@DBOS.step()
def nothing() -> None:
    pass


@DBOS.step()
async def nothing_async() -> None:
    pass


@DBOS.workflow()
def chain(count: int) -> int:
    return len([nothing() for _ in range(count)])


@DBOS.workflow()
async def gather(count: int) -> int:
    """Concurrent steps are DBOS's quicker way to fan out: a queue adds a workflow for each item."""
    return len(await asyncio.gather(*(nothing_async() for _ in range(count))))


if __name__ == "__main__":
    shape, count = sys.argv[1], int(sys.argv[2])
    DBOS.launch()
    done = asyncio.run(gather(count)) if shape == "gather" else chain(count)
    DBOS.destroy()
    sys.exit(done != count)
