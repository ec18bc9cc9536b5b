"""Finds out whether another run of the file is doing a job at this moment, so that it is not started twice."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wfexec import system
from wfexec.kernel.launch import Launch
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.fingerprints import Fingerprint
from wfexec.reuse.results import RunResults
from wfsl.model.paths import without_indices

_LOCK = "deciding.lock"
_LOCK_TIMEOUT = 10  # seconds; an engine that has been suspended must not hold the others up
_LOCK_POLL = 0.002


class ConcurrentJobs:
    """Reads the jobs in flight from the journals of the other runs.

    Runs that reuse take turns from that reading to their next commit, so no two of them start the same job.
    """

    def __init__(
        self, earlier_runs: EarlierRuns, runs_folder: Path, fingerprint_of: Callable[[Launch], Fingerprint]
    ) -> None:
        self._earlier_runs = earlier_runs
        self._runs_folder = runs_folder
        self._fingerprint_of = fingerprint_of
        self._turn: ExitStack | None = None
        self._going: list[RunResults] | None = None  # read once in each turn
        self._keys: dict[tuple[str, int], str] = {}  # of the fingerprints, by run and attempt

    @contextmanager
    def until_committed(self) -> Iterator[None]:
        try:
            with ExitStack() as self._turn:
                yield
        finally:
            self._turn = None
            self._going = None

    def look(self) -> bool:
        """Takes a turn and reads the other runs' news, unless this turn has done so. Tells whether it did."""
        if self._turn is None or self._going is not None:
            return False
        file = self._turn.enter_context((self._runs_folder / _LOCK).open("ab"))
        deadline = time.monotonic() + _LOCK_TIMEOUT
        while not system.try_to_lock(file) and time.monotonic() < deadline:
            time.sleep(_LOCK_POLL)
        self._going = self._earlier_runs.catch_up()
        return True

    def run_doing(self, launch: Launch, fingerprint: Fingerprint) -> str | None:
        """Returns the id of a run that has this job in flight, as of the last `look`."""
        task = without_indices(launch.task)
        for run in self._going or ():
            for other in run.jobs_in_flight:
                if without_indices(other.task) == task and not other.actor and other.interpreter == launch.interpreter:
                    if (run.run, other.key) not in self._keys:
                        self._keys[run.run, other.key] = self._fingerprint_of(other).key
                    if self._keys[run.run, other.key] == fingerprint.key:
                        return run.run
        return None
