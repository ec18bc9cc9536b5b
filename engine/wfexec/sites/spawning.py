"""Starts worker processes. One may be started ahead, so that it loads while the engine does."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from wfexec import system


class Spawn(NamedTuple):
    process: "subprocess.Popen[bytes]"
    channel: socket.socket
    mark: str  # in the environment of all that it starts


_ahead: list[Spawn] = []


def spawn_ahead() -> None:
    """If it is never needed, it leaves when this process does."""
    with suppress(OSError):  # which the first attempt will meet again, and report
        _ahead.append(spawn())


def spawn() -> Spawn:
    if _ahead:
        return _ahead.pop()
    mark = f"worker {os.urandom(8).hex()}"
    command = system.python_command("wfexec.sites.worker", *map(str, sys.path))
    return Spawn(*system.start_with_channel(command, os.environ | {system.MARK: mark}), mark)
