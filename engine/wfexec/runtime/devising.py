"""Finds plans beside the engine's loop, and makes sure that the sites which they count on are alive."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from queue import SimpleQueue

from wfexec.kernel.features.plan_finder import PlanFinder
from wfexec.kernel.messages import FindPlan, PlanFound
from wfexec.sites.probing import probe_site
from wfexec.sites.requirements import lack_of
from wfsl.model.program import Program
from wfsl.model.sites import DASK, PROCESSES, THREADS, SiteSpec

_FRESH = 10  # seconds for which a probe holds


class Scout:
    """It probes only the sites that a plan has chosen, and plans again if one of them is down."""

    def __init__(self, program: Program, home: str) -> None:
        self._program, self._home = program, home
        self._probed: dict[str, tuple[float, str | None]] = {}

    def answer(self, question: FindPlan) -> PlanFound:
        down: dict[str, str] = {}
        while True:
            answer = self._deviser.answer(question, down)
            steps = (step for plan in answer.plans.values() for step in plan["steps"] if not step["is_kept"])
            if not (more := self.down_among(step["site"] for step in steps)):
                return answer
            down = down | more

    def down_among(self, names: Iterable[str]) -> dict[str, str]:
        """Each with the reason."""
        sites = list(filter(None, map(self._program.sites.get, dict.fromkeys(names))))
        due = [site for site in sites if self._probed.get(site.name, (0, None))[0] <= time.monotonic()]
        for site, trouble in zip(due, _in_parallel(_trouble_at, due), strict=True):
            self._probed[site.name] = time.monotonic() + _FRESH, trouble
        return {site.name: reason for site in sites if (reason := self._probed[site.name][1])}

    @cached_property
    def _deviser(self) -> PlanFinder:
        return PlanFinder(self._program, self._home)


class Drafter:
    """One thread, begun with the first question. The engine does not wait for it when it leaves."""

    def __init__(self, program: Program, home: str, deliver: Callable[[PlanFound], None]) -> None:
        self._scout, self._home, self._deliver = Scout(program, home), home, deliver
        self._questions: SimpleQueue[tuple[Scout, FindPlan] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="composer", daemon=True)

    def revise(self, program: Program) -> None:
        self._scout = Scout(program, self._home)

    def ask(self, question: FindPlan) -> None:
        self._questions.put((self._scout, question))
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._questions.put(None)

    def _serve(self) -> None:
        for scout, question in iter(self._questions.get, None):
            try:
                answer = scout.answer(question)
            except Exception as error:  # the run would otherwise wait for ever
                lack = f"planning went wrong: {type(error).__name__}: {error}"
                answer = PlanFound(question.key, lacks=dict.fromkeys(question.situations, lack))
            self._deliver(answer)


def _trouble_at(site: SiteSpec) -> str | None:
    """A site that the run itself starts is not probed."""
    if site.kind in (PROCESSES, THREADS) or (site.kind == DASK and site.options[DASK] is True):
        return lack_of(site)
    probe = probe_site(site)
    return probe.detail if probe.is_up is False else None


def _in_parallel(call: Callable[[SiteSpec], str | None], sites: list[SiteSpec]) -> list[str | None]:
    with ThreadPoolExecutor(max(1, len(sites))) as pool:
        return list(pool.map(call, sites))
