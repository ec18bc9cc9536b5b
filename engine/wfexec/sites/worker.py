"""A worker process. It takes one launch at a time from its channel, and never opens the store.

Its standard input is a lifeline: orders to halt a program come over it, and it closes when the engine is gone.
A Python attempt then dies at once, and a program is seen to its end.
"""

import faulthandler
import io
import json
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from select import select
from typing import IO

from wfexec import system, wire
from wfexec.kernel.messages import Input, Launch, Started
from wfexec.operations import functions
from wfexec.operations.attempt import Report, report_of, with_log
from wfexec.operations.logs import Log
from wfexec.operations.programs import Program

_QUICK = 0.001  # seconds


class Worker:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._programs: dict[int, Program] = {}
        self._early_halts: dict[int, float] = {}  # the lifeline may overtake the channel
        self._is_calling = False
        self._home, self._pid = os.getcwd(), os.getpid()  # noqa: PTH109
        self._environment = dict(os.environ)
        self._output = os.dup(1)
        self._streams = self._open_streams()

    def serve(self) -> None:
        with suppress(OSError), self._channel.makefile("rb") as launches:
            for line in launches:
                launch = wire.from_json(json.loads(line))
                if launch.is_timed:
                    self._send(Started(launch.key))
                began = time.monotonic()
                self._send(self._call(launch) if launch.kind == "python" else self._run(launch))
                if time.monotonic() - began < _QUICK:  # then the next launch is likely to come as quickly
                    system.stay_awake_for(lambda: select([self._channel], [], [], 0)[0], _QUICK)

    def hold(self, lifeline: IO[bytes]) -> None:
        for line in lifeline:
            key, grace = int(line.split()[0]), float(line.split()[1])
            with self._lock:
                if key in self._programs:
                    self._programs[key].halt(grace)
                else:
                    self._early_halts[key] = grace
        if self._is_calling:
            system.end_tree(self._pid, os.environ.get(system.MARK, ""), 0)
            os._exit(1)

    def _call(self, launch: Launch) -> Report:
        self._is_calling = True
        report = report_of(launch.key, partial(functions.call, launch, partial(os.write, self._output)))
        if os.getpid() != self._pid:  # the function forked, and this is its child
            os._exit(0)
        self._is_calling = False
        self._tidy()
        return report

    def _tidy(self) -> None:
        """Undoes what a function may have done to the next one's folder and output."""
        os.chdir(self._home)
        if (sys.stdout, sys.stderr) != self._streams or sys.stdout.closed or sys.stderr.closed:
            self._streams = self._open_streams()
        else:
            os.dup2(self._output, 1)
            os.dup2(self._output, 2)

    def _open_streams(self) -> tuple[IO[str], IO[str]]:
        raw = [io.FileIO(os.dup2(self._output, descriptor), "w", closefd=False) for descriptor in (1, 2)]
        sys.stdout, sys.stderr = (io.TextIOWrapper(one, "utf-8", "backslashreplace", write_through=True) for one in raw)
        return sys.stdout, sys.stderr

    def _run(self, launch: Launch) -> Report:
        log = Log(launch.folder)
        with self._lock:
            program = Program(launch, log, self._environment)
            self._programs = {launch.key: program}
            if launch.key in self._early_halts:
                program.halt(self._early_halts.pop(launch.key))
        report = with_log(report_of(launch.key, program.run), log)
        self._programs = {}
        return report

    def _send(self, news: Input) -> None:
        self._channel.sendall(json.dumps(wire.to_json(news)).encode() + b"\n")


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


if __name__ == "__main__":
    main()
