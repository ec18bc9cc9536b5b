"""Fills an `--out` folder while its run goes on, in a thread of its own, so that no task waits for a copy."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Self

from wfexec.dependencies.targets import CONTENT, EVERYTHING, FileTarget, is_inside
from wfexec.errors import Refusal
from wfexec.kernel.messages import Event
from wfexec.writing.early_results import EarlyResults

_log = logging.getLogger(__name__)
_SHORTEST_PAUSE = 0.2  # seconds between two deliveries
_PAUSE_FOR_EACH_RESULT = 0.001  # seconds; each delivery looks at the whole tree, which must not slow the engine down


class LiveDelivery:
    """Calls `deliver` whenever new results have come. That returns how many results the folder holds."""

    def __init__(self, folder: Path, results: EarlyResults, deliver: Callable[[], int], results_before: int) -> None:
        self._folder = str(folder)
        self._results = results
        self._deliver = deliver
        self._results_before = results_before
        self._batches: deque[list[Event]] = deque()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._fill, name="filling --out", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thread.join()

    def watch(self, events: list[Event]) -> None:
        """Takes the events of one commit, in the engine's thread."""
        if not self._stopping.is_set():
            self._batches.append(events)

    def _fill(self) -> None:
        delivered = 0
        has_news = bool(self._results.wanted_names())  # a resumed run has some already
        try:
            while not self._stopping.wait(_pause_for(max(delivered, self._results_before))):
                events = [event for _ in range(len(self._batches)) for event in self._batches.popleft()]
                if any(self._is_read_by(event) for event in events if event.kind == "files"):
                    _log.info("A task reads %s, so it gets no more results until the run has ended.", self._folder)
                    return
                if self._results.add(events) or has_news:
                    delivered = self._deliver()
                    has_news = False
        except Refusal as refusal:  # the delivery after the run reports the obstacle, if it is still there
            _log.info("%s gets no more results until the run has ended: %s", self._folder, refusal)
        finally:
            self._stopping.set()

    def _is_read_by(self, event: Event) -> bool:
        """Tells whether a task has used something that further results would change."""
        for target in map(FileTarget.from_key, event.data.get("used", ())):
            if target.path == self._folder or is_inside(target.path, self._folder):
                return True
            # A folder that a script merely could reach is compared without the folders of results in it.
            reaches_inside = target.aspect == CONTENT or (target.is_pattern and target.aspect != EVERYTHING)
            if reaches_inside and is_inside(self._folder, target.path) and _may_lead_to(target, self._folder):
                return True
        return False


def _pause_for(results: int) -> float:
    return max(_SHORTEST_PAUSE, results * _PAUSE_FOR_EACH_RESULT)


def _may_lead_to(target: FileTarget, folder: str) -> bool:
    """Tells whether a folder or a pattern may cover files in a folder beneath it."""
    first_part = target.aspect.partition("/")[0]
    top = Path(target.path, Path(folder).relative_to(target.path).parts[0])
    return not first_part or EVERYTHING in first_part or FileTarget(target.path, first_part).matches(str(top))
