"""Evaluates a scenario's own measures for each case as it ends, and collects their values."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wfexec.errors import Refusal
from wfexec.kernel.compile.workflows import names_in_workflow
from wfexec.kernel.compiled import CompiledProgram, Evaluator
from wfexec.kernel.expressions.compiler import Absent, Names
from wfexec.kernel.expressions.operators import number, truth
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.recording.statistics import TIME_DIGITS, timing_key
from wfexec.kernel.specialisation import Specialisation
from wfexec.kernel.specialiser.values import Constant
from wfexec.kernel.state.instances import Case, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.simulation.routes import RouteToTask, tasks_read_by
from wfexec.simulation.samples import Sample
from wfsl import limits
from wfsl.check.scenarios import type_of_measure
from wfsl.model.declarations import Workflow
from wfsl.model.scenarios import CASE_FACTS, Measure
from wfsl.values import Value, Values, as_text

_ENDLESS = 1e15  # seconds; expressions refuse a true infinity


@dataclass(frozen=True, slots=True)
class MeasureValues:
    """The values that one measure had in one replication."""

    is_share: bool
    overall: Sample
    groups: dict[str, Sample]
    absent: int  # how many of its cases lacked something that it reads, because they failed or gave up


@dataclass(frozen=True, slots=True)
class CompiledMeasure:
    name: str
    value: Evaluator
    condition: Evaluator | None
    split: Evaluator | None
    is_share: bool  # its type is `bool`
    routes: list[RouteToTask]  # to the tasks that its value reads
    timed: tuple[str, ...]  # the tasks whose times any of its expressions may read


Reading = tuple[Value, str | None]  # a value, if the case has what it reads, and a group


class MeasureReader:
    """Evaluates a scenario's measures for a case. It keeps no values, so all replications can share it."""

    def __init__(
        self,
        compiled: CompiledProgram,
        workflow: Workflow,
        measures: Sequence[Measure],
        specialisation: Specialisation,
        timed: frozenset[str],
    ) -> None:
        """`timed` holds the names of the tasks that `started` and `waited` ask about."""
        self.measures = [_compile(compiled, workflow, measure, timed) for measure in measures]
        known = Constant(self.measures)
        self.step = specialisation.when_busy(_read_case, lambda: [known, specialisation.kernel, None, None, None])


class MeasureTally:
    """Collects the values of one measure while a replication runs."""

    def __init__(self, measure: CompiledMeasure) -> None:
        self.name = measure.name
        self._is_share = measure.is_share
        self._values: dict[str | None, array[float]] = {}

    def add(self, readings: Iterable[Reading | None]) -> None:
        values = self._values
        for value, group in filter(None, readings):
            if group not in values:
                self._open_group(group)
            if type(value) is bool:
                self._is_share = True
            values[group].append(math.nan if value is None else value)

    def shown(self, reading: Reading | None) -> Value:
        """Returns a case's value for the table of cases, or None if it has none."""
        return reading and (bool(reading[0]) if self._is_share else reading[0])

    def result(self) -> MeasureValues:
        """Returns the collected values. A condition counts as false for a case that lacks what it reads."""
        groups = {group: np.asarray(values) for group, values in self._values.items()}
        absent = sum(int(np.isnan(values).sum()) for values in groups.values())
        groups = {
            group: np.nan_to_num(values) if self._is_share else values[~np.isnan(values)]
            for group, values in groups.items()
        }
        split = {group: Sample.of([values]) for group, values in groups.items() if group is not None}
        return MeasureValues(self._is_share, Sample.of(list(groups.values())), split, absent)

    def _open_group(self, group: str | None) -> None:
        if len(self._values) == limits.GROUPS:
            fix = "split it by something coarser, such as `by age >= 65`"
            raise Refusal(f"the measure `{self.name}` has more groups than the limit of {limits.GROUPS}; {fix}")
        self._values[group] = array("d")


def _compile(compiled: CompiledProgram, workflow: Workflow, measure: Measure, timed: frozenset[str]) -> CompiledMeasure:
    program = compiled.policy.program
    names = names_in_workflow(Names(program, f"measure {measure.name}", str(workflow.folder)), workflow)
    known = (*CASE_FACTS, *(output.name for output in workflow.outputs))
    names = names.with_local(name for name in known if not names.has(name))
    return CompiledMeasure(
        measure.name,
        names.compile(measure.value, _number_or_truth),
        names.compile_if_given(measure.condition, truth),
        names.compile_if_given(measure.split, _as_group),
        type_of_measure(program, measure, workflow).base == "bool",
        [RouteToTask(compiled, workflow, name) for name in tasks_read_by(program, workflow, measure)],
        tuple(sorted(timed)),
    )


@inline
def _read_case(
    measures: list[CompiledMeasure], kernel: KernelState, case: Case, outputs: Values, fault: Fault | None
) -> list[Reading | None]:
    """Evaluates each measure for a case. The reading is None if the case lies outside the measure."""
    assert case.main
    facts = {"arrival": case.began, "finished": fault is None}
    if case.unserved_since is None:  # Otherwise its times are short only because it left.
        facts["wait"] = round(case.waited, TIME_DIGITS)
        if fault is None:
            facts["cycle_time"] = round(kernel.now - case.began, TIME_DIGITS)
    scope = Scope(case.main, facts | outputs if outputs else facts)
    return [_read(measure, scope, fault) for measure in measures]


@inline
def _read(measure: CompiledMeasure, scope: Scope, fault: Fault | None) -> Reading | None:
    if measure.condition and not _even_if_unserved(measure, measure.condition, scope):
        return None
    value = _if_present(measure, measure.value, scope)
    if value is None and measure.routes and _went_elsewhere(measure, scope.instance.case, fault):
        return None
    if value is None and measure.is_share:
        value = _with_endless_times(measure, measure.value, scope)
    return value, (_if_present(measure, measure.split, scope) or "none") if measure.split else None


@harmless
def _went_elsewhere(measure: CompiledMeasure, case: Case, fault: Fault | None) -> bool:
    return all(route.was_not_meant_for(case, fault is not None) for route in measure.routes)


@inline
def _even_if_unserved(measure: CompiledMeasure, condition: Evaluator, scope: Scope) -> Value:
    """Evaluates a measure's `if`. A case that left is not dropped merely for lacking the times that it reads."""
    holds = _if_present(measure, condition, scope)
    if holds is None and scope.instance.case.unserved_since is not None:
        return _with_endless_times(measure, condition, scope)
    return holds


@harmless
def _with_endless_times(measure: CompiledMeasure, condition: Evaluator, scope: Scope) -> Value:
    """Evaluates a condition as if the times that a case lacks had no end, so that `started(t) > 1 h` holds for it.

    It gives None if that depends on which of them is longer, as in `started(b) - started(a) <= 1 h`.
    """
    case = scope.instance.case
    own = case.timings
    never = [name for name in measure.timed if timing_key("started", name) not in own]
    keys = ["wait", "cycle_time", *(timing_key(function, name) for name in never for function in ("started", "waited"))]
    answers = set()
    try:
        for order in (keys, keys[::-1]):
            times = {key: _ENDLESS * place for place, key in enumerate(order, 1)}
            case.timings = own | times
            facts: Values = {"wait": times["wait"], "cycle_time": times["cycle_time"], **scope.local}
            answers.add(bool(condition(Scope(scope.instance, facts))))
    except (Absent, FaultError):
        return None
    finally:
        case.timings = own
    return answers.pop() if len(answers) == 1 else None


@inline
def _if_present(measure: CompiledMeasure, evaluate: Evaluator, scope: Scope) -> Value:
    try:
        return evaluate(scope)
    except Absent:
        return None
    except FaultError as error:
        raise _refusal(measure, error.fault) from None


def _refusal(measure: CompiledMeasure, fault: Fault) -> Refusal:
    return Refusal(f"the measure `{measure.name}`: {fault.message}")


@inline
def _as_group(value: Value) -> str:
    return str(value) if type(value) is str or type(value) is int else as_text(value)


@inline
def _number_or_truth(value: Value) -> Value:
    return value if value is None or type(value) is bool else number(value)
