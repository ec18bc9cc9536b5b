"""Makes a film of a replication."""

from wfexec.kernel.messages import Phase
from wfexec.kernel.recording.statistics import CaseEnding, PoolLog, SimulationLog
from wfexec.kernel.state.instances import Case
from wfexec.kernel.state.kernel_state import KernelState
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

    def see(self, kernel: KernelState, log: SimulationLog, ended: list[tuple[CaseEnding, Values]]) -> bool:
        assert log.trace is not None
        for time, case, task, id, _, phase, _ in log.trace:
            if phase == Phase.QUEUED:
                self._stints[id] = Stint(case, task, time)
            elif (stint := self._stints.get(id)) and phase == Phase.EXECUTING and stint.started is None:
                stint.started = time
            elif stint and phase in Phase.FINAL:
                stint.ended, stint.phase = time, phase
        log.trace.clear()
        for ending, _ in ended:
            self._cases[ending.case.number] = self._journey(
                ending.case, ending.time, "failed" if ending.fault else "done"
            )
        for name, pool in kernel.pools.items():
            if pool.log:
                self._see_pool(name, pool.log)
        return len(self._stints) < _MOST_STINTS

    def film(self, kernel: KernelState, length: float) -> Film:
        study, stints = self._study, list(self._stints.values())
        cases = self._cases | {number: self._journey(case, None, "inside") for number, case in kernel.cases.items()}
        for stint in stints:
            if stint.ended is None and cases[stint.case].ended is not None:  # a failure kept it from going on
                stint.ended, stint.phase = cases[stint.case].ended, Phase.CANCELLED
        is_cut = len(stints) >= _MOST_STINTS
        head = study.name, study.workflow.name, length, is_cut, study.first_weekday
        return Film(*head, [cases[number] for number in sorted(cases)], stints, self._on_duty, self._in_use)

    def _see_pool(self, name: str, log: PoolLog) -> None:
        for time, capacity in zip(log.capacities[::2], log.capacities[1::2], strict=True):
            _step(self._on_duty.setdefault(name, []), time, int(capacity))
        in_use = self._in_use.setdefault(name, [(0.0, 0)])
        for time, change in sorted([*((time, 1) for time in log.taken), *((time, -1) for time in log.given_back)]):
            _step(in_use, time, in_use[-1][1] + change)

    def _journey(self, case: Case, ended: float | None, state: str) -> Journey:
        values = case.main.values if case.main else {}
        return Journey({name: values.get(name) for name in self._inputs}, case.began, ended, state)


def _step(steps: list[tuple[float, int]], time: float, count: int) -> None:
    if steps and steps[-1][0] == time:
        steps.pop()
    if not steps or steps[-1][1] != count:
        steps.append((time, count))
