"""The scenario's own measures, taken of each case as it ends."""

import math
from array import array
from dataclasses import dataclass

import numpy as np

from wfexec.kernel.compile_flows import names_in_workflow
from wfexec.kernel.expressions import Absent, Names
from wfexec.kernel.messages import Faulty
from wfexec.kernel.operators import number, truth
from wfexec.kernel.plan import Evaluator
from wfexec.kernel.state import Ending, Scope
from wfexec.refusal import Refusal
from wfexec.simulation.samples import Sample
from wfsl import limits
from wfsl.check.scenarios import type_of_measure
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import CASE_FACTS, Measure
from wfsl.values import Value, as_text


@dataclass(frozen=True, slots=True)
class Measured:
    """In one replication."""

    is_share: bool
    overall: Sample
    groups: dict[str, Sample]
    absent: int  # the cases that lacked something which it reads


class Gauge:
    def __init__(self, program: Program, workflow: Workflow, measure: Measure) -> None:
        names = names_in_workflow(Names(program, f"measure {measure.name}", str(workflow.folder)), workflow)
        known = (*CASE_FACTS, *(output.name for output in workflow.outputs))
        names = names.with_local(name for name in known if not names.has(name))
        self.name, self._value = measure.name, names.compile(measure.value, _number_or_truth)
        self._condition = names.compile_if_given(measure.condition, truth)
        self._split = names.compile_if_given(measure.split, as_text)
        self._is_share = type_of_measure(program, measure, workflow).base == "bool"
        self._values: dict[str | None, array[float]] = {}

    def read(self, ending: Ending, counts: bool) -> Value:
        """None where it has no value. A case of the warm-up does not count."""
        case, ended = ending.case, ending.time
        assert case.main
        facts = {"wait": case.waited, "arrival": case.began, "finished": ending.fault is None}
        scope = Scope(
            case.main, local=facts | ({} if ending.fault else {"cycle_time": ended - case.began}) | ending.outputs
        )
        if self._condition and not self._if_there(self._condition, scope):
            return None
        value = self._if_there(self._value, scope)
        self._is_share |= type(value) is bool
        if counts:
            group = (self._if_there(self._split, scope) or "none") if self._split else None
            self._values.setdefault(group, array("d")).append(math.nan if value is None else value)
        if len(self._values) > limits.GROUPS:
            fix = "split it by something coarser, such as `by age >= 65`"
            raise Refusal(f"the measure `{self.name}` has more groups than the limit of {limits.GROUPS}; {fix}")
        return bool(value) if self._is_share else value

    def result(self) -> Measured:
        """A condition does not hold of a case that lacks what it reads: one never seen was not seen in time."""
        groups = {group: np.asarray(values) for group, values in self._values.items()}
        absent = sum(int(np.isnan(values).sum()) for values in groups.values())
        groups = {group: np.nan_to_num(v) if self._is_share else v[~np.isnan(v)] for group, v in groups.items()}
        split = {group: Sample.of([values]) for group, values in groups.items() if group is not None}
        return Measured(self._is_share, Sample.of(list(groups.values())), split, absent)

    def _if_there(self, evaluate: Evaluator, scope: Scope) -> Value:
        try:
            return evaluate(scope)
        except Absent:
            return None
        except Faulty as faulty:
            raise Refusal(f"the measure `{self.name}`: {faulty.fault.message}") from None


def _number_or_truth(value: Value) -> Value:
    return value if value is None or type(value) is bool else number(value)
