"""Makes a film of a replication."""

from wfexec.kernel.messages import Phase
from wfexec.kernel.state import Case, Ending, Ledger, World
from wfexec.simulation.film import Film, Journey, Stint
from wfexec.simulation.study import Study
from wfsl.values import Values

_MOST_STINTS = 50_000


class Camera:
    def __init__(self, study: Study) -> None:
        self._study, self._inputs = study, [given.name for given in study.workflow.inputs]
        self._stints: dict[int, Stint] = {}
        self._cases: dict[int, Journey] = {}
        self._on_duty: dict[str, list[tuple[float, int]]] = {}
        self._in_use: dict[str, list[tuple[float, int]]] = {}

    def see(self, world: World, ledger: Ledger, ended: list[tuple[Ending, Values]]) -> bool:
        assert ledger.trace is not None
        for time, case, task, id, _, phase, _ in ledger.trace:
            if phase == Phase.QUEUED:
                self._stints[id] = Stint(case, task, time)
            elif (stint := self._stints.get(id)) and phase == Phase.EXECUTING and stint.started is None:
                stint.started = time
            elif stint and phase in Phase.FINAL:
                stint.ended, stint.phase = time, phase
        ledger.trace.clear()
        for ending, _ in ended:
            self._cases[ending.case.number] = self._journey(
                ending.case, ending.time, "failed" if ending.fault else "done"
            )
        for name, pool in world.pools.items():
            log = pool.log or []
            for time, capacity, free in zip(log[::3], log[1::3], log[2::3], strict=True):
                _step(self._on_duty.setdefault(name, []), time, int(capacity))
                _step(self._in_use.setdefault(name, []), time, int(capacity - free))
        return len(self._stints) < _MOST_STINTS

    def film(self, world: World, length: float) -> Film:
        study, stints = self._study, list(self._stints.values())
        cases = self._cases | {number: self._journey(case, None, "inside") for number, case in world.cases.items()}
        for stint in stints:
            if stint.ended is None and cases[stint.case].ended is not None:  # a failure kept it from going on
                stint.ended, stint.phase = cases[stint.case].ended, Phase.CANCELLED
        is_cut = len(stints) >= _MOST_STINTS
        head = study.name, study.workflow.name, length, is_cut, study.first_weekday
        return Film(*head, [cases[number] for number in sorted(cases)], stints, self._on_duty, self._in_use)

    def _journey(self, case: Case, ended: float | None, state: str) -> Journey:
        values = case.main.values if case.main else {}
        return Journey({name: values.get(name) for name in self._inputs}, case.began, ended, state)


def _step(steps: list[tuple[float, int]], time: float, count: int) -> None:
    if steps and steps[-1][0] == time:
        steps.pop()
    if not steps or steps[-1][1] != count:
        steps.append((time, count))
