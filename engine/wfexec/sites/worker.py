"""A worker process. It takes one launch at a time from its channel, and never opens the store.

Its standard input is a lifeline: orders to halt or to proceed come over it, and it closes when the engine is gone.
A Python attempt then dies at once, and a program or a commit is seen to its end.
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
from wfexec.kernel.messages import Input, Launch, Started
from wfexec.operations.attempt import Report
from wfexec.operations.bench import Bench
from wfexec.operations.claims import PROGRAMS
from wfsl import tagged_json

_QUICK = 0.001  # seconds


class Worker:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lock, self._sending = threading.Lock(), threading.Lock()
        self._bench = Bench(dict(os.environ), self._send, is_alone=True)
        self._key = 0  # of the attempt on the bench
        self._early_halts: dict[int, float] = {}  # the lifeline may overtake the channel
        self._is_calling = self._is_orphan = False
        self._home, self._pid = os.getcwd(), os.getpid()  # noqa: PTH109
        os.umask(umask := os.umask(0o077))
        self._umask = umask
        self._output = os.dup(1)
        self._write_error = partial(os.write, self._output)
        self._streams = self._open_streams()

    def serve(self) -> None:
        with suppress(OSError), self._channel.makefile("rb") as launches:
            for line in launches:
                written, may_stay_awake = tagged_json.loads(line)
                launch, began = wire.from_json(written), time.monotonic()
                self._send(self._carry_out(launch, partial(self._announce, launch, launches)))
                if may_stay_awake and time.monotonic() - began < _QUICK:  # the next launch is likely to come as quickly
                    system.stay_awake_for(lambda: select([self._channel], [], [], 0)[0], _QUICK)
        self._bench.clear()

    def hold(self, lifeline: IO[bytes]) -> None:
        for line in lifeline:
            order, key, grace = line.decode().split()
            with self._lock:
                if int(key) != self._key:
                    self._early_halts[int(key)] = float(grace)
                elif order == "halt":
                    self._bench.halt(float(grace))
                else:
                    self._bench.proceed()
        self._is_orphan = True
        if self._is_calling:
            system.end_tree(self._pid, os.environ.get(system.MARK, ""), 0)
            os._exit(1)
        self._bench.orphan()

    def _announce(self, launch: Launch, launches: IO[bytes]) -> None:
        if launch.is_timed or launch.memory:
            with suppress(OSError):  # a program goes on without its engine
                self._send(Started(launch.key))
        if launch.memory and launch.kind not in PROGRAMS:
            launches.readline()  # the engine has seen how much this process holds already

    def _carry_out(self, launch: Launch, on_start: Callable[[], None]) -> Report:
        with self._lock:
            carry_out, self._key = self._bench.lay_out(launch, self._write_error, on_start), launch.key
            if launch.key in self._early_halts:
                self._bench.halt(self._early_halts.pop(launch.key))
            if self._is_orphan:
                self._bench.orphan()
        if launch.kind in PROGRAMS:
            return carry_out()
        self._is_calling = not launch.settles
        if self._is_calling and self._is_orphan:  # the launch was on its way when the engine died
            raise BrokenPipeError
        report = carry_out()
        if os.getpid() != self._pid:  # the function forked, and this is its child
            os._exit(0)
        self._is_calling = False
        self._tidy()
        return report

    def _tidy(self) -> None:
        """Undoes what a function may have done to the next one's folder and output."""
        os.chdir(self._home)
        os.umask(self._umask)
        if (sys.stdout, sys.stderr) != self._streams or sys.stdout.closed or sys.stderr.closed:
            self._streams = self._open_streams()
        else:
            os.dup2(self._output, 1)
            os.dup2(self._output, 2)

    def _open_streams(self) -> tuple[IO[str], IO[str]]:
        raw = [io.FileIO(os.dup2(self._output, descriptor), "w", closefd=False) for descriptor in (1, 2)]
        sys.stdout, sys.stderr = (io.TextIOWrapper(one, "utf-8", "backslashreplace", write_through=True) for one in raw)
        return sys.stdout, sys.stderr

    def _send(self, news: Input) -> None:
        with self._sending:
            self._channel.sendall(tagged_json.dumps(wire.to_json(news)).encode() + b"\n")


def main() -> None:
    sys.path[:], sys.argv[1:] = sys.argv[1:], []
    # Bytecode is trusted by a time in whole seconds, which would hide a quick edit of a step.
    sys.dont_write_bytecode = True
    faulthandler.enable(2, all_threads=False)
    # Unbuffered, because Python cannot exit while a thread waits on a buffered file.
    lifeline = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    worker = Worker(system.inherited_channel(lifeline))
    threading.Thread(target=worker.hold, args=(lifeline,), daemon=True).start()
    worker.serve()
    gc.freeze()  # the engine waits for this process, whose leaving would begin by taking every class apart


if __name__ == "__main__":
    main()
