"""Finds out what became of a dead engine's attempts on this machine, and follows those that are still running."""

import threading
from contextlib import closing

from wfexec import system
from wfexec.kernel.messages import Launch, Lost, Started
from wfexec.operations.claims import PROGRAMS, Claim, Finding, is_claimed
from wfexec.sites.exchange import Exchange, News

_POLL = 0.05  # seconds


class Adoptions:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._running: dict[int, Launch] = {}

    def take_over(self, launches: list[Launch]) -> list[News]:
        lost = [Lost(launch.key) for launch in launches if not is_claimed(launch)]
        self._running = {launch.key: launch for launch in launches if is_claimed(launch)}
        return [*lost, *self._look(), *(Started(key) for key, launch in self._running.items() if launch.is_timed)]

    def halt(self, key: int, grace: float) -> None:
        if (launch := self._running.get(key)) and launch.kind in PROGRAMS:
            with closing(Claim(launch)) as claim:
                claim.void()
            threading.Thread(target=system.end_tree, args=(None, launch.folder, grace), daemon=True).start()

    def _look(self) -> list[News]:
        outcomes: list[News] = []
        for key, launch in list(self._running.items()):
            with closing(Claim(launch)) as claim:
                finding = claim.inspect()
            if finding is Finding.RUNNING:
                continue
            del self._running[key]
            if finding is Finding.LOST and launch.kind in PROGRAMS:  # nothing of it may run beside the next attempt
                system.end_tree(None, launch.folder, system.GRACE)
            outcomes.append(Lost(key, finding is Finding.UNSTARTED) if isinstance(finding, Finding) else finding)
        if self._running:
            self._exchange.call_later(_POLL, self._follow)
        return outcomes

    def _follow(self) -> None:
        for outcome in self._look():
            self._exchange.post(outcome)
