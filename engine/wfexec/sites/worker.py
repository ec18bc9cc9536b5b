"""The main program of a worker process. It takes one launch at a time from its channel, and never opens the store.

Orders to halt or to proceed come over its standard input, which closes when the engine dies. A Python attempt is then
killed at once, while a program or a commit runs to its end.
"""

import faulthandler
import gc
import io
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from select import select
from typing import IO

from wfexec import system
from wfexec.kernel import wire
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Input, Started
from wfexec.operations.attempt_report import Report
from wfexec.operations.executor import AttemptExecutor
from wfexec.operations.job_lock import PROGRAMS
from wfsl import tagged_json

_QUICK = 0.001  # seconds; after an attempt this short, the worker spins as long for the next launch


class Worker:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._send_lock = threading.Lock()
        self._executor = AttemptExecutor(dict(os.environ), self._send, is_alone=True)
        self._key = 0  # of the current attempt
        self._early_halts: dict[int, float] = {}  # an order may arrive before its launch
        self._is_calling = False  # a Python function is running
        self._is_orphan = False
        self._initial_folder = os.getcwd()  # noqa: PTH109
        self._pid = os.getpid()
        self._umask = os.umask(0o077)  # it can only be read by setting it
        os.umask(self._umask)
        self._output = os.dup(1)
        self._write_error = partial(os.write, self._output)
        self._streams = self._open_streams()

    def serve(self) -> None:
        with suppress(OSError), self._channel.makefile("rb") as launches:
            for line in launches:
                encoded, may_stay_awake = tagged_json.loads(line)
                launch = wire.from_json(encoded)
                began = time.monotonic()
                self._send(self._run_attempt(launch, partial(self._report_start, launch, launches)))
                if may_stay_awake and time.monotonic() - began < _QUICK:  # the next launch is likely to come as quickly
                    system.spin_until(lambda: select([self._channel], [], [], 0)[0], _QUICK)
        self._executor.abort_transaction()

    def follow_orders(self, orders: IO[bytes]) -> None:
        """Obeys the engine's orders until their pipe closes, which means that the engine is gone."""
        for line in orders:
            order, key, grace = line.decode().split()
            with self._lock:
                if int(key) != self._key:
                    self._early_halts[int(key)] = float(grace)
                elif order == "halt":
                    self._executor.halt(float(grace))
                else:
                    self._executor.proceed()
        self._is_orphan = True
        if self._is_calling:
            system.end_process_tree(self._pid, os.environ.get(system.ATTEMPT_MARK_VARIABLE, ""), 0)
            os._exit(1)
        self._executor.orphan()

    def _report_start(self, launch: Launch, launches: IO[bytes]) -> None:
        if launch.is_timed or launch.memory:
            with suppress(OSError):  # a program goes on without its engine
                self._send(Started(launch.key))
        if launch.memory and launch.kind not in PROGRAMS:
            launches.readline()  # wait until the engine has measured what this process holds already

    def _run_attempt(self, launch: Launch, on_start: Callable[[], None]) -> Report:
        with self._lock:
            run = self._executor.prepare(launch, self._write_error, on_start)
            self._key = launch.key
            if launch.key in self._early_halts:
                self._executor.halt(self._early_halts.pop(launch.key))
            if self._is_orphan:
                self._executor.orphan()
        if launch.kind in PROGRAMS:
            return run()
        self._is_calling = not launch.settles
        if self._is_calling and self._is_orphan:  # the launch was on its way when the engine died
            raise BrokenPipeError
        report = run()
        if os.getpid() != self._pid:  # the function forked, and this is its child
            os._exit(0)
        self._is_calling = False
        self._reset_process()
        return report

    def _reset_process(self) -> None:
        """Undoes a function's changes to the current folder, the umask and the standard streams."""
        os.chdir(self._initial_folder)
        os.umask(self._umask)
        if (sys.stdout, sys.stderr) != self._streams or sys.stdout.closed or sys.stderr.closed:
            self._streams = self._open_streams()
        else:
            os.dup2(self._output, 1)
            os.dup2(self._output, 2)

    def _open_streams(self) -> tuple[IO[str], IO[str]]:
        raw = [io.FileIO(os.dup2(self._output, descriptor), "w", closefd=False) for descriptor in (1, 2)]
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(file, "utf-8", "backslashreplace", write_through=True) for file in raw
        )
        return sys.stdout, sys.stderr

    def _send(self, news: Input) -> None:
        with self._send_lock:
            self._channel.sendall(tagged_json.dumps(wire.to_json(news)).encode() + b"\n")


def main() -> None:
    sys.path[:] = sys.argv[1:]
    sys.argv[1:] = []
    sys.dont_write_bytecode = True  # a task leaves nothing in the user's folders unasked
    faulthandler.enable(2, all_threads=False)
    # Unbuffered, because Python cannot exit while a thread waits on a buffered file.
    orders = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    worker = Worker(system.inherited_channel(orders))
    threading.Thread(target=worker.follow_orders, args=(orders,), daemon=True).start()
    worker.serve()
    gc.freeze()  # the engine waits for this process to exit, which a last collection would slow down


if __name__ == "__main__":
    main()
