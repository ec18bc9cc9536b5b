"""How an attempt that may outlive its engine starts at most once, and leaves its report for the next.

Its claim is a file in its folder. Whoever carries it out locks the file, marks it, and at the end adds the report.
"""

import json
from contextlib import suppress
from enum import Enum
from pathlib import Path

from wfexec import system
from wfexec.kernel import wire
from wfexec.kernel.messages import IN_WORKER, Launch
from wfexec.operations.attempt import Report
from wfsl import tagged_json

PROGRAMS = ("shell", "command")
_BEGUN, _BARRED = b"begun\n", b"barred\n"


class Finding(Enum):
    RUNNING = "it is still running"
    UNSTARTED = "it never began, and now cannot"
    LOST = "it began, and left no report"


def is_claimed(launch: Launch) -> bool:
    """Programs, and commits that could not be repeated."""
    if launch.is_remote:
        return False
    return launch.commits and launch.pledge == IN_WORKER if launch.settles else launch.kind in PROGRAMS


class Claim:
    def __init__(self, launch: Launch) -> None:
        Path(launch.folder).mkdir(exist_ok=True)
        self._folder = launch.folder
        self._file = Path(launch.folder, f".claim-{launch.key}").open("a+b", buffering=0)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def take(self) -> bool:
        """False if it has been begun or barred already."""
        is_ours = system.try_to_lock(self._file) and not self._content()
        if is_ours:
            self._file.write(_BEGUN)
        return is_ours

    def leave(self, report: Report) -> None:
        if not Path(self._file.name).exists():  # its folder has moved, so its paths led nowhere, and it must run again
            return
        with suppress(OSError):  # on a full disk, a living engine still hears of it
            self._file.write(tagged_json.dumps([self._folder, wire.to_json(report)]).encode() + b"\n")

    def void(self) -> None:
        """For an engine that stops it: whatever report follows must count as none."""
        self._file.write(_BARRED)

    def inspect(self) -> Report | Finding:
        """For an engine that has taken over."""
        if not system.try_to_lock(self._file):
            return Finding.RUNNING
        content = self._content()
        if not content.startswith(_BEGUN):
            self._file.write(b"" if content else _BARRED)
            return Finding.UNSTARTED
        try:
            text = content.removeprefix(_BEGUN).decode()
            was, now = (json.dumps(folder)[1:-1] for folder in (json.loads(text)[0], self._folder))
            report: Report = wire.from_json(tagged_json.loads(text.replace(was, now))[1])  # it may have moved
        except ValueError:
            return Finding.LOST
        return report

    def _content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()
