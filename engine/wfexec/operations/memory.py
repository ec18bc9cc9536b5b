"""Enforces a task's `memory` limit on a tree of processes, and measures what such trees use."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from wfexec import system
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfsl.graphs import breadth_first
from wfsl.syntax.literals import format_size

_FILL_RATE = 4e9  # bytes a second, which few programs exceed; it sets how soon the next check is needed
_SHORTEST_PAUSE = 0.01
_LONGEST_PAUSE = 0.25


def is_run_by_worker(launch: Launch) -> bool:
    """Tells whether the worker's own process does the attempt's work, and not only waits for a child."""
    return launch.kind not in ("shell", "command") and not launch.interpreter


def memory_of_trees(roots: Mapping[int, bool]) -> dict[int, int]:
    """Returns the bytes in use under each of these processes. Each maps to whether its own memory counts too."""
    import psutil

    children: dict[int, list[psutil.Process]] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            children.setdefault(process.ppid(), []).append(process)
    totals = dict.fromkeys(roots, 0)
    for root, counts_itself in roots.items():
        with suppress(psutil.Error):
            tree = breadth_first([psutil.Process(root)], lambda parent: children.get(parent.pid, ()))
            for member in tree if counts_itself else tree[1:]:
                with suppress(psutil.Error):
                    totals[root] += system.private_memory(member, is_exact=len(tree) > 2)
    return totals


class MemoryGuard:
    """Watches the memory that processes really use, and calls back when they exceed the limit.

    A cap on the address space would also stop programs that only reserve a lot.
    """

    def __init__(
        self, pid: int, limit: float, when_outgrown: Callable[[], object], counts_growth: bool = False
    ) -> None:
        """Starts watching. With `counts_growth`, the memory that the process already holds does not count."""
        import psutil

        self._limit = limit
        self._when_outgrown = when_outgrown
        self._stopped = threading.Event()
        self._fault: Fault | None = None
        with suppress(psutil.Error):
            self._root = psutil.Process(pid)
            self._baseline = self._in_use(is_exact=False) if counts_growth else 0
            threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> Fault | None:
        """Stops watching, and returns the fault if the limit was exceeded."""
        self._stopped.set()
        return self._fault

    def _watch(self) -> None:
        pause = _SHORTEST_PAUSE
        while not self._stopped.wait(pause):
            used = self._in_use(is_exact=False) - self._baseline
            if used > self._limit and (used := self._in_use(is_exact=True) - self._baseline) > self._limit:
                message = f"it was killed for using {format_size(used)}, with a `memory` of {format_size(self._limit)}"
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
