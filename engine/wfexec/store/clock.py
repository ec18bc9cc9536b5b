"""A run's time, in seconds since it began."""

import time

from sqlalchemy import select

from wfexec import system
from wfexec.kernel.kernel import Kernel
from wfexec.store.record import Record
from wfexec.store.schema import runs


class RunClock:
    """It is set once, and then follows a clock that nobody can set and that goes on while the machine sleeps.

    It goes on from the last engine's clock if that engine is alive or has left a timeout running, and this machine has
    not been started again since. Otherwise only the date can tell how long the run has waited.
    """

    def __init__(self, record: Record, kernel: Kernel, has_engine: bool = False) -> None:
        self._record = record
        self._boot = system.boot_id()
        query = select(runs.c.boot, runs.c.clock_origin).where(runs.c.number == record.number)
        with record.database.transaction() as connection:
            stored = connection.execute(query).one()
        if self._boot and stored.boot == self._boot and (has_engine or kernel.has_timeouts):
            elapsed = system.steady_time() - stored.clock_origin
        else:
            elapsed = time.time() - record.started
        self._origin: float = system.steady_time() - max(elapsed, kernel.now)
        self._earliest = kernel.now

    def now(self) -> float:
        return max(self._earliest, round(system.steady_time() - self._origin, 6))

    def save(self) -> None:
        """Stores it for other processes and for the next engine. Only the holder of the run's lock may."""
        change = runs.update().where(runs.c.number == self._record.number)
        with self._record.database.transaction() as connection:
            connection.execute(change, {"boot": self._boot, "clock_origin": self._origin})
