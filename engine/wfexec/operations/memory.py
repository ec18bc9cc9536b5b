"""Holds a process tree to a task's `memory`."""

import threading
from collections.abc import Callable
from contextlib import suppress

from wfexec import system
from wfexec.kernel.messages import Fault
from wfsl.syntax.literals import spell_size

_FILL_RATE = 4e9  # bytes a second, which few programs exceed; it sets how soon the next look is needed
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.01, 0.25


class MemoryGuard:
    """It counts what is really in use: a cap on the address space would stop programs that only reserve much."""

    def __init__(
        self, pid: int, limit: float, when_outgrown: Callable[[], object], counts_growth: bool = False
    ) -> None:
        """With `counts_growth`, what the process holds already is not the task's."""
        import psutil

        self._limit, self._when_outgrown = limit, when_outgrown
        self._stopped = threading.Event()
        self._fault: Fault | None = None
        with suppress(psutil.Error):
            self._root = psutil.Process(pid)
            self._before = self._in_use(is_exact=False) if counts_growth else 0
            threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> Fault | None:
        self._stopped.set()
        return self._fault

    def _watch(self) -> None:
        pause = _SHORTEST_PAUSE
        while not self._stopped.wait(pause):
            used = self._in_use(is_exact=False) - self._before
            if used > self._limit and (used := self._in_use(is_exact=True) - self._before) > self._limit:
                message = f"it was killed for using {spell_size(used)}, with a `memory` of {spell_size(self._limit)}"
                self._fault = Fault("out_of_memory", message)
                self._when_outgrown()
                return
            pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, (self._limit - used) / _FILL_RATE))

    def _in_use(self, is_exact: bool) -> int:
        import psutil

        total = 0
        with suppress(psutil.Error):
            for process in (self._root, *self._root.children(recursive=True)):
                with suppress(psutil.Error):
                    total += system.private_memory(process, is_exact)
        return total
