"""Evaluates what stands outside any workflow, such as a scenario's lines, with the kernel's own expressions."""

from collections.abc import Callable

from wfexec.kernel.compiled import CompiledProgram, CompiledWorkflow, Evaluator
from wfexec.kernel.expressions.compiler import Finish, Names
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.messages import FaultError, StandIn
from wfexec.kernel.specialisation import when_busy
from wfexec.kernel.specialiser.values import Facts
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.refusal import Refusal
from wfsl.model.expressions import Expression
from wfsl.model.program import Program
from wfsl.model.stand_ins import EVERYTHING
from wfsl.values import Value, Values

_SCOPE = Facts(Scope, {"instance": Facts(Instance, {"kernel": Facts(KernelState)})})


def blank_scope(kernel: KernelState) -> Scope:
    """Gives a scope with no names in it, for expressions that need only the clock and the random streams."""
    nowhere = CompiledWorkflow("", "", [], {}, [], [], lambda rule: 0)
    return Scope(Instance(kernel, nowhere, Case(0), None, {}, []), {})


class Outside:
    """It has a clock and random streams of its own, so arrivals can be drawn ahead of the simulation."""

    def __init__(self, program: Program, plan: CompiledProgram, seed: int, samples: Values) -> None:
        self._program, self.kernel = program, new_kernel_state(plan, seed)
        self.kernel.stand_ins = StandIn([EVERYTHING], samples=samples)
        self._scope = blank_scope(self.kernel)

    def compiled(self, expression: Expression, owner: str, finish: Finish | None = None) -> Evaluator:
        """`owner` names its random streams, and is the same in every scenario."""
        folder = str(expression.at.statement.path.parent)
        return Names(self._program, f"scenario/{owner}", folder).compile(expression, finish)

    def drawer(self, expression: Expression, owner: str, finish: Finish | None = None) -> Callable[[], Value]:
        step, scope = when_busy(self.compiled(expression, owner, finish), lambda: [_SCOPE]), self._scope

        def draw() -> Value:
            try:
                return step.run(scope)
            except FaultError as error:
                raise Refusal(error.fault.message) from None

        return draw

    def value(self, expression: Expression, owner: str, finish: Finish | None = None) -> Value:
        return self.drawer(expression, owner, finish)()
