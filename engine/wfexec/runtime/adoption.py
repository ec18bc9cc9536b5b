"""Finds out what became of a dead engine's attempts, and follows those that are still running."""

import threading
from contextlib import closing

from wfexec import system
from wfexec.kernel.messages import Faulted, Finished, Launch, Lost, Started
from wfexec.operations.claims import PROGRAMS, Claim, Finding, is_claimed

Outcome = Finished | Faulted | Lost


class Adoptions:
    def __init__(self, grace: float) -> None:
        self.running: dict[int, Launch] = {}
        self._grace = grace

    def take_over(self, launches: list[Launch]) -> list[Outcome | Started]:
        """What is lost comes first."""
        lost = [Lost(launch.key) for launch in launches if not is_claimed(launch)]
        self.running = {launch.key: launch for launch in launches if is_claimed(launch)}
        found = sorted(self.poll(), key=lambda outcome: type(outcome) is not Lost)
        return [*lost, *found, *(Started(key) for key, launch in self.running.items() if launch.is_timed)]

    def poll(self) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for key, launch in list(self.running.items()):
            with closing(Claim(launch)) as claim:
                finding = claim.inspect()
            if finding is Finding.RUNNING:
                continue
            del self.running[key]
            if finding is Finding.LOST and launch.kind in PROGRAMS:  # nothing of it may run beside the next attempt
                system.end_tree(None, launch.folder, self._grace)
            outcomes.append(Lost(key, finding is Finding.UNSTARTED) if isinstance(finding, Finding) else finding)
        return outcomes

    def halt(self, key: int, grace: float) -> None:
        if (launch := self.running[key]).kind in PROGRAMS:
            with closing(Claim(launch)) as claim:
                claim.void()
            threading.Thread(target=system.end_tree, args=(None, launch.folder, grace), daemon=True).start()
